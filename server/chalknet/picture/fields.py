"""Marks that color an area by a number. They travel as one byte a cell."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from chalknet.picture.marks import Mark, Numbers, Values

Palette = Literal["signed", "classes", "heat", "gray", "photo", "rgb", "none"]
"""
signed: class 0 below zero, class 1 above.
classes: a plane of scores for each class; the highest wins the cell.
heat and gray: from `low` to `high`.
photo: from black at `low` to white at `high`, in either theme.
rgb: a last axis of three values in [0, 1].
none: contours only.
"""


@dataclass(kw_only=True)
class Shaded(Mark):
    palette: Palette = "signed"
    low: float | None = None
    high: float | None = None
    """The range of heat and gray; by default that of the values."""
    full: float = 1.0
    """The size of a signed value or a class's lead that gets the strongest color."""
    classes: Sequence[int] = ()
    """Which class each plane, or each sign, stands for. By default 0, 1, 2 and so on."""

    def _packed(self, values: Values) -> Values:
        array = np.asarray(values, dtype=np.float32)
        if self.palette == "rgb":
            self.low, self.high = 0.0, 1.0
        if self.palette in ("signed", "classes"):
            # A square-root scale spends the bytes near zero, which keeps the boundary smooth.
            sizes = np.abs(array)
            self.high = float(sizes.max(initial=0)) or 1.0
            self.low = -self.high
            scaled = np.copysign(np.sqrt(sizes / np.float32(self.high)), array) * np.float32(127) + np.float32(127.5)
        else:
            self.low = float(array.min() if array.size else 0) if self.low is None else self.low
            self.high = float(array.max() if array.size else 1) if self.high is None else self.high
            scaled = np.clip((array - self.low) / ((self.high - self.low) or 1.0), 0, 1) * 255 + 0.5
        if not np.isfinite(self.high - self.low) or np.isnan(scaled).any():
            raise ValueError("A field holds a value that is not finite.")
        return scaled.astype(np.uint8, order="C")


@dataclass
class Field(Shaded):
    """Values of shape (rows, columns), bottom row first, whose cells tile `extent` (left, right, bottom, top).

    With the classes palette the shape is (classes, rows, columns).
    """

    values: Values
    extent: tuple[float, float, float, float]
    _: KW_ONLY
    levels: Sequence[float] = ()
    """Contours, drawn in the mark's role. With the classes palette, 0 is the boundary."""
    width: float = 2.5
    dashed: bool = False
    smooth: bool = True
    """False shows each cell as a sharp square, as for an image or a matrix."""
    filled: bool = True
    """False leaves only the contours."""
    kind: Literal["field"] = "field"

    def __post_init__(self) -> None:
        super().__post_init__()
        values = np.asarray(self.values, dtype=np.float32)
        if self.palette == "classes":
            # Each class's lead over its best rival crosses zero exactly on the boundary.
            best, second = values[0], np.full_like(values[0], -np.inf)
            for plane in values[1:]:
                best, second = np.maximum(best, plane), np.maximum(second, np.minimum(best, plane))
            values = values - np.where(values == best, second, best)
        self.values = self._packed(values)


@dataclass
class Tiles(Shaded):
    """Small square fields of shape (tiles, rows, columns), bottom row first, centered on `xy`."""

    xy: Numbers
    values: Values
    room: tuple[float, float]
    """The width and height, in the axes' units, that a tile must fit inside."""
    _: KW_ONLY
    smooth: bool = True
    width: float = 1.0
    """Of the frame, which is drawn in the mark's role."""
    kind: Literal["tiles"] = "tiles"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.values = self._packed(self.values)


@dataclass
class Cells(Shaded):
    """Touching squares or hexagons, one unit apart, each colored by its value."""

    xy: Numbers
    values: Values
    _: KW_ONLY
    shape: Literal["square", "hex"] = "square"
    kind: Literal["cells"] = "cells"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.values = self._packed(self.values)
