/** A clicker is a keyboard with Page Up, Page Down, B or full stop, and often F5 and Escape. */
import type { Signal } from "@preact/signals";
import { classPart } from "../room/InviteButton";
import { attempt } from "../store";
import { blank, controlsShown, present, presenting, spotlight, stopPresenting } from "./mode";
import { beginHere, place, turn } from "./walk";

const toggle = (state: Signal<boolean>) => () => (state.value = !state.value);

const WHILE_PRESENTING: Record<string, () => unknown> = {
  b: toggle(blank),
  ".": toggle(blank),
  l: toggle(spotlight),
  c: toggle(controlsShown),
  p: stopPresenting,
  escape: stopPresenting,
};

/** Until it moves, so that neither it nor its tooltip sits on the picture for the whole class. */
function hidePointer() {
  const { classList } = document.documentElement;
  classList.add("pointer-resting");
  addEventListener("pointermove", () => classList.remove("pointer-resting"), { once: true });
}

function walk(by: 1 | -1) {
  const dialog = document.querySelector<HTMLDialogElement>("dialog[open]");
  if (dialog) return dialog.close();
  // The invitation covers the stage, and the teacher who has shown it may be far from the mouse.
  if (document.querySelector(".class-panel.large")) {
    classPart.value = null;
    return;
  }
  // A number that was typed takes effect now, and the next full stop is not typed after it.
  (document.activeElement as HTMLElement | null)?.blur();
  if (presenting.value) {
    present();
    hidePointer();
  }
  if (place.value) turn(by);
  else if (by > 0) attempt(beginHere);
}

function actionOf(event: KeyboardEvent): (() => unknown) | undefined {
  const [key, target] = [event.key.toLowerCase(), event.target as Element];
  const teaching = presenting.value || place.value !== null;
  const typing = target.matches("textarea, input:not([type=range], [type=checkbox], [type=radio])");
  const inDialog = document.querySelector("dialog[open]") !== null;
  if (event.ctrlKey || event.metaKey || event.altKey || key === "shift") return;
  // The first press only brings the picture back, so that nothing happens unseen.
  if (blank.value) return toggle(blank);
  if (key === "f5" && teaching) return present;
  if (key === "pagedown" || key === "pageup") {
    return teaching && (!inDialog || (presenting.value && !typing)) ? () => walk(key === "pageup" ? -1 : 1) : undefined;
  }
  if (typing || ((inDialog || classPart.value) && key !== "b" && key !== ".")) return;
  if (presenting.value) return WHILE_PRESENTING[key];
  return key === "p" && !target.matches("select") ? present : undefined;
}

/** It listens first, because a slider or a menu that has the focus would take Page Down for itself. */
export function listenToClicker() {
  const onKey = (event: KeyboardEvent) => {
    const action = actionOf(event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) action();
  };
  addEventListener("keydown", onKey, { capture: true });
  // In full screen the browser keeps Escape to itself. With a dialog open, it was meant for the dialog.
  document.addEventListener("fullscreenchange", () => {
    if (!document.fullscreenElement && !document.querySelector("dialog[open]:not(.blank), .class-panel"))
      stopPresenting();
  });
}
