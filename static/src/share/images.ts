/** A panel on the page as a file, painted again from its marks. */
import { paintPanel } from "../paint/panel";
import type { Plot } from "../paint/plot";
import { blankCanvas, CanvasSurface, type Surface } from "../paint/surface";
import { SvgSurface } from "../paint/svg";
import { paintings } from "../stage/PanelView";

const PNG_WIDTH = 3000;

function repaint({ clientWidth: width, clientHeight: height }: HTMLElement, plot: Plot, surface: Surface) {
  const { theme, magnify, projection } = plot;
  surface.shape((pen) => pen.rect(0, 0, width + 1, height + 1), { fill: theme.paper });
  paintPanel(surface, projection.panel, { width, height, magnify, theme, camera: projection.camera });
}

export function svgOf(canvas: HTMLCanvasElement): Blob {
  const surface = new SvgSurface(canvas.clientWidth, canvas.clientHeight);
  repaint(canvas, paintings.get(canvas) as Plot, surface);
  return new Blob([new XMLSerializer().serializeToString(surface.root)], { type: "image/svg+xml" });
}

export function pngOf(canvas: HTMLCanvasElement): Promise<Blob> {
  const context = blankCanvas(1, 1);
  const surface = new CanvasSurface(context);
  surface.begin(canvas.clientWidth, canvas.clientHeight, PNG_WIDTH / Math.max(canvas.clientWidth, canvas.clientHeight));
  repaint(canvas, paintings.get(canvas) as Plot, surface);
  return new Promise((resolve) => context.canvas.toBlob((blob) => resolve(blob as Blob)));
}
