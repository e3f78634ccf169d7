"""Everything that a page may ask of a session."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chalknet.data.dataset import Recipe
from chalknet.labs.edits import Coordinate, Edit, Message, Word

SLOWEST = 0.5
FASTEST = 1e6
MOST_RUNS = 4

Seed = Annotated[int, Field(ge=0, lt=2**31)]
StepNumber = Annotated[int, Field(ge=0, le=2**53)]
Rate = Annotated[float, Field(ge=SLOWEST, le=FASTEST)]
RunIndex = Annotated[int, Field(ge=0, lt=MOST_RUNS)]


class Press(Message):
    """A transport button. `event` runs on to the next mistake, pass or whatever the lab counts."""

    type: Literal["play", "pause", "step", "back", "event"]


class Advance(Message):
    """Takes this many steps flat out, then pauses."""

    type: Literal["advance"] = "advance"
    steps: StepNumber


class Seek(Message):
    type: Literal["seek"] = "seek"
    step: StepNumber


class SetSpeed(Message):
    type: Literal["speed"] = "speed"
    speed: Rate | None
    """Steps a second. None is flat out."""


class Look(Message):
    """The part of the stage that is on screen: left, right, bottom, top."""

    type: Literal["look"] = "look"
    window: tuple[Coordinate, Coordinate, Coordinate, Coordinate]

    @model_validator(mode="after")
    def _check(self) -> Self:
        left, right, bottom, top = self.window
        if not (left < right and bottom < top):
            raise ValueError("the window is empty")
        return self


class Revise(Message):
    type: Literal["undo", "redo"]


class Reset(Message):
    type: Literal["reset"] = "reset"
    seed: Seed | None = None
    """None keeps the seed."""


class UsePreset(Message):
    type: Literal["preset"] = "preset"
    recipe: Recipe


class OpenLab(Message):
    """Replaces the focused run's lab. The user's own points come along if it can use them."""

    type: Literal["lab"] = "lab"
    lab: Word


class TryExperiment(Message):
    type: Literal["experiment"] = "experiment"
    index: int = Field(ge=0)


class AddRun(Message):
    """Starts every run again, with one more beside them on the same data and seed."""

    type: Literal["compare"] = "compare"
    lab: Word


class ChooseRun(Message):
    type: Literal["focus", "close"]
    run: RunIndex


class Ghost(Message):
    """Pins the focused run as it is now behind whatever comes next, or lets the pinned one go."""

    type: Literal["pin", "unpin"]


class PlotRuns(Message):
    """What the curves of compared runs show."""

    type: Literal["plot"] = "plot"
    metric: Word | None = None
    timed: bool = False


class StartSweep(Message):
    """Runs the focused lab many times: over one parameter, or with no parameter over seeds."""

    type: Literal["sweep"] = "sweep"
    parameter: Word | None = None
    steps: StepNumber


class EndSweep(Message):
    type: Literal["end sweep"] = "end sweep"


Command = Annotated[
    Edit | Press | Advance | Seek | SetSpeed | Look | Revise | Reset | UsePreset | OpenLab | TryExperiment | AddRun
    | ChooseRun | Ghost | PlotRuns | StartSweep | EndSweep,
    Field(discriminator="type"),
]  # fmt: skip
