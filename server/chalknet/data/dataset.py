"""A set of points in the user's units. It never changes: an edit makes a new one."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, model_validator

from chalknet.arrays import Floats, Ints
from chalknet.data.spread import Spread
from chalknet.errors import InputError

Task = Literal["classes", "values", "points"]
"""What the targets are: class labels, real values, or absent."""

MOST_POINTS = 200_000
MOST_FEATURES = 1_024
MOST_CELLS = 12_000_000
MOST_CLASSES = 10
LARGEST_VALUE = 1e15
SIGN_LABELS = ("−1", "+1")

Name = Annotated[str, Field(max_length=200)]


class Recipe(BaseModel):
    """Which preset made a data set, and with what. None means the preset's own value."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    preset: Name
    size: int | None = Field(default=None, ge=1, le=MOST_POINTS)
    noise: float | None = Field(default=None, ge=0, le=2)
    drift: float = Field(default=0.0, ge=0, le=1)


class Dataset(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    task: Task
    x: Floats
    d: Floats
    """Values, places in `labels`, or zeros."""
    ids: Ints
    """Rising, and never used twice, so that an edit names a point whatever else was erased."""
    next_id: int = Field(ge=0, le=2**31)
    loaded: int = Field(ge=0, le=MOST_POINTS)
    """Points with a smaller id came with the set; the others were added by hand."""
    features: tuple[Name, ...]
    target: Name = "d"
    labels: tuple[Name, ...] = ()
    spread: Spread
    """Measured once, so that axes and scaling hold still while points are edited."""
    note: str = Field(default="", max_length=600)
    """Credit, or what was skipped in reading."""
    recipe: Recipe | None = None
    edited: bool = False

    @classmethod
    def of(
        cls,
        x: ArrayLike,
        d: ArrayLike | None = None,
        *,
        labels: Sequence[str] = (),
        features: Sequence[str] | None = None,
        target: str = "d",
        note: str = "",
        box: Sequence[tuple[float, float]] | None = None,
    ) -> Self:
        """With `labels`, `d` holds places in them; without, real values.

        `box` fixes the range of each feature, and then of a real target, and rules out rescaling.
        """
        rows = np.asarray(x, dtype=np.float64)
        targets = np.zeros(len(rows)) if d is None else np.asarray(d, dtype=np.float64)
        _check_size(rows, targets)
        task: Task = "points" if d is None else "classes" if labels else "values"
        return cls(
            task=task,
            x=rows,
            d=targets,
            ids=np.arange(len(rows)),
            next_id=len(rows),
            loaded=len(rows),
            features=tuple(features or _default_names(rows.shape[1])),
            target=target,
            labels=tuple(labels),
            spread=Spread.measure(rows, targets if task == "values" else None, box),
            note=note,
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_size(self.x, self.d)
        count, width = self.x.shape
        if self.ids.shape != (count,) or len(self.features) != width or not self.spread.fits(width):
            raise InputError("The parts of the data set do not fit each other.")
        if count and (self.ids[0] < 0 or self.ids[-1] >= self.next_id or (np.diff(self.ids) <= 0).any()):
            raise InputError("The points' ids are out of order.")
        if len(self.labels) > MOST_CLASSES:
            raise InputError(f"There are {len(self.labels):,} classes; the limit is {MOST_CLASSES}.")
        if self.task == "classes" and not np.isin(self.d, np.arange(len(self.labels))).all():
            raise InputError("A point belongs to a class that has no label.")
        return self

    def __len__(self) -> int:
        return len(self.x)

    def adding(self, x: Floats, d: Floats) -> Self:
        """A class beyond the last label gets a new label."""
        labels = self.labels
        while self.task == "classes" and len(labels) <= d.max():
            labels += (new_label(labels),)
        rows, targets = np.vstack([self.x, x]), np.append(self.d, d)
        _check_size(rows, targets)
        ids = np.append(self.ids, self.next_id + np.arange(len(x)))
        return self._edited(x=rows, d=targets, ids=ids, next_id=self.next_id + len(x), labels=labels)

    def moving(self, row: int, x: Floats, d: float) -> Self:
        rows, targets = self.x.copy(), self.d.copy()
        rows[row], targets[row] = x, d
        _check_size(rows[row : row + 1], targets[row : row + 1])
        return self._edited(x=rows, d=targets)

    def erasing(self, ids: Sequence[int] | None) -> Self:
        """Without `ids`, every point goes."""
        kept = np.zeros(len(self), bool) if ids is None else ~np.isin(self.ids, ids)
        return self._edited(x=self.x[kept], d=self.d[kept], ids=self.ids[kept])

    def row_of(self, point_id: int) -> int:
        row = int(np.searchsorted(self.ids, point_id))
        if row == len(self) or self.ids[row] != point_id:
            raise InputError("That point is no longer there.")
        return row

    def _edited(self, **changes: Any) -> Self:
        return self.model_copy(update={**changes, "edited": True})


def new_label(taken: Sequence[str]) -> str:
    return next(letter for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[len(taken) :] if letter not in taken)


def _default_names(width: int) -> list[str]:
    subscripts = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
    return ["x"] if width == 1 else [f"x{column + 1}".translate(subscripts) for column in range(width)]


def _check_size(x: Floats, d: Floats) -> None:
    if x.ndim != 2 or not x.shape[1] or d.shape != x.shape[:1]:
        raise InputError("Data needs at least one feature, and one target for each row.")
    for count, most, what in (
        (len(x), MOST_POINTS, "points"),
        (x.shape[1], MOST_FEATURES, "features"),
        (x.size, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(f"That makes {count:,} {what}; the limit is {most:,}.")
    if len(x) and not all(part.min() >= -LARGEST_VALUE and part.max() <= LARGEST_VALUE for part in (x, d)):
        raise InputError(f"Numbers must be finite and no larger than {LARGEST_VALUE:g}.")
