"""Kohonen's self-organizing map (1982).

Show a sample x. The winner c is the node whose weights are nearest to x. Every node j then moves,

    wⱼ ← wⱼ + μ hⱼ (x − wⱼ),    hⱼ = exp(−‖rⱼ − r_c‖² / 2σ²),

where r is a node's place on the lattice. μ and σ cool geometrically, then stay at their final values.

>>> line = np.linspace(0, 1, 50)[:, None]
>>> chain = Som(SomParams(rows=1, cols=5), line)
>>> chain.advance(5_000)
5000
>>> np.abs(np.sign(np.diff(chain.weights.ravel())).sum()).item()  # the nodes lie in order
4.0
"""

import math
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats, Ints
from chalknet.learners.kernel import kernel, vector_kernel
from chalknet.learners.lanes import aligned_zeros
from chalknet.learners.lattice import NARROWEST, Grid, Topology, grid_of, spread
from chalknet.learners.learner import Learner, State
from chalknet.learners.nearest import Search, place_of_least, squared_distances
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import ORDER_HELP, ORDERS, Order, sample_index

WARM = 0.6
"""A small change in the data turns the schedule back to this share of its length."""


class SomParams(Params):
    lattice: Topology = option(
        "square", "Lattice", "A chain or a ring strings all rows × columns nodes in one line.", effect="restart"
    )
    rows: int = number(16, 1, 100, "Rows", "Nodes up the map.", effect="restart")
    cols: int = number(16, 1, 100, "Columns", "Nodes across the map.", effect="restart")
    step_size: float = number(0.14, 1e-4, 1, "Step size", "μ at the start.", log=True, slider=(0.01, 1))
    radius: float = number(
        0.5, 0, 10, "Neighborhood", "σ at the start, as a share of the map's side. At 0 only the winner moves.",
        slider=(0, 1),
    )  # fmt: skip
    cooling: int = number(
        5_000, 1, 10**9, "Cooling time", "The samples that μ and σ take to reach their final values.",
        log=True, slider=(10, 100_000),
    )  # fmt: skip
    final_step_size: float = number(
        0.03, 1e-6, 1, "Final step size", "μ after cooling.", log=True, slider=(0.001, 1), rare=True
    )
    final_radius: float = number(
        0.7, 0, 100, "Final neighborhood", "σ after cooling, in nodes.", slider=(0, 3), rare=True
    )
    rewarm: bool = option(True, "Rewarm", "Editing the points turns the schedule back part of the way.", rare=True)
    order: Order = option("shuffled", "Order", ORDER_HELP, rare=True)


class SomState(State):
    columns: Floats
    """The weights: a row a feature and a column a node, so that the inner loops run over nodes."""
    clock: int = Field(default=0, ge=0, le=2**53)
    """Samples since the schedule began."""
    sample: int = -1
    winner: int = 0
    before: Floats
    """The winner's weights before it moved."""


