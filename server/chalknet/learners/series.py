"""Predicting the next value of a series: what the delay line and the recurrent network have in common."""

from abc import abstractmethod
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Flags, Floats
from chalknet.errors import InputError
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number

MOST_LAGS = 100


class SeriesParams(Params):
    units: int = number(12, 1, 32, "Hidden units", "How many tanh units there are.", effect="restart")
    step_size: float = number(0.004, 0, 1e3, "Step size", "μ of Adam.", log=True, slider=(0.0001, 1))


P = TypeVar("P", bound=SeriesParams)
S = TypeVar("S", bound=State)


class Forecaster(Learner[P, S]):
    """Values are taken to be evenly spaced in time. Only those that are `taught` serve as targets."""

    def __init__(self, params: P, series: ArrayLike, taught: ArrayLike | None = None, seed: int = 0) -> None:
        self.series: Floats = np.array(series, dtype=np.float64)
        self.taught: Flags = np.ones(len(self.series), bool) if taught is None else np.array(taught, dtype=bool)
        if self.series.ndim != 1 or self.taught.shape != self.series.shape:
            raise InputError("A series is one list of values, with one flag for each.")
        super().__init__(params, self.series[:, None], None, seed)

    @property
    @abstractmethod
    def lead(self) -> int:
        """How many values must come before the first that it can predict."""

    @property
    def warm_up(self) -> int:
        """The place of the first prediction that it can fairly be judged by."""
        return self.lead

    @property
    @abstractmethod
    def target(self) -> int:
        """The place of the last value that was learned from, or -1."""

    @abstractmethod
    def one_step(self) -> Floats:
        """The prediction of each value after the `lead`, from the true ones before it."""

    @abstractmethod
    def forecast(self, start: int, count: int) -> Floats:
        """Closed loop: the true values before `start` are known, and after that it is fed its own predictions."""

    @abstractmethod
    def gradient_by_lag(self, end: int, lags: int) -> Floats:
        """How strongly the prediction of the value at `end` depends on what came 1, 2, … steps before."""

    def needs(self) -> str | None:
        if self.taught[self.lead :].any():
            return None
        return f"It needs more than {self.lead} points to learn from. Drag across the stage to sketch a series."

    def describe(self) -> str:
        if self.state.outcome == "diverged":
            return "Diverged: the step size or the values are too large. Try a step size of 0.004, with Scale on auto."
        return "Learning to predict one step ahead."

    def _check_start(self, start: int) -> None:
        if not self.lead <= start <= len(self.series):
            raise InputError(f"A forecast must start after {self.lead} values, and within the series.")
