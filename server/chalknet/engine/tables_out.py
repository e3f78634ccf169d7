"""A run's data, weights and curves as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import numpy as np

from chalknet.engine.timeline import Timeline
from chalknet.labs.lab import AnyLab

_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?(e[+-]?\d+)?", re.IGNORECASE)


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from running a user's words as a formula."""
    risky = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if risky and not _NUMBER.fullmatch(cell) else cell


def write_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_text, header))
    writer.writerows(rows)
    return text.getvalue()


def data_csv(lab: AnyLab) -> str:
    """Opening this file gives the same points again."""
    data = lab.data
    if data.task == "points":
        return write_csv(data.features, (row.tolist() for row in data.x))
    labels = [as_text(label.replace("−", "-")) for label in data.labels]
    targets = [labels[int(place)] for place in data.d] if data.task == "classes" else data.d.tolist()
    rows = ([*row.tolist(), target] for row, target in zip(data.x, targets, strict=True))
    return write_csv([*data.features, data.target], rows)


def weights_csv(lab: AnyLab) -> str:
    """A line for each row of each learned array. `row` gives its place, as in 3 or 3_7."""
    arrays = {name: np.atleast_1d(value) for name, value in lab.report().items()}
    width = max((array.shape[-1] for array in arrays.values() if array.ndim > 1), default=1)
    rows = []
    for name, array in arrays.items():
        table = array[:, None] if array.ndim == 1 else array
        rows += [[name, "_".join(map(str, place)), *table[place].tolist()] for place in np.ndindex(table.shape[:-1])]
    return write_csv(["name", "row", *(f"column {column}" for column in range(width))], rows)


def curves_csv(run: Timeline) -> str:
    metrics = run.metrics()
    history = run.history.before(run.step).adding(run.step, run.seconds, metrics)
    rows = ([int(row[0]), *("" if np.isnan(cell) else cell for cell in row[1:])] for row in history.rows.tolist())
    return write_csv(["step", "seconds", *history.names], rows)
