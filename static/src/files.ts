/** Files that are dropped, pasted or chosen. */
import { signal } from "@preact/signals";
import { call } from "./api";
import { locked } from "./options";
import { attempt } from "./store";

/** The table that is being previewed. */
export const offeredTable = signal<File | null>(null);

export function openFile(file: File) {
  if (/\.json$/i.test(file.name)) attempt(() => call("scene", file));
  else offeredTable.value = file;
}

export function listenForFiles() {
  if (locked.has("data")) return;
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    openFile(file);
  });
  document.addEventListener("paste", ({ target, clipboardData }) => {
    if (!clipboardData || (target as Element).closest?.("input:not([type=range]), textarea")) return;
    // A spreadsheet puts a picture of the cells on the clipboard too, so the text comes first.
    const text = clipboardData.getData("text/plain");
    const file = text.trim().includes("\n") ? new File([text], "pasted.txt") : clipboardData.files[0];
    if (file) openFile(file);
  });
}
