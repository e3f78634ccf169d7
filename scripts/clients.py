"""A presenter and a student with no browser, for tests and load tests."""

import asyncio
import itertools
import json
import secrets
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import httpx
import numpy as np
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

_HEAD = struct.Struct("<IId")
_WAIT_SECONDS = 60


class FrameReader:
    """What static/src/wire.ts does."""

    def __init__(self) -> None:
        self._layers: dict[int, Any] = {}

    def read(self, message: bytes) -> Any:
        at = arrays = 0

        def revive(node: dict[str, Any]) -> Any:
            if "$array" in node:
                kind, offset = node["$array"]
                dtype, shape = {"f32": "<f4", "i32": "<i4", "u8": "u1"}[kind], node["shape"]
                return np.frombuffer(message, dtype, int(np.prod(shape)), arrays + offset).reshape(shape)
            return self._layers[node["$layer"]] if "$layer" in node else node

        while at < len(message):
            length, text, key = _HEAD.unpack_from(message, at)
            arrays = at + _HEAD.size + text
            self._layers[int(key)] = json.loads(message[at + _HEAD.size : arrays], object_hook=revive)
            at += length
        return self._layers[int(key)]


class Client:
    def __init__(self, address: str) -> None:
        self.address = address
        self.frames = self.bytes = 0
        self.heard: list[dict[str, Any]] = []
        self.latest: dict[str, Any] = {}
        """The last message of each type."""
        self.looking = True
        """Whether it unpacks frames. A load test's crowd does not."""
        self.stalled = False
        self.on_frame: Callable[[], object] = lambda: None
        self._news = asyncio.Event()
        self._listening: asyncio.Task[None] | None = None

    async def until(self, condition: Callable[[], object]) -> None:
        async with asyncio.timeout(_WAIT_SECONDS):
            while not condition():
                self._news.clear()
                await self._news.wait()

    async def post(self, **message: Any) -> None:
        await self.socket.send(json.dumps(message))

    async def close(self) -> None:
        await self.socket.close()

    async def _connect(self, path: str, **options: Any) -> None:
        if self._listening:
            await self.close()
            await self._listening
        address = self.address.replace("http", "ws", 1) + path
        self.socket: ClientConnection = await connect(
            address, compression=None, max_size=None, proxy=None, open_timeout=_WAIT_SECONDS, **options
        )
        self.latest, self._reader = {}, FrameReader()
        self._listening = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        with suppress(ConnectionClosed):
            async for message in self.socket:
                self.bytes += len(message) + 4
                if isinstance(message, str):
                    self.heard.append(json.loads(message))
                    self.latest[self.heard[-1]["type"]] = self.heard[-1]
                else:
                    self.frames += 1
                    await self._take_frame(message)
                    self.on_frame()
                self._news.set()

    async def _take_frame(self, message: bytes) -> None:
        raise NotImplementedError


class Presenter(Client):
    """Any page that holds a room's key, so a sandbox too."""

    key: str | None = None
    screen: Any = None
    confirmed = 0

    async def enter(self, lab: str = "perceptron", key: str | None = None, **options: Any) -> Self:
        self.key = key or self.key
        await self._connect(f"/socket?at={(self.key or '').partition('.')[0]}", **options)
        self.screen, self.confirmed, self._numbers = None, 0, itertools.count(1)
        await self.post(type="hello", page=secrets.token_hex(6), lab=lab, key=self.key)
        await self.until(lambda: self.screen or self.latest.get("notice", {}).get("kind") in ("refused", "error"))
        self.key = self.latest.get("welcome", {}).get("key")
        return self

    async def do(self, kind: str, gesture: str | None = None, **fields: Any) -> None:
        number = next(self._numbers)
        await self.post(type="request", number=number, command={"type": kind, **fields}, gesture=gesture)
        await self.until(lambda: self.confirmed >= number and not self.screen["transport"]["hurrying"])

    async def call(self, path: str, body: Any = None) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self.key}"}
        async with httpx.AsyncClient(trust_env=False, verify=False, timeout=_WAIT_SECONDS, headers=headers) as http:
            return await http.request("GET" if body is None else "POST", f"{self.address}/api/{path}", json=body)

    async def invite(self, **rules: Any) -> str:
        code = (await self.call("class", {})).raise_for_status().json()["code"]
        (await self.call("class/rules", rules)).raise_for_status()
        return code

    @property
    def count(self) -> int:
        return self.screen["setup"]["data"]["count"]

    @property
    def state(self) -> Any:
        return self.latest["class"]["state"] if "class" in self.latest else self.latest["welcome"]["classroom"]

    async def _take_frame(self, message: bytes) -> None:
        if not self.stalled:
            await self.post(type="ack")
        if self.looking:
            envelope = self._reader.read(message)
            self.screen, self.confirmed = envelope["screen"], envelope["confirmed"]


class Student(Client):
    token: str | None = None
    view: Any = None

    async def join(self, code: str, **options: Any) -> Self:
        await self._connect(f"/socket/class?at={code[0]}", **options)
        # Only now has any earlier connection delivered its last frame.
        self.view, self._previous, self._unreported = None, b"", 0
        await self.post(type="join", code=code, token=self.token)
        await self.until(lambda: (self.view and "part" in self.latest) or self.dismissal)
        self.token = self.latest.get("joined", {}).get("token", self.token)
        return self

    @property
    def dismissal(self) -> str | None:
        return self.latest.get("dismissed", {}).get("reason")

    async def submit(self, kind: str, name: str | None = None, **fields: Any) -> str:
        """Returns why it was refused, or an empty string."""
        name, since = name or secrets.token_hex(6), len(self.heard)
        await self.post(type=kind, name=name, **fields)
        await self.until(lambda: any(message.get("name") == name for message in self.heard[since:]))
        return next(message["refusal"] for message in self.heard[since:] if message.get("name") == name)

    async def tap(self, x: float, y: float, label: int = 0, name: str | None = None) -> str:
        return await self.submit("tap", name, board=self.view["board"], xy=(x, y), label=label)

    async def _take_frame(self, message: bytes) -> None:
        self._unreported += 1
        if self._unreported >= 4 and not self.stalled:
            count, self._unreported = self._unreported, 0
            await self.post(type="seen", frames=count)
        if self.looking:
            dictionary = self._previous[len(self._previous) - int.from_bytes(message[:2], "little") :]
            self._previous = zlib.decompressobj(-15, dictionary).decompress(message[2:])
            self.view = self._reader.read(self._previous)


def data_points(panel: dict[str, Any]) -> Any:
    return np.concatenate([mark["xy"] for mark in panel["marks"] if mark["drag"] == "data"] or [np.empty((0, 2))])
