/** Turns a canvas's pointer, wheel and key events into gestures. */
import type { Signal } from "@preact/signals";
import { clamp } from "../format";
import type { Point } from "../paint/projection";
import {
  addPoints,
  type Board,
  dragging,
  erasing,
  type Gesture,
  grabbable,
  hover,
  moveCamera,
  startGesture,
  stroking,
  tap,
  tappable,
  turning,
} from "./gestures";
import { pointsLocked } from "./tools";

/** Where the mouse or the keyboard's crosshair is. */
export type Cursor = { at: Point; keyboard: boolean } | null;

const ARROWS: Record<string, Point> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STRIDE = 12;

export function listen(canvas: HTMLCanvasElement, board: Board, cursor: Signal<Cursor>, pressed: () => void) {
  const fingers = new Map<number, Point>();
  let gesture: Gesture = {};
  let keyboardFocus = false;
  let carried: Gesture | undefined;
  const place = (event: MouseEvent): Point => {
    const box = canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  const movable = () => board.plot().projection.panel.editable || board.plot().projection.panel.z;

  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onpointerdown = (event) => {
    pressed();
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, place(event));
    cursor.value = null;
    hover(board, place(event));
    gesture.cancel?.();
    gesture = fingers.size === 1 ? startGesture(board, place(event), event) : {};
  };
  canvas.onpointermove = (event) => {
    const [at, before] = [place(event), fingers.get(event.pointerId)];
    if (!before) {
      cursor.value = { at, keyboard: false };
      return hover(board, at);
    }
    const other = [...fingers.values()].find((finger) => finger !== before);
    if (other && movable()) {
      const middle = (finger: Point): Point => [(finger[0] + other[0]) / 2, (finger[1] + other[1]) / 2];
      const spread = (finger: Point) => Math.hypot(finger[0] - other[0], finger[1] - other[1]) || 1;
      moveCamera(board, middle(before), middle(at), spread(at) / spread(before));
    }
    fingers.set(event.pointerId, at);
    gesture.move?.(at);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    fingers.delete(event.pointerId);
    if (event.type === "pointerup") gesture.end?.();
    gesture.cancel?.();
    gesture = {};
  };
  canvas.onpointerleave = canvas.onblur = () => {
    cursor.value = null;
  };
  canvas.onwheel = (event) => {
    if (!movable()) return;
    event.preventDefault();
    moveCamera(board, place(event), place(event), Math.exp(-clamp(event.deltaY, -120, 120) / 600));
  };
  canvas.onkeydown = (event) => {
    // After a mouse click the arrow keys still belong to the transport.
    if (!keyboardFocus) return;
    const { area, panel } = board.plot().projection;
    const at: Point = cursor.value?.at ?? [area.x + area.width / 2, area.y + area.height / 2];
    const [arrow, hit] = [ARROWS[event.key], grabbable(board.plot(), at, KEY_STRIDE)];
    const editing = panel.editable && !pointsLocked && !panel.z;
    if (arrow) {
      const to: Point = [
        clamp(at[0] + KEY_STRIDE * arrow[0], area.x, area.x + area.width),
        clamp(at[1] + KEY_STRIDE * arrow[1], area.y, area.y + area.height),
      ];
      carried = event.shiftKey ? (carried ?? (hit?.mark.drag ? dragging(board, hit, at) : undefined)) : undefined;
      (panel.z ? turning(board, at) : carried)?.move?.(to);
      if (!panel.z) cursor.value = { at: to, keyboard: true };
      hover(board, to);
    } else if (event.key === "Enter") {
      if (hit && tappable(hit.mark)) tap(board, hit, at);
      else if (editing) addPoints(board, [at]);
      else if (panel.drag) stroking(board, at);
    } else if (editing && (event.key === "Delete" || event.key === "Backspace")) {
      erasing(board, at);
    } else {
      return;
    }
    event.preventDefault();
  };
  canvas.onfocus = () => {
    keyboardFocus = canvas.matches(":focus-visible");
    const { area } = board.plot().projection;
    if (!keyboardFocus) return;
    pressed();
    cursor.value = { at: [area.x + area.width / 2, area.y + area.height / 2], keyboard: true };
  };
  return () => gesture.cancel?.();
}
