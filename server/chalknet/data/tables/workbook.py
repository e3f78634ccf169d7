"""The rows of one sheet of a spreadsheet file, which `workbook_process` unpacks."""

import io
import subprocess
import sys
import zipfile
from collections.abc import Iterator

from pydantic_core import from_json

from chalknet.data.dataset import MOST_CELLS
from chalknet.data.tables import workbook_process
from chalknet.data.tables.source import Row, Source
from chalknet.errors import InputError

MOST_UNPACKED_BYTES = 400 * 2**20
_MOST_SECONDS = 60
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def workbook_source(content: bytes, sheet: str | None) -> Source:
    if content.startswith(_ZIP):
        _check_unpacked_size(content)
    command = [sys.executable, "-P", workbook_process.__file__, str(MOST_CELLS)]
    request = workbook_process.request(sheet, content)
    try:
        finished = subprocess.run(command, input=request, capture_output=True, timeout=_MOST_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise InputError(f"That workbook took more than {_MOST_SECONDS} seconds to open. Save it as CSV.") from None
    if finished.returncode:
        raise InputError(
            f"That workbook spans more than the limit of {MOST_CELLS:,} cells, or is damaged. "
            "Delete any stray cells far from the table, or save it as CSV."
        )
    lines = io.BytesIO(finished.stdout)
    answer = from_json(lines.readline())
    if "refusal" in answer:
        raise InputError(answer["refusal"])
    return Source(_rows(lines), sheet=answer["sheet"], sheets=tuple(answer["sheets"]))


def _rows(lines: io.BytesIO) -> Iterator[Row]:
    for line in lines:
        row = from_json(line)
        yield [str(cell).upper() if isinstance(cell, bool) else cell for cell in row] if _has_flags(line) else row


def _has_flags(line: bytes) -> bool:
    return b"true" in line or b"false" in line


def _check_unpacked_size(content: bytes) -> None:
    try:
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise InputError(workbook_process.DAMAGED) from None
    if size > MOST_UNPACKED_BYTES:
        raise InputError(
            f"That workbook unpacks to {size // 2**20:,} MB; the limit is {MOST_UNPACKED_BYTES // 2**20} MB."
        )
