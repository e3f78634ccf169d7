"""Elman's recurrent network (1990), trained by back-propagation through time (Werbos, 1990).

    h(t) = tanh(W h(t−1) + u x(t−1) + b),    y(t) = vᵀh(t) + c

Unrolled, it is a deep network whose layers share their weights. Each step takes a random stretch of the series,
runs it from h = 0, and sends the errors e = x − y of its later half back through the whole stretch:

    δ(t) = (1 − h(t)²) (Wᵀδ(t+1) + v e(t)).

Every lag multiplies δ by at most the gain ‖W‖, so below a gain of one the gradient vanishes.
The weights then move by Adam, after the gradient has been clipped to a length of 1.

>>> learner = Recurrent(RecurrentParams(unroll=12), [1, 1, -1, -1] * 20)
>>> _ = learner.advance(1_000)
>>> learner.forecast(80, 4).round().tolist()
[1.0, 1.0, -1.0, -1.0]
"""

import math
from functools import cached_property
from typing import Self

import numpy as np

from chalknet.arrays import Floats, Ints
from chalknet.learners.kernel import kernel, vector_kernel
from chalknet.learners.learner import State
from chalknet.learners.mlp import ADAM_FLOOR, ADAM_MEMORY, ADAM_SQUARES_MEMORY
from chalknet.learners.params import number
from chalknet.learners.sampling import uniform
from chalknet.learners.series import MOST_LAGS, Forecaster, SeriesParams

LARGEST_WEIGHT = 30.0
"""Beyond this a run has diverged. Below it, a δ that grows through every lag is still finite."""


class RecurrentParams(SeriesParams):
    unroll: int = number(
        40, 2, MOST_LAGS, "Unroll", "How many time steps the errors are sent back through.",
        when={"model": ("recurrent",)},
    )  # fmt: skip
    gain: float = number(
        0.9, 0, 10, "Starting gain", "‖W‖ at the start, when W is this times a random rotation.",
        slider=(0.1, 3), effect="restart", when={"model": ("recurrent",)},
    )  # fmt: skip


class RecurrentState(State):
    weights: Floats
    """A column for each unit, and one for the output. The rows are from each unit, the input and a bias."""
    velocity: Floats
    squares: Floats
    sample: int = -1
    """The place of the last stretch's final target."""


