"""A user's table: upload it, try choices of columns on it, and then use it."""

import asyncio
import secrets
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated, Literal, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import Field

from chalknet.data.dataset import Dataset, Task
from chalknet.data.tables.choice import Choice, dataset_of
from chalknet.data.tables.column import Kind, tidy
from chalknet.data.tables.guess import guess_choice, identifiers
from chalknet.data.tables.source import MOST_BYTES, Format, Separator
from chalknet.data.tables.table import MOST_COLUMNS, Table, check_file_size, read_table
from chalknet.errors import InputError
from chalknet.labs.edits import Message
from chalknet.labs.lab import AnyLab
from chalknet.rooms.room import Room
from chalknet.web.access import OwnRoom, read_upload

T = TypeVar("T")

MOST_KEPT_BYTES = 500 * 2**20
MOST_ARRIVING_BYTES = 2 * MOST_BYTES
SECONDS_KEPT = 15 * 60
_ROWS_SHOWN = 8


class TableChoice(Message):
    """Columns by their places. A task that is None is guessed."""

    features: tuple[int, ...] = Field(max_length=MOST_COLUMNS)
    target: int | None
    task: Literal["classes", "values"] | None = None
    skip_unreadable: bool = False


@dataclass(frozen=True)
class TableOutcome:
    """What a choice would give, or the `problem` with it."""

    task: Task
    problem: str = ""
    count: int = 0
    labels: tuple[str, ...] = ()
    note: str = ""


@dataclass(frozen=True)
class TableColumn:
    name: str
    kind: Kind
    identifier: bool
    cells: list[str]


@dataclass(frozen=True)
class TablePreview:
    token: str
    count: int
    rows: list[int]
    """The numbers in the file of the rows that are shown."""
    columns: list[TableColumn]
    header: bool
    separator: Separator | None
    sheet: str | None
    sheets: tuple[str, ...]
    tasks: tuple[Task, ...]
    features: tuple[int, ...]
    target: int | None
    outcome: TableOutcome


class Shelf:
    """Tables between upload and use: one a room, for a while, the oldest going first. Only the event loop calls it."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[str, Table, int]] = {}
        self._arriving = 0

    def put(self, room: str, token: str, table: Table) -> None:
        self._kept.pop(room, None)
        self._kept[room] = token, table, table.size
        while len(self._kept) > 1 and sum(size for _, _, size in self._kept.values()) > MOST_KEPT_BYTES:
            del self._kept[next(iter(self._kept))]
        asyncio.get_running_loop().call_later(SECONDS_KEPT, self.drop, room, token)

    def get(self, room: str, token: str) -> Table:
        if room not in self._kept or self._kept[room][0] != token:
            raise HTTPException(410, "The server no longer has that table. Choose the file again.")
        return self._kept[room][1]

    def drop(self, room: str, token: str) -> None:
        if room in self._kept and self._kept[room][0] == token:
            del self._kept[room]

    @contextmanager
    def receiving(self, size: int) -> Iterator[None]:
        if self._arriving + size > MOST_ARRIVING_BYTES:
            raise HTTPException(503, "The server is reading other large tables. Try again in a moment.")
        self._arriving += size
        try:
            yield
        finally:
            self._arriving -= size


router = APIRouter(prefix="/api/tables")
PAGE_TYPES = (TablePreview, TableOutcome, TableChoice, Format)

_shelf = Shelf()
_readers = ThreadPoolExecutor(2, "tables")


@router.post("")
async def upload(request: Request, room: OwnRoom, written: Annotated[Format, Depends()]) -> TablePreview:
    size = int(request.headers.get("content-length", MOST_BYTES))
    check_file_size(size)
    lab = await _lab_of(room)
    with _shelf.receiving(size):
        content = await read_upload(request, MOST_BYTES)
        table = await _aside(lambda: read_table(content, written))
        preview = await _aside(lambda: _preview(table, lab))
    _shelf.put(room.key, preview.token, table)
    return preview


@router.post("/{token}/check")
async def check(token: str, chosen: TableChoice, room: OwnRoom) -> TableOutcome:
    table, lab = _shelf.get(room.key, token), await _lab_of(room)
    return await _aside(lambda: _outcome(table, _choice(table, chosen, lab.tasks), lab))


@router.post("/{token}/use", status_code=204)
async def use(token: str, chosen: TableChoice, room: OwnRoom) -> None:
    table, lab = _shelf.get(room.key, token), await _lab_of(room)
    data = await _aside(lambda: _dataset(table, _choice(table, chosen, lab.tasks), lab))
    await room.change(lambda session: session.use_data(data))
    _shelf.drop(room.key, token)


@router.post("/{token}/forget", status_code=204)
async def forget(token: str, room: OwnRoom) -> None:
    _shelf.drop(room.key, token)


async def _aside(work: Callable[[], T]) -> T:
    """Neither the event loop nor the scheduler waits for a table."""
    return await asyncio.get_running_loop().run_in_executor(_readers, work)


async def _lab_of(room: Room) -> type[AnyLab]:
    lab = await room.read(lambda session: type(session.lab))
    if not lab.tasks:
        raise InputError("This lab reads no data. Open another, and try again.")
    return lab


def _choice(table: Table, chosen: TableChoice, tasks: Sequence[Task]) -> Choice:
    choice = Choice(tuple(sorted(chosen.features)), chosen.target, "points", chosen.skip_unreadable)
    if chosen.target not in range(len(table.columns)):
        return choice
    return replace(choice, task=chosen.task or guess_choice(table, tasks, target=chosen.target, features=()).task)


def _dataset(table: Table, choice: Choice, lab: type[AnyLab]) -> Dataset:
    if not len(table):
        raise InputError("The table has a header but no rows.")
    data = dataset_of(table, choice, lab.tasks)
    lab.check(data)
    return data


def _outcome(table: Table, choice: Choice, lab: type[AnyLab]) -> TableOutcome:
    try:
        data = _dataset(table, choice, lab)
    except InputError as error:
        return TableOutcome(choice.task, str(error))
    return TableOutcome(data.task, "", len(data), data.labels, data.note)


def _preview(table: Table, lab: type[AnyLab]) -> TablePreview:
    guess, counters = guess_choice(table, lab.tasks, by_name=True), identifiers(table)
    columns = [
        TableColumn(column.name, column.kind, place in counters, list(map(tidy, islice(column.cells(), _ROWS_SHOWN))))
        for place, column in enumerate(table.columns)
    ]
    return TablePreview(
        secrets.token_urlsafe(9), len(table), table.rows[:_ROWS_SHOWN].tolist(), columns, table.header,
        table.separator, table.sheet, table.sheets, lab.tasks, guess.features, guess.target,
        _outcome(table, guess, lab),
    )  # fmt: skip
