"""A multilayer perceptron that learns by back-propagation, a batch of samples a step.

With g the batch's mean of y_i δ_j, less λ₂ w for every weight but the biases,

    v ← β v + μ g,    w ← w + v,

and then an L1 penalty moves each weight μ λ₁ toward zero, but not past it. Adam (Kingma and Ba, 2015) instead
divides a running mean of g by the root of a running mean of g². Only the weights that are `kept` move.

>>> corners = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
>>> learner = Mlp(MlpParams(hidden=(4,), step_size=0.2), corners, ["no", "yes", "yes", "no"], classify=True)
>>> learner.advance(2_000)
2000
>>> learner.predict(corners).tolist()
['no', 'yes', 'yes', 'no']
"""

import math
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners.backprop import GROUPS, PLACE, UNITS, WEIGHTS, add_products, backward, forward
from chalknet.learners.kernel import kernel
from chalknet.learners.lanes import LANES, aligned_zeros, at_least, at_most, every, load, root, store, total
from chalknet.learners.learner import Classifier, Learner, State
from chalknet.learners.network import Activation, Loss, Network, Output, shared_network
from chalknet.learners.params import Params, layer_sizes, number, option
from chalknet.learners.sampling import CYCLIC, ORDER_HELP, ORDERS, Order, normal, sample_index, substream

MOST_LAYERS, WIDEST = 8, 128
ADAM_MEMORY, ADAM_SQUARES_MEMORY, ADAM_FLOOR = 0.9, 0.999, 1e-8
LONGEST_STEP, LARGEST_WEIGHTS = 200.0, 1e5
"""For targets of unit size, a run has diverged beyond these: the length of one step, and that of w."""
_ROWS_AT_ONCE = 32

Layers = tuple[Annotated[int, Field(ge=1, le=WIDEST)], ...]


class MlpParams(Params):
    hidden: Layers = layer_sizes((8, 8), MOST_LAYERS, WIDEST, "Hidden layers", "The units in each hidden layer.")
    activation: Activation = option("tanh", "Activation", "φ of the hidden units.", names={"relu": "ReLU"})
    step_size: float = number(0.03, 0, 1e6, "Step size", "μ in the rule.", log=True, slider=(0.0001, 10))
    batch_size: int = number(
        1, 1, 1_000_000, "Batch size", "Samples a step, up to all of them; 1 is online learning.",
        log=True, slider=(1, 500),
    )  # fmt: skip
    optimizer: Literal["gradient", "adam"] = option(
        "gradient", "Optimizer", "Adam gives every weight a step size of its own.", names={"adam": "Adam"}, rare=True
    )
    momentum: float = number(0.0, 0, 0.999, "Momentum", "β: the share of the last step that is repeated.", rare=True)
    loss: Loss = option(
        "entropy", "Class loss", "What classification minimizes. Regression always uses the squared error.",
        names={"entropy": "cross-entropy"}, task="classes", rare=True,
    )  # fmt: skip
    decay: float = number(
        0.0, 0, 1e3, "L2 decay", "λ₂: adds ½λ₂Σw² to the error, biases left out.",
        log=True, slider=(1e-5, 1), rare=True,
    )  # fmt: skip
    l1: float = number(
        0.0, 0, 1e3, "L1 penalty", "λ₁: adds λ₁Σ|w| to the error, which drives weights to zero.",
        log=True, slider=(1e-5, 1), rare=True,
    )  # fmt: skip
    input_noise: float = number(
        0.0, 0, 10, "Input noise", "The size of fresh Gaussian noise on every input that is shown.",
        slider=(0, 1), rare=True,
    )  # fmt: skip
    order: Order = option("shuffled", "Order", ORDER_HELP, rare=True)
    spread: float = number(
        1.0, 0, 100, "Starting weights", "Their size, where 1 suits the layer's number of inputs.",
        log=True, slider=(0.01, 30), effect="restart", rare=True,
    )  # fmt: skip


