"""Known curves of one input, sampled at even steps, for labs that set a fit beside the truth."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from chalknet.arrays import Floats
from chalknet.data.dataset import Dataset
from chalknet.data.generators import SQUARE, Maker, jitter

CURVES: dict[str, Callable[[Floats], Floats]] = {
    "wave": lambda x: np.sin(2.4 * x),
    "cubic": lambda x: 0.55 * x**3 - 1.2 * x,
    "line": lambda x: 0.6 * x,
    "peak": lambda x: 2 / (1 + 8 * x**2) - 0.8,
    "cliff": lambda x: np.where(x < 0.45, -0.8, 0.9),
    "hills": lambda x: 1.4 * np.sin(1.6 * x) + 2 * np.exp(-5 * (x + 0.9) ** 2) - 0.1,
}


def evenly(name: str) -> Maker:
    def make(random: Generator, size: int, noise: float) -> Dataset:
        x = np.linspace(-1.8, 1.8, size)
        return Dataset.of(x[:, None], jitter(random, CURVES[name](x), noise), box=SQUARE)

    return make
