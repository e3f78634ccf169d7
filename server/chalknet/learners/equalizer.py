"""Equalizers undo a channel's echoes. Each is LMS, w ← w + μ e x, with its own inputs and its own error.

    linear MMSE (Lucky, 1966)                y = wᵀx             e = s − y
    decision feedback (Austin, 1967)         y = wᵀx + bᵀŝ       e = s − y, where ŝ holds the past decisions
    constant modulus (Godard, 1980)          y = wᵀx             e = y (E[s⁴] − y²)
    kurtosis (Shalvi and Weinstein, 1990)    y = wᵀx             e = y (m₄/m₂ − y²) + y (1 − m₂)

When the known symbols run out, decisions stand in for them, both in e and in ŝ. The last two rules are
blind: they never see a symbol s. The kurtosis rule descends m₄/m₂², from running means of y⁴ and y², and
holds the power at 1; it suits symbols that are flatter than a Gaussian.
Zero-forcing feedback learns nothing. It knows the channel, and subtracts the echo of each past decision.

>>> equalizer = Equalizer(EqualizerParams(method="modulus", channel=(1, 0.5)))
>>> equalizer.advance(10_000)
10000
>>> equalizer.interference < 0.01
True
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, get_args

import numpy as np
from pydantic import Field

from chalknet.arrays import Floats, Ints
from chalknet.learners.adaptive_filter import AdaptiveFilter, FilterState, UpdateRule, rule_option, step_option
from chalknet.learners.channel import LEVELS, MOST_ECHOES, Symbols, fourth_moment
from chalknet.learners.kernel import lean_kernel
from chalknet.learners.lms import Adaptation, adapt
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import normal, substream, uniform
from chalknet.learners.wiener_problem import WienerProblem

Method = Literal["linear", "feedback", "zero_forcing", "modulus", "kurtosis"]
LINEAR, FEEDBACK, FIXED, MODULUS, KURTOSIS = range(5)
TRAINED, BLIND, FEEDING_BACK = ("linear", "feedback"), ("modulus", "kurtosis"), ("feedback", "zero_forcing")
LARGEST_TAP = 2.0
RECENT = 120
LONGEST_BURST = 8
MOMENT_RATE = 0.005
LARGEST_GAUSSIAN = 5.0

Tap = Annotated[float, Field(ge=-LARGEST_TAP, le=LARGEST_TAP)]


class EqualizerParams(Params):
    method: Method = option(
        "linear", "Method", "Linear MMSE and decision feedback learn from known symbols. Zero-forcing feedback is "
        "told the channel. Constant modulus and kurtosis are blind.", effect="restart",
        names={"linear": "linear MMSE", "feedback": "feedback", "zero_forcing": "zero forcing",
               "modulus": "blind modulus", "kurtosis": "blind kurtosis"},
    )  # fmt: skip
    symbols: Symbols = option(
        "binary", "Symbols", "What is sent.", names={"four": "4 levels", "gaussian": "Gaussian"}, effect="restart"
    )
    noise: float = number(0.06, 1e-3, 10, "Noise", "σ, beside symbols of power 1.", log=True, slider=(0.01, 1))
    rule: UpdateRule = rule_option("lms", TRAINED)
    step_size: float = step_option(TRAINED + BLIND)
    taps: int = number(
        11, 1, 64, "Taps", "How many received samples the equalizer weighs.",
        slider=(1, 31), effect="restart", when={"method": TRAINED + BLIND},
    )  # fmt: skip
    channel: Annotated[tuple[Tap, ...], Field(max_length=MOST_ECHOES)] = option(
        (0.25, 1.0, 0.45, 0.4), "Channel", "Up to six taps h, each between −2 and 2.", rare=True
    )
    feedback_taps: int = number(
        MOST_ECHOES - 1, 1, 16, "Feedback taps", "How many past decisions are fed back.",
        effect="restart", rare=True, when={"method": FEEDING_BACK},
    )  # fmt: skip
    training: int = number(
        1_000, 0, 10**9, "Known symbols", "After this many, the equalizer trusts its own decisions. An edit sends "
        "them again.", log=True, slider=(10, 10_000), zero="all", rare=True, when={"method": TRAINED},
    )  # fmt: skip


class EqualizerState(FilterState):
    sent: Floats
    """The latest symbols, newest first."""
    inputs: Floats
    """The latest received samples, then the latest decisions."""
    moments: Floats
    """m₂ and m₄."""
    recent: Floats
    """Rows of (s, y, decision), at the step's number modulo their count."""
    tally: Ints
    """Since the latest edit: wrong decisions, and how many of the latest were wrong in a row."""
    bursts: Ints
    """How many runs of 1, 2, 3… wrong decisions have ended. The last counts any longer ones too."""


class Link(NamedTuple):
    """The constants of a run, as the kernel takes them."""

    method: int
    taps: int
    delay: int
    noise: float
    modulus: float
    trust_from: int
    symbol_seed: int
    noise_seed: int


