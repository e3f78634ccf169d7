"""A radial basis function network (Broomhead and Lowe, 1988; Moody and Darken, 1989).

    φⱼ(x) = exp(−‖x − cⱼ‖² / 2σⱼ²),    y = Σ wⱼ φⱼ + b.

Once the centers are placed, on a lattice, on examples or by k-means, the output is a linear unit on φ: LMS
learns it a sample a step, or least squares solves it in one. rbf_online.py has the rules that also change φ.

>>> learner = Rbf(RbfParams(), [[0], [0], [1]], [0.9, 1.1, 2])
>>> _ = learner.advance(100)
>>> learner.scores([[0], [1]]).round(9).ravel().tolist(), learner.status.kind
([1.0, 2.0], 'converged')
"""

from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.learners.kmeans import MOST_CENTERS, KMeans, KMeansParams, KMeansState
from chalknet.learners.learner import Classifier, Learner, State
from chalknet.learners.lms import LMS, Adaptation, Lms, LmsParams, runaway_error, with_bias
from chalknet.learners.params import Params, number, option
from chalknet.learners.rbf_centers import NARROWEST, on_examples, on_lattice, overlapping_width, pool_of
from chalknet.learners.rbf_online import Growth, gaussians, learn_online
from chalknet.learners.sampling import ORDER_HELP, ORDERS, Order

MOST_CLUSTERING_STEPS = 60
_FIXED = ("clustering", "lattice", "examples")
_GROWING = {"centers": ("allocation",)}


class RbfParams(Params):
    centers: Literal["clustering", "lattice", "examples", "allocation", "gradient"] = option(
        "clustering", "Centers", "By k-means, on a grid, on examples far apart, added where needed, or learned.",
        effect="restart",
    )  # fmt: skip
    units: int = number(20, 1, MOST_CENTERS, "Units", "The most Gaussian units to use.", log=True, effect="restart")
    width: float = number(
        0.0,
        0,
        1e15,
        "Width",
        "σ of every unit. 0 chooses one at which neighbors overlap.",
        log=True,
        slider=(0.03, 3),
        zero="auto",
    )
    outputs: Literal["least_squares", "lms"] = option(
        "least_squares", "Outputs", "Solve for the output weights at once, or learn them a sample at a time.",
        names={"lms": "LMS"}, when={"centers": _FIXED},
    )  # fmt: skip
    step_size: float = number(
        0.0, 0, 1e3, "Step size", "μ of LMS. 0 chooses a safe one.", log=True, slider=(0.003, 3), zero="auto"
    )
    center_step_size: float = number(
        0.02, 0, 10, "Center step size", "η, for the centers and the widths.",
        log=True, slider=(0.001, 0.3), when={"centers": ("gradient",)},
    )  # fmt: skip
    tolerance: float = number(
        0.3, 0, 10, "Tolerance", "The error that earns a new unit, in standard deviations of the target.",
        slider=(0, 1), when=_GROWING,
    )  # fmt: skip
    resolution: float = number(
        0.25, 0.001, 1, "Resolution", "The least distance between centers, as a share of the data's radius.",
        log=True, slider=(0.03, 1), when=_GROWING, rare=True,
    )  # fmt: skip
    ridge: float = number(
        0.0, 0, 1e6, "Ridge", "Adds this times ‖w‖² to the summed squared error of least squares.",
        log=True, slider=(1e-6, 10), when={"centers": _FIXED, "outputs": ("least_squares",)}, rare=True,
    )  # fmt: skip
    bias: bool = option(True, "Bias", "Without one, the output returns to 0 far away.", effect="restart", rare=True)
    order: Order = option("shuffled", "Order", ORDER_HELP, rare=True)


class RbfState(State):
    centers: Floats
    widths: Floats
    weights: Floats
    """A row an output, with the bias last if there is one."""
    errors: Floats
    """Each output's e on the latest sample."""
    used: int
    """The first this many units are in use."""
    clusters: KMeansState
    clustering: bool
    safe_step: float = Field(default=0.1, gt=0)
    by_hand: bool = False
    """A center has been moved from outside, so they are not placed again."""
    sample: int = -1
    added: bool = False
    """The latest sample got a unit of its own."""