class MlpState(State):
    weights: Floats
    """Flat, biases included; `Network.layers` gives the matrices."""
    kept: Flags
    """False holds a weight where it is: at zero, if it has been cut."""
    velocity: Floats
    squares: Floats
    """Adam's running mean of g²."""
    before: Floats
    """The weights before the last step."""
    shown: Floats
    """The inputs of the last sample, with their noise."""
    sample: int = -1
    seen: int = Field(default=0, ge=0, le=2**53)
    """Samples shown so far."""
    age: int = Field(default=0, ge=0, le=2**53)
    """Steps since the running means began."""


P = TypeVar("P", bound=MlpParams)
S = TypeVar("S", bound=MlpState)


class NetworkLearner(Classifier[P, S]):
    """With `classify`, `d` holds labels. Without, it holds a real target, or a row of them, for each sample.

    Two classes share one output and more get one each: logistic or softmax under cross-entropy, and tanh with
    targets of ±1 under the squared error. Real targets get the `output` asked for.
    """

    def __init__(
        self, params: P, x: ArrayLike, d: ArrayLike, seed: int = 0, *, classify: bool = False, output: Output = "linear"
    ) -> None:
        self.classify, self._output = classify, output
        super().__init__(params, x, d, seed)

    def expand(self, x: Floats) -> Floats:
        """What the network is fed for these inputs."""
        return x

    @cached_property
    def features(self) -> Floats:
        return np.ascontiguousarray(self.expand(self.x))

    @cached_property
    def targets(self) -> Floats:
        """A row a sample."""
        return self.targets_of(self.d)

    def targets_of(self, d: NDArray[Any]) -> Floats:
        if not self.classify:
            return np.array(d if d.ndim == 2 else d[:, None], dtype=np.float64, order="C")
        if len(self.classes) < 2:
            return np.zeros((len(d), 1))
        chosen = d[:, None] == (self.classes if len(self.classes) > 2 else self.classes[1:])
        return np.where(chosen, 1.0, 0.0 if self.params.loss == "entropy" else -1.0)

    @cached_property
    def network(self) -> Network:
        params, outputs = self.params, self.targets.shape[1]
        sizes = (self.features.shape[1], *params.hidden, outputs)
        if self.classify and params.loss == "entropy":
            return shared_network(sizes, params.activation, "logistic" if outputs == 1 else "softmax", "entropy")
        return shared_network(sizes, params.activation, "tanh" if self.classify else self._output, "squared")

    @property
    def batch_size(self) -> int:
        return max(1, min(self.params.batch_size, len(self.x)))

    def first_state(self) -> MlpState:
        count = self.network.count
        weights = self.network.random_weights(np.random.default_rng(self.seed), self.params.spread)
        return MlpState(
            weights=weights,
            kept=np.ones(count, bool),
            velocity=np.zeros(count),
            squares=np.zeros(count),
            before=weights.copy(),
            shown=np.zeros(self.features.shape[1]),
        )

    def take_steps(self, count: int) -> int:
        state, params, network, batch = self.state, self.params, self.network, self.batch_size
        adam = params.optimizer == "adam"
        plain = not (adam or params.momentum or params.decay or params.l1) and bool(state.kept.all())
        w, before = network.packed(state.weights), network.packed(state.before)
        # A plain step needs none of these, and a wide network would spend its time copying them.
        v, squares, kept = (w,) * 3 if plain else map(network.packed, (state.velocity, state.squares, state.kept))
        y, delta = aligned_zeros(2 * min(batch, _ROWS_AT_ONCE) * network.stride).reshape(2, -1)
        taken, state.sample, diverged = _learn(
            network.plan, network.stride, network.blame, self.features, self.targets, w, before, aligned_zeros(len(w)),
            v, squares, kept, y, delta, state.shown, params.step_size, params.momentum, params.decay, params.l1,
            params.input_noise, adam, plain, CYCLIC if 1 < batch == len(self.x) else ORDERS[params.order], self.seed,
            state.seen, state.age, batch, self.target_size, count,
        )  # fmt: skip
        state.weights, state.before = w[network.slots], before[network.slots]
        if not plain:
            state.velocity, state.squares = v[network.slots], squares[network.slots]
        state.seen += taken * batch
        state.age += taken
        if diverged:
            state.outcome, state.before = "diverged", state.weights.copy()
        return taken

    @cached_property
    def target_size(self) -> float:
        return float(np.abs(self.targets).max(initial=1.0))

    def scores(self, x: ArrayLike) -> Floats:
        """The output layer's sums."""
        return self.network.sums(self.state.weights, self.expand(self.inputs(x)))

    def outputs(self, x: ArrayLike) -> Floats:
        return self.network.outputs(self.state.weights, self.expand(self.inputs(x)))

    def predict(self, x: ArrayLike) -> NDArray[Any]:
        """Labels, or real values in the shape of the targets."""
        if self.classify:
            return super().predict(x)
        return self.outputs(x) if self.d.ndim == 2 else self.outputs(x)[:, 0]

    def needs(self) -> str | None:
        return super().needs() if self.classify else Learner.needs(self)

    def resume(self, earlier: Self) -> None:
        super().resume(earlier)
        state = self.state
        if earlier.network.sizes != self.network.sizes:
            # A new class changes the output layer alone, so the others keep what they have learned.
            state.weights, state.seen = self.first_state().weights, earlier.state.seen
            old = earlier.network.layers(earlier.state.weights)
            for layer, learned in zip(self.network.layers(state.weights)[:-1], old, strict=False):
                if layer.shape == learned.shape:
                    layer[:] = learned
        if earlier.params.optimizer != self.params.optimizer or earlier.state.outcome == "diverged":
            state.velocity[:] = state.squares[:] = state.age = 0
        if earlier.network != self.network or not np.array_equal(earlier.x, self.x):
            state.sample = -1

    def describe(self) -> str:
        params = self.params
        if self.state.outcome != "diverged":
            return "Learning."
        if params.step_size * params.decay > 2:
            return f"Diverged: step size × decay is above 2, so decay overshoots zero. Try {0.1 / params.decay:.2g}."
        reach = 1 + float(np.square(self.features[:2_000]).sum(axis=1).mean())
        safe = min(params.step_size / 10, 0.03, 0.5 / reach) * (1 - params.momentum)
        cause = "the inputs are too large for this step size" if reach > 1e3 else "the step size is too large"
        return f"Diverged: {cause}, so the weights blew up. Try a step size of {safe or 0.01:.1g}."

    def indices_fit(self, state: S) -> bool:
        return -1 <= state.sample < len(self.x)


