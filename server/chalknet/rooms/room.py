"""A room: one session and those who watch it. A solo visitor is a room of one."""

import asyncio
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import Literal, Protocol, TypeVar

from chalknet.engine.commands import AddRun, Command, OpenLab
from chalknet.engine.player import Player
from chalknet.engine.scheduler import Scheduler
from chalknet.engine.screen import Screen
from chalknet.engine.session import Session
from chalknet.engine.warm import is_prepared, prepare
from chalknet.labs.catalog import find_lab
from chalknet.labs.lab import AnyLab
from chalknet.rooms.autosave import Autosave, Snapshot
from chalknet.rooms.classroom import Classroom
from chalknet.rooms.limits import Allowance
from chalknet.rooms.polls import Question
from chalknet.rooms.sandboxes import size_of, trim
from chalknet.rooms.store import Store, Tier

T = TypeVar("T")
NoticeKind = Literal["error", "preparing", "news", "refused"]

_MOST_PAGES_REMEMBERED = 200
_CLASS_NEWS_SECONDS = 0.15
_GUEST_COMMAND_SHARE = 0.15
"""Commands do not queue with the turns, so a guest's are held to this share of the scheduler's time."""


class Watcher(Protocol):
    """One connected page that holds the room's key. `offer` and `tell` may be called from any thread."""

    page: str

    @property
    def ready(self) -> bool: ...

    def offer(self, screen: Screen, confirmed: int) -> None: ...

    def tell(self, kind: NoticeKind, message: str) -> None: ...

    def class_changed(self) -> None: ...

    def hang_up(self) -> None: ...


