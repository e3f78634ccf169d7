"""Made-up series, as points of (time, value). Each takes (random, size, noise)."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from chalknet.arrays import Floats
from chalknet.data.dataset import Dataset
from chalknet.data.generators import Maker, jitter

_DELAY, _STEPS_A_SAMPLE, _SETTLING = 17, 4, 300


def _dataset(values: Floats, end: float, low: float = -2.0, high: float = 2.0, note: str = "") -> Dataset:
    times = np.arange(len(values))[:, None]
    return Dataset.of(times, values, features=["time"], target="value", box=[(0, end), (low, high)], note=note)


def sampled(function: Callable[[Floats], Floats]) -> Maker:
    return lambda random, size, noise: _dataset(jitter(random, function(np.arange(size, dtype=float)), noise), size)


def empty_series(random: Generator, size: int, noise: float) -> Dataset:
    return _dataset(np.empty(0), 100)


def mackey_glass(random: Generator, size: int, noise: float) -> Dataset:
    """The chaotic dx/dt = 0.2 x(t−17) / (1 + x(t−17)¹⁰) − 0.1 x, by the trapezoid rule, at every fourth time unit."""
    x, fed = [1.2] * (_DELAY + 1), [0.2 * 1.2 / (1 + 1.2**10)] * (_DELAY + 1)
    for _ in range(_SETTLING + _STEPS_A_SAMPLE * size):
        x.append((0.95 * x[-1] + (fed[-_DELAY - 1] + fed[-_DELAY]) / 2) / 1.05)
        fed.append(0.2 * x[-1] / (1 + x[-1] ** 10))
    values = jitter(random, np.array(x[-_STEPS_A_SAMPLE * size :: _STEPS_A_SAMPLE]), noise)
    return _dataset(values, size, 0.2, 1.6, "Simulated from Mackey and Glass's equation.")