class Mlp(NetworkLearner[MlpParams, MlpState]):
    def start(self) -> MlpState:
        return self.first_state()


@kernel
def _learn(
    plan: Ints, stride: int, blame: int, x: Floats, d: Floats, w: Floats, before: Floats, g: Floats, v: Floats,
    squares: Floats, kept: Floats, y: Floats, delta: Floats, shown: Floats, step_size: float, momentum: float,
    decay: float, l1: float, noise: float, adam: bool, plain: bool, order: int, seed: int, seen: int, age: int,
    batch: int, target_size: float, count: int,
) -> tuple[int, int, bool]:  # fmt: skip
    samples, features = x.shape
    outputs, noise_seed = plan[len(plan) - 2, PLACE], substream(seed, 0)
    sample, rows, step, diverged = (seen + samples - 1) % samples, 1, 0, False
    # A plain step on a small batch goes straight into the weights, with no gradient gathered first.
    direct = plain and batch <= _ROWS_AT_ONCE
    while step < count and not diverged:
        step += 1
        if step == count:
            for at in range(len(w)):
                before[at] = w[at]
        left, blamed, fed = batch, 0.0, 0.0
        while left:
            rows = left if left < _ROWS_AT_ONCE else _ROWS_AT_ONCE
            left -= rows
            for row in range(rows):
                if order == CYCLIC:
                    sample = sample + 1 if sample + 1 < samples else 0
                else:
                    sample = sample_index(order, seed, seen, samples)
                for i in range(features):
                    value = x[sample, i] + noise * normal(noise_seed, seen * features + i) if noise else x[sample, i]
                    y[np.uint64(row * stride + i)] = value
                for k in range(d.shape[1]):
                    delta[np.uint64(row * stride + outputs + k)] = d[sample, k]
                seen += 1
            forward(plan, w, y, rows, stride)
            blamed += backward(plan, w, y, delta, rows, stride, blame)
            fed += _fed(y, rows, stride, outputs)
            if not direct:
                add_products(plan, g, y, delta, rows, stride, 1 / batch)
        # This bounds the squared length of the step before it is taken, so the weights stay finite.
        # Adam moves each weight by about μ, whatever its gradient.
        push = float(len(w)) if adam and blamed * fed < 1e100 else blamed * fed / batch**2
        diverged = not step_size**2 * push < (LONGEST_STEP * target_size) ** 2
        if diverged:
            break
        if direct:
            add_products(plan, w, y, delta, rows, stride, step_size / batch)
        else:
            size = _update(plan, w, g, v, squares, kept, step_size, momentum, decay, l1, adam, plain, age + step)
            diverged = size > (LARGEST_WEIGHTS * target_size) ** 2
    for i in range(features):
        shown[i] = y[(rows - 1) * stride + i]
    return step, sample, diverged


