"""A picture: panels of marks, the card that explains this step, and the readouts."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, Self

from chalknet.picture.fields import Cells, Field, Tiles
from chalknet.picture.marks import Arrows, Boundary, Boxes, Edges, Lattice, Lines, Points, Role, Rule, Text

AnyMark = Points | Lines | Arrows | Boundary | Rule | Boxes | Text | Edges | Lattice | Field | Tiles | Cells
Place = Literal["stage", "below", "side"]


@dataclass
class Axis:
    name: str
    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    ticks: Sequence[tuple[float, str]] | None = None
    """Positions and their words, in place of round numbers. Empty for none."""
    whole: bool = False
    """Ticks only at whole numbers."""


@dataclass
class Panel:
    """Marks are painted in order. Axes with no name and empty ticks leave the panel bare, for a diagram."""

    id: str
    title: str
    x: Axis
    y: Axis
    marks: Sequence[AnyMark]
    _: KW_ONLY
    z: Axis | None = None
    """Makes it a 3-D panel that the user can rotate. Fields, tiles, cells, boxes and boundaries are 2-D only."""
    place: Place = "side"
    """stage: side by side in the middle. below: a row under those. side: stacked on the right."""
    width: float = 1.0
    height: float = 1.0
    """Shares of the row and of the column. The stage's row counts double."""
    equal: bool = False
    """One unit is as long across as up; the page widens a range to fill the panel."""
    editable: bool = False
    """Holds the data, so the point tools, panning and zooming work here."""
    drag: str = ""
    """The handle that pressing or dragging on the background sends. Its key is 0 at the press, then 1."""
    note: str = ""
    """A line under the panel."""


@dataclass
class Card:
    """What just happened: a sentence, then lines of TeX. Users' own text never goes into a formula."""

    sentence: str
    formulas: Sequence[str] = ()


@dataclass
class Readout:
    label: str
    text: str
    role: Role = "ink"


@dataclass
class Action:
    """A button above the stage."""

    handle: str
    label: str
    _: KW_ONLY
    kind: Literal["handle", "play", "record", "audio", "image", "download"] = "handle"
    """
    handle: sends it. play: plays `Lab.sound`. download: fetches the data set of that name, then sends it.
    record, audio and image: give `Lab.receive` what the microphone hears, or a file.
    """
    key: str = ""
    """A key that sends the handle too, such as ArrowLeft."""
    prompt: str = ""
    """Asks for a word to name the recording or file by."""
    pressed: bool | None = None
    """For one of several tools, whether it is the chosen one."""


@dataclass
class Picture:
    panels: Sequence[Panel]
    card: Card
    readouts: Sequence[Readout] = ()
    actions: Sequence[Action] = ()

    def stage(self, *, for_data: bool = False) -> Panel:
        """The first large panel, or with `for_data` the one that holds the data, if any does."""
        large = [panel for panel in self.panels if panel.place == "stage"]
        return next((panel for panel in large if panel.editable and for_data), large[0])

    def replacing(self, fresh: Panel) -> Self:
        """With `fresh` in place of the panel that has its id."""
        return replace(self, panels=[fresh if panel.id == fresh.id else panel for panel in self.panels])
