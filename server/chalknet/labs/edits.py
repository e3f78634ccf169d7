"""What a user can do to a run without restarting it. A timeline records these by step."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from chalknet.data.dataset import LARGEST_VALUE, MOST_CLASSES, MOST_POINTS

Coordinate = Annotated[float, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]
Word = Annotated[str, Field(max_length=200)]
Key = Annotated[int, Field(ge=0, lt=2**31)]
Scalar = bool | int | float | Word
Value = Scalar | Annotated[tuple[Scalar, ...], Field(max_length=512)]
Values = Annotated[dict[Word, Value], Field(max_length=100)]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class AddPoints(Message):
    type: Literal["add"] = "add"
    xy: list[tuple[Coordinate, Coordinate]] = Field(min_length=1, max_length=1_000)
    """Where on the stage."""
    label: int = Field(default=0, ge=0, lt=MOST_CLASSES)


class MovePoint(Message):
    type: Literal["move"] = "move"
    id: Key
    xy: tuple[Coordinate, Coordinate]


class ErasePoints(Message):
    type: Literal["erase"] = "erase"
    ids: list[Key] | None = Field(default=None, max_length=MOST_POINTS)
    """None erases every point."""


class SetValues(Message):
    type: Literal["set"] = "set"
    values: Values


class Handle(Message):
    """A mark was dragged or clicked, or a button was pressed."""

    type: Literal["handle"] = "handle"
    name: Word
    key: Key = 0
    x: Coordinate = 0.0
    y: Coordinate = 0.0


DataEdit = AddPoints | MovePoint | ErasePoints
Edit = AddPoints | MovePoint | ErasePoints | SetValues | Handle
