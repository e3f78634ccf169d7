/** The exchange with the server about one file: upload it, check each choice of columns, and use one. */
import { useEffect, useRef, useState } from "preact/hooks";
import { call } from "../api";
import type { Format, TableChoice, TableOutcome, TablePreview } from "../protocol";

/** Whatever is absent or empty is guessed. */
export type Written = Partial<Record<keyof Format, string>>;

interface Progress {
  preview: TablePreview | null;
  choice: TableChoice | null;
  outcome: TableOutcome | null;
  busy: boolean;
  failure: string;
}

const READING: Progress = { preview: null, choice: null, outcome: null, busy: true, failure: "" };

export function useTable(file: File) {
  const [written, setWritten] = useState<Written>({});
  const [progress, setProgress] = useState(READING);
  const requests = useRef({ latest: 0, done: Promise.resolve(), token: "" }).current;

  /** One request at a time, since the server keeps only the last upload. One that is out of date is dropped. */
  function ask(meanwhile: Partial<Progress>, request: () => Promise<Partial<Progress>>) {
    const turn = ++requests.latest;
    setProgress((before) => ({ ...before, ...meanwhile, busy: true, failure: "" }));
    requests.done = requests.done.then(async () => {
      if (turn !== requests.latest) return;
      const result = await request().catch((error: Error) => ({ failure: error.message }));
      if (turn === requests.latest) setProgress((before) => ({ ...before, ...result, busy: false }));
    });
  }

  useEffect(() => {
    const earlier = progress;
    ask({ choice: null, outcome: null }, async () => {
      const query = new URLSearchParams(Object.entries(written).filter(([, value]) => value));
      const preview: TablePreview = await (await call(`tables?${query}`, file)).json();
      requests.token = preview.token;
      if (earlier.choice && earlier.preview && namesOf(earlier.preview) === namesOf(preview)) {
        return { preview, choice: earlier.choice, outcome: await check(earlier.choice) };
      }
      const { features, target, outcome } = preview;
      return { preview, outcome, choice: { features, target, task: null, skip_unreadable: false } };
    });
  }, [written]);

  useEffect(
    () => () => {
      requests.latest++;
      // The server forgets it in time anyway, so a failure here is no news.
      requests.done.then(() => (requests.token ? call(`tables/${requests.token}/forget`, {}) : null)).catch(() => {});
    },
    [],
  );

  const check = async (choice: TableChoice): Promise<TableOutcome> =>
    (await call(`tables/${requests.token}/check`, choice)).json();

  return {
    ...progress,
    written,
    setWritten,
    choose: (choice: TableChoice) => ask({ choice }, async () => ({ outcome: await check(choice) })),
    use: (used: () => void) =>
      ask({}, async () => {
        await call(`tables/${requests.token}/use`, progress.choice as TableChoice);
        requests.token = "";
        used();
        return {};
      }),
  };
}

const namesOf = (preview: TablePreview) => preview.columns.map(({ name }) => name).join("\n");
