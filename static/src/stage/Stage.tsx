/** The middle of the page: one run's large panels, or the stages of several side by side. */
import { send } from "../connection";
import { IconButton } from "../page/Icon";
import type { Panel, RunView } from "../protocol";
import { focus, runs } from "../store";
import { PanelView } from "./PanelView";

const summaryOf = ({ status, picture }: RunView) =>
  [status.message, ...picture.readouts.map(({ label, text }) => `${label}: ${text}.`)].join(" ");

export function Stage() {
  if (runs.value.length > 1) return <Comparison />;
  const [run] = runs.value;
  const row = (place: Panel["place"], share: number) => {
    const panels = run.picture.panels.filter((panel) => panel.place === place);
    return (
      panels.length > 0 && (
        <div class={`row ${place}`} style={{ "--height": share * Math.max(...panels.map((panel) => panel.height)) }}>
          {panels.map((panel, index) => (
            <PanelView key={panel.id} panel={panel} summary={place === "stage" && !index ? summaryOf(run) : ""} />
          ))}
        </div>
      )
    );
  };
  return (
    <div class="rows">
      {row("stage", 2)}
      {row("below", 1)}
    </div>
  );
}

function Comparison() {
  return (
    <div class="comparison" data-runs={runs.value.length}>
      {runs.value.map((run, index) => (
        <section key={index} class={index === focus.value ? "focused" : ""} style={{ "--run": `var(--${run.role})` }}>
          <header>
            <button
              type="button"
              aria-pressed={index === focus.value}
              title={run.label}
              onClick={() => send({ type: "focus", run: index })}
            >
              <span class="clipped">{run.label}</span>
            </button>
            {run.status.kind !== "running" && <span class={`status ${run.status.kind}`}>{run.status.kind}</span>}
            <IconButton icon="close" label={`Close ${run.label}`} onClick={() => send({ type: "close", run: index })} />
          </header>
          <PanelView
            panel={run.picture.panels.find(({ place }) => place === "stage") as Panel}
            summary={summaryOf(run)}
            run={index}
          />
        </section>
      ))}
    </div>
  );
}
