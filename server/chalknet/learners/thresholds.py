"""Where to cut a line between two classes: by least squares, and by the likelihood ratio.

>>> round(least_squares_threshold(np.array([0.0, 1, 2, 4, 5, 12]), np.array([-1.0, -1, -1, 1, 1, 1])), 9)
4.0
>>> Densities(np.array([0.0, 2.0]), np.ones(2), np.array([0.5, 0.5])).crossings().tolist()
[1.0]
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from chalknet.arrays import Floats


def least_squares_line(z: Floats, signs: Floats) -> tuple[float, float]:
    """The slope and bias of least mean squared error (MMSE) against the ±1 targets."""
    centered = z - z.mean()
    slope = float(centered @ signs / (centered @ centered)) if np.ptp(z) else 0.0
    return slope, float(signs.mean() - slope * z.mean())


def least_squares_threshold(z: Floats, signs: Floats) -> float | None:
    return zero_of(*least_squares_line(z, signs))


def zero_of(slope: float, bias: float) -> float | None:
    """None if the line is flat, and so gives one answer everywhere."""
    return -bias / slope if abs(slope) > 1e-18 * abs(bias) else None


@dataclass(frozen=True)
class Densities:
    """Two Gaussian classes on a line. The first entry of each array is class −1."""

    means: Floats
    widths: Floats
    priors: Floats

    @classmethod
    def fitted(cls, z: Floats, signs: Floats) -> Self:
        """A class that sits on one spot gets a small width, which keeps its density finite."""
        classes, least = (z[signs < 0], z[signs > 0]), 0.02 * max(float(np.ptp(z)), 1e-6 * np.abs(z).max()) or 0.02
        means, widths, counts = np.array([(part.mean(), part.std() or least, len(part)) for part in classes]).T
        return cls(means, np.maximum(widths, 1e-6 * least), counts / len(z))

    def heights(self, z: ArrayLike) -> Floats:
        """Prior × density, a row a class."""
        offsets = (np.asarray(z) - self.means[:, None]) / self.widths[:, None]
        return np.exp(-0.5 * offsets**2) * (self.priors / self.widths / np.sqrt(2 * np.pi))[:, None]

    def crossings(self) -> Floats:
        """The thresholds of least error, where the classes are equally likely. Unequal widths give two or none."""
        # In units of class −1, the log of the likelihood ratio is the quadratic a t² + 2 h t + c.
        ratio, apart = self.widths[0] / self.widths[1], (self.means[1] - self.means[0]) / self.widths[1]
        a, h, c = 1 - ratio**2, ratio * apart, 2 * np.log(ratio * self.priors[1] / self.priors[0]) - apart**2
        if (square := h * h - a * c) <= 0:
            return np.empty(0)
        q = -(h + np.copysign(np.sqrt(square), h))
        return np.sort(self.means[0] + self.widths[0] * np.array([c / q, *([q / a] if abs(a) > 1e-12 else [])]))

    def threshold(self) -> float | None:
        """The crossing that lies nearest to the middle of the two classes."""
        crossings = self.crossings()
        return float(crossings[np.abs(crossings - self.means.mean()).argmin()]) if len(crossings) else None

    def error(self, slope: float, bias: float) -> float:
        """The chance that the sign of slope × z + bias is wrong."""
        if not slope:
            return float(self.priors[0 if bias > 0 else 1])
        leads = (slope * self.means + bias) / (abs(slope) * self.widths)
        return float(self.priors @ scipy.special.ndtr(leads * [1, -1]))

    def least_error(self) -> float:
        """Between crossings, the class that is less likely there is always the one that loses."""
        edges = np.array([-np.inf, *self.crossings(), np.inf])
        masses = np.diff(scipy.special.ndtr((edges - self.means[:, None]) / self.widths[:, None]))
        return float((self.priors[:, None] * masses).min(axis=0).sum())
