"""An antenna array that learns where to listen (Widrow, Mantey, Griffiths and Goode, 1967).

A wave from the angle θ reaches each element with its own phase, a(θ). The array hears x = Σ Aₖ bₖ a(θₖ) + noise
and puts out y = wᴴx. With a pilot, a stretch of symbols d that the receiver knows, complex LMS is

    e = d − y,      w ← w + μ e* x

That is two steps of real LMS, on the real and the imaginary part of e. Their inputs, x and −jx, are at
right angles, so neither step disturbs the other.

>>> array = Beamformer(ArrayParams())
>>> array.advance(3_000)
3000
>>> array.mixture.sinr(array.problem.optimum) - array.mixture.sinr(array.filter) < 1
True
"""

import math
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.learners.adaptive_filter import AdaptiveFilter, FilterState, UpdateRule, rule_option, step_option
from chalknet.learners.kernel import lean_kernel
from chalknet.learners.lms import Adaptation, adapt
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import normal, substream, uniform
from chalknet.learners.wiener_problem import Mixture, Signal, WienerProblem

MOST_TRANSMITTERS = 8
Seeds = tuple[int, int]
"""Of the symbols, and of the noise."""
Angle = Annotated[float, Field(ge=-180, le=180)]


class ArrayParams(Params):
    method: Literal["pilot", "ica"] = option(
        "pilot", "Method", "Learn from symbols that the receiver knows, or blindly from independence.",
        names={"pilot": "pilot", "ica": "blind ICA"}, effect="restart",
    )  # fmt: skip
    rule: UpdateRule = rule_option("lms", ("pilot",))
    layout: Literal["line", "ring"] = option("line", "Layout", "How the elements are placed.", effect="restart")
    elements: int = number(8, 2, 16, "Elements", "M elements can place M − 1 nulls.", effect="restart")
    jamming: float = number(
        10.0, -30, 40, "Jammers, dB", "How much louder each jammer is than the wanted transmitter.", slider=(-10, 30)
    )
    snr: float = number(8.0, -20, 40, "SNR, dB", "The wanted signal over the noise, at one element.", slider=(-5, 25))
    symbols: Literal["qpsk", "gaussian"] = option(
        "qpsk", "Symbols", "What every transmitter sends: one of four phases, or Gaussian noise.",
        names={"qpsk": "4 phases", "gaussian": "Gaussian"},
    )  # fmt: skip
    step_size: float = step_option(("pilot",), rare=True)
    spacing: float = number(
        0.5, 0.05, 2, "Spacing", "Between neighboring elements, in wavelengths. Above 0.5, the beam has twins.",
        rare=True,
    )  # fmt: skip
    angles: Annotated[tuple[Angle, ...], Field(min_length=1, max_length=MOST_TRANSMITTERS)] = option(
        (15.0, -40.0, 50.0, -12.0), "Angles", "Degrees clockwise from the top: the wanted transmitter, then up to "
        "seven jammers.", rare=True,
    )  # fmt: skip
    snapshots: int = number(
        2_000, 50, 10_000, "Snapshots", "How many samples ICA learns from.",
        log=True, rare=True, when={"method": ("ica",)},
    )  # fmt: skip


def directions(degrees: ArrayLike) -> Floats:
    """Rows of length 1, clockwise from the top."""
    angles = np.radians(degrees)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1)


def element_places(params: ArrayParams) -> Floats:
    """In wavelengths."""
    count = params.elements
    if params.layout == "ring":
        return directions(np.arange(count) * 360 / count) * params.spacing / (2 * math.sin(math.pi / count))
    return np.outer(np.arange(count) - (count - 1) / 2, [params.spacing, 0])


def steering(params: ArrayParams, degrees: ArrayLike) -> Signal:
    """a(θ), a row an angle."""
    return np.exp(2j * np.pi * (directions(degrees) @ element_places(params).T))


def arrivals(params: ArrayParams) -> Mixture:
    amplitudes = np.where(np.arange(len(params.angles)), 10 ** (params.jamming / 20), 1.0)
    return Mixture(amplitudes[:, None] * steering(params, params.angles), 10 ** (-params.snr / 10))


