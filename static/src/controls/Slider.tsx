import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { randomName } from "../connection";
import { clamp } from "../format";

const NOTCHES = 200;

interface Props {
  label: string;
  help?: string;
  value: number;
  range: [number, number];
  log?: boolean;
  whole?: boolean;
  /** The left end of a logarithmic slider means 0. */
  reachesZero?: boolean;
  /** What 0 is called. */
  zero?: string;
  disabled?: boolean;
  onChange: (value: number, gesture?: string) => void;
}

/** A slider for feel, and a box for an exact number. */
export function Slider({
  label,
  help,
  value,
  range: [low, high],
  log,
  whole,
  reachesZero,
  zero,
  disabled,
  onChange,
}: Props) {
  const gesture = useRef<string | undefined>(undefined);
  const held = useSignal<number | null>(null);
  const typed = useSignal<string | null>(null);
  const notches = whole && !log ? Math.min(high - low, 10 * NOTCHES) : NOTCHES;
  const valueAt = (notch: number) => {
    if (reachesZero && !notch) return 0;
    const exact = log ? low * (high / low) ** (notch / notches) : low + ((high - low) * notch) / notches;
    const decimals = clamp(2 - Math.floor(Math.log10(high - low) + 0.3), 0, 12);
    const round = log ? +exact.toPrecision(2) : +exact.toFixed(decimals);
    return clamp(whole ? Math.round(log ? round : exact) : round, low, high);
  };
  const share = log ? Math.log(Math.max(value, low) / low) / Math.log(high / low) : (value - low) / (high - low);
  return (
    <div class="control slider" title={help}>
      <label>
        <span>{label}</span>
        <input
          class="exact"
          inputMode="decimal"
          disabled={disabled}
          value={typed.value ?? ((!value && zero) || String(+value.toPrecision(whole ? 12 : 4)))}
          onInput={({ currentTarget }) => (typed.value = currentTarget.value)}
          onBlur={({ currentTarget }) => {
            const text = zero && currentTarget.value.trim() === zero ? "0" : currentTarget.value;
            const number = Number(text.replace("−", "-").replace(",", whole ? "" : ".") || Number.NaN);
            if (typed.value !== null && Number.isFinite(number)) onChange(number);
            typed.value = null;
          }}
          onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
        />
      </label>
      <input
        type="range"
        aria-label={`${label} slider`}
        aria-valuetext={String(value)}
        disabled={disabled}
        max={notches}
        value={held.value ?? Math.round(notches * clamp(share, 0, 1))}
        onInput={({ currentTarget }) => {
          held.value = currentTarget.valueAsNumber;
          gesture.current ??= randomName();
          onChange(valueAt(held.value), gesture.current);
        }}
        onPointerUp={() => (gesture.current = undefined)}
        onBlur={() => (held.value = null)}
        onChange={() => setTimeout(() => (held.value = null), 400)}
      />
    </div>
  );
}
