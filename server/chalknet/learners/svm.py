"""Support vector machines (Boser, Guyon and Vapnik, 1992; Cortes and Vapnik, 1995; Drucker and others, 1997).

Minimize ½‖w‖² + C Σ ξᵢ, where ξ is how far a point falls short of d y ≥ 1 (classification) or lies
outside |d − y| ≤ ε (regression). Both are solved in the dual. More than two classes get a machine
each, against the rest, solved one after another.

>>> learner = SupportVectorClassifier(DualParams(kernel="linear", C=10), [[0], [1], [3]], ["no", "no", "yes"])
>>> _ = learner.advance(100)
>>> learner.alphas.tolist(), learner.solver.bias, learner.status.kind
([[0.0, 0.5, 0.5]], -2.0, 'converged')
"""

from abc import abstractmethod
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.learners.dual import DualParams, DualSolver, DualState
from chalknet.learners.learner import Classifier, Learner, State
from chalknet.learners.params import number

SLOW_AFTER_PAIRS_A_POINT = 2_000


class RegressionParams(DualParams):
    epsilon: float = number(
        0.1, 0.0, 1e9, "Tube ε", "Errors up to this size cost nothing.", slider=(0.0, 1.0)
    )  # fmt: skip


class MachineState(State):
    duals: list[DualState]


P = TypeVar("P", bound=DualParams)


class Machine(Learner[P, MachineState]):
    """One dual problem or several. `ids` name the rows, so that `resume` knows a point again after an edit."""

    def __init__(self, params: P, x: ArrayLike, d: ArrayLike, seed: int = 0, ids: Ints | None = None) -> None:
        super().__init__(params, x, d, seed)
        self.ids = np.arange(len(self.x)) if ids is None else ids

    @abstractmethod
    def pose(self) -> list[DualSolver]:
        """The problems to solve."""

    @cached_property
    def _solvers(self) -> list[DualSolver]:
        return self.pose()

    @property
    def solvers(self) -> list[DualSolver]:
        for solver, state in zip(self._solvers, self.state.duals, strict=True):
            solver.state = state
        return self._solvers

    @property
    def unit(self) -> int:
        """The problem that is being solved, or the last."""
        duals = self.state.duals
        return next((unit for unit, dual in enumerate(duals) if dual.outcome == "running"), len(duals) - 1)

    @property
    def solver(self) -> DualSolver:
        return self.solvers[self.unit]

    @property
    def betas(self) -> Floats:
        """A row a problem."""
        return np.array([dual.beta for dual in self.state.duals])

    def start(self) -> MachineState:
        return MachineState(duals=[solver.start() for solver in self._solvers])

    def take_steps(self, count: int) -> int:
        taken = 0
        for solver in self.solvers:
            taken += solver.advance(count - taken)
        if self.state.duals[self.unit].outcome != "running":
            self.state.outcome = "converged"
        return taken

    def resume(self, earlier: Self) -> None:
        self.state.step = earlier.state.step
        if self.needs() or len(earlier.solvers) != len(self.solvers):
            return
        _, here, there = np.intersect1d(self.ids, earlier.ids, assume_unique=True, return_indices=True)
        for solver, old in zip(self.solvers, earlier.state.duals, strict=True):
            beta = np.zeros(len(self.x))
            beta[here] = old.beta[there]
            solver.state.pairs, solver.state.kernel_values = old.pairs, old.kernel_values
            solver.inherit(beta)

    def describe(self) -> str:
        state, count = self.solver.state, len(self.x)
        if self.state.outcome == "converged":
            supports = np.count_nonzero(self.betas.any(axis=0))
            return f"Every point meets the optimality conditions. Support vectors: {supports:,} of {count:,}."
        if state.step > SLOW_AFTER_PAIRS_A_POINT * (count + 100):
            return "Progress is slow: C is too large for these points. Lower it, or let Scale standardize them."
        if state.task == "review":
            return "Checking the points outside the working set."
        return f"Raising the dual, {'a pair' if self.params.solver == 'smo' else 'a working set'} at a time."

    def indices_fit(self, state: MachineState) -> bool:
        return all(solver.indices_fit(dual) for solver, dual in zip(self._solvers, state.duals, strict=True))


class SupportVectorClassifier(Machine[DualParams], Classifier[DualParams, MachineState]):
    def pose(self) -> list[DualSolver]:
        return [DualSolver(self.params, self.x, signs) for signs in self.signs.T]

    @property
    def alphas(self) -> Floats:
        return np.abs(self.betas)

    def scores(self, x: ArrayLike) -> Floats:
        return np.column_stack([solver.outputs(x) for solver in self.solvers])


class SupportVectorRegressor(Machine[RegressionParams]):
    def pose(self) -> list[DualSolver]:
        return [DualSolver(self.params, self.x, self.d, self.params.epsilon)]

    def needs(self) -> str | None:
        return None if len(self.x) >= 2 else "Add at least two points to start."

    def predict(self, x: ArrayLike) -> Floats:
        return self.solver.outputs(x)
