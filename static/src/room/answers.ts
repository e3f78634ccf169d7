/** What a student has added and answered, counting what is still on its way. */
import { computed, signal } from "@preact/signals";
import type { Answer, ClassView, OwnPart, Respond, Tap } from "../protocol";
import { tell } from "../store";
import { invitation, part, pending, submit, view } from "./student";

export type Stroke = [number, number][];

const MOST_STROKES = 4;
const MOST_STROKE_POINTS = 48;

export const own = computed(() => part.value as OwnPart);
export const shown = computed(() => view.value as ClassView);
export const chosenClass = signal(Math.random() < 0.5 ? 0 : 1);
export const brush = computed(() => Math.max(0, Math.min(chosenClass.value, shown.value.brushes.length - 1)));
export const pendingTaps = computed(() => pending.value.filter((input) => input.type === "tap"));
export const pointsLeft = computed(() =>
  Math.max(0, own.value.rules.quota - own.value.points.length - pendingTaps.value.length),
);
export const barred = computed(() =>
  own.value.muted ? "The presenter has muted you." : own.value.rules.frozen ? "The presenter has frozen input." : "",
);
export const drawing = computed(() => own.value.poll?.choices.length === 0 && own.value.poll.taking_answers);

export const answer = computed((): Partial<Answer> => {
  const latest = pending.value.findLast((input) => input.type === "answer")?.answer ?? own.value.answer;
  return latest && latest.poll === own.value.poll?.number ? latest : {};
});
export const answerIsSafe = computed(() => !pending.value.some((input) => input.type === "answer"));

let tappedAt = Number.NEGATIVE_INFINITY;
// Each class counts its own rate.
invitation.subscribe(() => {
  tappedAt = Number.NEGATIVE_INFINITY;
});

/** The server enforces the limits. Checking here too spares a point that shows and then vanishes. */
export function addPoint(xy: [number, number]) {
  if (!shown.value.brushes.length) return;
  if (barred.value || !pointsLeft.value) return tell(barred.value || "You have no points left.");
  if (performance.now() - tappedAt < 1000 / own.value.rules.rate) return tell("Wait a moment between points.");
  tappedAt = performance.now();
  submit<Tap>({ type: "tap", board: shown.value.board, xy, label: brush.value });
}

export function respond(given: Partial<Answer>) {
  if (barred.value) return tell(barred.value);
  if (own.value.poll) submit<Respond>({ type: "answer", answer: { ...given, poll: own.value.poll.number } as Answer });
}

export function addStroke(stroke: Stroke) {
  const count = Math.min(stroke.length, MOST_STROKE_POINTS);
  if (count < 2) return;
  const thinned = Array.from(
    { length: count },
    (_, at) => stroke[Math.round((at * (stroke.length - 1)) / (count - 1))],
  );
  respond({ strokes: [...(answer.value.strokes ?? []), thinned].slice(-MOST_STROKES) });
}
