"""Homework: starting a student on their own seed, and signing the scene that they hand in."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import Field

from chalknet.engine.homework.seeds import own_start, seed_matters, seed_of
from chalknet.engine.links import LONGEST_LINK, link_of, read_link
from chalknet.engine.scene import Signature, moment_of, save_scene
from chalknet.labs.edits import Message
from chalknet.web.access import OwnRoom, read_upload
from chalknet.web.api.scenes import current_scene

router = APIRouter(prefix="/api/homework")


class Assignment(Message):
    scene: str | None
    """Packed for a link. None if it is too large for one."""
    seed_matters: bool


class Start(Message):
    scene: Annotated[str, Field(max_length=LONGEST_LINK)]
    signature: Signature


PAGE_TYPES = (Assignment,)


@router.get("")
async def assign(room: OwnRoom) -> Assignment:
    """The link holds the points and settings, and nothing that the teacher's own run learned."""
    moment, speed = await room.read(lambda session: (session.moment(), session.transport.speed))

    def pack() -> Assignment:
        return Assignment(scene=link_of(save_scene(own_start(moment, 0), speed)), seed_matters=seed_matters(moment))

    return await asyncio.to_thread(pack)


@router.post("/start")
async def start(request: Request, room: OwnRoom) -> dict[str, int]:
    asked = Start.model_validate_json(await read_upload(request, 2**20))
    scene, seed = await asyncio.to_thread(read_link, asked.scene), seed_of(asked.signature)
    moment = await asyncio.to_thread(lambda: own_start(moment_of(scene), seed))
    await room.change(lambda session: session.open(moment, scene.speed))
    return {"seed": seed}


@router.post("/hand-in")
async def hand_in(request: Request, room: OwnRoom) -> Response:
    signature = Signature.model_validate_json(await read_upload(request, 2**20))
    scene = (await current_scene(room)).model_copy(update={"signature": signature})
    return Response(await asyncio.to_thread(scene.model_dump_json), media_type="application/json")
