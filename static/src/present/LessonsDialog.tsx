/** The Lessons menu: teach a chapter, make or open a lesson, or set homework. */
import { useSignal } from "@preact/signals";
import { chooseFile } from "../api";
import { Dialog } from "../page/Dialog";
import type { Lesson } from "../protocol";
import { attempt, lab } from "../store";
import { HomeworkForm } from "./HomeworkForm";
import { LessonEditor, teach } from "./LessonEditor";
import { chapters, dialog, discard, openLessonFile, own, shelve } from "./shelf";
import { endLesson, place } from "./walk";

const EMPTY: Lesson = { format: "chalknet-lesson", version: 1, title: "My lesson", items: [] };

export function LessonsDialog() {
  const shown = dialog.value;
  const editing = typeof shown === "object" ? shown?.editing : undefined;
  const title = editing ? "Edit a lesson" : shown === "homework" ? "Set homework" : "Lessons";
  return (
    <Dialog title={title} wide={Boolean(editing)} onClose={() => (dialog.value = null)}>
      {editing ? <LessonEditor key={editing} id={editing} /> : shown === "homework" ? <HomeworkForm /> : <Menu />}
    </Dialog>
  );
}

function Menu() {
  return (
    <>
      <section class="shelf" aria-label="Chapters">
        <h2>A lesson for each chapter</h2>
        {chapters.value.map((lesson) => (
          <div key={lesson.title} class="entry">
            <Title lesson={lesson} />
            <button type="button" class="link" onClick={() => attempt(() => shelve(lesson))}>
              Edit a copy
            </button>
            <button
              type="button"
              class={lesson.title === lab.value.entry.chapter ? "primary" : ""}
              aria-label={`Teach ${lesson.title}`}
              onClick={() => teach(lesson.title)}
            >
              Teach
            </button>
          </div>
        ))}
      </section>
      <section class="shelf" aria-label="Your lessons">
        <h2>Your lessons</h2>
        {Object.entries(own.value).map(([id, lesson]) => (
          <OwnLesson key={id} id={id} lesson={lesson} />
        ))}
        <div class="buttons">
          <button type="button" onClick={() => attempt(() => shelve(EMPTY))}>
            New lesson
          </button>
          <button type="button" onClick={() => chooseFile(".json", (file) => attempt(() => openLessonFile(file)))}>
            Open a lesson file
          </button>
          <button type="button" class="last" onClick={() => (dialog.value = "homework")}>
            Set homework
          </button>
        </div>
      </section>
    </>
  );
}

function Title({ lesson: { title, items } }: { lesson: Lesson }) {
  return (
    <span class="clipped">
      <b>{title || "Untitled"}</b> {items.length} {items.length === 1 ? "scene" : "scenes"}
    </span>
  );
}

function OwnLesson({ id, lesson }: { id: string; lesson: Lesson }) {
  const doubting = useSignal(false);
  const remove = () => {
    if (place.value?.lesson === id) endLesson();
    attempt(() => discard(id));
  };
  return (
    <div class="entry">
      <Title lesson={lesson} />
      {doubting.value ? (
        <>
          <button key="delete" type="button" class="role-alert" onClick={remove}>
            Delete for good
          </button>
          <button key="keep" type="button" onClick={() => (doubting.value = false)}>
            Keep it
          </button>
        </>
      ) : (
        <>
          <button type="button" class="link" onClick={() => (doubting.value = true)}>
            Delete
          </button>
          <button type="button" aria-label={`Edit ${lesson.title}`} onClick={() => (dialog.value = { editing: id })}>
            Edit
          </button>
          <button
            type="button"
            aria-label={`Teach ${lesson.title}`}
            disabled={!lesson.items.length}
            onClick={() => teach(id)}
          >
            Teach
          </button>
        </>
      )}
    </div>
  );
}
