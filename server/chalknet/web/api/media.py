"""Sounds that a lab plays, and sounds and pictures that it is given."""

import asyncio
import io
import uuid
import wave
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Request, Response

from chalknet.data.dataset import Dataset
from chalknet.data.media import LONGEST_SIDE, MOST_SECONDS, SAMPLE_RATE, Media
from chalknet.engine.session import Session
from chalknet.engine.timeline import Timeline
from chalknet.errors import InputError
from chalknet.web.access import OwnRoom, read_upload

router = APIRouter(prefix="/api")
PAGE_TYPES = ()


@router.get("/sound/{handle}")
async def sound(handle: str, room: OwnRoom, key: Annotated[int, Query(ge=0, lt=2**31)] = 0) -> Response:
    branch = await room.read(lambda session: session.run.branch())
    samples, rate = await asyncio.to_thread(lambda: Timeline(branch).lab.sound(handle, key))
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes((samples / (np.abs(samples).max(initial=0) or 1) * 26_000).astype(np.int16).tobytes())
    return Response(file.getvalue(), media_type="audio/wav")


@router.post("/media/{handle}", status_code=204)
async def receive(
    handle: str,
    request: Request,
    room: OwnRoom,
    name: Annotated[str, Query(max_length=200)],
    columns: Annotated[int | None, Query(ge=1, le=LONGEST_SIDE)] = None,
) -> None:
    """The body is little-endian float32: samples, or with `columns` rows of pixels."""
    content = await read_upload(request, 2 * 2**20)
    if not content or len(content) % (4 * (columns or 1)):
        raise InputError("That sound or picture is empty or incomplete.")
    values = np.frombuffer(content, "<f4")
    if not np.isfinite(values).all() or len(values) > (
        columns * LONGEST_SIDE if columns else MOST_SECONDS * SAMPLE_RATE
    ):
        raise InputError("That sound or picture is damaged, or too large.")
    clipped = np.clip(values, 0 if columns else -1, 1).astype(np.float64)
    media = Media(clipped.reshape(-1, columns) if columns else clipped, name)
    branch = await room.read(lambda session: session.run.branch())
    changes = await asyncio.to_thread(lambda: Timeline(branch).lab.receive(handle, media))

    def use(session: Session) -> None:
        if type(session.lab) is not branch.lab_type:
            raise InputError("The lab was changed before that arrived.")
        gesture = uuid.uuid4().hex
        for change in changes:
            if isinstance(change, Dataset):
                session.use_data(change, gesture)
            else:
                session.apply(change, gesture)

    await room.change(use)
