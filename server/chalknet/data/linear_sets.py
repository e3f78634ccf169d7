"""Noisy lines and planes whose correlation matrix is known exactly, whatever their size."""

import numpy as np
import scipy
from numpy.random import Generator

from chalknet.arrays import Floats
from chalknet.data import bundled
from chalknet.data.dataset import Dataset
from chalknet.data.generators import Maker

BOX = ((-3.0, 3.0), (-3.5, 3.5))


def line(mean: float, deviation: float) -> Maker:
    """d = x − 0.4 and noise. The further the inputs lie from the origin, the more the eigenvalues spread."""

    def make(random: Generator, size: int, noise: float) -> Dataset:
        x = mean + deviation * _bell(random, size)[:, None]
        return Dataset.of(x, x[:, 0] - 0.4 + noise * _even_noise(random, x), box=BOX)

    return make


def plane(random: Generator, size: int, noise: float) -> Dataset:
    """Two correlated inputs."""
    x = np.column_stack([_bell(random, size), _bell(random, size)]) @ [[1.0, 0.8], [0.0, 0.6]]
    return Dataset.of(x, x @ [1.0, -0.4] + noise * _even_noise(random, x), box=[BOX[0], BOX[0], BOX[1]])


def fan(random: Generator, size: int, noise: float) -> Dataset:
    """Noise that grows with the input, which the textbook's formulas assume away."""
    x = _bell(random, size)
    return Dataset.of(x[:, None], 0.5 * x - 0.4 + noise * x * random.standard_normal(size), box=BOX)


def empty(random: Generator, size: int, noise: float) -> Dataset:
    return Dataset.of(np.empty((0, 1)), np.empty(0), box=BOX)


def penguin_mass() -> Dataset:
    birds = bundled.penguins()
    names = birds.features
    return Dataset.of(birds.x[:, :3], birds.x[:, 3], features=names[:3], target=names[3], note=birds.note)


def _bell(random: Generator, size: int) -> Floats:
    """Gaussian quantiles in random order, with a mean of exactly 0 and a variance of exactly 1."""
    values = scipy.special.ndtri((random.permutation(size) + 0.5) / size)
    return values / (values.std() or 1.0)


def _even_noise(random: Generator, x: Floats) -> Floats:
    """Of several draws, the one whose power depends least on the inputs, as theory assumes."""
    draws = random.standard_normal((min(200, 200_000 // len(x) + 1), len(x)))
    centered = x - x.mean(axis=0)
    effects = np.column_stack([centered, centered**2 - centered.var(axis=0)])
    dependence = np.abs(draws**2 @ effects).sum(axis=1) + np.abs(draws @ centered).sum(axis=1) + np.abs(draws.sum(1))
    best = draws[dependence.argmin()]
    return best / (best.std() or 1.0)
