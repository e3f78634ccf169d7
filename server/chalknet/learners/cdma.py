"""Receivers for one user among many who all send at once: x = Σ Aₖ bₖ sₖ + noise, with bits b and codes s.

    matched filter                  w = s
    adaptive MMSE                   LMS or RLS on e = b − wᵀx, with known bits
    minimum output energy           the least E[y²] with wᵀs = 1, which is at w = R⁻¹s/(sᵀR⁻¹s)
    (Honig, Madhow and Verdú, 1995)
    PCA, multistage Wiener          R⁻¹s within D directions, from the running mean of xxᵀ

Minimum output energy is LMS too. Write w = s − a with a ⟂ s: then a learns to predict sᵀx from the rest of x.
All but the adaptive MMSE receiver rely on s, and may be given a wrong one.

>>> receiver = Receiver(CdmaParams(method="moe"))
>>> receiver.advance(20_000)
20000
>>> receiver.best_sinr - receiver.mixture.sinr(receiver.filter) < 0.5
True
"""

import math
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.learners.adaptive_filter import AdaptiveFilter, FilterState, UpdateRule, rule_option, step_option
from chalknet.learners.kernel import lean_kernel
from chalknet.learners.lms import Adaptation, adapt
from chalknet.learners.params import Params, number, option
from chalknet.learners.reduced_rank import multistage_filters, principal_filters
from chalknet.learners.sampling import normal, random_bits, substream
from chalknet.learners.wiener_problem import Cloud, Mixture, WienerProblem

Method = Literal["matched", "mmse", "moe", "pca", "multistage"]
ADAPTIVE = ("mmse", "moe")
REDUCED = {"pca": principal_filters, "multistage": multistage_filters}
LISTEN, MMSE, MOE = range(3)
MOST_USERS = MOST_CHIPS = 64
QUIETEST, LOUDEST = -30.0, 40.0
KEPT_SAMPLES = 200.0
"""At an edit, all that was heard before it comes to count as this many samples."""

Offset = Annotated[float, Field(ge=QUIETEST - LOUDEST, le=LOUDEST - QUIETEST)]


class CdmaParams(Params):
    method: Method = option(
        "mmse", "Receiver", "Adaptive MMSE learns from known bits. The matched filter, minimum output energy, PCA "
        "and the multistage Wiener filter know only the user's code.",
        names={"matched": "matched filter", "mmse": "adaptive MMSE", "moe": "least energy", "pca": "PCA"},
        effect="restart",
    )  # fmt: skip
    rule: UpdateRule = rule_option("rls", ADAPTIVE)
    rank: int = number(
        4, 1, MOST_CHIPS, "Rank", "D: how many eigenvectors or stages; at most one a chip.",
        slider=(1, 32), when={"method": tuple(REDUCED)},
    )  # fmt: skip
    neighbor: float = number(
        20.0, QUIETEST, LOUDEST, "Neighbor, dB", "How much louder user 2 is, whose code is most like user 1's.",
        slider=(-10, 30),
    )  # fmt: skip
    users: int = number(12, 1, MOST_USERS, "Users", "How many send at once.", slider=(1, 32), effect="restart")
    snr: float = number(15.0, -20, 50, "SNR, dB", "User 1's energy a bit, over the noise in a chip.", slider=(0, 30))
    mismatch: float = number(
        0.0, 0, 80, "Code error, °", "The angle between user 1's code and the one that the receiver assumes.",
        slider=(0, 40),
    )  # fmt: skip
    others: float = number(
        3.0, QUIETEST, LOUDEST, "Others, dB", "How much louder users 3 and up are.", slider=(-10, 30), rare=True
    )
    chips: int = number(32, 2, MOST_CHIPS, "Chips", "The length of a code.", effect="restart", rare=True)
    code_set: int = number(
        0, 0, 10**6, "Code set", "Which random codes the users have. A new seed changes only their bits and the noise.",
        slider=(0, 20), effect="restart", rare=True,
    )  # fmt: skip
    step_size: float = step_option(ADAPTIVE, rare=True)
    offsets: Annotated[tuple[Offset, ...], Field(max_length=MOST_USERS)] = option(
        (), "Offsets", "Decibels added to each of users 3 and up.", hidden=True
    )


class CdmaState(FilterState):
    """The weights are w for MMSE, and a for minimum output energy."""

    products: Floats
    """I + Σ xxᵀ. The I makes it invertible from the start."""
    heard: float = Field(default=1.0, ge=1, le=2**53)
    """How many samples that sum stands for."""


