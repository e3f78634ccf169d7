"""One hidden layer approximates any continuous curve on an interval (Cybenko, 1989; Hornik, 1991).

    f(x) = b + Σ v_j φ(w_j x + b_j)

The construction cuts the interval into H cells of width h. Unit j switches on in the middle of cell j, and
its weight v_j is how much the curve g rises across that cell. If g is nowhere steeper than L, then threshold
units leave |f − g| ≤ L h / 2. Backprop instead starts from random weights, and promises nothing.

>>> learner = Approximator(ApproximatorParams(units=2, activation="threshold"), [[0], [1]], [0, 1])
>>> learner.advance(10)
2
>>> learner.predict([[0.1], [0.5], [0.9]]).tolist(), learner.bound(2)
([0.0, 0.5, 1.0], 0.25)
"""

import math
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.learners.learner import Learner, State
from chalknet.learners.mlp import WIDEST, Mlp, MlpParams, MlpState
from chalknet.learners.params import Params, number, option

MOST_KNOTS = 400
_BATCH = 100


class ApproximatorParams(Params):
    units: int = number(12, 1, WIDEST, "Hidden units", "H: how many curves are summed.", log=True)
    activation: Literal["sigmoid", "threshold", "relu"] = option(
        "sigmoid", "Activation", "φ of the hidden units.", names={"relu": "ReLU"}
    )
    method: Literal["construct", "backprop"] = option(
        "construct", "Method", "Construct places one unit a step, as the proof does. Backprop trains them all.",
        effect="restart",
    )  # fmt: skip
    steepness: float = number(
        6.0, 0.1, 1e3, "Steepness", "w times a cell's width. A very steep sigmoid is a threshold.",
        log=True, slider=(1, 100), when={"method": ("construct",), "activation": ("sigmoid",)},
    )  # fmt: skip
    step_size: float = number(
        0.05, 0, 1e3, "Step size", "μ of Adam, which takes up to 100 points a step.",
        log=True, slider=(0.001, 1), when={"method": ("backprop",)},
    )  # fmt: skip


class ApproximatorState(State):
    network: MlpState
    """Its weights are each w_j, each b_j, each v_j, and b."""
    placed: int = Field(default=0, ge=0)
    """How many units the construction has put in."""


