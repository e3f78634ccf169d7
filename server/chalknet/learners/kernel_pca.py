"""Kernel PCA (Schölkopf, Smola and Müller, 1998): principal components in a kernel's feature space.

Center the Gram matrix, K̃ = (I − 1/N) K (I − 1/N), and solve K̃ α = λ α with ‖α‖ = 1. A component is then

    y(x) = Σ αᵢ k̃(xᵢ, x) / √λ,   and its variance is λ / N.

The eigenvectors are found by iterating from noise, as in block Lanczos: each step widens a subspace by
the residuals K̃α − λα, and takes the best vectors within it. When it is full, the worst are dropped.

>>> learner = KernelPCA(KernelPCAParams(kernel="linear", components=1), [[-2, 0], [2, 0], [0, 1], [0, -1]])
>>> learner.advance(10), learner.variances.round(6).tolist()
(1, [2.0])
"""

import math
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.learners.half_gram import HalfGram
from chalknet.learners.kernel import vector_kernel
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import number
from chalknet.learners.similarity import SimilarityParams, gram
from chalknet.learners.spectrum import facing

_SPARE_VECTORS = 2
"""Following a few more than are wanted speeds up the last wanted one."""
_REMEMBERED = 18
_ROUNDING = 1e-13


class KernelPCAParams(SimilarityParams):
    components: int = number(4, 1, 32, "Components", "How many to find.", slider=(1, 8))
    tolerance: float = number(
        1e-10, 1e-12, 0.1, "Tolerance", "Stop when each residual is this small beside the largest eigenvalue.",
        log=True, rare=True,
    )  # fmt: skip


class KernelPCAState(State):
    vectors: Floats
    """Orthonormal rows that span the subspace, best first. The first few are the estimates of α."""
    images: Floats
    """K̃ times each, over the mean of K's diagonal."""
    used: int = Field(ge=0)


