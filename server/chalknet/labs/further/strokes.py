"""Painting on a board of unit squares, whose first cell is at the bottom left."""

import numpy as np

from chalknet.arrays import Floats, Ints
from chalknet.labs.edits import Handle
from chalknet.learners.params import Params, number


class StrokeSettings(Params):
    """What a stroke remembers from one move of the pointer to the next."""

    pen: int = number(1, 0, 9, "Pen", "What the stroke under way paints.", effect="view", hidden=True)
    pen_cell: int = number(0, 0, 9_999, "Pen's cell", "Where the stroke has reached.", effect="view", hidden=True)


def cells_crossed(stroke: Handle, last_cell: int, rows: int, columns: int) -> Ints:
    """The cells from `last_cell` to the pointer, since a quick stroke jumps. Empty if it is off the board."""
    if not (0 <= stroke.x < columns and 0 <= stroke.y < rows):
        return np.empty(0, np.int64)
    end = np.array([int(stroke.y), int(stroke.x)])
    start = np.array(divmod(last_cell, columns)) if stroke.key and last_cell < rows * columns else end
    path = np.linspace(start, end, np.abs(end - start).max() + 1).round().astype(np.int64)
    return path @ np.array([columns, 1])


def centers(cells: Ints, columns: int) -> Floats:
    return np.column_stack([cells % columns + 0.5, cells // columns + 0.5])


def squares(cells: Ints, columns: int) -> Floats:
    """Rows of (left, bottom, right, top)."""
    middles = centers(cells, columns)
    return np.hstack([middles - 0.5, middles + 0.5])
