/** The presenter's stage on a phone. A tap adds a point; when a drawing is asked for, a drag draws. */
import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { through } from "../paint/lines";
import type { Plot } from "../paint/plot";
import { paintGlyph } from "../paint/points";
import type { Point } from "../paint/projection";
import { classRole } from "../paint/theme";
import type { Panel } from "../protocol";
import { Picture } from "../stage/Picture";
import { addPoint, addStroke, answer, drawing, own, pendingTaps, type Stroke } from "./answers";

const SLOP = 12;
const KEY_STRIDE = 14;
const ARROWS: Record<string, Point> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function TouchStage({ panel, summary }: { panel: Panel; summary: string }) {
  const plot = useRef<Plot | null>(null);
  const pressed = useRef<Point | null>(null);
  const wet = useSignal<Stroke>([]);
  const crosshair = useSignal<Point | null>(null);
  const strokes = [...(answer.value.strokes ?? []), wet.value];
  const [points, taps, cursor] = [own.value.points, pendingTaps.value, crosshair.value];

  const painted = (fresh: Plot) => {
    plot.current = fresh;
    if (panel.z) return;
    const { surface, projection, theme, magnify } = fresh;
    const pixel = ([x, y]: number[]): Point => [projection.x.at(x), projection.y.at(y)];
    const ring = (at: Point, stroke: string) =>
      surface.shape((pen) => pen.arc(...at, 10 * magnify, 0, 2 * Math.PI), { stroke, width: 1.5 });
    for (const { xy, label = 0 } of taps) {
      paintGlyph(
        surface,
        theme,
        { shape: "class", hollow: true, opacity: 1 },
        [...pixel(xy), 6],
        theme[classRole(label)],
        label,
      );
    }
    for (const xy of points) ring(pixel(xy), theme.ink);
    for (const stroke of strokes)
      surface.shape((pen) => through(pen, stroke.map(pixel)), { stroke: theme.class3, width: 4 });
    if (cursor) ring(cursor, theme.update);
  };

  const inside = (at: Point): Point[] => {
    if (!plot.current || panel.z) return [];
    const { x, y, width, height } = plot.current.projection.area;
    const within = at[0] >= x && at[0] <= x + width && at[1] >= y && at[1] <= y + height;
    return within ? [plot.current.projection.invert(at).map((value) => +value.toPrecision(9)) as Point] : [];
  };
  const draw = (at: Point) => (wet.value = [...wet.value, ...inside(at)]);
  const lift = () => {
    addStroke(wet.value);
    wet.value = [];
  };
  const place = (event: PointerEvent): Point => [event.offsetX, event.offsetY];

  const onKeyDown = (event: KeyboardEvent) => {
    const area = plot.current?.projection.area;
    const arrow = ARROWS[event.key];
    if (!area || !(arrow || event.key === "Enter")) return;
    event.preventDefault();
    const from = cursor ?? [area.x + area.width / 2, area.y + area.height / 2];
    const to: Point = arrow ? [from[0] + KEY_STRIDE * arrow[0], from[1] + KEY_STRIDE * arrow[1]] : from;
    if (inside(to).length) crosshair.value = to;
    // In a drawing, Enter puts the pen down and lifts it again.
    if (!drawing.value) return arrow || inside(to).forEach(addPoint);
    if (!arrow && wet.value.length) lift();
    else if (!arrow || wet.value.length) draw(to);
  };

  return (
    <div class={`canvas-box touch-stage ${drawing.value ? "drawing" : ""}`}>
      <Picture
        panel={panel}
        painted={painted}
        role="img"
        aria-label={`${summary} Arrow keys move a crosshair, and Enter marks.`}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onBlur={() => (crosshair.value = null)}
        onPointerDown={(event) => {
          if (!event.isPrimary || event.button) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          pressed.current = place(event);
          if (drawing.value) draw(place(event));
        }}
        onPointerMove={(event) => event.isPrimary && pressed.current && drawing.value && draw(place(event))}
        onPointerCancel={() => {
          pressed.current = null;
          wet.value = [];
        }}
        onPointerUp={(event) => {
          const [from, at] = [pressed.current, place(event)];
          pressed.current = null;
          if (wet.value.length) lift();
          else if (from && Math.hypot(at[0] - from[0], at[1] - from[1]) < SLOP) inside(at).forEach(addPoint);
        }}
      />
    </div>
  );
}
