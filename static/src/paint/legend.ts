import { through } from "./lines";
import { dashOf, type Mark, type Plot } from "./plot";
import { paintGlyph } from "./points";
import { type Rect, textWidth } from "./surface";

const SIZE = 12;
const SWATCH = 22;
const ROW = 17;

interface Entry {
  mark: Mark;
  x: number;
  y: number;
}

export interface Legend {
  entries: Entry[];
  width: number;
  height: number;
}

/** Flows the entries into rows of `room` pixels. */
export function layOutLegend(marks: Mark[], room: number, magnify: number): Legend {
  const named = marks.filter((mark, at) => mark.legend && marks.findIndex((m) => m.legend === mark.legend) === at);
  let [x, y, width] = [0, 0, 0];
  const entries = named.map((mark) => {
    const length = (SWATCH + textWidth(mark.legend, SIZE)) * magnify;
    if (x && x + length > room) [x, y] = [0, y + ROW * magnify];
    const entry = { mark, x, y };
    width = Math.max(width, x + length);
    x += length + 11 * magnify;
    return entry;
  });
  return { entries, width, height: entries.length ? y + ROW * magnify : 0 };
}

export function paintLegend({ entries }: Legend, corner: Pick<Rect, "x" | "y">, { surface, theme, magnify }: Plot) {
  for (const { mark, ...offset } of entries) {
    const [x, y] = [corner.x + offset.x, corner.y + offset.y + (ROW / 2) * magnify];
    const [color, length] = [theme[mark.role], (SWATCH - 5) * magnify];
    if (mark.kind === "points") {
      const color = mark.classes || mark.values ? theme.muted : theme[mark.role];
      paintGlyph(surface, theme, { ...mark, opacity: 1 }, [x + length - 6 * magnify, y, 4.5 * magnify], color);
    } else if ("fill" in mark && mark.fill) {
      const opacity = Math.max(0.25, mark.fill * mark.opacity);
      surface.shape((pen) => pen.rect(x, y - 5 * magnify, length, 10 * magnify), { fill: color, opacity });
    } else {
      const dash = dashOf("dashed" in mark && mark.dashed, 0.6 * magnify);
      const style = { stroke: color, width: 2.5 * magnify, dash, opacity: Math.max(0.4, mark.opacity) };
      surface.shape(
        (pen) =>
          through(pen, [
            [x, y],
            [x + length, y],
          ]),
        style,
      );
    }
    surface.text(mark.legend, x + SWATCH * magnify, y, { size: SIZE * magnify, color: theme.ink, align: "left" });
  }
}
