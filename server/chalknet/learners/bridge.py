"""The widest margin by geometry: the shortest bridge between two convex hulls, and its bisector.

If u and v are the nearest points of the two hulls, the best boundary cuts u − v in half at a right angle:

    w = 2 (u − v) / ‖u − v‖²,    b = −wᵀ(u + v) / 2,    margin 2/‖w‖ = ‖u − v‖.

The bridge starts between the class means. Each step finds the point of each class that reaches farthest
along it, and takes the shortest bridge that those two and the corners already in use can make (Wolfe, 1976;
Gilbert, Johnson and Keerthi, 1988). That ends exactly, in a few steps. More than two classes get a bridge
each, against the rest.

>>> learner = Bridge(Params(), [[1, 0], [1, 4], [3, 1], [5, 3]], ["no", "no", "yes", "yes"])
>>> _ = learner.advance(100)
>>> learner.ends[0].round(9).tolist(), learner.status.kind
([[3.0, 1.0], [1.0, 1.0]], 'converged')
"""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from chalknet.arrays import Flags, Floats
from chalknet.learners.learner import Classifier, State
from chalknet.learners.params import Params

TOUCHING = 1e-9
"""Hulls that come this close, as a share of the data's size, count as overlapping."""


class BridgeState(State):
    built: Literal["nothing", "hulls", "bridge", "shorter", "shortest", "bisector"] = "nothing"
    corners: Floats
    """For each bridge, pairs of one point from each hull. A blend of them makes its two ends."""
    shares: Floats
    before: Floats
    """Each bridge's ends before the last step."""


class Bridge(Classifier[Params, BridgeState]):
    def start(self) -> BridgeState:
        units, features = self.signs.shape[1], self.x.shape[1]
        corners, shares = np.zeros((units, features + 2, 2, features)), np.zeros((units, features + 2))
        corners[:, 0], shares[:, 0] = self._means, 1.0
        return BridgeState(corners=corners, shares=shares, before=self._means.copy())

    def take_steps(self, count: int) -> int:
        # Fetched here so that scipy loads on the first step, not in the middle of the construction.
        state, nnls = self.state, scipy.optimize.nnls
        for taken in range(1, count + 1):
            state.before = self.ends
            if state.built in ("nothing", "hulls"):
                state.built = "hulls" if state.built == "nothing" else "bridge"
            elif state.built in ("bridge", "shorter"):
                shortened = [self._shorten(int(unit), nnls) for unit in np.flatnonzero(~self.overlapping)]
                state.built = "shorter" if any(shortened) else "shortest"
            else:
                state.built, state.outcome = "bisector", "converged"
                return taken
        return count

    @property
    def ends(self) -> Floats:
        """u and v, for each bridge."""
        return np.einsum("uc,ucef->uef", self.state.shares, self.state.corners)

    @property
    def lengths(self) -> Floats:
        ends = self.ends
        return np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)

    @property
    def overlapping(self) -> Flags:
        return self.lengths <= self._touching

    @property
    def solution(self) -> tuple[Floats, Floats]:
        """The weights and bias of each bisector. Where hulls overlap, that of the class means stands in."""
        ends = np.where(self.overlapping[:, None, None], self._means, self.ends)
        span = ends[:, 0] - ends[:, 1]
        squares = (span**2).sum(axis=1, keepdims=True)
        weights = 2 * span / np.where(squares > self._touching**2, squares, np.inf)
        return weights, -(weights * ends.mean(axis=1)).sum(axis=1)

    def scores(self, x: ArrayLike) -> Floats:
        weights, bias = self.solution
        return self.inputs(x) @ weights.T + bias

    def foremost(self, unit: int, ends: Floats) -> Floats:
        """The point of each class that reaches farthest toward the other, along the bridge between `ends`."""
        along, positive = (self.x - ends[1]) @ (ends[0] - ends[1]), self.signs[:, unit] > 0
        return self.x[[np.where(positive, along, np.inf).argmin(), np.where(positive, -np.inf, along).argmax()]]

    def resume(self, earlier: Self) -> None:
        """The old corners may be gone, and a new bridge takes only a few steps."""
        built = earlier.state.built
        self.state.step, self.state.built = earlier.state.step, built if built in ("nothing", "hulls") else "bridge"

    def describe(self) -> str:
        if self.state.outcome == "running":
            return "Looking for the shortest bridge between the hulls."
        if self.overlapping.any():
            return "The hulls overlap, so there is no hard margin. Predictions go by the nearer class mean."
        return "The bridge is as short as it can be, and its bisector has the widest margin."

    @cached_property
    def _means(self) -> Floats:
        sides = np.stack([self.signs.T > 0, self.signs.T < 0], axis=1)
        return sides @ self.x / np.maximum(sides.sum(axis=2, keepdims=True), 1)

    @cached_property
    def _touching(self) -> float:
        """Far from the origin, rounding alone can part two ends."""
        return float(TOUCHING * np.ptp(self.x, axis=0).max() + 1e-14 * np.abs(self.x).max()) if len(self.x) else 0.0

    def _shorten(self, unit: int, nnls: Callable[..., tuple[Floats, float]]) -> bool:
        state, ends = self.state, self.ends[unit]
        corners = state.corners[unit].copy()
        corners[state.shares[unit].argmin()] = self.foremost(unit, ends)
        used = state.shares[unit] > 0
        used[state.shares[unit].argmin()] = True
        spans = corners[used, 0] - corners[used, 1]
        # The blend nearest to zero, by non-negative least squares (Lawson and Hanson, 1974).
        system = np.vstack([spans.T / (np.abs(spans).max() or 1.0), np.ones(len(spans))])
        shares = nnls(system, np.eye(len(system))[-1], maxiter=50 * len(spans))[0]
        shares /= shares.sum()
        if np.linalg.norm(shares @ spans) >= np.linalg.norm(ends[0] - ends[1]) - 1e-4 * self._touching:
            return False
        state.corners[unit], state.shares[unit, used] = corners, shares
        return True