class Rbf(Learner[RbfParams, RbfState]):
    """`d` holds a real target for each sample."""

    _output: tuple[bytes, Lms] | None = None

    @cached_property
    def targets(self) -> Floats:
        return np.array(self.d, dtype=np.float64)[:, None]

    @cached_property
    def kmeans(self) -> KMeans:
        k = max(min(self.params.units, len(self.x)), 1)
        clustered = self.x if self.params.centers in ("clustering", "gradient") else self.x[:0]
        return KMeans(KMeansParams(k=k), clustered, seed=self.seed)

    @property
    def solves(self) -> bool:
        return self.params.centers in _FIXED and self.params.outputs == "least_squares"

    def needs(self) -> str | None:
        return None if len(self.x) > 1 else "Add another point to start." if len(self.x) else super().needs()

    def start(self) -> RbfState:
        params, outputs = self.params, self.targets.shape[1]
        state = RbfState(
            centers=np.zeros((params.units, self.x.shape[1])),
            widths=np.ones(params.units),
            weights=np.zeros((outputs, params.units + params.bias)),
            errors=np.zeros(outputs),
            used=0,
            clusters=self.kmeans.state,
            clustering=params.centers == "clustering",
        )
        if len(self.x) > 1 and params.centers == "lattice":
            self._place(state, on_lattice(self.x, params.units))
        elif len(self.x) > 1 and params.centers == "examples":
            self._place(state, on_examples(self.x, params.units, self.seed))
        elif len(self.x) > 1 and params.centers != "allocation":
            self._place(state, state.clusters.centers)
        return state

    def _place(self, state: RbfState, centers: Floats) -> None:
        state.used = len(centers)
        state.centers[: state.used] = centers
        # Wider bumps fit more smoothly, but they are so alike that LMS would crawl.
        width = self.params.width or overlapping_width(self.x, centers) * (1.7 if self.solves else 1.0)
        state.widths[:] = max(width, NARROWEST)
        self._choose_step(state)

    def _choose_step(self, state: RbfState) -> None:
        """A step corrects at most about a quarter of a sample's error."""
        if self.solves:
            return
        phi = gaussians(np.array(pool_of(self.x)), state.centers[: state.used], state.widths)
        state.safe_step = 0.25 / (1 + float((phi**2).sum(axis=1).max(initial=1)))

    @property
    def step_size(self) -> float:
        return float(self.params.step_size or self.state.safe_step)

    def take_steps(self, count: int) -> int:
        state, taken = self.state, 0
        while state.clustering and taken < count:
            self._cluster()
            taken += 1
        if taken == count:
            return taken
        if self.solves:
            self._solve()
            return taken + 1
        learn = self._learn_outputs if self.params.centers in _FIXED else self._learn_everything
        return taken + learn(state.step + taken, count - taken)

    def _cluster(self) -> None:
        state = self.state
        self.kmeans.state = state.clusters
        self.kmeans.advance(1)
        state.used = len(state.clusters.centers)
        state.centers[: state.used] = state.clusters.centers
        state.clustering = state.clusters.outcome == "running" and state.clusters.step < MOST_CLUSTERING_STEPS
        if not state.clustering:
            self._place(state, state.clusters.centers)

    def _solve(self) -> None:
        state, params = self.state, self.params
        phi, d = self.hidden(self.x), self.targets
        phi_mean, d_mean = params.bias * phi.mean(axis=0), params.bias * d.mean(axis=0)
        phi -= phi_mean
        weights = _least_squares(phi, d - d_mean, params.ridge)
        state.weights[:] = 0
        state.weights[:, : state.used] = weights.T
        if params.bias:
            state.weights[:, -1] = d_mean - phi_mean @ weights
        state.sample, state.outcome = -1, "converged"

    def _learn_outputs(self, first_step: int, count: int) -> int:
        """The LMS learner, with φ for inputs. φ is worked out again only when the units change."""
        state, params = self.state, self.params
        key = state.centers.tobytes() + state.widths.tobytes() + np.array([state.used, self.step_size]).tobytes()
        if self._output is None or self._output[0] != key:
            phi = self.hidden(self.x)
            phi = np.pad(phi, ((0, 0), (0, params.units - state.used))) if state.used < params.units else phi
            rule = LmsParams(step_size=self.step_size, order=params.order, bias=params.bias)
            self._output = key, Lms(rule, phi, self.targets, self.seed)
        lms = self._output[1]
        lms.state.weights, lms.state.errors, lms.state.step = state.weights, state.errors, first_step
        lms.wake()
        taken = lms.advance(count)
        state.sample, state.outcome = lms.state.sample, lms.state.outcome
        return taken

    @cached_property
    def _growth(self) -> Growth:
        radius = float(np.sqrt(self.x.var(axis=0).sum())) or 1.0
        tolerance = self.params.tolerance * float(self.targets.std())
        return Growth(radius, self.params.resolution * radius, tolerance, float(self.params.width))

    def _learn_everything(self, first_step: int, count: int) -> int:
        state, params = self.state, self.params
        grows, phi = params.centers == "allocation", with_bias(np.zeros((1, params.units)), params.bias)[0]
        rule = Adaptation(LMS, self.step_size, 1.0, 1.0, runaway_error(self.targets))
        taken, state.sample, state.used, state.added, stable = learn_online(
            self.x, self.targets, state.centers, state.widths, state.weights, state.errors, phi,
            np.zeros(params.units), rule.fresh_inverse(len(phi)), rule, grows, self._growth,
            0.0 if grows else float(params.center_step_size), state.used, ORDERS[params.order], self.seed,
            first_step, count,
        )  # fmt: skip
        if not stable:
            state.outcome = "diverged"
        return taken

    def hidden(self, x: ArrayLike) -> Floats:
        """φ of the units in use."""
        return gaussians(self.inputs(x), self.state.centers[: self.state.used], self.state.widths)

    @property
    def bias(self) -> Floats:
        return self.state.weights[:, -1] * self.params.bias

    def scores(self, x: ArrayLike) -> Floats:
        return self.hidden(x) @ self.state.weights[:, : self.state.used].T + self.bias

    def move(self, unit: int, position: ArrayLike) -> None:
        self.state.centers[unit] = position
        self.state.by_hand, self.state.clustering = True, False

    def resume(self, earlier: Self) -> None:
        """New points place the centers afresh, unless that would undo what LMS has learned or a hand has moved."""
        old, fresh = earlier.state, self.state
        same_points = np.array_equal(earlier.x, self.x)
        replaced = self.solves or old.clustering or not old.step or (old.used < fresh.used)
        fits = old.weights.shape == fresh.weights.shape and not earlier.needs()
        if fits and (same_points or old.by_hand or not replaced):
            self.state = old.model_copy(deep=True)
            if not same_points:
                self.state.clusters, self.state.sample = fresh.clusters, -1
            if (self.params.width, self.solves) != (earlier.params.width, earlier.solves) and old.used and len(self.x):
                self._place(self.state, old.centers[: old.used])
        self.state.step = old.step
        self.wake()

    def wake(self) -> None:
        super().wake()
        if len(self.x):
            self._choose_step(self.state)

    def describe(self) -> str:
        state = self.state
        if state.outcome == "diverged":
            return f"Diverged: a step size of {self.step_size:.3g} overcorrects. {state.safe_step:.2g} is safe."
        if state.outcome == "converged":
            return "Solved: no output weights fit these points better."
        if state.clustering:
            return "Placing the centers by k-means."
        if self.params.centers == "allocation":
            return "Every unit is in use." if state.used == self.params.units else "Adding units where it is surprised."
        return "Fitting the output weights." if self.params.centers in _FIXED else "Moving centers, widths and weights."

    def indices_fit(self, state: RbfState) -> bool:
        counts_fit = 0 <= state.used <= self.params.units and -1 <= state.sample < len(self.x)
        clusters_fit = self.kmeans.indices_fit(state.clusters) and (state.used > 0 or not state.added)
        return counts_fit and clusters_fit and bool(state.widths.min() >= NARROWEST)