class KernelPCA(Learner[KernelPCAParams, KernelPCAState]):
    def start(self) -> KernelPCAState:
        return self._state_from(np.random.default_rng(self.seed).standard_normal((self._followed, len(self.x))))

    @property
    def _followed(self) -> int:
        return min(self.params.components + _SPARE_VECTORS, len(self.x))

    @property
    def _wanted(self) -> int:
        return min(self.params.components, len(self.x))

    def _state_from(self, guesses: Floats) -> KernelPCAState:
        used, count = guesses.shape
        vectors, images = np.zeros((2, min(2 * used + _REMEMBERED, count), count))
        vectors[:used] = guesses
        _orthonormalize(vectors, 0, used)
        images[:used] = self._apply(vectors[:used])
        return KernelPCAState(vectors=vectors, images=images, used=used)

    @cached_property
    def _gram(self) -> HalfGram:
        return HalfGram(self.params, self.x)

    @cached_property
    def _mean_similarity(self) -> Floats:
        return self._gram.times(np.ones((1, len(self.x))))[0] / max(len(self.x), 1)

    @cached_property
    def total_variance(self) -> float:
        """Of the points in feature space."""
        return max(self._gram.trace - float(self._mean_similarity.sum()), 0.0) / max(len(self.x), 1)

    @property
    def _rounding(self) -> float:
        return _ROUNDING * self._gram.trace

    @property
    def _size(self) -> float:
        """Dividing by it keeps the squares of a polynomial kernel's huge values from overflowing."""
        return self._gram.trace / max(len(self.x), 1) or 1.0

    def _apply(self, vectors: Floats) -> Floats:
        """K̃ times each row, over the size of K's entries, without forming K̃."""
        return _centered(self._gram.times(_centered(vectors))) / self._size

    def needs(self) -> str | None:
        if len(self.x) and self.total_variance * len(self.x) <= self._rounding:
            return "Add a point somewhere else, or narrow the kernel: to it, all these points look the same."
        return super().needs()

    def take_steps(self, count: int) -> int:
        state, room = self.state, len(self.state.vectors)
        for taken in range(1, count + 1):
            # With room for every direction, nothing need ever be dropped.
            kept = state.used if room == len(self.x) else min(state.used, room - self._followed)
            used = state.used = min(kept + self._followed, room)
            state.vectors[kept:used] = self._residuals[: used - kept]
            _orthonormalize(state.vectors, kept, used)
            state.images[kept:used] = self._apply(state.vectors[kept:used])
            best = facing(np.linalg.eigh(state.vectors[:used] @ state.images[:used].T)[1].T[::-1], np.eye(used))
            state.vectors[:used], state.images[:used] = best @ state.vectors[:used], best @ state.images[:used]
            if self.residual <= self.params.tolerance or used == len(self.x):
                state.outcome = "converged"
                return taken
        return count

    @property
    def _residuals(self) -> Floats:
        vectors, images = self.state.vectors[: self._followed], self.state.images[: self._followed]
        return images - np.vecdot(vectors, images)[:, None] * vectors

    @property
    def eigenvalues(self) -> Floats:
        """αᵀK̃α for each wanted component; 0 where the feature space has no direction left."""
        values = self._size * np.vecdot(self.state.vectors[: self._wanted], self.state.images[: self._wanted])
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
            noise = self.state.vectors[: self._followed]
            if len(earlier.x) == len(self.x):
                old = earlier.state.vectors[: earlier._wanted]
            else:
                old = (earlier._scores_at(self.x) / np.sqrt(earlier.eigenvalues.max() or 1.0)).T.clip(-1e6, 1e6)
            # A little noise is left in, or a better direction that the old ones miss could never appear.
            kept = min(len(old), len(noise), self.params.components)
            self.state = self._state_from(np.vstack([old[:kept] + 1e-6 * noise[:kept], noise[kept:]]))
        self.state.step = earlier.state.step

    def _scores_at(self, x: Floats) -> Floats:
        """Like `transform`, but it looks up the rows that are training points."""
        known = {row.tobytes(): place for place, row in enumerate(self.x)}
        places = np.array([known.get(row.tobytes(), -1) for row in x])
        scores = self.scores[places]
        scores[places < 0] = self.transform(x[places < 0])
        return scores

    def describe(self) -> str:
        if self.state.outcome == "converged":
            return "These are the leading eigenvectors of the centered Gram matrix."
        return "Each iteration brings the components closer to eigenvectors."

    def indices_fit(self, state: KernelPCAState) -> bool:
        vector, image = (np.abs(part).max(initial=0) for part in (state.vectors, state.images))
        return bool(vector < 1.001 and image <= 4 * len(self.x) and self._followed <= state.used <= len(state.vectors))


@vector_kernel
def _orthonormalize(rows: Floats, first: int, last: int) -> None:
    """Gram-Schmidt on these rows, repeated while it cancels so much that rounding may have spoiled it."""
    count = rows.shape[1]
    for new in range(first, last):
        for attempt in range(4 * (count + 1)):
            if attempt % 4 == 3:
                # The row holds no new direction, so try the axes in turn.
                for t in range(count):
                    rows[new, t] = 1.0 if t == attempt // 4 else 0.0
            removed = left = 0.0
            for old in range(new):
                overlap = 0.0
                for t in range(count):
                    overlap += rows[new, t] * rows[old, t]
                for t in range(count):
                    rows[new, t] -= overlap * rows[old, t]
                removed += overlap * overlap
            for t in range(count):
                left += rows[new, t] * rows[new, t]
            shrink = 1 / math.sqrt(left) if left > 1e-200 else 0.0
            for t in range(count):
                rows[new, t] *= shrink
            if shrink and left > removed:
                break


def _centered(rows: Floats) -> Floats:
    return rows - rows.sum(axis=1, keepdims=True) / max(rows.shape[1], 1)
