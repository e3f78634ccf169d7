/** The words of one scene, in the order in which the class meets them. */
import { useSignal } from "@preact/signals";
import { clamp } from "../format";
import type { Item } from "../protocol";

const MOST_CHOICES = 8;

interface Props {
  item: Item;
  onChange: (changes: Partial<Item>) => void;
}

export function ItemForm({ item, onChange }: Props) {
  const passage = (part: "caption" | "question" | "explanation", label: string) => (
    <label>
      {label}
      <textarea
        rows={2}
        maxLength={1000}
        value={item[part]}
        onInput={({ currentTarget }) => onChange({ [part]: currentTarget.value })}
      />
    </label>
  );
  const step = (end: "start" | "stop", label: string, placeholder: string) => (
    <label>
      {label}
      <input
        type="number"
        min={0}
        placeholder={placeholder}
        value={item[end] ?? ""}
        onInput={({ currentTarget: { valueAsNumber } }) =>
          onChange({ [end]: Number.isNaN(valueAsNumber) ? null : clamp(Math.round(valueAsNumber), 0, 1e15) })
        }
      />
    </label>
  );
  return (
    <div class="fields">
      <div class="abreast">
        <label>
          Scene title
          <input
            value={item.title}
            maxLength={200}
            onInput={({ currentTarget }) => onChange({ title: currentTarget.value })}
          />
        </label>
        {item.scene && step("start", "Run from step", "as saved")}
        {step("stop", "Stop at step", "next click")}
      </div>
      {passage("caption", "Caption")}
      {passage("question", "Question")}
      <Choices item={item} onChange={onChange} />
      {passage("explanation", "Explanation")}
    </div>
  );
}

/** Blank lines stay on screen while the teacher types, but never reach the lesson. */
function Choices({ item, onChange }: Props) {
  const typed = useSignal<string[] | null>(null);
  const lines = typed.value ?? item.choices;
  const type = (text: string) => {
    typed.value = text.split("\n", MOST_CHOICES).map((line) => line.slice(0, 300));
    const choices = typed.value.map((line) => line.trim()).filter(Boolean);
    const moved = choices.indexOf(item.choices[item.correct ?? -1]);
    const reworded = choices.length === item.choices.length ? item.correct : null;
    onChange({ choices, correct: moved < 0 ? reworded : moved });
  };
  return (
    <div class="abreast">
      <label>
        Choices to vote on, one a line
        <textarea
          rows={4}
          placeholder="With none, the class draws the boundary that it predicts, if the lab has one."
          value={lines.join("\n")}
          onInput={({ currentTarget }) => type(currentTarget.value)}
          onBlur={() => (typed.value = null)}
        />
      </label>
      <label>
        Right answer
        <select
          value={item.correct ?? -1}
          onChange={({ currentTarget: { value } }) => onChange({ correct: +value < 0 ? null : +value })}
        >
          {["None", ...item.choices].map((choice, index) => (
            <option key={index} value={index - 1}>
              {choice}
            </option>
          ))}
        </select>
      </label>
    </div>
  );
}
