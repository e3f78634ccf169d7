"""One section of a class: who is in it, what they may do, and what they have added and answered."""

import asyncio
import logging
import secrets
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from pydantic import BaseModel, Field

from chalknet.errors import InputError
from chalknet.labs.edits import Message
from chalknet.rooms.board import Board, Point
from chalknet.rooms.limits import Allowance
from chalknet.rooms.overlay import Overlay
from chalknet.rooms.polls import Answer, Poll, PollView, Question
from chalknet.rooms.store import Kind, Records, Store
from chalknet.rooms.students import Standing, Student, new_nickname

if TYPE_CHECKING:
    from chalknet.rooms.room import Room

log = logging.getLogger(__name__)

MOST_STUDENTS = 1_500
BATCH_SECONDS = 0.04
"""Taps reach the learner together, at most this often."""
_TAP_SLACK = 1.3
"""Wifi bunches up taps that were made a fair time apart."""

Dismissal = Literal["unknown", "wait", "locked", "full", "removed", "ended", "elsewhere"]


class NotAdmittedError(Exception):
    def __init__(self, reason: Dismissal) -> None:
        self.reason = reason


class Rules(Message):
    frozen: bool = False
    """No points, answers or new sandboxes are taken."""
    locked: bool = False
    """Nobody new may join."""
    sandboxes: bool = True
    quota: int = Field(default=5, ge=0, le=1_000)
    rate: float = Field(default=1.0, ge=0.01, le=10)


class Section(BaseModel):
    code: str
    ticket: str = Field(default_factory=lambda: secrets.token_hex(6))
    """Follows the code in the QR code. It cannot be guessed, so it gets past the limit on guessing."""
    started: float = Field(default_factory=time.time)
    rules: Rules = Rules()


class SavedAnswer(BaseModel):
    student: int
    answer: Answer


class Seat(Protocol):
    """A student's connected page."""

    def refresh(self) -> None:
        """The rules, the question or the student's own part has changed."""

    def dismiss(self, reason: Dismissal) -> None: ...

    def acknowledge(self, name: str, refusal: str = "") -> None: ...


@dataclass(frozen=True)
class RosterEntry:
    number: int
    nickname: str
    standing: Standing
    here: bool
    points: int


