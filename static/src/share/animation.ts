/** Rewinds the run, and films the middle of the page on the way back to the present. */
import { effect } from "@preact/signals";
import { applyPalette, GIFEncoder, quantize } from "gifenc";
import { send } from "../connection";
import { count } from "../format";
import { blankCanvas, CanvasSurface } from "../paint/surface";
import { theme } from "../paint/theme";
import { outbox, transport } from "../store";

const FRAMES = 60;
const WIDEST = 800;

async function shown() {
  let stop = () => {};
  await new Promise<void>((resolve) => {
    stop = effect(() => {
      if (!outbox.value.length && !transport.value.hurrying) resolve();
    });
  });
  stop();
  await new Promise(requestAnimationFrame);
}

export async function recordAnimation(progress: (share: number) => void): Promise<Blob> {
  send({ type: "pause" });
  await shown();
  const last = transport.value.step;
  if (!last) throw new Error("There is nothing to animate yet. Press Play first.");
  // Most happens early in a long run, so the frames start close together.
  const power = last > FRAMES ? Math.min(3, Math.log(last) / Math.log(FRAMES)) : 1;
  const steps = [
    ...new Set(Array.from({ length: FRAMES + 1 }, (_, frame) => Math.round(last * (frame / FRAMES) ** power))),
  ];
  const box = (document.querySelector("main.stage :is(.rows, .comparison)") as HTMLElement).getBoundingClientRect();
  const film = blankCanvas(1, 1);
  const surface = new CanvasSurface(film);
  const gif = GIFEncoder();
  for (const [frame, step] of steps.entries()) {
    send({ type: "seek", step });
    await shown();
    surface.begin(box.width, box.height, Math.min(devicePixelRatio, WIDEST / box.width));
    surface.shape((pen) => pen.rect(0, 0, box.width + 2, box.height + 2), { fill: theme.value.paper });
    for (const canvas of document.querySelectorAll<HTMLCanvasElement>("main.stage .panel canvas")) {
      const { x, y, width, height } = canvas.getBoundingClientRect();
      film.drawImage(canvas, x - box.x, y - box.y, width, height);
    }
    const lettering = { size: 14, color: theme.value.ink, bold: true, halo: theme.value.paper };
    surface.text(`step ${count(step)}`, box.width - 16, box.height - 13, { ...lettering, align: "right" });
    const { data, width, height } = film.getImageData(0, 0, film.canvas.width, film.canvas.height);
    const palette = quantize(data, 128);
    const delay = step === last ? 1500 : Math.min(500, Math.round(5000 / steps.length));
    gif.writeFrame(applyPalette(data, palette), width, height, { palette, delay });
    progress((frame + 1) / steps.length);
  }
  gif.finish();
  return new Blob([gif.bytes()], { type: "image/gif" });
}
