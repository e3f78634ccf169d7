"""A feedforward network as a function of one flat vector of weights: its outputs, error and derivatives.

The error E is the mean over samples of ½ Σ (d − y)², or of the cross-entropy. A network holds no weights itself.

>>> network = Network((2, 1))
>>> w = np.array([1.0, 2.0, 0.5])
>>> network.outputs(w, [[1, 1]]).tolist(), network.gradient(w, [[1, 1]], [[3]]).tolist()
([[3.5]], [0.5, 0.5, 0.5])
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from chalknet.arrays import Flags, Floats, Ints
from chalknet.errors import InputError
from chalknet.learners import backprop
from chalknet.learners.lanes import LANES, aligned_zeros

Activation = Literal["tanh", "logistic", "relu", "linear"]
Output = Literal["linear", "tanh", "logistic", "softmax"]
Loss = Literal["entropy", "squared"]

_KINDS = {
    "linear": backprop.LINEAR, "tanh": backprop.TANH, "logistic": backprop.LOGISTIC, "relu": backprop.RELU,
    "softmax": backprop.SOFTMAX,
}  # fmt: skip
_GAINS = {"tanh": 1.0, "logistic": 2.0, "relu": 2.0**0.5, "linear": 1.0}
_CELLS_AT_ONCE = 40_000
"""Rows are taken in blocks of about this many numbers, which stay in the processor's cache."""