class Receiver(AdaptiveFilter[CdmaParams, CdmaState]):
    @cached_property
    def codes(self) -> Floats:
        """Random rows of length 1. After user 1's, those most like it come first."""
        shape = self.params.users, self.params.chips
        signs = np.random.default_rng([self.params.code_set, 0]).choice([-1.0, 1.0], shape)
        return signs[np.argsort(-np.abs(signs @ signs[0]), kind="stable")] / math.sqrt(shape[1])

    @cached_property
    def assumed(self) -> Floats:
        """s, as the receiver believes it to be."""
        code, angle = self.codes[0], math.radians(self.params.mismatch)
        aside = np.random.default_rng([self.params.code_set, 1]).standard_normal(len(code))
        aside -= (aside @ code) * code
        return math.cos(angle) * code + math.sin(angle) * aside / np.linalg.norm(aside)

    @cached_property
    def loudness(self) -> Floats:
        """Of each user, in decibels above user 1."""
        params = self.params
        others = params.others + np.append(params.offsets, np.zeros(MOST_USERS))
        return np.clip(np.append([0, params.neighbor], others)[: params.users], QUIETEST, LOUDEST)

    @cached_property
    def mixture(self) -> Mixture:
        return Mixture(10 ** (self.loudness[:, None] / 20) * self.codes, 10 ** (-self.params.snr / 10))

    @cached_property
    def blocking(self) -> Floats:
        """Removes the part of a vector that lies along s."""
        return np.eye(self.params.chips) - np.outer(self.assumed, self.assumed)

    @cached_property
    def problem(self) -> WienerProblem:
        r, s, blocking = self.mixture.correlation, self.assumed, self.blocking
        if self.params.method == "moe":
            return WienerProblem(blocking @ r @ blocking, blocking @ r @ s, float(s @ r @ s))
        return WienerProblem(r, self.codes[0], 1.0)

    @property
    def chosen(self) -> tuple[UpdateRule, float]:
        return self.params.rule if self.params.method in ADAPTIVE else "lms", self.params.step_size

    @property
    def caution(self) -> float:
        """The error of minimum output energy holds the whole signal, so the same step shakes it far more."""
        return 0.03 if self.params.method == "moe" else 0.2

    def start(self) -> CdmaState:
        weights = np.zeros(self.params.chips) if self.params.method == "moe" else self.assumed
        return CdmaState(**self.fresh(weights), products=np.eye(len(weights)))

    def present(self, count: int) -> int:
        state, mixture = self.state, self.mixture
        sound = _receive(
            mixture.signatures, math.sqrt(mixture.noise), self.assumed, state.products, state.weights, state.errors,
            state.inverse, np.empty(1), np.empty((2, self.params.chips)),
            {"mmse": MMSE, "moe": MOE}.get(self.params.method, LISTEN), self.adaptation, substream(self.seed, 0),
            substream(self.seed, 1), state.step, count,
        )  # fmt: skip
        state.heard += sound
        return sound

    @property
    def correlation(self) -> Floats:
        """R, as estimated from the bits so far."""
        return self.state.products / self.state.heard

    @property
    def rank(self) -> int:
        return min(self.params.rank, self.params.chips)

    @property
    def filter(self) -> Floats:
        """w, scaled so that wᵀs = 1."""
        return self._filter(self.state.weights[0], self.correlation)

    @cached_property
    def limit(self) -> Floats:
        """Where `filter` is heading."""
        return self._filter(self.problem.optimum, self.mixture.correlation)

    def _filter(self, weights: Floats, correlation: Floats) -> Floats:
        method, s = self.params.method, self.assumed
        if method in REDUCED:
            w = REDUCED[method](correlation, s)[self.rank - 1]
        else:
            w = {"matched": s, "mmse": weights, "moe": s - self.blocking @ weights}[method]
        gain = abs(float(w @ (self.codes[0] if method == "mmse" else s)))
        return w / gain if gain > 1e-9 * np.linalg.norm(w) else w

    @cached_property
    def best_sinr(self) -> float:
        """No linear filter does better."""
        return self.mixture.sinr(np.linalg.solve(self.mixture.correlation, self.codes[0]))

    def expected_sinr(self) -> float | None:
        cloud = self.expected() if self.params.method in ADAPTIVE else None
        if cloud and self.params.method == "moe":
            cloud = Cloud(self.assumed - cloud.mean, cloud.spread)
        return self.mixture.sinr(cloud) if cloud else None

    def wake(self) -> None:
        super().wake()
        state = self.state
        kept = min(state.heard, KEPT_SAMPLES)
        state.products, state.heard = state.products * (kept / state.heard), kept

    def describe(self) -> str:
        if self.state.outcome == "diverged":
            return self.why_it_diverged()
        return {
            "matched": "The matched filter learns nothing.",
            "mmse": "Learning from known bits.",
            "moe": "Lowering the output's energy, without seeing any bit.",
        }.get(self.params.method, "Estimating R, without seeing any bit.")

    def indices_fit(self, state: CdmaState) -> bool:
        return bool(np.diag(state.products).min() > 1e-12) and super().indices_fit(state)


@lean_kernel
def _receive(
    signatures: Floats, noise: float, s: Floats, products: Floats, w: Floats, e: Floats, p: Floats, d: Floats,
    scratch: Floats, method: int, rule: Adaptation, bit_seed: int, noise_seed: int, first_step: int, count: int,
) -> int:  # fmt: skip
    x, gain, chips = scratch[0], scratch[1], len(s)
    for step in range(first_step, first_step + count):
        for i in range(chips):
            x[i] = noise * normal(noise_seed, step * chips + i)
        bits = random_bits(bit_seed, step)
        for user in range(len(signatures)):
            bit = 1.0 if (bits >> np.uint64(user)) & np.uint64(1) else -1.0
            d[0] = d[0] if user else bit
            for i in range(chips):
                x[i] += bit * signatures[user, i]
        for i in range(chips):
            factor = x[i]
            for j in range(chips):
                products[i, j] += factor * x[j]
        if method == MOE:
            d[0] = 0.0
            for i in range(chips):
                d[0] += s[i] * x[i]
            for i in range(chips):
                x[i] -= d[0] * s[i]
        if method != LISTEN and not adapt(x, d, w, e, p, gain, rule):
            return step - first_step
    return count