class RbfClassifier(Rbf, Classifier[RbfParams, RbfState]):
    """`d` holds labels, which become targets of ±1."""

    @cached_property
    def targets(self) -> Floats:
        return self.signs

    def needs(self) -> str | None:
        return Classifier.needs(self)


def _least_squares(phi: Floats, d: Floats, ridge: float) -> Floats:
    """Leaves out the directions in which φ hardly varies, so of equally good weights it takes the smallest."""
    if len(phi) <= 4 * phi.shape[1]:
        # Near interpolation every direction counts, and squaring φ would lose the faint ones.
        left, sizes, right = np.linalg.svd(phi, full_matrices=False)
        kept = sizes > 1e-11 * max(sizes.max(initial=0), 1)
        return right[kept].T * (sizes[kept] / (sizes[kept] ** 2 + ridge)) @ (left[:, kept].T @ d)
    powers, axes = np.linalg.eigh(phi.T @ phi)
    kept = powers > 1e-13 * max(powers.max(initial=0), 1)
    axes, powers = axes[:, kept], powers[kept, None] + ridge
    weights = np.zeros((phi.shape[1], d.shape[1]))
    # Solving again for what is left over wins back the digits that rounding took.
    for _ in range(3):
        weights += axes @ (axes.T @ (phi.T @ (d - phi @ weights) - ridge * weights) / powers)
    return weights
