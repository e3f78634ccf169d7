/** Present mode. The large type comes from one class on the root element. */
import { batch } from "@preact/signals";
import { remembered } from "./remembered";

export const presenting = remembered("presenting", false);
export const blank = remembered("blank", false);
export const spotlight = remembered("spotlight", false);
export const controlsShown = remembered("controls-shown", false);

export function present() {
  presenting.value = true;
  // A browser grants this only during a click or a key press, so after a reload the next press asks again.
  if (!document.fullscreenElement) document.documentElement.requestFullscreen?.().catch(() => {});
}

export function stopPresenting() {
  batch(() => {
    presenting.value = blank.value = spotlight.value = false;
  });
  if (document.fullscreenElement) document.exitFullscreen();
}
