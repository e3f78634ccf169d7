"""A channel that smears each symbol over its neighbors, x(k) = Σ hⱼ s(k − j) + σ v(k), and its theory.

>>> [round(chance, 3) for chance in error_propagation(0.9, 0.4)]
[0.006, 0.489, 0.012]
"""

import math
from typing import Literal

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.wiener_problem import gaussian_tail

Symbols = Literal["binary", "four", "gaussian"]
LEVELS: dict[Symbols, Floats] = {
    "binary": np.array([-1.0, 1.0]),
    "four": np.array([-3.0, -1.0, 1.0, 3.0]) / math.sqrt(5),
    "gaussian": np.empty(0),
}
"""Each kind has power 1."""
MOST_ECHOES = 6


def fourth_moment(levels: Floats) -> float:
    return float(np.mean(levels**4)) if len(levels) else 3.0


def error_propagation(echo: float, noise: float) -> tuple[float, float, float]:
    """For binary symbols through [1, a] and zero-forcing feedback: p, q and the error rate.

    A decision is wrong with chance p after a right one. After a wrong one, the echo is doubled
    instead of removed, and the chance is q. That Markov chain is wrong p/(1 + p − q) of the time.
    """
    p = gaussian_tail(1 / noise)
    q = (gaussian_tail((1 + 2 * echo) / noise) + gaussian_tail((1 - 2 * echo) / noise)) / 2
    return p, q, p / (1 + p - q)


def output_density(response: Floats, variance: float, levels: Floats, spacing: float, cells: int) -> Floats:
    """Of y = Σ cⱼ s(k − j) + Gaussian noise, at `cells` values that have 0 in the middle.

    The terms are independent, so their characteristic functions multiply.
    """
    t = 2 * np.pi * np.fft.rfftfreq(cells, spacing)
    # A term too small to have a shape of its own counts as noise.
    shaped = (np.abs(response) > 0.01) & bool(len(levels))
    variance += float(np.square(response[~shaped]).sum())
    phases = np.multiply.outer(np.multiply.outer(levels[levels > 0], response[shaped]), t)
    terms = np.cos(phases).sum(axis=0) * 2 / max(len(levels), 1)
    characteristic = terms.prod(axis=0) * np.exp(-variance * t**2 / 2)
    return np.maximum(np.fft.fftshift(np.fft.irfft(characteristic, cells)) / spacing, 0)