class Room:
    def __init__(
        self, key: str, tier: Tier, session: Session, scheduler: Scheduler, store: Store,
        loop: asyncio.AbstractEventLoop, vacated: Callable[["Room"], None],
    ) -> None:  # fmt: skip
        self.key = key
        self.scheduler = scheduler
        self.player = Player(session, self)
        self.autosave = Autosave(store, loop, self.snapshot, self._report_saving)
        self.watchers: tuple[Watcher, ...] = ()
        self.classroom: Classroom | None = None
        self.confirmed: dict[str, int] = {}
        self.last_seen = time.monotonic()
        self.version = 0
        """Rises whenever the picture may have changed."""
        self.size = size_of(session)
        """In bytes, as of the last save."""
        self.guest_calls = Allowance(rate=3, burst=30)
        """HTTP calls, some of which cost a worker thread seconds."""
        self._loop, self._vacated = loop, vacated
        self._class_news: asyncio.TimerHandle | None = None
        self._command_seconds = Allowance(_GUEST_COMMAND_SHARE, 0.3)
        self.set_tier(tier)

    @property
    def present(self) -> bool:
        classroom = self.classroom
        return bool(self.watchers or (classroom and classroom.seats))

    @property
    def ready(self) -> bool:
        return any(watcher.ready for watcher in self.watchers)

    @property
    def crowd(self) -> int:
        return self.scheduler.crowd

    def set_tier(self, tier: Tier) -> None:
        self.tier = tier
        self.player.guest = self.autosave.guest = tier != "host"
        self.scheduler.add(self.player)

    def stepped(self) -> None:
        if classroom := self.classroom:
            was_waiting = len(classroom.board.waiting)
            classroom.board.settle(self.player.session)
            if len(classroom.board.waiting) != was_waiting:
                self._loop.call_soon_threadsafe(self.class_changed)
        self._touch()

    def show(self, screen: Screen) -> None:
        if classroom := self.classroom:
            screen = classroom.overlay.over(screen)
        for watcher in self.watchers:
            watcher.offer(screen, self.confirmed.get(watcher.page, 0))

    def fault(self, message: str) -> None:
        for watcher in self.watchers:
            watcher.tell("error", message)

    def join(self, watcher: Watcher, confirmed: int = 0) -> None:
        """`confirmed` is the last request that the page saw done, which a room restored from disk may not know."""
        self.watchers = (*self.watchers, watcher)
        self.scheduler.submit(lambda: self._confirm(watcher.page, confirmed))
        self.redraw()
        if self.autosave.problem:
            watcher.tell("error", self.autosave.problem)

    def leave(self, watcher: Watcher) -> None:
        self.watchers = tuple(other for other in self.watchers if other is not watcher)
        self.someone_left()

    def someone_left(self) -> None:
        self.last_seen = time.monotonic()
        if not self.present:
            self._vacated(self)

    def class_changed(self) -> None:
        """Tells the presenter's pages, a few times a second at most."""

        def announce() -> None:
            self._class_news = None
            for watcher in self.watchers:
                watcher.class_changed()

        self._class_news = self._class_news or self._loop.call_later(_CLASS_NEWS_SECONDS, announce)

    def redraw(self) -> None:
        def refresh() -> None:
            self.version += 1
            self.player.refresh()

        self.scheduler.submit(refresh)

    def close(self) -> None:
        self.autosave.close()
        self.scheduler.remove(self.player)
        for watcher in self.watchers:
            watcher.hang_up()

    async def read(self, function: Callable[[Session], T]) -> T:
        """Runs `function` on the scheduler's thread, the only one that may touch the session."""
        return await asyncio.wrap_future(self.scheduler.submit(lambda: function(self.player.session)))

    async def change(
        self, function: Callable[[Session], T], command: Command | None = None, gesture: str | None = None
    ) -> T:
        """For what the room's owner does. The class's points that it removes stay removed."""

        def watched(session: Session) -> T:
            classroom = self.classroom
            with classroom.board.watching(session, command, gesture) if classroom else nullcontext():
                return function(session)

        try:
            return await self.change_for_class(watched)
        finally:
            if self.classroom:
                self.class_changed()

    async def change_for_class(self, function: Callable[[Session], T]) -> T:
        def changing(session: Session) -> T:
            try:
                return function(session)
            finally:
                self._touch()
                self.player.refresh()

        return await self.read(changing)

    async def ask(self, question: Question) -> None:
        """Puts `question` to the class, if there is one."""
        if self.classroom:
            await self.classroom.ask(question)

    async def stop_answers(self) -> None:
        """Takes no more answers, and keeps them hidden: the run is about to give the answer away."""
        if self.classroom:
            await self.classroom.stop_answers()

    async def reveal(self) -> None:
        """Shows the class its answers."""
        if self.classroom:
            await self.classroom.reveal()

    async def close_question(self) -> None:
        """Takes the question off every screen."""
        if self.classroom:
            await self.classroom.close_question()

    async def command(self, watcher: Watcher, number: int, command: Command, gesture: str | None) -> None:
        """A page numbers its commands, so that one sent again after a lost connection is not done twice."""
        if isinstance(command, OpenLab | AddRun):
            await prepared(find_lab(command.lab), watcher)
        gesture = gesture and f"{watcher.page} {gesture}"

        def once(session: Session) -> float:
            began, undos = time.thread_time(), session.undos.past[-1:]
            if self._confirm(watcher.page, number):
                session.apply(command, gesture)
            if self.player.guest and session.undos.past and not (undos and undos[0] is session.undos.past[-1]):
                trim(session)
            return time.thread_time() - began

        seconds = await self.change(once, command, gesture)
        if self.player.guest:
            await asyncio.sleep(self._command_seconds.borrow(seconds))

    async def snapshot(self) -> Snapshot:
        def take(session: Session) -> Snapshot:
            if self.player.guest:
                trim(session)
            self.size = size_of(session)
            code = classroom.section.code if (classroom := self.classroom) else None
            return Snapshot(self.key, self.tier, code, {**self.confirmed}, session.moment(), session.transport.speed)

        return await self.read(take)

    def _confirm(self, page: str, number: int) -> bool:
        """Returns whether `number` is new."""
        last = self.confirmed.pop(page, 0)
        self.confirmed[page] = max(last, number)
        if len(self.confirmed) > _MOST_PAGES_REMEMBERED:
            del self.confirmed[next(iter(self.confirmed))]
        return number > last

    def _touch(self) -> None:
        session = self.player.session
        self.version += 1
        self.autosave.playing = (session.transport.playing or session.transport.hurrying) and session.run.can_advance
        self.autosave.touch()

    def _report_saving(self, problem: str) -> None:
        for watcher in self.watchers:
            watcher.tell("error" if problem else "news", problem or "The server is saving again, and has caught up.")
        self.class_changed()


async def prepared(lab_type: type[AnyLab], watcher: Watcher | None = None) -> None:
    if not is_prepared(lab_type):
        if watcher:
            watcher.tell("preparing", f"Preparing {lab_type.title}…")
        await asyncio.to_thread(prepare, lab_type)
