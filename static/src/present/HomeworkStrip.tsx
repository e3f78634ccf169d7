/** The student's side of homework: their name, their seed, the task, and Hand in. */
import { batch, useSignal } from "@preact/signals";
import { call, download } from "../api";
import { send } from "../connection";
import { Dialog } from "../page/Dialog";
import { IconButton } from "../page/Icon";
import { attempt, setup, tell } from "../store";
import { remembered } from "./remembered";
import { endLesson } from "./walk";

const NAME = "chalknet-student";

interface Homework {
  title: string;
  task: string;
  scene: string;
}

const homework = remembered<Homework | null>("homework", null);
const student = remembered<{ name: string; seed: number } | null>("homework-student", null);

export function listenForHomework() {
  const read = () => {
    const fragment = new URLSearchParams(location.hash.slice(1));
    const title = fragment.get("homework");
    if (title === null) return;
    const linked = { title, task: fragment.get("task") ?? "", scene: fragment.get("start") ?? "" };
    endLesson();
    // The link stays in the address, for a bookmark. Coming back to it must not start the work over.
    if (JSON.stringify(linked) === JSON.stringify(homework.value)) return;
    batch(() => {
      homework.value = linked;
      student.value = null;
    });
  };
  read();
  addEventListener("hashchange", read);
}

async function start({ title, scene }: Homework, name: string) {
  const { seed } = await (
    await call("homework/start", { scene, signature: { homework: title, student: name } })
  ).json();
  localStorage.setItem(NAME, name);
  student.value = { name, seed };
}

async function handIn({ title }: Homework, name: string) {
  send({ type: "pause" });
  const scene = await call("homework/hand-in", { homework: title, student: name });
  download(await scene.blob(), `${title.slice(0, 60)} - ${name.slice(0, 60)}.json`);
  tell("Saved to your downloads. Send that file to your teacher.");
}

function leave() {
  homework.value = null;
  history.replaceState(null, "", location.pathname + location.search);
}

export function HomeworkStrip() {
  const renaming = useSignal(false);
  const set = homework.value;
  if (!set) return null;
  if (!student.value) return <NameDialog set={set} />;
  const { name, seed } = student.value;
  return (
    <section class="card homework" aria-label="Homework">
      <div class="task">
        <h2>
          Homework <span>{set.title}</span>
        </h2>
        <p>{set.task}</p>
      </div>
      <div class="buttons">
        <span>
          <b>{name}</b> · seed {seed}
        </span>
        {setup.value.seed !== seed && (
          <button type="button" class="role-alert" onClick={() => send({ type: "reset", seed })}>
            This is not your seed: go back to it
          </button>
        )}
        <button type="button" title="Undo brings your work back" onClick={() => (renaming.value = true)}>
          Start over
        </button>
        <button type="button" class="primary" onClick={() => attempt(() => handIn(set, name))}>
          Hand in
        </button>
        <IconButton icon="close" label="Leave the homework" class="quiet" onClick={leave} />
      </div>
      {renaming.value && <NameDialog set={set} onDone={() => (renaming.value = false)} />}
    </section>
  );
}

function NameDialog({ set, onDone }: { set: Homework; onDone?: () => void }) {
  const name = useSignal(localStorage.getItem(NAME) ?? "");
  const submit = (event: Event) => {
    event.preventDefault();
    attempt(() => start(set, name.value.trim()).then(onDone));
  };
  return (
    <Dialog title={`Homework: ${set.title}`} onClose={onDone ?? (() => (homework.value = null))}>
      <form class="fields" onSubmit={submit}>
        <p class="task">{set.task}</p>
        <label>
          Your name, or your student number
          <input
            autofocus
            maxLength={200}
            value={name.value}
            onInput={({ currentTarget }) => (name.value = currentTarget.value)}
          />
        </label>
        <p class="hint">Your seed is made from it, so write it the same way each time.</p>
        <button type="submit" class="primary" disabled={!name.value.trim()}>
          Start
        </button>
      </form>
    </Dialog>
  );
}
