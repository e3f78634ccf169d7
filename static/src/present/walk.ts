/** The place in a lesson. The words change at once, and the server is then brought to the same place. */
import { computed } from "@preact/signals";
import { call } from "../api";
import type { Item } from "../protocol";
import { attempt, lab, tell } from "../store";
import { remembered } from "./remembered";
import { chapters, lessonOf, loadShelf } from "./shelf";

export const BEATS = { setup: "Set-up", prediction: "Predict", run: "Run", explanation: "Explain" };
export type Beat = keyof typeof BEATS;

export interface Place {
  lesson: string;
  item: number;
  beat: Beat;
}

export const place = remembered<Place | null>("lesson-place", null);
/** The place that the server has last staged. */
export const staged = remembered<Place | null>("lesson-staged", null);
export const lesson = computed(() => (place.value ? lessonOf(place.value.lesson) : undefined));

const order = (beat: Beat) => Object.keys(BEATS).indexOf(beat);
const same = (one: Place | null, other: Place | null) => JSON.stringify(one) === JSON.stringify(other);

export const arrived = computed(() => same(place.value, staged.value));

export function beatsOf({ question, explanation }: Item): Beat[] {
  const wanted = { setup: true, prediction: question, run: true, explanation: question || explanation };
  return (Object.keys(BEATS) as Beat[]).filter((beat) => wanted[beat]);
}

export function goTo(to: Place) {
  place.value = to;
  catchUp();
}

export function begin(id: string, item = 0) {
  staged.value = null;
  goTo({ lesson: id, item, beat: "setup" });
}

const placesIn = (id: string): Place[] =>
  lessonOf(id)?.items.flatMap((each, item) => beatsOf(each).map((beat) => ({ lesson: id, item, beat }))) ?? [];

/** The chapters' lessons run on into one another. */
export function turn(by: 1 | -1) {
  const now = place.value;
  if (!now || !lesson.value) return;
  const course = chapters.value.map(({ title }) => title);
  const neighbor = course.includes(now.lesson) ? course[course.indexOf(now.lesson) + by] : "";
  const past = (other: Place) => by * (other.item - now.item || order(other.beat) - order(now.beat)) > 0;
  const nearest = by > 0 ? 0 : -1;
  const next = placesIn(now.lesson).filter(past).at(nearest) ?? placesIn(neighbor).at(nearest);
  if (next) goTo(next);
  else tell(by > 0 ? "That is the end of the lesson." : "This is the start of the lesson.");
}

/** The lesson of this lab's chapter, from this lab on. */
export async function beginHere() {
  await loadShelf();
  const { id, chapter } = lab.value.entry;
  if (!place.value)
    begin(
      chapter,
      lessonOf(chapter)?.items.findIndex((item) => item.lab === id),
    );
}

export function endLesson() {
  place.value = null;
  catchUp();
}

/** After a reload, or on following a link from the gallery. */
export async function resume(linked: string | null) {
  await loadShelf();
  if (linked && !lessonOf(linked)) throw new Error(`There is no lesson “${linked}”.`);
  if (linked) begin(linked);
  else if (place.value && !lesson.value?.items[place.value.item]) endLesson();
  else catchUp();
}

let busy = false;

/** One request at a time, and only for the newest place, however fast the clicks come. */
async function catchUp() {
  if (busy) return;
  busy = true;
  let failed = false;
  while (!arrived.value) {
    const [from, to] = [staged.value, place.value];
    const afresh = failed || from?.lesson !== to?.lesson || from?.item !== to?.item;
    failed = true;
    await attempt(async () => {
      if (to) await call(`lessons/show?beat=${to.beat}&afresh=${afresh}`, lesson.value?.items[to.item]);
      else await call("lessons/end", {});
      failed = false;
    });
    if (failed && place.value === to) {
      staged.value = null;
      break;
    }
    staged.value = to;
  }
  busy = false;
}
