"""A function of two inputs as a field, for the labs that have no data and so no stage."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalknet.arrays import Floats
from chalknet.picture import Field

REACH = 5.0
"""Well beyond the axes, since the page widens them to fill a panel."""
CELLS = 112


def plane_field(function: Callable[[Floats], Floats], **style: Any) -> Field:
    centers = REACH * ((2 * np.arange(CELLS) + 1) / CELLS - 1)
    grid = np.stack(np.meshgrid(centers, centers), axis=-1).reshape(-1, 2)
    return Field(function(grid).reshape(CELLS, CELLS), (-REACH, REACH, -REACH, REACH), **style)
