"""A file's table as named columns.

>>> table = read_table(b"Results\\n\\nsize;kind\\n1,5;cat\\n2.000,25;Dog \\n")
>>> [column.name for column in table.columns], table.columns[0].numbers.tolist(), table.rows.tolist()
(['size', 'kind'], [1.5, 2000.25], [4, 5])
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from chalknet.arrays import Ints
from chalknet.data.dataset import MOST_CELLS, MOST_FEATURES, MOST_POINTS
from chalknet.data.tables import numerals
from chalknet.data.tables.column import Block, Column, block_of, key_of, tidy
from chalknet.data.tables.layout import Layout, Line, find_end, find_layout, too_wide
from chalknet.data.tables.source import MOST_BYTES, DecimalMark, Format, Row, Separator, Source, text_of
from chalknet.data.tables.text import text_source
from chalknet.data.tables.workbook import is_workbook, workbook_source
from chalknet.errors import InputError

MOST_COLUMNS = MOST_FEATURES + 76
"""Leaves room for a target and for columns that are not used."""
_MOST_BLANK_ROWS = 2**20
_FIRST_LINES, _LAST_LINES = 80, 12
_CELLS_A_BLOCK = 25_000
"""Few enough to stay in the processor's cache, and to let other threads in every millisecond or two."""

Numbered = tuple[int, Row]


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: Ints
    """The number that each row has in the file."""
    header: bool
    notes: list[str]
    separator: Separator | None
    sheet: str | None
    sheets: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def size(self) -> int:
        """About how many bytes it takes once its columns have been read as numbers."""
        cells = sum(sys.getsizeof(block) for column in self.columns for block in column.blocks)
        return cells + 8 * len(self) * len(self.columns)

    def find(self, name: str) -> int | None:
        """The place of the column with that name, whatever its case or spacing."""
        names = [column.name for column in self.columns]
        if name in names:
            return names.index(name)
        return next((place for place, other in enumerate(names) if key_of(other) == key_of(name)), None)

    def cell(self, row: int, column: Column) -> str:
        """Where a cell is and what it holds, to begin a message."""
        return f"Row {self.rows[row]:,}, column “{column.name}”: “{tidy(column[row])}”"


def check_file_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"That file is larger than the limit of {MOST_BYTES // 2**20} MB.")


def read_table(content: bytes, written: Format | None = None) -> Table:
    written = written or Format()
    check_file_size(len(content))
    if not content:
        raise InputError("That file is empty.")
    workbook = is_workbook(content)
    source = workbook_source(content, written.sheet) if workbook else text_source(content, written.separator)
    rows = _filled_rows(source.rows)
    first = list(islice(rows, _FIRST_LINES))
    layout = find_layout(_as_text(first), written.header, spaced=source.separator == "space")
    blocks, numbers, end_note = _gather(chain(first[layout.start :], rows), layout, source)
    columns = _named(blocks, layout.names)
    notes = [layout.note, end_note, _settle_marks(columns, written.decimal, source.separator)]
    if len(source.sheets) > 1 and source.sheet != source.sheets[0]:
        notes.insert(0, f"Read the sheet “{tidy(source.sheet or '')}”.")
    return Table(
        columns, np.array(numbers, dtype=np.int64), layout.names is not None, list(filter(None, notes)),
        source.separator, source.sheet, source.sheets,
    )  # fmt: skip


def _filled_rows(rows: Iterable[Row]) -> Iterator[Numbered]:
    for number, row in enumerate(rows, 1):
        if number > MOST_POINTS + _MOST_BLANK_ROWS:
            raise _too_long()
        if any(not isinstance(cell, str) or cell.strip() for cell in row):
            if len(row) > MOST_COLUMNS:
                row = row[: max(place for place, cell in enumerate(row) if cell != "") + 1]
            if len(row) > MOST_COLUMNS:
                raise InputError(f"Row {number:,} has {len(row):,} columns; the limit is {MOST_COLUMNS:,}.")
            yield number, row


