import { hidden } from "../options";
import type { Control } from "../protocol";
import { lab, setup, values } from "../store";
import { DataControls } from "./DataControls";
import { Setting } from "./Setting";

export const applies = ({ when, task }: Control) =>
  (!task || task === setup.value.data.task) &&
  Object.entries(when).every(([name, allowed]) => allowed.includes(values.value[name]));

export function Controls() {
  const { controls, presets, entry } = lab.value;
  const offered = controls.filter((control) => !control.hidden && !hidden.has(control.name) && applies(control));
  const list = (wanted: (control: Control) => boolean) =>
    offered
      .filter(wanted)
      .map((control) => <Setting key={control.name} control={control} value={values.value[control.name]} />);
  const [usual, shown, rare] = [
    list(({ rare, effect }) => !rare && effect !== "view"),
    list(({ rare, effect }) => !rare && effect === "view"),
    list(({ rare }) => rare),
  ];
  return (
    <div class="scrolling" key={entry.id}>
      {presets.length > 0 && !hidden.has("data") && <DataControls />}
      {!hidden.has("settings") && (
        <>
          <section>
            <h2>Learner</h2>
            {usual}
            {rare.length > 0 && (
              <details>
                <summary>More settings</summary>
                {rare}
              </details>
            )}
          </section>
          {shown.length > 0 && (
            <section>
              <h2>Show</h2>
              {shown}
            </section>
          )}
        </>
      )}
    </div>
  );
}
