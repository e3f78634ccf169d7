"""What theory expects of a learner that never rests: its misadjustment, M = (J − J*)/J* in the long run.

For Gaussian inputs, and noise that does not depend on them, the textbook has

    LMS     M = S/(1 − S), where S = Σ μλᵢ/(2(1 − μλᵢ)); it needs μλᵢ < 1 and S < 1 (Feuer and Weinstein, 1985)
    NLMS    M ≈ μ/(2 − μ)
    RLS     M ≈ n (1 − γ)/(1 + γ), for n weights and γ near 1

Any other points have a theory too, from their own fourth moments. If samples are drawn at random, then
along the modes the mean m and the covariance C of w − w* under LMS follow

    m ← m − μΛm,    C ← C − μ(ΛC + CΛ) + μ²(E[e² x xᵀ] − Λm mᵀΛ).

NLMS is LMS on the samples divided by ‖x‖. Each prediction is infinite where the variance has no bound.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.learners.error_surface import ErrorSurface
from chalknet.learners.kernel import inline_kernel
from chalknet.learners.lms import EPSILON

MOST_EXACT = 6
"""With more weights, only the diagonal of C is followed."""
MOST_CELLS = 400_000
"""Of a larger table, an even subsample gives the moments."""


def gaussian_lms(step_size: ArrayLike, eigenvalues: Floats) -> Floats:
    """S/(1 − S).

    >>> gaussian_lms([0.1, 0.5], np.ones(2)).round(6).tolist()
    [0.125, inf]
    """
    gains = np.multiply.outer(step_size, eigenvalues)
    load = (gains / (2 * np.maximum(1 - gains, 1e-12))).sum(axis=-1)
    return np.where(load < 1, load / np.maximum(1 - load, 1e-12), np.inf)


def rls_share(forgetting: ArrayLike, steps: float = math.inf) -> Floats:
    """M for each weight after `steps` samples, which without forgetting is 1/steps."""
    kept = np.asarray(forgetting)
    faded = kept**steps
    return np.where(kept < 1, (1 - kept) / (1 + kept) * (1 + faded) / np.maximum(1 - faded, 1e-300), 1 / steps)


def entries_followed(weights: int) -> Ints:
    """Rows of (i, j): the entries of C."""
    return np.argwhere(np.ones((weights, weights)) if weights <= MOST_EXACT else np.eye(weights)).copy()


class Jitter:
    """The theory of LMS, or of NLMS if `normalized`, on the points of `surface`."""

    def __init__(self, surface: ErrorSurface, *, normalized: bool = False) -> None:
        self.surface = self.descended = surface
        """The error is measured on `surface`, but the learner goes down `descended`."""
        if normalized:
            lengths = np.sqrt(EPSILON + np.einsum("ij,ij->i", surface.x, surface.x))
            self.descended = ErrorSurface(surface.x / lengths[:, None], surface.d / lengths)
        self.entries = entries_followed(len(surface.modes))

    @cached_property
    def moments(self) -> tuple[Floats, Floats, Floats]:
        """E[e² xᵢxⱼ], E[e xᵢxⱼxₖ] and E[xᵢxⱼxₖxₗ] at the optimum, with a row for each entry (i, j)."""
        surface, (i, j) = self.descended, self.entries.T
        stride = len(surface.x) * len(i) // MOST_CELLS + 1
        x, e = surface.x[::stride] @ surface.modes.T * (surface.eigenvalues > 0), surface.residuals[::stride]
        products = x[:, i] * x[:, j]
        return e**2 @ products / len(x), products.T @ (e[:, None] * x) / len(x), products.T @ products / len(x)

    def excess(self, mean: Floats, covariance: Floats) -> float:
        """J − J* for weights with this mean, and these entries of C."""
        return self.surface.excess(mean) + float(covariance @ self._costs)

    def misadjustment(self, step_size: ArrayLike) -> Floats:
        rates, shares = self._feedback
        step = np.asarray(step_size)[..., None]
        jitter = (step / np.maximum(2 - step * rates, 1e-12)) @ shares
        excess = np.maximum(jitter + self.surface.excess(self.descended.optimum), 0)
        least = self.surface.least_error or math.inf
        return np.where(step[..., 0] < self.step_limit, excess / least, np.inf)

    @cached_property
    def step_limit(self) -> float:
        """From this step size on, the variance of w has no bound."""
        return 2 / (float(self._feedback[0].max(initial=0)) or 1.0)

    @cached_property
    def effective_weights(self) -> float:
        """What stands for n in the formula of RLS: more, if the noise is larger where the inputs are."""
        (i, j), values, least = self.entries.T, self.surface.eigenvalues, self.surface.least_error
        live = (i == j) & (values[i] > 0)
        return float((self.moments[0][live] / values[i[live]]).sum() / (2 * least)) if least else 0.0

    @cached_property
    def _costs(self) -> Floats:
        """What a unit of each entry of C adds to J."""
        modes, (i, j) = self.descended.modes, self.entries.T
        return 0.5 * (modes @ self.surface.correlation @ modes.T)[i, j]

    @cached_property
    def _feedback(self) -> tuple[Floats, Floats]:
        """At rest, ΛC + CΛ = μ E[e² x xᵀ]. Diagonalizing this once solves it for every μ."""
        values = self.descended.eigenvalues[self.entries]
        live = values.min(axis=1) > 0
        roots, (noise, _, fourth) = np.sqrt(values[live].mean(axis=1)), self.moments
        rates, vectors = np.linalg.eigh(fourth[np.ix_(live, live)] / np.outer(roots, roots))
        return rates, (self._costs[live] / roots @ vectors) * (noise[live] / roots @ vectors)


@inline_kernel
def expect_step(
    m: Floats, c: Floats, entries: Ints, eigenvalues: Floats, noise: Floats, skew: Floats, fourth: Floats,
    step_size: float, fresh: Floats,
) -> None:  # fmt: skip
    """One step of the recursion above. `fresh` is scratch as long as `c`."""
    for entry in range(len(c)):
        i, j = entries[entry, 0], entries[entry, 1]
        shake = noise[entry] - eigenvalues[i] * m[i] * eigenvalues[j] * m[j]
        for k in range(len(m)):
            shake -= 2.0 * skew[entry, k] * m[k]
        for other in range(len(c)):
            shake += fourth[entry, other] * (c[other] + m[entries[other, 0]] * m[entries[other, 1]])
        fresh[entry] = c[entry] * (1.0 - step_size * (eigenvalues[i] + eigenvalues[j])) + step_size**2 * shake
        # A prediction that has run away stops where it is, so that it stays finite.
        if not abs(fresh[entry]) < 1e60:
            return
    for entry in range(len(c)):
        c[entry] = fresh[entry]
    for i in range(len(m)):
        m[i] = min(max(m[i] * (1.0 - step_size * eigenvalues[i]), -1e30), 1e30)
