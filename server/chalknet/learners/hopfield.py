"""Hopfield's associative memory (1982): N neurons of ±1, each joined to every other by a symmetric weight.

    store     wᵢⱼ = (1/N) Σ ξᵢ ξⱼ over the memories ξ, and wᵢᵢ = 0
    recall    one neuron at a time, sᵢ ← sgn(hᵢ), where hᵢ = Σ wᵢⱼ sⱼ
    energy    E = −½ Σ wᵢⱼ sᵢ sⱼ, which a flip lowers by 2|hᵢ|, so recall must stop

The projection rule (Personnaz, Guyon and Dreyfus, 1985) stores W = Ξ⁺Ξ instead, which allows for memories that
are alike.

>>> network = Hopfield(HopfieldParams(), [[1, 1, 1, -1, -1, -1]], cue=[1, -1, 1, -1, -1, -1])
>>> _ = network.advance(100)
>>> network.state.neurons.tolist(), network.energy
([1.0, 1.0, 1.0, -1.0, -1.0, -1.0], -2.5)
"""

from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats, Singles
from chalknet.errors import InputError
from chalknet.learners.kernel import kernel
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import SHUFFLED, sample_index

_TIE = 1e-6
"""A neuron whose input is no further from zero stays as it is."""


class HopfieldParams(Params):
    rule: Literal["hebb", "projection"] = option(
        "hebb", "Rule", "Hebb's rule adds the memories up. Projection first takes out what they have in common.",
        effect="restart", names={"hebb": "Hebb"},
    )  # fmt: skip
    damage: float = number(0.0, 0, 1, "Damage", "The share of the connections that are cut.", effect="restart")


class HopfieldState(State):
    neurons: Floats
    fields: Floats
    """N·h for each neuron, kept up to date so that only a flip costs anything."""
    flips: int = Field(default=0, ge=0)
    neuron: int = -1
    """The one that was asked last."""
    flipped: bool = False


@kernel
def descend(
    weights: Singles, neurons: Floats, fields: Floats, seed: int, first: int, count: int
) -> tuple[int, int, int, bool, bool]:
    """Returns the steps taken, the flips, the last neuron, whether it flipped, and whether all are at rest."""
    size = len(neurons)
    unstable = 0
    for j in range(size):
        unstable += neurons[j] * fields[j] < -_TIE
    flips, i, flipped = 0, 0, False
    for step in range(count):
        i = sample_index(SHUFFLED, seed, first + step, size)
        flipped = neurons[i] * fields[i] < -_TIE
        if flipped:
            neurons[i] = -neurons[i]
            change = 2.0 * neurons[i]
            flips += 1
            unstable = 0
            for j in range(size):
                fields[j] += change * weights[i, j]
                unstable += neurons[j] * fields[j] < -_TIE
        if unstable == 0:
            return step + 1, flips, i, flipped, True
    return count, flips, i, flipped, False


def hebb(memories: Floats) -> Singles:
    """N·W. These are whole numbers, so every sum of them is exact."""
    rows = memories.astype(np.float32)
    weights = rows.T @ rows
    np.fill_diagonal(weights, 0)
    return weights


def fields_of(weights: Singles, neurons: Floats) -> Floats:
    return (weights @ neurons.astype(np.float32)).astype(np.float64)


class Hopfield(Learner[HopfieldParams, HopfieldState]):
    """The rows of `x` are the memories. A step asks one neuron, in an order shuffled afresh for each sweep."""

    def __init__(self, params: HopfieldParams, x: ArrayLike, cue: ArrayLike, seed: int = 0) -> None:
        self.cue = np.array(cue, dtype=np.float64)
        super().__init__(params, x, None, seed)

    def start(self) -> HopfieldState:
        if self.cue.shape != self.x.shape[1:] or (np.abs(self.cue) != 1).any() or (np.abs(self.x) != 1).any():
            raise InputError("The memories and the cue must be rows of +1 and −1, all of one length.")
        return HopfieldState(neurons=self.cue.copy(), fields=fields_of(self.weights, self.cue))

    @cached_property
    def weights(self) -> Singles:
        """N·W."""
        size = self.x.shape[1]
        if self.params.rule == "hebb":
            weights = hebb(self.x)
        else:
            # In whole 256ths, sums of these weights are as exact as Hebb's.
            upper = np.triu(np.round(256 * size * np.linalg.pinv(self.x, 1e-10) @ self.x) / 256, 1)
            weights = (upper + upper.T).astype(np.float32)
        if self.params.damage:
            kept = np.triu(np.random.default_rng([self.seed, 1]).random((size, size)) >= self.params.damage)
            weights *= kept | kept.T
        return weights

    def take_steps(self, count: int) -> int:
        state = self.state
        taken, flips, state.neuron, state.flipped, at_rest = descend(
            self.weights, state.neurons, state.fields, self.seed, state.step, count
        )
        state.flips += flips
        if at_rest:
            state.outcome = "converged"
        return taken

    @property
    def energy(self) -> float:
        return float(-0.5 * self.state.neurons @ self.state.fields / len(self.cue))

    def energy_of(self, neurons: Floats) -> float:
        return float(-0.5 * neurons @ fields_of(self.weights, neurons) / len(neurons))

    @property
    def overlaps(self) -> Floats:
        """With each memory: 1 if the network equals it, −1 for its negative, and near 0 if they are unrelated."""
        return self.x @ self.state.neurons / len(self.cue)

    def needs(self) -> str | None:
        return None if len(self.x) else "Add a memory to start."

    def describe(self) -> str:
        if self.state.outcome == "running":
            return "Each neuron in turn takes the sign of its input, and the energy falls."
        nearest = int(np.abs(self.overlaps).argmax())
        overlap = self.overlaps[nearest]
        name = f"{'the negative of ' * bool(overlap < 0)}memory {nearest + 1}"
        wrong = round(len(self.cue) * (1 - abs(overlap)) / 2)
        if not wrong:
            return f"At rest on {name}."
        return f"At rest on a pattern that was never stored. It differs from {name} in {wrong} of its neurons."

    def indices_fit(self, state: HopfieldState) -> bool:
        # With fields that do not belong to the neurons, the energy would be a fiction.
        sound = (np.abs(state.neurons) == 1).all() and np.allclose(state.fields, fields_of(self.weights, state.neurons))
        return bool(sound) and -1 <= state.neuron < len(self.cue)
