/** Shows what was read from a user's file, and lets them choose its columns before anything changes. */
import { offeredTable } from "../files";
import { count } from "../format";
import { Dialog } from "../page/Dialog";
import type { TableChoice, TableOutcome, TablePreview } from "../protocol";
import { ClassGlyph } from "../stage/ClassGlyph";
import { ColumnGrid } from "./ColumnGrid";
import { useTable, type Written } from "./useTable";

const close = () => {
  offeredTable.value = null;
};

export function TableDialog() {
  const file = offeredTable.value;
  return file && <Preview key={file} file={file} />;
}

function Preview({ file }: { file: File }) {
  const { written, setWritten, preview, choice, choose, outcome, busy, failure, use } = useTable(file);
  const problem = failure || outcome?.problem;
  return (
    <Dialog title={file.name} wide onClose={close}>
      <div class="table-options">
        <Reading written={written} preview={preview} change={(part) => setWritten({ ...written, ...part })} />
        {preview && choice && outcome && (
          <Meaning preview={preview} choice={choice} outcome={outcome} choose={choose} />
        )}
      </div>
      {preview && choice && <ColumnGrid preview={preview} choice={choice} choose={choose} />}
      <footer class="table-footer">
        <div role="status" aria-busy={busy}>
          {problem ? (
            <p class="role-alert">{problem}</p>
          ) : outcome && choice ? (
            <Summary outcome={outcome} choice={choice} />
          ) : (
            "Reading…"
          )}
        </div>
        {busy && <span class="spinner" />}
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button
          type="button"
          class="primary"
          disabled={busy || !outcome || !!outcome.problem}
          onClick={() => use(close)}
        >
          Use this data
        </button>
      </footer>
    </Dialog>
  );
}

interface ReadingProps {
  written: Written;
  preview: TablePreview | null;
  change: (part: Written) => void;
}

/** How the file is written. A change reads it again. */
function Reading({ written, preview, change }: ReadingProps) {
  const separators = ["comma", "semicolon", "tab", "space", "bar"];
  return (
    <>
      {preview?.sheet ? (
        <Pick label="Sheet" value={preview.sheet} among={preview.sheets} pick={(sheet) => change({ sheet })} />
      ) : (
        <Pick
          label="Separator"
          value={written.separator ?? preview?.separator ?? ""}
          among={preview ? separators : ["", ...separators]}
          pick={(separator) => change({ separator })}
        />
      )}
      <Pick
        label="Decimal mark"
        value={written.decimal ?? ""}
        among={["", "point", "comma"]}
        pick={(decimal) => change({ decimal })}
      />
      <label>
        <input
          type="checkbox"
          checked={written.header ? written.header === "true" : (preview?.header ?? true)}
          onChange={(event) => change({ header: String(event.currentTarget.checked) })}
        />
        Has a header
      </label>
    </>
  );
}

interface MeaningProps {
  preview: TablePreview;
  choice: TableChoice;
  outcome: TableOutcome;
  choose: (choice: TableChoice) => void;
}

function Meaning({ preview, choice, outcome, choose }: MeaningProps) {
  const takesBoth = preview.tasks.includes("classes") && preview.tasks.includes("values");
  return (
    <>
      <label>
        <input
          type="checkbox"
          checked={choice.skip_unreadable}
          onChange={(event) => choose({ ...choice, skip_unreadable: event.currentTarget.checked })}
        />
        Skip unreadable rows
      </label>
      {takesBoth && choice.target !== null && (
        <Pick
          label="The target holds"
          value={choice.task ?? outcome.task}
          among={["classes", "values"]}
          pick={(task) => choose({ ...choice, task: task as TableChoice["task"] })}
        />
      )}
    </>
  );
}

function Pick(props: { label: string; value: string; among: string[]; pick: (value: string) => void }) {
  return (
    <label>
      {props.label}
      <select value={props.value} onChange={(event) => props.pick(event.currentTarget.value)}>
        {props.among.map((value) => (
          <option key={value} value={value}>
            {value || "automatic"}
          </option>
        ))}
      </select>
    </label>
  );
}

function Summary({ outcome, choice }: { outcome: TableOutcome; choice: TableChoice }) {
  const some = (amount: number, thing: string) => `${count(amount)} ${thing}${amount === 1 ? "" : "s"}`;
  return (
    <>
      <p class="table-summary">
        <strong>
          {some(outcome.count, "point")}, {some(choice.features.length || 1, "feature")}
        </strong>
        {outcome.labels.map((label, index) => (
          <span key={label}>
            <ClassGlyph index={index} color={`var(--class${index})`} />
            {label}
          </span>
        ))}
      </p>
      <p class="role-before">{outcome.note}</p>
    </>
  );
}
