"""How much a Hopfield network holds: store one more memory, start the network on it, and see whether it stays.

For random memories and large N, Amit, Gutfreund and Sompolinsky (1985) found that recall ends at an overlap
m = erf(y), where y solves

    y (√(2α) + (2/√π) exp(−y²)) = erf(y),    α = memories / N

Beyond α = 0.138 the only solution is m = 0.

>>> loads, overlaps = predicted_recall()
>>> float(loads.max().round(3)), float(overlaps.min().round(2))
(0.138, 0.97)
"""

from functools import cache

import numpy as np
import scipy

from chalknet.arrays import Floats, Singles
from chalknet.learners.hopfield import descend, fields_of, hebb
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params


@cache
def predicted_recall() -> tuple[Floats, Floats]:
    """Loads α rising to the critical one, and the overlap at each."""
    y = np.geomspace(30, 1, 400)
    overlaps = scipy.special.erf(y)
    loads = 0.5 * (overlaps / y - 2 / np.sqrt(np.pi) * np.exp(-(y**2))) ** 2
    stable = slice(loads.argmax() + 1)
    return loads[stable], overlaps[stable]


def predicted_unstable(loads: Floats) -> Floats:
    """The chance that Gaussian crosstalk of variance α outweighs a signal of 1."""
    return scipy.special.ndtr(-1 / np.sqrt(loads))


class CapacityState(State):
    first: Floats
    newest: Floats
    """After each step, the overlap that recall of the first memory, and of the newest, ends on."""
    unstable: Floats
    """After each step, the share of the newest memory's neurons that crosstalk alone would flip."""
    neurons: Floats
    """Where recall of the first memory ended."""


class Capacity(Learner[Params, CapacityState]):
    """Each step stores the next row of `x` by Hebb's rule."""

    _summed: tuple[int, Singles] | None = None

    def start(self) -> CapacityState:
        count, size = self.x.shape
        return CapacityState(
            first=np.zeros(count),
            unstable=np.zeros(count),
            newest=np.zeros(count),
            neurons=self.x[0] * 1 if count else np.ones(size),
        )

    def take_steps(self, count: int) -> int:
        state = self.state
        last = min(state.step + count, len(self.x))
        for row in range(state.step, last):
            weights = self._weights(row + 1)
            state.neurons = self._recall(weights, self.x[0])
            state.unstable[row] = np.mean(fields_of(weights, self.x[row]) * self.x[row] < 0)
            state.first[row] = np.mean(state.neurons * self.x[0])
            state.newest[row] = np.mean(self._recall(weights, self.x[row]) * self.x[row])
        if last == len(self.x):
            state.outcome = "converged"
        return max(last - state.step, 1)

    @property
    def stored(self) -> int:
        return min(self.state.step, len(self.x))

    def _weights(self, count: int) -> Singles:
        """Adding one memory to the last sum gives the same whole numbers as summing them all."""
        if self._summed and self._summed[0] == count - 1:
            memory = self.x[count - 1].astype(np.float32)
            weights = scipy.linalg.blas.sger(1.0, memory, memory, a=self._summed[1].T, overwrite_a=True).T
            np.fill_diagonal(weights, 0)
        else:
            weights = hebb(self.x[:count])
        self._summed = count, weights
        return weights

    def _recall(self, weights: Singles, cue: Floats) -> Floats:
        neurons = cue.copy()
        descend(weights, neurons, fields_of(weights, neurons), self.seed, 0, 2**62)
        return neurons

    def describe(self) -> str:
        if self.state.outcome == "converged":
            return f"All {len(self.x)} memories are stored."
        return "Each step stores one more memory, then starts the network on it and lets it come to rest."
