"""The perceptron as gradient descent: its cost J = −Σ d·(wᵀx + b) over the mistakes, as a map over two weights."""

import math

import numpy as np

from chalknet.arrays import Floats
from chalknet.picture import AnyMark, Arrows, Axis, Field, Panel, Points

_CELLS = 56
_MOST_POINTS = 200


def cost(weights: Floats, pushes: Floats) -> Floats:
    """For each row of `weights`. A row of `pushes` is a sample's d·(x, 1), so a mistake's gradient is minus its row."""
    return np.maximum(-weights @ pushes.T, 0).sum(axis=-1)


def cost_panel(x: Floats, signs: Floats, before: Floats, now: Floats) -> Panel:
    """The weights have the bias last. Those beyond the first two are held as they are now."""
    some = slice(None, None, math.ceil(len(x) / _MOST_POINTS))
    pushes = signs[some, None] * np.column_stack([x[some], np.ones(len(x[some]))])
    reach = 2.0 ** math.ceil(math.log2(1.2 * np.abs([before[:2], now[:2]]).max() or 2))
    along = reach * (2 * (np.arange(_CELLS) + 0.5) / _CELLS - 1)
    # The held weights add the same to a sample's sum everywhere, so they count as one more input.
    sliced = np.column_stack([pushes[:, :2], pushes[:, 2:] @ now[2:]])
    grid = np.stack(np.broadcast_arrays(along, along[:, None], 1.0), axis=-1)
    costs = cost(grid, sliced)
    # The root shows the shape of the floor, where learning ends.
    heights = np.sqrt(costs / (costs.max() or 1))
    marks: list[AnyMark] = [
        Field(heights, (-reach, reach, -reach, reach), palette="heat", low=0, high=1.6, levels=(0.2, 0.4, 0.6, 0.8),
              role="before", width=1),
        Points(grid[costs == 0][:, :2], role="theory", shape="square", size=1.8, legend="J = 0"),
        Arrows([before[:2]], [now[:2]], role="update", legend="last update"),
        Points([now[:2]], shape="dot", size=4),
    ]  # fmt: skip
    across, up = (Axis(name, -reach, reach) for name in (("w₁", "w₂") if x.shape[1] > 1 else ("w", "b")))
    note = "Each update goes down one mistake's share of J." + " The other weights are held." * (x.shape[1] > 2)
    return Panel("cost", "J = −Σ d·s over the mistakes", across, up, marks, equal=True, note=note)
