import { signal } from "@preact/signals";
import { byChapter, catalog } from "../api";
import { CompareButton } from "../compare/CompareButton";
import { send } from "../connection";
import { embedded } from "../options";
import { toggleDark } from "../paint/theme";
import { PresentButton } from "../present/PresentButton";
import { InviteButton } from "../room/InviteButton";
import { ShareButton } from "../share/ShareButton";
import { lab } from "../store";
import { IconButton } from "./Icon";
import { helpOpen } from "./keys";

/** On a phone the controls are a sheet. */
export const sheetOpen = signal(false);

export function Brand() {
  return (
    <a class="brand" href="./" target={embedded ? "_blank" : undefined}>
      <img src="static/icon.svg" alt="" />
      <span>chalknet</span>
    </a>
  );
}

export function Header() {
  const { id, title, chapter } = lab.value.entry;
  return (
    <header class="bar">
      <Brand />
      <span class="chapter">{chapter} /</span>
      <div class="lab-menu">
        <h1>{title}</h1>
        {!embedded && (
          <select
            aria-label="Lab"
            value={id}
            onChange={({ currentTarget }) => send({ type: "lab", lab: currentTarget.value })}
          >
            {byChapter(catalog.value).map(([name, labs]) => (
              <optgroup key={name} label={name}>
                {labs.map((entry) => (
                  <option key={entry.id} value={entry.id}>
                    {entry.title}
                  </option>
                ))}
              </optgroup>
            ))}
          </select>
        )}
      </div>
      {!embedded && (
        <nav aria-label="Actions">
          <IconButton icon="help" label="Keys" class="quiet roomy" onClick={() => (helpOpen.value = true)} />
          <IconButton icon="theme" label="Dark or light" class="quiet" onClick={toggleDark} />
          <CompareButton />
          <ShareButton />
          <InviteButton />
          <PresentButton />
        </nav>
      )}
      <IconButton
        icon="settings"
        label="Controls"
        class="sheet-button"
        aria-expanded={sheetOpen.value}
        onClick={() => (sheetOpen.value = !sheetOpen.value)}
      />
    </header>
  );
}
