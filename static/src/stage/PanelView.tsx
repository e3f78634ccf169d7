/** A panel that can be touched: its picture, what hovering says, and its note. */
import { computed, type Signal, useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useCallback, useLayoutEffect, useRef } from "preact/hooks";
import { send, sendLatest } from "../connection";
import { bare } from "../options";
import type { Plot } from "../paint/plot";
import { paintGlyph } from "../paint/points";
import { HOME } from "../paint/projection";
import { classRole } from "../paint/theme";
import type { AddPoints, Panel } from "../protocol";
import { focus, notice, outbox, screen } from "../store";
import { grabbable, tappable } from "./gestures";
import { DATA_HANDLE, describeAt } from "./hits";
import { type Cursor, listen } from "./input";
import { Picture } from "./Picture";
import { stageCamera } from "./tools";

const NONE: AddPoints[] = [];
const unconfirmed = computed(() => {
  const adds = outbox.value.flatMap(({ command }) => (command.type === "add" ? [command] : []));
  return adds.length ? adds : NONE;
});

/** Each panel on the page, as it was last painted, for export. */
export const paintings = new Map<HTMLCanvasElement, Plot>();

interface Props {
  panel: Panel;
  /** What a screen reader says of it. */
  summary?: string;
  /** Which of the compared runs it belongs to. */
  run?: number;
}

export function PanelView({ panel, summary, run }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const plot = useRef<Plot | null>(null);
  const reported = useRef("");
  const ownCamera = useSignal(HOME);
  const cursor = useSignal<Cursor>(null);
  const holdsData = panel.editable && !panel.z;
  const camera = holdsData ? stageCamera : ownCamera;
  const pending = holdsData ? unconfirmed.value : NONE;

  useLayoutEffect(() => {
    const target = canvas.current as HTMLCanvasElement;
    const pressed = () => run !== undefined && run !== focus.peek() && send({ type: "focus", run });
    const stop = listen(target, { plot: () => plot.current as Plot, camera }, cursor, pressed);
    return () => {
      stop();
      paintings.delete(target);
    };
  }, [camera, run]);

  useLayoutEffect(() => {
    if (holdsData) camera.value = HOME;
  }, [holdsData && [panel.x.name, panel.y.name, panel.x.low, panel.x.high].join()]);

  useLayoutEffect(() => {
    if (plot.current && plot.current.projection.panel === panel) paintUnconfirmed(pending, plot.current);
  }, [pending]);

  // A notice may be a refusal, and painting again takes the refused point away.
  const painted = useCallback(
    (fresh: Plot) => {
      plot.current = fresh;
      paintings.set(canvas.current as HTMLCanvasElement, fresh);
      if (holdsData) paintUnconfirmed(unconfirmed.peek(), fresh);
      // What lies under the cursor may have changed.
      cursor.value &&= { ...cursor.value };
      const window: [number, number, number, number] = [...fresh.projection.x.range, ...fresh.projection.y.range];
      // The server forgets the window when the lab changes, even if the new lab's is the same.
      const known = screen.peek()?.window || outbox.peek().some(({ command }) => command.type === "look");
      if (!holdsData || run || (known && reported.current === window.join())) return;
      reported.current = window.join();
      sendLatest({ type: "look", window });
    },
    [notice.value, holdsData, run],
  );

  const touchable =
    panel.editable || panel.z || panel.drag || panel.marks.some((mark) => mark.drag || mark.hover || tappable(mark));
  const axes = panel.x.name && panel.y.name ? `${panel.y.name} against ${panel.x.name}.` : "";
  return (
    <figure
      class={`panel ${touchable ? "touchable" : ""}`}
      data-panel={panel.id}
      style={{ "--width": panel.width, "--height": panel.height }}
    >
      <div class="canvas-box">
        <Picture
          panel={panel}
          camera={camera.value}
          bare={bare}
          canvas={canvas}
          painted={painted}
          role="img"
          tabIndex={touchable ? 0 : undefined}
          aria-label={[panel.title && `${panel.title}:`, axes, summary].filter(Boolean).join(" ") || "Diagram"}
        />
        <Hover cursor={cursor} plot={plot} canvas={canvas} />
        {camera.value !== HOME && (
          <button type="button" class="refit" onClick={() => (camera.value = HOME)}>
            Reset view
          </button>
        )}
      </div>
      {(panel.note || panel.editable) && <figcaption>{panel.note}</figcaption>}
    </figure>
  );
}

/** A clicked point shows at once, before the server has confirmed it. */
function paintUnconfirmed(pending: AddPoints[], { surface, projection, theme, magnify }: Plot) {
  const data = projection.panel.marks.findLast((mark) => mark.drag === DATA_HANDLE);
  if (data?.kind !== "points") return;
  for (const { xy, label = 0 } of pending) {
    const color = theme[data.classes || data.values ? classRole(label) : data.role];
    for (const [x, y] of xy) {
      const spot: [number, number, number] = [projection.x.at(x), projection.y.at(y), data.size * magnify];
      paintGlyph(surface, theme, data, spot, color, data.classes ? label : undefined);
    }
  }
}

interface HoverProps {
  cursor: Signal<Cursor>;
  plot: RefObject<Plot | null>;
  canvas: RefObject<HTMLCanvasElement | null>;
}

function Hover({ cursor, plot, canvas }: HoverProps) {
  if (!cursor.value || !plot.current || !canvas.current) return null;
  const { at, keyboard } = cursor.value;
  const { panel, area } = plot.current.projection;
  const held = grabbable(plot.current, at, 4);
  const hand = held?.mark.kind === "edges" ? "ns-resize" : held?.mark.drag ? "grab" : "pointer";
  canvas.current.style.cursor = panel.z ? "grab" : held ? hand : "";
  const words = describeAt(plot.current, at);
  const flipped = at[0] > area.x + area.width / 2;
  return (
    <div class={`hover ${keyboard ? "crosshair" : ""}`} style={{ translate: `${at[0]}px ${at[1]}px` }}>
      {words && <span class={flipped ? "flipped" : ""}>{words}</span>}
    </div>
  );
}
