/** A student's page: the code, and then the presenter's picture. */
import { useLayoutEffect } from "preact/hooks";
import { LinkState, Notice } from "../page/Notices";
import type { Dismissed } from "../protocol";
import { Following } from "./Following";
import { dismissal, invitation, join, leave, part, start, view, wake } from "./student";

const REASONS: Record<Dismissed["reason"], string> = {
  unknown: "No class has that code. Check it and try again.",
  wait: "Too many wrong codes have come from this network. Scan the QR code, or wait a minute.",
  ended: "That class has ended. Enter a new code to join another.",
  locked: "The presenter has locked the room. You will be let in when it opens.",
  full: "This class is full. Trying again…",
  removed: "The presenter has removed you from the class.",
  elsewhere: "You have this class open in another tab.",
};

const refused = new URLSearchParams(location.search).has("refused");

export function JoinPage() {
  useLayoutEffect(() => {
    document.title = "Class · chalknet";
    start();
    addEventListener("hashchange", start);
    addEventListener("online", wake);
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
    document.addEventListener("visibilitychange", wake);
  }, []);
  return (
    <>
      {view.value && part.value && !dismissal.value ? <Following /> : <Door />}
      <LinkState />
      <Notice />
    </>
  );
}

function Door() {
  const reason = dismissal.value;
  return (
    <main class="door">
      <img src="static/icon.svg" alt="" />
      <h1>Join a class</h1>
      {refused && !reason && <p>This server lets visitors join a class, but not open labs of their own.</p>}
      {reason && <p role="alert">{REASONS[reason]}</p>}
      {!("DecompressionStream" in window) && <p role="alert">This browser is too old to follow a class.</p>}
      {invitation.value ? (
        <>
          {!reason && <span class="spinner" />}
          {reason === "elsewhere" && (
            <button type="button" class="primary" onClick={wake}>
              Use this tab
            </button>
          )}
          <button type="button" class="link" onClick={leave}>
            Enter another code
          </button>
        </>
      ) : (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            join(String(new FormData(event.currentTarget).get("code")).replace(/[^a-z\d]/gi, "") || "?");
          }}
        >
          <label>
            The code on the screen
            <input
              name="code"
              required
              maxLength={12}
              autocomplete="off"
              autocapitalize="characters"
              spellcheck={false}
            />
          </label>
          <button type="submit" class="primary">
            Join
          </button>
        </form>
      )}
    </main>
  );
}
