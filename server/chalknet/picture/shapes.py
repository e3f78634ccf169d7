"""Common figures, built from the plain marks."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalknet.picture.marks import Boxes, Lines
from chalknet.picture.panels import Axis

_TURN = np.linspace(0, 2 * np.pi, 64, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])


def graph(x: ArrayLike, y: ArrayLike, **style: Any) -> Lines:
    """y against x. With a row of y for each, several lines."""
    return Lines(np.stack(np.broadcast_arrays(x, y), axis=-1), **style)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, *, fill: float = 0.15, **style: Any) -> Lines:
    """The area between two graphs."""
    across, under, over = np.broadcast_arrays(x, low, high)
    return graph(np.append(across, across[::-1]), np.append(under, over[::-1]), fill=fill, width=0, **style)


def segments(starts: ArrayLike, ends: ArrayLike, **style: Any) -> Lines:
    return Lines(np.stack(np.broadcast_arrays(starts, ends), axis=-2), **style)


def polygons(outlines: Sequence[ArrayLike], **style: Any) -> Lines:
    """Closed outlines with any numbers of corners."""
    corners = [np.asarray(outline) for outline in outlines]
    joined = np.concatenate(corners) if corners else np.empty((0, 2))
    return Lines(joined, counts=[len(outline) for outline in corners], closed=True, **style)


def ellipses(centers: ArrayLike, axes: ArrayLike, **style: Any) -> Lines:
    """`axes` holds each ellipse's two half-axes as rows: shape (2, 2), or (ellipses, 2, 2)."""
    return Lines(np.asarray(centers)[..., None, :] + _CIRCLE @ np.asarray(axes), closed=True, **style)


def circles(centers: ArrayLike, radii: ArrayLike, **style: Any) -> Lines:
    return ellipses(centers, np.asarray(radii)[..., None, None] * np.eye(2), **style)


def bars(x: ArrayLike, heights: ArrayLike, *, breadth: float = 0.7, base: ArrayLike = 0.0, **style: Any) -> Boxes:
    middle, top, bottom = np.broadcast_arrays(x, heights, base)
    return Boxes(np.column_stack([middle - breadth / 2, bottom, middle + breadth / 2, top]), **style)


def bare(low: float = 0.0, high: float = 1.0) -> Axis:
    """An axis that is not shown, for a diagram."""
    return Axis("", low, high, ticks=())


def round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on. An axis that ends there seldom has to move."""
    if value <= 0:
        return 1.0
    decade = 10.0 ** math.floor(math.log10(value))
    return next(decade * digit for digit in (1, 2, 5, 10, 20) if decade * digit >= value)


def decades(name: str, values: ArrayLike, *, most: int = 8) -> Axis:
    """A logarithmic axis over whole decades that holds the positive `values`, or their top `most` decades."""
    array = np.asarray(values)
    positive = array[array > 0]
    if not positive.size:
        return Axis(name, 0.01, 1.0, log=True)
    top = math.ceil(math.log10(positive.max()))
    bottom = min(max(math.floor(math.log10(positive.min())), top - most), top - 1)
    return Axis(name, 10.0**bottom, 10.0**top, log=True)
