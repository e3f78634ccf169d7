"""Saving and opening scenes, as files and as links."""

import asyncio

from fastapi import APIRouter, Request, Response

from chalknet.engine.links import link_of, read_link
from chalknet.engine.scene import MOST_SCENE_BYTES, Scene, moment_of, read_scene, save_scene
from chalknet.labs.catalog import find_lab
from chalknet.rooms.room import Room, prepared
from chalknet.web.access import OwnRoom, read_upload

router = APIRouter(prefix="/api")
PAGE_TYPES = ()


async def current_scene(room: Room) -> Scene:
    moment, speed = await room.read(lambda session: (session.moment(), session.transport.speed))
    return await asyncio.to_thread(save_scene, moment, speed)


async def show_scene(room: Room, scene: Scene) -> None:
    """The room is touched only once the whole scene has been checked."""
    for run in scene.runs:
        await prepared(find_lab(run.lab))
    moment = await asyncio.to_thread(moment_of, scene)
    await room.change(lambda session: session.open(moment, scene.speed))


@router.get("/scene")
async def save(room: OwnRoom) -> Response:
    scene = await current_scene(room)
    return Response(await asyncio.to_thread(scene.model_dump_json), media_type="application/json")


@router.post("/scene", status_code=204)
async def open_file(request: Request, room: OwnRoom) -> None:
    await show_scene(room, await asyncio.to_thread(read_scene, await read_upload(request, MOST_SCENE_BYTES)))


@router.get("/link")
async def link(room: OwnRoom) -> dict[str, str | None]:
    return {"scene": await asyncio.to_thread(link_of, await current_scene(room))}


@router.post("/link", status_code=204)
async def open_link(request: Request, room: OwnRoom) -> None:
    await show_scene(room, await asyncio.to_thread(read_link, await read_upload(request, 2**20)))
