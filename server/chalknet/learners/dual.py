"""The quadratic program behind every support vector machine. In signed multipliers β,

    maximize  W = Σ dᵢβᵢ − ε Σ |βᵢ| − ½ ΣΣ βᵢβⱼ K(xᵢ, xⱼ)   with  Σ βᵢ = 0  and  lowerᵢ ≤ βᵢ ≤ upperᵢ,

and predict y(x) = Σ βᵢ K(x, xᵢ) + b. Every method here goes round one loop: choose a working set, move
pairs within it, then review the errors of the points outside. They differ only in how they choose.
A long review, or a hard working set, is spread over several steps, so that no step is long.
"""

from functools import cached_property
from typing import Literal, SupportsInt

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners import smo, working_sets
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import number, option
from chalknet.learners.similarity import SimilarityParams
from chalknet.learners.similarity_rows import RowCache, entry_cost, form_of, weighted_sums

STEP_BUDGET = 60_000_000
"""Multiplications, which take a few milliseconds."""
LEAST_TO_SHRINK = 64
SNAPSHOTS = 6
WORKING = -1
NO_PAIR = (-1, -1)

Solver = Literal["smo", "chunking", "osuna"]
SOLVER_NAMES = {"smo": "SMO", "chunking": "chunking", "osuna": "Osuna"}


class DualParams(SimilarityParams):
    C: float = number(
        1.0, 1e-6, 1e9, "Penalty C", "The price of a point inside the margin, and the most that any α can be.",
        log=True, slider=(0.01, 1000),
    )  # fmt: skip
    solver: Solver = option(
        "smo", "Solver", "SMO moves two multipliers a step; chunking, a growing set; Osuna's method, a fixed number.",
        names=SOLVER_NAMES,
    )  # fmt: skip
    working_size: int = number(
        8, 2, 1_000, "Working set", "The size of Osuna's set, and how many points chunking adds a step.",
        log=True, slider=(2, 100), when={"solver": ("osuna", "chunking")},
    )  # fmt: skip
    partner: Literal["gain", "violation"] = option(
        "gain", "Partner", "The second of a pair gains the most with the first, or merely disagrees with it most.",
        rare=True,
    )  # fmt: skip
    tolerance: float = number(
        1e-5, 1e-12, 0.5, "Tolerance", "Stop when no two points disagree about the bias by more than this.",
        log=True, slider=(1e-8, 0.1), rare=True,
    )  # fmt: skip
    shrinking: bool = option(
        True, "Shrinking", "In a long run, SMO sets aside the points that look settled, and checks them at the end.",
        rare=True,
    )  # fmt: skip


class DualState(State):
    beta: Floats
    errors: Floats
    """d − Σ β K. For a point outside the working set, as of its snapshot."""
    left: Ints
    """Which snapshot was taken when each point left the working set, or WORKING."""
    snapshots: Floats
    """Rows of β."""
    task: Literal["choose", "solve", "review"] = "choose"
    inherited: bool = False
    """β came from another problem, and its worth is unknown until the review ends."""
    dual: float = 0.0
    pair: tuple[int, int] = NO_PAIR
    """The two that SMO moved in the last step: the first rose and the second fell."""
    pair_before: tuple[float, float] = (0.0, 0.0)
    pairs: int = Field(default=0, ge=0)
    kernel_values: int = Field(default=0, ge=0)
    """How many were read, whether from the cache or not."""
    values_at_review: int = Field(default=0, ge=0)
    pairs_to_shrink: int = Field(default=1, ge=1, le=2**31)

    @property
    def working(self) -> Flags:
        return self.left == WORKING


