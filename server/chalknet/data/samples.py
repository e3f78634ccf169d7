"""A data set as a learner meets it: rescaled if need be, and split into training and test."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Flags, Floats
from chalknet.data.dataset import Dataset

_LARGEST_UNSATURATED = 2.0


@dataclass(frozen=True)
class Scaling:
    """learner's units = (user's units − center) / size"""

    center: Floats
    size: Floats
    active: bool

    def to_learner(self, values: ArrayLike) -> Floats:
        array = np.asarray(values, dtype=np.float64)
        if not self.active:
            return array
        shifted = array - self.center
        shifted /= self.size
        return shifted

    def to_user(self, values: ArrayLike) -> Floats:
        array = np.asarray(values, dtype=np.float64)
        return array * self.size + self.center if self.active else array

    def linear_to_user(self, weights: Floats, bias: Floats | float) -> tuple[Floats, Floats]:
        """The weights (a row a unit, or one vector) and bias that give the same sums on the user's inputs."""
        scaled = weights / self.size
        return scaled, bias - scaled @ self.center


class Samples:
    """`x` and `d` train, and `test_x` and `test_d` are held out; all are in the learner's units."""

    def __init__(
        self, data: Dataset, *, rescale: bool, holdout: float, centered: bool = True, saturates: bool = False
    ) -> None:
        self.data = data
        self.holdout = holdout
        spread = data.spread
        large = saturates & (np.hypot(spread.mean, spread.deviation) > _LARGEST_UNSATURATED)
        features, target = spread.rescale_features or bool(large[:-1].any()), spread.rescale_target or bool(large[-1])
        self.inputs = _scaling(spread.mean[:-1], spread.deviation[:-1], rescale and features, centered)
        self.target = _scaling(spread.mean[-1:], spread.deviation[-1:], rescale and target, centered)
        x, d, held = self.inputs.to_learner(data.x), self.target.to_learner(data.d), self.held_out
        self.x, self.d = (x[~held], d[~held]) if held.any() else (x, d)
        self.test_x, self.test_d = x[held], d[held]

    @cached_property
    def held_out(self) -> Flags:
        """Decided by id, so editing one point moves no other across. Points added by hand always train."""
        data = self.data
        count = min(round(self.holdout * data.loaded), data.loaded - 1)
        if count <= 0:
            return np.zeros(len(data), bool)
        return np.isin(data.ids, np.random.default_rng(0).permutation(data.loaded)[:count])

    @property
    def note(self) -> str:
        parts = [name for name, part in (("inputs", self.inputs), ("target", self.target)) if part.active]
        return f"The learner sees standardized {' and '.join(parts)} (Scale turns this off)." if parts else ""


def _scaling(mean: Floats, deviation: Floats, active: bool, centered: bool) -> Scaling:
    if not active:
        return Scaling(np.zeros_like(mean), np.ones_like(mean), False)
    if centered:
        return Scaling(mean, deviation, True)
    return Scaling(np.zeros_like(mean), np.hypot(mean, deviation), True)