class Classroom:
    """It lives on the event loop. A point or an answer is acknowledged once it is on disk, or the disk has failed."""

    def __init__(self, room: "Room", store: Store, section: Section, records: Records) -> None:
        self.room, self.section = room, section
        self.seats: dict[int, Seat] = {}
        self.addresses: set[str] = set()
        """Where its students have come from."""
        self.students = {each.number: each for each in map(Student.model_validate_json, records.get("student", ()))}
        loop = asyncio.get_running_loop()
        self.board = Board(
            map(Point.model_validate_json, records.get("point", ())),
            lambda point: self._record("point", f"{point.student} {point.tap}", point),
            lambda: loop.call_soon_threadsafe(self._refresh_all),
        )
        self.board.barred = self._barred()
        self.overlay = Overlay(self.board)
        polls = sorted(map(Poll.model_validate_json, records.get("poll", ())), key=lambda poll: poll.number)
        self.poll = polls[-1] if polls and not polls[-1].closed else None
        self.poll_view: PollView | None = None
        self.answers = {
            saved.student: saved.answer
            for saved in map(SavedAnswer.model_validate_json, records.get("answer", ()))
            if self.poll and saved.answer.poll == self.poll.number
        }
        self._store = store
        self._asked = len(polls)
        self._last_number = max(self.students, default=0)
        self._paces: dict[int, Allowance] = {}
        self._taps: list[Point] = []
        self._batching: asyncio.Task[None] | None = None
        self._acknowledging: set[asyncio.Task[None]] = set()
        self._saved_board = ""
        self._record("section", "", section)
        self._show_poll()

    @property
    def rules(self) -> Rules:
        return self.section.rules

    def student_with(self, token: str | None) -> Student | None:
        return next((student for student in self.students.values() if student.token == token), None)

    def admit(self, seat: Seat, token: str | None) -> Student:
        student = self.student_with(token) or self._enroll()
        if student.standing == "removed":
            raise NotAdmittedError("removed")
        if earlier := self.seats.get(student.number):
            earlier.dismiss("elsewhere")
        self.seats[student.number] = seat
        self.room.class_changed()
        return student

    def leave(self, student: Student, seat: Seat) -> None:
        """A stale socket that closes late leaves its successor seated."""
        if self.seats.get(student.number) is seat:
            del self.seats[student.number]
            self.room.class_changed()
            self.room.someone_left()

    def tap(self, student: Student, point: Point) -> None:
        """The student's seat hears what became of it."""
        queued = any(other.tap == point.tap and other.student == student.number for other in self._taps)
        if not (queued or self.board.has(student.number, point.tap)):
            self.check_input(student)
            if not self._paces.setdefault(student.number, Allowance(self.rules.rate, _TAP_SLACK)).take():
                raise InputError("Not so fast: wait a moment between points.")
        self._taps.append(point)
        if self._batching is None or self._batching.done():
            self._batching = asyncio.create_task(self._take_taps())

    async def answer(self, student: Student, answer: Answer) -> None:
        if self.answers.get(student.number) != answer:
            self.check_input(student)
            if self.poll is None:
                raise InputError("That question is closed.")
            self.poll.check(answer)
            self.answers[student.number] = answer
            saved = SavedAnswer(student=student.number, answer=answer)
            self._record("answer", f"{answer.poll} {student.number}", saved)
            self.room.class_changed()
        await self.commit()

    def check_input(self, student: Student) -> None:
        if student.standing != "active":
            raise InputError("The presenter has muted you.")
        if self.rules.frozen:
            raise InputError("The presenter has frozen input.")

    async def set_rules(self, rules: Rules) -> None:
        if rules.rate != self.rules.rate:
            self._paces.clear()
        self.section.rules = rules
        self._record("section", "", self.section)
        await self._publish()

    async def update(self, student: Student, **changes: object) -> None:
        for name, value in changes.items():
            setattr(student, name, value)
        self._record("student", student.number, student)
        await self.commit()

    async def set_standing(self, student: Student, standing: Standing) -> None:
        await self.update(student, standing=standing)
        if standing == "removed" and (seat := self.seats.pop(student.number, None)):
            seat.dismiss("removed")
        barred = self._barred()
        await self.room.change_for_class(lambda session: self.board.bar(session, barred))
        await self._publish()

    async def ask(self, question: Question) -> None:
        """Asking again what is still hidden keeps the answers, so that a reload or a second click loses none."""
        if self.poll and (self.poll.question, self.poll.board, self.poll.revealed) == (question, self.board.id, False):
            self.poll.stopped = False
        else:
            self._asked += 1
            self.poll, self.answers = Poll(number=self._asked, question=question, board=self.board.id), {}
        await self._publish()
        await self._save_board()

    async def stop_answers(self) -> None:
        if self.poll:
            self.poll.stopped = True
            await self._publish()

    async def reveal(self) -> None:
        if self.poll:
            self.poll.revealed = True
            await self._publish()

    async def close_question(self) -> None:
        if self.poll:
            self.poll.closed = True
            self._record("poll", self.poll.number, self.poll)
            self.poll, self.answers = None, {}
            await self._publish()

    def counted_answers(self) -> list[Answer]:
        given = ((self.students[number], answer) for number, answer in self.answers.items())
        return [a for student, a in given if student.standing == "active" and (a.strokes or a.choice is not None)]

    def roster(self) -> list[RosterEntry]:
        return [
            RosterEntry(number, each.nickname, each.standing, number in self.seats, len(self.board.points_of(number)))
            for number, each in self.students.items()
        ]

    def dismiss_all(self) -> None:
        seats, self.seats, self._taps = self.seats, {}, []
        for seat in seats.values():
            seat.dismiss("ended")

    async def commit(self) -> None:
        if not await self._store.commit():
            # The autosave reports the failure, and tries again until there is space.
            self.room.autosave.touch()

    def _enroll(self) -> Student:
        if self.rules.locked:
            raise NotAdmittedError("locked")
        if len(self.students) >= MOST_STUDENTS:
            self._forget_a_passer_by()
        self._last_number += 1
        nickname = new_nickname({student.nickname for student in self.students.values()})
        student = self.students[self._last_number] = Student(number=self._last_number, nickname=nickname)
        self._record("student", student.number, student)
        return student

    def _forget_a_passer_by(self) -> None:
        for number, student in self.students.items():
            took_part = number in self.answers or self.board.has(number) or student.sandbox
            if not (number in self.seats or took_part or student.standing != "active"):
                del self.students[number]
                self._paces.pop(number, None)
                self._store.put(self.section.code, "student", number, None)
                return
        raise NotAdmittedError("full")

    def _barred(self) -> frozenset[int]:
        return frozenset(number for number, student in self.students.items() if student.standing != "active")

    async def _take_taps(self) -> None:
        while self._taps:
            next_batch = time.monotonic() + BATCH_SECONDS
            taps, self._taps = self._taps, []
            task = asyncio.create_task(self._acknowledge(taps, await self._add(taps)))
            self._acknowledging.add(task)
            task.add_done_callback(self._acknowledging.discard)
            await asyncio.sleep(next_batch - time.monotonic())

    async def _add(self, taps: list[Point]) -> list[str]:
        try:
            return await self.room.change_for_class(lambda session: self.board.add(session, taps, self.rules.quota))
        except Exception:
            log.exception("Points could not be added")
            return ["That did not work, because of a fault in chalknet."] * len(taps)

    async def _acknowledge(self, taps: list[Point], refusals: list[str]) -> None:
        await self._save_board()
        await self.commit()
        self.room.class_changed()
        for point, refusal in zip(taps, refusals, strict=True):
            if seat := self.seats.get(point.student):
                seat.acknowledge(point.tap, refusal)

    async def _save_board(self) -> None:
        """A point on disk is no use without the picture that it belongs to."""
        if (board := self.board.id) != self._saved_board:
            await self.room.autosave.now()
            self._saved_board = board

    async def _publish(self) -> None:
        if self.poll:
            self._record("poll", self.poll.number, self.poll)
        self._show_poll()
        self._refresh_all()
        self.room.redraw()
        await self.commit()

    def _show_poll(self) -> None:
        answers = self.counted_answers()
        self.poll_view = self.poll.view(answers) if self.poll else None
        self.overlay.show_drawings(self.poll.board if self.poll and self.poll.revealed else None, answers)

    def _refresh_all(self) -> None:
        for seat in self.seats.values():
            seat.refresh()
        self.room.class_changed()

    def _record(self, kind: Kind, name: object, record: BaseModel) -> None:
        self._store.put(self.section.code, kind, name, record.model_dump_json())
