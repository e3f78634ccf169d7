/** From a shaded mark's bytes to numbers and colors. */
import type { Cells, Field, Tiles } from "../protocol";
import { classRole, mix, type Rgb, rgb, type Theme } from "./theme";

export type Shaded = Field | Tiles | Cells;

const HEAT: Rgb[] = [
  [253, 250, 226],
  [190, 228, 180],
  [82, 184, 190],
  [37, 110, 175],
  [24, 36, 100],
];
const HEAT_IN_THE_DARK: Rgb[] = [
  [24, 30, 52],
  [38, 76, 140],
  [40, 150, 160],
  [150, 210, 130],
  [252, 244, 170],
];

/** The value that each byte stands for. */
export function valuesOf({ palette, low, high }: Shaded): Float64Array {
  const [from, to] = [low ?? 0, high ?? 1];
  return Float64Array.from({ length: 256 }, (_, byte) => {
    const root = (byte - 127) / 127;
    return palette === "signed" || palette === "classes"
      ? to * root * Math.abs(root)
      : from + ((to - from) * byte) / 255;
  });
}

const pack = ([red, green, blue]: Rgb, alpha: number) =>
  (red | (green << 8) | (blue << 16) | (Math.round(255 * alpha) << 24)) >>> 0;

/** Each byte's color, as a pixel. A wash leaves the marks on top of it readable; otherwise colors are solid. */
function colorsOf(mark: Shaded, theme: Theme, wash: boolean, plane: number): Uint32Array {
  const [paper, ink] = [rgb(theme.paper), rgb(theme.ink)];
  const hue = (index: number) => rgb(theme[classRole(mark.classes[index] ?? index)]);
  const hues = mark.palette === "classes" ? [hue(plane), hue(plane)] : [hue(0), hue(1)];
  const stops = theme.dark ? HEAT_IN_THE_DARK : HEAT;
  return Uint32Array.from(valuesOf(mark), (value, byte) => {
    if (mark.palette === "photo") return pack([byte, byte, byte], 1);
    if (mark.palette === "gray") return pack(mix(paper, ink, byte / 255), 1);
    if (mark.palette === "heat") {
      const place = (byte / 256) * (stops.length - 1);
      return pack(mix(stops[Math.floor(place)], stops[Math.floor(place) + 1], place % 1), 1);
    }
    const strength = Math.min(1, Math.abs(value) / mark.full);
    if (wash) return pack(hues[+(value > 0)], Math.min(0.05, 2 * strength) + 0.27 * strength);
    return pack(mix(paper, hues[+(value > 0)], 0.92 * strength), 1);
  });
}

/** A pixel for each cell, in the order of the values. */
export function pixelsOf(mark: Shaded, theme: Theme, wash: boolean): Uint32Array {
  const { data, shape } = mark.values;
  if (mark.palette === "rgb") {
    const cell = (at: number) => pack([data[at], data[at + 1], data[at + 2]], 1);
    return Uint32Array.from({ length: data.length / 3 }, (_, index) => cell(3 * index));
  }
  const planes = mark.palette === "classes" ? shape[0] : 1;
  const pixels = new Uint32Array(data.length / planes);
  for (let plane = 0; plane < planes; plane++) {
    const colors = colorsOf(mark, theme, wash, plane);
    for (let cell = 0, at = plane * pixels.length; cell < pixels.length; cell++, at++) {
      if (!plane || data[at] > 127) pixels[cell] = colors[data[at]];
    }
  }
  return pixels;
}