class Approximator(Learner[ApproximatorParams, ApproximatorState]):
    def start(self) -> ApproximatorState:
        if self.x.shape[1] != 1:
            raise InputError("A curve has one input.")
        network = self._backprop.start()
        if self.constructs:
            network.weights = self.construction(self.params.units, 0)
        return ApproximatorState(network=network)

    @property
    def constructs(self) -> bool:
        return self.params.method == "construct"

    @cached_property
    def _backprop(self) -> Mlp:
        params = MlpParams(
            hidden=(self.params.units,),
            activation="relu" if self.params.activation == "relu" else "logistic",
            optimizer="adam",
            step_size=self.params.step_size,
            batch_size=_BATCH,
        )
        return Mlp(params, self.x, self.d, self.seed)

    @cached_property
    def curve(self) -> tuple[Floats, Floats]:
        """The corners of g, which joins the points. Those at one x are averaged, and so are neighbors if many."""
        if not len(self.x):
            return np.zeros(1), np.zeros(1)
        x = self.x[:, 0]
        distinct, group = np.unique(x, return_inverse=True)
        if len(distinct) <= MOST_KNOTS:
            return distinct, np.bincount(group, self.d) / np.bincount(group)
        group = group * MOST_KNOTS // len(distinct)
        return np.bincount(group, x) / np.bincount(group), np.bincount(group, self.d) / np.bincount(group)

    @property
    def span(self) -> float:
        return float(np.ptp(self.curve[0]))

    @cached_property
    def steepest(self) -> float:
        """L, the Lipschitz constant of g."""
        x, d = self.curve
        return float((np.abs(np.diff(d)) / np.maximum(np.diff(x), 1e-100)).max(initial=0))

    def construction(self, units: int, placed: int) -> Floats:
        """The weights once the first `placed` of that many `units` are in."""
        x, d = self.curve
        edges, width = np.linspace(x[0], x[-1], units + 1), max(self.span / units, 1e-100) if self.span else 1.0
        rises = np.diff(np.interp(edges, x, d))
        if self.params.activation == "relu":
            # A hinge at the start of each cell changes the slope.
            gain, centers, heights = 1 / width, edges[:-1], np.diff(rises, prepend=0.0)
        else:
            gain = self.params.steepness / width if self.params.activation == "sigmoid" else 1.0
            centers, heights = (edges[:-1] + edges[1:]) / 2, rises
        heights[placed:] = 0
        return np.concatenate([np.full(units, gain), -gain * centers, heights, d[:1]])

    def bound(self, units: int) -> float:
        """What the construction guarantees of |f − g| on the interval."""
        # A sigmoid is a threshold whose place is logistically distributed, 2 ln 2 / w from its center on average.
        blur = 2 * math.log(2) / self.params.steepness if self.params.activation == "sigmoid" else 0.0
        return self.steepest * self.span / units * (0.5 + blur)

    def take_steps(self, count: int) -> int:
        state, units = self.state, self.params.units
        if not self.constructs:
            self._backprop.state = state.network
            taken = self._backprop.advance(count)
            state.outcome = state.network.outcome
            return taken
        taken = max(1, min(count, units - state.placed))
        state.placed = min(state.placed + taken, units)
        state.network.weights = self.construction(units, state.placed)
        if state.placed == units:
            state.outcome = "converged"
        return taken

    def terms(self, x: Floats, weights: Floats) -> Floats:
        """v_j φ(w_j x + b_j): a row for each unit, and a column for each value of x."""
        w, b, v = weights[:-1].reshape(3, -1, 1)
        s = w * x + b
        if self.params.activation == "sigmoid":
            return v * (0.5 + 0.5 * np.tanh(0.5 * s))
        return v * (np.maximum(s, 0) if self.params.activation == "relu" else s >= 0)

    def values(self, x: Floats, weights: Floats) -> Floats:
        parts = np.array_split(x, len(x) // 2_000 + 1)
        return weights[-1] + np.concatenate([self.terms(part, weights).sum(axis=0) for part in parts])

    def predict(self, x: ArrayLike) -> Floats:
        return self.values(self.inputs(x)[:, 0], self.state.network.weights)

    def worst(self, weights: Floats) -> tuple[float, float]:
        """Where f is furthest from g, and f − g there. It is sought at g's corners, and beside each cell's middle."""
        x, d = self.curve
        marks = np.linspace(x[0], x[-1], 2 * (len(weights) // 3) + 1)
        nudge = 1e-10 * self.span
        probes = np.concatenate([x, marks[::2], marks[1::2] - nudge, marks[1::2] + nudge, np.linspace(x[0], x[-1], 97)])
        errors = self.values(probes, weights) - np.interp(probes, x, d)
        place = np.abs(errors).argmax()
        return float(probes[place]), float(errors[place])

    def needs(self) -> str | None:
        if not len(self.x):
            return "Drag across the stage to sketch a curve."
        if not self.constructs and self.params.activation == "threshold":
            return "A threshold has no slope for backprop to follow. Choose sigmoid or ReLU units."
        return None

    def resume(self, earlier: Self) -> None:
        super().resume(earlier)
        units = self.params.units
        complete = earlier.state.placed == earlier.params.units
        self.state.placed = units if complete else min(earlier.state.placed, units)
        self.state.network.sample = -1
        self.wake()

    def wake(self) -> None:
        super().wake()
        self.state.network.outcome = "running"
        if self.constructs:
            self.state.network.weights = self.construction(self.params.units, self.state.placed)

    def describe(self) -> str:
        if self.state.outcome == "diverged":
            return "Diverged: the step size is too large, so the weights blew up. Try a step size of 0.05."
        if not self.constructs:
            return "Backprop is moving every unit at once."
        return "Every unit is in place." if self.state.outcome == "converged" else "Adding one unit at a time."

    def indices_fit(self, state: ApproximatorState) -> bool:
        return state.placed <= self.params.units and self._backprop.indices_fit(state.network)
