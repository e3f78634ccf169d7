/** The presenter's controls for a class. It is a drawer, so that the stage stays in view. */
import { useEffect, useRef } from "preact/hooks";
import { IconButton } from "../page/Icon";
import { AskForm } from "./AskForm";
import { Invite } from "./Invite";
import { type ClassPart, classPart } from "./InviteButton";
import { Roster } from "./Roster";
import { RulesForm } from "./RulesForm";
import { Sections } from "./Sections";
import { classState } from "./state";

const PARTS = { Invite, Ask: AskForm, Students: Roster, Settings: RulesForm, Sections };

export function ClassPanel() {
  const panel = useRef<HTMLElement>(null);
  const names = Object.keys(PARTS) as ClassPart[];
  const offered = classState.value ? names : names.filter((name) => name === "Invite" || name === "Sections");
  const part = offered.find((name) => name === classPart.value) ?? "Invite";
  const Part = PARTS[part];
  const close = () => (classPart.value = null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    panel.current?.focus();
    return () => opener?.focus();
  }, []);
  return (
    <section
      ref={panel}
      role="dialog"
      aria-label="Class"
      tabIndex={-1}
      class={`class-panel card ${part === "Invite" && classState.value ? "large" : ""}`}
      onKeyDown={(event) => {
        if (event.key === "Escape") close();
        // A clicker still works. Other keys belong to the panel's own controls.
        if (!event.key.startsWith("Page")) event.stopPropagation();
      }}
    >
      <header>
        <div class="joined">
          {offered.map((name) => (
            <button key={name} type="button" aria-pressed={name === part} onClick={() => (classPart.value = name)}>
              {name}
            </button>
          ))}
        </div>
        <IconButton icon="close" label="Close" class="quiet" onClick={close} />
      </header>
      <Part />
    </section>
  );
}
