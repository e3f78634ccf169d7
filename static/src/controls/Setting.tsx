/** The control for one declared parameter. */
import { send, sendLatest } from "../connection";
import { locked } from "../options";
import type { Control, SetValues } from "../protocol";
import { Slider } from "./Slider";

const ROOM_FOR_CHOICES = 27;

export function Setting({ control, value }: { control: Control; value: unknown }) {
  const { name, label, kind, choices, low } = control;
  const disabled = locked.has("settings") || locked.has(name);
  const help = control.help + (control.effect === "restart" ? " Changing it restarts the run." : "");
  const set = (to: unknown, gesture?: string) =>
    (gesture ? sendLatest : send)({ type: "set", values: { [name]: to } as SetValues["values"] }, gesture);

  if (kind === "number" || kind === "integer") {
    const range = control.slider as [number, number];
    const scale = { range, log: control.log, whole: kind === "integer", reachesZero: control.log && low === 0 };
    return (
      <Slider {...{ label, help, disabled }} {...scale} zero={control.zero} value={value as number} onChange={set} />
    );
  }
  if (kind === "flag") {
    return (
      <label class="control flag" title={help}>
        <input type="checkbox" disabled={disabled} checked={value as boolean} onChange={() => set(!value)} />
        {label}
      </label>
    );
  }
  const length = choices.reduce((sum, [, words]) => sum + words.length + 2, label.length);
  if (kind === "choice" && length > ROOM_FOR_CHOICES) {
    return (
      <label class="control menu" title={help}>
        <span>{label}</span>
        <select
          disabled={disabled}
          value={choices.findIndex(([each]) => each === value)}
          onChange={({ currentTarget }) => set(choices[+currentTarget.value][0])}
        >
          {choices.map(([, words], index) => (
            <option key={words} value={index}>
              {words}
            </option>
          ))}
        </select>
      </label>
    );
  }
  if (kind === "numbers") {
    return (
      <label class="control menu" title={help}>
        <span>{label}</span>
        <input
          disabled={disabled}
          value={(value as number[]).join(", ")}
          onChange={({ currentTarget }) =>
            set(
              currentTarget.value
                .split(",")
                .filter((part) => part.trim())
                .map(Number),
            )
          }
        />
      </label>
    );
  }
  const chosen = kind === "choice" ? [value] : (value as unknown[]);
  const toggled = (choice: unknown) =>
    choices.map(([each]) => each).filter((each) => chosen.includes(each) !== (each === choice));
  return (
    <fieldset class={`control ${kind}`} title={help} disabled={disabled} aria-label={label}>
      <span>{label}</span>
      {kind === "layers" ? (
        <Layers control={control} widths={value as number[]} set={set} />
      ) : (
        <div class={kind === "choice" ? "segments" : "chips"}>
          {choices.map(([choice, words]) => (
            <button
              key={words}
              type="button"
              aria-pressed={chosen.includes(choice)}
              onClick={() => set(kind === "choice" ? choice : toggled(choice))}
            >
              {words}
            </button>
          ))}
        </div>
      )}
    </fieldset>
  );
}

function Layers({ control, widths, set }: { control: Control; widths: number[]; set: (widths: number[]) => void }) {
  const resize = (layer: number, by: number) => set(widths.with(layer, widths[layer] + by).filter(Boolean));
  return (
    <div class="layer-row">
      {widths.map((width, layer) => (
        <div key={layer} class="layer">
          <button
            type="button"
            aria-label={`Add a unit to layer ${layer + 1}`}
            disabled={width === control.high}
            onClick={() => resize(layer, 1)}
          >
            +
          </button>
          <input
            aria-label={`Units in layer ${layer + 1}`}
            inputMode="numeric"
            value={width}
            onChange={({ currentTarget }) => resize(layer, (Number.parseInt(currentTarget.value, 10) || width) - width)}
          />
          <button type="button" aria-label={`Remove a unit from layer ${layer + 1}`} onClick={() => resize(layer, -1)}>
            −
          </button>
        </div>
      ))}
      <div class="layer depth">
        <button
          type="button"
          aria-label="Add a layer"
          disabled={widths.length === control.most}
          onClick={() => set([...widths, widths.at(-1) ?? 4])}
        >
          {widths.length < 5 ? "+ layer" : "+"}
        </button>
        <button
          type="button"
          aria-label="Remove a layer"
          disabled={!widths.length}
          onClick={() => set(widths.slice(0, -1))}
        >
          {widths.length < 5 ? "− layer" : "−"}
        </button>
      </div>
    </div>
  );
}
