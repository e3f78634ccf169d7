"""What the HTTP routes share: finding the caller's room, and reading an upload within a limit."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from chalknet.errors import InputError
from chalknet.rooms.room import Room

MOST_GUEST_BYTES = 4 * 2**20


async def _room_of(request: Request) -> Room | None:
    return await request.app.state.registry.find(request.headers.get("authorization", "").removeprefix("Bearer "))


async def _own_room(request: Request) -> Room:
    room = await _room_of(request)
    if room is None:
        raise HTTPException(403, "This page has no room on the server. Reload it.")
    if room.tier != "host" and not room.guest_calls.take():
        raise HTTPException(429, "That is too many requests at once. Wait a moment.")
    return room


OwnRoom = Annotated[Room, Depends(_own_room)]
"""The room whose key the request bears. The key travels in a header, which no log records."""


async def _teacher_room(room: OwnRoom) -> Room:
    if room.tier == "sandbox":
        raise HTTPException(403, "That is not available in a student's sandbox.")
    return room


TeacherRoom = Annotated[Room, Depends(_teacher_room)]
"""The same, for what the students in a class must not reach, such as a lesson's answers."""


class GuestUploads:
    """Only a host may send much. FastAPI reads a JSON body whole before a route can look at the key."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            request = Request(scope)
            size = int(request.headers.get("content-length", 0))
            if size > MOST_GUEST_BYTES or "transfer-encoding" in request.headers:
                room = await _room_of(request)
                if room is None or room.tier != "host":
                    limit = f"On this server, a visitor's file may be at most {MOST_GUEST_BYTES // 2**20} MB."
                    app = JSONResponse({"detail": limit}, 413)
        await app(scope, receive, send)


async def read_upload(request: Request, most_bytes: int) -> bytes:
    refusal = InputError(f"That file is larger than the limit of {most_bytes // 2**20} MB.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise refusal
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > most_bytes:
            raise refusal
    return bytes(content)
