import { computed } from "@preact/signals";
import { Actions } from "../actions/Actions";
import { send } from "../connection";
import { IconButton } from "../page/Icon";
import { classRole } from "../paint/theme";
import { setup, transport } from "../store";
import { ClassGlyph } from "./ClassGlyph";
import { brush, chooseBrush, chooseTool, editable, pointsLocked, type Tool, tool } from "./tools";

const TOOLS: [Tool, string, string][] = [
  ["spray", "Spray", "Paint many points (S)"],
  ["move", "Move", "Drag points and handles, or pan (M)"],
  ["erase", "Erase", "Rub points out; a right click does too (E)"],
];

const canUndo = computed(() => transport.value.can_undo);
const canRedo = computed(() => transport.value.can_redo);

export function Toolbar() {
  const { brushes, spare_brush, count } = setup.value.data;
  const painting = tool.value === "add" || tool.value === "spray";
  const many = brushes.length > 3;
  return (
    <div class="toolbar" role="toolbar" aria-label="Tools">
      {editable.value && !pointsLocked && (
        <>
          <div class="joined brushes">
            {brushes.map((label, index) => (
              <button
                key={label}
                type="button"
                aria-pressed={brush.value === index && (brushes.length > 1 ? painting : tool.value === "add")}
                aria-label={`Add ${label}`.trim()}
                title={`Click or drag to add ${label || "points"} (${index + 1})`}
                onClick={() => (brushes.length > 1 ? chooseBrush(index) : chooseTool("add"))}
              >
                <ClassGlyph index={label ? index : 1} color={`var(--${classRole(label ? index : 1)})`} />
                {(!many || label.length < 3 || brush.value === index) && <span class="clipped">{label || "Add"}</span>}
              </button>
            ))}
            {spare_brush && (
              <button
                type="button"
                aria-pressed={painting && brush.value === brushes.length}
                aria-label="Add another class"
                title="Add points of another class"
                onClick={() => chooseBrush(brushes.length)}
              >
                +
              </button>
            )}
          </div>
          <div class="joined">
            {TOOLS.map(([name, label, help]) => (
              <button
                key={name}
                type="button"
                aria-pressed={tool.value === name}
                title={help}
                onClick={() => (tool.value = tool.value === name ? "add" : name)}
              >
                {label}
              </button>
            ))}
          </div>
          <IconButton icon="clear" label="Clear all points" disabled={!count} onClick={() => send({ type: "erase" })} />
        </>
      )}
      <Actions />
      <div class="joined last">
        <IconButton icon="undo" label="Undo" disabled={!canUndo.value} onClick={() => send({ type: "undo" })} />
        <IconButton icon="redo" label="Redo" disabled={!canRedo.value} onClick={() => send({ type: "redo" })} />
      </div>
    </div>
  );
}
