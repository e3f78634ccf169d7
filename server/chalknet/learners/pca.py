"""Principal components, learned one sample at a time by linear units y = wᵀx.

    Hebb (1949)             Δw = μ y x, which grows without limit
    renormalized Hebb       the same, then w ← w / ‖w‖
    Oja (1982)              Δw = μ y (x − y w)
    GHA (Sanger, 1989)      Δwⱼ = μ yⱼ (x − Σ yₖ wₖ), summed over k ≤ j
    APEX (Kung and          yⱼ = wⱼᵀx − Σ aⱼₖ yₖ, summed over k < j;
    Diamantaras, 1990)      Δwⱼ = μ yⱼ (x − yⱼ wⱼ),  Δaⱼₖ = μ yⱼ (yₖ − yⱼ aⱼₖ)

If the step decays and the eigenvalues of R = E[xxᵀ] differ, wⱼ reaches ±q(j) and each a reaches 0.
The batch method decomposes R in one step.

>>> learner = PCA(PCAParams(method="oja"), [[3, 4], [-3, -4], [0.4, -0.3], [-0.4, 0.3]])
>>> learner.advance(5_000)
5000
>>> np.abs(learner.components).round(2).tolist()
[[0.6, 0.8]]
"""

import math
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.learners.kernel import vector_kernel
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import ORDER_HELP, ORDERS, Order, sample_index
from chalknet.learners.spectrum import Spectrum, facing, origin_of, unit_rows

Method = Literal["hebb", "renormalized", "oja", "gha", "apex", "svd"]
HEBB, RENORMALIZED, OJA, GHA, APEX = range(5)
ONLINE = {"method": ("gha", "hebb", "renormalized", "oja", "apex")}
SEVERAL_UNITS = ("gha", "apex", "svd")

LONGEST = 1e6
SAFE_STEP = 0.05
"""Also how fast a unit's power follows its input, so a relative step this small never overshoots."""
TRAIL_STEPS, TRAIL_UNITS = 48, 3


class PCAParams(Params):
    method: Method = option(
        "gha", "Rule", "The first three train one unit. GHA and APEX train several, and SVD solves in one step.",
        effect="restart", names={"hebb": "Hebb", "oja": "Oja", "gha": "GHA", "apex": "APEX", "svd": "SVD"},
    )  # fmt: skip
    components: int = number(
        2, 1, 256, "Components", "How many units; at most one for each feature.",
        slider=(1, 8), effect="restart", when={"method": SEVERAL_UNITS},
    )  # fmt: skip
    step_size: float = number(
        SAFE_STEP, 1e-9, 1e3, "Step size", "μ at the start.", log=True, slider=(0.002, 5), when=ONLINE
    )
    decay: float = number(
        2_000.0, 0, 1e9, "Halves after", "τ in μ / (1 + t/τ), in samples. 0 keeps the step constant.",
        log=True, slider=(10, 10_000), when=ONLINE,
    )  # fmt: skip
    relative: bool = option(
        True, "Relative step", "Divide μ by the power that reaches each unit, so that one μ suits any data.",
        rare=True, when=ONLINE,
    )  # fmt: skip
    center: bool = option(True, "Center", "Subtract the mean first. Without this, w is drawn to the mean.", rare=True)
    order: Order = option("shuffled", "Order", ORDER_HELP, rare=True, when=ONLINE)


class PCAState(State):
    weights: Floats
    """A row a unit."""
    lateral: Floats
    """APEX's aⱼₖ, below the diagonal."""
    power: Floats
    """A running mean of the power that reaches each unit; 0 before its first sample."""
    outputs: Floats
    rates: Floats
    """Each unit's y and μ in the last step."""
    trail: Floats
    """The first few units' weights before each recent step, at the step's number modulo TRAIL_STEPS."""
    trailed: int = Field(default=0, ge=0, le=TRAIL_STEPS)
    sample: int = -1
    age: int = Field(default=0, ge=0, le=2**53)
    """t in the step's decay."""