class Som(Learner[SomParams, SomState]):
    @cached_property
    def grid(self) -> Grid:
        return grid_of(self.params.rows, self.params.cols, self.params.lattice)

    @property
    def weights(self) -> Floats:
        """A row a node. Writing to it changes the map."""
        return self.state.columns.T

    def start(self) -> SomState:
        """Crumpled: every node somewhere near the middle of the data, with no regard for its neighbors."""
        some = self.x[:: len(self.x) // 1_000 + 1]
        middle = some.mean(axis=0)[:, None] if len(some) else 0.0
        size = some.std(axis=0)[:, None] if len(some) and np.ptp(some, axis=0).any() else 1.0
        scatter = np.random.default_rng(self.seed).uniform(-1, 1, (self.x.shape[1], self.grid.size))
        return SomState(columns=middle + size * scatter, before=np.zeros(self.x.shape[1]))

    def needs(self) -> str | None:
        return None if len(self.x) > 1 else "Add another point to start." if len(self.x) else super().needs()

    def take_steps(self, count: int) -> int:
        state, params = self.state, self.params
        bell, across, pulls = self.grid.scratch()
        w, squares = aligned_zeros(state.columns.size).reshape(state.columns.shape), aligned_zeros(self.grid.size)
        w[:] = state.columns
        state.sample, state.winner = _learn(
            self.x, w, state.before, *self._limits, params.cooling, params.lattice == "hex",
            params.lattice == "ring", bell, across, pulls, pulls.ravel(), squares, squares.view(np.int64),
            ORDERS[params.order], self.seed, state.step, state.clock, count,
        )  # fmt: skip
        state.columns, state.clock = w, state.clock + count
        return count

    def schedule(self, clock: int) -> tuple[float, float]:
        """μ, and σ in nodes, after `clock` samples of cooling."""
        return _cooled(*self._limits, self.params.cooling, int(clock))

    @cached_property
    def _limits(self) -> tuple[float, float, float, float]:
        """μ at the start and the logarithm of its whole fall, then the same for σ. Neither ever rises."""
        params = self.params
        radius = params.radius * self.grid.span
        step_fall = math.log(min(params.final_step_size / params.step_size, 1))
        radius_fall = math.log(min(max(params.final_radius, NARROWEST) / max(radius, NARROWEST), 1))
        return float(params.step_size), step_fall, float(radius), radius_fall

    def predict(self, x: ArrayLike) -> Ints:
        """The winner for each row. Nodes are numbered row by row."""
        return Search(self.inputs(x)).winners(self.weights)

    def track(self, x: ArrayLike) -> tuple[Ints, int]:
        """Winners for rows that change slowly, by local search, and how many distances that took.

        The first row meets every node. Each later one starts at the last winner, and moves on to a nearer
        neighbor while there is one. On a folded map that can stop short of the true winner.
        """
        rows = self.inputs(x)
        winners = np.zeros(len(rows), np.int64)
        if not len(rows):
            return winners, 0
        winners[0] = self.predict(rows[:1])[0]
        tried = np.zeros(self.grid.size, np.int64)
        return winners, self.grid.size + _descend(rows, self.state.columns, self.grid.neighbors, tried, winners)

    def topographic_error(self, winners: Ints, runners_up: Ints) -> float:
        """The share of samples whose two nearest nodes do not touch on the lattice (Kiviluoto, 1996)."""
        return float(np.mean(~self.grid.touching(winners, runners_up)))

    def u_matrix(self) -> Floats:
        """Each node's mean distance to its neighbors' weights (Ultsch, 1990): high between clusters."""
        columns, neighbors = self.state.columns, self.grid.neighbors
        gaps = sum(np.linalg.norm(columns.take(side, axis=1) - columns, axis=0) for side in neighbors.T)
        return gaps / np.maximum((neighbors != np.arange(self.grid.size)[:, None]).sum(axis=1), 1)

    def resume(self, earlier: Self) -> None:
        super().resume(earlier)
        if np.array_equal(earlier.x, self.x):
            return
        self.state.sample = -1
        if self.params.rewarm:
            kept = min(len(earlier.x), len(self.x)) / max(len(earlier.x), len(self.x), 1)
            self.state.clock = min(self.state.clock, int(WARM * kept**2 * self.params.cooling))

    def describe(self) -> str:
        if self.state.clock >= self.params.cooling:
            return "Cooled. It goes on learning gently, so new points still pull it."
        if self.schedule(self.state.clock)[1] > 2:
            return "Ordering: a wide neighborhood moves whole regions together."
        return "Tuning: a narrow neighborhood fits the detail."

    def indices_fit(self, state: SomState) -> bool:
        return -1 <= state.sample < len(self.x) and 0 <= state.winner < self.grid.size


@kernel
def _cooled(
    step_size: float, step_fall: float, radius: float, radius_fall: float, cooling: int, clock: int
) -> tuple[float, float]:
    progress = min(clock / cooling, 1.0)
    return step_size * math.exp(step_fall * progress), radius * math.exp(radius_fall * progress)


@vector_kernel
def _pull(w: Floats, x: Floats, sample: int, pulls: Floats, first: int, last: int) -> None:
    for feature in range(len(w)):
        target = x[sample, feature]
        for node in range(np.uint64(first), np.uint64(last)):
            w[feature, node] += pulls[node] * (target - w[feature, node])


@kernel
def _learn(
    x: Floats, w: Floats, before: Floats, step_size: float, step_fall: float, radius: float, radius_fall: float,
    cooling: int, hexagonal: bool, ring: bool, bell: Floats, across: Floats, pull_rows: Floats, pulls: Floats,
    squares: Floats, square_bits: Ints, order: int, seed: int, first_step: int, clock: int, count: int,
) -> tuple[int, int]:  # fmt: skip
    sample = winner = 0
    for turn in range(count):
        sample = sample_index(order, seed, first_step + turn, len(x))
        mu, sigma = _cooled(step_size, step_fall, radius, radius_fall, cooling, clock + turn)
        squared_distances(w, x, sample, squares)
        winner = place_of_least(square_bits)
        if turn == count - 1:
            for feature in range(len(w)):
                before[feature] = w[feature, winner]
        first, last = spread(winner, sigma, mu, hexagonal, ring, bell, across, pull_rows)
        _pull(w, x, sample, pulls, first, last)
    return sample, winner


@kernel
def _descend(x: Floats, w: Floats, neighbors: Ints, tried: Ints, winners: Ints) -> int:
    distances = 0
    for row in range(1, len(x)):
        best, least, center = winners[row - 1], np.inf, -1
        while best != center:
            center = best
            for side in range(-1, neighbors.shape[1]):
                node = center if side < 0 else neighbors[center, side]
                if tried[node] == row:
                    continue
                tried[node] = row
                distances += 1
                square = 0.0
                for feature in range(len(w)):
                    square += (x[row, feature] - w[feature, node]) ** 2
                if square < least:
                    best, least = node, square
        winners[row] = best
    return distances
