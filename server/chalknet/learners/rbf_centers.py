"""Places and widths for Gaussian units that are chosen once, from the inputs alone."""

import numpy as np

from chalknet.arrays import Floats

NARROWEST, WIDEST = 1e-12, 1e18
_POOL = 2_000


def pool_of(x: Floats) -> Floats:
    """Enough of the rows to judge how they lie."""
    return x[:: len(x) // min(_POOL, 100_000 // x.shape[1] + 100) + 1]


def on_lattice(x: Floats, most: int) -> Floats:
    """An even grid over the data's box, along as many of the widest features as can have two lines each."""
    low, high = x.min(axis=0), x.max(axis=0)
    spanned = [feature for feature in np.argsort(low - high, kind="stable") if high[feature] > low[feature]]
    spanned = spanned[: most.bit_length() - 1]
    lines = np.ones(len(spanned), np.int64)
    while len(lines) and lines.prod() // lines.min() * (lines.min() + 1) <= most:
        lines[lines.argmin()] += 1
    centers = np.tile((low + high) / 2, (int(lines.prod()), 1))
    shares = np.meshgrid(*((np.arange(count) + 0.25) / (count - 0.5) for count in lines))
    for feature, share in zip(spanned, shares, strict=True):
        centers[:, feature] = low[feature] + share.ravel() * (high[feature] - low[feature])
    return centers


def on_examples(x: Floats, most: int, seed: int) -> Floats:
    """Distinct examples, each the farthest from those before it (Gonzalez, 1985)."""
    pool = pool_of(x)
    chosen, squares = [seed % len(pool)], np.full(len(pool), np.inf)
    while len(chosen) < most:
        gaps = pool - pool[chosen[-1]]
        squares = np.minimum(squares, np.einsum("ij,ij->i", gaps, gaps))
        if not squares.any():
            break
        chosen.append(int(squares.argmax()))
    return pool[chosen]


def overlapping_width(x: Floats, centers: Floats) -> float:
    """One σ for all: wide enough for neighbors to overlap, and for a typical sample to reach its nearest center."""
    pool, middle = pool_of(x), centers.mean(axis=0)
    rows, sites = np.vstack([centers, pool]) - middle, centers - middle
    squares = (rows**2).sum(axis=1)[:, None] + (sites**2).sum(axis=1) - 2 * rows @ sites.T
    np.fill_diagonal(squares, np.inf)
    gaps = np.sqrt(np.maximum(squares.min(axis=1), 0))
    spacing = gaps[: len(centers)].mean() if len(centers) > 1 else 0.0
    return float(np.clip(max(0.6 * spacing, 1.5 * gaps[len(centers) :].mean()) or 1.0, NARROWEST, WIDEST))
