"""Bias and variance, measured by fitting many noisy samples of one curve (Geman, Bienenstock and Doursat, 1992).

Each step draws new targets d = f(x) + σε at the same inputs and fits them. On fresh targets,

    E[(d − y)²] = σ² + (E[y] − f)² + E[(y − E[y])²] = noise + bias² + variance.

Least squares is linear, y = S d, so theory gives both exactly: bias = S f − f and variance = σ² ΣS².
If p weights can express f, the errors at the N training inputs are σ²(1 − p/N), and σ²(1 + p/N) on fresh targets.

>>> x = np.linspace(0, 1, 10)[:, None]
>>> learner = Resampling(ResamplingParams(complexity=2, test_at="same"), x, x[:, 0], truth=Truth(np.ravel, 1.0))
>>> learner.predicted.train_error[learner.chosen].round(6), learner.predicted.test_error[learner.chosen].round(6)
(np.float64(0.8), np.float64(1.2))
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.learners.bases import Basis, BasisParams, span_of
from chalknet.learners.kernel import kernel, vector_kernel
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import number, option
from chalknet.learners.sampling import normal, substream

MOST_WEIGHTS = 20
SIZES = (8, 12, 18, 28, 45, 75, 125, 200)
"""The other numbers of points that are tried."""
_TEST_POINTS = 100
_REDRAWN_POINTS = 10_000


@dataclass(frozen=True)
class Truth:
    curve: Callable[[Floats], Floats]
    noise: float
    """σ"""

    @classmethod
    def estimate(cls, x: Floats, d: Floats) -> Self:
        """The spline that generalized cross-validation prefers, and the scatter of the points around it."""
        rivals = []
        for count in range(1, max(min(len(np.unique(x)) // 2, 16), 1) + 1):
            basis = Basis("spline", count, *span_of(x))
            weights = basis.solver(x, 1e-6) @ d
            variance = float(np.square(basis(x) @ weights - d).sum()) / max(len(x) - count, 1)
            rivals.append((variance / max(len(x) - count, 1), count, variance, basis, weights))
        _, _, variance, best, best_weights = min(rivals, key=lambda rival: rival[:2])
        return cls(lambda at: best(at) @ best_weights, variance**0.5)


@dataclass(frozen=True)
class Errors:
    """An entry for each complexity at the data's N, then for each of SIZES at the chosen complexity."""

    squared_bias: Floats
    variance: Floats
    train_error: Floats
    test_error: Floats


@dataclass(frozen=True)
class _Case:
    """One model and one set of inputs, reduced to what a draw needs. Rows run along the points."""

    solver: Floats
    train: Floats
    test: Floats
    train_misses: Floats
    test_misses: Floats
    """Of the fit to noiseless targets: the bias."""


class ResamplingParams(BasisParams):
    complexity: int = number(12, 1, MOST_WEIGHTS, "Complexity", "p, the number of weights. A line has 2.")
    test_at: Literal["anywhere", "same"] = option(
        "anywhere", "Test inputs", "Evenly across the span, or the training inputs again with new noise.",
        names={"same": "the same"},
    )  # fmt: skip
    resamples: int = number(2_000, 20, 100_000, "Resamples", "How many to draw before stopping.", log=True, rare=True)


class ResamplingState(State):
    drawn: int = Field(default=0, ge=0, le=2**53)
    shifts: Floats
    """For each case, the sum over draws of how far the noise moved each weight."""
    totals: Floats
    """For each case, the sums of the training error, the test error and the squared shift of the fit."""


