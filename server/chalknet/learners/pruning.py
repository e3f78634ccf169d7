"""Pruning, with a record of what each cut was predicted to cost and what it did cost; and rounding to a few bits.

Optimal Brain Damage (LeCun, Denker and Solla, 1990) trains to a minimum, cuts the weights of least saliency ½ h w²,
and retrains. The saliency is the exact cost of one cut where the error is quadratic.

>>> rounded(Network((2, 1)), np.array([3.0, -1.2, 0.4]), bits=3).tolist()
[3.0, -1.0, 0.0]
"""

import numpy as np

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners.network import Network
from chalknet.learners.trainer import NetworkError, Trainer, TrainerState

SHARE_BEFORE, ERROR_BEFORE, SHARE_AFTER, ERROR_AFTER, ERROR_PREDICTED = range(5)
MOST_CUTS = 100
MOST_TRIED = 120
"""How many weights are each cut on trial, to compare with their saliencies."""


class PrunerState(TrainerState):
    predicted: Floats
    actual: Floats
    """Each weight's cost as the last cut was made; 0 where it was not tried."""
    latest: Flags
    """The weights of that cut."""
    record: Floats
    """A row a cut, with the columns named above. The errors include the decay's penalty."""
    cuts: int = 0


class Pruner(Trainer):
    state: PrunerState

    def start(self) -> PrunerState:
        count = self.network.count
        return PrunerState(
            **dict(super().start()),
            predicted=np.zeros(count),
            actual=np.zeros(count),
            latest=np.zeros(count, bool),
            record=np.zeros((MOST_CUTS, 5)),
        )

    @property
    def share_cut(self) -> float:
        return float(self.state.cut.sum() / (~self.network.is_bias).sum())

    def penalized_error(self, w: Floats) -> float:
        free, rows = np.ones(len(w), bool), self.probe
        objective = NetworkError(self.network, w, free, self.features[rows], self.targets[rows], self.params.decay)
        return min(objective.error(w), 1e30)

    def damages(self, first: Ints) -> tuple[Floats, Floats]:
        """The predicted and the actual cost of cutting each weight alone: `first`, and an even choice of the rest."""
        w = self.state.weights
        left, error = np.flatnonzero(~self.state.cut & ~self.network.is_bias), self.penalized_error(w)
        most = max(2, min(MOST_TRIED, int(2e8 / (len(self.x[self.probe]) * (len(w) + 200)))))
        actual = np.zeros(len(w))
        for place in np.union1d(first[: most // 4], left[:: len(left) // most + 1]):
            actual[place] = self.penalized_error(w * (np.arange(len(w)) != place)) - error
        return self.saliencies().clip(0, 1e30), actual

    def cut_weights(self, which: Ints) -> None:
        state = self.state
        state.predicted, state.actual = self.damages(which)
        state.latest = np.isin(np.arange(len(state.weights)), which)
        share, error = self.share_cut, self.penalized_error(state.weights)
        super().cut_weights(which)
        if not share:
            state.cuts = 0
        state.cuts = min(state.cuts + 1, MOST_CUTS)
        after = self.penalized_error(state.weights)
        state.record[state.cuts - 1] = share, error, self.share_cut, after, error + state.predicted[which].sum()

    def indices_fit(self, state: PrunerState) -> bool:  # type: ignore[override]
        return super().indices_fit(state) and 0 <= state.cuts <= MOST_CUTS


def rounded(network: Network, w: Floats, bits: int) -> Floats:
    """Fixed-point weights: a sign and `bits` − 1 more bits, with a scale for each layer."""
    result = w.copy()
    for layer in network.layers(result):
        if unit := np.abs(layer).max() / (2 ** (bits - 1) - 1):
            layer[:] = np.round(layer / unit) * unit
    return result
