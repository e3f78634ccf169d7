"""A lab page's websocket: its commands in, the newest frame out, and never more than it can paint."""

import asyncio
import logging
from collections import deque
from collections.abc import Set

from fastapi import WebSocket
from pydantic import ValidationError

from chalknet.engine.screen import Screen
from chalknet.engine.session import Session
from chalknet.errors import InputError, explain
from chalknet.labs.catalog import find_lab
from chalknet.rooms.limits import Allowance
from chalknet.rooms.registry import Registry
from chalknet.rooms.room import NoticeKind, Room, prepared
from chalknet.rooms.store import Tier
from chalknet.web.frames import Frame, encode
from chalknet.web.link import Link
from chalknet.web.protocol import Ack, ClassNews, ClassState, Hello, Notice, Request, Welcome, from_page

log = logging.getLogger(__name__)

MOST_UNACKNOWLEDGED = 2
"""And one more for the answer to a request, which should not wait behind routine frames."""
MOST_GUEST_PAGES = 4

_latest: tuple[Screen, Frame] | None = None


def _frame_of(screen: Screen, earlier: Frame | None) -> Frame:
    """A room offers one screen to each of its watchers in turn, and it is encoded for the first."""
    global _latest
    if _latest is None or _latest[0] is not screen:
        _latest = screen, encode(screen, earlier.layers if earlier else None)
    return _latest[1]


class Connection(Link):
    def __init__(self, socket: WebSocket, registry: Registry, build: str, tier: Tier | None) -> None:
        """`tier` is the kind of room that it may open if it has none to return to."""
        super().__init__(socket)
        self.page = ""
        self._registry, self._build, self._tier = registry, build, tier
        self._room: Room | None = None
        self._newest: deque[tuple[Frame, int]] = deque(maxlen=1)
        self._offered: Frame | None = None
        self._held: Set[int] = frozenset()
        self._unacknowledged = 0
        self._asked = self._answered = 0
        self._class_changed = False
        self._guest_messages = Allowance(rate=200, burst=400)

    @property
    def ready(self) -> bool:
        return self._unacknowledged + len(self._newest) < self._window

    @property
    def _window(self) -> int:
        return MOST_UNACKNOWLEDGED + (self._asked > self._answered)

    def offer(self, screen: Screen, confirmed: int) -> None:
        self._offered = _frame_of(screen, self._offered)
        self._newest.append((self._offered, confirmed))
        self._loop.call_soon_threadsafe(self._news.set)

    def tell(self, kind: NoticeKind, message: str, number: int | None = None) -> None:
        self._messages.append(Notice(kind=kind, message=message, number=number))
        self._loop.call_soon_threadsafe(self._news.set)

    def class_changed(self) -> None:
        self._class_changed = True
        self._news.set()

    async def _take(self, text: str) -> None:
        number = None
        try:
            message = from_page.validate_json(text)
            number = message.number if isinstance(message, Request) else None
            await self._obey(message)
        except (ValidationError, InputError) as error:
            self.tell("error", explain(error), number)
        except Exception:
            log.exception("A command failed")
            self.tell("error", "That did not work, because of a fault in chalknet. Nothing was changed.", number)
        if (self._room is None or self._room.player.guest) and (wait := self._guest_messages.borrow(1)):
            await asyncio.sleep(wait)

    async def _obey(self, message: Hello | Request | Ack) -> None:
        if isinstance(message, Hello) != (self._room is None):
            raise InputError("A connection begins with one hello.")
        if isinstance(message, Hello):
            await self._enter(message)
        elif isinstance(message, Ack) and self._room:
            self._unacknowledged = max(0, self._unacknowledged - message.frames)
            if self._newest:
                self._news.set()
            self._room.scheduler.wake()
        elif isinstance(message, Request) and self._room:
            self._asked = message.number
            await self._room.command(self, message.number, message.command, message.gesture)

    async def _enter(self, hello: Hello) -> None:
        self._hello_deadline.cancel()
        try:
            room = await self._registry.find(hello.key) or await self._open(hello.lab)
        finally:
            # A page that was turned away tries again when this closes the connection.
            self._hello_deadline = self._loop.call_later(10, self.hang_up)
        if room is None:
            self.tell("refused", "This server only lets visitors join a class.")
            self.hang_up()
            return
        self._hello_deadline.cancel()
        if room.player.guest and len(room.watchers) >= MOST_GUEST_PAGES:
            room.watchers[0].hang_up()
        self.page, self._room = hello.page, room
        self._post(Welcome(key=room.key, build=self._build, tier=room.tier, classroom=ClassState.of(room)))
        room.join(self, hello.confirmed)

    async def _open(self, lab: str) -> Room | None:
        if self._tier is None:
            return None
        lab_type = find_lab(lab)
        await prepared(lab_type, self)
        return self._registry.open(await asyncio.to_thread(lambda: Session(lab_type.start())), self._tier)

    async def _send_news(self) -> None:
        if self._newest and self._unacknowledged < self._window:
            self._unacknowledged += 1
            frame, confirmed = self._newest.pop()
            self._answered = confirmed
            message, self._held = frame.message(self._held, confirmed), frame.layers.keys()
            await self._socket.send_bytes(message)
        if self._class_changed and self._room:
            self._class_changed = False
            await self._socket.send_text(ClassNews(state=ClassState.of(self._room)).model_dump_json())

    def _leave(self) -> None:
        if self._room:
            self._room.leave(self)