class Resampling(Learner[ResamplingParams, ResamplingState]):
    """Without a `truth`, one is estimated from the points."""

    def __init__(
        self, params: ResamplingParams, x: ArrayLike, d: ArrayLike, seed: int = 0, truth: Truth | None = None
    ) -> None:
        self._known = truth
        super().__init__(params, x, d, seed)

    def start(self) -> ResamplingState:
        if self.x.shape[1] != 1:
            raise InputError(f"A curve has one input, not {self.x.shape[1]}.")
        cases = MOST_WEIGHTS + len(SIZES)
        return ResamplingState(shifts=np.zeros((cases, MOST_WEIGHTS)), totals=np.zeros((cases, 3)))

    def needs(self) -> str | None:
        return None if len(np.unique(self.x)) >= 3 else "Add points at three or more different inputs to start."

    @cached_property
    def truth(self) -> Truth:
        return self._known or Truth.estimate(self.x[:, 0], self.d)

    @property
    def chosen(self) -> int:
        """The case of the chosen complexity at the data's own N."""
        return self.params.complexity - 1

    def basis(self, count: int) -> Basis:
        return Basis(self.params.family, count, *span_of(self.x), self.params.width)

    @cached_property
    def _cases(self) -> list[_Case]:
        x, curve = self.x[:, 0], self.truth.curve
        across = np.linspace(*span_of(x), 2 * _TEST_POINTS + 1)[1::2]
        plans = [(count, x) for count in range(1, MOST_WEIGHTS + 1)]
        # Other numbers of points are spread as the data's own are.
        ranks, in_order = np.linspace(0, 1, len(x)), np.sort(x)
        plans += [(self.params.complexity, np.interp(np.linspace(0, 1, size), ranks, in_order)) for size in SIZES]
        cases = []
        for count, inputs in plans:
            basis, tested = self.basis(count), inputs if self.params.test_at == "same" else across
            solver, targets = basis.solver(inputs, self.params.decay), curve(inputs)
            train, test, weights = basis(inputs).T, basis(tested).T, solver @ targets
            parts = (solver, train, test, weights @ train - targets, weights @ test - curve(tested))
            cases.append(_Case(*map(np.ascontiguousarray, parts)))
        return cases

    def _noise(self, first: int, count: int, purpose: int) -> Floats:
        """A row for each draw. It depends on the draw's number alone, so every model meets the same noise."""
        noise = np.empty((count, max(len(self.x), _TEST_POINTS, *SIZES)))
        _fill_noise(noise, self.seed, 2 * first + purpose, float(self.truth.noise))
        return noise

    def take_steps(self, count: int) -> int:
        taken = max(min(count, self.params.resamples - self.state.drawn), 1)
        self._draw(taken)
        return taken

    def _draw(self, count: int) -> None:
        state = self.state
        for first in range(state.drawn, state.drawn + count, 256):
            batch = min(256, state.drawn + count - first)
            noise, fresh = self._noise(first, batch, 0), self._noise(first, batch, 1)
            for case, shifts, totals in zip(self._cases, state.shifts, state.totals, strict=True):
                _tally(
                    case.solver, case.train, case.test, case.train_misses, case.test_misses, noise, fresh,
                    np.empty((2, noise.shape[1])), shifts, totals,
                )  # fmt: skip
        state.drawn += count
        if state.drawn >= self.params.resamples:
            state.outcome = "converged"

    def recent_targets(self, most: int) -> Floats:
        """The targets of the latest draws, a row each, the newest last."""
        count = min(most, self.state.drawn)
        return self.truth.curve(self.x[:, 0]) + self._noise(self.state.drawn - count, count, 0)[:, : len(self.x)]

    def smoother(self, x: ArrayLike) -> Floats:
        """S: it turns the N targets into the chosen model's fit at `x`."""
        return self.basis(self.params.complexity)(x) @ self._cases[self.chosen].solver

    @property
    def weights(self) -> Floats:
        """The chosen model, fitted to the data's own targets."""
        return self._cases[self.chosen].solver @ self.d

    def predict(self, x: ArrayLike) -> Floats:
        return self.basis(self.params.complexity)(self.inputs(x)) @ self.weights

    @cached_property
    def predicted(self) -> Errors:
        noise, rows = self.truth.noise**2, []
        for case in self._cases:
            count = case.solver.shape[1]
            # With solver = RᵀQᵀ, the sum of the squares of S = Hᵀ solver needs no N × N matrix.
            root = np.linalg.qr(case.solver.T, mode="r")
            at_test, at_train = (np.square(root @ h).sum(axis=0).mean() for h in (case.test, case.train))
            leverage = float(np.vdot(case.train, case.solver)) / count
            squared_bias = np.square(case.test_misses).mean()
            train_error = np.square(case.train_misses).mean() + noise * max(1 - 2 * leverage + at_train, 0)
            rows.append((squared_bias, noise * at_test, train_error, noise + squared_bias + noise * at_test))
        return Errors(*np.array(rows).T)

    @property
    def measured(self) -> Errors:
        """Needs one draw, and two before the variance means anything."""
        state = self.state
        train_error, test_error, squared_shift = state.totals.T / state.drawn
        squares = []
        for case, shifts in zip(self._cases, state.shifts / state.drawn, strict=True):
            shift = shifts[: len(case.test)] @ case.test
            miss = shift + case.test_misses
            squares.append((shift @ shift / len(shift), miss @ miss / len(miss)))
        mean_shift, mean_miss = np.array(squares).T
        variance = np.maximum(squared_shift - mean_shift, 0) * state.drawn / max(state.drawn - 1, 1)
        # The mean of a few fits still wobbles, and that is variance, not bias.
        return Errors(np.maximum(mean_miss - variance / state.drawn, 0), variance, train_error, test_error)

    def resume(self, earlier: Self) -> None:
        """The old sums belong to another model, so the first draws are fitted again: as many as feel instant."""
        self.state.step = earlier.state.step
        if not self.needs():
            self._draw(min(earlier.state.drawn, self.params.resamples, max(20, _REDRAWN_POINTS // (len(self.x) + 25))))

    def describe(self) -> str:
        if self.state.outcome == "converged":
            return f"{self.state.drawn:,} resamples are in. Compare the measured dots with the predicted lines."
        return "Each step draws new noise around the same truth, and fits it."


@kernel
def _fill_noise(noise: Floats, seed: int, first_stream: int, deviation: float) -> None:
    for draw in range(len(noise)):
        stream = substream(seed, first_stream + 2 * draw)
        for point in range(noise.shape[1]):
            noise[draw, point] = deviation * normal(stream, point)


@vector_kernel
def _tally(
    solver: Floats, train: Floats, test: Floats, train_misses: Floats, test_misses: Floats, noise: Floats,
    fresh: Floats, moved: Floats, shifts: Floats, totals: Floats,
) -> None:  # fmt: skip
    """The fit is linear, so only the noise is fitted here: `moved` is what it adds to the noiseless fit."""
    count, tested = train.shape[1], test.shape[1]
    for draw in range(len(noise)):
        for i in range(moved.shape[1]):
            moved[0, i] = moved[1, i] = 0.0
        for j in range(len(solver)):
            w = 0.0
            for i in range(count):
                w += solver[j, i] * noise[draw, i]
            shifts[j] += w
            for i in range(count):
                moved[0, i] += w * train[j, i]
            for i in range(tested):
                moved[1, i] += w * test[j, i]
        train_error = test_error = squared_shift = 0.0
        for i in range(count):
            train_error += (noise[draw, i] - train_misses[i] - moved[0, i]) ** 2
        for i in range(tested):
            test_error += (fresh[draw, i] - test_misses[i] - moved[1, i]) ** 2
            squared_shift += moved[1, i] ** 2
        totals[0] += train_error / count
        totals[1] += test_error / tested
        totals[2] += squared_shift / tested
