"""Finds a trained model's features in a second table, which may lack the header or the target."""

from collections.abc import Sequence
from dataclasses import dataclass

from chalknet.arrays import Floats
from chalknet.data.tables.choice import Choice, numbers_of
from chalknet.data.tables.guess import identifiers
from chalknet.data.tables.table import Table
from chalknet.errors import InputError


@dataclass(frozen=True)
class Training:
    """How wide the table that the model learned from was, and which of its columns were used."""

    width: int
    choice: Choice


def inputs_of(table: Table, features: Sequence[str], training: Training | None = None) -> Floats:
    """A row for each of the table's, with NaN for a missing cell."""
    places = _by_name(table, features) or _by_place(table, len(features), training)
    skip_unreadable = training is not None and training.choice.skip_unreadable
    return numbers_of(table, [table.columns[place] for place in places], skip_unreadable)


def _by_name(table: Table, features: Sequence[str]) -> list[int]:
    if not table.header or all(name.startswith("column ") for name in features):
        return []
    found = [table.find(name) for name in features]
    places = [place for place in found if place is not None]
    if places and None in found:
        raise InputError(f"There is no column “{features[found.index(None)]}”, which the model learned from.")
    return places


def _by_place(table: Table, count: int, training: Training | None) -> list[int]:
    width = len(table.columns)
    if width == count:
        return list(range(count))
    if training and training.choice.features:
        features, target = training.choice.features, training.choice.target
        # It lacks the target, unless labels are still where the target was: then it lacks row numbers.
        if width == training.width - 1 and target is not None and (target < width or table.columns[-1].numeric):
            return [place - (place > target) for place in features]
        if width == training.width:
            return list(features)
    counters = identifiers(table)
    numeric = [place for place, column in enumerate(table.columns) if column.numeric and place not in counters]
    target_is_last = training is None or (training.choice.target or 0) > max(training.choice.features, default=0)
    if len(numeric) == count or (len(numeric) == count + 1 and target_is_last):
        return numeric[:count]
    raise InputError(
        f"The model takes {count} feature{'s' * (count > 1)}, but there are {len(numeric)} columns of numbers."
    )
