/** HTTP calls, for what is too large or too rare for the websocket. */
import { signal } from "@preact/signals";
import { roomKey } from "./connection";
import type { LabEntry } from "./protocol";

/** Throws the server's own sentence if it refuses. A body that is not a Blob is sent as JSON. */
export async function call(path: string, body?: Blob | object): Promise<Response> {
  const json = body !== undefined && !(body instanceof Blob);
  const response = await fetch(`api/${path}`, {
    method: body === undefined ? "GET" : "POST",
    headers: { Authorization: `Bearer ${roomKey()}`, ...(json && { "Content-Type": "application/json" }) },
    body: json ? JSON.stringify(body) : body,
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The server refused that (${response.status}).`);
}

export const catalog = signal<LabEntry[]>([]);

export async function loadCatalog() {
  catalog.value = await (await call("labs")).json();
}

export function byChapter(labs: LabEntry[]): [string, LabEntry[]][] {
  const chapters = [...new Set(labs.map((lab) => lab.chapter))];
  return chapters.map((chapter) => [chapter, labs.filter((lab) => lab.chapter === chapter)]);
}

export function download(content: Blob, name: string) {
  const anchor = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: name });
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

export function chooseFile(accept: string, chosen: (file: File) => void) {
  const input = Object.assign(document.createElement("input"), { type: "file", accept });
  input.onchange = () => input.files?.[0] && chosen(input.files[0]);
  input.click();
}
