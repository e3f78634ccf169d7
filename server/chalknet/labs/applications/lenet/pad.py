"""The pad: strokes, and the 16×16 image that they become.

A stroke's points are kept as whole numbers, so that they fit in a setting: x, y and whether a stroke starts there.
"""

import numpy as np

from chalknet.arrays import Floats, Singles
from chalknet.picture import AnyMark, Boxes, Lines, Panel, Points, Text, bare

PAD, MOST_POINTS = "pad", 400
GRID = 1024
STARTS = GRID**2
Strokes = tuple[int, ...]

_PEN = {"mnist": 2.0, "usps": 2.2}
_EXTENT = {"mnist": 14.5, "usps": 16.0}
"""In pixels, as in each set: the pen's width, and the longer side of the ink."""
_SAMPLES = 160
_STEEPEST_SLANT = 0.8


def extended(strokes: Strokes, x: float, y: float, *, starts: bool) -> Strokes:
    """The pad is the unit square, with a margin as wide again on each side for a panel that is not square."""
    across, up = (round((min(max(value, -1), 2) + 1) / 3 * (GRID - 1)) for value in (x, y))
    point = across * GRID + up
    if not starts and strokes and point == strokes[-1] % STARTS:
        return strokes
    if len(strokes) >= MOST_POINTS:
        thinned = tuple(each for place, each in enumerate(strokes) if place % 2 or each >= STARTS)
        strokes = thinned[1 - MOST_POINTS :]
    return (*strokes, point + STARTS * (starts or not strokes))


def lines_of(strokes: Strokes) -> list[Floats]:
    packed = np.array(strokes)
    points = np.column_stack(np.divmod(packed % STARTS, GRID)) * (3 / (GRID - 1)) - 1
    return np.split(points, np.flatnonzero(packed[1:] >= STARTS) + 1)


def image_of(strokes: Strokes, dataset: str) -> Singles:
    """Stood upright, scaled, centered and inked like the set's digits, wherever and however large it was drawn."""
    lines = lines_of(strokes)
    points = np.concatenate([_evenly_spaced(lines), *lines]) * [1, -1]
    even = points[:_SAMPLES] - points[:_SAMPLES].mean(axis=0)
    slant = (even[:, 0] @ even[:, 1]) / max(even[:, 1] @ even[:, 1], 1e-9)
    points[:, 0] -= np.clip(slant, -_STEEPEST_SLANT, _STEEPEST_SLANT) * points[:, 1]
    points *= (_EXTENT[dataset] - _PEN[dataset]) / max(np.ptp(points, axis=0).max(), 0.01)
    # MNIST centers a digit's mass, and USPS its outline.
    middle = points[:_SAMPLES].mean(axis=0) if dataset == "mnist" else (points.min(axis=0) + points.max(axis=0)) / 2
    across, down = np.square(np.arange(16)[:, None] - 7.5 - (points - middle).T[:, None, :], dtype=np.float32)
    distance = np.sqrt((down[:, None] + across).min(axis=2))
    return np.clip(_PEN[dataset] - 2 * distance, -1, 1).ravel()


def _evenly_spaced(lines: list[Floats]) -> Floats:
    """So that the speed of the hand does not count."""
    starts, moves = np.concatenate([line[:-1] for line in lines]), np.concatenate([np.diff(a, axis=0) for a in lines])
    lengths = np.hypot(*moves.T)
    if not lengths.any():
        return np.resize(np.concatenate(lines), (_SAMPLES, 2))
    ends = lengths.cumsum()
    along = (np.arange(_SAMPLES) + 0.5) / _SAMPLES * ends[-1]
    move = np.searchsorted(ends, along)
    return starts[move] + moves[move] * (1 - (ends[move] - along) / lengths[move])[:, None]


def pad_panel(strokes: Strokes, reading: int) -> Panel:
    marks: list[AnyMark] = [Boxes([[0, 0, 1, 1]], role="faint", fill=0.25, width=1)]
    if strokes:
        lines = lines_of(strokes)
        marks.append(Lines(np.concatenate(lines), counts=[len(line) for line in lines], width=8))
        if dots := [line[0] for line in lines if len(line) == 1]:
            marks.append(Points(dots, shape="dot", size=4))
    else:
        marks.append(Text([[0.5, 0.5]], ["Draw a digit here"], role="before"))
    title = f"Your digit reads as {reading}" if strokes else "Pad"
    return Panel("pad", title, bare(), bare(), marks, place="below", equal=True, drag=PAD, width=0.9)
