import { computed, useSignal } from "@preact/signals";
import { catalog } from "../api";
import { send } from "../connection";
import { applies } from "../controls/Controls";
import { Dialog } from "../page/Dialog";
import { IconButton } from "../page/Icon";
import type { Command, Screen } from "../protocol";
import { lab, runs, screen, setup, transport } from "../store";
import { SweepDialog } from "./SweepDialog";

const MOST_RUNS = 4;

const full = computed(() => runs.value.length === MOST_RUNS);
const pinned = computed(() => (screen.value as Screen).comparing.pinned);
const swept = computed(() => screen.value?.sweep != null);

export function CompareButton() {
  const open = useSignal<"menu" | "sweep" | null>(null);
  const closing = (which: string) => () => {
    if (open.value === which) open.value = null;
  };
  return (
    <>
      <IconButton icon="split" label="Compare" worded onClick={() => (open.value = "menu")} />
      {open.value === "menu" && <Menu onClose={closing("menu")} onSweep={() => (open.value = "sweep")} />}
      {open.value === "sweep" && <SweepDialog onClose={closing("sweep")} />}
    </>
  );
}

function Menu({ onClose, onSweep }: { onClose: () => void; onSweep: () => void }) {
  const { entry, controls } = lab.value;
  const { task } = setup.value.data;
  const alike = catalog.value.filter(
    ({ id, tasks }) => id === entry.id || (entry.tasks.length && (tasks.includes(task) || tasks.includes("points"))),
  );
  const sweepable = controls.filter(
    (each) => !each.hidden && each.effect !== "view" && applies(each) && !["choices", "numbers"].includes(each.kind),
  );
  const other = useSignal(entry.id);
  const parameter = useSignal(sweepable[0]?.name);
  const steps = useSignal(transport.peek().step || lab.value.steps);
  const act = (command: Command) => () => {
    send(command);
    if (command.type === "sweep") onSweep();
    else onClose();
  };
  return (
    <Dialog title="Compare" onClose={onClose}>
      <section class="share">
        <h2>Side by side</h2>
        <p>Up to four runs on the same data, seed and sample order. Click a run to change its settings.</p>
        <div class="line">
          <select
            aria-label="Lab to compare with"
            value={other.value}
            onChange={({ currentTarget }) => (other.value = currentTarget.value)}
          >
            {alike.map(({ id, title }) => (
              <option key={id} value={id}>
                {title}
              </option>
            ))}
          </select>
          <button
            type="button"
            class="primary"
            disabled={full.value}
            onClick={act({ type: "compare", lab: other.value })}
          >
            Add a run
          </button>
        </div>
      </section>
      <section class="share">
        <h2>Ghost</h2>
        <div class="line">
          <span>Keep this result in gray behind the next.</span>
          {pinned.value && (
            <button type="button" onClick={act({ type: "unpin" })}>
              Unpin
            </button>
          )}
          <button type="button" onClick={act({ type: "pin" })}>
            Pin this run
          </button>
        </div>
      </section>
      <section class="share">
        <h2>How typical is it?</h2>
        <div class="line">
          <label>
            Steps in each run{" "}
            <input
              type="number"
              min={1}
              value={steps.value}
              onInput={({ currentTarget }) => (steps.value = Math.max(1, Math.round(currentTarget.valueAsNumber) || 1))}
            />
          </label>
          <button type="button" onClick={act({ type: "sweep", steps: steps.value })}>
            Try 20 seeds
          </button>
        </div>
        <div class="line">
          <select
            aria-label="Parameter to sweep"
            value={parameter.value}
            onChange={({ currentTarget }) => (parameter.value = currentTarget.value)}
          >
            {sweepable.map(({ name, label }) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
          <button
            type="button"
            disabled={!parameter.value}
            onClick={act({ type: "sweep", parameter: parameter.value, steps: steps.value })}
          >
            Sweep this parameter
          </button>
        </div>
        {swept.value && (
          <button type="button" class="link" onClick={onSweep}>
            Show the last sweep again
          </button>
        )}
      </section>
    </Dialog>
  );
}
