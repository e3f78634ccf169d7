"""Questions put to a class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from chalknet.errors import InputError
from chalknet.labs.edits import Coordinate, Message
from chalknet.picture import Lines

MOST_CHOICES = 8
MOST_STROKES = 4
MOST_STROKE_POINTS = 48

Stroke = Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=2, max_length=MOST_STROKE_POINTS)]


class Question(Message):
    """With no choices, the students draw the boundary that they predict."""

    text: str = Field(min_length=1, max_length=1_000)
    choices: tuple[Annotated[str, Field(min_length=1, max_length=300)], ...] = Field(
        default=(), max_length=MOST_CHOICES
    )
    correct: int | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.choices) == 1:
            raise ValueError("a vote needs at least two choices")
        if self.correct is not None and self.correct not in range(len(self.choices)):
            raise ValueError("the correct answer is not one of the choices")
        return self


class Answer(Message):
    """A choice, or a drawing in the stage's units. Until the reveal, a later one replaces it."""

    poll: int = Field(ge=1, le=2**31)
    choice: int | None = Field(default=None, ge=0, lt=MOST_CHOICES)
    strokes: list[Stroke] = Field(default=[], max_length=MOST_STROKES)


@dataclass(frozen=True)
class PollView:
    """All that any page learns of a question, the presenter's included: that one is on the projector."""

    number: int
    text: str
    choices: tuple[str, ...]
    taking_answers: bool
    revealed: bool
    counts: list[int] | None
    correct: int | None


class Poll(BaseModel):
    number: int
    question: Question
    board: str
    """The picture that drawings are made on."""
    stopped: bool = False
    revealed: bool = False
    closed: bool = False

    def check(self, answer: Answer) -> None:
        if answer.poll != self.number or self.stopped or self.revealed:
            raise InputError("That question is closed.")
        choices = self.question.choices
        if (answer.strokes or answer.choice not in range(len(choices))) if choices else answer.choice is not None:
            raise InputError("That is not an answer to this question.")

    def view(self, answers: Sequence[Answer]) -> PollView:
        text, choices = self.question.text, self.question.choices
        if not self.revealed:
            return PollView(self.number, text, choices, not self.stopped, False, None, None)
        counts = [sum(answer.choice == choice for answer in answers) for choice in range(len(choices))]
        return PollView(self.number, text, choices, False, True, counts, self.question.correct)


def drawings(answers: Sequence[Answer], most: int) -> list[Lines]:
    """Up to `most` of them, fainter the more there are, so that agreement shows as a dark band."""
    shown = [answer for answer in answers if answer.strokes][:most]
    strokes = [stroke for answer in shown for stroke in answer.strokes]
    if not strokes:
        return []
    opacity = float(np.clip(1.3 / len(shown) ** 0.45, 0.1, 0.8))
    counts = list(map(len, strokes))
    return [Lines(np.concatenate(strokes), counts=counts, role="class3", opacity=opacity, legend="predicted")]
