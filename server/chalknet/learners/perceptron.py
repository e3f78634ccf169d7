"""Rosenblatt's perceptron (1958), with Gallant's pocket (1990).

Show a sample x with label d = ±1. If d (wᵀx + b) ≤ 0 it is a mistake, and

    w ← w + μ d x,    b ← b + μ d.

Stop after a whole pass with no mistake. More than two classes get a unit each, against the rest.

>>> learner = Perceptron(PerceptronParams(), [[1, 1], [-1, -1]], ["yes", "no"])
>>> learner.advance(100)
3
>>> learner.state.weights.tolist(), learner.state.bias.tolist(), learner.status.kind
([[1.0, 1.0]], [1.0], 'converged')
"""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.learners.kernel import inline_kernel, kernel, lean_kernel, vector_kernel
from chalknet.learners.learner import Classifier, State
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import CYCLIC, ORDER_HELP, ORDERS, Order, sample_index

NORMS_KEPT = 256


class PerceptronParams(Params):
    step_size: float = number(1.0, 1e-6, 1e3, "Step size", "μ in the rule.", log=True, slider=(0.01, 10))
    order: Order = option("cyclic", "Order", ORDER_HELP)
    bias: bool = option(True, "Bias", "Without one, the boundary passes through the origin.", effect="restart")
    pocket: bool = option(False, "Pocket", "Keep the weights with the fewest mistakes, and predict with them.")


class PerceptronState(State):
    weights: Floats
    """A row a unit."""
    bias: Floats
    updates: Ints
    before: Floats
    """Each unit's weights and bias before its latest update."""
    corrected: Ints
    """The sample that caused each unit's latest update, or -1."""
    updated_at: Ints
    pocket: Floats
    pocket_mistakes: Ints
    norms: Floats
    """For each unit, rows of (k, ‖(w, b)‖ after update k), thinned as k grows."""
    sample: int = -1
    streak: int = 0
    """Samples in a row without a mistake."""


class Perceptron(Classifier[PerceptronParams, PerceptronState]):
    def start(self) -> PerceptronState:
        units, features = self.signs.shape[1], self.x.shape[1]
        return PerceptronState(
            weights=np.zeros((units, features)),
            bias=np.zeros(units),
            updates=np.zeros(units, np.int64),
            before=np.zeros((units, features + 1)),
            corrected=np.full(units, -1),
            updated_at=np.full(units, -1),
            pocket=np.zeros((units, features + 1)),
            pocket_mistakes=np.full(units, len(self.x)),
            norms=np.zeros((units, NORMS_KEPT, 2)),
        )

    def take_steps(self, count: int) -> int:
        state, params = self.state, self.params
        taken, state.sample, state.streak = _learn(
            self.x, self.signs, state.weights, state.bias, state.updates, state.corrected, state.updated_at,
            state.pocket, state.pocket_mistakes, state.norms, params.step_size, params.bias, params.pocket,
            ORDERS[params.order], self.seed, state.step, state.streak, count,
        )  # fmt: skip
        for unit in np.flatnonzero(state.updated_at > state.step).tolist():
            state.before[unit] = np.append(state.weights[unit], state.bias[unit]) - self.last_update(unit)
        if state.streak == len(self.x):
            state.outcome = "converged"
        return taken

    def last_update(self, unit: int) -> Floats:
        """μ d x, with the bias's part last."""
        sample = self.state.corrected[unit]
        return self.params.step_size * self.signs[sample, unit] * np.append(self.x[sample], float(self.params.bias))

    def scores(self, x: ArrayLike) -> Floats:
        weights, bias = self.solution
        return self.inputs(x) @ weights.T + bias

    @property
    def solution(self) -> tuple[Floats, Floats]:
        """The weights and biases that predict: the pocket's, if it is in use."""
        state = self.state
        return (state.pocket[:, :-1], state.pocket[:, -1]) if self.params.pocket else (state.weights, state.bias)

    def resume(self, earlier: Self) -> None:
        super().resume(earlier)
        if not np.array_equal(earlier.x, self.x):
            self.state.sample = -1
            self.state.corrected[:] = -1

    def wake(self) -> None:
        super().wake()
        state = self.state
        state.streak = 0
        if not self.params.pocket:
            return
        # The data or the weights changed, so the pocket must earn its place again.
        for unit, signs in enumerate(self.signs.T):
            rivals = np.array([state.pocket[unit], [*state.weights[unit], state.bias[unit]]])
            mistakes = (signs[:, None] * (self.x @ rivals[:, :-1].T + rivals[:, -1]) <= 0).sum(axis=0)
            state.pocket[unit], state.pocket_mistakes[unit] = rivals[mistakes.argmin()], mistakes.min()

    def describe(self) -> str:
        if self.state.outcome == "converged":
            return f"A whole pass with no mistake. Updates made: {self.state.updates.sum():,}."
        return "Correcting one mistake at a time."

    def indices_fit(self, state: PerceptronState) -> bool:
        samples = [state.sample, *state.corrected]
        counts_fit = state.updates.min() >= 0 and state.updates.max() < 2**53 and 0 <= state.streak <= len(self.x)
        return bool(counts_fit and min(samples) >= -1 and max(samples) < len(self.x))


