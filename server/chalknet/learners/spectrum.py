"""The exact principal axes of a table: what the Hebbian rules approach, and what whitening divides by.

>>> spectrum = Spectrum.of(np.array([[2.0, 0], [-2, 0], [0, 1], [0, -1]]))
>>> spectrum.variances.tolist(), spectrum.axes.tolist()
([2.0, 0.5], [[1.0, 0.0], [0.0, 1.0]])
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from chalknet.arrays import Floats

_CELLS_IN_CACHE = 32_768
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Spectrum:
    mean: Floats
    """Zero if the data is not centered."""
    covariance: Floats
    """R = E[xxᵀ] about `mean`, divided by N."""
    variances: Floats
    """Its eigenvalues λ, largest first."""
    axes: Floats
    """Its eigenvectors q, a row each."""

    @classmethod
    def of(cls, x: Floats, *, center: bool = True) -> Self:
        mean = origin_of(x, center=center)
        covariance = np.zeros((len(mean), len(mean)))
        for block in blocks_about(x, mean):
            covariance += block @ block.T
        return cls.of_covariance(covariance / max(len(x), 1), mean)

    @classmethod
    def of_covariance(cls, covariance: Floats, mean: Floats) -> Self:
        values, vectors = np.linalg.eigh(covariance)
        return cls(mean, covariance, np.maximum(values[::-1], 0), upright(vectors.T[::-1]))

    @property
    def rank(self) -> int:
        """How many directions the data spreads in."""
        return int((self.variances > _ROUNDING * len(self.mean) * self.variances[0]).sum())

    def variance_along(self, directions: Floats) -> Floats:
        return np.maximum(((directions @ self.covariance) * directions).sum(axis=-1), 0)

    def residual(self, directions: Floats) -> float:
        """E‖x − Σ q(i) y(i)‖², with y(i) = q(i)ᵀx for each row q(i) of `directions`."""
        return float(self.variance_along(np.eye(len(self.mean)) - directions.T @ directions).sum())


def origin_of(x: Floats, *, center: bool) -> Floats:
    if not center or not len(x):
        return np.zeros(x.shape[1])
    mean = np.ones(len(x)) @ x / len(x)
    # Rounding in the mean would give a constant column a variance.
    return np.where(np.abs(mean - x[0]) <= 1e-13 * np.abs(mean), x[0], mean)


def blocks_about(x: Floats, mean: Floats) -> Iterator[Floats]:
    """x − mean with a column a sample, in pieces that stay in the processor's cache."""
    rows = max(_CELLS_IN_CACHE // x.shape[1], 1_024)
    for first in range(0, len(x), rows):
        # numpy is slow along a short row, so a narrow table is turned on its side.
        yield np.subtract(x[first : first + rows].T, mean[:, None], order="C" if x.shape[1] < 16 else "F")


def upright(rows: Floats) -> Floats:
    """An eigenvector's sign is free: choose the one that makes its largest entry positive."""
    largest = np.take_along_axis(rows, np.abs(rows).argmax(axis=1)[:, None], axis=1)
    return np.ascontiguousarray(np.where(largest < 0, -rows, rows) + 0.0)


def facing(rows: Floats, earlier: Floats) -> Floats:
    """`rows`, each with the sign that is nearer to its earlier self, so that a picture never flips."""
    return np.ascontiguousarray(np.where((rows * earlier).sum(axis=1, keepdims=True) < 0, -rows, rows))


def unit_rows(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)
