"""What every learner is: parameters, data and learned state, kept apart."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict, Field

from chalknet.arrays import Floats, Ints
from chalknet.errors import InputError
from chalknet.learners.params import Params

Outcome = Literal["running", "converged", "diverged"]
StatusKind = Literal["waiting", "running", "converged", "diverged"]


@dataclass(frozen=True)
class Status:
    kind: StatusKind
    message: str


class Record(BaseModel):
    """Finite numbers, arrays and other records: all that a learner remembers."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    def arrays(self, prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
        """Every array inside, by its dotted name."""
        for name, value in self:
            listed = isinstance(value, list | tuple)
            for index, item in enumerate(value if listed else [value]):
                path = f"{prefix}{name}.{index}" if listed else f"{prefix}{name}"
                if isinstance(item, Record):
                    yield from item.arrays(f"{path}.")
                elif isinstance(item, np.ndarray):
                    yield path, item

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: array.shape for name, array in self.arrays()}


class State(Record):
    """The shape of each array follows from the parameters and the data, never from the step."""

    step: int = Field(default=0, ge=0, le=2**53)
    outcome: Outcome = "running"


P = TypeVar("P", bound=Params)
S = TypeVar("S", bound=State)


class Learner(ABC, Generic[P, S]):
    """Learns from the rows of `x`, and from their targets `d` if it is supervised.

    Parameters and data are fixed for life. To change either, make a new learner and `resume` the old.
    """

    def __init__(self, params: P, x: ArrayLike, d: ArrayLike | None = None, seed: int = 0) -> None:
        self.params = params
        self.x: Floats = as_rows(x)
        self.d: NDArray[Any] = np.zeros(len(self.x)) if d is None else np.ascontiguousarray(d)
        self.seed = int(seed)
        if len(self.d) != len(self.x):
            raise InputError(f"There are {len(self.x)} rows of inputs but {len(self.d)} targets.")
        if self.d.dtype.kind == "f" and not np.isfinite(self.d).all():
            raise InputError("Targets must be finite numbers.")
        self.state: S = self.start()

    @abstractmethod
    def start(self) -> S:
        """The state before the first step. Must work with no data."""

    @abstractmethod
    def take_steps(self, count: int) -> int:
        """Take `count` steps from `state.step`, and return how many were taken.

        Fewer only after setting `state.outcome`. The step that finds the outcome counts as taken.
        """

    def advance(self, count: int = 1) -> int:
        """Take up to `count` steps, and return how many were taken. Splitting a run changes nothing."""
        if count <= 0 or self.state.outcome != "running" or self.needs():
            return 0
        taken = int(self.take_steps(int(count)))
        self.state.step += taken
        return taken

    def needs(self) -> str | None:
        """What the user must add before learning can start, as a sentence."""
        return None if len(self.x) else "Add some points to start."

    def describe(self) -> str:
        """Why the run is in its `state.outcome`. For a divergence: the cause, and a safe value."""
        return {"running": "Learning.", "converged": "Converged.", "diverged": "Diverged."}[self.state.outcome]

    @property
    def status(self) -> Status:
        missing = self.needs()
        return Status("waiting", missing) if missing else Status(self.state.outcome, self.describe())

    def resume(self, earlier: Self) -> None:
        """Carry on from what `earlier` learned with other data or parameters, where that still fits."""
        if earlier.state.shapes() == self.state.shapes():
            self.state = earlier.state.model_copy(deep=True)
        self.state.step = earlier.state.step
        self.wake()

    def wake(self) -> None:
        """Something changed from outside, so forget any progress toward stopping."""
        self.state.outcome = "running"

    def load(self, state: S) -> None:
        """Adopt a state read from a file. Kernels check no bounds, so it is checked here."""
        if state.shapes() != self.state.shapes() or not self.indices_fit(state):
            raise InputError("The learned state does not fit these settings and data.")
        self.state = state

    def indices_fit(self, state: S) -> bool:
        """Whether each integer of `state` that is used as an index or a count is in range."""
        return True

    def inputs(self, x: ArrayLike) -> Floats:
        """`x` as rows that are safe to hand to a kernel."""
        rows = as_rows(x)
        if rows.shape[1] != self.x.shape[1]:
            raise InputError(f"Expected {self.x.shape[1]} inputs a row, not {rows.shape[1]}.")
        return rows


class Classifier(Learner[P, S]):
    """Targets are labels of any kind. Of two, the one that sorts last is +1."""

    @cached_property
    def classes(self) -> NDArray[Any]:
        return np.unique(self.d)

    @cached_property
    def codes(self) -> Ints:
        """Each sample's place in `classes`."""
        return np.searchsorted(self.classes, self.d).astype(np.int64)

    @cached_property
    def signs(self) -> Floats:
        """±1 targets, a column a unit: one column for two classes, else one class against the rest."""
        positive = np.arange(len(self.classes)) if len(self.classes) > 2 else np.array([1])
        return np.where(self.codes[:, None] == positive, 1.0, -1.0)

    def needs(self) -> str | None:
        if len(self.classes) >= 2:
            return None
        return "Add a point of another class to start." if len(self.x) else "Add points of two classes to start."

    @abstractmethod
    def scores(self, x: ArrayLike) -> Floats:
        """A row for each input and a column for each column of `signs`."""

    def predict(self, x: ArrayLike) -> NDArray[Any]:
        if missing := self.needs():
            raise InputError(missing)
        return self.classes[winners(self.scores(x))]


def winners(scores: NDArray[Any]) -> Ints:
    """The class that each row of scores votes for."""
    return (scores[:, 0] > 0).astype(np.int64) if scores.shape[1] == 1 else scores.argmax(axis=1)


def as_rows(x: ArrayLike) -> Floats:
    rows = np.require(x, np.float64, ["C", "W"])
    if rows.ndim != 2:
        raise InputError("Inputs must be a table: a row for each sample and a column for each feature.")
    # A finite sum of squares proves it in one quick pass; only huge values need the slow test.
    with np.errstate(over="ignore", invalid="ignore"):
        quickly_finite = np.isfinite(np.vdot(rows, rows))
    if not (quickly_finite or np.isfinite(rows).all()):
        raise InputError("Inputs must be finite numbers.")
    return rows
