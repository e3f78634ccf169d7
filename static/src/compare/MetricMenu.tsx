import { send } from "../connection";

interface Props {
  metrics: string[];
  metric: string | null;
  /** Whether curves run against time. Without it there is no such choice. */
  timed?: boolean;
}

export function MetricMenu({ metrics, metric, timed }: Props) {
  return (
    <div class="metric-menu">
      <select
        aria-label="What to plot"
        value={metric && metrics.includes(metric) ? metric : metrics[0]}
        onChange={({ currentTarget }) => send({ type: "plot", metric: currentTarget.value, timed })}
      >
        {metrics.map((name) => (
          <option key={name} value={name}>
            {name.replaceAll("_", " ")}
          </option>
        ))}
      </select>
      {timed !== undefined && (
        <div class="segments">
          {["steps", "time"].map((against, index) => (
            <button
              key={against}
              type="button"
              aria-pressed={timed === !!index}
              onClick={() => send({ type: "plot", metric, timed: !!index })}
            >
              {against}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
