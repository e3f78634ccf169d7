"""Images with fewer pixels and fewer shades, for a picture of low detail. They compress to a fraction of the bytes."""

from copy import copy
from dataclasses import replace

import numpy as np

from chalknet.arrays import Floats
from chalknet.picture.fields import Field, Tiles
from chalknet.picture.panels import AnyMark, Panel

_MIDDLE = 127
"""The byte that stands for zero in a signed image."""


def shrunk(images: Floats, factor: int) -> Floats:
    """The mean of each square of pixels in the last two axes, whose lengths `factor` must divide.

    >>> shrunk(np.array([[0, 2, 4, 4], [2, 0, 4, 4]]), 2).tolist()
    [[1.0, 4.0]]
    """
    if factor == 1:
        return images
    *others, rows, columns = images.shape
    return np.asarray(images.reshape(*others, rows // factor, factor, columns // factor, factor).mean(axis=(-3, -1)))


def with_fewer_shades(panel: Panel, detail: float, most: int = 32) -> Panel:
    """Below full detail, its images keep about that share of `most` shades."""
    if detail >= 1:
        return panel
    spacing = _MIDDLE / max(round(most * detail / 2), 1)
    shades = (np.rint((np.arange(256) - _MIDDLE) / spacing) * spacing + _MIDDLE).round().astype(np.uint8)

    def banded(mark: AnyMark) -> AnyMark:
        if isinstance(mark, Field | Tiles):
            mark = copy(mark)
            mark.values = shades[np.asarray(mark.values)]
        return mark

    return replace(panel, marks=list(map(banded, panel.marks)))
