"""The rows of a text file: comma-, semicolon-, tab-, bar- or space-separated."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import chardet

from chalknet.data.tables.numerals import is_number
from chalknet.data.tables.source import Separator, Source
from chalknet.errors import InputError

SEPARATORS: dict[Separator, str] = {"tab": "\t", "semicolon": ";", "bar": "|", "space": " ", "comma": ","}
"""Of two that fit equally well, the earlier wins: a comma may be part of a number, and the others not."""

_LINES_SAMPLED = 60
_CELLS_SAMPLED = 20
_LONGEST_LINE = 2**20
_STRAY_SEPARATOR = re.compile(r"[\t;|,]")
_JSON_OR_MARKUP = re.compile(r'\s*(\{\s*"|\[\s*[\[{]|<\?xml|<!doctype|<html)', re.IGNORECASE)
_NOT_A_TABLE = "That file is not a table. CSV, TSV, plain text, xlsx and ods can be read."


def text_source(content: bytes, separator: Separator | None) -> Source:
    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(content, max_bytes=len(content), encoding_era=era, prefer_superset=True)["encoding"]
    if encoding is None:
        raise InputError(_NOT_A_TABLE)
    lines = _lines(io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace"))
    sample = list(islice(lines, _LINES_SAMPLED))
    if _JSON_OR_MARKUP.match("".join(sample[:3])):
        raise InputError(_NOT_A_TABLE)
    separator = separator or _separator_of([line for line in sample if line.strip()])
    return Source(_rows(chain(sample, lines), separator), separator)


def _lines(file: io.TextIOWrapper) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"A line is longer than the limit of {_LONGEST_LINE:,} characters.")
        yield line


def _rows(lines: Iterable[str], separator: Separator) -> Iterator[list[str]]:
    if separator == "space":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=SEPARATORS[separator], skipinitialspace=True)
    line = 0
    try:
        for row in reader:
            # A cell may hold a line break, but not whole rows.
            if reader.line_num > line + 1 and any(_holds_rows(cell, separator, len(row)) for cell in row):
                raise csv.Error
            line = reader.line_num
            yield row
    except csv.Error:
        raise InputError(f"Line {line + 1:,} opens a quote that is not closed, or has an overlong cell.") from None


def _holds_rows(cell: str, separator: Separator, width: int) -> bool:
    later_lines = cell.split("\n")[1:]
    rows = (line.split(SEPARATORS[separator]) for line in later_lines)
    return any(len(row) >= max(width, 2) and any(map(is_number, row)) for row in rows)


def _separator_of(lines: list[str]) -> Separator:
    lone_name = len(lines) > 1 and not is_number(lines[0]) and not re.search(r"[\s;|,]", lines[0].strip())
    if lone_name and all(is_number(line) and " " not in line.strip() for line in lines[1:]):
        # One named column, whose commas are decimal.
        return "tab"
    return max(SEPARATORS, key=lambda separator: _fit(lines, separator))


def _fit(lines: list[str], separator: Separator) -> float:
    """The share of lines that split into equally many cells, times the share of those cells that look whole."""
    try:
        rows = [row for line in lines for row in _rows([line], separator) if not line.startswith("#")]
    except InputError:
        return 0.0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    width, count = widths.most_common(1)[0]
    if separator == "space" and 2 * count <= len(rows):
        return 0.0
    cells = [cell for row in rows if len(row) == width for cell in row[:_CELLS_SAMPLED]]
    whole = sum(not _STRAY_SEPARATOR.search(cell) or is_number(cell) for cell in cells)
    return count / len(rows) * (whole + 0.5) / (len(cells) + 0.5)
