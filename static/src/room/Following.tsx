/** What a student sees in class. */
import { computed } from "@preact/signals";
import { Formula } from "../page/Formula";
import { IconButton } from "../page/Icon";
import { classRole, toggleDark } from "../paint/theme";
import type { Fork, PollView } from "../protocol";
import { ClassGlyph } from "../stage/ClassGlyph";
import { Picture } from "../stage/Picture";
import { answer, answerIsSafe, barred, brush, chosenClass, drawing, own, pointsLeft, respond, shown } from "./answers";
import { leave, nickname, submit } from "./student";
import { letterOf, Tally } from "./Tally";
import { TouchStage } from "./TouchStage";

const title = computed(() => shown.value.title);
const step = computed(() => `step ${shown.value.step.toLocaleString("en")}`);
const aside = computed(() => shown.value.aside);
const brushesText = computed(() => JSON.stringify(shown.value.brushes));

export function Following() {
  const { poll } = own.value;
  return (
    <div class="following">
      <header class="bar">
        <h1 class="clipped">{title}</h1>
        <span class="hint">{step}</span>
        <b class="nickname last">{nickname}</b>
        <IconButton icon="theme" label="Dark or light" class="quiet" onClick={toggleDark} />
      </header>
      <main>
        {poll && <Question poll={poll} />}
        <section class="card" aria-label="Stage">
          {!drawing.value && <Brushes />}
          <Stages />
        </section>
        <Sandbox />
      </main>
      <Aside />
    </div>
  );
}

function Stages() {
  const { stages } = shown.value;
  return stages.map(({ label, panel }, index) => (
    <figure key={index}>
      {stages.length > 1 && <figcaption>{label}</figcaption>}
      <TouchStage panel={panel} summary={`${label}. ${aside.value.status.message}`} />
    </figure>
  ));
}

function Brushes() {
  const brushes = JSON.parse(brushesText.value) as string[];
  if (!brushes.length) return null;
  return (
    <div class="toolbar">
      {brushes.length > 1 &&
        brushes.map((label, index) => (
          <button
            key={label}
            type="button"
            aria-label={`Add ${label}`}
            aria-pressed={brush.value === index}
            onClick={() => (chosenClass.value = index)}
          >
            <ClassGlyph index={index} color={`var(--${classRole(index)})`} />
            <span class="clipped">{label}</span>
          </button>
        ))}
      <span class="hint last" role="status">
        {barred.value || (pointsLeft.value ? `Tap to add a point: ${pointsLeft.value} left` : "No points left")}
      </span>
    </div>
  );
}

function Question({ poll }: { poll: PollView }) {
  const { choice, strokes } = answer.value;
  const given = typeof choice === "number" || Boolean(strokes?.length);
  const state = answerIsSafe.value ? "✓ Received. You can still change it." : "Sending…";
  const prompt = drawing.value ? "Draw it on the picture." : "Choose one.";
  return (
    <section class="class-question card" aria-label="Question">
      <h2>{poll.text}</h2>
      {poll.revealed && <Tally poll={poll} own={choice} />}
      {poll.revealed && !poll.choices.length && (
        <p>The pink lines are the class's predictions. The thick one is yours.</p>
      )}
      {!poll.revealed && (
        <>
          {poll.choices.map((text, at) => (
            <button
              key={at}
              type="button"
              class="choice"
              aria-pressed={choice === at}
              disabled={!poll.taking_answers}
              onClick={() => respond({ choice: at })}
            >
              <b>{letterOf(at)}</b> {text}
            </button>
          ))}
          <footer>
            <span role="status">
              {poll.taking_answers
                ? barred.value || (given ? state : prompt)
                : "Answers are closed. Watch what happens."}
            </span>
            {drawing.value && (
              <button type="button" disabled={!given} onClick={() => respond({})}>
                Clear
              </button>
            )}
          </footer>
        </>
      )}
    </section>
  );
}

function Sandbox() {
  const { rules, poll, has_sandbox } = own.value;
  const closed = Boolean(barred.value) || (poll !== null && !poll.revealed);
  const button = (label: string, afresh: boolean) => (
    <button type="button" disabled={closed} onClick={() => submit<Fork>({ type: "fork", afresh })}>
      {label}
    </button>
  );
  return (
    <div class="sandbox-buttons">
      {rules.sandboxes && button("Try it yourself", true)}
      {rules.sandboxes && has_sandbox && button("Back to my sandbox", false)}
      <button type="button" class="link last" onClick={leave}>
        Leave
      </button>
    </div>
  );
}

function Aside() {
  const { card, readouts, status, panels } = aside.value;
  return (
    <aside aria-label="Explanation">
      <section class="card readouts">
        <dl>
          {readouts.map(({ label, text, role }) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd class={`role-${role}`}>{text}</dd>
            </div>
          ))}
        </dl>
        <p class={`status-line ${status.kind}`}>{status.message}</p>
      </section>
      {panels.map((panel) => (
        <div key={panel.id} class="card canvas-box">
          <Picture panel={panel} role="img" aria-label={panel.title || "Diagram"} />
        </div>
      ))}
      <section class="card step readouts">
        <p class="sentence">{card.sentence}</p>
        {card.formulas.map((tex, line) => (
          <Formula key={line} tex={tex} />
        ))}
      </section>
    </aside>
  );
}
