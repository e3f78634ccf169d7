import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { call } from "../api";
import { goToRoom, roomKey } from "../connection";
import type { Invitation } from "../protocol";
import { attempt, lab } from "../store";
import { classState, ownClassKey } from "./state";

/** The class that this browser had in another tab, if it is still going. */
async function earlierClass(): Promise<string | null> {
  const key = ownClassKey.get();
  if (!key || key === roomKey()) return null;
  const response = await fetch("api/class", { headers: { Authorization: `Bearer ${key}` } });
  return response.ok ? ((await response.json()) as Invitation).code : null;
}

export function Invite() {
  const invitation = useSignal<Invitation | null>(null);
  const earlier = useSignal<string | null>(null);
  const load = (body?: object) =>
    attempt(async () => {
      invitation.value = await (await call("class", body)).json();
    });
  useEffect(() => {
    attempt(async () => {
      earlier.value = await earlierClass();
      await load();
      const found = invitation.value;
      if (found?.shared && !(found.code || found.needs_passphrase || earlier.value)) await load({});
    });
  }, []);

  const shown = invitation.value;
  if (!shown) return <span class="spinner" />;
  if (!shown.shared) return <HowToShare />;
  if (shown.code) return <Poster invitation={shown} reload={() => load()} />;
  if (!shown.allowed) return <p>This server lets visitors run labs, but only its owner may invite a class.</p>;
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        load(Object.fromEntries(new FormData(event.currentTarget)));
      }}
    >
      {earlier.value && (
        <button type="button" class="primary" onClick={() => goToRoom(ownClassKey.get() ?? "", lab.value.entry.id)}>
          Return to class {earlier.value}
        </button>
      )}
      {shown.needs_passphrase && (
        <label>
          This server's passphrase for teachers
          <input name="passphrase" type="password" autocomplete="current-password" required />
        </label>
      )}
      <button type="submit">Start a new class</button>
    </form>
  );
}

function HowToShare() {
  return (
    <>
      <h3>Only this computer can reach chalknet now</h3>
      <p>To let a class join from their phones, stop it with Ctrl+C and start it again with</p>
      <p>
        <kbd>chalknet --share</kbd>
      </p>
      <p>Keep this page open: it comes back to the same moment. Then press Invite class again.</p>
    </>
  );
}

function Poster({ invitation: { code, ways }, reload }: { invitation: Invitation; reload: () => void }) {
  const chosen = useSignal(0);
  const way = ways[chosen.value] ?? ways[0];
  const here = classState.value?.here ?? 0;
  if (!way) {
    return (
      <>
        <h3>This computer is not on a network</h3>
        <p>Join the room's wifi, or start a hotspot. The internet is not needed. The class's code is {code}.</p>
        <button type="button" onClick={reload}>
          Look again
        </button>
      </>
    );
  }
  return (
    <div class="poster">
      <img src={way.qr} alt={`QR code to join class ${code}`} />
      <div>
        <p>Scan it, or go to</p>
        <p class="address">{way.address.replace("http://", "")}/join</p>
        <p>and enter</p>
        <p class="code">{code}</p>
        <p role="status" class={here ? "role-theory" : ""}>
          {here ? `✓ It works: ${here} joined.` : "Test it with your own phone. Nobody has joined yet."}
        </p>
        {classState.value?.rules.locked && <p class="role-alert">The room is locked. Unlock it under Settings.</p>}
        <details>
          <summary>A phone cannot connect</summary>
          <ul>
            <li>Put the phone on the same wifi as this computer, with no VPN.</li>
            <li>Allow chalknet (Python) through this computer's firewall.</li>
            <li>Some campus wifi keeps devices apart. Use a hotspot, or a department's server.</li>
          </ul>
          {ways.length > 1 && (
            <select aria-label="Address" onChange={({ currentTarget }) => (chosen.value = currentTarget.selectedIndex)}>
              {ways.map(({ address }) => (
                <option key={address}>{address}</option>
              ))}
            </select>
          )}
          <button type="button" class="link" onClick={reload}>
            Look for addresses again
          </button>
        </details>
      </div>
    </div>
  );
}
