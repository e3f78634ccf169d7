"""The marks that a lab draws with. The page knows these, and no algorithm.

Positions are in the units of the panel's axes: rows of (x, y), or (x, y, z) in a 3-D panel.
Sizes and widths are in pixels at desk size; the page enlarges them for a projector.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Annotated, Any, Literal, cast, get_args

import numpy as np
from numpy.typing import ArrayLike
from pydantic import GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema

Role = Literal[
    "ink", "update", "theory", "before", "faint", "alert", "paper",
    "class0", "class1", "class2", "class3", "class4", "class5", "class6", "class7", "class8", "class9",
]  # fmt: skip
Shape = Literal["class", "dot", "ring", "square", "diamond", "cross", "star"]

_ANY = GetPydanticSchema(lambda _source, _handler: core_schema.any_schema())
_TENSOR = WithJsonSchema({"tsType": "import('./wire').Tensor"})
Numbers = Annotated[ArrayLike, _ANY, _TENSOR, np.float32]
Indices = Annotated[ArrayLike, _ANY, _TENSOR, np.int32]
Bytes = Annotated[ArrayLike, _ANY, _TENSOR, np.uint8]
Values = Annotated[ArrayLike, _ANY, _TENSOR]
"""Real numbers that the mark itself packs into bytes."""


def class_role(index: int) -> Role:
    return get_args(Role)[-10:][int(index) % 10]


@dataclass
class Mark:
    _: KW_ONLY
    role: Role = "ink"
    """What the mark means. The theme picks its color."""
    opacity: float = 1.0
    legend: str = ""
    """Its entry in the panel's legend."""
    tips: Sequence[str] = ()
    """What hovering over each element says."""
    drag: str = ""
    """The handle that dragging an element sends to `Lab.handle`, with its key and the new position."""
    tap: str = ""
    """The handle that clicking an element sends."""
    hover: str = ""
    """The handle that resting the pointer on an element sends."""
    sound: str = ""
    """Clicking an element plays `Lab.sound` of this name, with its key."""
    keys: Indices | None = None
    """Each element's key. By default, its place."""

    def __post_init__(self) -> None:
        for name, dtype in _array_fields(cast("type", type(self))):
            value = getattr(self, name)
            if value is not None:
                setattr(self, name, np.array(value, dtype=dtype, order="C"))


@cache
def _array_fields(mark: type) -> list[tuple[str, Any]]:
    hints = {name: hint for base in mark.__mro__[::-1] for name, hint in vars(base).get("__annotations__", {}).items()}
    dtypes = ((Numbers, np.float32), (Indices, np.int32), (Bytes, np.uint8))
    return [(name, dtype) for name, hint in hints.items() for kind, dtype in dtypes if hint in (kind, kind | None)]


@dataclass
class Points(Mark):
    xy: Numbers
    _: KW_ONLY
    classes: Bytes | None = None
    """Gives each point its class's color and shape, in place of the role."""
    values: Numbers | None = None
    """Colors each point from class 0 at −1 to class 1 at +1."""
    colors: Bytes | None = None
    """Rows of red, green and blue, for data that is itself color."""
    size: float = 6.0
    sizes: Numbers | None = None
    shape: Shape = "class"
    hollow: bool = False
    labels: Sequence[str] = ()
    kind: Literal["points"] = "points"


@dataclass
class Lines(Mark):
    """One line of shape (n, 2), many of shape (lines, n, 2), or ragged ones end to end with `counts`."""

    xy: Numbers
    _: KW_ONLY
    counts: Indices | None = None
    classes: Bytes | None = None
    width: float = 2.0
    dashed: bool = False
    closed: bool = False
    fill: float = 0.0
    """The opacity of the inside, which makes each line a polygon."""
    label: str = ""
    """Written beside the end of the last line."""
    kind: Literal["lines"] = "lines"


@dataclass
class Arrows(Mark):
    """Dragging takes an arrow by its head."""

    tails: Numbers
    heads: Numbers
    _: KW_ONLY
    width: float = 3.0
    dashed: bool = False
    labels: Sequence[str] = ()
    kind: Literal["arrows"] = "arrows"


@dataclass
class Boundary(Mark):
    """The endless line a x + b y + c = 0. Nothing is drawn if a and b are both 0."""

    a: float
    b: float
    c: float
    _: KW_ONLY
    width: float = 3.0
    dashed: bool = False
    sides: tuple[Role, Role] | None = None
    """Tints the negative and the positive side."""
    label: str = ""
    kind: Literal["boundary"] = "boundary"


@dataclass
class Rule(Mark):
    """A line across the panel where `axis` has the value `at`."""

    axis: Literal["x", "y"]
    at: float
    _: KW_ONLY
    width: float = 2.0
    dashed: bool = True
    label: str = ""
    kind: Literal["rule"] = "rule"


@dataclass
class Boxes(Mark):
    """Rows of (left, bottom, right, top)."""

    corners: Numbers
    _: KW_ONLY
    classes: Bytes | None = None
    fill: float = 0.85
    width: float = 0.0
    kind: Literal["boxes"] = "boxes"


@dataclass
class Text(Mark):
    """Words at exact positions. For words that dodge each other, use another mark's labels."""

    xy: Numbers
    texts: Sequence[str]
    _: KW_ONLY
    size: float = 13.0
    room: float = 0.0
    """If given, the letters shrink to this height in the y axis's units, for a diagram on a small screen."""
    align: Literal["left", "center", "right"] = "center"
    bold: bool = False
    kind: Literal["text"] = "text"


@dataclass
class Edges(Mark):
    """Connections, colored by the sign of their weights and as thick as those are large.

    Dragging one up or down sends its new weight as the handle's x. A role other than ink overrides the color.
    """

    starts: Numbers
    ends: Numbers
    weights: Numbers
    _: KW_ONLY
    full: float = 2.0
    """The weight that is drawn thickest."""
    width: float = 4.0
    labels: Sequence[str] = ()
    kind: Literal["edges"] = "edges"


@dataclass
class Lattice(Mark):
    """Nodes of shape (rows, columns, 2 or 3), joined to their neighbors. Odd hex rows sit half a step right."""

    nodes: Numbers
    _: KW_ONLY
    joined: Literal["square", "hex", "ring"] = "square"
    width: float = 1.5
    size: float = 2.5
    """The radius of a node; 0 draws none."""
    kind: Literal["lattice"] = "lattice"
