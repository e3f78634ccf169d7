/** From the axes' units to pixels, and back. */
import type { Axis, Panel } from "../protocol";
import type { Tensor } from "../wire";
import type { Rect } from "./surface";

export type Point = [number, number];
export type Range = [number, number];

/** Panning is in shares of the axes' own ranges. Turning applies to 3-D panels. */
export interface Camera {
  zoom: number;
  panX: number;
  panY: number;
  yaw: number;
  pitch: number;
}

export const HOME: Camera = { zoom: 1, panX: 0, panY: 0, yaw: -0.6, pitch: 0.42 };

/** Far enough to be off any screen, near enough that a canvas still draws the line right. */
const FAR = 1e5;

export class Scale {
  private slope: number;
  private start: number;

  constructor(
    readonly range: Range,
    readonly log: boolean,
    readonly pixels: Range,
  ) {
    this.start = this.bend(range[0]);
    this.slope = (pixels[1] - pixels[0]) / (this.bend(range[1]) - this.start);
  }

  private bend(value: number) {
    return this.log ? Math.log(Math.max(value, this.range[0] * 1e-6)) : value;
  }

  at(value: number): number {
    return this.pixels[0] + (this.bend(value) - this.start) * this.slope;
  }

  invert(pixel: number): number {
    const value = this.start + (pixel - this.pixels[0]) / this.slope;
    return this.log ? Math.exp(value) : value;
  }
}

export class Projection {
  readonly x: Scale;
  readonly y: Scale;

  constructor(
    readonly panel: Panel,
    readonly area: Rect,
    readonly camera: Camera,
  ) {
    const [across, up] = visibleRanges(panel, area, camera);
    this.x = new Scale(across, panel.x.log, [area.x, area.x + area.width]);
    this.y = new Scale(up, panel.y.log, [area.y + area.height, area.y]);
  }

  /** Two numbers a position: its pixel across, and down. */
  pixels({ data, shape }: Tensor): Float64Array {
    const dimensions = shape[shape.length - 1] || 2;
    const result = new Float64Array((2 * data.length) / dimensions);
    const { x, y, panel } = this;
    for (let from = 0, to = 0; from < data.length; from += dimensions, to += 2) {
      if (panel.z) {
        result.set(this.turned(data[from], data[from + 1], dimensions > 2 ? data[from + 2] : panel.z.low), to);
        continue;
      }
      const across = x.at(data[from]);
      const down = y.at(data[from + 1]);
      // Pulling a far point straight in keeps the direction of a line that leads to it.
      const pull = Math.min(1, FAR / Math.max(Math.abs(across), Math.abs(down)));
      result[to] = across * pull;
      result[to + 1] = down * pull;
    }
    return result;
  }

  /** An orthographic view of the axes' box. */
  turned(x: number, y: number, z: number): Point {
    const { panel, area, camera } = this;
    const axes = [panel.x, panel.y, panel.z as Axis];
    const longest = Math.max(...axes.map((axis) => axis.high - axis.low));
    const [a, b, c] = [x, y, z].map((value, index) => {
      const { low, high } = axes[index];
      return (value - (low + high) / 2) / (panel.equal ? longest : high - low);
    });
    const size = 0.6 * camera.zoom * Math.min(area.width, area.height * 1.05);
    const depth = a * Math.sin(camera.yaw) + b * Math.cos(camera.yaw);
    return [
      area.x + area.width / 2 + size * (a * Math.cos(camera.yaw) - b * Math.sin(camera.yaw)),
      area.y + area.height / 2 - size * (c * Math.cos(camera.pitch) + depth * Math.sin(camera.pitch)),
    ];
  }

  invert([across, down]: Point): Point {
    return [this.x.invert(across), this.y.invert(down)];
  }

  /** The pixels between two corners. */
  box(left: number, bottom: number, right: number, top: number): Rect {
    const [x0, x1, y0, y1] = [this.x.at(left), this.x.at(right), this.y.at(top), this.y.at(bottom)];
    return { x: Math.min(x0, x1), y: Math.min(y0, y1), width: Math.abs(x1 - x0), height: Math.abs(y1 - y0) };
  }

  get signature(): string {
    return JSON.stringify([this.x, this.y, this.camera, this.panel.z]);
  }
}

function visibleRanges({ x, y, equal }: Panel, area: Rect, camera: Camera): [Range, Range] {
  const perPixel = Math.max((x.high - x.low) / area.width, (y.high - y.low) / area.height);
  const seen = (axis: Axis, pixels: number, pan: number): Range => {
    if (axis.log) return [axis.low, axis.high];
    const span = axis.high - axis.low;
    const middle = axis.low + span * (0.5 + pan);
    const half = (equal ? perPixel * pixels : span) / camera.zoom / 2;
    return [middle - half, middle + half];
  };
  return [seen(x, area.width, camera.panX), seen(y, area.height, camera.panY)];
}
