"""The JSON messages on a lab page's websocket. Frames, which are binary, are in frames.py."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from chalknet.engine.commands import Command
from chalknet.labs.edits import Message, Word
from chalknet.rooms.classroom import Rules
from chalknet.rooms.polls import PollView
from chalknet.rooms.room import NoticeKind, Room
from chalknet.rooms.store import Tier

MOST_MESSAGE_BYTES = 256 * 2**10


class Hello(Message):
    """The first message on a connection."""

    type: Literal["hello"] = "hello"
    page: Word
    """The page's own random name, which lasts through reconnects."""
    lab: Word
    """What to open if there is no room to return to."""
    key: Word | None = None
    confirmed: int = Field(default=0, ge=0, le=2**53)
    """The last of its requests that it has seen done."""


class Request(Message):
    type: Literal["request"] = "request"
    number: int = Field(ge=1, le=2**53)
    command: Command
    gesture: Word | None = None


class Ack(Message):
    """This many more frames have been painted."""

    type: Literal["ack"] = "ack"
    frames: int = Field(default=1, ge=1, le=3)


@dataclass(frozen=True)
class ClassState:
    """What the presenter's page shows of the class."""

    code: str
    here: int
    rules: Rules
    poll: PollView | None
    answered: int
    waiting: int
    """Points that will be added when the presenter is back at the end of the run."""
    singled_out: int | None
    problem: str

    @staticmethod
    def of(room: Room) -> "ClassState | None":
        if (it := room.classroom) is None:
            return None
        return ClassState(
            it.section.code, len(it.seats), it.rules, it.poll_view, len(it.counted_answers()),
            len(it.board.waiting), it.overlay.singled_out, room.autosave.problem,
        )  # fmt: skip


class ClassNews(Message):
    type: Literal["class"] = "class"
    state: ClassState | None


class Welcome(Message):
    type: Literal["welcome"] = "welcome"
    key: str
    build: str
    """Changes with the page's bundle, so that a page from before an upgrade reloads itself."""
    tier: Tier
    classroom: ClassState | None


class Notice(Message):
    type: Literal["notice"] = "notice"
    kind: NoticeKind
    message: str
    number: int | None = None
    """The request that was refused."""


FromPage = Annotated[Hello | Request | Ack, Field(discriminator="type")]
ToPage = Welcome | Notice | ClassNews

from_page: TypeAdapter[FromPage] = TypeAdapter(FromPage)
