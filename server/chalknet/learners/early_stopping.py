"""Early stopping: remember the weights that did best on validation data, and stop when they are not bettered."""

import numpy as np
from pydantic import Field

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners.learner import Record

FEWEST_TO_VALIDATE = 6
TOO_FEW = "There are too few points to validate on, so it keeps training."


class Watch(Record):
    weights: Floats
    error: float | None = None
    step: int = Field(default=0, ge=0)
    waited: int = Field(default=0, ge=0)
    """Checks since the best one."""

    def note(self, error: float, weights: Floats, step: int) -> None:
        if self.error is None or error < self.error:
            self.weights, self.error, self.step, self.waited = weights.copy(), error, step, 0
        else:
            self.waited += 1

    def forget(self) -> None:
        """The data or the model changed, so old scores no longer compare with new ones."""
        self.error, self.waited = None, 0


def folds_of(ids: Ints, count: int) -> Ints:
    """Deals the points into folds of nearly equal size by their ids, so that editing one moves no other."""
    return (ids * 0.6180339887498949 % 1 * count).astype(np.int64)


def validating(ids: Ints) -> Flags:
    """A quarter of the points, or none if there are too few."""
    chosen = folds_of(ids, 4) == 2
    return chosen if len(ids) >= FEWEST_TO_VALIDATE and not chosen.all() else np.zeros(len(ids), bool)
