"""One neuron with two inputs, whose weights are set by hand (McCulloch and Pitts, 1943).

    s = wᵀx + b,    y = g(s),    where g(s) is s, sgn(s) or tanh(Bs), and sgn(0) = +1.

A radial unit treats w as a center instead: s = ‖x − w‖, and g(s) = exp(−s²/(2σ²)).
It learns nothing. Each step feeds it the next input on a circle about the origin.

>>> Neuron(NeuronParams(activation="sign", w1=1, w2=1, bias=-1)).respond([[1, 1], [1, -1]]).tolist()
[1.0, -1.0]
"""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number, option

LAP = 180
"""Steps round the circle."""
LARGEST_WEIGHT = 100.0
FARTHEST = 2.0


class NeuronParams(Params):
    activation: Literal["linear", "sign", "tanh", "radial"] = option(
        "tanh", "Activation", "g, which turns the sum s into the output y."
    )
    gain: float = number(
        1.0, 0.01, 1e4, "Gain B", "The slope of tanh(Bs) at s = 0.",
        log=True, slider=(0.1, 100), when={"activation": ("tanh",)},
    )  # fmt: skip
    sigma: float = number(
        0.7, 0.01, 100, "Width σ", "How far from its center a radial unit responds.",
        log=True, slider=(0.1, 3), when={"activation": ("radial",)},
    )  # fmt: skip
    w1: float = number(1.2, -LARGEST_WEIGHT, LARGEST_WEIGHT, "Weight w₁", "What x₁ counts for.", slider=(-3, 3))
    w2: float = number(0.8, -LARGEST_WEIGHT, LARGEST_WEIGHT, "Weight w₂", "What x₂ counts for.", slider=(-3, 3))
    bias: float = number(
        0.7, -LARGEST_WEIGHT, LARGEST_WEIGHT, "Bias b", "Added to the sum. It slides the boundary along w.",
        slider=(-5, 5), when={"activation": ("linear", "sign", "tanh")},
    )  # fmt: skip


class NeuronState(State):
    radius: float = Field(default=1.5, ge=0, le=FARTHEST)
    first_angle: float = Field(default=-0.35, ge=-10, le=10)
    """Where on the circle the input is whenever the step is a multiple of a lap."""


class Neuron(Learner[NeuronParams, NeuronState]):
    def __init__(self, params: NeuronParams) -> None:
        super().__init__(params, np.empty((0, 2)))
        self.weights = np.array([params.w1, params.w2])

    def start(self) -> NeuronState:
        return NeuronState()

    def needs(self) -> None:
        return None

    def take_steps(self, count: int) -> int:
        return count

    def describe(self) -> str:
        return "Answering inputs from round a circle. The weights are yours to set."

    def angles(self, steps: ArrayLike) -> Floats:
        return self.state.first_angle + 2 * np.pi * (np.asarray(steps) % LAP) / LAP

    def input_at(self, angles: ArrayLike) -> Floats:
        return self.state.radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)

    @property
    def input(self) -> Floats:
        return self.input_at(self.angles(self.state.step))

    def feed(self, x1: float, x2: float) -> None:
        """Makes this the present input, and the circle the one through it."""
        self.state.radius = min(math.hypot(x1, x2), FARTHEST)
        self.state.first_angle = math.atan2(x2, x1) - 2 * math.pi * (self.state.step % LAP) / LAP

    def sums(self, x: ArrayLike) -> Floats:
        if self.params.activation == "radial":
            return np.linalg.norm(np.asarray(x) - self.weights, axis=-1)
        return np.asarray(x) @ self.weights + self.params.bias

    def activate(self, s: Floats) -> Floats:
        """g(s)."""
        match self.params.activation:
            case "linear":
                return s
            case "sign":
                return np.where(s >= 0, 1.0, -1.0)
            case "tanh":
                return np.tanh(self.params.gain * s)
            case "radial":
                return np.exp(-0.5 * (s / self.params.sigma) ** 2)

    def slope(self, s: Floats) -> Floats:
        """g′(s). That of sgn is taken to be 0 at its jump too."""
        match self.params.activation:
            case "linear":
                return np.ones_like(s)
            case "sign":
                return np.zeros_like(s)
            case "tanh":
                return self.params.gain * (1 - self.activate(s) ** 2)
            case "radial":
                return -s / self.params.sigma**2 * self.activate(s)

    def respond(self, x: ArrayLike) -> Floats:
        return self.activate(self.sums(x))
