"""How far a signal of unit variance is from Gaussian, and the averages that ICA climbs it by.

    kurtosis       G = y⁴/4,        g = y³,      g′ = 3y²
    information    G = log cosh y,  g = tanh y,  g′ = 1 − tanh² y

>>> contrast(np.array([[-1.0, 1.0]]), "kurtosis").tolist()
[2.0]
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from chalknet.arrays import Floats, Ints

Criterion = Literal["kurtosis", "information"]

GAUSSIAN_LOG_COSH = 0.3745672074914381


def kurtosis(y: Floats) -> Floats:
    """E[y⁴] − 3 along the last axis: negative for a flat density, positive for a peaked one."""
    return np.square(np.square(y)).mean(axis=-1) - 3


def contrast(y: Floats, criterion: Criterion) -> Floats:
    """Along the last axis. It is 0 for a Gaussian."""
    if criterion == "kurtosis":
        return np.abs(kurtosis(y))
    size = np.abs(y)
    return np.abs((size + np.log1p(np.exp(-2 * size))).mean(axis=-1) - np.log(2) - GAUSSIAN_LOG_COSH)


def dependence(first: Floats, second: Floats) -> float:
    """The Kullback-Leibler divergence of two signals' joint density from the product of its marginals, in nats.

    That is H(y₁) + H(y₂) − H(y₁, y₂). It is estimated on a grid of quantiles, less the bias of counting
    (Miller, 1955), and a grid misses fine detail, so it errs low.
    """
    count = len(first)
    bins = max(round((count / 8) ** 0.5), 1)
    row, column = (np.searchsorted(np.sort(y)[np.arange(1, bins) * count // bins], y, "right") for y in (first, second))
    joint = np.bincount(row * bins + column, minlength=bins * bins).reshape(bins, bins)

    def entropy(counts: Ints) -> float:
        shares = counts[counts > 0] / count
        return float(-shares @ np.log(shares) + (len(shares) - 1) / (2 * count))

    return max(entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint), 0.0)


def moments(w: Floats, blocks: Sequence[Floats], criterion: Criterion) -> tuple[Floats, Floats]:
    """E[g(y) zᵀ] and E[g′(y)] for y = W z. Each block holds some white samples z, a column each."""
    pulls, squares, count = np.zeros_like(w), np.zeros(len(w)), 0
    for z in blocks:
        g = w.astype(z.dtype) @ z
        if criterion == "kurtosis":
            g *= g * g
        else:
            squares += np.vecdot(np.tanh(g, out=g), g)
        pulls += g @ z.T
        count += z.shape[1]
    return pulls / count, np.full(len(w), 3.0) if criterion == "kurtosis" else 1 - squares / count
