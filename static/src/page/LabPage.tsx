import { computed, useSignalEffect } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { Controls } from "../controls/Controls";
import { Experiments } from "../controls/Experiments";
import { TableDialog } from "../data/TableDialog";
import { listenForFiles } from "../files";
import { embedded, hidden } from "../options";
import { PresentLayer } from "../present/PresentLayer";
import { RoomLayer } from "../room/RoomLayer";
import { openLinkedScene } from "../share/links";
import { Stage } from "../stage/Stage";
import { Toolbar } from "../stage/Toolbar";
import { tool } from "../stage/tools";
import { lab, screen } from "../store";
import { Explanation } from "./Explanation";
import { Header, sheetOpen } from "./Header";
import { Help, onKey } from "./keys";
import { LinkState, Notice } from "./Notices";
import { Transport } from "./Transport";

const started = computed(() => screen.value !== null);
const noControls = ["data", "settings", "experiments"].every((part) => hidden.has(part));

export function LabPage() {
  return (
    <>
      {started.value ? (
        <Lab />
      ) : (
        <main class="starting">
          <span class="spinner" />
          <h1>Preparing…</h1>
          <p>The first time, a lab takes a few seconds to compile.</p>
        </main>
      )}
      <LinkState />
      <Notice />
    </>
  );
}

function Lab() {
  useSignalEffect(() => {
    const { id, title } = lab.value.entry;
    document.title = `${title} · chalknet`;
    if (/\/labs\/[^/]+$/.test(location.pathname))
      history.replaceState(null, "", `labs/${id}${location.search}${location.hash}`);
  });
  useEffect(() => {
    document.addEventListener("keydown", onKey);
    listenForFiles();
    openLinkedScene();
    addEventListener("hashchange", openLinkedScene);
  }, []);
  return (
    <div
      class={`lab ${embedded ? "embedded" : ""} ${noControls ? "no-controls" : ""} ${hidden.has("card") ? "no-card" : ""}`}
    >
      <Header />
      <PresentLayer />
      <RoomLayer />
      {!noControls && (
        <aside class={`controls ${sheetOpen.value ? "open" : ""}`} aria-label="Controls">
          <Controls />
          {!hidden.has("experiments") && <Experiments />}
        </aside>
      )}
      <main class="card stage" data-tool={tool}>
        <p class="summary">{lab.value.entry.summary}</p>
        {!hidden.has("tools") && <Toolbar />}
        <Stage />
      </main>
      {!hidden.has("card") && <Explanation />}
      {!hidden.has("transport") && <Transport />}
      <TableDialog />
      <Help />
    </div>
  );
}
