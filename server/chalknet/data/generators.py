"""Made-up point sets that several labs share. Each takes (random, size, noise)."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from chalknet.arrays import Floats, Ints
from chalknet.data.dataset import SIGN_LABELS, Dataset

Maker = Callable[[Generator, int, float], Dataset]

REACH = 2.0
SQUARE = ((-REACH, REACH), (-REACH, REACH))


def two_classes(x: Floats, positive: Floats | Ints) -> Dataset:
    return Dataset.of(x, positive, labels=SIGN_LABELS, box=SQUARE)


def jitter(random: Generator, x: Floats, noise: float) -> Floats:
    return x + noise * random.standard_normal(x.shape)


def on_circle(angle: Floats, radius: Floats | float = 1.0) -> Floats:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def empty_classes(random: Generator, size: int, noise: float) -> Dataset:
    return two_classes(np.empty((0, 2)), np.empty(0))


def empty_points(random: Generator, size: int, noise: float) -> Dataset:
    return Dataset.of(np.empty((0, 2)), box=SQUARE)


def empty_curve(random: Generator, size: int, noise: float) -> Dataset:
    return Dataset.of(np.empty((0, 1)), np.empty(0), box=SQUARE)


def separated(margin: float, angle: float = 0.5, offset: float = 0.0) -> Maker:
    """Two classes on either side of a line, none nearer to it than `margin`, and some exactly that near."""

    def make(random: Generator, size: int, noise: float) -> Dataset:
        positive = np.arange(size) % 2
        depth, along = random.uniform(margin, 1.35, size), random.uniform(-1.25, 1.25, size)
        depth[:4], along[:4] = margin, np.array([1.1, 1.1, -1.1, -1.1])[:size]
        normal = np.array([np.cos(angle), np.sin(angle)])
        x = np.outer(depth * (2 * positive - 1) + offset, normal) + np.outer(along, [-normal[1], normal[0]])
        order = random.permutation(size)
        return two_classes(jitter(random, x, noise)[order], positive[order])

    return make


def blobs(count: int, *, labeled: bool = True) -> Maker:
    """`count` round clouds on a circle. The noise is their width."""

    def make(random: Generator, size: int, noise: float) -> Dataset:
        cloud = random.permutation(size) % count
        x = jitter(random, on_circle(2 * np.pi * cloud / count + 3.7, 1.0 if count == 2 else 1.2), noise)
        if not labeled:
            return Dataset.of(x, box=SQUARE)
        return Dataset.of(x, cloud, labels=SIGN_LABELS if count == 2 else "ABCDEFGHIJ"[:count], box=SQUARE)

    return make


def xor(random: Generator, size: int, noise: float) -> Dataset:
    corner = random.permutation(size) % 4
    x = np.column_stack([2.0 * (corner % 2) - 1, 2.0 * (corner // 2) - 1])
    return two_classes(jitter(random, x, noise), (x[:, 0] != x[:, 1]) * 1)


def rings(random: Generator, size: int, noise: float) -> Dataset:
    inner = random.permutation(size) % 2
    radius = np.where(inner, 0.7 * np.sqrt(random.uniform(size=size)), random.uniform(1.2, 1.65, size))
    return two_classes(jitter(random, on_circle(random.uniform(0, 2 * np.pi, size), radius), noise), inner)


def moons(random: Generator, size: int, noise: float) -> Dataset:
    upper = random.permutation(size) % 2
    arc = 1.1 * (on_circle(random.uniform(0, np.pi, size)) - [0.5, 0.25])
    return two_classes(jitter(random, arc * (2 * upper - 1)[:, None], noise), upper)


def spirals(random: Generator, size: int, noise: float) -> Dataset:
    place = random.permutation(size)
    arm, along = place % 2, (place // 2 + 0.5) / ((size + 1) // 2)
    x = on_circle(3.5 * np.pi * along + np.pi * arm, 0.15 + 1.65 * along)
    return two_classes(jitter(random, x, noise), arm)


def curve(function: Callable[[Floats], Floats]) -> Maker:
    """Noisy values of a function of one input."""

    def make(random: Generator, size: int, noise: float) -> Dataset:
        x = random.uniform(-1.8, 1.8, size)
        return Dataset.of(x[:, None], jitter(random, function(x), noise), box=SQUARE)

    return make


def drifted(data: Dataset, drift: float) -> Dataset:
    """The rule changes from first row to last: a plane turns by up to a quarter, a curve slides upward."""
    progress = drift * np.linspace(0, 1, len(data))
    if len(data.features) == 1:
        if data.task == "values":
            return data.model_copy(update={"d": data.d + progress})
        return data.model_copy(update={"x": data.x + progress[:, None]})
    turned = (data.x[:, 0] + 1j * data.x[:, 1]) * np.exp(0.5j * np.pi * progress)
    return data.model_copy(update={"x": np.column_stack([turned.real, turned.imag, data.x[:, 2:]])})
