"""However a table is written, it gives the clean file's data set, or a message that says what is wrong."""

import codecs
import contextlib
import csv
import doctest
import io
import zipfile
from dataclasses import replace
from importlib.resources import files

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table as OdfTable
from odf.table import TableCell, TableRow
from odf.text import P

from chalknet.data import bundled
from chalknet.data.tables import numerals, table, workbook
from chalknet.data.tables.choice import dataset_of
from chalknet.data.tables.guess import guess_choice
from chalknet.data.tables.inputs import Training, inputs_of
from chalknet.data.tables.source import Format
from chalknet.data.tables.table import read_table
from chalknet.errors import InputError

CLASSES, VALUES, EITHER, POINTS = ("classes",), ("values",), ("classes", "values"), ("points",)
HEADER = ["length", "mass", "kind"]
ROWS = [
    [39.1, 3750, "Adélie"], [41.5, 12800, "Gentoo"], [-4.25, 950, "Adélie"],
    [36.7, 5450, "Gentoo"], [1.125, 3650, "Adélie"], [1048.9, 4625, "Gentoo"],
]  # fmt: skip


def load(content, tasks=CLASSES, written=None, skip_unreadable=False, **given_columns):
    read = read_table(content.encode() if isinstance(content, str) else content, written)
    choice = replace(guess_choice(read, tasks, **given_columns), skip_unreadable=skip_unreadable)
    return dataset_of(read, choice, tasks)


def text(separator=",", number=str, header=HEADER, rows=ROWS, end="\n"):
    lines = [header] * bool(header) + [[c if isinstance(c, str) else number(c) for c in row] for row in rows]
    return "".join(separator.join(line) + end for line in lines)


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def xlsx(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Sheet {index + 1}")
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods(rows):
    book, sheet = OpenDocumentSpreadsheet(), OdfTable(name="Data")
    for row in rows:
        sheet.addElement(line := TableRow())
        for value in row:
            kind = {"valuetype": "string"} if isinstance(value, str) else {"valuetype": "float", "value": value}
            line.addElement(cell := TableCell(**kind))
            cell.addElement(P(text=str(value)))
    book.spreadsheet.addElement(sheet)
    book.save(file := io.BytesIO())
    return file.getvalue()


def with_row(line, at=3):
    lines = text().splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]])


NUMBERED = [[index + 1, *row] for index, row in enumerate(ROWS)]
SAME = {
    "tabs": text("\t"),
    "semicolons": text(";"),
    "spaces": text(" "),
    "aligned": text("   ", "{:>9}".format),
    "tabs to align": text("\t").replace("950\t", "950\t\t").replace("5\t", "5\t\t"),
    "padded": text(" , "),
    "decimal commas": text(";", lambda value: str(value).replace(".", ",")),
    "decimal commas and spaces": text(" ", lambda value: str(value).replace(".", ","), header=None),
    "quoted decimal commas": text(",", lambda value: f'"{value}"'.replace(".", ",")),
    "thousands points": text(";", german),
    "thousands commas": text(",", '"{:,}"'.format),
    "thousands spaces": text(";", lambda value: german(value).replace(".", "\u202f")),
    "thousands apostrophes": text(";", lambda value: f"{value:,}".replace(",", "'")),
    "exponents": text(",", "{:.18e}".format),
    "money": text("\t", lambda value: f"(${-value})" if value < 0 else f"${value:,}"),
    "typographic minus": text().replace("-", "−"),
    "byte-order mark": codecs.BOM_UTF8 + text().encode(),
    "UTF-16": text("\t", end="\r\n").encode("utf-16"),
    "UTF-16, unmarked": text().encode("utf-16-le"),
    "Windows": text(";", end="\r\n").encode("cp1252"),
    "old Mac": text(end="\r"),
    "title": "Penguins, weighed in 2024\n\n" + text(),
    "title and no header": "Penguins\n" + text(header=None),
    "padded title": "Survey;;\nRows;6;\n;;\n" + text(";") + ";;\n;;\n",
    "separator line": "sep=;\n" + text(";"),
    "group names": "body,body,\n" + text(),
    "units": with_row("mm,g,", at=1),
    "comments": "# Made by 2 of us\n# " + text(" ").replace("\n36", "\n# second day\n36"),
    "blank rows": text(end="\n\n  \n"),
    "header again": with_row(",".join(HEADER)),
    "no header": text(header=None),
    "trailing separator": text(end=",\n"),
    "totals": text() + "1162.175,31225,Total\n",
    "footnote": text() + "\nSource: our own scales\n",
    "fence": f"```csv\n{text()}```\n",
    "markdown": "|length|mass|kind|\n|---|---|---|\n|" + text("|", header=None, end="|\n|")[:-1],
    "row numbers": text(header=["No.", *HEADER], rows=NUMBERED),
    "pandas index": text(header=["", *HEADER], rows=NUMBERED),
    "R row names": text(" ", rows=NUMBERED),
    "identifier last": text(header=[*HEADER, "bird_id"], rows=[[*row, 90 - 7 * n] for n, row in enumerate(ROWS)]),
    "names": text(header=["name", *HEADER], rows=[[f"bird {n}", *row] for n, row in enumerate(ROWS)]),
    "remark last": text(header=[*HEADER, "remark"], rows=[[*row, "seen"] for row in ROWS]),
    "label case": text().replace("950,Adélie", "950, ADE\u0301LIE ").replace("5450,Gentoo", "5450,gen too"),
    "xlsx": xlsx([HEADER, *ROWS]),
    "xlsx, offset": xlsx(
        [["Notes"], ["See the next sheet"]], [[], ["", "Birds"], *(["", *r] for r in [HEADER, *ROWS])]
    ),
    "xlsx, some text": xlsx([HEADER, ["39,1", "3750", "Adélie"], *ROWS[1:]]),
    "ods": ods([HEADER, *ROWS]),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME.keys())
