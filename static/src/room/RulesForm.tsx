import type { ClassState } from "../protocol";
import { tellClass } from "./RoomLayer";
import { classState } from "./state";

const SWITCHES = [
  ["frozen", "Freeze input: no points, answers or new sandboxes"],
  ["locked", "Lock the room: nobody new may join"],
  ["sandboxes", "Let students fork the scene into a sandbox"],
] as const;
const NUMBERS = [
  ["quota", "Points for each student", { min: 0, max: 1000, step: 1 }],
  ["rate", "Points a second for each student", { min: 0.01, max: 10, step: "any" }],
] as const;

export function RulesForm() {
  const { rules } = classState.value as ClassState;
  return (
    <form onSubmit={(event) => event.preventDefault()}>
      {SWITCHES.map(([name, label]) => (
        <label key={name} class="switch">
          <input
            type="checkbox"
            defaultChecked={rules[name]}
            onChange={({ currentTarget }) => tellClass("rules", { [name]: currentTarget.checked })}
          />
          {label}
        </label>
      ))}
      {NUMBERS.map(([name, label, range]) => (
        <label key={name}>
          {label}
          <input
            type="number"
            required
            defaultValue={rules[name]}
            {...range}
            onChange={({ currentTarget: box }) => box.reportValidity() && tellClass("rules", { [name]: +box.value })}
          />
        </label>
      ))}
      <p class="hint">Points that you erase, or leave behind with other data, go back to their students.</p>
    </form>
  );
}
