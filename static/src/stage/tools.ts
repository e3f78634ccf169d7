import { computed, signal } from "@preact/signals";
import { hidden, locked } from "../options";
import { type Camera, HOME } from "../paint/projection";
import { run, setup } from "../store";

export type Tool = "add" | "spray" | "move" | "erase";

export const pointsLocked = locked.has("data") || hidden.has("tools");
/** Whether some panel holds the data on a plane. */
export const editable = computed(() => run.value.picture.panels.some((panel) => panel.editable && !panel.z));
export const tool = signal<Tool>(pointsLocked ? "move" : "add");
const chosenBrush = signal(1);

/** The class that a click adds, kept in range as the data changes. */
export const brush = computed(() => {
  const { brushes, spare_brush } = setup.value.data;
  return Math.max(0, Math.min(chosenBrush.value, brushes.length - (spare_brush ? 0 : 1)));
});

export function chooseTool(name: Tool) {
  if (!pointsLocked) tool.value = name;
}

export function chooseBrush(index: number) {
  chosenBrush.value = index;
  if (tool.value !== "spray") chooseTool("add");
}

/** One camera for every panel that holds the data, so that compared runs pan and zoom together. */
export const stageCamera = signal<Camera>(HOME);
