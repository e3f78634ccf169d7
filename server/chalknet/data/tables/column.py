"""One column of a table, which can be read as numbers or as labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Literal

import numpy as np

from chalknet.arrays import Floats
from chalknet.data.dataset import LARGEST_VALUE, MOST_CLASSES
from chalknet.data.tables import numerals
from chalknet.data.tables.source import Cell, DecimalMark, text_of

Block = str | Floats
"""Consecutive cells: lines of text, which take a tenth of the memory that a list would, or a workbook's numbers."""
Kind = Literal["numbers", "flags", "text", "empty"]

_CELLS_SAMPLED = 60
_MOST_SPELLINGS = 50 * MOST_CLASSES
_LONGEST_NAME = 80


def block_of(cells: Sequence[Cell]) -> Block:
    if not isinstance(cells[0], str) and str not in set(map(type, cells)):
        return np.array(cells, dtype=np.float64)
    try:
        text = "\n".join(cells)  # type: ignore[arg-type]
    except TypeError:
        return block_of([text_of(cell) for cell in cells])
    return text if text.count("\n") < len(cells) else "\n".join(str(cell).replace("\n", " ") for cell in cells)


def tidy(text: str) -> str:
    """As a name is shown: on one line, with single spaces, and not too long."""
    words = " ".join(unicodedata.normalize("NFC", text[: 10 * _LONGEST_NAME]).split())
    shown = "".join(letter for letter in words if unicodedata.category(letter) != "Cc" and letter != "\ufeff")
    return shown if len(shown) <= _LONGEST_NAME else f"{shown[: _LONGEST_NAME - 1]}…"


def key_of(text: str) -> str:
    """The same for spellings that differ only in case or spacing."""
    return re.sub(r"[\s\0\u200b\ufeff]", "", unicodedata.normalize("NFKC", text)).casefold()


@dataclass(frozen=True)
class Labels:
    names: list[str]
    """Sorted: by value if all are numbers, else alphabetically whatever the case."""
    codes: Floats
    """Each row's place in `names`, or NaN."""


class Column:
    def __init__(self, name: str, blocks: list[Block]) -> None:
        self.name = name
        self.blocks = blocks
        self.mark: DecimalMark | None = "point"
        """None if the file does not tell. Set before `numbers` is first used."""

    def __getitem__(self, row: int) -> str:
        return next(islice(self.cells(), row, None))

    def cells(self, blocks: slice = slice(None)) -> Iterator[str]:
        return chain.from_iterable(
            block.split("\n") if isinstance(block, str) else map(text_of, block.tolist())
            for block in self.blocks[blocks]
        )

    @property
    def texts(self) -> list[str]:
        return [block for block in self.blocks if isinstance(block, str)]

    @cached_property
    def kind(self) -> Kind:
        """What most of a sample from its start and its middle is."""
        halves = (self.cells(slice(start, None)) for start in {0, len(self.blocks) // 2})
        present = [(cell for cell in half if cell and not numerals.is_missing(cell)) for half in halves]
        sample = [cell for half in present for cell in islice(half, _CELLS_SAMPLED)]
        if not sample:
            return "empty" if self.blocks else "numbers"
        if 2 * sum(map(numerals.is_number, sample)) >= len(sample):
            return "numbers"
        return "flags" if all(key_of(cell) in numerals.FLAGS for cell in sample) else "text"

    @property
    def numeric(self) -> bool:
        return self.kind in ("numbers", "flags")

    @cached_property
    def numbers(self) -> Floats:
        """NaN where a cell is missing, and `UNREADABLE` where it holds anything but a usable number."""
        if self.kind == "flags":
            cells = list(self.cells())
            meanings = {
                cell: np.nan if numerals.is_missing(cell) else numerals.FLAGS.get(key_of(cell), numerals.UNREADABLE)
                for cell in set(cells)
            }
            return np.array([meanings[cell] for cell in cells])
        mark = self.mark or "point"
        parts = [numerals.read_numbers(block, mark) if isinstance(block, str) else block for block in self.blocks]
        values = np.concatenate(parts or [np.empty(0)])
        values[np.abs(values) > LARGEST_VALUE] = numerals.UNREADABLE
        return values

    @cached_property
    def ambiguous_row(self) -> int | None:
        """The first that reads differently with a decimal point and a decimal comma, if it is not known which."""
        if self.mark is not None or not any(map(numerals.AMBIGUOUS.search, self.texts)):
            return None
        return next(row for row, cell in enumerate(self.cells()) if numerals.AMBIGUOUS.match(cell))

    @cached_property
    def labels(self) -> Labels | None:
        """None if there are too many to be classes, or they are fractions that seldom repeat."""
        counts = Counter[str]()
        for place in range(len(self.blocks)):
            counts.update(self.cells(slice(place, place + 1)))
            if len(counts) > _MOST_SPELLINGS:
                return None
        spellings = [cell for cell, _ in counts.most_common() if not numerals.is_missing(cell, numerals.NO_LABEL)]
        keys: dict[str, float | str] = {cell: re.sub(r"(?<=[^\W\d])\.$", "", key_of(cell)) for cell in spellings}
        shown = {cell: tidy(cell) for cell in spellings}
        if self.kind == "numbers":
            values = numerals.read_numbers("\n".join(spellings), self.mark or "point").tolist()
            if numerals.UNREADABLE not in map(abs, values):
                keys = {cell: value for cell, value in zip(spellings, values, strict=False) if not np.isnan(value)}
                shown |= {cell: f"{key:.15g}" for cell, key in keys.items() if not re.fullmatch(r"\W?\d+", shown[cell])}
        order = sorted(set(keys.values()))
        fractional = any(isinstance(key, float) and key % 1 for key in order)
        if len(order) > MOST_CLASSES or (fractional and len(order) > max(2, counts.total() / 2)):
            return None
        commonest = {key: shown[cell] for cell, key in reversed(keys.items())}
        places = {cell: float(order.index(key)) for cell, key in keys.items()}
        codes = np.array([places.get(cell, np.nan) for cell in self.cells()])
        return Labels([commonest[key] for key in order], codes)
