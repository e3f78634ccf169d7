"""Questions put to a class."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from chalknet.labs.edits import Message

MOST_CHOICES = 8


class Question(Message):
    """With no choices, the students draw the boundary that they predict."""

    text: str = Field(min_length=1, max_length=1_000)
    choices: tuple[Annotated[str, Field(min_length=1, max_length=300)], ...] = Field((), max_length=MOST_CHOICES)
    correct: int | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.choices) == 1:
            raise ValueError("a vote needs at least two choices")
        if self.correct is not None and self.correct not in range(len(self.choices)):
            raise ValueError("the correct answer is not one of the choices")
        return self
