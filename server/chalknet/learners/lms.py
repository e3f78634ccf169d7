"""Linear units that learn from one sample at a time: LMS (Widrow and Hoff, 1960) and two relatives.

Show a sample x with target d, and find the error e = d − wᵀx. Then

    LMS                      w ← w + μ e x
    normalized LMS           w ← w + μ e x / (ε + ‖x‖²)
    recursive least squares  w ← w + e P x / (γ + xᵀP x),    P ← (P − P x xᵀP / (γ + xᵀP x)) / γ

P starts at I/δ, and γ is the forgetting factor. A bias is one more weight, on an input that is always 1.

>>> learner = Lms(LmsParams(step_size=0.5), [[0.0], [1.0]], [1.0, 3.0])
>>> learner.advance(200)
200
>>> learner.predict([[2.0]]).round(6).tolist()
[5.0]
"""

import math
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.learners.kernel import inline_kernel, lean_kernel, vector_kernel
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import CYCLIC, ORDER_HELP, ORDERS, Order, sample_index

Method = Literal["lms", "nlms", "rls"]
LMS, NLMS, RLS = range(3)
METHODS: dict[Method, int] = {"lms": LMS, "nlms": NLMS, "rls": RLS}
METHOD_NAMES = {"lms": "LMS", "nlms": "NLMS", "rls": "RLS"}

EPSILON = 1e-3
MOST_WINDUP = 1e4
"""Forgetting inflates P wherever no input comes. It may grow to this many times its start, and no further."""


class LmsParams(Params):
    method: Method = option(
        "lms", "Method", "Least mean squares, its normalized form, or recursive least squares.",
        names=METHOD_NAMES, effect="restart",
    )  # fmt: skip
    step_size: float = number(
        0.0, 0.0, 1e3, "Step size", "μ in the rule. 0 chooses a small, safe one for the data.",
        log=True, slider=(0.001, 2), zero="auto", when={"method": ("lms", "nlms")},
    )  # fmt: skip
    forgetting: float = number(
        1.0, 0.1, 1.0, "Forgetting", "γ: each step, older samples count this much less. 1 forgets nothing.",
        slider=(0.8, 1), when={"method": ("rls",)},
    )  # fmt: skip
    ridge: float = number(
        1e-3, 1e-9, 1e6, "Ridge", "δ: P starts at I/δ, which adds δ‖w‖² to the summed squared error.",
        log=True, slider=(1e-4, 100), when={"method": ("rls",)}, effect="restart", rare=True,
    )  # fmt: skip
    order: Order = option("cyclic", "Order", ORDER_HELP, rare=True)
    bias: bool = option(True, "Bias", "Without one, the fit passes through the origin.", effect="restart", rare=True)


class Adaptation(NamedTuple):
    """The rule's constants, as `adapt` takes them. All but the method must be floats."""

    method: int
    step_size: float
    forgetting: float
    ridge: float
    largest_error: float

    def fresh_inverse(self, inputs: int) -> Floats:
        """P before any sample. Only RLS has one."""
        return np.eye(inputs if self.method == RLS else 0) / self.ridge


def runaway_error(d: ArrayLike) -> float:
    """An error so far beyond the targets that only a divergence explains it."""
    return 1e6 * (1.0 + float(max(np.max(d, initial=0), -np.min(d, initial=0))))


def with_bias(x: Floats, bias: bool) -> Floats:
    return np.column_stack([x, np.ones(len(x))]) if bias else x


def adaptation_for(params: LmsParams, x: Floats, d: ArrayLike) -> Adaptation:
    """`x` holds the inputs as `adapt` will meet them, with the bias's 1."""
    step_size = params.step_size or (0.1 if params.method == "nlms" else safe_step(x))
    return Adaptation(METHODS[params.method], step_size, params.forgetting, params.ridge, runaway_error(d))


def safe_step(x: Floats) -> float:
    """For LMS: about 2% of misadjustment, and never so large that any one sample is overcorrected."""
    powers = np.einsum("ij,ij->i", x, x)
    return 1 / max(25 * float(powers.mean()), float(powers.max()), 1e-100) if powers.any() else 0.04


class LmsState(State):
    weights: Floats
    """A row an output, with the bias last."""
    inverse: Floats
    """P."""
    errors: Floats
    """Each output's e on the latest sample, before the update."""
    sample: int = -1


