import { computed, useSignal } from "@preact/signals";
import { send, sendLatest } from "../connection";
import { brief, clamp, count } from "../format";
import { lab, outbox, setup, transport } from "../store";
import { IconButton } from "./Icon";

/** Steps a second. Past the last is flat out. */
const SPEEDS = [0.5, 1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5, 3e5, 1e6];
const SCRUBBER_NOTCHES = 1000;

const playing = computed(() => {
  const pressed = outbox.value.findLast(({ command }) => command.type === "play" || command.type === "pause");
  return pressed ? pressed.command.type === "play" : transport.value.playing;
});
const speed = computed(() => {
  const asked = outbox.value.findLast(({ command }) => command.type === "speed")?.command;
  return asked?.type === "speed" ? asked.speed : transport.value.speed;
});
const notch = computed(() => SPEEDS.filter((each) => each < (speed.value ?? Number.POSITIVE_INFINITY)).length);
const rate = computed(() =>
  speed.value === null ? "flat out" : `${brief(+(speed.value * transport.value.pace).toPrecision(2))} /s`,
);

export const togglePlay = () => send({ type: playing.value ? "pause" : "play" });
export const newSeed = () => send({ type: "reset", seed: (setup.value.seed + 1) % 2 ** 31 });
const setNotch = (to: number) => send({ type: "speed", speed: SPEEDS[clamp(to, 0, SPEEDS.length)] ?? null });
export const changeSpeed = (by: number) => setNotch(notch.value + by);

export function Transport() {
  const { event, unit } = lab.value;
  return (
    <footer class="transport">
      <div class="joined">
        <IconButton icon="reset" label="Reset" worded onClick={() => send({ type: "reset" })} />
        <IconButton icon="dice" label="New seed" title={`New seed (now ${setup.value.seed})`} onClick={newSeed} />
      </div>
      <IconButton icon="back" label="Back" onClick={() => send({ type: "back" })} />
      <IconButton
        icon={playing.value ? "pause" : "play"}
        label={playing.value ? "Pause" : "Play"}
        class="primary play"
        worded
        onClick={togglePlay}
      />
      <IconButton icon="step" label="Step" title={`Step: one ${unit}`} worded onClick={() => send({ type: "step" })} />
      {event && <IconButton icon="event" label={`Next ${event}`} worded onClick={() => send({ type: "event" })} />}
      <Scrubber />
      <label class="speed">
        <span class="word">Speed</span>
        <input
          type="range"
          aria-label="Speed"
          aria-valuetext={rate}
          max={SPEEDS.length}
          value={notch.value}
          onInput={({ currentTarget }) => setNotch(currentTarget.valueAsNumber)}
        />
        <b>{rate}</b>
      </label>
    </footer>
  );
}

function Scrubber() {
  const { step, horizon, edits } = transport.value;
  const held = useSignal<number | null>(null);
  // A short run has a notch for every step, so that the arrow keys walk through it.
  const notches = clamp(horizon, 1, SCRUBBER_NOTCHES);
  return (
    <div class="scrubber">
      <div class="track">
        {edits.map((at) => (
          <i key={at} style={{ left: `${((100 * at) / (horizon || 1)).toFixed(1)}%` }} />
        ))}
        <input
          type="range"
          aria-label="Step"
          aria-valuetext={`step ${step} of ${horizon}`}
          max={notches}
          value={held.value ?? Math.round((notches * step) / (horizon || 1))}
          onInput={({ currentTarget }) => {
            held.value = currentTarget.valueAsNumber;
            sendLatest({ type: "seek", step: Math.round((horizon * held.value) / notches) });
          }}
          onChange={() => (held.value = null)}
        />
      </div>
      <span class="count">
        step <b data-testid="step">{count(step)}</b>
      </span>
    </div>
  );
}
