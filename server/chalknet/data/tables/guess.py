"""Guesses which columns of a table are the features, and which is the target."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from chalknet.data.dataset import Task
from chalknet.data.tables.choice import Choice
from chalknet.data.tables.column import Column
from chalknet.data.tables.table import Table

_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|unnamed: ?0|row ?names?)|.*[a-z](Id|ID)")
_SERIAL = re.compile(r"(?i)#|№|(.*[\W_])?(index|idx|row|no|nr|num|number|obs|case|sample|subject|record)\.?")
_COORDINATE = re.compile(r"(?i)[xytuv]_?\d*|(time|input|feature).*")
_CLASS_NAME = re.compile(r"(?i)(.*[\W_])?(label|class|species|category|cluster|group|digit|target)")
_TARGET_NAME = re.compile(r"(?i)label|class|species|target|outcome")
_ROWS_THAT_SHOW_COUNTING = 8


def guess_choice(
    table: Table,
    tasks: Sequence[Task],
    *,
    target: int | None = None,
    features: Sequence[int] | None = None,
    by_name: bool = False,
) -> Choice:
    """Fills in what is not given, for a lab that takes `tasks`.

    The target is the last column that can be one. With `by_name`, one called "label" or the like comes first.
    """
    columns = table.columns
    counters = identifiers(table)
    free = [place for place, column in enumerate(columns) if place not in counters and place not in (features or ())]
    if target is None and "points" in tasks:
        target = _coloring(columns, free)
    elif target is None:
        filled = [place for place in free if columns[place].kind != "empty" or columns[place].labels]
        target = _target(columns, filled, tasks, by_name)
    if features is None:
        numeric = [place for place, column in enumerate(columns) if column.numeric and place != target]
        # In a table of 1, 2, 3… against a value, the count is the input, or the first coordinate.
        pair = "points" in tasks and len(numeric) == 2 and not table.header
        features = [place for place in numeric if pair or place not in counters] or numeric[:1]
    return Choice(tuple(sorted(set(features))), target, _task(None if target is None else columns[target], tasks))


def identifiers(table: Table) -> set[int]:
    """The places of the columns that name or number the rows."""
    return {place for place, column in enumerate(table.columns) if _identifies(column, place, table)}


def _identifies(column: Column, place: int, table: Table) -> bool:
    named = _IDENTIFIER.fullmatch(column.name) and not _CLASS_NAME.fullmatch(column.name[:-2].rstrip(" _-"))
    if named:
        return True
    if column.kind != "numbers" or len(table) < 2 or not (place == 0 or _SERIAL.fullmatch(column.name)):
        return False
    numbers = column.numbers[np.isfinite(column.numbers)]
    if not len(numbers) or (numbers % 1).any():
        return False
    unnamed = table.header and column.name == "column 1"
    if unnamed or _SERIAL.fullmatch(column.name):
        return bool((np.diff(numbers) > 0).all() or (unnamed and len(np.unique(numbers)) == len(numbers)))
    counts = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return bool(counts and len(numbers) >= _ROWS_THAT_SHOW_COUNTING and not _COORDINATE.fullmatch(column.name))


def _class_count(column: Column) -> int:
    return len(column.labels.names) if column.labels else 0


def _coloring(columns: Sequence[Column], free: Sequence[int]) -> int | None:
    named = [place for place in free if _CLASS_NAME.fullmatch(columns[place].name)]
    worded = [place for place in free if columns[place].kind in ("text", "flags")]
    return next((place for place in [*named[::-1], *worded[::-1]] if _class_count(columns[place])), None)


def _target(columns: Sequence[Column], free: Sequence[int], tasks: Sequence[Task], by_name: bool) -> int | None:
    def fits(place: int, least_classes: int = 1) -> bool:
        column = columns[place]
        if "values" in tasks and column.kind == "numbers":
            return True
        count = _class_count(column)
        return count >= least_classes if "classes" in tasks else count == 2

    named = [place for place in free[::-1] if _TARGET_NAME.fullmatch(columns[place].name)]
    worded = [place for place in free[::-1] if columns[place].kind != "numbers"]
    measured = [place for place in free[::-1] if columns[place].kind == "numbers"]
    # Past a last column of remarks comes the one before; past one of measurements, only one that looks like labels.
    trailing = [place for place in worded if not measured or place > measured[0]]
    last = [*trailing, *measured[:1]]
    order = [*named, *last, *worded] if by_name else [*last, *named, *worded]
    if free and not (by_name and named):
        too_many_classes = "classes" in tasks and _is_long_list_of_labels(columns[free[-1]])
        if too_many_classes or (free[-1] in measured and fits(free[-1])):
            return free[-1]
    varied = (
        place for place in order if fits(place, 2) and (place not in measured or _could_be_meant(columns[place], tasks))
    )
    return next(varied, free[-1] if free else None)


def _is_long_list_of_labels(column: Column) -> bool:
    """Words that repeat are classes, not remarks, so it is better to refuse them than to learn another column."""
    sample = list(islice(column.cells(), 500))
    return column.kind == "text" and not column.labels and "" not in sample and 2 * len(set(sample)) <= len(sample)


def _could_be_meant(column: Column, tasks: Sequence[Task]) -> bool:
    """Whether a column of numbers that is not the last could be meant as the target."""
    return "values" in tasks or _looks_like_classes(column)


def _looks_like_classes(column: Column) -> bool:
    if column.kind != "numbers":
        return True
    numbers, count = column.numbers[np.isfinite(column.numbers)], _class_count(column)
    if not count or (numbers % 1).any():
        return False
    binary = set(numbers.tolist()) in ({0}, {1}, {-1}, {0, 1}, {-1, 1}) or (count == 2 and len(numbers) > 2)
    return binary or len(numbers) >= 3 * count


def _task(target: Column | None, tasks: Sequence[Task]) -> Task:
    if target is None:
        return "points" if "points" in tasks else tasks[0]
    if "points" in tasks or {"classes", "values"} <= set(tasks):
        return "classes" if _looks_like_classes(target) else "values"
    return tasks[0]