@dataclass(frozen=True)
class Trial:
    """Fresh symbols sent through the equalizer as it stands, with learning switched off."""

    sent: Floats
    outputs: Floats
    decisions: Floats

    @property
    def mse(self) -> float:
        return float(np.square(self.sent - self.outputs).mean())

    @property
    def error_rate(self) -> float:
        return float((self.sent != self.decisions).mean())


class Equalizer(AdaptiveFilter[EqualizerParams, EqualizerState]):
    @cached_property
    def channel(self) -> Floats:
        return np.append(self.params.channel, np.zeros(MOST_ECHOES - len(self.params.channel)))

    @property
    def levels(self) -> Floats:
        return LEVELS[self.params.symbols]

    @property
    def blind(self) -> bool:
        return self.params.method in BLIND

    @property
    def taps(self) -> int:
        return 1 if self.params.method == "zero_forcing" else self.params.taps

    @property
    def feedback_taps(self) -> int:
        return self.params.feedback_taps if self.params.method in FEEDING_BACK else 0

    @cached_property
    def cursor(self) -> int:
        """The channel's tap that carries the symbol: the largest, or for feedback the first that is not faint."""
        sizes = np.abs(self.channel)
        return int((sizes >= 0.3 * sizes.max()).argmax() if self.feedback_taps else sizes.argmax())

    @property
    def center(self) -> int:
        """The equalizer's tap that carries it. Feedback removes what follows, so there every tap looks ahead."""
        return self.taps - 1 if self.feedback_taps else self.taps // 2

    @property
    def delay(self) -> int:
        return self.center + self.cursor

    @cached_property
    def paths(self) -> Floats:
        """How much of each symbol s(k − j) is in each input, if past decisions are right."""
        taps, fed = self.taps, np.arange(self.feedback_taps)
        paths = np.zeros((taps + len(fed), taps + MOST_ECHOES + len(fed)))
        for tap in range(taps):
            paths[tap, tap : tap + MOST_ECHOES] = self.channel
        paths[taps + fed, self.delay + 1 + fed] = 1
        return paths

    @cached_property
    def problem(self) -> WienerProblem:
        noise = self.params.noise**2 * (np.arange(len(self.paths)) < self.taps)
        return WienerProblem(self.paths @ self.paths.T + np.diag(noise), self.paths[:, self.delay], 1.0)

    @property
    def chosen(self) -> tuple[UpdateRule, float]:
        return self.params.rule if self.params.method in TRAINED else "lms", self.params.step_size

    @property
    def caution(self) -> float:
        """A blind error is far noisier, and unless the symbols are binary it never falls to 0."""
        return (0.025 if self.params.symbols == "binary" else 0.004) if self.blind else 0.1

    def start(self) -> EqualizerState:
        weights, carrier = np.zeros(len(self.paths)), self.channel[self.cursor]
        if self.params.method != "zero_forcing":
            # It begins as a plain gain control, which lets every echo through.
            weights[self.center] = np.copysign(1, carrier) / np.hypot(np.linalg.norm(self.channel), self.params.noise)
        elif not self.needs():
            echoes = self.channel[self.cursor + 1 :][: self.feedback_taps]
            weights[: 1 + len(echoes)] = np.append(1, -echoes) / carrier
        return EqualizerState(
            **self.fresh(weights),
            sent=np.zeros(self.paths.shape[1]),
            inputs=np.zeros(len(weights)),
            moments=np.array([1.0, 2.0]),
            recent=np.zeros((RECENT, 3)),
            tally=np.zeros(2, np.int64),
            bursts=np.zeros(LONGEST_BURST, np.int64),
        )

    def needs(self) -> str | None:
        return None if np.abs(self.channel).max() >= 0.01 else "Drag a tap of the channel away from zero."

    def present(self, count: int) -> int:
        state, method = self.state, get_args(Method).index(self.params.method)
        return self._run(state, method, self.delay, state.step - state.since + self.known, 0, state.step, count)

    @property
    def known(self) -> int:
        """How many symbols are known after each edit. Gaussian ones cannot be decided, so training never ends."""
        if self.params.method not in TRAINED:
            return 0
        return self.params.training if self.params.training and len(self.levels) else 2**60

    def trial(self, count: int) -> Trial:
        """Always the same symbols and noise, so that only the weights change the result."""
        delay, sign = self.alignment
        filling = len(self.state.sent)
        blank = {name: np.zeros_like(array) for name, array in self.state.arrays()}
        state = self.state.model_copy(
            update={**blank, "weights": sign * self.state.weights, "recent": np.empty((filling + count, 3))}
        )
        self._run(state, FIXED, delay, 0, 2, 0, filling + count)
        return Trial(*state.recent[filling:].T)

    def _run(
        self, state: EqualizerState, method: int, delay: int, trust_from: int, stream: int, first: int, count: int
    ) -> int:
        seeds = substream(self.seed, stream), substream(self.seed, stream + 1)
        link = Link(method, self.taps, delay, float(self.params.noise), fourth_moment(self.levels), trust_from, *seeds)
        return _equalize(
            self.channel, self.levels, state.sent, state.inputs, state.weights, state.errors, state.inverse,
            state.moments, state.recent, state.tally, state.bursts, np.empty(1), np.empty(len(state.inputs)),
            link, self.adaptation, first, count,
        )  # fmt: skip

    @property
    def response(self) -> Floats:
        """The channel and the equalizer together: how much of each s(k − j) is in y."""
        return self.state.weights[0] @ self.paths

    @property
    def alignment(self) -> tuple[int, float]:
        """The delay and the sign with which y stands for s. A blind rule is free to settle on any."""
        if not self.blind:
            return self.delay, 1.0
        response = self.response
        peak = int(np.abs(response).argmax())
        return peak, -1.0 if response[peak] < 0 else 1.0

    @property
    def interference(self) -> float:
        """The power of all other symbols in y, over that of the wanted one."""
        powers = np.square(self.response)
        wanted = powers[self.alignment[0]]
        return float((powers.sum() - wanted) / max(wanted, 1e-12))

    @property
    def best(self) -> tuple[Floats, float]:
        """The Wiener weights for the present alignment, and their E[e²]."""
        delay, sign = self.alignment
        weights = self.problem.solve(self.paths[:, delay])
        return sign * weights, max(1 - float(weights @ self.paths[:, delay]), 0.0)

    @cached_property
    def least_linear_error(self) -> float:
        """What a linear equalizer with as many taps could reach, with no feedback."""
        return Equalizer(self.params.model_copy(update={"method": "linear"})).best[1]

    def spoil_decision(self) -> None:
        """Turn over the latest decision, as a spike of noise might."""
        state = self.state
        state.inputs[self.taps : self.taps + 1] *= -1
        state.recent[(state.step - 1) % RECENT, 1:] *= -1

    def wake(self) -> None:
        if self.params.method == "zero_forcing":
            self.state.weights = self.start().weights
        super().wake()
        self.state.tally[:], self.state.bursts[:] = 0, 0

    def describe(self) -> str:
        if self.state.outcome == "diverged":
            return self.why_it_diverged()
        if self.params.method == "zero_forcing":
            return "Subtracting the echoes of its own decisions."
        if self.blind:
            return "Learning without seeing any symbol."
        trusting = self.state.since >= self.known
        return "Learning from its own decisions." if trusting else "Learning from known symbols."

    def indices_fit(self, state: EqualizerState) -> bool:
        counts = np.append(state.tally, state.bursts)
        return super().indices_fit(state) and bool(counts.min() >= 0 and counts.max() <= state.since)


