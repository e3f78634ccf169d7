import { scaleLinear } from "d3-scale";
import { brief, figure } from "../format";
import type { Axis, Panel } from "../protocol";
import { through } from "./lines";
import type { Plot } from "./plot";
import type { Point, Range, Scale } from "./projection";
import { textWidth } from "./surface";

type Tick = [number, string];

const TICK_SIZE = 11.5;
const NAME_SIZE = 12.5;
const SMALLEST_NAME = 0.75;

const hasTicks = (axis: Axis) => axis.ticks?.length !== 0;

/** Room for the ticks and names. It depends on no number, so that a plot holds still as its axes grow. */
export function axisMargins({ x, y, z }: Panel, magnify: number) {
  if (z) return { left: 0, bottom: 0, right: 0 };
  const words = y.ticks?.map(([, text]) => textWidth(text, TICK_SIZE) + 8) ?? [35];
  return {
    left: magnify * (Math.max(0, ...words) + (y.name ? 16 : 0)),
    bottom: magnify * ((hasTicks(x) ? 18 : 0) + (x.name ? 16 : 0)),
    right: magnify * (hasTicks(x) ? 8 : 0),
  };
}

function ticksOf(axis: Axis, [low, high]: Range, most: number): Tick[] {
  const slack = 1e-9 * (axis.log ? low : high - low);
  const shown = (value: number) => value >= low - slack && value <= high + slack;
  if (axis.ticks) return axis.ticks.filter(([value]) => shown(value));
  if (axis.log) {
    const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
    const stride = Math.max(1, Math.floor(Math.log10(high / low) / most));
    const digits = Math.log10(high / low) * 3 <= most + 2 ? [1, 2, 5] : [1];
    const powers = Array.from({ length: last - first + 1 }, (_, index) => first + index);
    const values = powers.flatMap((power) => (power % stride ? [] : digits.map((digit) => +`${digit}e${power}`)));
    if (values.filter(shown).length > 1) return values.filter(shown).map((value) => [value, brief(value)]);
  }
  const values = scaleLinear([low, high], [0, 1]).ticks(most);
  const years = values.every((value) => value >= 1000 && value < 3000);
  return values
    .filter((value) => !axis.whole || Number.isInteger(value))
    .map((value) => [value, years ? String(value) : brief(value, 9)]);
}

export function paintAxes(plot: Plot) {
  const { surface, projection, theme, magnify } = plot;
  const { panel, area, x, y } = projection;
  if (panel.z) return paintBox(plot, panel.z);
  const [bottom, margins] = [area.y + area.height, axisMargins(panel, magnify)];
  const lettering = { size: TICK_SIZE * magnify, color: theme.muted };
  const rule = (value: number, scale: Scale, ends: (at: number) => Point[]) => {
    const stroke = value === 0 ? theme.faint : theme.grid;
    surface.shape((pen) => through(pen, ends(Math.round(scale.at(value)) + 0.5)), { stroke, width: 1 });
  };
  let clearFrom = Number.NEGATIVE_INFINITY;
  for (const [value, words] of ticksOf(panel.x, x.range, Math.max(2, area.width / magnify / 80))) {
    rule(value, x, (at) => y.pixels.map((end) => [at, end]));
    const half = textWidth(words, lettering.size) / 2;
    const middle = Math.min(x.at(value), area.x + area.width + margins.right + 6 * magnify - half);
    if (middle - half < clearFrom) continue;
    surface.text(words, middle, bottom + 11 * magnify, lettering);
    clearFrom = middle + half + 4;
  }
  const tall = Math.max(2, area.height / magnify / (panel.equal ? 80 : 45));
  const room = margins.left - (panel.y.name ? 19 : 0) * magnify;
  for (const [value, words] of ticksOf(panel.y, y.range, tall)) {
    rule(value, y, (at) => x.pixels.map((end) => [end, at]));
    const size = lettering.size * Math.min(1, Math.max(0.72, room / textWidth(words, lettering.size)));
    surface.text(words, area.x - 5 * magnify, y.at(value), { ...lettering, size, align: "right" });
  }
  const name = ({ name }: Axis, length: number, [across, down]: Point, upright: boolean) => {
    const [words, size] = fitted(name, length + 30, NAME_SIZE * magnify);
    if (words) surface.text(words, across, down, { size, color: theme.muted, upright });
  };
  name(panel.x, area.width, [area.x + area.width / 2, bottom + margins.bottom - 7 * magnify], false);
  name(panel.y, area.height, [area.x - margins.left + 6 * magnify, area.y + area.height / 2], panel.y.name.length > 2);
}

/** Words and a size that fit in `room`: a little smaller if that will do, and otherwise cut short. */
function fitted(words: string, room: number, size: number): [string, number] {
  const share = room / textWidth(words, size);
  if (share >= SMALLEST_NAME) return [words, size * Math.min(1, share)];
  const letters = [...words];
  return [`${letters.slice(0, (letters.length * share) / SMALLEST_NAME - 2).join("")}…`, size * SMALLEST_NAME];
}

/** The floor and the far walls of a 3-D panel, with each axis's name and ends. */
function paintBox({ surface, projection, theme, magnify }: Plot, z: Axis) {
  const { panel, camera } = projection;
  const axes = [panel.x, panel.y, z];
  const at = (shares: number[]) =>
    projection.turned(
      ...(axes.map(({ low, high }, axis) => low + shares[axis] * (high - low)) as [number, number, number]),
    );
  const far = [+(Math.sin(camera.yaw) > 0), +(Math.cos(camera.yaw) > 0), +(camera.pitch < 0)];
  const center = at([0.5, 0.5, 0.5]);
  axes.forEach((axis, along) => {
    for (const wall of [0, 1, 2].filter((other) => other !== along)) {
      for (const share of [0, 0.25, 0.5, 0.75, 1]) {
        const end = (reach: number) => at([0, 1, 2].map((a) => (a === along ? reach : a === wall ? far[a] : share)));
        surface.shape((pen) => through(pen, [end(0), end(1)]), {
          stroke: share % 1 ? theme.grid : theme.faint,
          width: 1,
        });
      }
    }
    const edge = along === 2 ? [far[0], 1 - far[1], 0] : [1 - far[0], 1 - far[1], far[2]];
    const spot = (share: number) => at(edge.map((side, a) => (a === along ? share : side)));
    const outward = Math.atan2(spot(0.5)[1] - center[1], spot(0.5)[0] - center[0]);
    const write = (words: string, share: number, gap: number, size: number) => {
      const [across, down] = spot(share);
      const reach = gap * magnify + (Math.abs(Math.cos(outward)) * textWidth(words, size * magnify)) / 2;
      const lettering = { size: size * magnify, color: theme.muted, halo: theme.paper };
      surface.text(words, across + reach * Math.cos(outward), down + gap * magnify * Math.sin(outward), lettering);
    };
    write(axis.name, 0.5, 24, NAME_SIZE);
    for (const [value] of ticksOf(axis, [axis.low, axis.high], 3)) {
      const share = (value - axis.low) / (axis.high - axis.low);
      if (share > 0.04 && share < 0.96) write(figure(value), share, 10, TICK_SIZE - 1);
    }
  });
}
