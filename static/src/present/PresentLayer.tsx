import { useSignalEffect } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { embedded } from "../options";
import { attempt } from "../store";
import { listenToClicker } from "./clicker";
import { HomeworkStrip, listenForHomework } from "./HomeworkStrip";
import { LessonStrip } from "./LessonStrip";
import { blank, controlsShown, presenting, spotlight } from "./mode";
import { place, resume } from "./walk";

export function PresentLayer() {
  return embedded ? null : <Layers />;
}

function Layers() {
  useSignalEffect(() => {
    document.documentElement.classList.toggle("presenting", presenting.value);
    document.documentElement.classList.toggle("controls-hidden", presenting.value && !controlsShown.value);
  });
  useEffect(() => {
    listenToClicker();
    listenForHomework();
    const address = new URL(location.href);
    const linked = address.searchParams.get("lesson");
    if (linked) {
      // From here on a reload returns to the place reached, not to the start.
      address.searchParams.delete("lesson");
      history.replaceState(null, "", address);
      presenting.value = true;
    }
    if (linked || place.value) attempt(() => resume(linked));
  }, []);
  return (
    <>
      {place.value ? <LessonStrip /> : <HomeworkStrip />}
      {spotlight.value && <Spotlight />}
      {blank.value && <Blank />}
    </>
  );
}

let pointer = [innerWidth / 2, innerHeight / 2];
addEventListener("pointermove", ({ clientX, clientY }) => (pointer = [clientX, clientY]), { capture: true });

function Spotlight() {
  const light = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const follow = () => light.current?.style.setProperty("translate", `${pointer[0]}px ${pointer[1]}px`);
    follow();
    addEventListener("pointermove", follow);
    return () => removeEventListener("pointermove", follow);
  }, []);
  return <div class="spotlight" ref={light} />;
}

/** A modal dialog, so that it covers any other. */
function Blank() {
  const cover = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = cover.current as HTMLDialogElement;
    element.showModal();
    element.onclick = element.onclose = () => (blank.value = false);
  }, []);
  return <dialog class="blank" ref={cover} aria-label="Blank screen. Any key brings the picture back." />;
}
