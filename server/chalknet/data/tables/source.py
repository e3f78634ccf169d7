"""What a table is read from: how its file is written, and the rows that come out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

MOST_BYTES = 150 * 2**20

Cell = str | float
"""A workbook's numbers stay numbers."""
Row = Sequence[Cell]
DecimalMark = Literal["point", "comma"]
Separator = Literal["tab", "semicolon", "bar", "space", "comma"]


@dataclass(frozen=True)
class Format:
    """Whatever is None is guessed."""

    header: bool | None = None
    decimal: DecimalMark | None = None
    separator: Separator | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Source:
    rows: Iterator[Row]
    """Blank ones too, so that the n-th is the row that a spreadsheet calls n."""
    separator: Separator | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()


def text_of(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    text = repr(cell).removesuffix(".0")
    # A fourth decimal keeps a workbook's 1.234 from being taken for a thousand and more.
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text
