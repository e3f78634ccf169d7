import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { tier } from "../room/state";
import { attempt } from "../store";
import { controlsShown, present, presenting, spotlight, stopPresenting } from "./mode";
import { dialog, loadShelf } from "./shelf";

/** Only a teacher needs these, so they load on first use. */
const dialogs = signal<typeof import("./LessonsDialog") | null>(null);

export function PresentButton() {
  const open = dialog.value !== null;
  useEffect(() => {
    if (open) attempt(() => Promise.all([import("./LessonsDialog").then((all) => (dialogs.value = all)), loadShelf()]));
  }, [open]);
  if (tier.value === "sandbox") return null;
  return (
    <>
      <button type="button" class="roomy" onClick={() => (dialog.value = "menu")}>
        Lessons
      </button>
      {presenting.value && (
        <div class="joined">
          <button
            type="button"
            title="Settings and tools (C)"
            aria-pressed={controlsShown.value}
            onClick={() => (controlsShown.value = !controlsShown.value)}
          >
            Controls
          </button>
          <button
            type="button"
            class="roomy"
            title="Dim all but the pointer (L)"
            aria-pressed={spotlight.value}
            onClick={() => (spotlight.value = !spotlight.value)}
          >
            Spotlight
          </button>
        </div>
      )}
      <button
        type="button"
        class={presenting.value ? "" : "primary roomy"}
        aria-label={presenting.value ? "Stop presenting" : "Present"}
        title={presenting.value ? "Stop presenting (Escape)" : "Full screen, in large type (P)"}
        onClick={presenting.value ? stopPresenting : present}
      >
        {presenting.value ? "Stop" : "Present"}
      </button>
      {open && dialogs.value && <dialogs.value.LessonsDialog />}
    </>
  );
}
