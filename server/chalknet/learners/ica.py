"""Independent component analysis: whiten the mixtures, then turn them until each looks least Gaussian.

The first iteration whitens, z = V (x − mean) with E[zzᵀ] = I. Only a rotation W is then left to find,
y = W z. It should make Σ |E[G(yᵢ)] − E[G(ν)]| largest, where ν is Gaussian and G is y⁴/4 (kurtosis) or
log cosh y (a stand-in for the entropies in the mutual information). With g = G′:

    FastICA (Hyvärinen, 1999)   wᵢ ← E[z g(yᵢ)] − E[g′(yᵢ)] wᵢ
    natural gradient            W ← W + μ (M − Mᵀ) W,   Mᵢⱼ = sᵢ E[g(yᵢ) yⱼ]

and then W ← (WWᵀ)^(−1/2) W. The extended rule (Lee, Girolami and Sejnowski, 1999) estimates each sign,
sᵢ = sign E[yᵢ g(yᵢ) − g′(yᵢ)]; fixed signs suit only sources that are more peaked than a Gaussian.

>>> sources = np.random.default_rng(0).uniform(-1, 1, (2_000, 2))
>>> learner = ICA(ICAParams(), sources @ [[1, 0.8], [-0.2, 0.6]])
>>> learner.advance(100) < 10, learner.status.kind
(True, 'converged')
>>> bool(np.abs(np.corrcoef(sources.T, learner.transform(learner.x).T)[:2, 2:]).max(axis=1).min() > 0.999)
True
"""

from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.learners.contrast import Criterion, moments
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number, option
from chalknet.learners.spectrum import Spectrum, blocks_about, facing, unit_rows

GRADIENT = {"method": ("gradient",)}
STABLE_STEP = 2.0
_MOST_REVERSALS = 30


class ICAParams(Params):
    method: Literal["gradient", "fastica"] = option(
        "fastica", "Method", "The gradient climbs in small turns; FastICA jumps toward a fixed point.",
        names={"fastica": "FastICA"},
    )  # fmt: skip
    criterion: Criterion = option(
        "information",
        "Criterion",
        "How to tell an output from a Gaussian: by log cosh y, or by y⁴, which outliers sway.",
    )
    step_size: float = number(
        0.2, 1e-4, 1e3, "Step size", "The share of Newton's step that is taken near the answer.",
        log=True, slider=(0.02, 5), when=GRADIENT,
    )  # fmt: skip
    extended: bool = option(
        True, "Extended rule", "Estimate whether each source is flatter or more peaked than a Gaussian.", when=GRADIENT
    )
    components: int = number(
        0, 0, 64, "Sources", "How many to look for, within the leading principal axes. 0 is one for each feature.",
        slider=(0, 8), effect="restart", rare=True,
    )  # fmt: skip
    tolerance: float = number(
        1e-4, 1e-12, 0.1, "Tolerance", "Stop when a full step would turn W by less than this many radians.",
        log=True, rare=True,
    )  # fmt: skip
    center: bool = option(True, "Center", "Subtract the mean first, as the theory assumes.", rare=True)


class ICAState(State):
    rotation: Floats
    """W, a row an output."""
    before: Floats
    """W before the last iteration."""
    turns: int = Field(default=-1, ge=-1, le=2**53)
    """Iterations since whitening; -1 before it."""
    reversals: int = Field(default=0, ge=0, le=2**53)
    """Turns that went back on the one before."""