def test_it_reads_as_the_clean_file(content):
    data = load(content)
    assert data.x.tolist() == [row[:2] for row in ROWS]
    assert [data.labels[int(code)] for code in data.d] == [row[2] for row in ROWS]
    assert data.features in (("length", "mass"), ("column 1", "column 2"))
    assert "missing" not in data.note


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("Dear reader,\nthis is a letter.\n", "No column of numbers"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "not a table"),
        (xlsx([HEADER, *ROWS])[:900], "damaged"),
        (with_row("about 40,3000,Gentoo"), "Row 4, column “length”: “about 40” is not a number"),
        (with_row("1_0,3000,Gentoo"), "“1_0” is not a number"),
        (with_row("inf,3000,Gentoo"), "“inf” is not a number"),
        ("inf,2,0\n1,3,1\n2,4,0\n", "Row 1, column “column 1”: “inf”"),
        (with_row("1e99,3000,Gentoo"), "larger than 1e\\+15"),
        (with_row("40,3,000,Gentoo"), "Row 4 has 4 cells, but the table has 3"),
        (with_row('40,3000,"Gentoo'), "Line 4 opens a quote"),
        ("x,y,c\n1,5,2,5,a\n3,5,4,5,b\n", "Row 2 has 5 cells, but the table has 3"),
        ("x;c\n12;a\n1,234;b\n", "Row 3, column “x”: “1,234” could be 1.234 or 1234"),
        ("x;c\n12;a\n1.234;b\n", "Row 3, column “x”: “1.234” could be 1.234 or 1234"),
        ("x,y,c\nNA,1,a\n2,,b\n3,4,\n", "Every row has a missing cell, starting with row 2, column “x”"),
        (text(rows=[[n / 7, n / 3, n / 9] for n in range(30)]), "more than 10 different values"),
        ("".join(f"{n / 2},{n % 2},kind {n % 11}\n" for n in range(40)), "“column 3” holds .* more than 10"),
        ('{"a": [1, 2, 3], "b": [4, 5, 6]}', "not a table"),
        ("c\n0\n1\n", "must be a feature"),
        ("1," * 2000 + "1\n", "2,001 columns; the limit is 1,100"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_refusal_names_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_options_settle_what_is_ambiguous():
    assert load("x;c\n12;a\n1,234;b\n", written=Format(decimal="comma")).x.ravel().tolist() == [12, 1.234]
    assert load("x;c\n12;a\n1,234;b\n", written=Format(decimal="point")).x.ravel().tolist() == [12, 1234]
    assert load("7,8,9\n1,2,0\n3,4,1\n", written=Format(header=True)).features == ("7", "8")
    assert load("1,5\n2,5\n", POINTS, Format(separator="tab")).x.tolist() == [[1.5], [2.5]]
    assert len(load(xlsx([HEADER, *ROWS], [HEADER, *ROWS[:2]]), written=Format(sheet="sheet 2"))) == 2
    assert len(load(with_row("about 40,3000,Gentoo"), skip_unreadable=True)) == len(ROWS)


@pytest.mark.parametrize(
    "line", ["NA,1,Gentoo", "1,,Gentoo", "#DIV/0!,1,Gentoo", "?,1,Gentoo", "1,2,", "1,2", "nan,1,a"]
)
@pytest.mark.parametrize("at", [1, 3, 7])
def test_a_row_with_a_missing_cell_is_skipped_and_counted(line, at):
    data = load(with_row(line, at))
    assert data.x.tolist() == [row[:2] for row in ROWS]
    assert data.labels == ("Adélie", "Gentoo")
    assert f"Skipped 1 row with missing cells (first: row {at + 1}," in data.note


def test_a_first_row_without_numbers_is_counted_too():
    assert "Skipped 1 row" in load("NA,NA,a\n1,2,b\n3,4,a\n").note


def test_penguins_lose_only_the_rows_whose_chosen_cells_are_missing():
    content = (files("chalknet.data") / "sets" / "penguins.csv").read_bytes()
    data = load(content, by_name=True)
    assert (data.target, len(data)) == ("species", 342)
    np.testing.assert_array_equal(data.x[:, :4], bundled.penguins().x)
    assert "Skipped 2 rows" in data.note
    assert "Ignored columns: island, sex." in data.note
    assert load(content).target == "year"


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["10", "9", "10.0"], ("9", "10")),
        (["+1", "-1", "+1"], ("-1", "+1")),
        (["1.000e+00", "0.000e+00", "1.000e+00"], ("0", "1")),
        (["Yes", "no", "Yes"], ("no", "Yes")),
        (["some", "none", "some"], ("none", "some")),
        (["-", "+", "-"], ("+", "-")),
    ],
)
def test_the_label_that_sorts_last_is_positive(cells, labels):
    data = load(text(rows=[[n / 2, 7, cell] for n, cell in enumerate(cells)]))
    assert (data.labels, data.d.tolist()) == (labels, [1, 0, 1])


