"""One moment of the dual solver, with its last pair wound back as far as slow motion asks."""

from functools import cached_property

import numpy as np

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners.dual import NO_PAIR, DualSolver
from chalknet.learners.similarity import gram, gram_diagonal
from chalknet.learners.smo import LEAST_CURVATURE
from chalknet.picture.motion import eased

MOST_SURVEYED = 2_000
FIRST_CHOSEN, PARTNER_CHOSEN, SLID = 0.2, 0.45, 0.9
"""The phases at which the three parts of a step end."""

_FAR = 1e30


def drawable(values: Floats) -> Floats:
    """Marks travel in single precision, which a polynomial of large numbers would overflow."""
    return np.clip(values, -_FAR, _FAR)


class Moment:
    """`rows` are the points that are looked at. Arrays have an entry for each, unless they say otherwise."""

    def __init__(self, solver: DualSolver, phase: float = 1.0) -> None:
        self.solver, self.state = solver, solver.state
        self.paired = self.state.pair != NO_PAIR
        self.phase = phase if self.paired else 1.0
        self.progress = eased(self.phase, PARTNER_CHOSEN, SLID)
        """How much of its move the pair has made."""
        self.pair = np.array(self.state.pair if self.paired else [], np.int64)
        self.move: Floats = self.state.beta[self.pair] - np.array(self.state.pair_before)[: len(self.pair)]
        rows, errors = solver.survey(MOST_SURVEYED)
        thinned = slice(None, None, len(rows) // MOST_SURVEYED + 1)
        rows, places = np.unique(np.append(self.pair, rows[thinned]), return_index=True)
        self.rows: Ints = rows
        self._errors = np.append(self.state.errors[self.pair], errors[thinned])[places]
        self._to_pair = gram(solver.params, solver.x[rows], solver.x[self.pair])
        self.pair_places: Ints = np.searchsorted(rows, self.pair)

    def all_beta(self, progress: float) -> Floats:
        """For every point."""
        beta = self.state.beta.copy()
        if self.paired and progress < 1:
            beta[self.pair] = self.state.pair_before + progress * self.move
        return beta

    def errors(self, progress: float) -> Floats:
        return self._errors + (1 - progress) * (self._to_pair @ self.move)

    def claims(self, progress: float) -> tuple[Floats, Floats]:
        return self.solver.claims(self.all_beta(progress)[self.rows], self.errors(progress), self.rows)

    def bias(self, progress: float) -> float:
        before, after = self._biases
        return before + progress * (after - before)

    @cached_property
    def _biases(self) -> tuple[float, float]:
        after = self.solver.bias
        if not self.paired:
            return after, after
        return self.solver.bias_of(self.all_beta(0)[self.rows], self.errors(0), self.rows), after

    @property
    def violating(self) -> Flags:
        settled = float(self.progress == 1)
        return violators(self.solver, self.claims(settled), self.bias(settled))

    @cached_property
    def block(self) -> Floats:
        """The pair's own 2×2 Gram matrix."""
        return self._to_pair[self.pair_places]

    @property
    def curvature(self) -> float:
        return max(float(np.trace(self.block) - 2 * self.block[0, 1]), LEAST_CURVATURE)

    @cached_property
    def pair_claims(self) -> tuple[float, float]:
        """Before the move: i said that b is at least the first, and j that it is at most the second."""
        (below, above), (i, j) = self.claims(0), self.pair_places
        lowest = above[j] if np.isfinite(above[j]) else below[j]
        return float(below[i] if np.isfinite(below[i]) else above[i]), float(lowest)

    @property
    def peak(self) -> float:
        """The δ at which the dual would be highest, if there were no box."""
        return (self.pair_claims[0] - self.pair_claims[1]) / self.curvature

    @cached_property
    def gains(self) -> Floats:
        """What each point promised as i's partner, as a share of the best."""
        solver = self.solver
        slopes = np.maximum(self.pair_claims[0] - self.claims(0)[1], 0) * self.state.working[self.rows]
        curvatures = self.block[0, 0] + gram_diagonal(solver.params, solver.x[self.rows]) - 2 * self._to_pair[:, 0]
        merits = (
            slopes / np.sqrt(np.maximum(curvatures, LEAST_CURVATURE)) if solver.params.partner == "gain" else slopes
        )
        return (merits / (merits.max() or 1.0)) ** 2


def violators(solver: DualSolver, claims: tuple[Floats, Floats], bias: float) -> Flags:
    """The points that break the Karush-Kuhn-Tucker conditions: their claims rule out this bias."""
    slack = solver.slack(bias)
    return (claims[0] > bias + slack) | (claims[1] < bias - slack)
