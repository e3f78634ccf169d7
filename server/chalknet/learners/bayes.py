"""Bayesian linear regression: a Gaussian belief about the weights, sharpened by one point at a time.

    prior         w ~ N(0, σw² I)
    likelihood    d = wᵀh(x) + noise of variance σ²
    posterior     S⁻¹ = I/σw² + HᵀH/σ²,  m = S Hᵀd/σ²
    prediction    mᵀh ± √(σ² + hᵀS h)

The mean m is the ridge solution for λ = σ²/σw². The bias is a weight like the others, with the same prior.
See MacKay, "Bayesian interpolation" (1992).

>>> learner = Bayes(BayesParams(noise=1, prior=1), [[1], [-1]], [3, -3])
>>> learner.advance(5), learner.belief().mean.round(6).tolist()
(2, [2.0, 0.0])
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.learners.bases import Basis, span_of
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number, option

_BLOCK = 4_096
"""Points are summed in whole blocks, so that the sums are the same however a run is split."""
_LEAST_NOISE = 1e-12


class BayesParams(Params):
    basis: Literal["line", "polynomial", "gaussian"] = option(
        "line", "Model", "What the weights multiply. With several inputs it is always a plane.",
        names={"gaussian": "bumps"},
    )  # fmt: skip
    count: int = number(
        8, 2, 24, "Functions", "How many weights the curve has.",
        slider=(2, 12), when={"basis": ("polynomial", "gaussian")},
    )  # fmt: skip
    prior: float = number(
        1.0, 1e-6, 1e6, "Prior width", "σw, how large the weights are expected to be.", log=True, slider=(0.03, 10)
    )
    noise: float = number(
        0.0, 0, 1e15, "Assumed noise", "σ, in the target's units. Auto takes what best explains the points.",
        log=True, slider=(0.02, 3), zero="auto",
    )  # fmt: skip


@dataclass(frozen=True)
class Belief:
    mean: Floats
    root: Floats
    """The symmetric square root of the covariance S."""
    log_evidence: float
    """log p(d): how probable the model made the targets, before it saw them."""

    def deviation(self, h: Floats) -> Floats:
        """Of wᵀh, for each row of `h`."""
        return np.linalg.norm(h @ self.root, axis=-1)


class Evidence:
    """All that some points say about the weights, along the eigenvectors of HᵀH."""

    def __init__(self, sums: Floats, count: int) -> None:
        """`sums` is [H d]ᵀ[H d] over `count` points."""
        values, self.vectors = np.linalg.eigh(sums[:-1, :-1])
        informed = values > 1e-14 * values[-1]
        self.values, self.pulls = values * informed, sums[-1, :-1] @ self.vectors * informed
        self.power, self.count = sums[-1, -1], count

    def log_probability(self, prior: float, noise: ArrayLike) -> Floats:
        variance = np.square(noise)
        decay = (variance / prior**2)[..., None]
        misfit = np.maximum(self.power - (self.pulls**2 / (self.values + decay)).sum(axis=-1), 0)
        complexity = np.log1p(self.values / decay).sum(axis=-1)
        return -0.5 * (misfit / variance + complexity + self.count * np.log(2 * np.pi * variance))

    def belief(self, prior: float, noise: float) -> Belief:
        damped = self.values + (noise / prior) ** 2
        root = self.vectors * (noise / np.sqrt(damped)) @ self.vectors.T
        return Belief(self.vectors @ (self.pulls / damped), root, float(self.log_probability(prior, noise)))


class BayesState(State):
    seen: int = Field(default=0, ge=0)
    sums: Floats
    """[H d]ᵀ[H d] over the whole blocks of the points seen."""


class Bayes(Learner[BayesParams, BayesState]):
    """Each step takes in the next point. A curve's functions are spread over `span`, or else over the points."""

    def __init__(
        self, params: BayesParams, x: ArrayLike, d: ArrayLike, seed: int = 0, span: tuple[float, float] | None = None
    ) -> None:
        self.span = span or span_of(np.asarray(x))
        super().__init__(params, x, d, seed)

    def start(self) -> BayesState:
        width = self.functions(self.x[:0]).shape[1] + 1
        return BayesState(sums=np.zeros((width, width)))

    @property
    def curved(self) -> bool:
        return self.params.basis != "line" and self.x.shape[1] == 1

    def functions(self, x: Floats, count: int | None = None) -> Floats:
        """H, a row for each input. A line's or a plane's bias comes last."""
        if self.params.basis == "line" or not self.curved:
            return np.column_stack([x, np.ones(len(x))])
        return Basis(self.params.basis, count or self.params.count, *self.span)(x)

    def take_steps(self, count: int) -> int:
        state = self.state
        taken = max(min(count, len(self.x) - state.seen), 1)
        self._take_in(min(state.seen + taken, len(self.x)))
        if state.seen == len(self.x):
            state.outcome = "converged"
        return taken

    def _take_in(self, seen: int) -> None:
        for block in range(self.state.seen // _BLOCK, seen // _BLOCK):
            self.state.sums += self._sums(block * _BLOCK, (block + 1) * _BLOCK)
        self.state.seen = seen

    def _sums(self, first: int, last: int, count: int | None = None) -> Floats:
        x, d = self.x[first:last], self.d[first:last]
        # A plane's column of ones rides beside the targets, which saves copying the inputs.
        h, rest = (self.functions(x, count), d[None]) if self.curved else (x, np.array([np.ones(len(d)), d]))
        width, cross = h.shape[1], np.array([row @ h for row in rest])
        sums = np.empty((width + len(rest),) * 2)
        sums[:width, :width], sums[width:, width:] = h.T @ h, rest @ rest.T
        sums[width:, :width], sums[:width, width:] = cross, cross.T
        return sums

    def sums(self) -> Floats:
        """[H d]ᵀ[H d] over the points seen."""
        seen = self.state.seen
        return self.state.sums + self._sums(seen - seen % _BLOCK, seen)

    @cached_property
    def noise(self) -> float:
        """As given, or else the most probable of a fine ladder of values."""
        if self.params.noise or not self.d.any():
            return max(self.params.noise or 1.0, _LEAST_NOISE)
        evidence = Evidence(self._sums(0, len(self.x)), len(self.x))
        size = np.sqrt(evidence.power / len(self.x))
        # A model that can pass through every point learns nothing about the noise from them.
        if len(self.x) <= len(evidence.values):
            return float(max(0.3 * size, _LEAST_NOISE))
        ladder = np.maximum(size * np.geomspace(1e-5, 2, 1_200), _LEAST_NOISE)
        return float(ladder[evidence.log_probability(self.params.prior, ladder).argmax()])

    @property
    def decay(self) -> float:
        """The λ at which ridge regression gives the posterior mean."""
        return (self.noise / self.params.prior) ** 2

    def belief(self, *, before: bool = False) -> Belief:
        """After the points seen, or before the last of them."""
        seen, sums = self.state.seen, self.sums()
        if before and seen:
            seen, sums = seen - 1, (sums - self._sums(seen - 1, seen)) * (seen > 1)
        return Evidence(sums, seen).belief(self.params.prior, self.noise)

    def predict(self, x: ArrayLike) -> Floats:
        return self.functions(self.inputs(x)) @ self.belief().mean

    def log_evidence(self, count: int, points: int) -> float:
        """Of the first `points`, had the curve `count` functions."""
        return float(Evidence(self._sums(0, points, count), points).log_probability(self.params.prior, self.noise))

    def surprises(self, points: int) -> tuple[Floats, Floats]:
        """For each of the first `points`: by how much the ones before it missed it, and the deviation they expected.

        Both come from the triangular factor of the targets' covariance, σw² HHᵀ + σ²I.
        """
        h = self.functions(self.x[:points])
        stacked = np.vstack([self.params.prior * h.T, self.noise * np.eye(len(h))])
        factor = np.transpose(np.linalg.qr(stacked, mode="r"))
        np.fill_diagonal(factor, np.copysign(np.maximum(np.abs(factor.diagonal()), self.noise), factor.diagonal()))
        misses = scipy.linalg.solve_triangular(factor / factor.diagonal(), self.d[:points], lower=True)
        return misses, np.abs(factor.diagonal())

    def resume(self, earlier: Self) -> None:
        """Bayes' rule has no path to remember, so as many points are simply taken in again."""
        self.state.step = earlier.state.step
        self._take_in(min(earlier.state.seen, len(self.x)))

    def describe(self) -> str:
        if self.state.outcome == "converged":
            return "Every point has been taken in. Click to add another."
        return "Each point rules out the weights that would have missed it."

    def indices_fit(self, state: BayesState) -> bool:
        return state.seen <= len(self.x)
