/** The few strokes that marks are painted with, so that a canvas and an SVG file show the same picture. */

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export type Pen = Pick<CanvasPath, "moveTo" | "lineTo" | "bezierCurveTo" | "arc" | "rect" | "closePath">;

export interface Style {
  fill?: string;
  stroke?: string;
  width?: number;
  dash?: number[];
  opacity?: number;
}

export interface Lettering {
  size: number;
  color: string;
  align?: "left" | "center" | "right";
  bold?: boolean;
  /** The color of an outline that keeps the words readable over marks. */
  halo?: string;
  upright?: boolean;
  opacity?: number;
}

export interface Surface {
  shape(trace: (pen: Pen) => void, style: Style): void;
  /** `y` is the middle of the line of text. */
  text(words: string, x: number, y: number, lettering: Lettering): void;
  image(source: HTMLCanvasElement, from: Rect, to: Rect, smooth: boolean, opacity: number): void;
  clipped(area: Rect, paint: () => void): void;
  /** May reuse what `paint` drew last time for the same `mark` and `signature`. */
  remembered(mark: object, signature: string, paint: (surface: Surface) => void): void;
}

const FAMILY = '"Inter Variable", system-ui, sans-serif';
const fontOf = (size: number, bold = false) => `${bold ? 600 : 400} ${size.toFixed(1)}px ${FAMILY}`;

export function blankCanvas(width: number, height: number) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  return canvas.getContext("2d") as CanvasRenderingContext2D;
}

const ruler = blankCanvas(1, 1);

const widths = new Map<string, number>();
document.fonts.addEventListener("loadingdone", () => widths.clear());

export function textWidth(words: string, size: number, bold = false): number {
  const key = `${+bold}${words}`;
  if (!widths.has(key)) {
    if (widths.size > 2000) widths.clear();
    ruler.font = fontOf(100, bold);
    widths.set(key, ruler.measureText(words).width / 100);
  }
  return (widths.get(key) as number) * size;
}

const SOLID: number[] = [];

export class CanvasSurface implements Surface {
  private kept = new Map<object, { signature: string; copy?: HTMLCanvasElement }>();
  private keptBefore = this.kept;

  constructor(private context: CanvasRenderingContext2D) {}

  /** Starts a new picture of `width` by `height` page pixels, each `ratio` device pixels wide. */
  begin(width: number, height: number, ratio: number) {
    const { context } = this;
    const size = { width: Math.round(width * ratio), height: Math.round(height * ratio) };
    if (context.canvas.width !== size.width || context.canvas.height !== size.height) {
      Object.assign(context.canvas, size);
    }
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, width + 1, height + 1);
    context.lineJoin = "round";
    this.keptBefore = this.kept;
    this.kept = new Map();
  }

  shape(trace: (pen: Pen) => void, style: Style) {
    const { context } = this;
    context.beginPath();
    trace(context);
    context.globalAlpha = style.opacity ?? 1;
    if (style.fill) {
      context.fillStyle = style.fill;
      context.fill();
    }
    if (style.stroke && style.width) {
      context.strokeStyle = style.stroke;
      context.lineWidth = style.width;
      if (style.dash) context.setLineDash(style.dash);
      context.stroke();
      if (style.dash) context.setLineDash(SOLID);
    }
  }

  text(words: string, x: number, y: number, { size, color, align, bold, halo, upright, opacity }: Lettering) {
    const { context } = this;
    context.save();
    context.translate(x, y);
    if (upright) context.rotate(-Math.PI / 2);
    context.globalAlpha = opacity ?? 1;
    context.font = fontOf(size, bold);
    context.textAlign = align ?? "center";
    context.textBaseline = "middle";
    if (halo) {
      context.strokeStyle = halo;
      context.lineWidth = size / 3.5;
      context.strokeText(words, 0, 0);
    }
    context.fillStyle = color;
    context.fillText(words, 0, 0);
    context.restore();
  }

  image(source: HTMLCanvasElement, from: Rect, to: Rect, smooth: boolean, opacity: number) {
    this.context.globalAlpha = opacity;
    this.context.imageSmoothingEnabled = smooth;
    this.context.drawImage(source, from.x, from.y, from.width, from.height, to.x, to.y, to.width, to.height);
  }

  clipped(area: Rect, paint: () => void) {
    const { context } = this;
    context.save();
    context.beginPath();
    context.rect(area.x, area.y, area.width, area.height);
    context.clip();
    paint();
    context.restore();
  }

  remembered(mark: object, signature: string, paint: (surface: Surface) => void) {
    const { context } = this;
    const before = this.keptBefore.get(mark);
    // A copy only pays for a mark that stays, so none is made until it is seen twice.
    if (before?.signature !== signature) {
      this.kept.set(mark, { signature });
      return paint(this);
    }
    if (!before.copy) {
      const copy = blankCanvas(context.canvas.width, context.canvas.height);
      copy.setTransform(context.getTransform());
      copy.lineJoin = "round";
      paint(new CanvasSurface(copy));
      before.copy = copy.canvas;
    }
    this.kept.set(mark, before);
    context.save();
    context.resetTransform();
    context.globalAlpha = 1;
    context.drawImage(before.copy, 0, 0);
    context.restore();
  }
}
