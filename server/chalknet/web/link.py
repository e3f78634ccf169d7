"""One page's websocket. It has a sender of its own, so that a slow page delays no other."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections import deque
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import BaseModel

log = logging.getLogger(__name__)

HELLO_SECONDS = 20
SEND_SECONDS = 10


class Link(ABC):
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._loop = asyncio.get_running_loop()
        self._news = asyncio.Event()
        self._messages: deque[BaseModel] = deque(maxlen=64)
        self._hanging_up = False
        self._hello_deadline = self._loop.call_later(HELLO_SECONDS, self.hang_up)

    @abstractmethod
    async def _take(self, text: str) -> None: ...

    @abstractmethod
    async def _send_news(self) -> None:
        """Whatever is not a queued message, such as the newest frame."""

    @abstractmethod
    def _leave(self) -> None: ...

    def hang_up(self) -> None:
        """Once the queued messages have gone."""
        self._hanging_up = True
        self._news.set()

    async def serve(self) -> None:
        await self._socket.accept()
        tasks = [asyncio.create_task(self._receive()), asyncio.create_task(self._send())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if error := done.pop().exception():
                log.error("A connection failed", exc_info=error)
        finally:
            self._hello_deadline.cancel()
            self._leave()
            for task in tasks:
                task.cancel()

    def _post(self, message: BaseModel) -> None:
        self._messages.append(message)
        self._news.set()

    async def _receive(self) -> None:
        while (event := await self._socket.receive())["type"] == "websocket.receive":
            if not self._hanging_up:
                await self._take(event.get("text") or "")

    async def _send(self) -> None:
        with suppress(WebSocketDisconnect, TimeoutError, RuntimeError):
            while await self._news.wait():
                self._news.clear()
                async with asyncio.timeout(SEND_SECONDS):
                    while self._messages:
                        await self._socket.send_text(self._messages.popleft().model_dump_json())
                    if self._hanging_up:
                        await self._socket.close()
                        return
                    await self._send_news()
