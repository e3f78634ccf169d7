/** What the page knows. Only connection.ts writes the server's part of it. */
import { computed, signal } from "@preact/signals";
import type { Request, Screen } from "./protocol";

export const screen = signal<Screen | null>(null);
export const link = signal<"connecting" | "open" | "lost">("connecting");
export const preparing = signal("");
export const notice = signal<{ text: string; error: boolean } | null>(null);
/** Requests that no frame has shown the result of yet. */
export const outbox = signal<Request[]>([]);

/** These are read only by components that exist once the first frame has come. */
const current = () => screen.value as Screen;
export const lab = computed(() => current().lab);
export const setup = computed(() => current().setup);
export const transport = computed(() => current().transport);
export const runs = computed(() => current().runs);
export const focus = computed(() => current().focus);
export const run = computed(() => runs.value[focus.value]);

/** The settings, with changes that are still on their way, so that a control never jumps back. */
export const values = computed(() => {
  const pending = outbox.value.flatMap(({ command }) => (command.type === "set" ? [command.values] : []));
  return (pending.length ? Object.assign({}, setup.value.values, ...pending) : setup.value.values) as Record<
    string,
    unknown
  >;
});

export function tell(text: string, error = false) {
  notice.value = { text, error };
}

/** Runs `work`, and shows what went wrong, if anything. */
export async function attempt(work: () => unknown) {
  try {
    await work();
  } catch (error) {
    tell(error instanceof Error ? error.message : String(error), true);
  }
}
