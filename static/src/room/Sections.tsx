import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { call, download } from "../api";
import type { PastSection } from "../protocol";
import { attempt } from "../store";
import { classPart } from "./InviteButton";
import { classState } from "./state";

export function Sections() {
  const past = useSignal<PastSection[]>([]);
  const code = classState.value?.code;
  useEffect(() => {
    attempt(async () => (past.value = await (await call("class/sections")).json()));
  }, [code]);
  const finish = (how: "section" | "end") =>
    attempt(async () => {
      if (!confirm(`End section ${code}? Its students are disconnected, and its scene and answers archived.`)) return;
      await call(`class/${how}`, {});
      if (how === "section") classPart.value = "Invite";
    });
  const save = (section: string, part: string, ending: string) =>
    attempt(async () => download(await (await call(`class/sections/${section}/${part}`)).blob(), section + ending));
  return (
    <>
      {code && (
        <>
          <p>A new section archives this one, takes its points away, resets the run and has a new code.</p>
          <button type="button" class="primary" onClick={() => finish("section")}>
            Start a new section
          </button>
          <button type="button" onClick={() => finish("end")}>
            End the class
          </button>
        </>
      )}
      <h2>Archived sections</h2>
      {!past.value.length && <p class="hint">None yet.</p>}
      <ul class="roster">
        {past.value.map(({ code: section, ended }) => (
          <li key={section}>
            <b>{section}</b>
            <span class="hint">
              {new Date(1000 * ended).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}
            </span>
            <button type="button" onClick={() => save(section, "scene", ".json")}>
              Scene
            </button>
            <button type="button" onClick={() => save(section, "answers", "-answers.csv")}>
              Answers
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}
