"""The focused run as files to take away."""

import asyncio
from collections.abc import Callable
from typing import Literal

from fastapi import APIRouter, Response

from chalknet.engine.script import script_of
from chalknet.engine.tables_out import curves_csv, data_csv, weights_csv
from chalknet.engine.timeline import Branch, Timeline
from chalknet.web.access import OwnRoom

router = APIRouter(prefix="/api")
PAGE_TYPES = ()

Export = Literal["data.csv", "weights.csv", "curves.csv", "run.py"]

_WRITERS: dict[Export, Callable[[Branch], str]] = {
    "data.csv": lambda branch: data_csv(Timeline(branch).lab),
    "weights.csv": lambda branch: weights_csv(Timeline(branch).lab),
    "curves.csv": lambda branch: curves_csv(Timeline(branch)),
    "run.py": script_of,
}


@router.get("/export/{name}")
async def export(name: Export, room: OwnRoom) -> Response:
    branch = await room.read(lambda session: session.run.branch())
    text = await asyncio.to_thread(_WRITERS[name], branch)
    # Excel needs the byte-order mark to read anything but ASCII.
    marked = name.endswith(".csv") and not text.isascii()
    return Response(text.encode("utf-8-sig" if marked else "utf-8"), media_type="text/plain")
