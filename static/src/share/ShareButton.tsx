import { useSignal } from "@preact/signals";
import type { ComponentType } from "preact";
import { IconButton } from "../page/Icon";
import { attempt } from "../store";

export function ShareButton() {
  const dialog = useSignal<{ Shown: ComponentType<{ onClose: () => void }> } | null>(null);
  const open = async () => {
    dialog.value = { Shown: (await import("./ShareDialog")).ShareDialog };
  };
  const Shown = dialog.value?.Shown;
  return (
    <>
      <IconButton icon="share" label="Share" worded onClick={() => attempt(open)} />
      {Shown && <Shown onClose={() => (dialog.value = null)} />}
    </>
  );
}
