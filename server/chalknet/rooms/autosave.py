"""Saves a room soon after it changes, and does nothing while it does not."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from chalknet.engine.scene import save_scene
from chalknet.engine.undo import Moment
from chalknet.rooms.store import RETRY_SECONDS, SavedRoom, Store, Tier

log = logging.getLogger(__name__)

_HOST_SECONDS = (0.3, 3.0)
_GUEST_SECONDS = (2.0, 20.0)
"""Between saves while paused, and while playing."""
_SHARE_OF_TIME = 0.02


@dataclass(frozen=True)
class Snapshot:
    key: str
    tier: Tier
    code: str | None
    pages: dict[str, int]
    moment: Moment
    speed: float | None

    def saved(self) -> SavedRoom:
        scene = save_scene(self.moment, self.speed).model_dump_json().encode()
        return SavedRoom(self.key, self.tier, self.code, json.dumps(self.pages), scene)


class Autosave:
    def __init__(
        self,
        store: Store,
        loop: asyncio.AbstractEventLoop,
        snapshot: Callable[[], Awaitable[Snapshot]],
        report: Callable[[str], None],
    ) -> None:
        """`report` hears when saving starts to fail, and an empty string when it works again."""
        self.guest = self.playing = False
        self.problem = ""
        self._store, self._loop, self._snapshot, self._report = store, loop, snapshot, report
        self._dirty = self._closed = False
        self._lock = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self._saved_at, self._rest = time.monotonic(), 0.0

    @property
    def up_to_date(self) -> bool:
        return not (self._dirty or self._lock.locked())

    def touch(self) -> None:
        """From any thread."""
        if not (self._dirty or self._closed):
            self._dirty = True
            self._loop.call_soon_threadsafe(self._start)

    async def now(self) -> None:
        async with self._lock:
            self._dirty = False
            room, seconds = await asyncio.to_thread(_timed, await self._snapshot())
            worked = self._closed or await self._store.save(room)
            self._saved_at, self._rest = time.monotonic(), seconds / _SHARE_OF_TIME + (0 if worked else RETRY_SECONDS)
            if not worked:
                self.touch()
            if worked == bool(self.problem):
                self.problem = "" if worked else self._store.problem
                self._report(self.problem)

    def close(self) -> None:
        self._closed, self._dirty = True, False

    def _start(self) -> None:
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        while self._dirty:
            paused, playing = _GUEST_SECONDS if self.guest else _HOST_SECONDS
            await asyncio.sleep(paused)
            if self._dirty and time.monotonic() - self._saved_at > max(self._rest, playing * self.playing):
                try:
                    await self.now()
                except Exception:
                    log.exception("A room could not be saved")


def _timed(snapshot: Snapshot) -> tuple[SavedRoom, float]:
    began = time.thread_time()
    return snapshot.saved(), time.thread_time() - began
