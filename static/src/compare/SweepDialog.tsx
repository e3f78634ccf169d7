import { useSignalEffect } from "@preact/signals";
import { send } from "../connection";
import { Dialog } from "../page/Dialog";
import { PanelView } from "../stage/PanelView";
import { outbox, screen } from "../store";
import { MetricMenu } from "./MetricMenu";

export function SweepDialog({ onClose }: { onClose: () => void }) {
  const sweep = screen.value?.sweep;
  useSignalEffect(() => {
    const opening = outbox.value.some(({ command }) => command.type === "handle");
    if (opening || (!outbox.value.length && !screen.value?.sweep)) onClose();
  });
  const dismiss = () => {
    if (!sweep?.done) send({ type: "end sweep" });
    onClose();
  };
  return (
    <Dialog title="How typical is it?" wide onClose={dismiss}>
      <div class="share">
        <div class="line">
          <span role="status">{sweep?.summary}</span>
          {sweep && sweep.metrics.length > 1 && <MetricMenu metrics={sweep.metrics} metric={sweep.metric} />}
        </div>
      </div>
      <div class="sweep">
        {sweep?.panels.map((panel) => (
          <PanelView key={panel.id} panel={panel} summary={sweep.summary} />
        ))}
      </div>
    </Dialog>
  );
}
