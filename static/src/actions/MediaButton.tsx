/** A button that gives the lab a picture, or a sound from a file or the microphone. */
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { chooseFile } from "../api";
import { Dialog } from "../page/Dialog";
import type { Action } from "../protocol";
import { attempt, tell } from "../store";
import { record, sendAudio, sendImage } from "./media";

const LONGEST_NAME = 40;

function deliver({ handle, kind }: Action, content: Blob, name: string) {
  return (kind === "image" ? sendImage : sendAudio)(handle, content, name);
}

const pickFile = ({ kind }: Action, chosen: (file: File) => void) =>
  chooseFile(kind === "image" ? "image/*" : "audio/*", chosen);

export function MediaButton({ action }: { action: Action }) {
  const asking = useSignal(false);
  const press = () => {
    if (action.prompt || action.kind === "record") asking.value = true;
    else pickFile(action, (file) => attempt(() => deliver(action, file, file.name.slice(0, LONGEST_NAME))));
  };
  return (
    <>
      <button type="button" onClick={press}>
        {action.label}
      </button>
      {asking.value && <MediaDialog action={action} close={() => (asking.value = false)} />}
    </>
  );
}

/** With a prompt it stays open for the next word. Closing it throws away a recording that is under way. */
function MediaDialog({ action, close }: { action: Action; close: () => void }) {
  const word = useSignal("");
  const recording = useSignal<"no" | "starting" | "yes">("no");
  const microphone = useRef<{ open: boolean; stop?: () => void }>({ open: true }).current;
  useEffect(
    () => () => {
      microphone.open = false;
      microphone.stop?.();
    },
    [],
  );
  const give = (content: Blob) =>
    attempt(async () => {
      const name = word.value.trim();
      await deliver(action, content, name);
      if (!action.prompt) return close();
      word.value = "";
      tell(`Added “${name}”.`);
    });
  const start = async () => {
    recording.value = "starting";
    try {
      microphone.stop = await record((sound) => {
        recording.value = "no";
        if (microphone.open) give(sound);
      });
    } finally {
      recording.value = microphone.stop ? "yes" : "no";
    }
    if (!microphone.open) microphone.stop();
  };
  const toggle = () => {
    if (recording.value === "yes") return microphone.stop?.();
    if (recording.value === "starting") return;
    microphone.stop = undefined;
    return start();
  };
  const [unnamed, busy] = [Boolean(action.prompt) && !word.value.trim(), recording.value !== "no"];
  return (
    <Dialog title={action.label} onClose={close}>
      <div class="share">
        <p role="status">
          {recording.value === "yes" ? "Recording. Speak now." : action.prompt || "Record it, or choose a sound file."}
        </p>
        <div class="line">
          {action.prompt && (
            <input
              aria-label="Word"
              maxLength={LONGEST_NAME}
              value={word}
              readOnly={busy}
              onInput={({ currentTarget }) => (word.value = currentTarget.value)}
            />
          )}
          {action.kind === "record" && (
            <button type="button" class="primary" disabled={unnamed} onClick={() => attempt(toggle)}>
              {recording.value === "yes" ? "Stop" : "Record"}
            </button>
          )}
          <button type="button" disabled={unnamed || busy} onClick={() => pickFile(action, give)}>
            Choose a file
          </button>
        </div>
      </div>
    </Dialog>
  );
}