class Recurrent(Forecaster[RecurrentParams, RecurrentState]):
    @property
    def lead(self) -> int:
        return 1

    @property
    def warm_up(self) -> int:
        return int(self._ends[0])

    @property
    def target(self) -> int:
        return self.state.sample

    @property
    def gain(self) -> float:
        """‖W‖: the most that it can stretch a vector."""
        return float(np.linalg.norm(self.state.weights[:-2, :-1], 2))

    def start(self) -> RecurrentState:
        units, random = self.params.units, np.random.default_rng(self.seed)
        weights = np.zeros((units + 2, units + 1))
        weights[:units, :units] = self.params.gain * np.linalg.qr(random.standard_normal((units, units)))[0]
        weights[units, :units] = random.uniform(-0.5, 0.5, units)
        weights[:units, units] = random.uniform(-1, 1, units) / math.sqrt(units)
        return RecurrentState(weights=weights, velocity=np.zeros_like(weights), squares=np.zeros_like(weights))

    @cached_property
    def _ends(self) -> Ints:
        """Where a stretch may end. The first few targets come too early for the state to mean anything."""
        ends = np.flatnonzero(self.taught[1:]) + 1
        return ends[ends >= min(self.params.unroll // 2, ends.max())]

    def take_steps(self, count: int) -> int:
        state, params = self.state, self.params
        h, delta = np.zeros((2, params.unroll + 1, params.units + 1))
        taken, state.sample, diverged = _learn(
            self.series, self.taught.astype(np.float64), self._ends, state.weights, state.velocity, state.squares,
            np.zeros_like(state.weights), h, delta, np.zeros(params.unroll + 1), params.step_size, self.seed,
            state.step, count,
        )  # fmt: skip
        if diverged:
            state.outcome = "diverged"
        return taken

    def states(self, start: int, count: int, known: int | None = None) -> Floats:
        """Row i holds h, and then y, for the place start + i; row 0 is all zero. Only `known` values are fed."""
        h = np.zeros((count + 1, self.params.units + 1))
        _forward(self.series[:known], self.state.weights, h, start, count)
        return h

    def one_step(self) -> Floats:
        return self.states(0, max(len(self.series) - 1, 0))[1:, -1]

    def forecast(self, start: int, count: int) -> Floats:
        self._check_start(start)
        return self.states(0, start + count - 1, start)[start:, -1]

    def gradient(self, e: Floats, h: Floats, start: int) -> tuple[Floats, Floats]:
        """−∂E/∂w, and each δ, for E = ½ Σ e² over rows of `states`."""
        g, delta = np.zeros_like(self.state.weights), np.zeros_like(h)
        _backward(self.series, self.state.weights, h, e, delta, g, start, len(h) - 1)
        return g, delta[:, :-1]

    def gradient_by_lag(self, end: int, lags: int) -> Floats:
        """‖δ‖ as a share of its size at the first lag."""
        self._check_start(end)
        reach = min(lags, end)
        h, e = self.states(0, end)[end - reach :], np.append(np.zeros(reach), 1.0)
        sizes = np.abs(np.hypot.reduce(self.gradient(e, h, end - reach)[1][:0:-1], axis=1))
        return np.append(sizes / max(sizes[0], 1e-30), np.zeros(lags - reach)).clip(max=1e30)

    def resume(self, earlier: Self) -> None:
        super().resume(earlier)
        self.state.sample = -1

    def indices_fit(self, state: RecurrentState) -> bool:
        in_series = state.sample == -1 or 1 <= state.sample < len(self.series)
        return in_series and bool(np.abs(state.weights).max() <= LARGEST_WEIGHT and state.squares.min() >= 0)


@vector_kernel
def _forward(x: Floats, w: Floats, h: Floats, start: int, count: int) -> None:
    units = len(w) - 2
    for t in range(1, count + 1):
        fed = x[start + t - 1] if start + t <= len(x) else h[t - 1, units]
        for j in range(units):
            h[t, j] = w[units + 1, j] + w[units, j] * fed
        for i in range(units):
            earlier = h[t - 1, i]
            for j in range(units):
                h[t, j] += w[i, j] * earlier
        y = w[units + 1, units]
        for j in range(units):
            h[t, j] = math.tanh(h[t, j])
            y += w[j, units] * h[t, j]
        h[t, units] = y


@vector_kernel
def _backward(x: Floats, w: Floats, h: Floats, e: Floats, delta: Floats, g: Floats, start: int, count: int) -> None:
    """Adds −∂E/∂w to `g`."""
    units = len(w) - 2
    for t in range(count, 0, -1):
        for i in range(units):
            blame = w[i, units] * e[t]
            if t < count:
                for j in range(units):
                    blame += w[i, j] * delta[t + 1, j]
            delta[t, i] = (1 - h[t, i] * h[t, i]) * blame
            g[i, units] += h[t, i] * e[t]
            g[units, i] += x[start + t - 1] * delta[t, i]
            g[units + 1, i] += delta[t, i]
        g[units + 1, units] += e[t]
        for i in range(units):
            earlier = h[t - 1, i]
            for j in range(units):
                g[i, j] += earlier * delta[t, j]


@kernel
def _learn(
    x: Floats, taught: Floats, ends: Ints, w: Floats, v: Floats, squares: Floats, g: Floats, h: Floats, delta: Floats,
    e: Floats, step_size: float, seed: int, first_step: int, count: int,
) -> tuple[int, int, bool]:  # fmt: skip
    rows, columns = w.shape
    end = 0
    for step in range(first_step, first_step + count):
        end = ends[int(uniform(seed, step) * len(ends))]
        length = min(len(h) - 1, end)
        start = end - length
        _forward(x, w, h, start, length)
        for t in range(1, length + 1):
            e[t] = taught[start + t] * (x[start + t] - h[t, columns - 1]) / length if 2 * t > length else 0.0
        for i in range(rows):
            for j in range(columns):
                g[i, j] = 0.0
        _backward(x, w, h, e, delta, g, start, length)
        size, largest = 0.0, 0.0
        for i in range(rows):
            for j in range(columns):
                size += g[i, j] * g[i, j]
                largest = max(largest, abs(w[i, j]))
        if not size < 1e300 or largest + 10 * step_size > LARGEST_WEIGHT:
            return step + 1 - first_step, end, True
        clip, age = 1 / max(math.sqrt(size), 1.0), step + 1.0
        rate = step_size * math.sqrt(1 - ADAM_SQUARES_MEMORY**age) / (1 - ADAM_MEMORY**age)
        for i in range(rows):
            for j in range(columns):
                downhill = clip * g[i, j]
                v[i, j] += (1 - ADAM_MEMORY) * (downhill - v[i, j])
                squares[i, j] += (1 - ADAM_SQUARES_MEMORY) * (downhill * downhill - squares[i, j])
                w[i, j] += rate * v[i, j] / (math.sqrt(squares[i, j]) + ADAM_FLOOR)
    return count, end, False
