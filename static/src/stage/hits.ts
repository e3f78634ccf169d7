/** Which element of which mark lies under the pointer. */
import { clamp, figure } from "../format";
import { fieldBox, gridOf, tileSide } from "../paint/fields";
import { boxAt, pointAt } from "../paint/lines";
import { valuesOf } from "../paint/palettes";
import type { Mark, Plot } from "../paint/plot";
import type { Point } from "../paint/projection";
import type { Rect } from "../paint/surface";
import type { Field } from "../protocol";
import { screen } from "../store";
import type { Tensor } from "../wire";

export const DATA_HANDLE = "data";

export interface Hit {
  mark: Mark;
  index: number;
  key: number;
  /** Pixels from the pointer to the element's edge; 0 or less inside it. */
  distance: number;
  center: Point;
}

function anchorsOf(mark: Mark): Tensor | null {
  if (mark.kind === "arrows") return mark.heads;
  if (mark.kind === "lattice") return mark.nodes;
  return "xy" in mark ? mark.xy : null;
}

const outside = ({ x, y, width, height }: Rect, [across, down]: Point) =>
  Math.max(x - across, across - x - width, y - down, down - y - height);

/** For each element of a mark, its distance and center. */
function measures(mark: Mark, plot: Plot, at: Point): [number, Point][] {
  const { projection, magnify } = plot;
  const each = (count: number, measure: (index: number) => [number, Point]) =>
    Array.from({ length: count }, (_, index) => measure(index));
  const from = (center: Point, radius: number): [number, Point] => [
    Math.hypot(center[0] - at[0], center[1] - at[1]) - radius,
    center,
  ];
  if (mark.kind === "boxes") return each(mark.corners.shape[0], (index) => [outside(boxAt(mark, index, plot), at), at]);
  if (mark.kind === "rule") {
    return [from(mark.axis === "x" ? [projection.x.at(mark.at), at[1]] : [at[0], projection.y.at(mark.at)], 0)];
  }
  if (mark.kind === "edges") {
    const [starts, ends] = [projection.pixels(mark.starts), projection.pixels(mark.ends)];
    return each(mark.weights.data.length, (index) => {
      const [[x0, y0], [x1, y1]] = [pointAt(starts, index), pointAt(ends, index)];
      const along = ((at[0] - x0) * (x1 - x0) + (at[1] - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
      return from([x0 + clamp(along, 0, 1) * (x1 - x0), y0 + clamp(along, 0, 1) * (y1 - y0)], -1);
    });
  }
  const anchors = anchorsOf(mark);
  if (!anchors) return [];
  const pixels = projection.pixels(anchors);
  let radius = 8 * magnify;
  if (mark.kind === "tiles") radius = 0.6 * tileSide(mark, projection);
  else if (mark.kind === "cells") radius = projection.box(0, 0, 1, 1).width / 2;
  else if ("size" in mark) radius = mark.size * magnify;
  return each(pixels.length / 2, (index) => from(pointAt(pixels, index), radius));
}

/** Everything within `reach` pixels that `wanted` accepts. The nearest is first; of two as near, the topmost. */
export function hitsAt(plot: Plot, at: Point, reach: number, wanted: (mark: Mark) => unknown): Hit[] {
  const marks = plot.projection.panel.marks.filter(wanted).reverse();
  const hits = marks.flatMap((mark) =>
    measures(mark, plot, at).flatMap(([distance, center], index) =>
      distance <= reach ? [{ mark, index, key: mark.keys?.data[index] ?? index, distance, center }] : [],
    ),
  );
  // A lab's own handle wins over the data that it lies among.
  const rank = (hit: Hit) => hit.distance + (hit.mark.drag === DATA_HANDLE ? 4 : 0);
  return hits.sort((a, b) => rank(a) - rank(b));
}

export function describeAt(plot: Plot, at: Point): string {
  const { panel, area } = plot.projection;
  const tells = (mark: Mark) => mark.tips.length || mark.drag || ["points", "edges", "cells"].includes(mark.kind);
  const [hit] = hitsAt(plot, at, 5, tells);
  if (hit) return describe(hit);
  if (panel.z || outside(area, at) > 0 || !panel.x.name) return "";
  const [x, y] = plot.projection.invert(at);
  const field = panel.marks.find((mark) => mark.kind === "field");
  const parts = [`${panel.x.name} ${figure(x)}`, panel.y.name && `${panel.y.name} ${figure(y)}`];
  return [...parts, field && fieldValue(field, plot, at)].filter(Boolean).join(" · ");
}

function describe({ mark, index }: Hit): string {
  if (mark.tips.length) return mark.tips[index] ?? "";
  if (mark.kind === "edges") return `weight ${figure(mark.weights.data[index], 4)}`;
  if (mark.kind === "cells" && mark.palette !== "rgb") return `≈ ${figure(valuesOf(mark)[mark.values.data[index]], 2)}`;
  const anchors = anchorsOf(mark);
  if (!anchors) return "";
  const size = anchors.shape[anchors.shape.length - 1];
  const isData = mark.kind === "points" && mark.drag === DATA_HANDLE;
  const label = isData && mark.classes && screen.peek()?.setup.data.brushes[mark.classes.data[index]];
  return `${label ? `${label} at ` : ""}(${Array.from(anchors.data.subarray(size * index, size * (index + 1)), (value) => figure(value, 4)).join(", ")})`;
}

function fieldValue(field: Field, { projection }: Plot, at: Point): string {
  const [box, [rows, columns]] = [fieldBox(field, projection), gridOf(field)];
  if (field.values.shape.length > 2 || outside(box, at) >= 0) return "";
  const column = Math.floor(((at[0] - box.x) / box.width) * columns);
  const row = Math.floor((1 - (at[1] - box.y) / box.height) * rows);
  return `value ≈ ${figure(valuesOf(field)[field.values.data[row * columns + column]], 2)}`;
}
