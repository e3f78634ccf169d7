/** The right-hand column: this step, the readouts, and the small panels. */
import { computed, type ReadonlySignal, useSignal, useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { MetricMenu } from "../compare/MetricMenu";
import { PanelView } from "../stage/PanelView";
import { lab, run, screen, transport } from "../store";
import { Formula } from "./Formula";

/** Faster than this, nobody can read the words, and typesetting them would cost frames. */
const READING_MILLISECONDS = 240;

const playing = computed(() => transport.value.playing);
const picture = computed(() => run.value.picture);
const words = computed(() => ({ ...picture.value, status: run.value.status }));
const sidePanels = computed(() => {
  const overlay = screen.value?.overlay;
  const own = picture.value.panels.filter((panel) => panel.place === "side");
  return overlay ? [overlay, ...own.slice(0, 1)] : own;
});
const crowded = computed(() => sidePanels.value.length > 1);

function useReadable<T>(source: ReadonlySignal<T>): T {
  const shown = useSignal(source.peek());
  const timer = useRef(0);
  useSignalEffect(() => {
    const latest = source.value;
    if (playing.value && timer.current) return;
    shown.value = latest;
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = 0;
      shown.value = source.peek();
    }, READING_MILLISECONDS);
  });
  return shown.value;
}

export function Explanation() {
  return (
    <aside class={`explanation ${crowded.value ? "crowded" : ""}`} aria-label="Explanation">
      <Words />
      <SidePanels />
    </aside>
  );
}

function Words() {
  const { card, readouts, status } = useReadable(words);
  return (
    <>
      <Steady key={lab.value.entry.id}>
        <h2>This step</h2>
        <p class="sentence">{card.sentence}</p>
        {card.formulas.map((tex, line) => (
          <Formula key={line} tex={tex} hurried={playing.value} />
        ))}
      </Steady>
      <section class="card readouts" aria-label="Readouts">
        <dl>
          {readouts.map(({ label, text, role }) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd class={`role-${role}`}>{text}</dd>
            </div>
          ))}
        </dl>
        <p class={`status-line ${status.kind}`}>
          <span class={`status ${status.kind}`} role="status">
            {status.kind === "running" && !playing.value ? "paused" : status.kind}
          </span>{" "}
          {status.message}
        </p>
      </section>
    </>
  );
}

/** Grows with its content but does not shrink back, so that the panels below hold still. */
function Steady({ children }: { children: preact.ComponentChildren }) {
  const keepHeight = (card: HTMLElement | null) => {
    if (!card) return;
    let width = 0;
    const observer = new ResizeObserver(() => {
      const height = card.offsetWidth === width ? `${card.offsetHeight}px` : "";
      width = card.offsetWidth;
      requestAnimationFrame(() => card.style.setProperty("min-height", height));
    });
    observer.observe(card);
    return () => observer.disconnect();
  };
  const stable = useRef(keepHeight);
  return (
    <section class="card step" ref={stable.current}>
      {children}
    </section>
  );
}

function SidePanels() {
  const { overlay, comparing } = screen.value ?? {};
  return sidePanels.value.map((panel) => (
    <div key={panel.id} class={`card side ${panel === overlay ? "overlay" : ""}`} style={{ "--height": panel.height }}>
      <PanelView panel={panel} />
      {panel === overlay && comparing && <MetricMenu {...comparing} />}
    </div>
  ));
}
