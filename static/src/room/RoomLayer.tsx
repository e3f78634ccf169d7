/** What the projector shows of the class: the code, and the question with its answers. */
import { call } from "../api";
import type { ClassState, PollView } from "../protocol";
import { attempt } from "../store";
import { classPanel, classPart, openClassPanel } from "./InviteButton";
import { classState } from "./state";
import { Tally } from "./Tally";

export const tellClass = (path: string, body: object = {}) => attempt(() => call(`class/${path}`, body));

export function RoomLayer() {
  const [state, Panel] = [classState.value, classPanel.value];
  return (
    <>
      {state && (
        <aside class="class-corner" aria-label="Class">
          {state.poll && <Question poll={state.poll} state={state} />}
          <Badge state={state} />
        </aside>
      )}
      {Panel && classPart.value && <Panel />}
    </>
  );
}

function Badge({ state: { code, here, rules, waiting, problem } }: { state: ClassState }) {
  return (
    <div class="class-badge card">
      <button type="button" class="quiet" title="Show the QR code" onClick={() => openClassPanel("Invite")}>
        {rules.locked ? "Locked" : <b>{code}</b>}
      </button>
      <button type="button" class="quiet" onClick={() => openClassPanel("Students")}>
        {here} here
      </button>
      <button type="button" onClick={() => openClassPanel("Ask")}>
        Ask
      </button>
      <button type="button" aria-pressed={rules.frozen} onClick={() => tellClass("rules", { frozen: !rules.frozen })}>
        Freeze
      </button>
      {waiting > 0 && <p>New points ({waiting}) wait until the run is back at its latest step.</p>}
      {problem && <p class="role-alert">{problem}</p>}
    </div>
  );
}

function Question({ poll, state }: { poll: PollView; state: ClassState }) {
  return (
    <section class="class-question card" aria-label="Question">
      <h3>{poll.text}</h3>
      {poll.choices.length > 0 ? (
        <Tally poll={poll} />
      ) : (
        <p>{poll.revealed ? "The pink lines are the class's predictions." : "Draw it on your phone."}</p>
      )}
      <footer>
        <span role="status">
          <b>{state.answered}</b> of {Math.max(state.here, state.answered)} answered
        </span>
        {poll.taking_answers && (
          <button type="button" title="Take no more answers, and keep them hidden" onClick={() => tellClass("stop")}>
            Stop
          </button>
        )}
        {!poll.revealed && (
          <button type="button" class="primary" onClick={() => tellClass("reveal")}>
            Reveal
          </button>
        )}
        <button type="button" onClick={() => tellClass("close")}>
          Close
        </button>
      </footer>
    </section>
  );
}
