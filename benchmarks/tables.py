"""Reading 100,000 rows of 50 columns, from bytes to a data set, against the three seconds that it may take."""

import io
import time
import zipfile
from collections.abc import Callable, Iterator

import numpy as np
import openpyxl

from benchmarks.timing import report
from chalknet.data.tables.choice import dataset_of
from chalknet.data.tables.guess import guess_choice
from chalknet.data.tables.table import read_table
from chalknet.errors import InputError

ROWS, COLUMNS, ALLOWED_SECONDS = 100_000, 50, 3.0
_DISTINCT_ROWS = 2_000
_X = np.random.default_rng(0).standard_normal((_DISTINCT_ROWS, COLUMNS - 1)) * np.geomspace(1, 1e4, COLUMNS - 1)


def text(separator: str, numeral: Callable[[float], str]) -> str:
    header = separator.join([*(f"x{column}" for column in range(1, COLUMNS)), "label"])
    lines = [separator.join([*map(numeral, row), "ab"[row[0] > 0]]) + "\n" for row in _X.tolist()]
    return f"{header}\n" + "".join(lines) * (ROWS // _DISTINCT_ROWS)


def workbook() -> bytes:
    """Only the empty book comes from openpyxl, which would take minutes over these cells."""
    openpyxl.Workbook().save(empty := io.BytesIO())
    letters = [openpyxl.utils.get_column_letter(column + 1) for column in range(COLUMNS)]
    rows = [
        "".join(f'<c r="{letter}@"><v>{value:.6f}</v></c>' for letter, value in zip(letters, row, strict=True))
        for row in np.column_stack([_X, _X[:, 0] > 0]).tolist()
    ]
    cells = "".join(f'<row r="@">{rows[n % len(rows)]}</row>'.replace("@", str(n + 1)) for n in range(ROWS))
    sheet = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
    with (
        zipfile.ZipFile(empty) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            new.writestr(name, sheet if name.endswith("sheet1.xml") else old.read(name))
    return file.getvalue()


def cases() -> Iterator[tuple[str, bytes]]:
    german = str.maketrans(",.", ".,")
    yield "CSV, 6 decimals", text(",", "{:.6f}".format).encode()
    yield "spaces, 19 digits", text(" ", "{:.18e}".format).encode()
    yield "CSV, 1 cell in 200 missing", text(",", lambda x: f"{x:.6f}" if hash(x) % 199 else "NA").encode()
    yield "semicolons, 1.234,56", text(";", lambda x: f"{x:,.2f}".translate(german)).encode()
    yield "tabs, UTF-16", text("\t", "{:.4f}".format).encode("utf-16")
    yield "xlsx", workbook()
    yield "refusing 2,000,000 rows", b"0.125,0.25,0.5,1\n" * 2_000_000


def main() -> None:
    for name, content in cases():
        # Workbooks are unpacked in a child process, so this is time by the clock.
        began = time.perf_counter()
        try:
            table = read_table(content)
            data = dataset_of(table, guess_choice(table, ["classes"]), ["classes"])
            assert (len(table), len(data.features)) == (ROWS, COLUMNS - 1)
        except InputError:
            assert name.startswith("refusing")
        report(f"{name} ({len(content) / 2**20:.0f} MB)", time.perf_counter() - began, ALLOWED_SECONDS, 1)
