"""Kernel PCA (Schölkopf, Smola and Müller, 1998): principal components in a kernel's feature space.

Center the Gram matrix, K̃ = (I − 1/N) K (I − 1/N), and solve K̃ α = λ α with ‖α‖ = 1. A component is then

    y(x) = Σ αᵢ k̃(xᵢ, x) / √λ,   and its variance is λ / N.

The eigenvectors are found by iterating from noise (Knyazev's LOBPCG, 2001): each step takes the best
vectors within the span of the present ones, their residuals K̃α − λα, and the previous ones.

>>> learner = KernelPCA(KernelPCAParams(kernel="linear", components=1), [[-2, 0], [2, 0], [0, 1], [0, -1]])
>>> learner.advance(10), learner.variances.round(6).tolist()
(1, [2.0])
"""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import number
from chalknet.learners.similarity import SimilarityParams, gram
from chalknet.learners.spectrum import facing, upright

_SPARE_VECTORS = 2
"""Following a few more than are wanted speeds up the last wanted one."""
_ROUNDING = 1e-13
_CELLS_IN_CACHE = 32_768


class KernelPCAParams(SimilarityParams):
    components: int = number(4, 1, 32, "Components", "How many to find.", slider=(1, 8))
    tolerance: float = number(
        1e-10, 1e-12, 0.1, "Tolerance", "Stop when each residual is this small beside the largest eigenvalue.",
        log=True, rare=True,
    )  # fmt: skip


class KernelPCAState(State):
    vectors: Floats
    """The estimates of α, a row each."""
    before: Floats
    images: Floats
    """K̃ α for each."""


class KernelPCA(Learner[KernelPCAParams, KernelPCAState]):
    def start(self) -> KernelPCAState:
        shape = (min(self.params.components + _SPARE_VECTORS, len(self.x)), len(self.x))
        return self._state_from(np.random.default_rng(self.seed).standard_normal(shape))

    def _state_from(self, guesses: Floats) -> KernelPCAState:
        vectors = facing(np.linalg.qr(guesses.T)[0].T, guesses)
        return KernelPCAState(vectors=vectors, before=vectors.copy(), images=self._apply(vectors))

    @cached_property
    def _gram(self) -> Floats:
        """K is symmetric, so only half is worked out."""
        count = len(self.x)
        matrix, rows = np.empty((count, count)), max(_CELLS_IN_CACHE // max(count, 1), 64)
        for first in range(0, count, rows):
            strip = gram(self.params, self.x[first : first + rows], self.x[first:])
            matrix[first : first + rows, first:], matrix[first:, first : first + rows] = strip, strip.T
        return matrix

    @cached_property
    def _mean_similarity(self) -> Floats:
        return self._gram @ np.ones(len(self.x)) / max(len(self.x), 1)

    @cached_property
    def total_variance(self) -> float:
        """Of the points in feature space."""
        return max(float(np.trace(self._gram) - self._mean_similarity.sum()), 0.0) / max(len(self.x), 1)

    @cached_property
    def _rounding(self) -> float:
        return _ROUNDING * float(np.trace(self._gram))

    def _apply(self, vectors: Floats) -> Floats:
        """K̃ times each row, over the size of K's entries, without forming K̃."""
        return _centered(_centered(vectors) @ self._gram) / self._size

    @cached_property
    def _size(self) -> float:
        """Dividing by it keeps the squares of a polynomial kernel's huge values from overflowing."""
        return float(np.diag(self._gram).max(initial=0)) or 1.0

    def needs(self) -> str | None:
        if len(self.x) and self.total_variance * len(self.x) <= self._rounding:
            return "Add a point somewhere else, or narrow the kernel: to it, all these points look the same."
        return super().needs()

    def take_steps(self, count: int) -> int:
        state, followed = self.state, len(self.state.vectors)
        for taken in range(1, count + 1):
            spanning = np.vstack([state.vectors, self._residuals, state.before - state.vectors])
            fresh = np.linalg.qr(spanning.T)[0].T[followed:]
            basis, images = np.vstack([state.vectors, fresh]), np.vstack([state.images, self._apply(fresh)])
            best = np.linalg.eigh(basis @ images.T)[1].T[::-1][:followed]
            best = facing(upright(best), np.eye(*best.shape))
            state.before, state.vectors, state.images = state.vectors, best @ basis, best @ images
            if self.residual <= self.params.tolerance:
                state.outcome = "converged"
                return taken
        return count

    @property
    def _residuals(self) -> Floats:
        state = self.state
        return state.images - np.vecdot(state.vectors, state.images)[:, None] * state.vectors

    @property
    def eigenvalues(self) -> Floats:
        """αᵀK̃α for each wanted component; 0 where the feature space has no direction left."""
        values = self._size * np.vecdot(self.state.vectors, self.state.images)[: self.params.components]
        return np.where(values > self._rounding, values, 0.0)

    @property
    def variances(self) -> Floats:
        return self.eigenvalues / max(len(self.x), 1)

    @property
    def residual(self) -> float:
        """The largest ‖K̃α − λα‖ beside the largest λ."""
        largest = max(self.eigenvalues.max(initial=0), self._rounding / self.params.tolerance / 100) / self._size
        return float(np.linalg.norm(self._residuals[: self.params.components], axis=1).max(initial=0) / (largest or 1))

    @property
    def alphas(self) -> Floats:
        """α / √λ, a row a component."""
        values = self.eigenvalues[:, None]
        return _centered(self.state.vectors[: len(values)]) / np.sqrt(np.where(values > 0, values, np.inf))

    @property
    def scores(self) -> Floats:
        """The components of the training points, a row a point."""
        values = self.eigenvalues
        return self.state.images[: len(values)].T * (self._size / np.sqrt(np.where(values > 0, values, np.inf)))

    def project(self, similarities: Floats) -> Floats:
        """The components of points that are given by their kernel values with the training points."""
        alphas = self.alphas.T
        return similarities @ alphas - self._mean_similarity @ alphas

    def transform(self, x: ArrayLike) -> Floats:
        rows = self.inputs(x)
        blocks = np.array_split(rows, len(rows) // 1_000 + 1)
        return np.vstack([self.project(gram(self.params, block, self.x)) for block in blocks])

    def resume(self, earlier: Self) -> None:
        """The old components, read off at the new points, are a close guess and keep their signs."""
        if not earlier.needs() and not self.needs():
            noise = self.state.vectors
            if len(earlier.x) == len(self.x):
                old = earlier.state.vectors
            else:
                old = (earlier.transform(self.x) / np.sqrt(earlier.eigenvalues.max() or 1.0)).T.clip(-1e6, 1e6)
            # A little noise is left in, or a better direction that the old ones miss could never appear.
            kept = min(len(old), len(noise), self.params.components)
            self.state = self._state_from(np.vstack([old[:kept] + 1e-6 * noise[:kept], noise[kept:]]))
        self.state.step = earlier.state.step

    def describe(self) -> str:
        if self.state.outcome == "converged":
            return "These are the leading eigenvectors of the centered Gram matrix."
        return "Each iteration brings the components closer to eigenvectors."

    def indices_fit(self, state: KernelPCAState) -> bool:
        vectors_fit = max(np.abs(state.vectors).max(initial=0), np.abs(state.before).max(initial=0)) < 1.001
        return bool(vectors_fit and np.abs(state.images).max(initial=0) <= 4 * len(self.x))


def _centered(rows: Floats) -> Floats:
    return rows - rows.sum(axis=1, keepdims=True) / max(rows.shape[1], 1)
