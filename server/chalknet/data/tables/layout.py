"""Finds the table among a file's rows: below any title, between its header and any totals or footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from chalknet.data.tables.numerals import FLAGS, is_missing, is_number
from chalknet.errors import InputError

Line = tuple[int, list[str]]
"""A row that is not blank, with its number in the file."""

_NAME = re.compile(r"(?i)label|class|target|category|species|name|id|outcome")
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|totale|sum|summe|suma|somme|gesamt)\W*")
_MEAN = re.compile(r"(?i)(mean|average|mittelwert)\W*")
_NO_NUMBERS = "No column of numbers was found. Check the separator, and that the file is a table."


@dataclass(frozen=True)
class Layout:
    start: int
    """How many of the lines come before the data."""
    width: int
    names: list[str] | None = None
    note: str = ""


def find_layout(lines: Sequence[Line], header: bool | None, *, spaced: bool) -> Layout:
    """From the first lines of a file. `spaced` says that spaces part the cells, so a name may be in pieces."""
    body = [row for _, row in lines if any(map(_is_value, row))]
    if not body:
        if len(lines) == 1 and header is not False and _filled(lines[0][1]) > 1:
            return Layout(1, len(lines[0][1]), lines[0][1])
        raise InputError(_NO_NUMBERS if lines else "That file is empty.")
    width = Counter(len(row) for row in reversed(body)).most_common(1)[0][0]
    body = [row for row in body if len(row) == width][-12:]
    columns = list(zip(*body, strict=True))
    numeric = [place for place, cells in enumerate(columns) if _mostly_values(cells)]
    used = sum(any(map(str.strip, cells)) for cells in columns)
    if not numeric:
        raise InputError(_NO_NUMBERS)

    def values(row: list[str]) -> int:
        return sum(_is_value(row[place]) for place in numeric if place < len(row))

    def full(row: list[str]) -> bool:
        filled = _filled(row)
        return filled >= used or (filled > 1 and 2 * filled >= used) or (filled == used - 1 and not row[0].strip())

    def heads(row: list[str]) -> bool:
        cells = [row[place] for place in numeric if place < len(row) and not is_missing(row[place])]
        return full(row) and not any(map(is_number, cells)) and (len(row) < width or not all(map(_is_value, cells)))

    rows = [_uncommented(row, spaced) for _, row in lines]
    counts = [0 if _is_comment(row) or (spaced and len(row) != width) else values(row) for _, row in lines]
    first = counts.index(max(counts))

    def is_data(place: int) -> bool:
        row = rows[place]
        return full(row) and (counts[place] > 0 or (len(row) == width and all(is_missing(row[at]) for at in numeric)))

    headings = [place for place in range(first) if heads(rows[place])]
    if not headings:
        start = next(place for place in range(first + 1) if place == first or is_data(place))
        if header or (header is None and _names_columns(rows[start], rows[start + 1 :], numeric)):
            note = "" if header else f"Took row {lines[start][0]} for the column names."
            return Layout(start + 1, width, rows[start], note)
        return Layout(start, width)
    last = top = headings[-1]
    if header is False:
        return Layout(last + 1, width)
    while top - 1 in headings and lines[top - 1][0] == lines[top][0] - 1:
        top -= 1
    # Group names above the header repeat or leave gaps, and so do units below it.
    best = max(range(top, last + 1), key=lambda place: (len(rows[place]) == width, _distinct(rows[place])))
    names, note = rows[best], f"Skipped row {lines[last][0]}, which has no numbers." if best < last else ""
    if len(names) == width - 1 and _names_rows(columns[0]):
        names = ["", *names]
    if spaced and len(names) != width:
        return Layout(last + 1, width, None, f"Row {lines[best][0]} does not name the {width} columns one by one.")
    if any(map(str.strip, body[-1][len(names) :])):
        raise too_wide(next(line for line in lines[last + 1 :] if len(line[1]) == width)[0], width, len(names))
    return Layout(last + 1, max(width, len(names)), names, note)


def too_wide(row: int, cells: int, width: int) -> InputError:
    return InputError(
        f"Row {row:,} has {cells} cells, but the table has {width} columns. "
        f"If a number or a label holds the separator, put it in quotes; the first extra cell is in column {width + 1}."
    )


def find_end(lines: Sequence[Line]) -> tuple[int, str]:
    """From the last lines of a file: how many of them are data, and a note on any that had numbers but are not."""
    end, note = len(lines), ""
    words = Counter(cell for _, row in lines for cell in set(row))
    while end > 1:
        number, row = lines[end - 1]
        # In any but the first column, "average" is more likely a grade.
        sums_up = [cell for cell in row if _TOTAL.fullmatch(cell.strip())] + [*filter(_MEAN.fullmatch, row[:1])]
        if any(words[cell] == 1 for cell in sums_up):
            note = f"Left out the totals in row {number:,}."
        elif not _is_footnote(row, lines[0][1], words):
            break
        end -= 1
    return end, note


def _is_footnote(row: list[str], typical: list[str], words: Counter[str]) -> bool:
    if any(map(_is_value, row)) or all(map(is_missing, row)):
        return False
    lone_remark = _filled(row) == 1 < _filled(typical) and bool(row[0].strip()) and words[row[0]] == 1
    return len(row) != len(typical) or lone_remark


def _is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith("#") and not is_missing(row[0]) and not row[0][1:].isalnum()


def _uncommented(row: list[str], spaced: bool) -> list[str]:
    """numpy writes a header as a comment."""
    if spaced and row[0] == "#" and len(row) > 1:
        return row[1:]
    return [row[0].removeprefix("# "), *row[1:]]


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.strip().lower() in FLAGS


def _mostly_values(cells: Sequence[str]) -> bool:
    return 2 * sum(map(_is_value, cells)) > sum(not is_missing(cell) for cell in cells)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _distinct(row: Sequence[str]) -> int:
    return len({cell.strip(" -:") for cell in row} - {""})


def _names_rows(cells: Sequence[str]) -> bool:
    """R writes the rows' names or numbers in a first column that has no heading."""
    if all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return sorted(set(map(int, cells))) == list(map(int, cells)) and int(cells[-1]) - int(cells[0]) < 2 * len(cells)
    return len(set(cells)) == len(cells) and not any(map(is_number, cells))


