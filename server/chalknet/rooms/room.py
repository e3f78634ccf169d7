"""A room: one session and those who watch it. A solo visitor is a room of one."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol, TypeVar

from chalknet.engine.commands import AddRun, Command, OpenLab
from chalknet.engine.player import Player
from chalknet.engine.scheduler import Scheduler
from chalknet.engine.screen import Screen
from chalknet.engine.session import Session
from chalknet.engine.warm import is_prepared, prepare
from chalknet.labs.catalog import find_lab
from chalknet.labs.lab import AnyLab
from chalknet.rooms.polls import Question

T = TypeVar("T")

_MOST_PAGES_REMEMBERED = 2_000


class Watcher(Protocol):
    """One connected page. `offer` and `tell` may be called from any thread."""

    page: str

    @property
    def ready(self) -> bool: ...

    def offer(self, screen: Screen, confirmed: int) -> None: ...

    def tell(self, kind: str, message: str) -> None: ...


class Room:
    def __init__(self, key: str, session: Session, scheduler: Scheduler) -> None:
        self.key = key
        self.player = Player(session, self)
        self.watchers: tuple[Watcher, ...] = ()
        self.last_seen = time.monotonic()
        self._scheduler = scheduler
        self._confirmed: dict[str, int] = {}
        scheduler.add(self.player)

    @property
    def present(self) -> bool:
        return bool(self.watchers)

    @property
    def ready(self) -> bool:
        return any(watcher.ready for watcher in self.watchers)

    def show(self, screen: Screen) -> None:
        for watcher in self.watchers:
            watcher.offer(screen, self._confirmed.get(watcher.page, 0))

    def fault(self, message: str) -> None:
        for watcher in self.watchers:
            watcher.tell("error", message)

    def join(self, watcher: Watcher) -> None:
        self.watchers = (*self.watchers, watcher)
        self._scheduler.submit(self.player.refresh)

    def leave(self, watcher: Watcher) -> None:
        self.watchers = tuple(other for other in self.watchers if other is not watcher)
        self.last_seen = time.monotonic()

    def wake(self) -> None:
        self._scheduler.wake()

    def close(self) -> None:
        self._scheduler.remove(self.player)

    async def read(self, function: Callable[[Session], T]) -> T:
        """Runs `function` on the scheduler's thread, the only one that may touch the session."""
        return await asyncio.wrap_future(self._scheduler.submit(lambda: function(self.player.session)))

    async def change(self, function: Callable[[Session], T]) -> T:
        def changing(session: Session) -> T:
            try:
                return function(session)
            finally:
                self.player.refresh()

        return await self.read(changing)

    async def ask(self, question: Question) -> None:
        """Puts `question` to the class, if there is one."""

    async def reveal(self) -> None:
        """Shows the class its answers."""

    async def close_question(self) -> None:
        """Takes the question off every screen."""

    async def command(self, watcher: Watcher, number: int, command: Command, gesture: str | None) -> None:
        """A page numbers its commands, so that one sent again after a lost connection is not done twice."""
        if isinstance(command, OpenLab | AddRun):
            await prepared(find_lab(command.lab), watcher)

        def once(session: Session) -> None:
            last = self._confirmed.pop(watcher.page, 0)
            self._confirmed[watcher.page] = max(last, number)
            if len(self._confirmed) > _MOST_PAGES_REMEMBERED:
                del self._confirmed[next(iter(self._confirmed))]
            if number > last:
                session.apply(command, gesture and f"{watcher.page} {gesture}")

        await self.change(once)


async def prepared(lab_type: type[AnyLab], watcher: Watcher | None = None) -> None:
    if not is_prepared(lab_type):
        if watcher:
            watcher.tell("preparing", f"Preparing {lab_type.title}…")
        await asyncio.to_thread(prepare, lab_type)
