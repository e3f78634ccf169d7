"""Unlabeled points that fill a recognizable figure, for a map to spread over. Each takes (random, size, noise)."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from chalknet.arrays import Floats
from chalknet.data.dataset import Dataset
from chalknet.data.generators import SQUARE, Maker, jitter, on_circle

COLOR_FEATURES = ("red", "green", "blue")

Stroke = tuple[float, Sequence[tuple[float, float]]]
"""Half the pen's width, and the corners of its path."""


def square(random: Generator, size: int, noise: float) -> Dataset:
    return _plane(jitter(random, random.uniform(-1.8, 1.8, (size, 2)), noise))


def ring(random: Generator, size: int, noise: float) -> Dataset:
    radius = np.sqrt(random.uniform(1.05**2, 1.85**2, size))
    return _plane(jitter(random, on_circle(random.uniform(0, 2 * np.pi, size), radius), noise))


def uneven(random: Generator, size: int, noise: float) -> Dataset:
    """A square with half of its points crowded round one spot."""
    x = random.uniform(-1.8, 1.8, (size, 2))
    x[::2] = np.clip(jitter(random, np.full_like(x[::2], 0.6), 0.35), -1.8, 1.8)
    return _plane(jitter(random, x, noise))


def drawn(*strokes: Stroke) -> Maker:
    """Points spread evenly over what a round pen covers."""

    def make(random: Generator, size: int, noise: float) -> Dataset:
        x = np.empty((0, 2))
        while len(x) < size:
            darts = random.uniform(-2, 2, (2 * size + 50, 2))
            inked = np.zeros(len(darts), bool)
            for reach, path in strokes:
                for start, along in zip(np.array(path), np.diff(path, axis=0), strict=False):
                    share = np.clip((darts - start) @ along / (along @ along), 0, 1)
                    inked |= np.hypot(*(darts - start - share[:, None] * along).T) < reach
            x = np.vstack([x, darts[inked]])
        return _plane(jitter(random, x[:size], noise))

    return make


cactus = drawn(
    (0.42, [(0, -1.5), (0, 1.45)]),
    (0.3, [(0, -0.55), (-0.95, -0.55), (-1.25, -0.25), (-1.25, 0.6)]),
    (0.3, [(0, -0.05), (0.95, -0.05), (1.25, 0.25), (1.25, 1.0)]),
)
letters = drawn(
    (0.13, [(-0.95, 0.65), (-1.3, 0.85), (-1.7, 0.65), (-1.7, 0.25), (-0.95, -0.25), (-0.95, -0.65), (-1.3, -0.85),
            (-1.7, -0.65)]),
    (0.13, [(-0.08 + 0.42 * np.cos(turn), 0.85 * np.sin(turn)) for turn in np.linspace(0, 2 * np.pi, 17)]),
    (0.13, [(0.78, -0.85), (0.78, 0.85), (1.28, -0.2), (1.78, 0.85), (1.78, -0.85)]),
)  # fmt: skip


def surface(random: Generator, size: int, noise: float) -> Dataset:
    """A dome in three dimensions."""
    u, v = random.uniform(-1.7, 1.7, (2, size))
    x = np.column_stack([u, v, 0.9 * np.cos(1.3 * np.hypot(u, v))])
    return Dataset.of(jitter(random, x, noise), box=(*SQUARE, SQUARE[0]))


def colors(random: Generator, size: int, noise: float) -> Dataset:
    """Drawn from the whole cube of red, green and blue, with a leaning toward vivid ones."""
    x = np.clip(jitter(random, random.beta(0.6, 0.6, (size, 3)), noise), 0, 1)
    return Dataset.of(x, features=COLOR_FEATURES, box=[(0, 1)] * 3)


def _plane(x: Floats) -> Dataset:
    return Dataset.of(x, box=SQUARE)