@vector_kernel
def _wide_sum(x: Floats, w: Floats, sample: int, unit: int, features: int) -> float:
    s = 0.0
    for feature in range(features):
        s += w[unit, feature] * x[sample, feature]
    return s


@inline_kernel
def _is_mistake(x: Floats, d: Floats, w: Floats, b: Floats, sample: int, unit: int) -> bool:
    # A short sum runs left to right, so that a tie at exactly 0 falls as it would by hand.
    wide = x.shape[1] & ~15
    s = _wide_sum(x, w, sample, unit, wide) if wide else 0.0
    for feature in range(np.uint64(wide), np.uint64(x.shape[1])):
        s += w[unit, feature] * x[sample, feature]
    return d[sample, unit] * (s + b[unit]) <= 0.0


@kernel
def _count_mistakes(x: Floats, d: Floats, w: Floats, b: Floats, unit: int, enough: int) -> int:
    mistakes = 0
    for sample in range(np.uint64(len(x))):
        mistakes += _is_mistake(x, d, w, b, sample, unit)
        if mistakes >= enough:
            break
    return mistakes


@kernel
def _note_norm(norms: Floats, w: Floats, b: Floats, unit: int, k: int) -> None:
    """Keep every update at first, then every second, fourth and so on, so that the record stays small."""
    stride = 1
    while k >= stride * NORMS_KEPT:
        stride *= 2
    if k & (stride - 1):
        return
    if stride > 1 and k == stride * NORMS_KEPT // 2:
        for row in range(NORMS_KEPT):
            for column in range(2):
                norms[unit, row, column] = norms[unit, 2 * row, column] if 2 * row < NORMS_KEPT else 0.0
    squares = b[unit] ** 2
    for feature in range(w.shape[1]):
        squares += w[unit, feature] ** 2
    norms[unit, k // stride, 0] = k
    norms[unit, k // stride, 1] = math.sqrt(squares)


@lean_kernel
def _offer_to_pocket(x: Floats, d: Floats, w: Floats, b: Floats, pocket: Floats, fewest: Ints, unit: int) -> None:
    mistakes = _count_mistakes(x, d, w, b, unit, fewest[unit])
    if mistakes < fewest[unit]:
        fewest[unit] = mistakes
        for feature in range(w.shape[1]):
            pocket[unit, feature] = w[unit, feature]
        pocket[unit, -1] = b[unit]


@lean_kernel
def _learn(
    x: Floats, d: Floats, w: Floats, b: Floats, updates: Ints, corrected: Ints, updated_at: Ints, pocket: Floats,
    pocket_mistakes: Ints, norms: Floats, step_size: float, has_bias: bool, has_pocket: bool, order: int, seed: int,
    first_step: int, streak: int, count: int,
) -> tuple[int, int, int]:  # fmt: skip
    samples, features = x.shape
    step, end, sample = first_step, first_step + count, 0
    while step < end:
        # In cyclic order, a stretch of neighboring samples goes through each unit in one tight loop.
        first = sample_index(order, seed, step, samples)
        stretch = min(end - step, samples - first, max(samples - streak, 1)) if order == CYCLIC else 1
        streak += stretch
        for unit in range(np.uint64(len(w))):
            k, latest = updates[unit], -1
            for row in range(np.uint64(first), np.uint64(first + stretch)):
                if not _is_mistake(x, d, w, b, row, unit):
                    continue
                push = step_size * d[row, unit]
                for feature in range(np.uint64(features)):
                    w[unit, feature] += push * x[row, feature]
                if has_bias:
                    b[unit] += push
                k, latest = k + 1, int(np.int64(row))
                # Most updates of a long run fall between two kept ones, and need no call.
                if k < 16 * NORMS_KEPT or not k & 15:
                    _note_norm(norms, w, b, unit, k)
                if has_pocket:
                    _offer_to_pocket(x, d, w, b, pocket, pocket_mistakes, unit)
            if latest >= 0:
                updates[unit], corrected[unit], updated_at[unit] = k, latest, step + latest - first + 1
                streak = min(streak, first + stretch - 1 - latest)
        step, sample = step + stretch, first + stretch - 1
        if streak >= samples:
            # In any order but cyclic, a clean streak may have missed a sample.
            missed = 0
            for unit in range(np.uint64(len(w))):
                missed += _count_mistakes(x, d, w, b, unit, samples)
            if not missed:
                return step - first_step, sample, samples
            streak = 0
    return count, sample, streak
