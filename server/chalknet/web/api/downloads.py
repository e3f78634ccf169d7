"""The page's button that gets a real data set. Everyone who presses it follows one download."""

import threading
from typing import Literal

from fastapi import APIRouter

from chalknet.data import downloads
from chalknet.engine.warm import preload
from chalknet.errors import InputError
from chalknet.labs.catalog import labs
from chalknet.labs.edits import Message
from chalknet.web.access import OwnRoom, TeacherRoom

router = APIRouter(prefix="/api/downloads")


class Download(Message):
    stage: Literal["absent", "fetching", "checking", "present", "failed"]
    fraction: float = 0
    cause: str = ""


PAGE_TYPES = (Download,)

_attempts: dict[str, Download] = {}
"""How the last download of each set is going."""


@router.get("/{name}")
async def follow(name: str, room: OwnRoom) -> Download:
    attempt = _attempts.get(name, Download(stage="absent"))
    ready = downloads.is_present(name) and attempt.stage != "checking"
    return Download(stage="present", fraction=1) if ready else attempt


@router.post("/{name}")
async def begin(name: str, room: TeacherRoom) -> Download:
    if (await follow(name, room)).stage in ("absent", "failed"):
        _attempts[name] = Download(stage="fetching")
        # A daemon, so that a slow download does not hold up the server's exit.
        threading.Thread(target=_get, args=(name,), daemon=True).start()
    return await follow(name, room)


def _get(name: str) -> None:
    def note(fraction: float) -> None:
        _attempts[name] = Download(stage="fetching" if fraction < 1 else "checking", fraction=fraction)

    outcome = Download(stage="failed", cause="The download failed. The server's terminal says why.")
    try:
        downloads.get(name, progress=note)
        for lab_type in labs().values():
            preload(lab_type)
        outcome = Download(stage="absent")
    except InputError as error:
        outcome = Download(stage="failed", cause=str(error))
    finally:
        _attempts[name] = outcome
