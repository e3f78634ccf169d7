import { signal } from "@preact/signals";
import { call } from "../api";
import { attempt } from "../store";
import { classPart } from "./InviteButton";

const draft = signal({ text: "", choices: "" });

function ask(text: string, choices: string[]) {
  attempt(async () => {
    await call("class/question", { text, choices });
    classPart.value = null;
  });
}

/** It takes no correct answer, since this form is on the projector. The run itself gives the answer. */
export function AskForm() {
  const { text, choices } = draft.value;
  const lines = choices.split("\n").flatMap((line) => line.trim() || []);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        ask(text.trim() || "What will happen?", lines.length ? lines : ["Yes", "No"]);
      }}
    >
      <label>
        Question
        <input
          value={text}
          maxLength={1000}
          placeholder="What will happen?"
          onInput={({ currentTarget }) => (draft.value = { choices, text: currentTarget.value })}
        />
      </label>
      <label>
        Choices, one a line
        <textarea
          rows={4}
          value={choices}
          placeholder={"Yes\nNo"}
          onInput={({ currentTarget }) => (draft.value = { text, choices: currentTarget.value })}
        />
      </label>
      <button type="submit" class="primary">
        Ask for a vote
      </button>
      <button type="button" onClick={() => ask(text.trim() || "Where will the boundary end up?", [])}>
        Ask for a drawing
      </button>
      <p class="hint">Answers stay hidden from everyone, you included, until you press Reveal.</p>
    </form>
  );
}
