"""The bowl that the error of a linear unit makes over its weights (Wiener, 1949).

With R = E[x xᵀ] and P = E[x d] over the samples, J(w) = ½E[e²] = J* + ½(w − w*)ᵀR(w − w*), where R w* = P.
Along the eigenvectors of R, the modes, the bowl is a sum of parabolas: J = J* + ½Σ λᵢuᵢ².

>>> surface = ErrorSurface(np.array([[0.0, 1.0], [1.0, 1.0]]), np.array([1.0, 3.0]))
>>> surface.optimum.round(9).tolist()
[2.0, 1.0]
"""

from functools import cached_property

import numpy as np

from chalknet.arrays import Floats


class ErrorSurface:
    def __init__(self, x: Floats, d: Floats) -> None:
        """`x` includes the bias's 1, if there is a bias."""
        self.x, self.d = x, d
        self.count = max(len(x), 1)
        self.correlation = x.T @ x / self.count
        self.cross = d @ x / self.count
        values, vectors = np.linalg.eigh(self.correlation)
        values, modes = values[::-1], vectors.T[::-1]
        self.eigenvalues: Floats = np.where(values > max(1e-14 * len(values) * values[0], 1e-40), values, 0.0)
        """Largest first, and 0 in the directions that the samples leave open."""
        leading = np.take_along_axis(modes, np.abs(modes).argmax(axis=1)[:, None], axis=1)
        self.modes: Floats = np.ascontiguousarray(modes * np.sign(leading))
        """A row each."""
        self.rank = int(np.count_nonzero(self.eigenvalues))

    @cached_property
    def optimum(self) -> Floats:
        """w*; the shortest, if many fit equally well."""
        modes, values = self.modes[: self.rank], self.eigenvalues[: self.rank]
        weights = np.zeros(len(self.modes))
        # The second round solves for the first one's residual, which wins back the digits that forming R loses.
        for _ in range(2):
            weights += (modes @ ((self.d - self.x @ weights) @ self.x) / (self.count * values)) @ modes
        return weights

    @cached_property
    def residuals(self) -> Floats:
        return self.d - self.x @ self.optimum

    @cached_property
    def least_error(self) -> float:
        """J*, or 0 where the fit is exact but for rounding."""
        squares = float(self.residuals @ self.residuals)
        return 0.5 * squares / self.count if squares > 1e-24 * float(self.d @ self.d) else 0.0

    @property
    def steepest(self) -> float:
        """λmax, or 1 on a flat surface, where any step is safe."""
        return float(self.eigenvalues[0]) or 1.0

    @property
    def gentlest(self) -> float:
        """The least eigenvalue that is not 0."""
        return float(self.eigenvalues[self.rank - 1]) or 1.0

    @cached_property
    def plane(self) -> Floats:
        """Two directions that show the most: the weights themselves if there are two, else the extreme modes."""
        if len(self.modes) <= 2:
            return np.eye(2, len(self.modes))
        return self.modes[[0, max(self.rank - 1, 1)]]

    def offsets(self, weights: Floats) -> Floats:
        """u: how far `weights` (a vector, or rows) lie from w* along each mode."""
        return (weights - self.optimum) @ self.modes.T

    def excess(self, weights: Floats) -> float:
        """J − J*, averaged over the rows of `weights`."""
        return 0.5 * float(np.mean(self.offsets(weights) ** 2 @ self.eigenvalues))
