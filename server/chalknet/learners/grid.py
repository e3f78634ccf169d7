"""A world of squares, and its exact values by Bellman's value iteration (1957).

    Q(s, a) = E[r + γ V(s′)]        V(s) = (1 − ε) max Q(s, ·) + ε mean Q(s, ·)

With ε = 0 these are the best values possible. Otherwise they are those of the best agent that moves at random
a share ε of the time. Entering a square with a reward ends the trip.

>>> Grid([[START, FREE, GOAL]]).solve(discount=0.5)[0].tolist()
[0.5, 1.0, 0.0]
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.errors import InputError
from chalknet.learners.kernel import kernel

FREE, WALL, GOAL, COIN, PIT, START = range(6)
PRIZES = np.array([0.0, 0.0, 1.0, 0.3, -1.0, 0.0])
MOVES = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
"""Right, up, left and down, as (x, y). Neighbors in this list are at right angles."""
SETTLED = 1e-10


@kernel
def expected_return(
    values: Floats, leads: Ints, rewards: Floats, s: int, a: int, slip: float, discount: float
) -> float:
    total = 0.0
    for turn in range(-1, 2):
        after = np.uint64(leads[s, (a + turn) & 3])
        total += (0.5 * slip if turn else 1.0 - slip) * (rewards[after] + discount * values[after])
    return total


@kernel
def worth(q: Floats, s: int, exploration: float) -> float:
    """V(s), from Q(s, ·)."""
    best = max(max(q[s, 0], q[s, 1]), max(q[s, 2], q[s, 3]))
    return best + exploration * (0.25 * (q[s, 0] + q[s, 1] + q[s, 2] + q[s, 3]) - best)


@kernel
def sweep(
    values: Floats, q: Floats, free: Ints, leads: Ints, rewards: Floats,
    slip: float, discount: float, exploration: float, count: int,
) -> tuple[int, float]:  # fmt: skip
    """Backs every square up, at most `count` times. Returns how often, and the largest change the last time."""
    change = 0.0
    for done in range(count):
        for s in free:
            for a in range(4):
                q[s, a] = expected_return(values, leads, rewards, s, a, slip, discount)
        change = 0.0
        for s in free:
            value = worth(q, s, exploration)
            change = max(change, abs(value - values[s]))
            values[s] = value
        if change <= SETTLED:
            return done + 1, change
    return count, change


class Grid:
    """`kinds` has its bottom row first, and squares are numbered along the rows."""

    def __init__(self, kinds: ArrayLike, slip: float = 0.0, step_cost: float = 0.0) -> None:
        board = np.asarray(kinds)
        if board.ndim != 2 or not np.isin(board, np.arange(len(PRIZES))).all():
            raise InputError(f"A world is a table of the numbers 0 to {len(PRIZES) - 1}.")
        self.rows, self.columns = board.shape
        self.kinds: Ints = board.astype(np.int64).ravel()
        self.slip = float(slip)
        self.rewards: Floats = PRIZES[self.kinds] - step_cost
        """For arriving on each square."""
        self.is_free = (self.kinds == FREE) | (self.kinds == START)
        self.free: Ints = np.flatnonzero(self.is_free)

    @cached_property
    def leads(self) -> Ints:
        """Where each move from each square ends. A wall or the edge leaves the agent where it was."""
        here = np.arange(len(self.kinds))[:, None]
        x = np.clip(here % self.columns + MOVES[:, 0], 0, self.columns - 1)
        y = np.clip(here // self.columns + MOVES[:, 1], 0, self.rows - 1)
        there = y * self.columns + x
        return np.where(self.kinds[there] == WALL, here, there)

    def solve(self, discount: float, exploration: float = 0.0) -> tuple[Floats, Floats]:
        """V and Q."""
        values, q = np.zeros(len(self.kinds)), np.zeros((len(self.kinds), 4))
        sweep(values, q, self.free, self.leads, self.rewards, self.slip, float(discount), float(exploration), 10**5)
        return values, q

    def route(self, q: Floats, start: int) -> Ints:
        """The squares that the best-rated moves lead through, until they end, loop or have no favorite."""
        route = [start]
        while self.is_free[here := route[-1]] and np.ptp(q[here]) > 0:
            if (after := int(self.leads[here, q[here].argmax()])) in route:
                break
            route.append(after)
        return np.array(route)
