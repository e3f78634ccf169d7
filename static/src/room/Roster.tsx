import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { call } from "../api";
import type { RosterEntry } from "../protocol";
import { tellClass } from "./RoomLayer";
import { classState } from "./state";

const REFRESH_MILLISECONDS = 1000;

export function Roster() {
  const students = useSignal<RosterEntry[]>([]);
  const search = useSignal("");
  const load = async () => {
    students.value = await (await call("class/students")).json();
  };
  useEffect(() => {
    // A lost connection is already shown, and the list catches up when it is back.
    const poll = () => load().catch(() => {});
    const timer = setInterval(poll, REFRESH_MILLISECONDS);
    poll();
    return () => {
      clearInterval(timer);
      if (classState.value) tellClass("single-out", { student: null });
    };
  }, []);
  const singled = classState.value?.singled_out;
  const listed = students.value.filter(({ nickname }) => nickname.toLowerCase().includes(search.value.toLowerCase()));
  return (
    <>
      <input
        type="search"
        aria-label="Find a student"
        placeholder="Find a student"
        onInput={({ currentTarget }) => (search.value = currentTarget.value)}
      />
      <p class="hint">Press a name to ring their points. Muting or removing takes their points and votes away.</p>
      <ul class="roster">
        {listed.map(({ number, nickname, standing, here, points }) => {
          const button = (label: string, next: RosterEntry["standing"]) => (
            <button
              type="button"
              aria-label={`${label}: ${nickname}`}
              onClick={() => tellClass(`students/${number}`, { standing: next }).then(load)}
            >
              {label}
            </button>
          );
          return (
            <li key={number}>
              <button
                type="button"
                class="name"
                aria-pressed={singled === number}
                onClick={() => tellClass("single-out", { student: singled === number ? null : number })}
              >
                {nickname}
              </button>
              <span class="hint">
                {standing === "active" ? `${points} point${points === 1 ? "" : "s"}${here ? "" : ", away"}` : standing}
              </span>
              {standing === "active" ? button("Mute", "muted") : button("Undo", "active")}
              {standing !== "removed" && button("Remove", "removed")}
            </li>
          );
        })}
      </ul>
    </>
  );
}