class PCA(Learner[PCAParams, PCAState]):
    def start(self) -> PCAState:
        features = self.x.shape[1]
        units = min(self.params.components, features) if self.params.method in SEVERAL_UNITS else 1
        random = np.random.default_rng(self.seed)
        weights = unit_rows(random.standard_normal((units, features)))
        lateral = np.tril(random.choice([-1.0, 1.0], (units, units)), -1) / max(units - 1, 1)
        return PCAState(
            weights=weights if self.params.method == "renormalized" else 0.6 * weights,
            lateral=0.8 * lateral if self.params.method == "apex" else np.zeros((units, units)),
            power=np.zeros(units),
            outputs=np.zeros(units),
            rates=np.zeros(units),
            trail=np.zeros((TRAIL_STEPS, min(units, TRAIL_UNITS), features)),
        )

    @cached_property
    def mean(self) -> Floats:
        return origin_of(self.x, center=self.params.center)

    @cached_property
    def spectrum(self) -> Spectrum:
        """The exact answer. The online rules never look at it."""
        return Spectrum.of(self.x, center=self.params.center)

    @cached_property
    def input_power(self) -> float:
        """E‖x‖²"""
        return float(np.square(self.x - self.mean).sum()) / max(len(self.x), 1)

    @cached_property
    def _spreads(self) -> bool:
        return bool((self.x[:1] != self.mean).any() or (self.x != self.mean).any())

    def needs(self) -> str | None:
        if len(self.x) and not self._spreads:
            return "Add a point somewhere else: with no spread there is no direction to find."
        return super().needs()

    def take_steps(self, count: int) -> int:
        state = self.state
        if self.params.method == "svd":
            axes = self.spectrum.axes[: len(state.weights)]
            state.weights = facing(axes, state.weights) if state.step else axes.copy()
            state.outcome = "converged"
            return 1
        changed = (state.weights, state.lateral, state.power, state.outputs, state.rates, state.trail)
        saved = [array.copy() for array in changed]
        sound = self._present(count)
        if sound < count:
            # Go back, and stop just short of the sample that blew the weights up.
            for array, copy in zip(changed, saved, strict=True):
                array[...] = copy
            self._present(sound)
            state.outcome = "diverged"
        state.age += sound
        if sound < count:
            state.sample, state.trailed = -1, 0
            return sound + 1
        state.sample = sample_index(ORDERS[self.params.order], self.seed, state.step + count - 1, len(self.x))
        state.trailed = min(state.trailed + count, TRAIL_STEPS)
        return count

    def _present(self, count: int) -> int:
        state, params = self.state, self.params
        return _learn(
            self.x, self.mean, state.weights, state.lateral, state.power, state.outputs, state.rates, state.trail,
            np.empty(len(self.mean)), get_args(Method).index(params.method), float(params.step_size),
            float(params.decay), params.relative, self.input_power, ORDERS[params.order], self.seed, state.step,
            state.age, count,
        )  # fmt: skip

    @property
    def filters(self) -> Floats:
        """Rows v with y = vᵀx: the weights, less whatever APEX's lateral weights take away."""
        filters = self.state.weights.copy()
        if self.params.method == "apex":
            for unit, lateral in enumerate(self.state.lateral):
                filters[unit] = np.clip(filters[unit] - lateral[:unit] @ filters[:unit], -(LONGEST**2), LONGEST**2)
        return filters

    @property
    def components(self) -> Floats:
        """The direction that each unit answers to, as a row of length 1."""
        return unit_rows(self.filters)

    def transform(self, x: ArrayLike) -> Floats:
        return (self.inputs(x) - self.mean) @ self.components.T

    def reconstruct(self, y: ArrayLike) -> Floats:
        return self.mean + np.asarray(y) @ self.components

    def resume(self, earlier: Self) -> None:
        super().resume(earlier)
        if not np.array_equal(earlier.x, self.x):
            self.state.sample = -1

    def wake(self) -> None:
        """A step that has decayed to nothing could not follow new points, so part of it comes back."""
        super().wake()
        self.state.age = min(self.state.age, int(3 * self.params.decay))
        self.state.power[:] = 0

    def describe(self) -> str:
        params = self.params
        if self.state.outcome == "converged":
            return "These are the eigenvectors of R, found from all the points at once."
        if self.state.outcome == "running":
            return "One step solves it." if params.method == "svd" else "Each sample pulls w toward its own direction."
        if params.method == "hebb":
            return "Hebb's rule only ever lengthens w, at any step size. Oja's rule or renormalizing holds it at 1."
        if params.relative:
            safe = min(SAFE_STEP, params.step_size / 10)
        else:
            safe = 0.5 / float(np.square(self.x - self.mean).sum(axis=1).max())
        return f"The step size {params.step_size:g} overshoots, so the weights blew up. Try {safe:.2g}."

    def indices_fit(self, state: PCAState) -> bool:
        largest = max(np.abs(array).max() for array in (state.weights, state.lateral, state.trail))
        return bool(-1 <= state.sample < len(self.x) and largest <= LONGEST and state.power.min() >= 0)


