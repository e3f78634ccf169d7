import { type Signal, useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { call, chooseFile, download } from "../api";
import { openFile } from "../files";
import { Dialog } from "../page/Dialog";
import { paintings } from "../stage/PanelView";
import { attempt, lab, setup, tell } from "../store";
import { recordAnimation } from "./animation";
import { pngOf, svgOf } from "./images";
import { addressOf } from "./links";

const HIDEABLE = ["data", "settings", "experiments", "tools", "card", "transport"];

export function ShareDialog({ onClose }: { onClose: () => void }) {
  const { id } = lab.value.entry;
  const save = (path: string, name: string) => () =>
    attempt(async () => download(await (await call(path)).blob(), `${id}-${name}`));
  const open = (file: File) => {
    onClose();
    openFile(file);
  };
  const tables = [...(setup.value.data.brushes.length ? ["data"] : []), "weights", "curves"];
  return (
    <Dialog title="Share" onClose={onClose}>
      <Link />
      <section class="share">
        <h2>Files</h2>
        <div class="line">
          <span>The scene, with every edit</span>
          <button type="button" onClick={save("scene", "scene.json")}>
            Save scene
          </button>
          <button type="button" onClick={() => chooseFile(".json", open)}>
            Open scene
          </button>
        </div>
        <div class="line">
          <span>Tables, as CSV</span>
          {tables.map((name) => (
            <button key={name} type="button" onClick={save(`export/${name}.csv`, `${name}.csv`)}>
              {name[0].toUpperCase() + name.slice(1)}
            </button>
          ))}
        </div>
        <div class="line">
          <span>Code that reproduces this run</span>
          <button type="button" onClick={save("export/run.py", "run.py")}>
            Python script
          </button>
        </div>
      </section>
      <Pictures name={id} />
    </Dialog>
  );
}

function Link() {
  const packed = useSignal<string | null | undefined>(undefined);
  const [hide, lock, embed] = [useSignal<string[]>([]), useSignal<string[]>([]), useSignal(false)];
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => {
    attempt(async () => {
      packed.value = (await (await call("link")).json()).scene;
    });
  }, []);
  const address = packed.value ? addressOf(packed.value, { hide: hide.value, lock: lock.value }, embed.value) : "";
  const frame = `<iframe src="${address.replaceAll("&", "&amp;")}" title="chalknet" width="100%" height="640" style="border:0"></iframe>`;
  const copy = () => {
    box.current?.select();
    // Unlike navigator.clipboard, this also works on plain http.
    tell(document.execCommand("copy") ? "Copied." : "Select the link and copy it.");
  };
  const settings = lab.value.controls.filter((control) => !control.hidden && control.effect !== "view");
  const lockable = [
    ["data", "data"],
    ["settings", "all settings"],
    ...settings.map(({ name, label }) => [name, label.toLowerCase()]),
  ];
  return (
    <section class="share">
      <h2>A link to this moment</h2>
      {packed.value === null ? (
        <p>This scene is too large for a link. Save it as a scene file below.</p>
      ) : (
        <>
          <div class="line">
            <input ref={box} readOnly aria-label="Link" value={embed.value ? frame : address} />
            <button type="button" class="primary" disabled={!address} onClick={copy}>
              Copy
            </button>
          </div>
          <details>
            <summary>Hide, lock or embed</summary>
            <Chips label="Hide" options={HIDEABLE.map((part) => [part, part])} chosen={hide} />
            <Chips label="Lock" options={lockable} chosen={lock} />
            <label class="control flag">
              <input type="checkbox" checked={embed.value} onChange={() => (embed.value = !embed.value)} />
              As an iframe for a course page
            </label>
          </details>
        </>
      )}
    </section>
  );
}

function Chips({ label, options, chosen }: { label: string; options: string[][]; chosen: Signal<string[]> }) {
  const toggle = (name: string) => {
    chosen.value = chosen.value.includes(name) ? chosen.value.filter((each) => each !== name) : [...chosen.value, name];
  };
  return (
    <fieldset class="control" aria-label={label}>
      <span>{label}</span>
      <div class="chips">
        {options.map(([name, words]) => (
          <button key={name} type="button" aria-pressed={chosen.value.includes(name)} onClick={() => toggle(name)}>
            {words}
          </button>
        ))}
      </div>
    </fieldset>
  );
}

function Pictures({ name }: { name: string }) {
  const progress = useSignal<number | null>(null);
  const record = async () => {
    progress.value = 0;
    await attempt(async () => download(await recordAnimation((share) => (progress.value = share)), `${name}.gif`));
    progress.value = null;
  };
  const canvases = [...document.querySelectorAll<HTMLCanvasElement>(".panel canvas")].filter((each) =>
    paintings.has(each),
  );
  return (
    <section class="share">
      <h2>Pictures</h2>
      {canvases.map((canvas, index) => {
        const { id, title } = paintings.get(canvas)?.projection.panel ?? { id: "", title: "" };
        const words =
          canvas.closest(".comparison section")?.querySelector("header .clipped")?.textContent ?? (title || id);
        return (
          <div key={index} class="line">
            <span>{words[0].toUpperCase() + words.slice(1)}</span>
            <button
              type="button"
              aria-label={`${words} as SVG`}
              onClick={() => download(svgOf(canvas), `${name}-${id}.svg`)}
            >
              SVG
            </button>
            <button
              type="button"
              aria-label={`${words} as PNG`}
              onClick={async () => download(await pngOf(canvas), `${name}-${id}.png`)}
            >
              PNG
            </button>
          </div>
        );
      })}
      <div class="line">
        <span>The run so far, as an animation</span>
        <button type="button" disabled={progress.value !== null} onClick={record}>
          {progress.value === null ? "GIF" : `${Math.round(100 * progress.value)}%`}
        </button>
      </div>
    </section>
  );
}
