"""Starting and ending a class, getting into one by its code, and forking its scene."""

import asyncio
import hmac
import secrets

from chalknet.engine.commands import Reset
from chalknet.engine.session import Session
from chalknet.errors import InputError
from chalknet.rooms.classroom import Classroom, NotAdmittedError, Rules, Section
from chalknet.rooms.limits import Guesses
from chalknet.rooms.registry import Registry
from chalknet.rooms.room import Room
from chalknet.rooms.sandboxes import forked
from chalknet.rooms.students import Student

CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
"""Without 0, O, 1, I and L, which are misread from the back row."""
CODE_LENGTH = 6


class Sections:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._changing = asyncio.Lock()
        self._guesses = Guesses(rate=0.5, burst=30)
        # A whole class may share one address, and its typing mistakes must not shut it out of its own room.
        self._classmates_guesses = Guesses(rate=5, burst=600)

    async def start(self, room: Room, rules: Rules | None = None) -> Classroom:
        """The room's class, which is begun if it has none."""
        async with self._changing:
            if room.classroom is None:
                if room.tier != "host":
                    self._registry.make_room("host")
                    room.set_tier("host")
                section = Section(code=await self._new_code(), rules=rules or Rules())
                room.classroom = Classroom(room, self._registry.store, section, {})
                await room.change_for_class(room.classroom.board.settle)
                await room.autosave.now()
                room.class_changed()
            return room.classroom

    async def end(self, room: Room) -> None:
        """Archives the scene and the answers, then takes the class's points away and starts the run again."""
        async with self._changing:
            classroom = room.classroom
            if classroom is None:
                return
            classroom.dismiss_all()
            room.classroom = None
            saved = await asyncio.to_thread((await room.snapshot()).saved)
            if not await self._registry.store.archive(classroom.section.code, room.key, saved.scene):
                room.fault("That section could not be archived. Undo brings its scene back, to be saved as a file.")

            def reset(session: Session) -> None:
                earlier = session.moment()
                session.apply(Reset())
                classroom.board.bar(session, frozenset(classroom.students))
                session.apply(Reset())
                session.undos.past[:] = [earlier]

            await room.change_for_class(reset)
            for student in classroom.students.values():
                await self.close_sandbox(student)
            await room.autosave.now()
            room.class_changed()

    async def find(self, invitation: str, token: str | None, address: str) -> Classroom:
        """`invitation` is a code, perhaps with its ticket. Past the limit, right and wrong get the same answer."""
        code, _, ticket = invitation.partition("-")
        classroom = await self._registry.find_class(code.upper())
        allowed = self._guesses.allowed(address)
        if classroom and (
            allowed
            or hmac.compare_digest(ticket.encode(), classroom.section.ticket.encode())
            or classroom.student_with(token)
            or (address in classroom.addresses and self._classmates_guesses.allowed(address))
        ):
            classroom.addresses.add(address)
            return classroom
        self._guesses.missed(address)
        self._classmates_guesses.missed(address)
        raise NotAdmittedError("unknown" if allowed else "wait")

    async def fork(self, classroom: Classroom, student: Student, *, afresh: bool) -> Room:
        """Each student has one sandbox. Forking again opens the new scene in it, and undo brings the old one back."""
        classroom.check_input(student)
        if not classroom.rules.sandboxes:
            raise InputError("The presenter has switched sandboxes off.")
        if classroom.poll and not classroom.poll.revealed:
            raise InputError("Sandboxes open again once the answer has been revealed.")
        sandbox = await self._registry.find(student.sandbox)
        if sandbox and not afresh:
            return sandbox
        moment, speed = await classroom.room.read(lambda session: (session.moment(), session.transport.speed))
        copy = await asyncio.to_thread(forked, moment, speed)
        if sandbox:
            await sandbox.change(lambda session: session.open(copy.moment(), speed))
            return sandbox
        sandbox = self._registry.open(copy, "sandbox")
        sandbox.autosave.touch()
        await classroom.update(student, sandbox=sandbox.key)
        return sandbox

    async def close_sandbox(self, student: Student) -> None:
        if student.sandbox:
            await self._registry.discard(student.sandbox)

    async def _new_code(self) -> str:
        letter = self._registry.letter
        while True:
            code = letter + "".join(secrets.choice(CODE_LETTERS) for _ in range(CODE_LENGTH - len(letter)))
            if not await self._registry.store.records(code):
                return code
