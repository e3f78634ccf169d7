"""The JSON messages on a student's websocket. None of them carries a command or the presenter's key."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from chalknet.data.dataset import MOST_CLASSES
from chalknet.labs.edits import Coordinate, Message, Word
from chalknet.rooms.classroom import Dismissal, Rules
from chalknet.rooms.polls import Answer, PollView

Name = Annotated[str, Field(min_length=1, max_length=40)]
"""The phone's own name for a message, which the receipt repeats."""


class Join(Message):
    """The first message on a connection."""

    type: Literal["join"] = "join"
    code: Word
    token: Word | None = None


class Tap(Message):
    type: Literal["tap"] = "tap"
    name: Name
    board: Name
    xy: tuple[Coordinate, Coordinate]
    label: int = Field(default=0, ge=0, lt=MOST_CLASSES)


class Respond(Message):
    type: Literal["answer"] = "answer"
    name: Name
    answer: Answer


class Fork(Message):
    type: Literal["fork"] = "fork"
    name: Name
    afresh: bool = True
    """False returns to the student's sandbox as it was left."""


class Seen(Message):
    """This many more frames have been painted."""

    type: Literal["seen"] = "seen"
    frames: int = Field(ge=1, le=100)


class Joined(Message):
    type: Literal["joined"] = "joined"
    token: str
    nickname: str
    build: str


class OwnPart(Message):
    """All that one student needs besides the picture."""

    type: Literal["part"] = "part"
    rules: Rules
    muted: bool
    points: list[tuple[float, float]]
    poll: PollView | None
    answer: Answer | None
    has_sandbox: bool


class Receipt(Message):
    type: Literal["receipt"] = "receipt"
    name: str
    refusal: str
    """Empty if it was taken, and is safe on disk."""


class Forked(Message):
    type: Literal["forked"] = "forked"
    key: str
    """The sandbox's."""
    lab: str


class Dismissed(Message):
    type: Literal["dismissed"] = "dismissed"
    reason: Dismissal


FromStudent = Annotated[Join | Tap | Respond | Fork | Seen, Field(discriminator="type")]
ToStudent = Joined | OwnPart | Receipt | Forked | Dismissed

from_student: TypeAdapter[FromStudent] = TypeAdapter(FromStudent)
