"""The JSON messages on the websocket. Frames, which are binary, are in frames.py."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from chalknet.engine.commands import Command
from chalknet.labs.edits import Message, Word

MOST_MESSAGE_BYTES = 256 * 2**10


class Hello(Message):
    """The first message on a connection."""

    type: Literal["hello"] = "hello"
    page: Word
    """The page's own random name, which lasts through reconnects."""
    lab: Word
    """What to open if there is no room to return to."""
    key: Word | None = None


class Request(Message):
    type: Literal["request"] = "request"
    number: int = Field(ge=1, le=2**53)
    command: Command
    gesture: Word | None = None


class Ack(Message):
    """This many more frames have been painted."""

    type: Literal["ack"] = "ack"
    frames: int = Field(default=1, ge=1, le=2)


class Welcome(Message):
    type: Literal["welcome"] = "welcome"
    key: str
    build: str
    """Changes with the page's bundle, so that a page from before an upgrade reloads itself."""


class Notice(Message):
    type: Literal["notice"] = "notice"
    kind: Literal["error", "preparing"]
    message: str
    number: int | None = None
    """The request that was refused."""


FromPage = Annotated[Hello | Request | Ack, Field(discriminator="type")]
ToPage = Welcome | Notice

from_page: TypeAdapter[FromPage] = TypeAdapter(FromPage)
