"""One page's websocket: its commands in, the newest frame out, and never more than it can paint."""

import asyncio
import logging
from collections import deque
from collections.abc import Set
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from chalknet.engine.screen import Screen
from chalknet.engine.session import Session
from chalknet.errors import InputError, explain
from chalknet.labs.catalog import find_lab
from chalknet.rooms.registry import Registry
from chalknet.rooms.room import Room, prepared
from chalknet.web.frames import Frame, encode
from chalknet.web.protocol import Ack, Hello, Notice, Request, ToPage, Welcome, from_page

log = logging.getLogger(__name__)

MOST_UNACKNOWLEDGED = 2
SEND_SECONDS = 10

_latest: tuple[Screen, Frame] | None = None


def _frame_of(screen: Screen) -> Frame:
    """A room offers one screen to each of its watchers in turn, and it is encoded for the first."""
    global _latest
    if _latest is None or _latest[0] is not screen:
        _latest = screen, encode(screen)
    return _latest[1]


class Connection:
    def __init__(self, socket: WebSocket, registry: Registry, build: str) -> None:
        self.page = ""
        self._socket = socket
        self._registry = registry
        self._build = build
        self._room: Room | None = None
        self._loop = asyncio.get_running_loop()
        self._news = asyncio.Event()
        self._notices: deque[ToPage] = deque(maxlen=32)
        self._newest: deque[tuple[Frame, int]] = deque(maxlen=1)
        self._held: Set[int] = frozenset()
        self._unacknowledged = 0

    @property
    def ready(self) -> bool:
        return self._unacknowledged + len(self._newest) < MOST_UNACKNOWLEDGED

    def offer(self, screen: Screen, confirmed: int) -> None:
        self._newest.append((_frame_of(screen), confirmed))
        self._loop.call_soon_threadsafe(self._news.set)

    def tell(self, kind: Any, message: str, number: int | None = None) -> None:
        self._notices.append(Notice(kind=kind, message=message, number=number))
        self._loop.call_soon_threadsafe(self._news.set)

    async def serve(self) -> None:
        await self._socket.accept()
        tasks = [asyncio.create_task(self._receive()), asyncio.create_task(self._send())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            if self._room:
                self._room.leave(self)
            for task in tasks:
                task.cancel()

    async def _receive(self) -> None:
        while (event := await self._socket.receive())["type"] == "websocket.receive":
            number = None
            try:
                message = from_page.validate_json(event.get("text") or b"")
                number = message.number if isinstance(message, Request) else None
                await self._take(message)
            except (ValidationError, InputError) as error:
                self.tell("error", explain(error), number)
            except Exception:
                log.exception("A command failed")
                self.tell("error", "That did not work, because of a fault in chalknet. Nothing was changed.", number)

    async def _take(self, message: Hello | Request | Ack) -> None:
        if isinstance(message, Hello) != (self._room is None):
            raise InputError("A connection begins with one hello.")
        if isinstance(message, Hello):
            await self._enter(message)
        elif isinstance(message, Ack) and self._room:
            self._unacknowledged = max(0, self._unacknowledged - message.frames)
            self._news.set()
            self._room.wake()
        elif isinstance(message, Request) and self._room:
            await self._room.command(self, message.number, message.command, message.gesture)

    async def _enter(self, hello: Hello) -> None:
        room = self._registry.find(hello.key)
        if room is None:
            lab_type = find_lab(hello.lab)
            await prepared(lab_type, self)
            room = self._registry.open(await asyncio.to_thread(lambda: Session(lab_type.start())))
        self.page, self._room = hello.page, room
        self._notices.append(Welcome(key=room.key, build=self._build))
        self._news.set()
        room.join(self)

    async def _send(self) -> None:
        with suppress(WebSocketDisconnect, TimeoutError, RuntimeError):
            while await self._news.wait():
                self._news.clear()
                async with asyncio.timeout(SEND_SECONDS):
                    while self._notices:
                        await self._socket.send_text(self._notices.popleft().model_dump_json())
                    if self._newest and self._unacknowledged < MOST_UNACKNOWLEDGED:
                        self._unacknowledged += 1
                        frame, confirmed = self._newest.pop()
                        message, self._held = frame.message(self._held, confirmed), frame.layers.keys()
                        await self._socket.send_bytes(message)