def _seeds(seed: int) -> Seeds:
    return substream(seed, 0), substream(seed, 1)


def record(params: ArrayParams, seed: int, count: int) -> tuple[Signal, Signal]:
    """`count` snapshots x, and the wanted transmitter's symbol in each."""
    x, d, mixture = np.empty((count, 2 * params.elements)), np.empty((count, 2)), arrivals(params)
    _listen(mixture.signatures.view(float), mixture.noise, params.symbols == "gaussian", _seeds(seed), 0, x, d)
    return x.view(complex), d.view(complex)[:, 0]


class Beamformer(AdaptiveFilter[ArrayParams, FilterState]):
    """The weights hold the real and the imaginary part for each element in turn."""

    @cached_property
    def mixture(self) -> Mixture:
        return arrivals(self.params)

    @cached_property
    def problem(self) -> WienerProblem:
        return WienerProblem(self.mixture.correlation, self.mixture.signatures[0], 1.0)

    @property
    def chosen(self) -> tuple[UpdateRule, float]:
        return self.params.rule, self.params.step_size

    def start(self) -> FilterState:
        """One element alone hears all directions alike. It starts faint, since LMS is slow to unlearn."""
        return FilterState(**self.fresh(0.02 * np.eye(2 * self.params.elements)[0]))

    def as_signal(self, weights: Floats) -> Signal:
        return weights.view(complex)

    @property
    def filter(self) -> Signal:
        return self.as_signal(self.state.weights[0])

    def present(self, count: int) -> int:
        state, mixture = self.state, self.mixture
        inputs = len(state.origin)
        return _steer(
            mixture.signatures.view(float), mixture.noise, self.params.symbols == "gaussian", _seeds(self.seed),
            np.empty((1, inputs)), np.empty((1, 2)), np.empty(1), state.weights, state.errors, state.inverse,
            np.empty(inputs), self.adaptation, state.step, count,
        )  # fmt: skip

    def describe(self) -> str:
        return self.why_it_diverged() if self.state.outcome == "diverged" else "Learning from the pilot."


@lean_kernel
def _listen(signatures: Floats, noise: float, gaussian: bool, seeds: Seeds, first: int, x: Floats, d: Floats) -> None:
    """Fills each row of `x` with a snapshot, and of `d` with the wanted symbol."""
    senders, inputs = signatures.shape
    symbol_seed, noise_seed = seeds
    half, deviation = math.sqrt(0.5), math.sqrt(noise / 2)
    for row in range(len(x)):
        for i in range(inputs):
            x[row, i] = deviation * normal(noise_seed, (first + row) * inputs + i)
        for sender in range(senders):
            counter = 2 * ((first + row) * MOST_TRANSMITTERS + sender)
            if gaussian:
                real, imaginary = half * normal(symbol_seed, counter), half * normal(symbol_seed, counter + 1)
            else:
                real = math.copysign(half, uniform(symbol_seed, counter) - 0.5)
                imaginary = math.copysign(half, uniform(symbol_seed, counter + 1) - 0.5)
            if sender == 0:
                d[row, 0], d[row, 1] = real, imaginary
            for i in range(0, inputs, 2):
                x[row, i] += real * signatures[sender, i] - imaginary * signatures[sender, i + 1]
                x[row, i + 1] += real * signatures[sender, i + 1] + imaginary * signatures[sender, i]


@lean_kernel
def _steer(
    signatures: Floats, noise: float, gaussian: bool, seeds: Seeds, snapshot: Floats, pilot: Floats, d: Floats,
    w: Floats, e: Floats, p: Floats, gain: Floats, rule: Adaptation, first_step: int, count: int,
) -> int:  # fmt: skip
    x = snapshot[0]
    for step in range(first_step, first_step + count):
        _listen(signatures, noise, gaussian, seeds, step, snapshot, pilot)
        for part in range(2):
            d[0] = pilot[0, part]
            if not adapt(x, d, w, e, p, gain, rule):
                return step - first_step
            for i in range(0, len(x), 2):
                x[i], x[i + 1] = x[i + 1], -x[i]
    return count
