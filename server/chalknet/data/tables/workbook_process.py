"""Unpacks a workbook, in a process of its own.

calamine allocates the whole rectangle around a sheet's cells, and aborts if it cannot. One stray cell far
from the table asks for gigabytes, which must not end the server.

It reads a `request` on standard input, and writes lines of JSON: which sheet it chose, and then each row.
"""

import contextlib
import io
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice

from pydantic_core import from_json, to_json

DAMAGED = "That file is not a workbook that can be read: it is damaged, locked by a password, or of another kind."
_MOST_MEMORY = 2 * 2**30


def request(sheet: str | None, content: bytes) -> bytes:
    return to_json(sheet) + b"\n" + content


def _answer(wanted: str | None, content: bytes, most_cells: int) -> Iterator[object]:
    from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def holds_a_table(sheet: CalamineSheet) -> bool:
        rows = islice(sheet.iter_rows(), sheet.start[0], sheet.start[0] + 50) if sheet.start else []
        cells = [str(cell) for row in rows for cell in row if cell != ""]
        return 3 * sum(cell[-1].isdigit() and not cell[0].isalpha() for cell in cells) >= max(len(cells), 7)

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)]
    matching = [name for name in names if wanted is None or name.casefold() == wanted.casefold()]
    if not matching:
        yield {"refusal": f"There is no sheet “{wanted}”. There are: {', '.join(names)[:300]}." if wanted else DAMAGED}
        return
    sheet = next(filter(holds_a_table, map(load, matching)), None) or max(
        map(load, matching), key=lambda sheet: sheet.height * sheet.width
    )
    if (cells := sheet.height * sheet.width) > most_cells:
        yield {"refusal": f"The sheet “{sheet.name}” spans {cells:,} cells; the limit is {most_cells:,}."}
        return
    yield {"sheet": sheet.name, "sheets": names}
    if sheet.start:
        yield from sheet.iter_rows()


def main() -> None:
    if sys.platform != "win32":
        import resource

        # macOS and some containers refuse the limit.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    from python_calamine import CalamineError

    wanted, content = from_json(sys.stdin.buffer.readline()), sys.stdin.buffer.read()
    try:
        sys.stdout.buffer.writelines(to_json(line) + b"\n" for line in _answer(wanted, content, int(sys.argv[1])))
    except CalamineError as error:
        if "limit" in str(error):
            raise
        sys.stdout.buffer.write(to_json({"refusal": DAMAGED}) + b"\n")


if __name__ == "__main__":
    main()