@dataclass(frozen=True)
class Network:
    """`sizes` counts the inputs, each hidden layer and the outputs. Cross-entropy goes with logistic or softmax."""

    sizes: tuple[int, ...]
    activation: Activation = "tanh"
    output: Output = "linear"
    loss: Loss = "squared"

    def __post_init__(self) -> None:
        if len(self.sizes) < 2 or min(self.sizes) < 1:
            raise InputError("A network needs inputs and outputs, and at least one unit in every layer.")
        if self.output not in (("logistic", "softmax") if self.loss == "entropy" else ("linear", "tanh", "logistic")):
            raise InputError(f"A {self.output} output does not go with the {self.loss} loss.")

    @cached_property
    def _ends(self) -> list[int]:
        return np.cumsum([0, *((inputs + 1) * units for inputs, units in pairwise(self.sizes))]).tolist()

    @property
    def count(self) -> int:
        """How many weights there are, biases included."""
        return self._ends[-1]

    def layers(self, w: NDArray[Any]) -> list[NDArray[Any]]:
        """Views of `w`, a matrix a layer: a row for each input, then a row of biases; a column for each unit."""
        spans = zip(pairwise(self._ends), self.sizes[1:], strict=True)
        return [w[start:end].reshape(-1, units) for (start, end), units in spans]

    @cached_property
    def is_bias(self) -> Flags:
        flags = np.zeros(self.count, bool)
        for layer in self.layers(flags):
            layer[-1] = True
        return flags

    def random_weights(self, random: Generator, spread: float = 1.0) -> Floats:
        """At a `spread` of 1, inputs of unit size give sums of about unit size in every layer."""
        w = random.uniform(-spread, spread, self.count)
        for layer in self.layers(w):
            layer *= _GAINS[self.activation] * np.sqrt(3 / (len(layer) - 1))
            layer[-1] *= 0.5
        return w + 0.0

    def outputs(self, w: Floats, x: ArrayLike) -> Floats:
        return self._columns(w, x, len(self.sizes) - 1)

    def sums(self, w: Floats, x: ArrayLike) -> Floats:
        """The outputs before their φ. The largest names the class, or for a single output the sign does."""
        return self._columns(w, x, len(self.sizes))

    def signals(self, w: Floats, x: ArrayLike) -> list[Floats]:
        """The inputs, then each layer's outputs; a row a sample."""
        return self._split(self._forward(self.packed(w), self._rows(x)))

    def deltas(self, w: Floats, x: ArrayLike, d: ArrayLike) -> list[Floats]:
        """δ = −∂E/∂(sum) for each sample's own error, in each layer after the inputs."""
        packed, rows = self.packed(w), self._rows(x)
        return self._split(self._backward(packed, self._forward(packed, rows), self._targets(d, rows), self.blame))[1:]

    def error(self, w: Floats, x: ArrayLike, d: ArrayLike) -> float:
        return float(self.errors(w, x, d).mean())

    def errors(self, w: Floats, x: ArrayLike, d: ArrayLike) -> Floats:
        """Each sample's own error."""
        y = self.outputs(w, x) if self.loss == "squared" else self.sums(w, x)
        return self.errors_of(y, self._targets(d, y))

    def errors_of(self, y: Floats, d: Floats) -> Floats:
        """The same from the outputs, or under cross-entropy from their sums, which keeps it finite."""
        if self.loss == "squared":
            return 0.5 * np.square(d - y).sum(axis=1)
        if self.output == "logistic":
            return (np.logaddexp(0, y) - d * y).sum(axis=1)
        shifted = y - y.max(axis=1, keepdims=True)
        return np.log(np.exp(shifted).sum(axis=1)) - (d * shifted).sum(axis=1)

    def gradient(self, w: Floats, x: ArrayLike, d: ArrayLike) -> Floats:
        """∂E/∂w."""
        packed, rows = self.packed(w), self._rows(x)
        targets, gathered = self._targets(d, rows), aligned_zeros(len(packed))
        for block in self._blocks(len(rows)):
            y = self._forward(packed, rows[block])
            delta = self._backward(packed, y, targets[block], self.blame)
            backprop.add_products(self.plan, gathered, y.ravel(), delta.ravel(), len(y), self.stride, -1 / len(rows))
        return gathered[self.slots]

    def gauss_newton(self, w: Floats, x: ArrayLike) -> Floats:
        """The Hessian of E without the terms that vanish at a perfect fit. It is never indefinite."""
        hessian = np.zeros((self.count, self.count))
        for signals, deltas in self._sensitivities(w, x):
            pairs = zip(signals, deltas, strict=True)
            jacobian = np.hstack([(y[:, :, None] * delta[:, None, :]).reshape(len(y), -1) for y, delta in pairs])
            hessian += jacobian.T @ jacobian
        return hessian / len(self._rows(x))

    def curvatures(self, w: Floats, x: ArrayLike) -> Floats:
        """The diagonal of `gauss_newton`, at the cost of one gradient for each output."""
        diagonal = np.zeros(self.count)
        for signals, deltas in self._sensitivities(w, x):
            for layer, y, delta in zip(self.layers(diagonal), signals, deltas, strict=True):
                layer += np.square(y).T @ np.square(delta)
        return diagonal / len(self._rows(x))

    def _sensitivities(self, w: Floats, x: ArrayLike) -> Iterator[tuple[list[Floats], list[Floats]]]:
        """Each layer's inputs with a 1 added, and its δ, once for each factor of the outputs' curvature."""
        packed, rows = self.packed(w), self._rows(x)
        for block in self._blocks(len(rows)):
            y = self._forward(packed, rows[block])
            *signals, outputs = self._split(y)
            signals = [np.column_stack([signal, np.ones(len(y))]) for signal in signals]
            for axis in np.eye(self.sizes[-1]):
                yield signals, self._split(self._backward(packed, y, self._curvature_factor(outputs, axis), -1))[1:]

    def _curvature_factor(self, y: Floats, axis: Floats) -> Floats:
        """Summed over the axes, the outer products of these make the error's curvature in the outputs' sums."""
        if self.output == "softmax":
            return np.sqrt(y @ axis)[:, None] * (axis - y)
        slope = 1 - y * y if self.output == "tanh" else y - y * y if self.output == "logistic" else np.ones_like(y)
        return axis * (np.sqrt(slope) if self.loss == "entropy" else slope)

    @cached_property
    def plan(self) -> Ints:
        """The layout that the kernels read."""
        units = np.array([*self.sizes, self.sizes[-1]])
        groups = -(-units // LANES)
        places = LANES * (np.cumsum(groups) - groups)
        weights = np.cumsum([0, 0, *(LANES * groups[1:-1] * (units[:-2] + 1))])
        kinds = ["linear", *[self.activation] * (len(self.sizes) - 2), self.output, "linear"]
        return np.column_stack([units, groups, places, weights, [_KINDS[kind] for kind in kinds]]).astype(np.int64)

    @cached_property
    def stride(self) -> int:
        """The length of a padded row of signals."""
        return LANES * int(self.plan[:, backprop.GROUPS].sum())

    @property
    def blame(self) -> int:
        """Cross-entropy cancels the outputs' slope."""
        return backprop.LINEAR if self.loss == "entropy" else _KINDS[self.output]

    @cached_property
    def slots(self) -> Ints:
        """Where each weight lies in the kernels' padded vector."""
        slots = np.empty(self.count, np.int64)
        for layer, start in zip(self.layers(slots), self.plan[1:-1, backprop.WEIGHTS], strict=True):
            group, lane = np.divmod(np.arange(layer.shape[1]), LANES)
            layer[:] = start + LANES * (group * len(layer) + np.arange(len(layer))[:, None]) + lane
        return slots

    def packed(self, w: NDArray[Any]) -> Floats:
        """With room at the end, because a column of the last layer is read eight rows at a time."""
        padded = aligned_zeros(int(self.plan[-1, backprop.WEIGHTS]) + LANES * LANES)
        padded[self.slots] = w
        return padded

    def _forward(self, packed: Floats, rows: Floats) -> Floats:
        y = np.empty((len(rows), self.stride))
        y[:, : self.sizes[0]] = rows
        backprop.forward(self.plan, packed, y.ravel(), len(rows), self.stride)
        return y

    def _backward(self, packed: Floats, y: Floats, at_outputs: Floats, blame: int) -> Floats:
        delta = np.zeros_like(y)
        delta[:, self._spans[-2]] = at_outputs
        backprop.backward(self.plan, packed, y.ravel(), delta.ravel(), len(y), self.stride, blame)
        return delta

    def _columns(self, w: Floats, x: ArrayLike, layer: int) -> Floats:
        packed, rows = self.packed(w), self._rows(x)
        columns = np.empty((len(rows), self.sizes[-1]))
        for block in self._blocks(len(rows)):
            columns[block] = self._forward(packed, rows[block])[:, self._spans[layer]]
        return columns

    @cached_property
    def _spans(self) -> list[slice]:
        return [slice(place, place + units) for units, place in self.plan[:, [backprop.UNITS, backprop.PLACE]].tolist()]

    def _split(self, padded: Floats) -> list[Floats]:
        return [padded[:, span] for span in self._spans[:-1]]

    def _blocks(self, count: int) -> list[slice]:
        size = max(32, _CELLS_AT_ONCE // self.stride)
        return [slice(start, start + size) for start in range(0, count, size)]

    def _rows(self, x: ArrayLike) -> Floats:
        rows = np.asarray(x, dtype=np.float64)
        if rows.ndim != 2 or rows.shape[1] != self.sizes[0]:
            raise InputError(f"Expected rows of {self.sizes[0]} inputs.")
        return rows

    def _targets(self, d: ArrayLike, rows: Floats) -> Floats:
        return np.asarray(d, dtype=np.float64).reshape(len(rows), self.sizes[-1])


shared_network = lru_cache(maxsize=64)(Network)
"""`Network`, without working out the same layout again after every edit."""
