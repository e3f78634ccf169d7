/** What pressing and dragging on a panel does. */
import type { Signal } from "@preact/signals";
import { playSound } from "../actions/media";
import { randomName, send, sendLatest } from "../connection";
import { clamp } from "../format";
import type { Mark, Plot } from "../paint/plot";
import type { Camera, Point } from "../paint/projection";
import type { Command } from "../protocol";
import { attempt } from "../store";
import { DATA_HANDLE, type Hit, hitsAt } from "./hits";
import { brush, pointsLocked, tool } from "./tools";

export interface Gesture {
  move?(at: Point): void;
  /** The pointer was lifted. */
  end?(): void;
  /** It is over, lifted or not. */
  cancel?(): void;
}

export interface Board {
  /** The latest painting of the panel. */
  plot(): Plot;
  camera: Signal<Camera>;
}

const SLOP = 4;
const SKETCH_SPACING = 14;
const SPRAY_RADIUS = 26;
const ERASER_RADIUS = 14;

const apart = (a: Point, b: Point) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const tappable = (mark: Mark) => mark.tap || mark.sound;
export const grabbable = (plot: Plot, at: Point, reach: number): Hit | undefined =>
  hitsAt(plot, at, reach, (mark) => (mark.drag === DATA_HANDLE ? !pointsLocked : mark.drag || tappable(mark)))[0];

export function startGesture(board: Board, at: Point, event: PointerEvent): Gesture {
  const { panel } = board.plot().projection;
  const editing = panel.editable && !pointsLocked;
  const hit = grabbable(board.plot(), at, event.pointerType === "touch" ? 14 : 4);
  if (panel.z) return clickOrDrag(at, () => hit && tap(board, hit, at), turning(board, at));
  if (event.button === 1) return panning(board, at);
  if (editing && (event.button === 2 || event.button === 5 || tool.value === "erase")) return erasing(board, at);
  if (editing && tool.value === "spray") return spraying(board, at);
  const adds = editing && tool.value === "add";
  if (hit) {
    const click = () => (tappable(hit.mark) ? tap(board, hit, at) : adds && addPoints(board, [at]));
    return clickOrDrag(at, click, hit.mark.drag ? dragging(board, hit, at) : {});
  }
  if (adds && event.pointerType === "touch") {
    // Waiting for the finger to lift or move leaves time for a second one to make it a pinch.
    let sketch: Gesture | undefined;
    const move = (to: Point) => {
      sketch ??= sketching(board, at);
      sketch.move?.(to);
    };
    return clickOrDrag(at, () => addPoints(board, [at]), { move });
  }
  if (adds) return sketching(board, at);
  if (panel.drag) return stroking(board, at);
  return panel.editable ? panning(board, at) : {};
}

function clickOrDrag(start: Point, click: () => void, drag: Gesture): Gesture {
  let moved = false;
  return {
    move(at) {
      moved ||= apart(at, start) > SLOP;
      if (moved) drag.move?.(at);
    },
    end: () => moved || click(),
  };
}

export function addPoints(board: Board, pixels: Point[], gesture?: string) {
  const { projection } = board.plot();
  const { x, y, width, height } = projection.area;
  const inside = pixels.filter(
    ([across, down]) => across >= x && across <= x + width && down >= y && down <= y + height,
  );
  if (inside.length) send({ type: "add", xy: inside.map((at) => projection.invert(at)), label: brush.value }, gesture);
}

export function tap(board: Board, hit: Hit, at: Point) {
  const [x, y] = board.plot().projection.invert(at);
  if (hit.mark.sound) attempt(() => playSound(hit.mark.sound, hit.key));
  if (hit.mark.tap) send({ type: "handle", name: hit.mark.tap, key: hit.key, x, y });
}

/** Tells the lab what the pointer rests on, if it asked to know. */
export function hover(board: Board, at: Point) {
  const [hit] = hitsAt(board.plot(), at, 2, (mark) => mark.hover);
  const [x, y] = board.plot().projection.invert(at);
  if (hit) sendLatest({ type: "handle", name: hit.mark.hover, key: hit.key, x, y });
}

