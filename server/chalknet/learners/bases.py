"""Fitting a curve by least squares with fixed basis functions: y(x) = Σ wⱼ hⱼ(x), w = (HᵀH + λI)⁻¹ Hᵀd.

With u running from 0 to 1 across the points, and c evenly spaced:

    gaussian     a constant, and bumps exp(−(u − c)² / (2σ²))
    sigmoid      a constant, and steps tanh((u − c) / σ)
    spline       cubic B-splines on even knots
    wavelet      a constant, and Haar's square waves, from coarse to fine
    polynomial   Legendre's polynomials, which span the same curves as 1, u, u², … with less rounding

>>> learner = BasisFit(BasisFitParams(family="polynomial", count=3), [[0], [1], [2], [3]], [0, 1, 4, 9])
>>> learner.advance(10), learner.predict([[4]]).round(6).tolist()
(3, [16.0])
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np
import scipy
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number, option

Family = Literal["gaussian", "sigmoid", "spline", "wavelet", "polynomial"]
FAMILIES: tuple[Family, ...] = get_args(Family)
FAMILY_NAMES = {"gaussian": "Gaussian"}
_FARTHEST = 100.0
"""In lengths of the span. Beyond it a curve is held level, so that a high power stays finite."""
_ROUNDING = 1e-12


class BasisParams(Params):
    family: Family = option("polynomial", "Basis", "The shape of the hidden units.", names=FAMILY_NAMES)
    width: float = number(
        1.0, 0.05, 5, "Width", "Of each Gaussian and sigmoid, in gaps between neighbors.", log=True, rare=True
    )
    decay: float = number(
        0.0, 0, 1e6, "Weight decay", "λ, the price of large weights. The mean level is free.",
        log=True, slider=(1e-4, 100),
    )  # fmt: skip


@dataclass(frozen=True)
class Basis:
    """`count` functions of one family, spread over the span from `low` to `high`."""

    family: Family
    count: int
    low: float
    high: float
    width: float = 1.0

    def __call__(self, x: ArrayLike) -> Floats:
        """H: a row for each x, and a column for each function."""
        u = np.clip((np.ravel(x) - self.low) / ((self.high - self.low) or 1.0), -_FARTHEST, _FARTHEST)
        if self.family == "polynomial":
            return np.polynomial.legendre.legvander(2 * u - 1, self.count - 1)
        if self.family == "spline":
            degree = min(3, self.count - 1)
            knots = np.pad(np.linspace(0, 1, self.count - degree + 1), degree, "edge")
            return scipy.interpolate.BSpline.construct_fast(knots, np.eye(self.count), degree)(u)
        return np.column_stack([np.ones(len(u)), self._units(u[:, None], self.count - 1)])

    def _units(self, u: Floats, count: int) -> Floats:
        if self.family == "wavelet":
            index = np.arange(1, count + 1)
            pieces = 2.0 ** np.floor(np.log2(index))
            within = np.clip(u, 0, 1 - 1e-12) * pieces - (index - pieces)
            return np.where(within < 0.5, 1.0, -1.0) * ((within >= 0) & (within < 1))
        distances = (u * count - np.arange(count) - 0.5) / self.width
        return np.exp(-0.5 * np.minimum(distances**2, 400)) if self.family == "gaussian" else np.tanh(distances)

    def solver(self, x: ArrayLike, decay: float = 0.0) -> Floats:
        """The matrix that turns targets at `x` into weights. Where the points leave a choice, the smallest."""
        h = self(x)
        means = h.mean(axis=0)
        shape = _ridge_inverse(h - means, decay, float(np.linalg.norm(h)))
        shape -= shape.mean(axis=1, keepdims=True)
        return shape + np.outer(self._level, 1 / len(h) - means @ shape)

    def fit(self, x: ArrayLike, d: Floats, decay: float = 0.0) -> Floats:
        """The solver times `d`. A QR step first shrinks the problem to a row for each function."""
        h = self(x)
        table = np.vstack([h.T, d]).copy()
        means = table.mean(axis=1)
        table -= means[:, None]
        r = np.asarray(np.linalg.qr(table.T, mode="r"))
        shape = _ridge_inverse(r[:, :-1], decay, float(np.linalg.norm(h))) @ r[:, -1]
        return shape + self._level * (means[-1] - means[:-1] @ shape)

    @property
    def _level(self) -> Floats:
        """The weights of the constant 1. It is fitted apart, so that neither decay nor a gap pulls the curve to 0."""
        return np.ones(self.count) if self.family == "spline" else np.eye(self.count)[0]


def _ridge_inverse(h: Floats, decay: float, size: float) -> Floats:
    """(HᵀH + λI)⁻¹ Hᵀ, leaving out the directions that are mere rounding beside `size`."""
    left, sizes, right = np.linalg.svd(h, full_matrices=False)
    sizes = np.where(sizes > _ROUNDING * size, sizes, np.inf)
    return (right.T / (sizes + decay / sizes)) @ left.T


class BasisFitParams(BasisParams):
    count: int = number(12, 1, 48, "Functions", "How many basis functions share the work.", slider=(1, 32))


class BasisFitState(State):
    weights: Floats
    """A row for each family, so that they can be compared; zero beyond the functions in use."""
    used: int = Field(default=0, ge=0)
    before: Floats
    """The weights with the latest moved point back where it was picked up."""
    moved: int = -1
    origin: Floats
    """That point's x and d at the time."""


