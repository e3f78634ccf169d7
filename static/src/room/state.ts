/** What a lab page knows of its room. Only connection.ts writes it. */
import { signal } from "@preact/signals";
import type { ClassState, Welcome } from "../protocol";

const KEY = "chalknet-class";

export const classState = signal<ClassState | null>(null);
export const tier = signal<Welcome["tier"]>("host");

/** A room belongs to one tab. The key of a room with a class is kept longer, in case that tab is closed. */
export const ownClassKey = {
  get: () => localStorage.getItem(KEY),
  set: (key: string | null) => key && localStorage.setItem(KEY, key),
};
