/** Files that are dropped, pasted or chosen. */
import { signal } from "@preact/signals";
import { call } from "./api";
import { locked } from "./options";
import { openLessonFile } from "./present/shelf";
import { attempt } from "./store";

/** The table that is being previewed. */
export const offeredTable = signal<File | null>(null);

export function openFile(file: File) {
  if (/\.json$/i.test(file.name)) attempt(() => openDocument(file));
  else offeredTable.value = file;
}

/** The text is searched, not parsed, so that a damaged lesson is still refused as a lesson. */
async function openDocument(file: File) {
  const lesson = /"format"\s*:\s*"chalknet-lesson"/.test(await file.slice(0, 50 * 2 ** 20).text());
  await (lesson ? openLessonFile(file) : call("scene", file));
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
