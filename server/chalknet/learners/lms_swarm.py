"""Many LMS, NLMS or RLS learners at once, each drawing its own samples, after an optimum that may move.

Their mean error is the ensemble learning curve that the theory speaks of. The theory's own
recursion (see `misadjustment`) runs beside them, so that the prediction follows every edit.

>>> swarm = Swarm(SwarmParams(learners=50, step_size=0.5), [[0.0], [1.0]], [1.0, 3.0])
>>> swarm.advance(400)
400
>>> swarm.state.weights.mean(axis=(0, 1)).round(6).tolist()
[2.0, 1.0]
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.errors import InputError
from chalknet.learners.error_surface import ErrorSurface
from chalknet.learners.kernel import inline_kernel, lean_kernel
from chalknet.learners.learner import Learner, State
from chalknet.learners.lms import NLMS, RLS, Adaptation, LmsParams, adapt, adaptation_for, why_it_diverged, with_bias
from chalknet.learners.misadjustment import Jitter, expect_step, rls_share
from chalknet.learners.params import number
from chalknet.learners.sampling import ORDERS, RANDOM, sample_index, substream

MOST_INVERSE_CELLS = 1_000_000
RECENCY = 10.0
"""The running mean weights step k like k⁹, so that it forgets the start yet grows ever steadier."""


class SwarmParams(LmsParams):
    learners: int = number(
        1, 1, 1_000, "Learners", "The first makes the predictions. The others draw their samples at random.",
        log=True, effect="restart",
    )  # fmt: skip
    wander: float = number(
        0.0, 0.0, 100.0, "Moving optimum", "How many figures of eight the optimum traces in 1,000 samples.",
        slider=(0, 5),
    )  # fmt: skip


class SwarmState(State):
    weights: Floats
    """Of shape (learners, 1, inputs), with the bias last."""
    inverses: Floats
    dragged: Floats
    """How far the optimum was moved by hand."""
    turn: float = 0.0
    """The angle reached on the figure of eight."""
    expected_mean: Floats
    expected_covariance: Floats
    """Of w along the modes, by theory."""
    latest: Floats
    """The first learner's latest d and e."""
    sample: int = -1
    since: int = 0
    """Steps since the latest edit."""
    lasting_excess: float = 0.0
    """A running mean of J − J* over those steps."""