class DualSolver(Learner[DualParams, DualState]):
    def __init__(self, params: DualParams, x: ArrayLike, d: ArrayLike, epsilon: float | None = None) -> None:
        """With no `epsilon` it classifies: d is ±1, and each β = d α keeps the sign of its d."""
        super().__init__(params, x, np.asarray(d, dtype=np.float64))
        self.regression, self.epsilon = epsilon is not None, float(epsilon or 0)
        self.upper: Floats = np.where(self.regression | (self.d > 0), float(params.C), 0.0)
        self.lower: Floats = np.where(self.regression | (self.d < 0), -float(params.C), 0.0)

    def start(self) -> DualState:
        count = len(self.x)
        return DualState(
            beta=np.zeros(count),
            errors=self.d.copy(),
            left=np.full(count, WORKING),
            snapshots=np.zeros((SNAPSHOTS, count)),
        )

    def take_steps(self, count: int) -> int:
        taken = 0
        while taken < count and self.state.outcome == "running":
            self.state.pair, self.state.pair_before = NO_PAIR, (0.0, 0.0)
            if self.state.task == "choose" and not self._choose():
                taken += 1
            elif self.params.solver == "smo":
                taken += self._smo_steps(count - taken)
            else:
                taken += self._subproblem_step()
        if self.state.outcome != "running":
            # An idle run should not hold on to the cache's memory.
            vars(self).pop("_cache", None)
        return taken

    def claims(self, beta: Floats, errors: Floats, rows: Ints | Flags | slice) -> tuple[Floats, Floats]:
        """The least and the most that each of `rows` allows the bias to be, given its β and its error."""
        rise, fall = self._allowances(beta, self.lower[rows], self.upper[rows])
        return errors + rise, errors + fall

    def slack(self, level: float) -> float:
        """The tolerance for claims near `level`, plus what the pair loop misses by ranking on leading digits."""
        return 1.001 * self.params.tolerance + 1e-10 * abs(level)

    def bias_of(self, beta: Floats, errors: Floats, rows: Ints | Flags | slice) -> float:
        """The mean claim of the points on the margin. With none there, the middle of what the others allow."""
        below, above = self.claims(beta, errors, rows)
        free = below == above
        if free.any():
            return float(below[free].mean())
        ends = np.array([below.max(initial=-np.inf), above.min(initial=np.inf)])
        return float(ends[np.isfinite(ends)].mean()) if np.isfinite(ends).any() else 0.0

    @property
    def bias(self) -> float:
        state = self.state
        rows = slice(None) if state.task == "choose" else state.working
        return self.bias_of(state.beta[rows], state.errors[rows], rows)

    def sums(self, x: Floats, beta: Floats) -> Floats:
        """Σ β K for each row of `x`."""
        support = np.flatnonzero(beta)
        return weighted_sums(self.params, x, self.x[support], beta[support])

    def outputs(self, x: ArrayLike) -> Floats:
        return self.sums(self.inputs(x), self.state.beta) + self.bias

    def survey(self, most: int) -> tuple[Ints, Floats]:
        """Rows and their true errors: all of them if they are known, else as many of `most` as one step affords."""
        state, count = self.state, len(self.x)
        if state.task == "choose" or state.working.all():
            return np.arange(count), state.errors
        levels = np.unique(state.left[~state.working])
        if self.params.kernel != "linear":
            changed = np.count_nonzero(state.beta != state.snapshots[levels[0]])
            count = min(count, most, max(2 * self._affordable(changed), 32))
        rows = np.sort(np.argsort(np.arange(len(self.x)) * 0.6180339887498949 % 1)[:count])
        errors = state.errors[rows]
        for level in levels:
            stale = state.left[rows] == level
            errors[stale] -= self.sums(self.x[rows[stale]], state.beta - state.snapshots[level])
        return rows, errors

    def duality_gap(self, rows: Ints, errors: Floats) -> float:
        """The primal objective less the dual, scaled up from `rows`. The optimum lies between the two."""
        beta, missed = self.state.beta[rows], errors - self.bias
        over, under = np.maximum(missed - self.epsilon, 0), np.maximum(-missed - self.epsilon, 0)
        gaps = self.upper[rows] * over - self.lower[rows] * under - beta * missed + self.epsilon * np.abs(beta)
        return max(float(gaps.mean()) * len(self.x), 0.0)

    def inherit(self, beta: Floats) -> None:
        """Start from multipliers that were learned on other points or settings, made to fit the constraints."""
        state = self.state
        beta = np.clip(beta, self.lower, self.upper)
        surplus = beta.sum()
        if abs(surplus) > 1e-12 * np.abs(beta).sum():
            # The side with too much gives it up, its smallest multipliers first.
            donors = np.flatnonzero(beta * np.sign(surplus) > 0)
            donors = donors[np.argsort(np.abs(beta[donors]), kind="stable")]
            held = np.abs(beta[donors])
            beta[donors] = np.sign(surplus) * np.clip(np.cumsum(held) - abs(surplus), 0, held)
        state.beta, state.task, state.inherited = beta, "review", True
        state.left[:] = 0
        self._review()

    def pair_range(self) -> tuple[float, float]:
        """How far the last pair could have moved from where it was, backward and forward, within the box."""
        (i, j), (old_i, old_j) = self.state.pair, self.state.pair_before
        back = max(self.lower[i] - old_i, old_j - self.upper[j])
        return float(back), float(min(self.upper[i] - old_i, old_j - self.lower[j]))

    def slide(self, delta: float) -> None:
        """Redo the last pair's move with a δ of one's own."""
        state, pair = self.state, list(self.state.pair)
        moved = np.array(state.pair_before) + np.clip(delta, *self.pair_range()) * np.array([1, -1])
        moved = np.clip(moved, self.lower[pair], self.upper[pair])
        change = moved - state.beta[pair]
        shift = weighted_sums(self.params, self.x, self.x[pair], change)
        state.dual += float(change @ (state.errors[pair] - 0.5 * shift[pair]))
        state.dual -= self.epsilon * float(np.abs(moved).sum() - np.abs(state.beta[pair]).sum())
        state.beta[pair] = moved
        current = state.working
        state.errors[current] -= shift[current]

    def indices_fit(self, state: DualState) -> bool:
        beta = state.beta
        in_box = ((self.lower <= beta) & (beta <= self.upper)).all()
        paired = state.pair == NO_PAIR or 0 <= min(state.pair) < max(state.pair) < len(beta)
        if paired and state.pair != NO_PAIR:
            pair = list(state.pair)
            in_box &= np.array_equal(np.clip(state.pair_before, self.lower[pair], self.upper[pair]), state.pair_before)
        levels_fit = ((state.left >= WORKING) & (state.left < SNAPSHOTS)).all()
        return bool(in_box and paired and levels_fit and (state.working.any() or state.task != "solve"))

    @cached_property
    def _cache(self) -> RowCache:
        return RowCache(self.params, self.x)

    def _affordable(self, length: SupportsInt) -> int:
        """How many kernel rows of this length one step may compute."""
        return max(STEP_BUDGET // (max(int(length), 16) * entry_cost(self.x.shape[1])), 1)

    def _allowances(self, beta: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        rise, fall = np.empty(len(beta)), np.empty(len(beta))
        smo.fill_allowances(beta, lower, upper, self.epsilon, rise, fall)
        return rise, fall

    def _choose(self) -> bool:
        """Returns whether anything is left to do."""
        state, params = self.state, self.params
        below, above = self.claims(state.beta, state.errors, slice(None))
        if below.max() - above.min() <= self.slack(min(abs(below.max()), abs(above.min()))):
            state.outcome = "converged"
            return False
        if params.solver == "chunking":
            working = working_sets.chunk(below, above, state.beta, params.working_size)
        elif params.solver == "osuna":
            working = working_sets.exchange(below, above, state.working, params.working_size)
        elif params.shrinking and 0 < np.count_nonzero(state.working) < len(self.x):
            working = working_sets.contenders(below, above)
        else:
            working = np.ones(len(self.x), bool)
        state.left, state.snapshots[0] = np.where(working, WORKING, 0), state.beta
        state.task, state.values_at_review = "solve", state.kernel_values
        self._schedule_shrinking()
        return True

    def _smo_steps(self, count: int) -> int:
        state, taken = self.state, 0
        if state.task == "solve":
            asked = min(count, state.pairs_to_shrink)
            taken = self._move_pairs(asked)
            if taken == state.pairs_to_shrink:
                self._shrink()
            else:
                state.pairs_to_shrink -= taken
            if taken == asked:
                return taken
            state.pair, state.pair_before, state.task = NO_PAIR, (0.0, 0.0), "review"
            if state.working.all():
                state.task, state.outcome = "choose", "converged"
                return taken + 1
        self._review()
        return taken + 1

    def _subproblem_step(self) -> int:
        state = self.state
        if state.task == "solve":
            most = self._affordable(2 * np.count_nonzero(state.working))
            if self._move_pairs(most) < most:
                state.task = "review"
            state.pair, state.pair_before = NO_PAIR, (0.0, 0.0)
        if state.task == "review":
            self._review()
        return 1

    def _move_pairs(self, count: int) -> int:
        state, params, cache = self.state, self.params, self._cache
        cache.serve(state.working)
        members = cache.members
        beta, errors, lower, upper = (part[members] for part in (state.beta, state.errors, self.lower, self.upper))
        taken, state.dual, i, j, old_i, old_j = smo.take_pairs(
            beta, errors, lower, upper, self.epsilon, *self._allowances(beta, lower, upper),
            self.x, members, cache.columns, cache.diagonal, form_of(params),
            cache.rows, cache.slot_of, cache.owners, cache.recent, cache.turnover,
            params.partner == "gain", params.tolerance, state.dual, int(count),
        )  # fmt: skip
        if taken:
            state.beta[members], state.errors[members] = beta, errors
            state.pair, state.pair_before = (int(members[i]), int(members[j])), (old_i, old_j)
            state.pairs += taken
            state.kernel_values += 2 * taken * len(members)
        return taken

    def _schedule_shrinking(self) -> None:
        """Looking for points to set aside should cost far less than the pairs in between."""
        self.state.pairs_to_shrink = 100 + 400_000 // (int(np.count_nonzero(self.state.working)) + 100)

    def _shrink(self) -> None:
        state, members = self.state, self._cache.members
        level, outside = state.left.max() + 1, len(self.x) - len(members)
        changed = np.count_nonzero(state.beta != state.snapshots[0])
        reread = len(members) if self.params.kernel == "linear" else len(self.x)
        review_cost = 1_000_000 + (changed * reread + len(self.x)) * entry_cost(self.x.shape[1])
        if outside and state.kernel_values - state.values_at_review > review_cost:
            # A point that was set aside too soon would make the rest of this work pointless.
            state.task = "review"
        elif self.params.shrinking and len(members) >= LEAST_TO_SHRINK:
            kept = working_sets.contenders(*self.claims(state.beta[members], state.errors[members], members))
            worthwhile = 0 < np.count_nonzero(kept) < 0.8 * len(members)
            if worthwhile and level < SNAPSHOTS:
                state.left[members[~kept]], state.snapshots[level] = level, state.beta
            elif worthwhile:
                state.task = "review"
        self._schedule_shrinking()

    def _review(self) -> None:
        """Tells the points outside the working set of as many changed multipliers as one step affords."""
        state, linear = self.state, self.params.kernel == "linear"
        for level in range(state.left.max() + 1):
            changed, stale = np.flatnonzero(state.beta != state.snapshots[level]), np.flatnonzero(state.left == level)
            if not (len(changed) and len(stale)):
                continue
            batch = changed if linear else changed[: self._affordable(np.count_nonzero(~state.working))]
            change = state.beta[batch] - state.snapshots[level, batch]
            state.errors[stale] -= weighted_sums(self.params, self.x[stale], self.x[batch], change)
            state.snapshots[level, batch] = state.beta[batch]
            state.kernel_values += len(stale) + len(batch) if linear else len(stale) * len(batch)
            if len(batch) < len(changed):
                return
        state.task = "choose"
        if state.inherited:
            state.inherited = False
            state.dual = float(0.5 * state.beta @ (self.d + state.errors) - self.epsilon * np.abs(state.beta).sum())
            if state.dual < 0:
                # Worse than knowing nothing.
                state.beta[:], state.errors[:], state.dual = 0.0, self.d, 0.0
