"""What the equalizer, the CDMA receiver and the antenna share: LMS or RLS on a signal that never ends.

Each makes its samples from the seed and the step, and hands them to `lms.adapt`. Since the
signal's statistics are known, theory can say where the weights should be at every step.
"""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.learners.learner import Learner, State
from chalknet.learners.lms import METHOD_NAMES, METHODS, RLS, Adaptation
from chalknet.learners.params import Params, number, option
from chalknet.learners.wiener_problem import Cloud, Signal, WienerProblem

UpdateRule = Literal["lms", "rls"]
RIDGE = 0.3
LARGEST_ERROR = 1e4


def rule_option(default: UpdateRule, methods: tuple[str, ...]) -> Any:
    return option(
        default, "Rule", "LMS is cheap. RLS costs more a step, and is not slowed by a spread of eigenvalues.",
        names=METHOD_NAMES, effect="restart", when={"method": methods},
    )  # fmt: skip


def step_option(methods: tuple[str, ...], *, rare: bool = False) -> Any:
    return number(
        0.0, 0.0, 10.0, "Step size", "μ in the rule; RLS needs none. 0 chooses a safe one for the power received.",
        log=True, slider=(1e-5, 0.3), zero="auto", when={"method": methods}, rare=rare,
    )  # fmt: skip


class FilterState(State):
    weights: Floats
    """One row."""
    inverse: Floats
    """P."""
    errors: Floats
    """The latest e, before the update."""
    origin: Floats
    """The weights at the latest edit."""
    since: int = Field(default=0, ge=0, le=2**53)
    """Steps since then."""


P = TypeVar("P", bound=Params)
S = TypeVar("S", bound=FilterState)


class AdaptiveFilter(Learner[P, S]):
    def __init__(self, params: P, seed: int = 0) -> None:
        super().__init__(params, np.empty((0, 1)), seed=seed)

    @property
    @abstractmethod
    def problem(self) -> WienerProblem:
        """What the rule is solving. The learner never looks at its answer."""

    @property
    @abstractmethod
    def chosen(self) -> tuple[UpdateRule, float]:
        """The rule, and its step size or 0."""

    @property
    def caution(self) -> float:
        """The automatic μ times the input power E‖x‖², which is twice the misadjustment."""
        return 0.1

    @abstractmethod
    def present(self, count: int) -> int:
        """Learn from `count` samples, and return how many came before any divergence."""

    @cached_property
    def safe_step(self) -> float:
        return self.caution / (float(self.problem.eigenvalues.sum()) or 1.0)

    @cached_property
    def adaptation(self) -> Adaptation:
        rule, step_size = self.chosen
        return Adaptation(METHODS[rule], float(step_size or self.safe_step), 1.0, RIDGE, LARGEST_ERROR)

    def fresh(self, weights: Floats) -> dict[str, Any]:
        """The fields of `FilterState`, for a start at `weights`."""
        inverse = self.adaptation.fresh_inverse(len(weights))
        return {"weights": weights[None].copy(), "inverse": inverse, "errors": np.zeros(1), "origin": weights.copy()}

    def needs(self) -> str | None:
        return None

    def take_steps(self, count: int) -> int:
        sound = self.present(count)
        self.state.since += sound
        if sound < count:
            self.state.outcome = "diverged"
        return min(sound + 1, count)

    def wake(self) -> None:
        """RLS forgets nothing, so P must start again if the weights are to follow the edit."""
        super().wake()
        state = self.state
        state.origin, state.since = state.weights[0].copy(), 0
        state.inverse = self.adaptation.fresh_inverse(len(state.origin))

    def as_signal(self, weights: Floats) -> Signal:
        """Stored weights as `problem` knows them."""
        return weights

    def expected(self) -> Cloud | None:
        """Where theory puts the weights now, if it can say."""
        rule, start, steps = self.adaptation, self.as_signal(self.state.origin), self.state.since
        if rule.method == RLS:
            return self.problem.after_rls(start, steps, rule.ridge)
        return self.problem.after_lms(start, steps, rule.step_size)

    def why_it_diverged(self) -> str:
        step_size = self.adaptation.step_size
        if self.adaptation.method == RLS or step_size <= self.safe_step:
            return "The signal grew too suddenly for these weights. Reset starts them afresh."
        return f"A step size of {step_size:.3g} overcorrects a signal this strong. {self.safe_step:.2g} is safe."

    def indices_fit(self, state: S) -> bool:
        return all(np.abs(array).max(initial=0) < 1e15 for _, array in state.arrays() if array.dtype.kind == "f")
