/** The teacher's side of homework: a link that starts each student on this scene with a seed of their own. */
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { call } from "../api";
import type { Assignment, Invitation } from "../protocol";
import { attempt, lab, tell } from "../store";

export function HomeworkForm() {
  const assignment = useSignal<Assignment | null>(null);
  const site = useSignal(document.baseURI);
  const title = useSignal(lab.value.entry.title);
  const task = useSignal("");
  const lockData = useSignal(false);
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => {
    attempt(async () => {
      const { labs_address }: Invitation = await (await call("class")).json();
      if (labs_address) site.value = `${labs_address}/`;
      assignment.value = await (await call("homework")).json();
    });
  }, []);
  if (!assignment.value) return <span class="spinner" />;
  const { scene, seed_matters } = assignment.value;
  if (!scene) return <p>This scene has too much data for a link. Use a smaller data set for homework.</p>;

  // An experiment would replace the student's seed with its own.
  const query = `hide=experiments${lockData.value ? "&lock=data" : ""}`;
  const fragment = new URLSearchParams({ homework: title.value, task: task.value, start: scene });
  const copy = () => {
    box.current?.select();
    tell(document.execCommand("copy") ? "Copied." : "Select the link and copy it.");
  };
  return (
    <div class="fields">
      <p class="hint">
        Each student starts from these points and settings, with a seed made from their name, and hands in a scene file.{" "}
        <code>chalknet check FOLDER</code> replays the files.
      </p>
      {!seed_matters && (
        <p class="role-alert" role="alert">
          With these settings the first steps are the same for every seed. For results that differ, choose a random
          sample order or a random start.
        </p>
      )}
      <label>
        Title
        <input
          value={title.value}
          maxLength={200}
          onInput={({ currentTarget }) => (title.value = currentTarget.value)}
        />
      </label>
      <label>
        Task
        <textarea
          rows={3}
          maxLength={1000}
          value={task.value}
          onInput={({ currentTarget }) => (task.value = currentTarget.value)}
        />
      </label>
      <label class="flag">
        <input type="checkbox" checked={lockData.value} onChange={() => (lockData.value = !lockData.value)} />
        Lock the points
      </label>
      <div class="buttons">
        <input
          ref={box}
          readOnly
          aria-label="Homework link"
          value={`${site.value}labs/${lab.value.entry.id}?${query}#${fragment}`}
        />
        <button type="button" class="primary" onClick={copy}>
          Copy
        </button>
      </div>
      {["localhost", "127.0.0.1", "[::1]"].includes(new URL(site.value).hostname) && (
        <p class="hint">
          This address opens on the chalknet that each student runs on their own computer. For a link to this one, start
          it with <code>chalknet --share --visitors labs</code>.
        </p>
      )}
    </div>
  );
}