class Lms(Learner[LmsParams, LmsState]):
    """`d` holds a target for each sample, or a row of them."""

    @cached_property
    def rows(self) -> Floats:
        return with_bias(self.x, self.params.bias)

    @cached_property
    def targets(self) -> Floats:
        return np.require(self.d if self.d.ndim == 2 else self.d[:, None], np.float64, ["C", "W"])

    @cached_property
    def adaptation(self) -> Adaptation:
        return adaptation_for(self.params, self.rows, self.targets)

    def start(self) -> LmsState:
        outputs, inputs = self.targets.shape[1], self.rows.shape[1]
        inverse = self.adaptation.fresh_inverse(inputs)
        return LmsState(weights=np.zeros((outputs, inputs)), inverse=inverse, errors=np.zeros(outputs))

    def take_steps(self, count: int) -> int:
        state = self.state
        taken, state.sample, stable = _learn(
            self.rows, self.targets, state.weights, state.errors, state.inverse, np.empty(self.rows.shape[1]),
            self.adaptation, ORDERS[self.params.order], self.seed, state.step, count,
        )  # fmt: skip
        if not stable:
            state.outcome = "diverged"
        return taken

    def predict(self, x: ArrayLike) -> Floats:
        y = with_bias(self.inputs(x), self.params.bias) @ self.state.weights.T
        return y if self.d.ndim == 2 else y[:, 0]

    def describe(self) -> str:
        if self.state.outcome == "diverged":
            return why_it_diverged(self.adaptation, self.rows)
        return "Correcting a share of each sample's error."

    def indices_fit(self, state: LmsState) -> bool:
        return state.sample >= -1


def why_it_diverged(rule: Adaptation, x: Floats) -> str:
    if rule.method == RLS:
        return "Rounding spoiled P. Forget less (0.99 or more), or let Scale standardize the inputs."
    if rule.method == NLMS:
        return f"Normalized LMS needs a step size below 2, not {rule.step_size:.3g}. 0.5 is safe."
    return f"A step size of {rule.step_size:.3g} overcorrects these inputs. {safe_step(x):.2g} is safe."


@vector_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@lean_kernel
def _restart_inverse(p: Floats, ridge: float) -> None:
    for i in range(len(p)):
        for j in range(len(p)):
            p[i, j] = 1.0 / ridge if i == j else 0.0


@lean_kernel
def _update_inverse(x: Floats, p: Floats, gain: Floats, forgetting: float, ridge: float) -> None:
    """Takes x into P, and leaves P x / (γ + xᵀP x) in `gain`."""
    inputs = len(x)
    for i in range(inputs):
        gain[i] = _dot(p[i], x)
    power = _dot(gain, x)
    # Rounding can cost P its positive definiteness, and then the only cure is to start it again.
    spoiled = not 0.0 <= power < math.inf
    shrink = 0.0 if spoiled else 1.0 / math.sqrt(forgetting + power)
    for i in range(inputs):
        gain[i] = 0.0 if spoiled else gain[i] * shrink
    # Splitting the denominator between the two factors keeps P exactly symmetric, which keeps it stable.
    growth, ceiling = 1.0 / forgetting, MOST_WINDUP / ridge
    for i in range(inputs):
        factor = gain[i]
        for j in range(inputs):
            p[i, j] = (p[i, j] - factor * gain[j]) * growth
    for i in range(inputs):
        gain[i] *= shrink
        spoiled |= not p[i, i] > 0.0
        if p[i, i] > ceiling:
            cut = math.sqrt(ceiling / p[i, i])
            for j in range(inputs):
                p[i, j] *= cut
                p[j, i] *= cut
    if spoiled:
        _restart_inverse(p, ridge)


@inline_kernel
def adapt(x: Floats, d: Floats, w: Floats, e: Floats, p: Floats, gain: Floats, rule: Adaptation) -> bool:
    """Learn from one sample: the inputs `x` (with a 1 for the bias) and a target for each row of `w`.

    The errors are left in `e`. `p` comes from `rule.fresh_inverse`, and `gain` is scratch as long as `x`.
    Returns False, with `w` as it was, if learning has diverged.
    """
    power = _dot(x, x)
    rate = rule.step_size / (EPSILON + power) if rule.method == NLMS else rule.step_size
    overshoot = 1.0 if rule.method == RLS else max(1.0, rate * power)
    stable = True
    for unit in range(len(w)):
        e[unit] = d[unit] - _dot(w[unit], x)
        stable &= abs(e[unit]) * overshoot <= rule.largest_error
    if stable and rule.method == RLS:
        _update_inverse(x, p, gain, rule.forgetting, rule.ridge)
        for unit in range(len(w)):
            push = e[unit]
            for i in range(len(x)):
                w[unit, i] += push * gain[i]
    elif stable:
        for unit in range(len(w)):
            push = rate * e[unit]
            for i in range(len(x)):
                w[unit, i] += push * x[i]
    return stable


@lean_kernel
def _learn(
    x: Floats, d: Floats, w: Floats, e: Floats, p: Floats, gain: Floats, rule: Adaptation, order: int, seed: int,
    first_step: int, count: int,
) -> tuple[int, int, bool]:  # fmt: skip
    sample = (first_step - 1) % len(x)
    for step in range(first_step, first_step + count):
        if order == CYCLIC:
            sample = sample + 1 if sample + 1 < len(x) else 0
        else:
            sample = sample_index(order, seed, step, len(x))
        if not adapt(x[sample], d[sample], w, e, p, gain, rule):
            return step + 1 - first_step, sample, False
    return count, sample, True