@pytest.mark.parametrize(
    ("content", "tasks", "task", "width"),
    [
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", EITHER, "classes", 2),
        ("0,0.9\n0,1.1\n1,2\n", EITHER, "values", 1),
        ("0,1\n1,3\n2,5\n3,7\n", EITHER, "values", 1),
        ("".join(f"{n},{n * n}\n" for n in range(20)), VALUES, "values", 1),
        ("".join(f"{n},{n % 7 / 2},{n % 3}\n" for n in range(20)), EITHER, "classes", 1),
        ("x1,x2,y\n" + "".join(f"{n},{n % 7 / 2},{n % 3}\n" for n in range(20)), EITHER, "classes", 2),
        ("p,q,out\nyes,no,yes\nno,no,no\n", CLASSES, "classes", 2),
        ("1,1,1\n", CLASSES, "classes", 2),
        ("x,y,c\n", CLASSES, "classes", 2),
        ("x,y,c\n1,2,a\n3,4,a\n", CLASSES, "classes", 2),
        ("1.5,2,0\n2.5,3,1\n", POINTS, "points", 3),
        ("x,y,label\n1.5,2,0\n2.5,3,1\n", POINTS, "classes", 2),
        ("country,2019,2020,2021\nChad,1,5,2\nPeru,3,4,9\n", POINTS, "classes", 3),
        ("kind,x,y\na,1,0.5\nb,2,1.5\na,3,2.25\n", CLASSES, "classes", 2),
        ("x,y,grade\n1,2,poor\n2,3,good\n3,1,average\n", CLASSES, "classes", 2),
        ("".join(f"{n},{n * n % 7}\n" for n in range(12)), POINTS, "points", 2),
        ("level\n1,5\n2,25\n0,5\n", VALUES, "values", 1),
        ("400,410,class\n0.5,0.25,a\n0.75,0.5,b\n", CLASSES, "classes", 2),
    ],
)
def test_the_guess_suits_the_lab(content, tasks, task, width):
    data = load(content, tasks)
    assert (data.task, len(data.features)) == (task, width)
    assert len(data) == content.count("\n") - any(map(str.isalpha, content))


