/** A table's first rows, under a menu for each column that says what it is used for. */
import { count } from "../format";
import type { TableChoice, TablePreview } from "../protocol";

type Use = "feature" | "target" | "ignored";

interface Props {
  preview: TablePreview;
  choice: TableChoice;
  choose: (choice: TableChoice) => void;
}

export function ColumnGrid({ preview, choice, choose }: Props) {
  const { columns, rows, tasks } = preview;
  const features = new Set(choice.features);
  const uses = columns.map(
    (_, place): Use => (place === choice.target ? "target" : features.has(place) ? "feature" : "ignored"),
  );
  const numeric = (place: number) => ["numbers", "flags"].includes(columns[place].kind);
  const assign = (place: number, use: Use) => {
    const others = choice.features.filter((other) => other !== place);
    const target = use === "target" ? place : choice.target === place ? null : choice.target;
    const task = target === choice.target ? choice.task : null;
    choose({ ...choice, features: use === "feature" ? [...others, place] : others, target, task });
  };
  const measured = columns.flatMap(({ identifier }, place) =>
    numeric(place) && !identifier && place !== choice.target ? [place] : [],
  );
  return (
    <div>
      <div class="table-grid">
        <table>
          <thead>
            <tr>
              <th scope="col">Row</th>
              {columns.map(({ name }, place) => (
                <th key={name} scope="col" class={uses[place]}>
                  <div class="clipped" title={name}>
                    {name}
                  </div>
                  <select
                    aria-label={`Use of ${name}`}
                    value={uses[place]}
                    onChange={(event) => assign(place, event.currentTarget.value as Use)}
                  >
                    <option value="feature" disabled={!numeric(place)}>
                      Feature
                    </option>
                    <option value="target">{tasks.includes("points") ? "Color" : "Target"}</option>
                    <option value="ignored">Ignored</option>
                  </select>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((number, row) => (
              <tr key={number}>
                <th scope="row">{number}</th>
                {columns.map(({ name, cells }, place) => (
                  <td key={name} class={`clipped ${uses[place]}`}>
                    {cells[row]}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="table-caption role-before">
        {count(rows.length)} of {count(preview.count)} rows, {count(columns.length)} columns
        <button type="button" class="link last" onClick={() => choose({ ...choice, features: measured })}>
          All features
        </button>
        <button type="button" class="link" onClick={() => choose({ ...choice, features: [] })}>
          No features
        </button>
      </p>
    </div>
  );
}
