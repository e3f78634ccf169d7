import type { Arrows, Boundary, Boxes, Lines, Rule } from "../protocol";
import { dashOf, type Plot } from "./plot";
import type { Point } from "./projection";
import type { Pen } from "./surface";
import { classRole } from "./theme";

export const pointAt = (pixels: Float64Array, index: number): Point => [pixels[2 * index], pixels[2 * index + 1]];

export function through(pen: Pen, points: Point[]) {
  points.forEach(([x, y], index) => {
    pen[index ? "lineTo" : "moveTo"](x, y);
  });
}

function lineLengths({ counts, xy }: Lines): number[] {
  if (counts) return Array.from(counts.data);
  return xy.shape.length === 3 ? new Array(xy.shape[0]).fill(xy.shape[1]) : [xy.shape[0]];
}

export function paintLines(mark: Lines, { surface, projection, theme, magnify, labels }: Plot) {
  const pixels = projection.pixels(mark.xy);
  const stroke = { width: mark.width * magnify, dash: dashOf(mark.dashed, magnify), opacity: mark.opacity };
  let start = 0;
  lineLengths(mark).forEach((length, line) => {
    const trace = (pen: Pen) => {
      for (let at = 2 * start; at < 2 * (start + length); at += 2) {
        pen[at > 2 * start ? "lineTo" : "moveTo"](pixels[at], pixels[at + 1]);
      }
      if (mark.closed && length) pen.closePath();
    };
    const color = theme[mark.classes ? classRole(mark.classes.data[line]) : mark.role];
    if (mark.fill) surface.shape(trace, { fill: color, opacity: mark.fill * mark.opacity });
    if (mark.width) surface.shape(trace, { ...stroke, stroke: color });
    start += length;
  });
  if (!mark.label) return;
  const { x, y, width, height } = projection.area;
  const seen = Array.from({ length: start }, (_, index) => pointAt(pixels, index)).filter(
    ([across, down]) => across >= x - 1 && across <= x + width + 1 && down >= y - 1 && down <= y + height + 1,
  );
  const anchor = seen.at(-1);
  for (let index = Math.max(1, seen.length - 40); index < seen.length; index++) {
    labels.avoidLine(seen[index - 1], seen[index]);
  }
  if (anchor) labels.add({ words: mark.label, anchor, toward: 0, gap: 7 * magnify, color: theme[mark.role] });
}

export function paintArrows(mark: Arrows, { surface, projection, theme, magnify, labels }: Plot) {
  const [tails, heads] = [projection.pixels(mark.tails), projection.pixels(mark.heads)];
  const [color, width, opacity] = [theme[mark.role], mark.width * magnify, mark.opacity];
  for (let index = 0; 2 * index < heads.length; index++) {
    const [tail, head] = [pointAt(tails, index), pointAt(heads, index)];
    const length = Math.hypot(head[0] - tail[0], head[1] - tail[1]);
    const angle = Math.atan2(head[1] - tail[1], head[0] - tail[0]);
    const barb = Math.min(5 * magnify + 3 * width, 0.7 * length);
    const back = (distance: number, turn = 0): Point => [
      head[0] - distance * Math.cos(angle + turn),
      head[1] - distance * Math.sin(angle + turn),
    ];
    if (mark.drag) {
      surface.shape((pen) => pen.arc(...head, 13 * magnify, 0, 2 * Math.PI), { fill: color, opacity: 0.13 });
    }
    const shaft = { stroke: color, width, opacity, dash: dashOf(mark.dashed, magnify) };
    surface.shape((pen) => through(pen, [tail, back(0.88 * barb)]), shaft);
    surface.shape((pen) => through(pen, [head, back(barb, 0.42), back(barb, -0.42)]), { fill: color, opacity });
    if (heads.length <= 40) labels.avoidLine(tail, head);
    if (length < 4 && !mark.drag) continue;
    const anchor = back(0.45 * length);
    labels.add({ words: mark.labels[index], anchor, toward: angle - Math.PI / 2, gap: width + 6, color });
  }
}

export function paintBoundary(mark: Boundary, plot: Plot) {
  const { surface, projection, theme } = plot;
  const { x, y, width, height } = projection.area;
  const corners: Point[] = [
    [x, y],
    [x + width, y],
    [x + width, y + height],
    [x, y + height],
  ];
  const sums = corners.map((corner) => {
    const [across, up] = projection.invert(corner);
    return mark.a * across + mark.b * up + mark.c;
  });
  if (!sums.some(Boolean)) return;
  const sides: Point[][] = [[], []];
  const crossings: Point[] = [];
  corners.forEach((corner, index) => {
    const next = (index + 1) % 4;
    sides[+(sums[index] > 0)].push(corner);
    if (sums[index] > 0 === sums[next] > 0) return;
    const share = sums[index] / (sums[index] - sums[next]);
    const crossing = corner.map((from, axis) => from + share * (corners[next][axis] - from)) as Point;
    for (const outline of [...sides, crossings]) outline.push(crossing);
  });
  mark.sides?.forEach((role, side) => {
    surface.shape((pen) => through(pen, sides[side]), { fill: theme[role], opacity: 0.13 * mark.opacity });
  });
  if (crossings.length === 2) paintStraight(mark, crossings.sort((a, b) => b[1] - a[1]) as [Point, Point], plot);
}

export function paintRule(mark: Rule, plot: Plot) {
  const { x, y } = plot.projection;
  const ends = (mark.axis === "x" ? y : x).pixels.map((along) =>
    mark.axis === "x" ? [x.at(mark.at), along] : [along, y.at(mark.at)],
  );
  paintStraight(mark, ends as [Point, Point], plot);
}

function paintStraight(mark: Boundary | Rule, [from, to]: [Point, Point], { surface, theme, magnify, labels }: Plot) {
  const color = theme[mark.role];
  const style = { stroke: color, width: mark.width * magnify, dash: dashOf(mark.dashed, magnify) };
  surface.shape((pen) => through(pen, [from, to]), { ...style, opacity: mark.opacity });
  if (mark.width && mark.opacity > 0.5) labels.avoidLine(from, to);
  const anchor = from.map((start, axis) => start + 0.9 * (to[axis] - start)) as Point;
  const toward = Math.atan2(to[1] - from[1], to[0] - from[0]) - Math.PI / 2;
  labels.add({ words: mark.label, anchor, toward, gap: 6 * magnify, color });
}

export function boxAt({ corners: { data } }: Boxes, index: number, plot: Pick<Plot, "projection">) {
  return plot.projection.box(data[4 * index], data[4 * index + 1], data[4 * index + 2], data[4 * index + 3]);
}

export function paintBoxes(mark: Boxes, plot: Plot) {
  for (let index = 0; 4 * index < mark.corners.data.length; index++) {
    const { x, y, width, height } = boxAt(mark, index, plot);
    const color = plot.theme[mark.classes ? classRole(mark.classes.data[index]) : mark.role];
    const trace = (pen: Pen) => pen.rect(x, y, width, height);
    if (mark.fill) plot.surface.shape(trace, { fill: color, opacity: mark.fill * mark.opacity });
    plot.surface.shape(trace, { stroke: color, width: mark.width * plot.magnify, opacity: mark.opacity });
  }
}
