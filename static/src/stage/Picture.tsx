/** A canvas that shows a panel, sharp at any size. */
import { signal, useSignal } from "@preact/signals";
import type { CanvasHTMLAttributes, RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { paintPanel } from "../paint/panel";
import type { Plot } from "../paint/plot";
import { type Camera, HOME } from "../paint/projection";
import { CanvasSurface } from "../paint/surface";
import { fontsLoaded, theme } from "../paint/theme";
import type { Panel } from "../protocol";

/** Marks are sized for this font size, and grow with the page's. */
const DESK_FONT = 14;

/** It changes with no change of size when the window moves to a projector. */
const density = signal(devicePixelRatio);
(function followDensity() {
  density.value = devicePixelRatio;
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followDensity, { once: true });
})();

interface Props extends CanvasHTMLAttributes<HTMLCanvasElement> {
  panel: Panel;
  camera?: Camera;
  bare?: boolean;
  canvas?: RefObject<HTMLCanvasElement | null>;
  /** Called after each painting, and may paint on top. */
  painted?: (plot: Plot) => void;
}

export function Picture({ panel, camera = HOME, bare, canvas, painted, ...attributes }: Props) {
  const own = useRef<HTMLCanvasElement>(null);
  const element = canvas ?? own;
  const size = useSignal<{ width: number; height: number; magnify: number } | null>(null);
  const surface = useMemo<{ current?: CanvasSurface }>(() => ({}), []);

  useLayoutEffect(() => {
    const target = element.current as HTMLCanvasElement;
    surface.current = new CanvasSurface(target.getContext("2d") as CanvasRenderingContext2D);
    const observer = new ResizeObserver(([{ contentRect }]) => {
      const magnify = Number.parseFloat(getComputedStyle(target).fontSize) / DESK_FONT;
      size.value = contentRect.width ? { width: contentRect.width, height: contentRect.height, magnify } : null;
    });
    observer.observe(target);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    if (!size.value || !surface.current) return;
    surface.current.begin(size.value.width, size.value.height, density.value);
    const plot = paintPanel(surface.current, panel, { ...size.value, theme: theme.value, camera, bare });
    painted?.(plot);
  }, [panel, camera, painted, size.value, density.value, theme.value, fontsLoaded.value]);

  return <canvas ref={element} {...attributes} />;
}
