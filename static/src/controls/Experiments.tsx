import { computed, useSignal, useSignalEffect } from "@preact/signals";
import { send } from "../connection";
import { IconButton } from "../page/Icon";
import { lab, run, setup, transport } from "../store";

const active = computed(() => setup.value.experiment);
const finished = computed(() => {
  const steps = lab.value.experiments[active.value ?? -1]?.steps;
  return transport.value.step >= steps || ["converged", "diverged"].includes(run.value.status.kind);
});

/** The question comes first, and the answer once the run has shown it. */
export function Experiments() {
  const { experiments } = lab.value;
  const browsed = useSignal(0);
  useSignalEffect(() => {
    browsed.value = active.value ?? (lab.value && 0);
  });
  if (!experiments.length) return null;
  const index = browsed.value % experiments.length;
  const { title, question, answer } = experiments[index];
  const turn = (by: number) => (browsed.value = (index + by + experiments.length) % experiments.length);
  const answered = active.value === index && finished.value;
  const start = () => {
    send({ type: "experiment", index });
    send({ type: "play" });
  };
  return (
    <section class="card experiment" aria-label="Try this">
      <h2>
        Try this <span>{title}</span>
      </h2>
      <p class={answered ? "answer" : ""} aria-live="polite">
        {answered ? answer : question}
      </p>
      <div class="actions">
        <button type="button" onClick={start}>
          {active.value === index ? "Run again" : "Run it"}
        </button>
        <IconButton icon="left" label="Previous experiment" class="quiet last" onClick={() => turn(-1)} />
        {index + 1} of {experiments.length}
        <IconButton icon="right" label="Next experiment" class="quiet" onClick={() => turn(1)} />
      </div>
    </section>
  );
}
