"""Steepest descent on the mean squared error of a linear unit, toward the Wiener solution w* = R⁻¹P.

    w ← w + μ (P − R w),    where R = E[x xᵀ] and P = E[x d].

Along each eigenvector of R, a step multiplies the distance to w* by 1 − μλ. So it converges if μ < 2/λmax.

>>> learner = SteepestDescent(DescentParams(), [[-1.0], [1.0]], [1.0, 3.0])
>>> learner.advance(100), learner.state.weights.tolist()
(1, [1.0, 2.0])
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.learners.error_surface import ErrorSurface
from chalknet.learners.kernel import vector_kernel
from chalknet.learners.learner import Learner, State
from chalknet.learners.lms import runaway_error, with_bias
from chalknet.learners.params import Params, number, option

PATH_KEPT = 200
TOLERANCE = 1e-12
"""Of the gradient, as a share of the largest that it could be at w = 0."""


class DescentParams(Params):
    step_size: float = number(
        0.0,
        0.0,
        1e3,
        "Step size",
        "μ in the rule. 0 chooses 1/λmax for the data.",
        log=True,
        slider=(0.01, 3),
        zero="auto",
    )
    bias: bool = option(True, "Bias", "Without one, the fit passes through the origin.", effect="restart")


class DescentState(State):
    weights: Floats
    """With the bias last."""
    before: Floats
    path: Floats
    """The weights at the latest edit, and after each of the first steps since."""
    since: int = 0
    """Steps since the latest edit."""


class SteepestDescent(Learner[DescentParams, DescentState]):
    @cached_property
    def surface(self) -> ErrorSurface:
        return ErrorSurface(with_bias(self.x, self.params.bias), self.d.astype(np.float64))

    @property
    def step_size(self) -> float:
        return self.params.step_size or 1 / self.surface.steepest

    @property
    def step_limit(self) -> float:
        return 2 / self.surface.steepest

    @property
    def factors(self) -> Floats:
        """1 − μλ for each mode."""
        return 1 - self.step_size * self.surface.eigenvalues

    def start(self) -> DescentState:
        count = self.x.shape[1] + self.params.bias
        return DescentState(weights=np.zeros(count), before=np.zeros(count), path=np.zeros((PATH_KEPT, count)))

    @cached_property
    def _gradient_range(self) -> tuple[float, float]:
        """The gradients at which it has converged, and diverged."""
        root, d = math.sqrt(self.surface.steepest), self.surface.d
        return TOLERANCE * root * (math.sqrt(d @ d / len(d)) or 1.0), root * runaway_error(d)

    def take_steps(self, count: int) -> int:
        state, (least, most) = self.state, self._gradient_range
        taken, slope = _descend(
            self.surface.correlation, self.surface.cross, state.weights, state.before, state.path,
            np.empty(len(state.weights)), self.step_size, least, most, state.since, count,
        )  # fmt: skip
        state.since += taken
        if slope <= least:
            state.outcome = "converged"
        elif not slope <= most:
            state.weights[:] = state.before
            state.since -= 1
            state.outcome = "diverged"
        return taken

    def predict(self, x: ArrayLike) -> Floats:
        return with_bias(self.inputs(x), self.params.bias) @ self.state.weights

    def predicted_offsets(self, steps: ArrayLike) -> Floats:
        """(1 − μλ)ᵏ u for each mode, k steps after the latest edit: a row for each k."""
        with np.errstate(over="ignore"):
            decay = np.clip(self.factors ** np.asarray(steps)[..., None], -1e30, 1e30)
        return decay * self.surface.offsets(self.state.path[0])

    def wake(self) -> None:
        super().wake()
        self.state.since = 0
        self.state.path[0] = self.state.weights

    def describe(self) -> str:
        step, limit = self.step_size, self.step_limit
        if self.state.outcome == "converged":
            unique = self.surface.rank == len(self.state.weights)
            return "At the Wiener solution" + (": the gradient is zero." if unique else ", one of many: R is singular.")
        if self.state.outcome == "diverged":
            return f"The step size {step:.3g} is over the limit 2/λmax = {limit:.3g}. {limit / 2:.2g} is safe."
        if step >= limit:
            return f"The step size is not below 2/λmax = {limit:.3g}, so the steepest mode cannot shrink."
        return "Overshooting the valley at each step, but by less each time." if step > limit / 2 else "Descending."

    def indices_fit(self, state: DescentState) -> bool:
        return 0 <= state.since <= 2**53


@vector_kernel
def _descend(
    r: Floats, p: Floats, w: Floats, before: Floats, path: Floats, downhill: Floats, step_size: float, least: float,
    most: float, since: int, count: int,
) -> tuple[int, float]:  # fmt: skip
    """Returns the steps taken, and the size of the gradient after them."""
    taken = 0
    while True:
        squares = 0.0
        for i in range(len(w)):
            pull = 0.0
            for j in range(len(w)):
                pull += r[i, j] * w[j]
            downhill[i] = p[i] - pull
            squares += downhill[i] ** 2
        slope = math.sqrt(squares)
        if taken == count or (taken > 0 and not least < slope <= most):
            return taken, slope
        taken += 1
        for i in range(len(w)):
            before[i] = w[i]
            w[i] += step_size * downhill[i]
            if since + taken < len(path):
                path[since + taken, i] = w[i]
