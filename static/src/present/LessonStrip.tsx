/** Above the stage: where the lesson is, and the words of this beat. */
import { computed } from "@preact/signals";
import { IconButton } from "../page/Icon";
import type { Item } from "../protocol";
import { classState } from "../room/state";
import { transport } from "../store";
import { arrived, BEATS, type Beat, beatsOf, endLesson, goTo, lesson, place, turn } from "./walk";

const guessing = computed(() => {
  const now = place.value;
  const item = now && lesson.value?.items[now.item];
  if (!item?.question || now?.beat === "run" || now?.beat === "explanation") return false;
  return !arrived.value || transport.value.step <= (item.start ?? 0);
});

/** The class's poll, if it is this lesson's question and not one that the teacher asked on the spot. */
const poll = computed(() => {
  const asked = classState.value?.poll;
  return asked && asked.text === lesson.value?.items[place.value?.item ?? -1]?.question ? asked : null;
});

export function LessonStrip() {
  const now = place.value;
  const item = now && lesson.value?.items[now.item];
  if (!now || !item || !lesson.value) return null;
  const { title, items } = lesson.value;
  return (
    <section
      class={`card lesson ${guessing.value ? "guessing" : ""} ${poll.value ? "polling" : ""}`}
      aria-label="Lesson"
      aria-busy={!arrived.value}
      data-beat={now.beat}
    >
      <header>
        <p class="where">
          <span class="clipped">{title}</span>
          <span>
            · {now.item + 1} of {items.length}
          </span>
          <span class="spinner" />
          <IconButton icon="left" label="Previous (Page Up)" class="quiet last" onClick={() => turn(-1)} />
          <IconButton icon="right" label="Next (Page Down)" class="quiet" onClick={() => turn(1)} />
          <IconButton icon="close" label="End the lesson" class="quiet" onClick={endLesson} />
        </p>
        <h2>{item.title}</h2>
        <div class="beats">
          {beatsOf(item).map((beat) => (
            <button key={beat} type="button" aria-pressed={beat === now.beat} onClick={() => goTo({ ...now, beat })}>
              {BEATS[beat]}
            </button>
          ))}
        </div>
      </header>
      <Words item={item} beat={now.beat} />
    </section>
  );
}

/** Every beat's words take up their room from the start, so that the stage holds still through an item. */
function Words({ item: { caption, question, explanation, choices, correct }, beat }: { item: Item; beat: Beat }) {
  const asked = Boolean(question) && beat !== "setup";
  const explained = beat === "explanation";
  const counts = poll.value?.counts;
  const total = counts?.reduce((sum, count) => sum + count, 0) || 1;
  const showing = explained && explanation ? "explanation" : asked ? "question" : "caption";
  const letters = Math.max(caption.length, question.length, explanation.length) + 1.5 * choices.join("").length;
  return (
    <div class="words" style={{ "--shrink": Math.min(1, Math.sqrt(260 / letters)) }} aria-live="polite">
      {Object.entries({ caption, question, explanation }).map(([part, text]) => (
        <p key={part} class={`passage is-${part} ${part === showing ? "" : "unseen"}`}>
          {text}
        </p>
      ))}
      {choices.length > 1 && (
        <ol class={asked ? "" : "unseen"}>
          {choices.map((choice, index) => (
            <li
              key={index}
              style={{ "--share": `${(100 * (counts?.[index] ?? 0)) / total}%` }}
              class={explained && correct !== null ? (index === correct ? "right" : "wrong") : ""}
            >
              <b>{explained && index === correct ? "✓" : "ABCDEFGH"[index]}</b> {choice}
              {classState.value && <output>{counts?.[index]}</output>}
            </li>
          ))}
        </ol>
      )}
    </div>
  );
}