@vector_kernel
def _learn(
    data: Floats, mean: Floats, w: Floats, a: Floats, power: Floats, y: Floats, rates: Floats, trail: Floats,
    x: Floats, rule: int, step_size: float, decay: float, relative: bool, input_power: float, order: int,
    seed: int, first_step: int, age: int, count: int,
) -> int:  # fmt: skip
    """Returns how many steps left the weights shorter than LONGEST."""
    units, features = w.shape
    # A unit that is left nothing but rounding error must not amplify it.
    least_power = input_power * (1e-6 if rule == APEX else 1e-14)
    for done in range(count):
        if count - done <= TRAIL_STEPS:
            for j in range(trail.shape[1]):
                for i in range(features):
                    trail[(first_step + done) % TRAIL_STEPS, j, i] = w[j, i]
        sample = sample_index(order, seed, first_step + done, len(data))
        cooling = decay / (decay + age + done) if decay > 0 else 1.0
        unexplained = 0.0
        for i in range(features):
            x[i] = data[sample, i] - mean[i]
            unexplained += x[i] * x[i]
        for j in range(units):
            output = 0.0
            for i in range(features):
                output += w[j, i] * x[i]
            for k in range(j if rule == APEX else 0):
                output -= a[j, k] * y[k]
            y[j] = output
        for j in range(units):
            output = y[j]
            reaching = abs(unexplained) if rule == HEBB else max(abs(unexplained), output * output)
            known = power[j] if power[j] > 0 else input_power
            power[j] = known + SAFE_STEP * cooling * (reaching - known)
            rates[j] = step_size * cooling / (max(power[j], least_power) if relative else 1.0)
            push, squares = rates[j] * output, 0.0
            if rule == GHA:
                # x is handed on to the next unit with this one's share taken out.
                unexplained = 0.0
                for i in range(features):
                    x[i] -= output * w[j, i]
                    w[j, i] += push * x[i]
                    unexplained += x[i] * x[i]
                    squares += w[j, i] * w[j, i]
            else:
                forgetting = output if rule >= OJA else 0.0
                for i in range(features):
                    w[j, i] += push * (x[i] - forgetting * w[j, i])
                    squares += w[j, i] * w[j, i]
                for k in range(j):
                    a[j, k] += push * (y[k] - output * a[j, k])
                    squares += a[j, k] * a[j, k]
                unexplained -= output * output
            if rule == RENORMALIZED and 0 < squares < math.inf:
                for i in range(features):
                    w[j, i] /= math.sqrt(squares)
            elif not squares < LONGEST * LONGEST:
                return done
    return count
