"""Made-up sources and the matrices that mix them, so that the lab can mark the true answer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from chalknet.arrays import Floats
from chalknet.data import generators
from chalknet.data.dataset import Dataset
from chalknet.labs.presets import Preset

Source = Callable[[Generator, int], Floats]

SHEAR = np.array([[0.6, 0.59], [-0.13, 0.5]])
"""Whitened, its sources lie far from both the first guess and the principal axes."""
TANGLE = np.array([[0.5, 0.3, -0.2], [0.1, 0.5, 0.35], [0.35, -0.1, 0.4]])


def flat(random: Generator, size: int) -> Floats:
    return random.uniform(-1, 1, size)


def peaked(random: Generator, size: int) -> Floats:
    return random.laplace(size=size) * np.sqrt(random.uniform(size=size))


def gaussian(random: Generator, size: int) -> Floats:
    return random.standard_normal(size)


def sine(random: Generator, size: int) -> Floats:
    return np.sin(np.arange(size) / 9.7)


def sawtooth(random: Generator, size: int) -> Floats:
    return np.arange(size) / 37.3 % 1


@dataclass(frozen=True)
class Mixture:
    title: str
    sources: tuple[Source, ...]
    matrix: Floats
    size: int
    in_time: bool = False
    """The rows are moments, so the signals are worth drawing."""

    def draw_sources(self, random: Generator, size: int) -> Floats:
        s = np.column_stack([source(random, size) for source in self.sources])
        return (s - s.mean(axis=0)) / np.maximum(s.std(axis=0), 1e-9)

    def make(self, random: Generator, size: int, noise: float) -> Dataset:
        x = generators.jitter(random, self.draw_sources(random, size) @ self.matrix.T, noise)
        return Dataset.of(x, box=generators.SQUARE[:1] * len(self.sources))


MIXTURES = {
    "flat": Mixture("Two flat sources", (flat, flat), SHEAR, 800),
    "peaked": Mixture("Two peaked sources", (peaked, peaked), 0.7 * SHEAR, 1_200),
    "both": Mixture("One of each", (flat, peaked), 0.8 * SHEAR, 1_000),
    "gaussian": Mixture("Two Gaussians", (gaussian, gaussian), 0.8 * SHEAR, 3_500),
    "waves": Mixture("Sine and sawtooth", (sine, sawtooth), SHEAR, 900, in_time=True),
    "three": Mixture("Three signals", (sine, sawtooth, peaked), TANGLE, 1_200, in_time=True),
}
PRESETS = (
    *(
        Preset(name, mix.title, mix.make, size=mix.size, settings={"show_signals": True} if mix.in_time else {})
        for name, mix in MIXTURES.items()
    ),
    Preset("empty", "Empty", generators.empty_points),
)


def true_mixing(data: Dataset) -> Floats | None:
    """Known only while most of the points are still a preset's own."""
    recipe = data.recipe
    if not recipe or recipe.drift or recipe.preset not in MIXTURES or 2 * (data.ids < data.loaded).sum() <= len(data):
        return None
    matrix = MIXTURES[recipe.preset].matrix
    return matrix if len(matrix) == len(data.features) else None
