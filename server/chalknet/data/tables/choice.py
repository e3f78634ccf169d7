"""Makes a data set from the chosen columns of a table, and says what was left out."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chalknet.arrays import Floats
from chalknet.data.dataset import LARGEST_VALUE, MOST_CLASSES, SIGN_LABELS, Dataset, Task
from chalknet.data.tables.column import Column, Labels
from chalknet.data.tables.numerals import UNREADABLE, is_number, number_in
from chalknet.data.tables.table import Table
from chalknet.errors import InputError

_NAMES_LISTED = 6
_LONGEST_NOTE = 600
_UNLABELED = "no label"


class ChoiceError(InputError):
    """A refusal that one of the user's options settles."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


@dataclass(frozen=True)
class Choice:
    """Columns by their places in the table."""

    features: tuple[int, ...]
    target: int | None
    task: Task
    skip_unreadable: bool = False
    """Treat a cell that should be a number, and is not, as missing."""


def dataset_of(table: Table, choice: Choice, tasks: Sequence[Task]) -> Dataset:
    """For a lab that takes `tasks`. If it wants bare points, the target only colors them, and costs no row."""
    chosen = [*choice.features, *([] if choice.target is None else [choice.target])]
    if not all(0 <= place < len(table.columns) for place in chosen):
        raise InputError("The table has no such column.")
    if len(set(chosen)) < len(chosen):
        raise InputError("A column can be a feature or the target, but not both.")
    features = [table.columns[place] for place in choice.features]
    target = None if choice.target is None else table.columns[choice.target]
    if target is None and "points" not in tasks:
        raise InputError("This lab needs a target column as well as the features.")
    series = not features and choice.task == "values" and sum(column.numeric for column in table.columns) == 1
    if not features and not series:
        raise InputError("At least one column of numbers must be a feature, besides the target.")
    x = np.arange(1.0, len(table) + 1)[:, None] if series else numbers_of(table, features, choice.skip_unreadable)
    d, labels, coding = _targets(table, target, choice, tasks) if target else (np.zeros(len(table)), [], "")
    missing = np.column_stack([np.isnan(x), np.isnan(d)])
    kept = ~missing.any(axis=1)
    notes = [*table.notes, coding]
    if not kept.all():
        row, place = divmod(int(missing.argmax()), missing.shape[1])
        name = table.columns[chosen[-1 if series else place]].name
        where = f"row {table.rows[row]:,}, column “{name}”"
        if not kept.any():
            raise InputError(f"Every row has a missing cell, starting with {where}.")
        count = len(table) - int(kept.sum())
        cells = "missing or unreadable cells" if choice.skip_unreadable else "missing cells"
        notes.insert(0, f"Skipped {count:,} row{'s' * (count > 1)} with {cells} (first: {where}).")
        x, d = x[kept], d[kept]
        if labels:
            present, codes = np.unique(d, return_inverse=True)
            d, labels = codes.astype(np.float64), [labels[int(code)] for code in present]
    if target and target is not table.columns[-1] and "points" not in tasks:
        notes.append(f"The target is {target.name}.")
    if target and "points" in tasks:
        notes.append(f"{target.name} only colors the points.")
    if ignored := [column.name for place, column in enumerate(table.columns) if place not in chosen]:
        more = f" and {len(ignored) - _NAMES_LISTED:,} more" if len(ignored) > _NAMES_LISTED else ""
        notes.append(f"Ignored column{'s' * (len(ignored) > 1)}: {', '.join(ignored[:_NAMES_LISTED])}{more}.")
    return Dataset.of(
        x,
        d if target else None,
        labels=labels,
        features=[column.name for column in features] or ["row"],
        target=target.name if target else "d",
        note=textwrap.shorten(" ".join(notes), _LONGEST_NOTE, placeholder="…"),
    )


def numbers_of(table: Table, columns: Sequence[Column], skip_unreadable: bool) -> Floats:
    """A row for each of the table's, with NaN for a missing cell."""
    for column in columns:
        if column.kind == "empty":
            raise InputError(f"The column “{column.name}” is empty.")
        if column.kind == "text":
            raise InputError(f"The column “{column.name}” holds text, where numbers are needed.")
        _check_unambiguous(table, column)
        if not skip_unreadable and (unreadable := column.numbers == UNREADABLE).any():
            row = int(unreadable.argmax())
            cause = f"is larger than {LARGEST_VALUE:g}" if is_number(column[row]) else "is not a number"
            raise ChoiceError(f"{table.cell(row, column)} {cause}. Correct it, or skip such rows.", "skip-unreadable")
    x = np.array([column.numbers for column in columns]).T.copy()
    if skip_unreadable:
        x[x == UNREADABLE] = np.nan
    return x


def _check_unambiguous(table: Table, column: Column) -> None:
    if (row := column.ambiguous_row) is not None:
        small, large = sorted((number_in(column[row], mark) or 0.0 for mark in ("point", "comma")), key=abs)
        raise ChoiceError(
            f"{table.cell(row, column)} could be {small:g} or {large:g}. "
            "Say whether the decimal mark is a point or a comma.",
            "decimal",
        )


def _targets(table: Table, column: Column, choice: Choice, tasks: Sequence[Task]) -> tuple[Floats, list[str], str]:
    """The targets, their labels if they are classes, and a note."""
    if choice.task == "values" and column.kind == "numbers":
        return numbers_of(table, [column], choice.skip_unreadable)[:, 0], [], ""
    labels = column.labels
    if choice.task == "values":
        if labels is None or len(labels.names) != 2:
            raise ChoiceError(f"The target “{column.name}” must hold numbers, or two labels. Choose another.", "target")
        return 2 * labels.codes - 1, [], f"{labels.names[0]} is −1 and {labels.names[1]} is +1."
    if labels is None:
        raise ChoiceError(
            f"The target “{column.name}” holds measurements, or more than {MOST_CLASSES} different values, where "
            "classes are needed. Choose another.",
            "target",
        )
    if "points" in tasks:
        labels = _with_unlabeled(labels)
    return labels.codes, labels.names or list(SIGN_LABELS), ""


def _with_unlabeled(labels: Labels) -> Labels:
    if not np.isnan(labels.codes).any() or len(labels.names) == MOST_CLASSES:
        return labels
    return Labels([*labels.names, _UNLABELED], np.nan_to_num(labels.codes, nan=len(labels.names)))
