/** Networks and lattices. */
import type { Edges, Lattice } from "../protocol";
import { pointAt, through } from "./lines";
import type { Plot } from "./plot";
import { dot } from "./points";

export function paintEdges(mark: Edges, { surface, projection, theme, magnify, labels }: Plot) {
  const [starts, ends] = [projection.pixels(mark.starts), projection.pixels(mark.ends)];
  mark.weights.data.forEach((weight, index) => {
    const strength = Math.min(1, Math.abs(weight) / mark.full);
    const color = mark.role === "ink" ? theme[weight < 0 ? "class0" : "class1"] : theme[mark.role];
    const [from, to] = [pointAt(starts, index), pointAt(ends, index)];
    const width = Math.max(0.5, strength * mark.width * magnify);
    surface.shape((pen) => through(pen, [from, to]), {
      stroke: color,
      width,
      opacity: mark.opacity * (0.35 + 0.5 * strength),
    });
    if (!mark.labels[index]) return;
    const anchor = from.map((start, axis) => start + 0.38 * (to[axis] - start)) as typeof from;
    labels.add({ words: mark.labels[index], anchor, toward: -Math.PI / 2, gap: 1, color, small: true });
  });
}

/** The nodes along each thread of the lattice. */
function threads(rows: number, columns: number, joined: Lattice["joined"]): number[][] {
  const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);
  if (joined === "ring") return [[...upTo(rows * columns), 0]];
  const along = upTo(rows).map((row) => upTo(columns).map((column) => row * columns + column));
  const down = (shift: number) => (column: number) =>
    upTo(rows).map((row) => row * columns + column - shift * (row % 2));
  const slanted = joined === "hex" ? upTo(columns).slice(1).map(down(1)) : [];
  return [...along, ...upTo(columns).map(down(0)), ...slanted];
}

export function paintLattice(mark: Lattice, { surface, projection, theme, magnify }: Plot) {
  const pixels = projection.pixels(mark.nodes);
  const [color, opacity] = [theme[mark.role], mark.opacity];
  const style = { stroke: color, width: mark.width * magnify, opacity };
  for (const thread of threads(mark.nodes.shape[0], mark.nodes.shape[1], mark.joined)) {
    surface.shape((pen) => {
      pen.moveTo(pixels[2 * thread[0]], pixels[2 * thread[0] + 1]);
      for (const node of thread) pen.lineTo(pixels[2 * node], pixels[2 * node + 1]);
    }, style);
  }
  const fill = { fill: color, opacity };
  for (let at = 0; mark.size && at < pixels.length; at += 2) {
    surface.shape((pen) => dot(pen, pixels[at], pixels[at + 1], mark.size * magnify), fill);
  }
}
