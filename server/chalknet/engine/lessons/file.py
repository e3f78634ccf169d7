"""A lesson: scenes, captions and questions, saved as versioned JSON."""

from typing import Annotated, Any, Literal, Self

import pydantic_core
from pydantic import Field, TypeAdapter, ValidationError, WithJsonSchema, field_validator, model_validator

from chalknet.engine.commands import StepNumber
from chalknet.engine.scene import Scene, moment_of, validate_scene
from chalknet.errors import InputError, explain
from chalknet.labs.catalog import find_lab
from chalknet.labs.edits import Message, Word

FORMAT = "chalknet-lesson"
VERSION = 1
MOST_LESSON_BYTES = 50 * 2**20
MOST_ITEMS = 200
MOST_CHOICES = 8

Passage = Annotated[str, Field(max_length=1_000)]
Choice = Annotated[str, Field(min_length=1, max_length=300)]

_STEP: TypeAdapter[int] = TypeAdapter(StepNumber)


class Item(Message):
    """One picture, and what is said over it."""

    title: Word = ""
    lab: Word
    experiment: Word | None = None
    """The title of one of the lab's experiments. With neither this nor a scene, the lab as it opens."""
    scene: Annotated[Scene | None, WithJsonSchema({"type": ["object", "null"], "additionalProperties": True})] = None
    start: StepNumber | None = None
    """The step that the set-up shows, if not the one at which the scene was saved."""
    stop: StepNumber | None = None
    """The step at which the run ends. With none, it goes on until the next click."""
    caption: Passage = ""
    question: Passage = ""
    choices: list[Choice] = Field(default=[], max_length=MOST_CHOICES)
    correct: int | None = None
    explanation: Passage = ""

    @field_validator("scene", mode="before")
    @classmethod
    def _read_scene(cls, scene: Any) -> Any:
        return validate_scene(scene) if isinstance(scene, dict) else scene

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.correct is not None and self.correct not in range(len(self.choices)):
            raise ValueError("the correct answer is not one of the choices")
        return self

    def first_step(self) -> int:
        if self.start is not None or self.scene is None:
            return self.start or 0
        return max(_STEP.validate_python(run.now.state.get("step", 0)) for run in self.scene.runs)

    def experiment_index(self) -> int | None:
        titles = [experiment.title for experiment in find_lab(self.lab).experiments]
        if self.experiment is not None and self.experiment not in titles:
            raise InputError(f"The {self.lab} lab has no experiment {self.experiment!r}.")
        return None if self.experiment is None else titles.index(self.experiment)


class Lesson(Message):
    format: Literal["chalknet-lesson"] = "chalknet-lesson"
    version: Literal[1] = 1
    title: Word
    items: list[Item] = Field(max_length=MOST_ITEMS)


def read_lesson(content: bytes) -> Lesson:
    """Checks every scene too, so that a fault shows when the file is opened and not in front of the class."""
    try:
        document = pydantic_core.from_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise InputError(f"This is not a lesson file, or it is damaged: {error}.") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("This is not a chalknet lesson file.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"This lesson is from a newer chalknet (format {version}). Upgrade to open it.")
    if isinstance(items := document.get("items"), list) and len(items) <= MOST_ITEMS:
        document["items"] = [_checked_item(number, item) for number, item in enumerate(items, start=1)]
    try:
        return Lesson.model_validate(document)
    except ValidationError as error:
        raise InputError(f"This lesson is damaged. {explain(error)}") from error


def _checked_item(number: int, written: Any) -> Item:
    try:
        item = Item.model_validate(written)
        item.experiment_index()
        if item.scene:
            moment_of(item.scene)
    except (ValidationError, InputError) as error:
        raise InputError(f"Item {number} of this lesson cannot be opened. {explain(error)}") from error
    return item
