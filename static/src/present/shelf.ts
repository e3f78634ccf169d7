/** The lessons on offer: one for each chapter, and the teacher's own, which this browser keeps. */
import { signal } from "@preact/signals";
import { call, download } from "../api";
import { randomName } from "../connection";
import type { Lesson } from "../protocol";

const STORE = "lessons";

export const chapters = signal<Lesson[]>([]);
/** By id, the oldest first. */
export const own = signal<Record<string, Lesson>>({});
/** What the Lessons button has open: its menu, the homework form, or the editor of one lesson. */
export const dialog = signal<"menu" | "homework" | { editing: string } | null>(null);

/** A chapter's lesson has its title for an id. */
export const lessonOf = (id: string): Lesson | undefined =>
  Object.hasOwn(own.value, id) ? own.value[id] : chapters.value.find(({ title }) => title === id);

let database: Promise<IDBDatabase> | undefined;

/** Scenes soon outgrow localStorage, so lessons go in IndexedDB. */
async function transact<T>(mode: IDBTransactionMode, work: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  database ??= new Promise((resolve, reject) => {
    const opening = indexedDB.open("chalknet-lessons");
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { keyPath: "id" });
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(new Error("This browser will not keep lessons. Save yours as a file."));
  });
  const transaction = (await database).transaction(STORE, mode);
  const request = work(transaction.objectStore(STORE));
  transaction.commit();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(new Error("This browser has no room to keep the lesson. Save it as a file."));
  });
}

export async function loadShelf() {
  if (!chapters.value.length) chapters.value = await (await call("lessons")).json();
  const kept: { id: string; lesson: Lesson }[] = await transact("readonly", (store) => store.getAll());
  // What this tab could not store stays; otherwise the store is newer, since another tab may have written to it.
  own.value = { ...Object.fromEntries(kept.map(({ id, lesson }) => [id, lesson])), ...Object.fromEntries(unstored) };
}

const unstored = new Map<string, Lesson>();

export async function keep(id: string, lesson: Lesson) {
  own.value = { ...own.value, [id]: lesson };
  unstored.set(id, lesson);
  await transact("readwrite", (store) => store.put({ id, lesson }));
  if (unstored.get(id) === lesson) unstored.delete(id);
}

export async function discard(id: string) {
  own.value = Object.fromEntries(Object.entries(own.value).filter(([other]) => other !== id));
  unstored.delete(id);
  await transact("readwrite", (store) => store.delete(id));
}

/** Adds a lesson beside the others, and opens it in the editor. */
export function shelve(lesson: Lesson) {
  const id = `own-${Date.now()}-${randomName()}`;
  const kept = keep(id, lesson);
  dialog.value = { editing: id };
  return kept;
}

export async function openLessonFile(file: File) {
  await shelve(await (await call("lessons/check", file)).json());
}

export function saveLessonFile(lesson: Lesson) {
  const text = JSON.stringify(lesson, null, 1);
  download(new Blob([text], { type: "application/json" }), `${lesson.title.trim() || "Untitled"}.lesson.json`);
}