def _names_columns(row: list[str], below: Sequence[list[str]], numeric: Sequence[int]) -> bool:
    """Whether a row with numbers in it is a header all the same: years, wavelengths, or pandas' 0, 1, 2."""
    cells = [cell.strip() for cell in row]
    later = {cell.strip() for other in below for cell in other}
    if any(_NAME.fullmatch(cell) and cell not in later for cell in cells):
        return True
    words = [cells[place] for place in numeric if place < len(cells) and not is_missing(cells[place])]
    others = [word for word in words if not word.isdecimal()]
    if others and all(word.isidentifier() and word.lower() not in (*FLAGS, "inf", "infinity") for word in others):
        return True
    if _is_scale(words) and below and not any(_is_scale([cell for cell in row if is_number(cell)]) for row in below):
        return True
    counted = cells[1:] if cells[0] == "" else cells
    counts_up = counted == [str(place) for place in range(len(counted))] and len(cells) > 2
    fractional = [any(len(other) > place and "." in other[place] for other in below) for place in range(len(cells))]
    return counts_up and sum(fractional) >= 2


def _is_scale(cells: Sequence[str]) -> bool:
    """Such as 2019, 2020, 2021, or 400, 410, 420, 430."""
    if len(cells) < 3 or not all(re.fullmatch(r"[1-9][0-9]{2,3}", cell) for cell in cells):
        return False
    first, second, *_ = numbers = list(map(int, cells))
    even = first < second and numbers == list(range(first, numbers[-1] + 1, second - first))
    return even and (len(cells) > 3 or 1800 < first < numbers[-1] < 2100)
