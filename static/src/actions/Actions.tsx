/** The buttons that a lab asks for. */
import { computed } from "@preact/signals";
import { send } from "../connection";
import { Icon } from "../page/Icon";
import type { Action } from "../protocol";
import { attempt, run } from "../store";
import { DownloadButton } from "./DownloadButton";
import { MediaButton } from "./MediaButton";
import { playSound } from "./media";

// By way of text, so that the buttons are not rendered again with every frame.
const actionsText = computed(() => JSON.stringify(run.value.picture.actions));
export const actions = computed(() => JSON.parse(actionsText.value) as Action[]);

export function Actions() {
  return actions.value.map((action) => {
    const { handle, label, kind, pressed } = action;
    if (kind === "download") return <DownloadButton key={handle} action={action} />;
    if (kind !== "handle" && kind !== "play") return <MediaButton key={`${kind} ${handle}`} action={action} />;
    const press = () => (kind === "play" ? attempt(() => playSound(handle)) : send({ type: "handle", name: handle }));
    return (
      <button
        key={handle}
        type="button"
        aria-label={kind === "play" ? `Listen: ${label}` : undefined}
        aria-pressed={pressed ?? undefined}
        onClick={press}
      >
        {kind === "play" && <Icon name="sound" />}
        {label}
      </button>
    );
  });
}
