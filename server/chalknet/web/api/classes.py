"""What a presenter does with a class. Every route needs the room's key, which no student has."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

import segno
from fastapi import APIRouter, Depends, HTTPException, Request, Response

from chalknet.labs.edits import Message, Word
from chalknet.rooms.answer_sheet import answers_csv
from chalknet.rooms.classroom import Classroom, RosterEntry, Rules
from chalknet.rooms.polls import Question
from chalknet.rooms.room import Room
from chalknet.rooms.sections import Sections
from chalknet.rooms.store import Store
from chalknet.rooms.students import Standing, Student
from chalknet.web.access import TeacherRoom
from chalknet.web.hosting import Hosting, origin_of


class Invite(Message):
    passphrase: Word = ""


class SetStanding(Message):
    standing: Standing


class SingleOut(Message):
    student: int | None


@dataclass(frozen=True)
class Way:
    address: str
    link: str
    qr: str
    """The link, as an image's data URL."""


@dataclass(frozen=True)
class Invitation:
    shared: bool
    """Whether other devices can reach this server at all."""
    allowed: bool
    needs_passphrase: bool
    code: str | None
    ways: list[Way]
    labs_address: str | None
    """Where others can open labs of their own on this server, if they may."""


@dataclass(frozen=True)
class PastSection:
    code: str
    ended: float


async def _own_class(room: TeacherRoom) -> Classroom:
    if room.classroom is None:
        raise HTTPException(409, "This room has no class. Invite one first.")
    return room.classroom


OwnClass = Annotated[Classroom, Depends(_own_class)]

router = APIRouter(prefix="/api/class")
PAGE_TYPES = (Invitation, PastSection, RosterEntry)


@router.get("")
async def invitation(request: Request, room: TeacherRoom) -> Invitation:
    hosting: Hosting = request.app.state.hosting
    section = room.classroom.section if room.classroom else None
    ways = await asyncio.to_thread(_ways, hosting, f"{section.code}-{section.ticket}") if section else []
    guest = room.tier != "host"
    allowed, code = not guest or bool(hosting.passphrase), section.code if section else None
    labs_address = None if hosting.visitors == "join" else next(iter(hosting.addresses()), None)
    return Invitation(hosting.reachable, allowed, guest, code, ways, labs_address)


@router.post("")
async def invite(request: Request, asked: Invite, room: TeacherRoom) -> Invitation:
    hosting, guesses, origin = request.app.state.hosting, request.app.state.passphrase_guesses, origin_of(request)
    if not hosting.reachable:
        raise HTTPException(409, "Only this computer can reach the server. Start it with: chalknet --share")
    if room.tier != "host":
        if not guesses.allowed(origin):
            raise HTTPException(429, "Too many wrong passphrases. Wait a minute.")
        if not hosting.is_passphrase(asked.passphrase):
            guesses.missed(origin)
            raise HTTPException(403, "That is not this server's passphrase.")
    await _sections(request).start(room)
    return await invitation(request, room)


@router.post("/rules", status_code=204)
async def set_rules(rules: Rules, classroom: OwnClass) -> None:
    """Those that are left out stay as they are."""
    await classroom.set_rules(classroom.rules.model_copy(update=rules.model_dump(exclude_unset=True)))


@router.get("/students")
async def roster(classroom: OwnClass) -> list[RosterEntry]:
    return classroom.roster()


@router.post("/students/{number}", status_code=204)
async def set_standing(request: Request, number: int, change: SetStanding, classroom: OwnClass) -> None:
    student = _student(classroom, number)
    await classroom.set_standing(student, change.standing)
    if change.standing == "removed":
        await _sections(request).close_sandbox(student)


@router.post("/single-out", status_code=204)
async def single_out(chosen: SingleOut, classroom: OwnClass) -> None:
    classroom.overlay.singled_out = chosen.student
    classroom.room.redraw()
    classroom.room.class_changed()


@router.post("/question", status_code=204)
async def ask(question: Question, classroom: OwnClass) -> None:
    await classroom.ask(question)


@router.post("/stop", status_code=204)
async def stop_answers(classroom: OwnClass) -> None:
    await classroom.stop_answers()


@router.post("/reveal", status_code=204)
async def reveal(classroom: OwnClass) -> None:
    await classroom.reveal()


@router.post("/close", status_code=204)
async def close_question(classroom: OwnClass) -> None:
    await classroom.close_question()


@router.post("/section")
async def new_section(request: Request, classroom: OwnClass) -> Invitation:
    await _sections(request).end(classroom.room)
    rules = classroom.rules.model_copy(update={"frozen": False, "locked": False})
    await _sections(request).start(classroom.room, rules)
    return await invitation(request, classroom.room)


@router.post("/end", status_code=204)
async def end(request: Request, classroom: OwnClass) -> None:
    await _sections(request).end(classroom.room)


@router.get("/sections")
async def past_sections(request: Request, room: TeacherRoom) -> list[PastSection]:
    return [PastSection(*entry) for entry in (await _store(request).archives(room.key)).items()]


@router.get("/sections/{code}/scene")
async def past_scene(request: Request, code: str, room: TeacherRoom) -> Response:
    await _check_owner(request, room, code)
    return Response(await _store(request).archived_scene(room.key, code), media_type="application/json")


@router.get("/sections/{code}/answers")
async def past_answers(request: Request, code: str, room: TeacherRoom) -> Response:
    await _check_owner(request, room, code)
    text = await asyncio.to_thread(answers_csv, await _store(request).records(code))
    return Response(text.encode("utf-8-sig"), media_type="text/plain")


async def _check_owner(request: Request, room: Room, code: str) -> None:
    if code not in await _store(request).archives(room.key):
        raise HTTPException(404, "This room has no such section.")


def _ways(hosting: Hosting, invitation: str) -> list[Way]:
    # After the #, the code reaches no log.
    links = {address: f"{address}/join#{invitation}" for address in hosting.addresses()}
    return [
        Way(address, link, segno.make_qr(link, error="m").svg_data_uri(border=3, light="#fff", omitsize=True))
        for address, link in links.items()
    ]


def _student(classroom: Classroom, number: int) -> Student:
    if number not in classroom.students:
        raise HTTPException(404, "There is no such student.")
    return classroom.students[number]


def _sections(request: Request) -> Sections:
    return request.app.state.sections


def _store(request: Request) -> Store:
    return request.app.state.registry.store
