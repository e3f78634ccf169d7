"""Inside a cascade: its frozen units, the candidates for the next place, and the wiring."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalknet.learners.cascade import Cascade
from chalknet.picture import AnyMark, Boxes, Panel, Points, Text, Tiles, bare, bars, segments

TILE_CELLS = 28
_GRIDS = ((2, 5), (3, 8), (4, 10), (5, 12))
_INPUTS_SHOWN = 3
_PALE = 1.6
"""Saturated units would glare at full color."""


def frozen_units(learner: Cascade, signals: NDArray[Any]) -> Panel:
    """`signals` are the learner's, over a grid of TILE_CELLS a side."""
    units = learner.state.units
    across, down = next((across, down) for across, down in _GRIDS if across * down >= units)
    rows, columns = np.divmod(np.arange(across * down), across)
    xy = np.column_stack([columns, -rows])
    fields = signals[len(signals) - units :].reshape(units, TILE_CELLS, TILE_CELLS)
    numbers = Text(xy[units:], [str(place + 1) for place in range(units, len(xy))], role="faint")
    marks: list[AnyMark] = [numbers, Tiles(xy[:units], fields, (0.9, 0.9), role="before", full=_PALE)]
    x, y = bare(-0.5, across - 0.5), bare(0.5 - down, 0.5)
    return Panel("units", "Frozen units", x, y, marks, place="stage", width=0.36)


def pool(learner: Cascade, signals: NDArray[Any], competing: bool) -> Panel:
    """Beside each candidate, its S as a share of what a unit that gave the sign of every residual would reach."""
    state = learner.state
    count, best = len(state.pool), int(state.covariances.argmax())
    fields = np.tanh(state.pool[:, : len(signals)].astype(np.float32) @ signals).reshape(count, TILE_CELLS, TILE_CELLS)
    heights = state.covariances / max(float(np.abs(learner.residuals()).mean(axis=1).sum()), 1e-300)
    heights, places = heights.clip(max=1), np.arange(count) + 0.0
    resting = 1.0 if state.outcome == "running" else 0.25
    marks: list[AnyMark] = [
        Tiles(
            np.column_stack([places, np.full(count, 0.5)]),
            fields,
            (0.68, 1),
            role="before",
            full=_PALE,
            opacity=resting,
        ),
        Boxes([(place + 0.37, 0, place + 0.49, 1) for place in places], role="faint", fill=0.3),
        bars(places + 0.43, heights, breadth=0.12, role="before"),
    ]
    if competing:
        marks.append(bars([best + 0.43], [heights[best]], breadth=0.12, role="update"))
    title = "Candidates, each beside its covariance S"
    return Panel("pool", title, bare(-0.4, count - 0.4), bare(-0.03, 1.03), marks, place="below", height=0.45)


def wiring(learner: Cascade, competing: bool) -> Panel:
    """Fahlman's drawing: each signal runs to the right, and each unit's line runs up through those that it reads."""
    state = learner.state
    inputs, units = min(learner.x.shape[1], _INPUTS_SHOWN), state.units
    sources = np.r_[1 : 1 + inputs, learner.sources - units : learner.sources]
    candidate = state.pool[state.covariances.argmax()][None] if competing else state.pool[:0]
    weights = np.vstack([state.hidden[:units], candidate, state.outputs[:1]])[:, sources]
    columns, rows = np.arange(len(weights)) + 1.0, np.arange(len(sources)) + 0.0
    heads = np.column_stack([columns, inputs + np.arange(len(weights))])
    starts = np.column_stack([np.append(np.zeros(inputs), columns[:units]), rows])
    column, row = np.nonzero(weights)
    strengths = (weights / np.abs(weights).max(axis=1, keepdims=True).clip(1e-30))[column, row]
    reach = max(8, 4 * ((units + 6) // 4))
    size = max(1.2, 50 / (reach + 2))
    joints, sizes = np.column_stack([columns[column], rows[row]]), size * (0.35 + 0.65 * np.abs(strengths))
    marks: list[AnyMark] = [
        segments(starts, np.column_stack([np.full(len(rows), columns[-1]), rows]), role="faint", width=1),
        segments(heads * [1, 0], heads, role="faint", width=1),
        Points(joints, values=np.sign(strengths), shape="square", sizes=sizes),
        Points(starts[:inputs], shape="dot", size=size + 0.5, role="before", legend="input"),
        Points(heads[:units], shape="dot", size=size + 1, legend="unit"),
        Points(heads[units:-1], shape="dot", size=size + 2, role="update"),
        Points(heads[-1:], shape="ring", size=size + 2, legend="output"),
    ]
    return Panel("wiring", "Who reads whom", bare(-0.6, reach), bare(-0.8, reach + inputs - 1), marks)