function sketching(board: Board, start: Point): Gesture {
  const gesture = randomName();
  let last = start;
  addPoints(board, [start], gesture);
  return {
    move(at) {
      if (apart(at, last) < SKETCH_SPACING) return;
      last = at;
      addPoints(board, [at], gesture);
    },
  };
}

function spraying(board: Board, start: Point): Gesture {
  const gesture = randomName();
  let nozzle = start;
  const drop = (): Point => {
    const [angle, radius] = [
      2 * Math.PI * Math.random(),
      SPRAY_RADIUS * board.plot().magnify * Math.sqrt(Math.random()),
    ];
    return [nozzle[0] + radius * Math.cos(angle), nozzle[1] + radius * Math.sin(angle)];
  };
  const puff = () => addPoints(board, [drop(), drop(), drop()], gesture);
  const timer = setInterval(puff, 50);
  puff();
  return {
    move(at) {
      nozzle = at;
    },
    cancel: () => clearInterval(timer),
  };
}

export function erasing(board: Board, start: Point): Gesture {
  const gesture = randomName();
  const gone = new Set<number>();
  const rub = (at: Point, most?: number) => {
    const hits = hitsAt(board.plot(), at, ERASER_RADIUS - 5, (mark) => mark.drag === DATA_HANDLE);
    const ids = hits.slice(0, most).flatMap(({ key }) => (gone.has(key) ? [] : [key]));
    for (const id of ids) gone.add(id);
    if (ids.length) send({ type: "erase", ids }, gesture);
  };
  rub(start, 1);
  return { move: (at) => apart(at, start) > SLOP && rub(at) };
}

export function dragging(board: Board, { mark, index, key, center }: Hit, start: Point): Gesture {
  const gesture = randomName();
  // The axes may move under a drag, and what is held should not run away with them.
  const { projection } = board.plot();
  const command = (at: Point): Command => {
    if (mark.kind === "edges") {
      return {
        type: "handle",
        name: mark.drag,
        key,
        x: mark.weights.data[index] + (mark.full * (start[1] - at[1])) / 100,
      };
    }
    const [x, y] = projection.invert([at[0] + center[0] - start[0], at[1] + center[1] - start[1]]);
    return mark.drag === DATA_HANDLE
      ? { type: "move", id: key, xy: [x, y] }
      : { type: "handle", name: mark.drag, key, x, y };
  };
  return { move: (at) => sendLatest(command(at), gesture) };
}

export function stroking(board: Board, start: Point): Gesture {
  const gesture = randomName();
  const { projection } = board.plot();
  const command = (at: Point, key: number): Command => {
    const [x, y] = projection.invert(at);
    return { type: "handle", name: projection.panel.drag, key, x, y };
  };
  send(command(start, 0), gesture);
  return { move: (at) => sendLatest(command(at, 1), gesture) };
}

function panning(board: Board, start: Point): Gesture {
  let last = start;
  return {
    move(at) {
      moveCamera(board, last, at, 1);
      last = at;
    },
  };
}

export function turning({ camera }: Board, start: Point): Gesture {
  const { yaw, pitch } = camera.value;
  return {
    move([x, y]) {
      const tilt = clamp(pitch + (y - start[1]) / 160, -1.5, 1.5);
      camera.value = { ...camera.value, yaw: yaw + (x - start[0]) / 160, pitch: tilt };
    },
  };
}

/** Zooms by `factor`, and pans so that what was under `from` is under `to`. */
export function moveCamera({ plot, camera }: Board, from: Point, to: Point, factor: number) {
  const { panel, area, x, y, camera: painted } = plot().projection;
  const { zoom, panX, panY } = camera.value;
  const next = clamp(zoom * factor, 0.05, 200);
  const shift = (axis: 0 | 1, middle: number, scale: typeof x, span: number) => {
    const perPixel = ((scale.invert(1) - scale.invert(0)) * painted.zoom) / span;
    return perPixel * ((from[axis] - middle) / zoom - (to[axis] - middle) / next);
  };
  camera.value = {
    ...camera.value,
    zoom: next,
    panX: panX + shift(0, area.x + area.width / 2, x, panel.x.high - panel.x.low),
    panY: panY + shift(1, area.y + area.height / 2, y, panel.y.high - panel.y.low),
  };
}
