"""A filter y = wᴴx whose statistics are known exactly: its best weights, and how learners near them.

With R = E[xxᴴ] and p = E[x d*], the best weights are w* = R⁻¹p. If samples are independent, then along
the eigenvectors of R the mean m and the variance c of w − w* follow, with J = E|e|²,

    LMS    m ← (1 − μλ) m,         c ← (1 − μλ)² c + μ²λ J
    RLS    m = m(0) δ/(δ + kλ),    c ≈ J* kλ/(δ + kλ)² · k/(k − n)      for n weights, once k > 2n

>>> problem = WienerProblem(np.diag([2.0, 1.0]), np.array([1.0, 0.5]), 1.0)
>>> problem.optimum.tolist(), problem.least_error
([0.5, 0.5], 0.25)
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalknet.arrays import Floats

Signal = NDArray[Any]
"""Real or complex."""


@dataclass(frozen=True)
class Cloud:
    """Where many learners' weights lie: about `mean`, with one deviation along each row of `spread`."""

    mean: Signal
    spread: Signal

    @classmethod
    def at(cls, weights: Signal) -> "Cloud":
        return cls(weights, np.empty((0, len(weights))))

    def gains(self, signatures: Signal) -> Floats:
        """E|wᴴs|² for each row s."""
        return np.square(np.abs(np.vstack([self.mean, self.spread]).conj() @ signatures.T)).sum(axis=0)

    @property
    def noise_gain(self) -> float:
        return float(np.vdot(self.mean, self.mean).real + np.vdot(self.spread, self.spread).real)


@dataclass(frozen=True)
class Mixture:
    """x = Σ bₖ sₖ + noise, for independent symbols bₖ of power 1. The first sender is the wanted one."""

    signatures: Signal
    """A row sₖ a sender, as loud as it arrives."""
    noise: float
    """Its power in each input."""

    @property
    def correlation(self) -> Signal:
        return self.signatures.T @ self.signatures.conj() + self.noise * np.eye(self.signatures.shape[1])

    def shares(self, weights: Signal | Cloud) -> Floats:
        """The power that each sender, and last the noise, puts into the output."""
        cloud = weights if isinstance(weights, Cloud) else Cloud.at(weights)
        return np.append(cloud.gains(self.signatures), self.noise * cloud.noise_gain)

    def sinr(self, weights: Signal | Cloud) -> float:
        """The signal over the interference and noise, in decibels."""
        shares = self.shares(weights)
        return float(decibels(shares[0] / (shares[1:].sum() or 1.0)))

    def sinrs(self, filters: Signal) -> Floats:
        """The same for each row."""
        shares = np.square(np.abs(filters.conj() @ self.signatures.T))
        rest = shares[:, 1:].sum(axis=1) + self.noise * np.square(np.abs(filters)).sum(axis=1)
        return decibels(shares[:, 0] / np.where(rest > 0, rest, 1))


def decibels(power: Any) -> Floats:
    """Never below −120, so that silence is finite."""
    return 10 * np.log10(np.maximum(power, 1e-12))


class WienerProblem:
    def __init__(self, correlation: Signal, cross: Signal, power: float) -> None:
        """R, p and E|d|². Directions in which no input comes are left out."""
        values, vectors = np.linalg.eigh(correlation)
        live = values > 1e-14 * values[-1]
        self.eigenvalues: Floats = values[live]
        self.modes: Signal = vectors.T[live]
        self.optimum: Signal = self.solve(cross)
        self.least_error = max(power - float(np.vdot(cross, self.optimum).real), 0.0)

    def solve(self, cross: Signal) -> Signal:
        return (self.modes.conj() @ cross / self.eigenvalues) @ self.modes

    def error(self, cloud: Cloud) -> float:
        """J, averaged over the cloud."""
        offsets = Cloud(cloud.mean - self.optimum, cloud.spread)
        return self.least_error + float(offsets.gains(self.modes) @ self.eigenvalues)

    def after_lms(self, start: Signal, steps: int, step_size: float) -> Cloud | None:
        """None if the step is too large for the weights to settle."""
        gains = step_size * self.eigenvalues
        if gains.max(initial=0) >= 1 or (load := float((gains / (2 - gains)).sum())) >= 1:
            return None
        offsets = self.modes.conj() @ (start - self.optimum)
        # J is a constant plus a decaying term a mode, so each variance is a sum of geometric series.
        # The jitter's own share of J is taken to follow the rest at once.
        terms = np.append(self.eigenvalues * np.abs(offsets) ** 2, self.least_error) / (1 - load)
        rates = np.append(-2 * np.log1p(-gains), 0.0)
        slower, gap = np.minimum.outer(rates[:-1], rates), np.abs(np.subtract.outer(rates[:-1], rates)) + 1e-30
        series = np.exp(-slower * max(steps - 1, 0)) * np.expm1(-gap * steps) / np.expm1(-gap)
        return self._cloud(offsets * (1 - gains) ** steps, step_size * gains * (series @ terms))

    def after_rls(self, start: Signal, steps: int, ridge: float) -> Cloud | None:
        """None while there are too few samples for the formula."""
        count, seen = len(self.eigenvalues), steps * self.eigenvalues
        if steps <= 2 * count:
            return None
        offsets = self.modes.conj() @ (start - self.optimum) * ridge / (ridge + seen)
        return self._cloud(offsets, self.least_error * seen / (ridge + seen) ** 2 * steps / (steps - count))

    def _cloud(self, offsets: Signal, variances: Floats) -> Cloud:
        return Cloud(self.optimum + offsets @ self.modes, np.sqrt(variances)[:, None] * self.modes)


def gaussian_tail(z: float) -> float:
    """Q(z): the chance that standard Gaussian noise exceeds z."""
    return 0.5 * math.erfc(z / math.sqrt(2))