@kernel
def _fed(y: Floats, rows: int, stride: int, outputs: int) -> float:
    """Σy² over all that feeds a weight, with 1 for the biases."""
    squares = every(0.0)
    for row in range(rows):
        at = row * stride
        while at < row * stride + outputs:
            squares += load(y, at) * load(y, at)
            at += LANES
    return total(squares) + rows


@kernel
def _update(
    plan: Ints, w: Floats, g: Floats, v: Floats, squares: Floats, kept: Floats, step_size: float, momentum: float,
    decay: float, l1: float, adam: bool, plain: bool, age: int,
) -> float:  # fmt: skip
    """Moves the weights by the gathered `g`, clears it, and returns ‖w‖²."""
    rate, size = step_size, every(0.0)
    if adam:
        # The running means start from zero, and this makes up for that.
        rate *= math.sqrt(1 - ADAM_SQUARES_MEMORY ** float(age)) / (1 - ADAM_MEMORY ** float(age))
    for layer in range(1, len(plan) - 1):
        inputs, at = plan[layer - 1, UNITS], plan[layer, WEIGHTS]
        for _ in range(plan[layer, GROUPS]):
            for i in range(inputs + 1):
                penalized = 1.0 if i < inputs else 0.0
                weights = load(w, at)
                downhill = load(g, at) - penalized * decay * weights
                if plain:
                    weights += rate * downhill
                else:
                    if adam:
                        mean = ADAM_MEMORY * load(v, at) + (1 - ADAM_MEMORY) * downhill
                        power = (
                            ADAM_SQUARES_MEMORY * load(squares, at) + (1 - ADAM_SQUARES_MEMORY) * downhill * downhill
                        )
                        store(squares, at, power)
                        weights += rate * mean / (root(power) + ADAM_FLOOR)
                    else:
                        mean = momentum * load(v, at) + rate * downhill
                        weights += mean
                    store(v, at, mean)
                    shrink = penalized * step_size * l1
                    weights = weights - at_most(at_least(weights, -shrink), shrink)
                    weights = load(kept, at) * weights + (1.0 - load(kept, at)) * load(w, at)
                store(w, at, weights)
                store(g, at, every(0.0))
                size += weights * weights
                at += LANES
    return total(size)
