import type { ButtonHTMLAttributes } from "preact";

const STROKES = {
  back: "M5 4v12M15 4.5 8 10l7 5.5z",
  clear: "M4 6h12M8 6V4h4v2M5.5 6l.8 10h7.4l.8-10",
  close: "M5 5l10 10M15 5 5 15",
  dice: "M4 4h12v12H4zM7.5 7.5h0M12.5 12.5h0M12.5 7.5h0M7.5 12.5h0",
  event: "M4 5l5 5-5 5M10 5l5 5-5 5",
  help: "M7 7.5a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1-1.5 2.2M10 15.5h0",
  left: "M12 5l-5 5 5 5",
  pause: "M7 4.5v11M13 4.5v11",
  play: "M6 4l10 6-10 6z",
  redo: "M12 4l4 4-4 4M16 8H8a4 4 0 0 0 0 8h3",
  reset: "M4 4v4h4M4.5 8a6 6 0 1 1-.2 3.5",
  right: "M8 5l5 5-5 5",
  settings: "M3 6h14M3 14h14M7 3.5v5M13 11.5v5",
  share: "M10 12.5V3M6.5 6.5 10 3l3.5 3.5M4 11v5.5h12V11",
  sound: "M3 8v4h3l4 3.5v-11L6 8zM13 7.5a3.5 3.5 0 0 1 0 5M15 5a7 7 0 0 1 0 10",
  split: "M3 4h14v12H3zM10 4v12",
  step: "M15 4v12M5 4.5l7 5.5-7 5.5z",
  theme: "M16 12A7 7 0 0 1 8 4a6.5 6.5 0 1 0 8 8z",
  undo: "M8 4 4 8l4 4M4 8h8a4 4 0 0 1 0 8H9",
};

export type IconName = keyof typeof STROKES;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 20 20" aria-hidden="true">
      <path d={STROKES[name]} />
    </svg>
  );
}

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  icon: IconName;
  label: string;
  /** Shows the label too, where there is room. */
  worded?: boolean;
}

export function IconButton({ icon, label, worded, ...attributes }: Props) {
  return (
    <button type="button" aria-label={label} title={label} {...attributes}>
      <Icon name={icon} />
      {worded && <span class="word">{label}</span>}
    </button>
  );
}
