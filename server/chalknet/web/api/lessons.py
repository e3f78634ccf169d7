"""Lessons. The page keeps the lesson and its place in it; the server checks files and stages each beat."""

import asyncio

from fastapi import APIRouter, Request, Response

from chalknet.engine.lessons.chapters import chapter_lessons
from chalknet.engine.lessons.file import MOST_LESSON_BYTES, Item, Lesson, read_lesson
from chalknet.engine.lessons.walk import Beat, classifies_in_the_plane, opening_of, take_beat
from chalknet.rooms.polls import Question
from chalknet.rooms.room import Room
from chalknet.web.access import TeacherRoom, read_upload

router = APIRouter(prefix="/api/lessons")
PAGE_TYPES = (Lesson,)


@router.get("")
async def chapters(room: TeacherRoom) -> list[Lesson]:
    return await asyncio.to_thread(chapter_lessons)


@router.post("/check")
async def check(request: Request, room: TeacherRoom) -> Response:
    """Answers with the lesson, every field filled in."""
    lesson = await asyncio.to_thread(read_lesson, await read_upload(request, MOST_LESSON_BYTES))
    return Response(await asyncio.to_thread(lesson.model_dump_json), media_type="application/json")


@router.post("/show", status_code=204)
async def show(request: Request, room: TeacherRoom, beat: Beat, afresh: bool) -> None:
    """The body is an item. Unless `afresh`, the room already shows another beat of it."""
    item = await asyncio.to_thread(Item.model_validate_json, await read_upload(request, MOST_LESSON_BYTES))
    afresh = afresh or await room.read(lambda session: all(run.lab.id != item.lab for run in session.runs))
    opening = await asyncio.to_thread(opening_of, item) if afresh else None
    if afresh:
        await room.close_question()
    if beat == "run":
        await room.stop_answers()
    await room.change(lambda session: take_beat(session, item, beat, opening))
    if beat == "prediction":
        await _ask(room, item)
    elif beat == "explanation":
        await room.reveal()


@router.post("/end", status_code=204)
async def end(room: TeacherRoom) -> None:
    await room.close_question()


async def _ask(room: Room, item: Item) -> None:
    if not item.question:
        return
    if len(item.choices) > 1:
        await room.ask(Question(text=item.question, choices=tuple(item.choices), correct=item.correct))
    elif await room.read(classifies_in_the_plane):
        await room.ask(Question(text=item.question, choices=()))
