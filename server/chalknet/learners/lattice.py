"""Where a self-organizing map's nodes sit on the map itself, whatever their weights.

>>> Grid(3, 3, "hex").neighbors[4].tolist()
[1, 2, 3, 5, 7, 8]
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners.kernel import kernel
from chalknet.learners.lanes import aligned_zeros

Topology = Literal["square", "hex", "chain", "ring"]

NARROWEST = 0.05
"""A neighborhood of this width holds the winner alone, to the last digit."""
_NEGLIGIBLE = 1e-17


@dataclass(frozen=True)
class Grid:
    """Nodes are numbered row by row, and neighbors are 1 apart. Odd hex rows sit half a step right."""

    rows: int
    cols: int
    topology: Topology

    @property
    def size(self) -> int:
        return self.rows * self.cols

    @property
    def span(self) -> float:
        """The most steps that lie between two nodes along one side."""
        return self.cols / 2 if self.topology == "ring" else max(self.rows, self.cols)

    @cached_property
    def places(self) -> Floats:
        """A row of (across, up) for each node."""
        row, col = np.divmod(np.arange(self.size), self.cols)
        if self.topology == "hex":
            return np.column_stack([col + row % 2 / 2, row * math.sqrt(3) / 2])
        return np.column_stack([col, row]).astype(np.float64)

    def distances(self, first: Ints, second: Ints) -> Floats:
        across, up = np.moveaxis(np.abs(self.places[first] - self.places[second]), -1, 0)
        return np.hypot(np.minimum(across, self.cols - across) if self.topology == "ring" else across, up)

    def touching(self, first: Ints, second: Ints) -> Flags:
        """Squares that share only a corner count as touching."""
        return self.distances(first, second) < 1.5

    @cached_property
    def neighbors(self) -> Ints:
        """For each node, those at distance 1. A node on an edge fills its row up with itself."""
        node = np.arange(self.size)[:, None]
        row = node // self.cols + np.repeat([-1, 0, 1], 3)
        col = node % self.cols + np.tile([-1, 0, 1], 3)
        col = col % self.cols if self.topology == "ring" else col
        around = np.where((row >= 0) & (row < self.rows) & (col >= 0) & (col < self.cols), row * self.cols + col, node)
        joined = np.isclose(self.distances(around, node), 1)
        order = np.argsort(~joined, axis=1, kind="stable")[:, : max(joined.sum(axis=1).max(), 1)]
        return np.ascontiguousarray(np.take_along_axis(np.where(joined, around, node), order, axis=1))

    def scratch(self) -> tuple[Floats, Floats, Floats]:
        """The arrays that `spread` works in. The last holds its result."""
        result = aligned_zeros(self.size).reshape(self.rows, self.cols)
        return np.zeros(2 * max(self.rows, self.cols) + 1), np.zeros((2, self.cols)), result

    def neighborhood(self, winner: int, radius: float) -> Floats:
        """h = exp(−(distance on the map)² / 2σ²) for every node."""
        bell, across, h = self.scratch()
        spread(int(winner), float(radius), 1.0, self.topology == "hex", self.topology == "ring", bell, across, h)
        return h.ravel()


@lru_cache(maxsize=8)
def grid_of(rows: int, cols: int, topology: Topology) -> Grid:
    """A chain or a ring strings all rows × cols nodes in one line."""
    return Grid(rows, cols, topology) if topology in ("square", "hex") else Grid(1, rows * cols, topology)


@kernel
def spread(
    winner: int, radius: float, height: float, hexagonal: bool, ring: bool, bell: Floats, across: Floats, out: Floats
) -> tuple[int, int]:
    """Writes height × h into the rows of `out` where it is not negligible, and returns that range of nodes.

    A Gaussian is a product of one across and one up, and both are powers of one number, so one exp serves all.
    """
    rows, cols = out.shape
    radius = max(radius, NARROWEST)
    ratio = math.exp(-0.125 / (radius * radius))
    value, growth = 1.0, ratio * ratio
    for half_steps in range(len(bell)):
        bell[half_steps] = value
        if value > _NEGLIGIBLE:
            value *= ratio
            ratio *= growth
        else:
            value = 0.0
    won_row = winner // cols
    won_at = 2 * (winner - won_row * cols) + (won_row & 1 if hexagonal else 0)
    for shifted in range(2 if hexagonal else 1):
        for col in range(cols):
            apart = abs(2 * col + shifted - won_at)
            across[shifted, col] = bell[np.uint64(min(apart, 2 * cols - apart) if ring else apart)]
    reach = int(min(10 * radius, rows))
    first, last = max(won_row - reach, 0), min(won_row + reach + 1, rows)
    for row in range(first, last):
        apart = abs(row - won_row)
        up = height * (bell[apart] ** 3 if hexagonal else bell[2 * apart])
        shifted = row & 1 if hexagonal else 0
        for col in range(cols):
            out[np.uint64(row), col] = up * across[shifted, col]
    return first * cols, last * cols
