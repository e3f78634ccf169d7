"""What the HTTP routes share: finding the caller's room, and reading an upload within a limit."""

from typing import Annotated

from fastapi import Depends, Header, HTTPException, Request

from chalknet.errors import InputError
from chalknet.rooms.room import Room


async def _own_room(request: Request, authorization: Annotated[str, Header()] = "") -> Room:
    room: Room | None = request.app.state.registry.find(authorization.removeprefix("Bearer "))
    if room is None:
        raise HTTPException(403, "This page has no room on the server. Reload it.")
    return room


OwnRoom = Annotated[Room, Depends(_own_room)]
"""The room whose key the request bears. The key travels in a header, which no log records."""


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
