"""Rooms on disk, in SQLite. One thread does all the reading and writing, in the order that it was asked for."""

import asyncio
import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")
Tier = Literal["host", "visitor", "sandbox"]
Kind = Literal["section", "student", "point", "poll", "answer"]
Records = dict[str, list[str]]
"""The JSON of one section's records, by kind."""

MIGRATIONS = (
    """
    CREATE TABLE rooms (
        key TEXT PRIMARY KEY, tier TEXT NOT NULL, code TEXT, saved REAL NOT NULL, pages TEXT NOT NULL,
        scene BLOB NOT NULL);
    CREATE INDEX rooms_by_code ON rooms (code);
    CREATE TABLE records (code TEXT, kind TEXT, name TEXT, body TEXT NOT NULL, PRIMARY KEY (code, kind, name));
    CREATE TABLE archives (code TEXT PRIMARY KEY, room TEXT NOT NULL, ended REAL NOT NULL, scene BLOB NOT NULL);
    """,
)
"""The file's `user_version` counts those that it has had. Add to the end, and never edit one."""

DAYS_KEPT: dict[Tier, int] = {"host": 180, "visitor": 14, "sandbox": 1}
MOST_BYTES_KEPT: dict[Tier, int] = {"host": 2**30, "visitor": 2**29, "sandbox": 2**28}
RETRY_SECONDS = 2.0
_PRUNE_SECONDS = 600


class SavedRoom(NamedTuple):
    key: str
    tier: Tier
    code: str | None
    pages: str
    """JSON: the last request of each page that the scene includes."""
    scene: bytes


class Store:
    """Nothing here raises for want of a disk. A write says whether it worked, and `problem` says why not."""

    def __init__(self, file: Path) -> None:
        self.problem = ""
        self._file = file
        self._thread = ThreadPoolExecutor(1, "chalknet-store")
        self._connection: sqlite3.Connection | None = None
        self._backlog: dict[tuple[str, str, str], str | None] = {}
        self._backlog_lock = threading.Lock()
        self._retry_at = self._prune_at = 0.0

    def put(self, code: str, kind: Kind, name: object, body: str | None) -> None:
        """From any thread. It reaches the disk with the next write that works. None deletes the record."""
        with self._backlog_lock:
            self._backlog[code, kind, str(name)] = body

    async def commit(self) -> bool:
        return await self._aside(self._write)

    async def save(self, room: SavedRoom) -> bool:
        statement = "REPLACE INTO rooms (key, tier, code, pages, scene, saved) VALUES (?, ?, ?, ?, ?, ?)"
        return await self._aside(lambda: self._write(statement, *room, time.time()))

    async def archive(self, code: str, room: str, scene: bytes) -> bool:
        statement = "REPLACE INTO archives VALUES (?, ?, ?, ?)"
        return await self._aside(lambda: self._write(statement, code, room, time.time(), scene))

    async def forget(self, key: str) -> None:
        await self._aside(lambda: self._write("DELETE FROM rooms WHERE key = ?", key))

    async def room(self, key: str) -> SavedRoom | None:
        rows = await self._read("SELECT key, tier, code, pages, scene FROM rooms WHERE key = ?", key)
        return SavedRoom(*rows[0]) if rows else None

    async def key_of(self, code: str) -> str | None:
        rows = await self._read("SELECT key FROM rooms WHERE code = ?", code)
        return rows[0][0] if rows else None

    async def records(self, code: str) -> Records:
        await self.commit()
        found: Records = {}
        for kind, body in await self._read("SELECT kind, body FROM records WHERE code = ? ORDER BY rowid", code):
            found.setdefault(kind, []).append(body)
        return found

    async def archives(self, room: str) -> dict[str, float]:
        """When each of the room's earlier sections ended, by code."""
        return dict(await self._read("SELECT code, ended FROM archives WHERE room = ? ORDER BY ended DESC", room))

    async def archived_scene(self, room: str, code: str) -> bytes | None:
        rows = await self._read("SELECT scene FROM archives WHERE room = ? AND code = ?", room, code)
        return rows[0][0] if rows else None

    async def close(self) -> None:
        await self.commit()
        if self._connection:
            await self._aside(self._connection.close)
        self._thread.shutdown()

    async def _aside(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work))

    async def _read(self, query: str, *values: object) -> list[Any]:
        def read() -> list[Any]:
            try:
                return self._open().execute(query, values).fetchall()
            except (sqlite3.Error, OSError) as error:
                self._report(error)
                return []

        return await self._aside(read)

    def _write(self, statement: str = "", *values: object) -> bool:
        """The backlog goes in the same transaction, so a scene never holds a point whose record is missing."""
        if not statement and (not self._backlog or time.monotonic() < self._retry_at):
            return not self._backlog
        with self._backlog_lock:
            taken, self._backlog = self._backlog, {}
        try:
            with self._open() as database:
                for key, body in taken.items():
                    if body is None:
                        database.execute("DELETE FROM records WHERE code = ? AND kind = ? AND name = ?", key)
                    else:
                        database.execute("REPLACE INTO records VALUES (?, ?, ?, ?)", (*key, body))
                if statement:
                    database.execute(statement, values)
                    self._prune(database)
        except (sqlite3.Error, OSError) as error:
            with self._backlog_lock:
                self._backlog = taken | self._backlog
            self._report(error)
            return False
        self.problem, self._retry_at = "", 0.0
        return True

    def _report(self, error: Exception) -> None:
        if not self.problem:
            log.warning("Cannot save to %s: %s", self._file, error)
        cause = error.strerror if isinstance(error, OSError) else error
        self.problem = f"The server cannot save ({cause}). Is its disk full? Work goes on, but a restart would lose it."
        self._retry_at = time.monotonic() + RETRY_SECONDS

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            # It holds the presenters' keys.
            self._file.touch(0o600)
            database = sqlite3.connect(self._file, timeout=2)
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > len(MIGRATIONS):
                raise sqlite3.DatabaseError("its file of rooms is from a newer chalknet")
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16000000;")
            for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
                database.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
            self._connection = database
        return self._connection

    def _prune(self, database: sqlite3.Connection) -> None:
        """Drops what is too old, and then the oldest of a tier that is over its size. Classes go last."""
        if time.monotonic() < self._prune_at:
            return
        self._prune_at = time.monotonic() + _PRUNE_SECONDS
        for tier, days in DAYS_KEPT.items():
            database.execute(
                """DELETE FROM rooms WHERE key IN (SELECT key FROM (
                    SELECT key, saved, sum(length(scene)) OVER (ORDER BY code IS NULL, saved DESC) AS total
                    FROM rooms WHERE tier = ?) WHERE saved < ? OR total > ?)""",
                (tier, time.time() - 86_400 * days, MOST_BYTES_KEPT[tier]),
            )
        database.execute("DELETE FROM archives WHERE ended < ?", (time.time() - 86_400 * DAYS_KEPT["host"],))
        database.execute(
            """DELETE FROM records WHERE code IN (
                SELECT code FROM records WHERE kind = 'section' AND json_extract(body, '$.started') < ?
                EXCEPT SELECT code FROM rooms EXCEPT SELECT code FROM archives)""",
            (time.time() - 86_400,),
        )
