/** Has the server get a real data set, shows how far it is, and then tells the lab. */
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { call } from "../api";
import { send } from "../connection";
import type { Action, Download } from "../protocol";
import { attempt } from "../store";

const POLL_MS = 200;

export function DownloadButton({ action: { handle, label } }: { action: Action }) {
  const download = useSignal<Download | null>(null);
  // If the user leaves the lab, the download goes on but the handle is not sent.
  const shown = useRef(true);
  useEffect(() => {
    return () => {
      shown.current = false;
    };
  }, []);
  const ask = async (body?: object): Promise<Download> => (await call(`downloads/${handle}`, body)).json();
  const get = async () => {
    if (download.value) return;
    try {
      download.value = { stage: "fetching", fraction: 0, cause: "" };
      download.value = await ask({});
      while (shown.current && ["fetching", "checking"].includes(download.value.stage)) {
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        download.value = await ask();
      }
      if (download.value.stage === "failed") throw new Error(download.value.cause);
      if (shown.current) send({ type: "handle", name: handle });
    } finally {
      download.value = null;
    }
  };
  const now = download.value;
  const fetching = now?.stage === "fetching";
  return (
    <button type="button" aria-busy={now !== null} onClick={() => attempt(get)}>
      {now ? (fetching ? "Downloading " : "Checking ") : label}
      {now && (fetching ? <progress aria-label={label} value={now.fraction} /> : <progress aria-label={label} />)}
    </button>
  );
}