@lean_kernel
def _push(line: Floats, value: float) -> None:
    for i in range(len(line)):
        line[i], value = value, line[i]


@lean_kernel
def _decide(y: float, levels: Floats) -> float:
    """The nearest level. A Gaussian symbol has none, so y stands, within bounds that keep feedback finite."""
    nearest = levels[0] if len(levels) else min(max(y, -LARGEST_GAUSSIAN), LARGEST_GAUSSIAN)
    for i in range(1, len(levels)):
        nearest = levels[i] if 2.0 * y > levels[i - 1] + levels[i] else nearest
    return nearest


@lean_kernel
def _equalize(
    h: Floats, levels: Floats, sent: Floats, x: Floats, w: Floats, e: Floats, p: Floats, moments: Floats,
    recent: Floats, tally: Ints, bursts: Ints, d: Floats, gain: Floats, link: Link, rule: Adaptation,
    first_step: int, count: int,
) -> int:  # fmt: skip
    for step in range(first_step, first_step + count):
        if len(levels):
            symbol = levels[int(uniform(link.symbol_seed, step) * len(levels))]
        else:
            symbol = normal(link.symbol_seed, step)
        _push(sent, symbol)
        received = link.noise * normal(link.noise_seed, step)
        for j in range(len(h)):
            received += h[j] * sent[j]
        _push(x[: link.taps], received)
        y = 0.0
        for i in range(len(x)):
            y += w[0, i] * x[i]
        s, decision = sent[link.delay], _decide(y, levels)
        trusted = s if step < link.trust_from else decision
        row = step % len(recent)
        recent[row, 0], recent[row, 1], recent[row, 2] = s, y, decision

        if link.method == MODULUS:
            d[0] = y + y * (link.modulus - y * y)
        elif link.method == KURTOSIS:
            d[0] = y + y * (moments[1] / max(moments[0], 1e-12) - y * y) + y * (1.0 - moments[0])
            moments[0] += MOMENT_RATE * (min(y * y, 100.0) - moments[0])
            moments[1] += MOMENT_RATE * (min(y * y, 100.0) ** 2 - moments[1])
        else:
            d[0] = trusted
        if link.method != FIXED and not adapt(x, d, w, e, p, gain, rule):
            return step - first_step

        # Until the first symbol has come through, there is nothing to decide.
        _push(x[link.taps :], trusted if step >= link.delay else 0.0)
        if decision != s and step >= link.delay:
            tally[0] += 1
            tally[1] += 1
        elif tally[1]:
            bursts[min(tally[1], len(bursts)) - 1] += 1
            tally[1] = 0
    return count
