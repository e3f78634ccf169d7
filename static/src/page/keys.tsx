import { signal } from "@preact/signals";
import { actions } from "../actions/Actions";
import { send } from "../connection";
import { toggleDark } from "../paint/theme";
import { chooseBrush, chooseTool, type Tool } from "../stage/tools";
import { Dialog } from "./Dialog";
import { changeSpeed, newSeed, togglePlay } from "./Transport";

export const helpOpen = signal(false);

const pick = (name: Tool) => () => chooseTool(name);

/** The keys, how they are written, what they do, and the doing. With no keys, it is handled elsewhere. */
const KEYS: [string[], string, string, ((key: string) => unknown)?][] = [
  [[" "], "Space", "Play or pause", togglePlay],
  [["ArrowLeft", "ArrowRight"], "← →", "Back, or step", (key) => send({ type: key === "ArrowLeft" ? "back" : "step" })],
  [["n"], "N", "Run to the next event", () => send({ type: "event" })],
  [["-", "+", "="], "− +", "Slower, faster", (key) => changeSpeed(key === "-" ? -1 : 1)],
  [["r"], "R", "Reset", () => send({ type: "reset" })],
  [["R"], "Shift R", "Reset with a new seed", newSeed],
  [["Control z"], "Ctrl Z", "Undo", () => send({ type: "undo" })],
  [["Control Z", "Control y"], "Ctrl Y", "Redo", () => send({ type: "redo" })],
  [[..."123456789"], "1 … 9", "Add points of that class", (key) => chooseBrush(+key - 1)],
  [["a"], "A", "Add", pick("add")],
  [["s"], "S", "Spray", pick("spray")],
  [["m"], "M", "Move, or pan; the wheel zooms", pick("move")],
  [["e"], "E", "Erase", pick("erase")],
  [[], "Tab to a picture", "Then arrows move a crosshair, Enter adds, Delete erases, Shift and arrows drag"],
  [[], "Page Up, Page Down", "Walk through a lesson"],
  [[], "P", "Present, or stop; Escape stops too"],
  [[], "B or full stop, L, C", "While presenting: blank the screen, spotlight, controls"],
  [["d"], "D", "Dark or light", toggleDark],
  [["?"], "?", "This list", () => (helpOpen.value = true)],
];

export function onKey(event: KeyboardEvent) {
  const target = event.target as HTMLElement;
  const typing = target.matches("textarea, select, input:not([type=range], [type=checkbox])");
  const ownsArrows = target.matches("input[type=range]") && event.key.startsWith("Arrow");
  // A control that was reached by Tab keeps Space. One that was merely clicked gives it up.
  const ownsSpace = event.key === " " && target.matches("button, summary, input") && target !== clicked;
  if (event.defaultPrevented || event.altKey || typing || ownsArrows || ownsSpace || target.closest("dialog")) return;
  // With Command held, a Mac reports a small letter whether or not Shift is down.
  const letter = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  const key = event.ctrlKey || event.metaKey ? `Control ${letter}` : event.key;
  const own = actions.value.find((each) => each.key === key);
  const action = own
    ? () => send({ type: "handle", name: own.handle }, "keys")
    : KEYS.find(([keys]) => keys.includes(key))?.[3];
  if (!action) return;
  event.preventDefault();
  if (key === " ") target.blur?.();
  action(key);
}

let clicked: Element | null = null;
document.addEventListener("pointerdown", ({ target }) => {
  const element = target as Element;
  clicked = element.closest("button, summary, input, select") ?? element.closest("label")?.control ?? null;
});
// A menu that was used with the pointer gives the keys back, so that Space plays.
document.addEventListener("change", ({ target }) => {
  if (target === clicked && target instanceof HTMLSelectElement && !target.closest("dialog")) target.blur();
});

export function Help() {
  return (
    helpOpen.value && (
      <Dialog title="Keys" onClose={() => (helpOpen.value = false)}>
        <dl class="keys">
          {KEYS.map(([, written, meaning]) => (
            <div key={written}>
              <dt>
                <kbd>{written}</kbd>
              </dt>
              <dd>{meaning}</dd>
            </div>
          ))}
        </dl>
      </Dialog>
    )
  );
}
