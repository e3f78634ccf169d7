/** A lesson's scenes in order, beside the words of the chosen one. Every change is kept as it is made. */
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { call } from "../api";
import { IconButton } from "../page/Icon";
import type { Item, Lesson } from "../protocol";
import { attempt, lab, setup, transport } from "../store";
import { ItemForm } from "./ItemForm";
import { present } from "./mode";
import { dialog, keep, lessonOf, own, saveLessonFile } from "./shelf";
import { begin, endLesson, place, staged } from "./walk";

const MOST_ITEMS = 200;
const MOST_MEGABYTES = 50;

export function teach(id: string, item = 0) {
  dialog.value = null;
  present();
  begin(id, item);
}

/** An experiment brings its own question, and a run that was rewound ends where it had got to. */
async function currentItem(): Promise<Item> {
  const scene = await (await call("scene")).json();
  const { entry, experiments } = lab.value;
  const { step, horizon } = transport.value;
  const experiment = experiments[setup.value.experiment ?? -1]?.title ?? null;
  const shipped = lessonOf(entry.chapter)?.items.find(
    (item) => item.lab === entry.id && item.experiment === experiment,
  );
  const end = shipped?.stop ?? horizon;
  return { ...(shipped as Item), caption: "", experiment: null, scene, start: step, stop: end > step ? end : null };
}

export function LessonEditor({ id }: { id: string }) {
  const lesson = own.value[id];
  const { items } = lesson;
  const chosen = useSignal(Math.max(items.length - 1, 0));
  const removed = useSignal<[Item, number][]>([]);
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    list.current?.children[chosen.value]?.scrollIntoView({ block: "nearest" });
  }, [chosen.value]);
  const change = (changes: Partial<Lesson>) => attempt(() => keep(id, { ...own.value[id], ...changes }));

  /** A lesson that is being taught stays on the same scene, wherever that has moved. */
  const rearrange = (next: Item[], choose: number) => {
    const now = place.value;
    if (now?.lesson === id) {
      const item = next.indexOf(own.value[id].items[now.item]);
      if (item < 0) endLesson();
      else place.value = staged.value = { ...now, item };
    }
    chosen.value = Math.max(0, Math.min(choose, next.length - 1));
    change({ items: next });
  };
  const insert = (item: Item, at: number) => {
    const next = own.value[id].items.toSpliced(at, 0, item);
    // The megabyte to spare is for the words that are still to be typed.
    if (next.length > MOST_ITEMS || new Blob([JSON.stringify(next, null, 2)]).size > (MOST_MEGABYTES - 1) * 2 ** 20)
      throw new Error(`A lesson holds at most ${MOST_ITEMS} scenes and ${MOST_MEGABYTES} MB. This scene does not fit.`);
    rearrange(next, at);
  };
  const move = (by: number) => {
    const from = chosen.value;
    rearrange(items.toSpliced(from, 1).toSpliced(from + by, 0, items[from]), from + by);
  };
  const remove = () => {
    removed.value = [[items[chosen.value], chosen.value], ...removed.value];
    rearrange(items.toSpliced(chosen.value, 1), chosen.value);
  };
  const putBack = () => {
    insert(...removed.value[0]);
    removed.value = removed.value.slice(1);
  };
  const item = items[chosen.value];

  return (
    <>
      <div class="lesson-editor">
        <div class="fields">
          <label>
            Lesson title
            <input
              value={lesson.title}
              maxLength={200}
              onInput={({ currentTarget }) => change({ title: currentTarget.value })}
            />
          </label>
          <ol ref={list} aria-label="Scenes">
            {items.map((each, index) => (
              <li key={index}>
                <button type="button" aria-pressed={index === chosen.value} onClick={() => (chosen.value = index)}>
                  <span class="clipped">
                    {index + 1}. {each.title || each.lab}
                  </span>
                </button>
              </li>
            ))}
          </ol>
          <div class="buttons">
            <IconButton icon="left" label="Move up" class="upright" disabled={!chosen.value} onClick={() => move(-1)} />
            <IconButton
              icon="right"
              label="Move down"
              class="upright"
              disabled={chosen.value >= items.length - 1}
              onClick={() => move(1)}
            />
            <IconButton icon="clear" label="Remove this scene" disabled={!item} onClick={remove} />
            <IconButton icon="undo" label="Put it back" disabled={!removed.value[0]} onClick={() => attempt(putBack)} />
          </div>
          <button
            type="button"
            class="primary"
            onClick={() => attempt(async () => insert(await currentItem(), own.value[id].items.length))}
          >
            Add the current scene
          </button>
        </div>
        {item ? (
          <ItemForm
            key={chosen.value}
            item={item}
            onChange={(changes) => change({ items: items.with(chosen.value, { ...item, ...changes }) })}
          />
        ) : (
          <p class="hint">
            Add what the lab shows now. Then close this, set up the next picture, and come back through Lessons. This
            browser keeps the draft.
          </p>
        )}
      </div>
      <div class="buttons">
        <button type="button" onClick={() => (dialog.value = "menu")}>
          All lessons
        </button>
        <button type="button" class="last" onClick={() => saveLessonFile(lesson)}>
          Save as a file
        </button>
        <button type="button" disabled={!item} onClick={() => teach(id, chosen.value)}>
          Teach from here
        </button>
        <button type="button" disabled={!item} onClick={() => teach(id)}>
          Teach from the start
        </button>
      </div>
    </>
  );
}
