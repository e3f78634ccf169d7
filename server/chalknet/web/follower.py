"""A student's websocket: taps and answers in, the class's frames out."""

import asyncio
from collections import deque

from fastapi import WebSocket
from pydantic import ValidationError

from chalknet.errors import InputError, explain
from chalknet.rooms.board import Point
from chalknet.rooms.classroom import Classroom, Dismissal, NotAdmittedError
from chalknet.rooms.limits import Allowance
from chalknet.rooms.sections import Sections
from chalknet.rooms.students import Student
from chalknet.web.broadcast import Broadcast
from chalknet.web.class_frames import ClassFrame
from chalknet.web.class_protocol import (
    Dismissed,
    Fork,
    Forked,
    Join,
    Joined,
    OwnPart,
    Receipt,
    Respond,
    Seen,
    Tap,
    from_student,
)
from chalknet.web.hosting import origin_of
from chalknet.web.link import Link

MOST_UNSEEN = 8
"""A page says what it has painted every few frames."""
_FRAMES_QUEUED = 4
_WHOLE_FRAME_SECONDS = 1.0
_FORK_COST = 10
_BYTES_A_MESSAGE = 2_000


class Follower(Link):
    def __init__(
        self, socket: WebSocket, sections: Sections, broadcasts: dict[Classroom, Broadcast], build: str
    ) -> None:
        super().__init__(socket)
        self._sections, self._broadcasts, self._build = sections, broadcasts, build
        self._seated: tuple[Classroom, Student] | None = None
        self._frames: deque[ClassFrame] = deque(maxlen=_FRAMES_QUEUED)
        self._last_sent = -2
        self._unseen = 0
        self._next_whole = 0.0
        self._part_changed = False
        self._allowance = Allowance(rate=20, burst=60)

    def refresh(self) -> None:
        self._part_changed = True
        self._news.set()

    def dismiss(self, reason: Dismissal) -> None:
        self._post(Dismissed(reason=reason))
        self.hang_up()

    def acknowledge(self, name: str, refusal: str = "") -> None:
        self._post(Receipt(name=name, refusal=refusal))
        self.refresh()

    async def _take(self, text: str) -> None:
        name, cost = "", 1 + len(text) // _BYTES_A_MESSAGE
        try:
            message = from_student.validate_json(text)
            if isinstance(message, Seen):
                self._unseen = max(0, self._unseen - message.frames)
                if self._frames:
                    self._news.set()
            elif isinstance(message, Join) and not self._seated:
                await self._join(message)
            elif isinstance(message, Join) or not self._seated:
                raise InputError("A connection begins with one join.")
            else:
                name, cost = message.name, cost + _FORK_COST * isinstance(message, Fork)
                await self._take_input(*self._seated, message)
        except (ValidationError, InputError) as error:
            self.acknowledge(name, explain(error))
        except NotAdmittedError as refusal:
            self.dismiss(refusal.reason)
        if wait := self._allowance.borrow(cost):
            await asyncio.sleep(wait)

    async def _join(self, join: Join) -> None:
        self._hello_deadline.cancel()
        try:
            classroom = await self._sections.find(join.code, join.token, origin_of(self._socket))
        except InputError as error:
            raise NotAdmittedError("full") from error
        student = classroom.admit(self, join.token)
        self._seated = classroom, student
        await classroom.commit()
        self._post(Joined(token=student.token, nickname=student.nickname, build=self._build))
        self.refresh()
        if classroom not in self._broadcasts:
            self._broadcasts[classroom] = Broadcast(classroom)
            classroom.room.scheduler.add(self._broadcasts[classroom])
        broadcast = self._broadcasts[classroom]
        broadcast.receivers.add(self._offer)
        if broadcast.newest:
            self._offer(broadcast.newest)

    async def _take_input(self, classroom: Classroom, student: Student, message: Tap | Respond | Fork) -> None:
        if isinstance(message, Tap):
            board, xy, label = message.board, message.xy, message.label
            classroom.tap(student, Point(student=student.number, tap=message.name, board=board, xy=xy, label=label))
            return
        if isinstance(message, Respond):
            await classroom.answer(student, message.answer)
        else:
            sandbox = await self._sections.fork(classroom, student, afresh=message.afresh)
            self._post(Forked(key=sandbox.key, lab=await sandbox.read(lambda session: session.lab.id)))
        self.acknowledge(message.name)

    def _offer(self, frame: ClassFrame) -> None:
        self._frames.append(frame)
        if self._unseen < MOST_UNSEEN:
            self._news.set()

    async def _send_news(self) -> None:
        if self._part_changed and self._seated:
            self._part_changed = False
            await self._socket.send_text(_own_part(*self._seated).model_dump_json())
        while self._frames and self._unseen < MOST_UNSEEN:
            if self._frames[0].number == self._last_sent + 1:
                frame = self._frames.popleft()
                message = frame.change
            elif self._loop.time() < self._next_whole:
                # Whole frames are large, and a page that has fallen behind is the last that needs more bytes.
                self._loop.call_at(self._next_whole, self._news.set)
                return
            else:
                frame = self._frames.pop()
                self._frames.clear()
                message, self._next_whole = frame.whole, self._loop.time() + _WHOLE_FRAME_SECONDS
            self._last_sent, self._unseen = frame.number, self._unseen + 1
            await self._socket.send_bytes(message)

    def _leave(self) -> None:
        if self._seated:
            classroom, student = self._seated
            classroom.leave(student, self)
            if broadcast := self._broadcasts.get(classroom):
                broadcast.receivers.discard(self._offer)
                if not broadcast.receivers:
                    classroom.room.scheduler.remove(self._broadcasts.pop(classroom))


def _own_part(classroom: Classroom, student: Student) -> OwnPart:
    return OwnPart(
        rules=classroom.rules,
        muted=student.standing != "active",
        points=[point.xy for point in classroom.board.points_of(student.number)],
        poll=classroom.poll_view,
        answer=classroom.answers.get(student.number),
        has_sandbox=student.sandbox is not None,
    )
