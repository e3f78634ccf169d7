"""The rows of one sheet of a spreadsheet file, which `workbook_process` unpacks."""

import io
import subprocess
import sys
import threading
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from subprocess import DEVNULL, PIPE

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
    lines = _unpacked(workbook_process.request(sheet, content))
    answer = from_json(next(lines))
    if "refusal" in answer:
        raise InputError(answer["refusal"])
    return Source(_rows(lines), sheet=answer["sheet"], sheets=tuple(answer["sheets"]))


def _unpacked(request: bytes) -> Iterator[bytes]:
    """The other process's lines as they come, so that they are parsed while it writes the next."""
    command = [sys.executable, "-P", workbook_process.__file__, str(MOST_CELLS)]
    with subprocess.Popen(command, 2**20, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, pipesize=2**20) as child:
        assert child.stdin
        assert child.stdout
        deadline = threading.Timer(_MOST_SECONDS, child.kill)
        deadline.start()
        try:
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(request)
            yield from (line for line in child.stdout if line.endswith(b"\n"))
            if not child.wait():
                return
            if deadline.finished.is_set():
                raise InputError(f"That workbook took more than {_MOST_SECONDS} seconds to open. Save it as CSV.")
            raise InputError(
                f"That workbook spans more than the limit of {MOST_CELLS:,} cells, or is damaged. "
                "Delete any stray cells far from the table, or save it as CSV."
            )
        finally:
            deadline.cancel()
            child.kill()


def _rows(lines: Iterator[bytes]) -> Iterator[Row]:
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