class BasisFit(Learner[BasisFitParams, BasisFitState]):
    """Each step allows one more function, and fits every family afresh."""

    def start(self) -> BasisFitState:
        if self.x.shape[1] != 1:
            raise InputError(f"A curve has one input, not {self.x.shape[1]}.")
        weights = np.zeros((len(FAMILIES), self.params.count))
        return BasisFitState(weights=weights, before=weights.copy(), origin=np.zeros(2))

    @cached_property
    def span(self) -> tuple[float, float]:
        return span_of(self.x)

    def basis(self, family: Family) -> Basis:
        return Basis(family, max(self.state.used, 1), *self.span, self.params.width)

    def take_steps(self, count: int) -> int:
        state = self.state
        taken = max(min(count, self.params.count - state.used), 1)
        state.used = min(state.used + taken, self.params.count)
        self._fit()
        return taken

    def _fit(self) -> None:
        state, problems = self.state, [(self.state.weights, self.x, self.d)]
        if state.moved >= 0:
            x, d = self.x.copy(), self.d.astype(np.float64)
            x[state.moved], d[state.moved] = state.origin
            problems.append((state.before, x, d))
        for weights, x, d in problems:
            for row, family in zip(weights, FAMILIES, strict=True):
                row[: state.used] = self.basis(family).fit(x, d, self.params.decay)
        if state.used == self.params.count:
            state.outcome = "converged"

    def weights(self, family: Family, *, before: bool = False) -> Floats:
        state = self.state
        return (state.before if before else state.weights)[FAMILIES.index(family), : max(state.used, 1)]

    def predict(self, x: ArrayLike, family: Family | None = None, *, before: bool = False) -> Floats:
        family = family or self.params.family
        return self.basis(family)(self.inputs(x)) @ self.weights(family, before=before)

    def influence(self, x: ArrayLike, sample: int, family: Family) -> Floats:
        """How far the fit at `x` rises when this sample's target rises by 1: a column of the hat matrix."""
        basis = self.basis(family)
        return basis(x) @ basis.fit(self.x, np.eye(1, len(self.x), sample)[0], self.params.decay)

    def resume(self, earlier: Self) -> None:
        """Least squares has nothing to carry over, so it is simply solved again."""
        state, old = self.state, earlier.state
        state.step = old.step
        if len(earlier.x) == len(self.x):
            changed = np.flatnonzero((earlier.x[:, 0] != self.x[:, 0]) | (earlier.d != self.d)).tolist()
            if changed in ([], [old.moved]):
                state.moved, state.origin = old.moved, old.origin.copy()
            elif len(changed) == 1:
                state.moved = changed[0]
                state.origin[:] = earlier.x[state.moved, 0], earlier.d[state.moved]
        if old.used and not self.needs():
            state.used = self.params.count if old.outcome == "converged" else min(old.used, self.params.count)
            self._fit()

    def describe(self) -> str:
        if self.state.used > len(np.unique(self.x)):
            return "There are more functions than places to fit, so the smallest weights that fit best are taken."
        if self.state.outcome == "converged":
            return f"This is the least-squares fit with {self.state.used} functions. Now drag a point."
        return "Each step allows one more function, and solves for all the weights again."

    def indices_fit(self, state: BasisFitState) -> bool:
        return state.used <= self.params.count and -1 <= state.moved < len(self.x)


def span_of(x: Floats) -> tuple[float, float]:
    return (float(x.min()), float(x.max())) if len(x) else (0.0, 1.0)