def _too_long() -> InputError:
    return InputError(f"That table has more than the limit of {MOST_POINTS:,} rows.")


def _as_text(rows: Iterable[Numbered]) -> list[Line]:
    return [(number, [text_of(cell) for cell in row]) for number, row in rows]


def _gather(rows: Iterator[Numbered], layout: Layout, source: Source) -> tuple[list[list[Block]], list[int], str]:
    """Each column's blocks, the rows' numbers, and a note on what followed the table."""
    blocks: list[list[Block]] = [[] for _ in range(layout.width)]
    numbers: list[int] = []
    size = max(_CELLS_A_BLOCK // layout.width, 100)

    def keep(batch: list[Numbered]) -> None:
        # Files that were joined end to end repeat their header.
        batch = [(number, row) for number, row in batch if row != layout.names and not _is_comment(row, layout.width)]
        numbers.extend(number for number, _ in batch)
        if len(numbers) > MOST_POINTS:
            raise _too_long()
        if len(numbers) * layout.width > MOST_CELLS:
            raise InputError(f"That table has more than the limit of {MOST_CELLS:,} cells.")
        even = [row if len(row) == layout.width else _evened(number, row, layout, source) for number, row in batch]
        for column, cells in zip(blocks, zip(*even, strict=True), strict=False):
            column.append(block_of(cells))

    pending = list(islice(rows, size + _LAST_LINES))
    while more := list(islice(rows, size)):
        keep(pending[:-_LAST_LINES])
        pending = pending[-_LAST_LINES:] + more
    end, note = find_end(_as_text(pending[-_LAST_LINES:]))
    keep(pending[:-_LAST_LINES] + pending[-_LAST_LINES:][:end])
    return blocks, numbers, note


def _is_comment(row: Row, width: int) -> bool:
    first = row[0]
    if not isinstance(first, str) or not first.startswith("#"):
        return False
    return first[1:2] in ("", " ") or len(row) != width


def _evened(number: int, row: Row, layout: Layout, source: Source) -> Row:
    if any(text_of(cell).strip() for cell in row[layout.width :]):
        raise too_wide(number, len(row), layout.width)
    if source.separator == "space":
        # Nothing tells which of its cells is the missing one.
        return [""] * layout.width
    return [*row[: layout.width], *[""] * (layout.width - len(row))]


def _named(blocks: list[list[Block]], header: list[str] | None) -> list[Column]:
    """Columns with neither a name nor a cell are dropped."""
    columns: list[Column] = []
    seen = Counter[str]()
    for place, cells in enumerate(blocks):
        name = tidy(header[place]) if header and place < len(header) else ""
        if name or any(not isinstance(block, str) or block.strip() for block in cells):
            name = name or f"column {len(columns) + 1}"
            seen[name] += 1
            columns.append(Column(name if seen[name] == 1 else f"{name} ({seen[name]})", cells))
    return columns


def _settle_marks(columns: list[Column], given: DecimalMark | None, separator: Separator | None) -> str:
    """Gives each column the decimal mark that its own cells show, or else the one that the others agree on."""
    numeric = [column for column in columns if column.kind == "numbers"]
    with_commas = [column for column in numeric if any("," in text for text in column.texts)]
    if given or not (with_commas or separator == "semicolon"):
        for column in numeric:
            column.mark = given or "point"
        return ""
    shown = [numerals.marks_used(column.texts) for column in numeric]
    agreed = set[DecimalMark]().union(*shown)
    if not agreed and separator == "comma":
        return "Took commas inside numbers to separate thousands."
    for column, own in zip(numeric, shown, strict=True):
        marks = own or agreed
        column.mark = next(iter(marks)) if len(marks) == 1 else None
    return "Read one column, whose commas are decimal." if len(columns) == 1 and agreed == {"comma"} else ""
