"""The feedforward network as a judge of boards: its output is the chance that the side which has just moved will win.

Each slot of the board has four inputs (Tesauro, 1992): one each for its first three checkers, and one that grows with
the rest. So a checker adds one row of weights to the first layer's sums, and a move changes only a few of those rows.
The layers above are ordinary back-propagation.
"""

import numpy as np

from chalknet.arrays import Floats, Ints
from chalknet.learners.backgammon.rules import CHECKERS, MOST_MOVES, OFF, SLOTS, THEIRS, Boards
from chalknet.learners.backprop import GROUPS, LINEAR, PLACE, add_products, backward, forward
from chalknet.learners.kernel import inline_kernel, lean_kernel
from chalknet.learners.lanes import LANES, aligned_zeros, load, store, tanh
from chalknet.learners.network import Network, shared_network

INPUTS = 4 * SLOTS
_SPARE = 0.5
"""What each checker beyond the third adds to a slot's last input."""
_BORNE_OFF = 0.2
"""Checkers borne off are many, so they count for less, and all on the last input."""
_GROUP = LANES * (INPUTS + 1)
_MOST_CHANGES = 2 * CHECKERS


def network_of(hidden: tuple[int, ...]) -> Network:
    return shared_network((INPUTS, *hidden, 1), "tanh", "logistic", "entropy")


@inline_kernel
def input_of(slot: int, checker: int) -> tuple[int, float]:
    """Which input a slot's `checker`-th checker adds to, counting from 0, and how much."""
    if slot % THEIRS == OFF:
        return 4 * slot + 3, _BORNE_OFF
    return (4 * slot + checker, 1.0) if checker < 3 else (4 * slot + 3, _SPARE)


@lean_kernel
def _changes(before: Boards, after: Boards, rows: Ints, amounts: Floats) -> int:
    """Lists the inputs that differ between two boards: where their weights start, and by how much they differ."""
    changed = count = 0
    for slot in range(SLOTS):
        rows[_MOST_CHANGES + changed] = slot
        changed += before[slot] != after[slot]
    for place in range(changed):
        slot = rows[_MOST_CHANGES + place]
        was, now = before[slot], after[slot]
        for checker in range(was if was < now else now, now if was < now else was):
            index, amount = input_of(slot, checker)
            rows[count], amounts[count] = LANES * index, amount if was < now else -amount
            count += 1
    return count


Work = tuple[Ints, Floats, Floats, Floats, Ints, Floats, Boards]
"""The plan, packed weights, signals and deltas; the inputs that `_changes` lists; and an empty board."""


@lean_kernel
def rate(work: Work, board: Boards, after: Boards, count: int, ratings: Floats) -> None:
    """Rates the first `count` of `after`, each of which is `board` or one move from it."""
    plan, w, y, base, rows, amounts, empty = work
    groups, stride = plan[1, GROUPS], plan[-1, PLACE] + LANES
    changes = _changes(empty, board, rows, amounts)
    for group in range(groups):
        s = load(w, group * _GROUP + LANES * INPUTS)
        for k in range(changes):
            s += load(w, group * _GROUP + rows[k]) * amounts[k]
        store(base, LANES * group, s)
    for move in range(count):
        changes = _changes(board, after[move], rows, amounts)
        for group in range(groups):
            s = load(base, LANES * group)
            for k in range(changes):
                s += load(w, group * _GROUP + rows[k]) * amounts[k]
            store(y, move * stride + LANES * group, tanh(s, 1.0))
    forward(plan[1:], w, y, count, stride)
    for move in range(count):
        ratings[move] = y[move * stride + plan[-2, PLACE]]


@lean_kernel
def _learn(work: Work, boards: Boards, targets: Floats, step_size: float, ratings: Floats) -> None:
    plan, w, y, delta, rows, amounts, empty = work
    one, stride = int(np.int64(1)), plan[-1, PLACE] + LANES
    for sample in range(len(boards)):
        rate(work, boards[sample], boards[sample:], one, ratings[sample:])
        delta[plan[-2, PLACE]] = targets[sample]
        backward(plan, w, y, delta, one, stride, int(np.int64(LINEAR)))
        add_products(plan[1:], w, y, delta, one, stride, step_size)
        changes = _changes(empty, boards[sample], rows, amounts)
        rows[changes], amounts[changes] = LANES * INPUTS, 1.0
        for group in range(plan[1, GROUPS]):
            push = step_size * load(delta, LANES * group)
            for k in range(changes + 1):
                at = group * _GROUP + rows[k]
                store(w, at, load(w, at) + push * amounts[k])


class Rater:
    """Holds a copy of the weights in the kernels' layout, from `take` until `weights`."""

    def __init__(self, hidden: tuple[int, ...]) -> None:
        self.network = network_of(hidden)
        # The rows of signals leave out the inputs, which are never written down.
        plan, stride = self.network.plan.copy(), self.network.stride - INPUTS
        plan[1:, PLACE] -= INPUTS
        self.packed = self.network.packed(np.zeros(self.network.count))
        lists = np.zeros(_MOST_CHANGES + SLOTS + 1, np.int64), np.zeros(_MOST_CHANGES + 1)
        signals = aligned_zeros(MOST_MOVES * stride), aligned_zeros(stride)
        self.work: Work = (plan, self.packed, *signals, *lists, np.zeros(SLOTS, np.int8))

    def take(self, weights: Floats) -> None:
        self.packed[self.network.slots] = weights

    def weights(self) -> Floats:
        return self.packed[self.network.slots]

    def ratings(self, board: Boards, after: Boards) -> Floats:
        ratings = np.empty(len(after))
        rate(self.work, board, after, len(after), ratings)
        return ratings

    def learn(self, boards: Boards, targets: Floats, step_size: float) -> Floats:
        """One step of back-propagation on each board in turn. Returns each one's rating just before its step."""
        ratings = np.empty(len(boards))
        _learn(self.work, boards, targets, step_size, ratings)
        return ratings
