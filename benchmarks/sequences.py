"""The delay line against scikit-learn's MLP on the same windows. No peer has the recurrent network or the cascade."""

import warnings

import numpy as np
from sklearn.neural_network import MLPRegressor

from benchmarks.timing import cpu_seconds, race
from chalknet.labs.multilayer.cascade.lab import CascadeLab
from chalknet.learners.delay_line import BATCH, DelayLine, DelayLineParams
from chalknet.learners.recurrent import Recurrent, RecurrentParams

_ROWS, _PASSES = 100 * BATCH, 20


def compare(taps: int, units: int) -> None:
    params = DelayLineParams(taps=taps, units=units)
    series = np.sin(0.3 * np.arange(_ROWS + taps)) + 0.1 * np.random.default_rng(0).standard_normal(_ROWS + taps)
    learner = DelayLine(params, series)
    x, d = learner.windows[:-1], series[taps:]
    peer = MLPRegressor(
        hidden_layer_sizes=(units,), activation="tanh", alpha=0, batch_size=BATCH, max_iter=_PASSES,
        learning_rate_init=params.step_size, n_iter_no_change=_PASSES, random_state=0,
    )  # fmt: skip

    def ours() -> DelayLine:
        learner = DelayLine(params, series)
        learner.advance(_PASSES * _ROWS // BATCH)
        return learner

    with warnings.catch_warnings(action="ignore"):
        race(f"delay line, {taps} taps, {units} units", ours, lambda: peer.fit(x, d), 2, rounds=3)
    assert np.mean(np.square(d - ours().one_step())) < 1.5 * np.mean(np.square(d - peer.predict(x)))


def main() -> None:
    compare(8, 12)
    compare(64, 32)
    recurrent = Recurrent(RecurrentParams(), np.sin(0.3 * np.arange(500)))
    recurrent.advance(1)
    print(
        f"recurrent, 12 units through 40 steps: {5_000 / cpu_seconds(lambda: recurrent.advance(5_000)):,.0f} a second"
    )
    cascade = CascadeLab.start().learner
    print(f"cascade-correlation solves the two spirals in {1e3 * cpu_seconds(lambda: cascade.advance(10_000)):.0f} ms")
