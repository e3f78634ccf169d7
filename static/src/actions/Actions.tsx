/** The buttons that a lab asks for. */
import { computed, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { chooseFile } from "../api";
import { send } from "../connection";
import { Dialog } from "../page/Dialog";
import { Icon } from "../page/Icon";
import type { Action } from "../protocol";
import { attempt, run } from "../store";
import { DownloadButton } from "./DownloadButton";
import { playSound, record, sendAudio, sendImage } from "./media";

// By way of text, so that the buttons are not rendered again with every frame.
const actionsText = computed(() => JSON.stringify(run.value.picture.actions));
export const actions = computed(() => JSON.parse(actionsText.value) as Action[]);

export function Actions() {
  return actions.value.map((action) => {
    const { handle, label, kind } = action;
    if (kind === "download") return <DownloadButton key={handle} action={action} />;
    if (kind !== "handle" && kind !== "play") return <MediaButton key={`${kind} ${handle}`} action={action} />;
    const press = () => (kind === "play" ? attempt(() => playSound(handle)) : send({ type: "handle", name: handle }));
    return (
      <button key={handle} type="button" onClick={press}>
        {kind === "play" && <Icon name="sound" />}
        {label}
      </button>
    );
  });
}

function MediaButton({ action: { handle, label, kind, prompt } }: { action: Action }) {
  const asking = useSignal(false);
  const word = useSignal("");
  const stop = useSignal<(() => void) | null>(null);
  useEffect(() => () => stop.value?.(), []);
  const deliver = (content: Blob, name: string) =>
    attempt(() => (kind === "image" ? sendImage : sendAudio)(handle, content, word.value.trim() || name.slice(0, 200)));
  const take = async () => {
    if (stop.value) return stop.value();
    if (kind !== "record") return chooseFile(`${kind}/*`, (file) => deliver(file, file.name));
    stop.value = await record((sound) => {
      stop.value = null;
      deliver(sound, "recording");
    });
  };
  const words = stop.value ? "Stop recording" : label;
  return (
    <>
      <button
        type="button"
        aria-pressed={stop.value ? true : undefined}
        onClick={() => {
          if (prompt) asking.value = true;
          else attempt(take);
        }}
      >
        {prompt ? label : words}
      </button>
      {asking.value && (
        <Dialog title={label} onClose={() => (asking.value = false)}>
          <div class="share">
            <p>{prompt}</p>
            <div class="line">
              <input
                aria-label={prompt}
                maxLength={40}
                value={word}
                onInput={({ currentTarget }) => (word.value = currentTarget.value)}
              />
              <button type="button" class="primary" disabled={!word.value.trim()} onClick={() => attempt(take)}>
                {stop.value ? words : kind === "record" ? "Record" : "Choose a file"}
              </button>
            </div>
          </div>
        </Dialog>
      )}
    </>
  );
}