class Swarm(Learner[SwarmParams, SwarmState]):
    """Moving the optimum by s adds sᵀx to every target, which leaves R and J* as they were."""

    @cached_property
    def surface(self) -> ErrorSurface:
        return ErrorSurface(with_bias(self.x, self.params.bias), self.d.astype(np.float64))

    @cached_property
    def theory(self) -> Jitter:
        return Jitter(self.surface, normalized=self.adaptation.method == NLMS)

    @cached_property
    def adaptation(self) -> Adaptation:
        return adaptation_for(self.params, self.surface.x, self.surface.d)

    @cached_property
    def course(self) -> Floats:
        """The half-axes of the figure of eight."""
        return (float(np.linalg.norm(self.surface.optimum)) or 1.0) * np.array([[0.6], [0.3]]) * self.surface.plane

    def shift_at(self, turn: ArrayLike) -> Floats:
        return self.state.dragged + np.sin(np.multiply.outer(turn, [1, 2])) @ self.course

    @property
    def shift(self) -> Floats:
        """From the optimum of the points to the one that is being chased."""
        return self.shift_at(self.state.turn)

    def start(self) -> SwarmState:
        learners, inputs = self.params.learners, len(self.surface.modes)
        inverse = self.adaptation.fresh_inverse(inputs)
        if learners > (most := max(MOST_INVERSE_CELLS // max(inverse.size, 1), 1)):
            raise InputError(f"RLS keeps a matrix for each learner. With {inputs} weights, use at most {most:,}.")
        return SwarmState(
            weights=np.zeros((learners, 1, inputs)),
            inverses=np.tile(inverse, (learners, 1, 1)),
            dragged=np.zeros(inputs),
            expected_mean=np.zeros(inputs),
            expected_covariance=np.zeros(len(self.theory.entries)),
            latest=np.zeros(2),
        )

    def take_steps(self, count: int) -> int:
        state, surface, params = self.state, self.surface, self.params
        turning = 2 * math.pi * params.wander / 1_000
        taken, stable, state.sample, turn, state.lasting_excess = _chase(
            surface.x, surface.residuals, surface.optimum + state.dragged, self.course, state.weights,
            state.inverses, state.latest, np.empty((4, len(state.dragged))), self.adaptation, ORDERS[params.order],
            self.seed, state.step, state.turn, turning, state.since, state.lasting_excess, count,
        )  # fmt: skip
        if self.follows_theory:
            theory, descended = self.theory, self.theory.descended
            _expect(
                state.expected_mean, state.expected_covariance, theory.entries, descended.eigenvalues,
                *theory.moments, descended.modes @ (descended.optimum + state.dragged),
                self.course @ descended.modes.T, np.empty((2, len(theory.entries))), self.adaptation.step_size,
                state.turn, turning, taken,
            )  # fmt: skip
        state.turn = turn
        state.since += taken
        if not stable:
            state.outcome = "diverged"
        return taken

    def predict(self, x: ArrayLike) -> Floats:
        return with_bias(self.inputs(x), self.params.bias) @ self.state.weights[0, 0]

    @property
    def follows_theory(self) -> bool:
        """Whether the recursion is kept up. It describes an ensemble, so a lone learner is spared the cost."""
        return self.adaptation.method != RLS and self.params.learners > 1

    @property
    def excess(self) -> float:
        return self.surface.excess(self.state.weights[:, 0] - self.shift)

    @property
    def expected_excess(self) -> float | None:
        """Theory's J − J* at this step, where it has one."""
        surface, state = self.surface, self.state
        if self.follows_theory:
            mean = state.expected_mean @ self.theory.descended.modes - self.shift
            return self.theory.excess(mean, state.expected_covariance)
        undisturbed = state.since == state.step and not self.params.wander
        if self.adaptation.method == RLS and undisturbed and state.step > 2 * surface.rank:
            share = float(rls_share(self.params.forgetting, state.step - surface.rank))
            return surface.least_error * self.theory.effective_weights * share
        return None

    @cached_property
    def expected_misadjustment(self) -> float:
        """In the long run, for an optimum that holds still."""
        rule, theory = self.adaptation, self.theory
        if rule.method == RLS:
            return theory.effective_weights * float(rls_share(rule.forgetting))
        return float(theory.misadjustment(rule.step_size))

    def wake(self) -> None:
        super().wake()
        state = self.state
        state.since, state.sample = 0, -1
        along_modes, (i, j) = state.weights[:, 0] @ self.theory.descended.modes.T, self.theory.entries.T
        state.expected_mean[:] = along_modes.mean(axis=0)
        scatter = along_modes - state.expected_mean
        state.expected_covariance[:] = (scatter[:, i] * scatter[:, j]).mean(axis=0)

    def describe(self) -> str:
        if self.state.outcome == "diverged":
            return why_it_diverged(self.adaptation, self.surface.x)
        if math.isinf(self.expected_misadjustment):
            return f"Above a step size of {self.theory.step_limit:.3g}, theory puts no bound on the mean squared error."
        if self.adaptation.method == RLS and self.params.forgetting == 1:
            return "Each step gives the least-squares fit to all the samples so far."
        return "Learning from one sample at a time, so it never quite comes to rest."

    def indices_fit(self, state: SwarmState) -> bool:
        return -1 <= state.sample < len(self.x) and 0 <= state.since <= 2**53


@inline_kernel
def _place_optimum(optimum: Floats, center: Floats, course: Floats, turn: float) -> None:
    across, up = (math.sin(turn), math.sin(2.0 * turn)) if turn else (0.0, 0.0)
    for i in range(len(center)):
        optimum[i] = center[i] + across * course[0, i] + up * course[1, i]


@lean_kernel
def _chase(
    x: Floats, noise: Floats, center: Floats, course: Floats, w: Floats, p: Floats, latest: Floats, scratch: Floats,
    rule: Adaptation, order: int, seed: int, first_step: int, turn: float, turning: float, since: int,
    lasting: float, count: int,
) -> tuple[int, bool, int, float, float]:  # fmt: skip
    optimum, gain, d, e = scratch[0], scratch[1], scratch[2, :1], scratch[3, :1]
    learners, others, shown = len(w), substream(seed, 0), -1
    for taken in range(count):
        step = first_step + taken
        _place_optimum(optimum, center, course, turn)
        squares, stable = 0.0, True
        for learner in range(learners):
            if learner:
                sample = sample_index(RANDOM, others, step * learners + learner, len(x))
            else:
                sample = shown = sample_index(order, seed, step, len(x))
            target = noise[sample]
            for i in range(len(center)):
                target += optimum[i] * x[sample, i]
            d[0] = target
            stable &= adapt(x[sample], d, w[learner], e, p[learner], gain, rule)
            # What is left of e without the noise is the error of the weights alone.
            squares += (e[0] - noise[sample]) ** 2
            if not learner:
                latest[0], latest[1] = target, e[0]
        lasting += (0.5 * squares / learners - lasting) * RECENCY / (since + taken + RECENCY)
        turn += turning
        if not stable:
            return taken + 1, False, shown, turn, lasting
    return count, True, shown, turn, lasting


@lean_kernel
def _expect(
    mean: Floats, covariance: Floats, entries: Ints, eigenvalues: Floats, noise: Floats, skew: Floats,
    fourth: Floats, center: Floats, course: Floats, scratch: Floats, step_size: float, turn: float, turning: float,
    count: int,
) -> None:  # fmt: skip
    """Every vector is given along the modes."""
    optimum, fresh = scratch[0, : len(mean)], scratch[1]
    for _ in range(count):
        _place_optimum(optimum, center, course, turn)
        for i in range(len(mean)):
            mean[i] -= optimum[i]
        expect_step(mean, covariance, entries, eigenvalues, noise, skew, fourth, step_size, fresh)
        for i in range(len(mean)):
            mean[i] += optimum[i]
        turn += turning
