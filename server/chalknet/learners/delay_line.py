"""A tapped delay line in front of a feedforward network (Lapedes and Farber, 1987):

    y(t) = f(x(t−1), …, x(t−T)).

It learns by plain back-propagation, and whatever came before the window is lost to it.

>>> learner = DelayLine(DelayLineParams(taps=2), [1, 0, -1, 0] * 10)
>>> _ = learner.advance(500)
>>> (learner.forecast(40, 4).round(1) + 0).tolist()
[1.0, 0.0, -1.0, 0.0]
"""

from functools import cached_property
from typing import Self

import numpy as np

from chalknet.arrays import Floats, Ints
from chalknet.learners.backprop import PLACE, forward
from chalknet.learners.kernel import kernel
from chalknet.learners.lanes import aligned_zeros
from chalknet.learners.mlp import Mlp, MlpParams, MlpState
from chalknet.learners.network import Network
from chalknet.learners.params import number
from chalknet.learners.series import Forecaster, SeriesParams

BATCH = 32


class DelayLineParams(SeriesParams):
    taps: int = number(
        8, 1, 64, "Taps", "T: how many past values the window holds.",
        slider=(1, 32), effect="restart", when={"model": ("delay",)},
    )  # fmt: skip


class DelayLine(Forecaster[DelayLineParams, MlpState]):
    @property
    def lead(self) -> int:
        return self.params.taps

    @cached_property
    def windows(self) -> Floats:
        """Row i holds the values before place i + T, the newest first."""
        return self.series[np.arange(self.lead, len(self.series) + 1)[:, None] - np.arange(1, self.lead + 1)]

    @cached_property
    def _taught_rows(self) -> Ints:
        return np.flatnonzero(self.taught[self.lead :])

    @cached_property
    def _backprop(self) -> Mlp:
        params, rows = self.params, self._taught_rows
        settings = MlpParams(hidden=(params.units,), optimizer="adam", step_size=params.step_size, batch_size=BATCH)
        return Mlp(settings, self.windows[rows], self.series[rows + self.lead], self.seed)

    @property
    def network(self) -> Network:
        return self._backprop.network

    @property
    def target(self) -> int:
        return -1 if self.state.sample < 0 else int(self._taught_rows[self.state.sample]) + self.lead

    def start(self) -> MlpState:
        return self._backprop.start()

    def take_steps(self, count: int) -> int:
        self._backprop.state = self.state
        return self._backprop.take_steps(count)

    def one_step(self) -> Floats:
        return self.network.outputs(self.state.weights, self.windows[:-1])[:, 0]

    def forecast(self, start: int, count: int) -> Floats:
        self._check_start(start)
        network, values = self.network, np.append(self.series[start - self.lead : start], np.zeros(count))
        _feed_back(network.plan, network.packed(self.state.weights), aligned_zeros(network.stride), values, self.lead)
        return values[self.lead :]

    def gradient_by_lag(self, end: int, lags: int) -> Floats:
        """|∂y/∂x|, which is exactly zero beyond the window."""
        self._check_start(end)
        w, window = self.state.weights, self.windows[end - self.lead][None]
        hidden_deltas = self.network.deltas(w, window, self.network.outputs(w, window) + 1)[0][0]
        return np.append(np.abs(self.network.layers(w)[0][:-1] @ hidden_deltas), np.zeros(lags))[:lags]

    def resume(self, earlier: Self) -> None:
        super().resume(earlier)
        self.state.sample = -1

    def indices_fit(self, state: MlpState) -> bool:
        return self._backprop.indices_fit(state)


@kernel
def _feed_back(plan: Ints, w: Floats, y: Floats, values: Floats, taps: int) -> None:
    for t in range(taps, len(values)):
        for lag in range(taps):
            y[lag] = values[t - 1 - lag]
        forward(plan, w, y, np.int64(1), len(y))  # type: ignore[arg-type]  # A literal 1 would compile it again.
        values[t] = y[plan[len(plan) - 2, PLACE]]
