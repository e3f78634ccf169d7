import { computed, signal } from "@preact/signals";
import type { ComponentType } from "preact";
import { attempt } from "../store";
import { classState, tier } from "./state";

export type ClassPart = "Invite" | "Ask" | "Students" | "Settings" | "Sections";

/** Which part of the class's panel is open. */
export const classPart = signal<ClassPart | null>(null);
export const classPanel = signal<ComponentType | null>(null);

export function openClassPanel(part: ClassPart) {
  attempt(async () => {
    classPanel.value = (await import("./ClassPanel")).ClassPanel;
    classPart.value = part;
  });
}

const label = computed(() => (classState.value ? `Class: ${classState.value.here}` : "Invite class"));

export function InviteButton() {
  if (tier.value === "sandbox") {
    return (
      <button type="button" class="primary" onClick={() => location.assign(new URL("join", document.baseURI))}>
        Back to class
      </button>
    );
  }
  return (
    <button type="button" class="invite" aria-label={label.value} onClick={() => openClassPanel("Invite")}>
      <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
        <path d="M7.5 4a2.7 2.7 0 1 0 .01 0M2.5 16.5a5 4.5 0 0 1 10 0M13 4.3a2.7 2.7 0 0 1 0 4.8M15 12.5a4.5 4.5 0 0 1 2.5 4" />
      </svg>
      <span class="word">{label}</span>
    </button>
  );
}