def test_a_label_that_only_colors_costs_no_row():
    data = load(with_row("1,2,"), POINTS)
    assert (len(data), data.labels) == (7, ("Adélie", "Gentoo", "no label"))


def test_two_labels_are_signs_to_a_lab_that_fits_values():
    data = load(text(), VALUES)
    assert data.d.tolist() == [-1, 1] * 3
    assert "Gentoo is +1" in data.note


@pytest.mark.parametrize(
    "content",
    [
        "2.5,30\n4.5,10\n",
        "a,b\n2.5,30\n4.5,10\n",
        "MASS;other;Length\n30;1;2,5\n10;7;4,5\n",
        "8,2.5,30\n9,4.5,10\n",
        "8,2.5,30,Gentoo\n9,4.5,10,\n",
        "2.5,30,Gentoo\n4.5,10,Gentoo\n",
    ],
)
def test_inputs_are_found_with_or_without_header_and_target(content):
    trained = read_table(text(header=["id", *HEADER], rows=NUMBERED).encode())
    training = Training(4, guess_choice(trained, CLASSES))
    assert inputs_of(read_table(content.encode()), HEADER[:2], training).tolist() == [[2.5, 30], [4.5, 10]]


@pytest.mark.parametrize(("content", "message"), [("length,x\n1,2\n", "no column “mass”"), ("1\n2\n", "takes 2")])
def test_inputs_that_do_not_fit_are_refused(content, message):
    with pytest.raises(InputError, match=message):
        inputs_of(read_table(content.encode()), HEADER[:2])


def test_a_long_table_keeps_its_row_numbers_and_a_late_accent():
    rows = [[n / 8, n % 11, "a"] for n in range(30_000)]
    data = load(text(rows=[*rows, [1, 2, "née"], ["", 2, "a"]]))
    assert (data.labels, data.x[:-1, 0].tolist()) == (("a", "née"), [row[0] for row in rows])
    assert "row 30,003" in data.note


def test_limits_are_refusals(monkeypatch):
    with pytest.raises(InputError, match="limit of 200,000 rows"):
        read_table(b"1,2\n" * 200_100)
    monkeypatch.setattr(table, "MOST_CELLS", 17)
    with pytest.raises(InputError, match="limit of 17 cells"):
        load(text())


def test_a_workbook_that_unpacks_too_large_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(workbook, "MOST_UNPACKED_BYTES", 2**20)
    file = io.BytesIO(xlsx([HEADER, *ROWS]))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(3 * 2**20))
    with pytest.raises(InputError, match="unpacks to 3 MB; the limit is 1 MB"):
        load(file.getvalue())


def test_a_stray_cell_in_the_far_corner_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match="limit"):
        load(file.getvalue())


@given(
    st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 2, st.sampled_from(["a b", 'say "x"', "p,q;r"])), max_size=20),
    st.sampled_from(",;\t| "),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
@settings(max_examples=100)
def test_any_written_table_reads_back_exactly(rows, separator, comma, header, encoding):
    rows = [(0.5, 2.25, "a"), *rows, (1.5, 0.75, "a")]
    writer = csv.writer(file := io.StringIO(), delimiter=separator)
    writer.writerows([HEADER] * header)
    writer.writerows([*(repr(x).replace(".", "," if comma else ".") for x in row[:2]), row[2]] for row in rows)
    data = load(file.getvalue().encode(encoding))
    assert [(*x, data.labels[int(d)]) for x, d in zip(data.x.tolist(), data.d, strict=True)] == rows


PIECES = [*',,;\t \n\n\n"#.-%|', "1", "2", "0", "1,234", "1.5", "a", "id", "NA", "yes", "Total", "label", "²", "\0"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from([CLASSES, VALUES, EITHER, POINTS]))
@settings(max_examples=300)
def test_any_text_gives_finite_data_or_a_refusal(content, tasks):
    with contextlib.suppress(InputError):
        data = load(content, tasks)
        assert np.isfinite(data.x).all()
        assert len(data.features) == data.x.shape[1]


@pytest.mark.parametrize("module", [numerals, table])
def test_the_examples_run(module):
    assert doctest.testmod(module).failed == 0
