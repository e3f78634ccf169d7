import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { link, notice, preparing } from "../store";
import { IconButton } from "./Icon";

/** A dialog covers the page, so while one is open it shows the notice itself. */
export const dialogsOpen = signal(0);

export function Notice({ inDialog = false }) {
  const shown = inDialog || !dialogsOpen.value ? notice.value : null;
  useEffect(() => {
    if (!shown) return;
    const timer = setTimeout(() => (notice.value = null), shown.error ? 10_000 : 3000);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    shown && (
      <div class={`notice ${shown.error ? "error" : ""}`} role={shown.error ? "alert" : "status"}>
        <span>{shown.text}</span>
        <IconButton icon="close" label="Dismiss" class="quiet" onClick={() => (notice.value = null)} />
      </div>
    )
  );
}

export function LinkState() {
  const words = link.value === "lost" ? "Connection lost. Reconnecting…" : preparing.value;
  return (
    <div role="status">
      {words && (
        <div class={`notice top ${link.value === "lost" ? "error" : ""}`}>
          <span class="spinner" />
          {words}
        </div>
      )}
    </div>
  );
}
