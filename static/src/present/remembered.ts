import { effect, type Signal, signal } from "@preact/signals";

/** A signal that lasts through a reload of this tab. */
export function remembered<T>(name: string, first: T): Signal<T> {
  const key = `chalknet-${name}`;
  const kept = signal<T>(JSON.parse(sessionStorage.getItem(key) ?? "null") ?? first);
  effect(() => sessionStorage.setItem(key, JSON.stringify(kept.value)));
  return kept;
}