class ICA(Learner[ICAParams, ICAState]):
    def start(self) -> ICAState:
        count = self.sources
        nudge = 0.15 / np.sqrt(count) * np.random.default_rng(self.seed).standard_normal((count, count))
        rotation = nearest_rotation(np.eye(count) + nudge)
        return ICAState(rotation=rotation, before=rotation.copy())

    @cached_property
    def spectrum(self) -> Spectrum:
        return Spectrum.of(self.x, center=self.params.center)

    @cached_property
    def sources(self) -> int:
        """No more than the directions in which the data spreads."""
        return max(min(self.params.components or self.x.shape[1], self.spectrum.rank), 1)

    @cached_property
    def principal(self) -> Floats:
        """Where PCA stops: the leading principal axes, each scaled to give variance 1."""
        variances = self.spectrum.variances[: self.sources, None]
        return self.spectrum.axes[: self.sources] / np.sqrt(np.where(variances > 0, variances, 1))

    @cached_property
    def whitening(self) -> Floats:
        """V. When no dimension is dropped it is R^(−1/2), which stretches the data without turning it."""
        return self.spectrum.axes.T @ self.principal if self.sources == self.x.shape[1] else self.principal

    @cached_property
    def _white_blocks(self) -> list[Floats]:
        """Single precision is twice as fast, and white data loses nothing to it that a loose tolerance can see."""
        precision = np.float32 if self.params.tolerance >= 1e-5 else np.float64
        blocks = blocks_about(self.x, self.spectrum.mean)
        return [(self.whitening @ block).astype(precision, copy=False) for block in blocks]

    def needs(self) -> str | None:
        if len(self.x) and self.spectrum.rank < min(2, self.x.shape[1]):
            return "Add points that spread over an area: points on one line hold only one source."
        return super().needs()

    def take_steps(self, count: int) -> int:
        state = self.state
        for taken in range(1, count + 1):
            if state.turns >= 0:
                self._turn()
            state.turns += 1
            if state.outcome != "running":
                return taken
        return count

    def _turn(self) -> None:
        state, params, w = self.state, self.params, self.state.rotation
        pulls, slopes = moments(w, self._white_blocks, params.criterion)
        if params.method == "fastica":
            # The rule negates a row whenever its source is on one side of Gaussian. Either sign will do.
            turned = facing(nearest_rotation(pulls - slopes[:, None] * w), w)
            share = 1.0
        else:
            products = pulls @ w.T
            curvatures = np.diag(products) - slopes
            peaked = 1.0 if params.criterion == "kurtosis" else -1.0
            m = (np.sign(curvatures)[:, None] if params.extended else peaked) * products
            # Two outputs turn against the sum of their curvatures, so this μ means the same for any sources.
            mu = params.step_size / max(float(np.sort(np.abs(curvatures))[-2:].sum()), 1e-9)
            turned = nearest_rotation(w + mu * (m - m.T) @ w)
            share = min(params.step_size, 1.0)
        state.reversals += bool(np.vdot(turned - w, w - state.before) < 0)
        state.before, state.rotation = w, turned
        if self.last_turn < params.tolerance * share:
            state.outcome = "converged"
        elif params.method == "gradient" and params.step_size > STABLE_STEP and state.reversals >= _MOST_REVERSALS:
            state.outcome = "diverged"

    @property
    def last_turn(self) -> float:
        """The largest angle, in radians, that a row of W moved through in the last iteration."""
        chord = np.linalg.norm(self.state.rotation - self.state.before, axis=1).max()
        return 2 * float(np.arcsin(min(chord / 2, 1)))

    @property
    def unmixing(self) -> Floats:
        """y = unmixing (x − mean). Before whitening, it only brings the first features to a handy size."""
        return self.state.rotation @ self.whitening if self.state.turns >= 0 else self.unwhitened

    def part_way(self, share: float) -> Floats:
        """The unmixing matrix part of the way through the last step."""
        state = self.state
        if share >= 1 or state.turns < 0:
            return self.unmixing
        if state.turns == 0:
            return (1 - share) * self.unwhitened + share * self.unmixing
        return unit_rows((1 - share) * state.before + share * state.rotation) @ self.whitening

    @cached_property
    def unwhitened(self) -> Floats:
        return np.eye(self.sources, self.x.shape[1]) / (0.7 * np.sqrt(self.spectrum.variances[0]) or 1.0)

    @property
    def mixing(self) -> Floats:
        """A column for each source: what one unit of it adds to each feature."""
        if self.state.turns < 0:
            return self.unwhitened.T / self.unwhitened[0, 0] ** 2
        return self.spectrum.covariance @ self.unmixing.T

    def transform(self, x: ArrayLike) -> Floats:
        return (self.inputs(x) - self.spectrum.mean) @ self.unmixing.T

    def resume(self, earlier: Self) -> None:
        super().resume(earlier)
        if earlier.sources == self.sources < self.x.shape[1] and not earlier.needs() and not self.needs():
            # The principal axes may have flipped or traded places under the old W.
            carried = earlier.state.rotation @ earlier.whitening @ self.spectrum.covariance @ self.whitening.T
            self.state.rotation = nearest_rotation(carried)
            self.state.before = self.state.rotation.copy()

    def wake(self) -> None:
        super().wake()
        self.state.reversals = 0

    def describe(self) -> str:
        if self.state.outcome == "diverged":
            return f"The step size {self.params.step_size:g} overshoots, so W swings to and fro for ever. Try 0.5."
        if self.state.outcome == "converged":
            return "W has stopped turning."
        return "The mixtures have yet to be whitened." if self.state.turns < 0 else "Turning the whitened points."

    def indices_fit(self, state: ICAState) -> bool:
        return bool(max(np.abs(state.rotation).max(), np.abs(state.before).max()) < 1.001)


def nearest_rotation(w: Floats) -> Floats:
    """(WWᵀ)^(−1/2) W, by a route that also works when W is singular."""
    left, _, right = np.linalg.svd(w)
    return left @ right
