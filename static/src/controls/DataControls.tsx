import { chooseFile } from "../api";
import { send, sendLatest } from "../connection";
import { openFile } from "../files";
import { locked } from "../options";
import type { Panel, Recipe } from "../protocol";
import { Picture } from "../stage/Picture";
import { editable } from "../stage/tools";
import { lab, outbox, setup, values } from "../store";
import { Slider } from "./Slider";

const PRINCIPAL = -1;

const isEmpty = ({ marks }: Panel) => marks.every((mark) => mark.kind === "points" && !mark.xy.data.length);

export function DataControls() {
  const { recipe, features } = setup.value.data;
  const current = lab.value.presets.find(({ id }) => id === recipe?.preset);
  return (
    <fieldset class="data" disabled={locked.has("data")} aria-label="Data">
      <h2>
        Data <span>{current?.title ?? recipe?.preset ?? "Your own"}</span>
      </h2>
      <div class="presets" data-many={lab.value.presets.length > 8 || lab.value.presets.length === 5}>
        {lab.value.presets.map(({ id, title, thumbnail }) => (
          <button
            key={id}
            type="button"
            title={title}
            aria-label={isEmpty(thumbnail) && title !== "Empty" ? `${title}, empty` : title}
            aria-pressed={id === current?.id}
            onClick={() => send({ type: "preset", recipe: { preset: id } })}
          >
            <Picture panel={thumbnail} bare />
            {isEmpty(thumbnail) && <span>empty</span>}
          </button>
        ))}
      </div>
      {features.length > 2 && editable.value && <Plane features={features} />}
      <button type="button" class="link" onClick={() => chooseFile("", openFile)}>
        Open, drop or paste a file
      </button>
      {recipe && current?.generated && <Generator recipe={recipe} />}
    </fieldset>
  );
}

function Generator({ recipe }: { recipe: Recipe }) {
  const asked = outbox.value.findLast(({ command }) => command.type === "preset")?.command;
  const shown = { ...recipe, ...(asked?.type === "preset" ? asked.recipe : {}) };
  const change = (name: keyof Recipe) => (value: number, gesture?: string) =>
    sendLatest({ type: "preset", recipe: { ...shown, [name]: value } }, gesture);
  return (
    <details>
      <summary>Size, noise and drift</summary>
      <Slider label="Points" value={shown.size ?? 0} range={[4, 5000]} log whole onChange={change("size")} />
      <Slider label="Noise" value={shown.noise ?? 0} range={[0, 1]} onChange={change("noise")} />
      <Slider
        label="Drift"
        help="How much the rule changes from the first point to the last."
        value={shown.drift ?? 0}
        range={[0, 1]}
        onChange={change("drift")}
      />
    </details>
  );
}

function Plane({ features }: { features: string[] }) {
  const { across, up } = values.value as Record<string, number>;
  const principal = across === PRINCIPAL || up === PRINCIPAL || across === up;
  const choose = (name: "across" | "up", feature: number) => {
    const [mine, other] = name === "across" ? [across, up] : [up, across];
    const partner = principal ? +!feature : other === feature ? mine : other;
    const pair =
      feature === PRINCIPAL ? [PRINCIPAL, PRINCIPAL] : name === "across" ? [feature, partner] : [partner, feature];
    send({ type: "set", values: { across: pair[0], up: pair[1] } });
  };
  return (["across", "up"] as const).map((name) => (
    <label key={name} class="control menu">
      <span>{name === "up" ? "Up" : "Across"}</span>
      <select
        value={principal ? PRINCIPAL : (values.value[name] as number)}
        onChange={({ currentTarget }) => choose(name, +currentTarget.value)}
      >
        <option value={PRINCIPAL}>principal plane</option>
        {features.map((feature, index) => (
          <option key={index} value={index}>
            {feature}
          </option>
        ))}
      </select>
    </label>
  ));
}
