import { clamp } from "../format";
import type { Points, Text } from "../protocol";
import type { Plot } from "./plot";
import type { Pen, Surface } from "./surface";
import { classRole, mix, rgb, type Theme } from "./theme";

type Glyph = (pen: Pen, x: number, y: number, radius: number) => void;

/** Corners on a circle, with every second one pulled in by `waist`. */
const figure =
  (corners: number, reach: number, turn = 0, waist = 1): Glyph =>
  (pen, x, y, radius) => {
    for (let corner = 0; corner < corners; corner++) {
      const angle = (2 * Math.PI * (corner + turn)) / corners;
      const far = radius * reach * (corner % 2 ? waist : 1);
      pen[corner ? "lineTo" : "moveTo"](x + far * Math.sin(angle), y - far * Math.cos(angle));
    }
    pen.closePath();
  };

export const dot: Glyph = (pen, x, y, radius) => pen.arc(x, y, radius, 0, 2 * Math.PI);
const square = figure(4, 1.25, 0.5);
const diamond = figure(4, 1.3);
const star = figure(10, 1.55, 0, 0.5);
const cross: Glyph = (pen, x, y, radius) => {
  for (const lean of [radius, -radius]) {
    pen.moveTo(x - radius, y - lean);
    pen.lineTo(x + radius, y + lean);
  }
};

const BY_CLASS = [
  ...[figure(3, 1.4), dot, square, diamond, figure(3, 1.4, 0.5), star],
  ...[figure(5, 1.15), figure(8, 1.5, 0, 0.45), figure(6, 1.1), figure(8, 1.5, 1, 0.45)],
];
const BY_NAME = { dot, ring: dot, square, diamond, cross, star };

export const classGlyph = (index: number) => BY_CLASS[index % BY_CLASS.length];

type Look = Pick<Points, "shape" | "hollow" | "opacity">;

export function paintGlyph(
  surface: Surface,
  theme: Theme,
  look: Look,
  [x, y, radius]: [number, number, number],
  color: string,
  ofClass?: number,
) {
  const glyph = look.shape === "class" ? classGlyph(ofClass ?? 1) : BY_NAME[look.shape];
  const { opacity } = look;
  const trace = (pen: Pen) => glyph(pen, x, y, radius);
  if (look.shape === "ring" || look.shape === "cross") {
    surface.shape(trace, { stroke: color, width: clamp(radius / 4, 1.5, 4), opacity });
  } else if (look.hollow) {
    surface.shape(trace, { fill: theme.paper, stroke: color, width: clamp(radius / 3.5, 1, 3), opacity });
  } else {
    surface.shape(trace, { fill: color, stroke: theme.paper, width: radius > 3.2 ? radius / 5 : 0, opacity });
  }
}

export function paintPoints(mark: Points, { surface, projection, theme, magnify, labels }: Plot) {
  const pixels = projection.pixels(mark.xy);
  // On a phone, or beside other runs, full-size points would crowd the stage.
  const { panel, area } = projection;
  const crowding = panel.editable ? clamp(Math.min(area.width, area.height) / magnify / 450, 0.7, 1) : 1;
  const radius = (index: number) => (mark.sizes?.data[index] ?? mark.size) * magnify * crowding;
  const color = colorOf(mark, theme);
  const paint = (onto: Surface) => {
    for (let index = 0; 2 * index < pixels.length; index++) {
      const spot: [number, number, number] = [pixels[2 * index], pixels[2 * index + 1], radius(index)];
      if (spot[2] > 0) paintGlyph(onto, theme, mark, spot, color(index), mark.classes?.data[index]);
    }
  };
  if (pixels.length > 300) surface.remembered(mark, `${projection.signature} ${magnify} ${theme.dark}`, paint);
  else paint(surface);
  for (let index = 0; pixels.length <= 200 && 2 * index < pixels.length; index++) {
    const [x, y, reach] = [pixels[2 * index], pixels[2 * index + 1], radius(index)];
    labels.avoid({ x: x - reach, y: y - reach, width: 2 * reach, height: 2 * reach });
    labels.add({ words: mark.labels[index], anchor: [x, y], toward: -0.8, gap: reach + 4, color: color(index) });
  }
}

function colorOf({ classes, values, colors, role }: Points, theme: Theme): (index: number) => string {
  if (colors) return (index) => `rgb(${colors.data.subarray(3 * index, 3 * index + 3).join()})`;
  if (classes) return (index) => theme[classRole(classes.data[index])];
  if (!values) return () => theme[role];
  const [middle, low, high] = [theme.faint, theme.class0, theme.class1].map(rgb);
  return (index) => {
    const value = clamp(values.data[index], -1, 1);
    return `rgb(${mix(middle, value < 0 ? low : high, Math.abs(value)).join()})`;
  };
}

export function paintText(mark: Text, { surface, projection, theme, magnify }: Plot) {
  const pixels = projection.pixels(mark.xy);
  const { align, bold, opacity } = mark;
  const color = mark.role === "before" ? theme.muted : theme[mark.role];
  const halo = mark.role === "paper" ? undefined : theme.paper;
  const most = mark.room ? projection.box(0, 0, mark.room, mark.room).height : Number.POSITIVE_INFINITY;
  const lettering = { size: Math.min(mark.size * magnify, most), color, align, bold, opacity, halo };
  mark.texts.forEach((words, index) => {
    surface.text(words, pixels[2 * index], pixels[2 * index + 1], lettering);
  });
}
