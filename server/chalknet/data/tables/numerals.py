"""Numbers as people and spreadsheets write them.

>>> number_in("1.234,5", "comma"), number_in("(1,234)", "point"), number_in("12 %", "point")
(1234.5, -1234.0, 0.12)
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import Annotated

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from chalknet.arrays import Floats
from chalknet.data.tables.source import DecimalMark

UNREADABLE = math.inf
"""Stands for a cell that holds something other than a number. A missing cell is NaN."""
FLAGS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
NO_LABEL = frozenset({"", "na", "n/a", "nan", "null", "?", "<na>", "\\n"})
_NO_NUMBER = NO_LABEL | {"none", "nil", "missing", "n.a.", "-nan", ".", "..", "...", "-", "--", "–", "—"}
_SPREADSHEET_ERROR = re.compile(r"#(n/a|nv|[a-z/0]+[!?])|err:\d+")

_CHARACTERS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
"""The decimal mark, and the mark between thousands."""
_PLAIN_SIGNS = str.maketrans({"−": "-", "–": "-", "’": " ", "'": " "} | dict.fromkeys("$€£¥₹\0\u200b\ufeff"))
_EITHER_WAY = r"[^\w\n.,]*[1-9]\d{0,2}[.,]\d{3}[^\w\n.,]*$"
AMBIGUOUS = re.compile(f"^{_EITHER_WAY}", re.MULTILINE)
_TELLING = re.compile(rf"^(?!{_EITHER_WAY})[^\n.,]*+[.,].*", re.MULTILINE)

# pydantic parses a list of numerals in less than half the time that `float` or numpy takes.
_ALL_PLAIN = TypeAdapter[list[float]](Annotated[list[float], Field(fail_fast=True)])
_SOME_PLAIN = TypeAdapter(list[Annotated[float | str, Field(union_mode="left_to_right")]])


def _numeral(decimal: str, thousands: str) -> str:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands} ]\d\d(?=[{thousands}]))*(?:[{thousands} ]\d{{3}})+|\d+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


_NUMERAL = {mark: re.compile(_numeral(*pair)) for mark, pair in _CHARACTERS.items()}
_NUMERALS = {mark: re.compile(rf"(?:(?: *{_numeral(*pair)} *|[^\d\n.,]*)\n)*+") for mark, pair in _CHARACTERS.items()}


def is_missing(cell: str, words: frozenset[str] = _NO_NUMBER) -> bool:
    word = cell.strip().lower()
    return word in words or _SPREADSHEET_ERROR.fullmatch(word) is not None


def is_number(cell: str) -> bool:
    return number_in(cell, "point") is not None or number_in(cell, "comma") is not None


def number_in(cell: str, mark: DecimalMark) -> float | None:
    text = unicodedata.normalize("NFKC", cell).translate(_PLAIN_SIGNS).strip()
    if text[:1] + text[-1:] == "()":
        text = f"-{text[1:-1].strip()}"
    elif text.endswith("-"):
        text = f"-{text[:-1].strip()}"
    divisor = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    if not _NUMERAL[mark].fullmatch(text):
        return None
    return float(_with_point(text, mark)) / divisor


def marks_used(texts: Iterable[str]) -> set[DecimalMark]:
    """The decimal marks of the first few cells, a line each, that can be read only one way."""
    telling = (match[0] for text in texts if "." in text or "," in text for match in _TELLING.finditer(text))
    return {mark for cell in islice(telling, 30) for mark in _CHARACTERS if number_in(cell, mark) is not None}


def read_numbers(text: str, mark: DecimalMark) -> Floats:
    """A number for each line. `mark` decides the cells that could be read both ways."""
    decimal, thousands = _CHARACTERS[mark]
    text = text.replace("−", "-").replace("\xa0", " ").replace("\u202f", " ")
    if (thousands in text or " " in text) and _NUMERALS[mark].fullmatch(f"{text}\n"):
        plain = _with_point(text, mark)
    else:
        # pydantic must leave these cells to `_odd_cell`: it would read 1_2 as 12, and any point as decimal.
        plain = text.replace(thousands, "!").replace("_", "!").replace(decimal, ".")
    try:
        return np.array(_ALL_PLAIN.validate_python(plain.split("\n")))
    except ValidationError:
        pairs = zip(_SOME_PLAIN.validate_python(plain.split("\n")), text.split("\n"), strict=True)
        return np.array([_odd_cell(cell, mark) if isinstance(value, str) else value for value, cell in pairs])


def _odd_cell(cell: str, mark: DecimalMark) -> float:
    if is_missing(cell):
        return math.nan
    value = number_in(cell, mark)
    if value is None:
        value = number_in(cell, "point" if mark == "comma" else "comma")
    return UNREADABLE if value is None else value


def _with_point(text: str, mark: DecimalMark) -> str:
    decimal, thousands = _CHARACTERS[mark]
    return text.replace(thousands, "").replace(" ", "").replace(decimal, ".")
