"""k-means, as two algorithms that both lower the distortion J, the mean of ‖x − nearest center‖².

Batch (Lloyd, 1957) alternates two steps: assign each point to its nearest center, and move each center to
the mean of its points. It stops when no point changes sides. Online (MacQueen, 1967) shows one sample x, and
only the nearest center learns:

    c ← c + μ (x − c).

With μ = 1/n, a center is the mean of its seed and the n − 1 samples that it has won. A center that wins
nothing is dead, and stays where it is.

>>> learner = KMeans(KMeansParams(k=2), [[0], [1], [10], [11]])
>>> learner.advance(100)
3
>>> sorted(learner.state.centers.ravel().tolist()), learner.status.kind
([0.5, 10.5], 'converged')
"""

from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.learners.kernel import kernel
from chalknet.learners.learner import Learner, State
from chalknet.learners.nearest import Search, place_of_least, squared_distances
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import ORDER_HELP, ORDERS, Order, sample_index

MOST_CENTERS = 100
TRAIL = 24
_SEED_TRIALS = 16
_ONLINE = {"method": ("online",)}


class KMeansParams(Params):
    k: int = number(3, 1, MOST_CENTERS, "Centers", "k, the number of clusters.", slider=(1, 20), effect="restart")
    method: Literal["batch", "online"] = option(
        "batch", "Method", "Batch assigns all points, then moves all centers. Online moves one center a sample."
    )
    seeding: Literal["spread", "examples", "middle"] = option(
        "spread", "Start", "On points far apart (greedy k-means++), on any points, or huddled in the middle.",
        effect="restart",
    )  # fmt: skip
    averaging: bool = option(True, "Running mean", "μ = 1/n, so each center is the mean of its wins.", when=_ONLINE)
    step_size: float = number(
        0.1, 1e-6, 1, "Step size", "A constant μ, which never stops following the data.",
        log=True, slider=(0.005, 1), when={**_ONLINE, "averaging": (False,)},
    )  # fmt: skip
    order: Order = option("shuffled", "Order", ORDER_HELP, when=_ONLINE, rare=True)


class KMeansState(State):
    centers: Floats
    before: Floats
    """The centers before the latest move."""
    trail: Floats
    """Where the centers stood before each of the latest batch moves, oldest first."""
    owners: Ints
    """Each point's center at its latest assignment, or -1."""
    wins: Ints
    last: Literal["seeded", "edited", "assigned", "moved", "pulled"] = "seeded"
    """What happened last."""
    switched: int = 0
    """How many points changed sides in the latest assignment."""
    sample: int = -1


class KMeans(Learner[KMeansParams, KMeansState]):
    @cached_property
    def search(self) -> Search:
        return Search(self.x)

    def start(self) -> KMeansState:
        centers = self._seeds(np.random.default_rng(self.seed))
        return KMeansState(
            centers=centers,
            before=centers.copy(),
            trail=np.tile(centers, (TRAIL, 1, 1)),
            owners=np.full(len(self.x), -1),
            wins=np.zeros(len(centers), np.int64),
        )

    def _seeds(self, random: Generator) -> Floats:
        k, (count, width) = self.params.k, self.x.shape
        if count < k:
            return np.zeros((k, width))
        pool = self.x[random.choice(count, min(count, max(k, min(2_000, 100_000 // width))), replace=False)]
        if self.params.seeding == "middle":
            return pool.mean(axis=0) + 0.15 * pool.std(axis=0) * random.standard_normal((k, width))
        return pool[_far_apart(pool, k, random)] if self.params.seeding == "spread" else pool[:k].copy()

    def needs(self) -> str | None:
        missing = max(self.params.k, 2) - len(self.x)
        if missing <= 0:
            return None
        return f"Add {missing} more point{'s' * (missing > 1)} to start: each center needs one."

    def take_steps(self, count: int) -> int:
        state, params = self.state, self.params
        if params.method == "online":
            step_size = 0.0 if params.averaging else float(params.step_size)
            columns, squares = state.centers.T.copy(), np.empty(params.k)
            state.sample = _compete(
                self.x, columns, state.before, state.owners, state.wins, squares, squares.view(np.int64),
                step_size, ORDERS[params.order], self.seed, state.step, count,
            )  # fmt: skip
            state.centers, state.last = columns.T.copy(), "pulled"
            return count
        for taken in range(1, count + 1):
            if state.last == "assigned":
                self._move()
            elif self._assign():
                state.outcome = "converged"
                return taken
        return count

    def _assign(self) -> bool:
        """Returns whether the centers were already the means of these very clusters."""
        state = self.state
        owners = self.search.winners(state.centers)
        state.switched = int(np.count_nonzero(owners != state.owners))
        settled = state.last == "moved" and not state.switched
        state.owners, state.last = owners, "assigned"
        return settled

    def _move(self) -> None:
        state = self.state
        state.before, state.centers = state.centers, self.means()
        state.trail = np.concatenate([state.trail[1:], state.before[None]])
        state.last = "moved"

    def means(self) -> Floats:
        """The mean of each center's points. A center with none keeps its place."""
        centers = self.state.centers
        sums, sizes = np.zeros_like(centers), np.zeros(len(centers))
        _add_up(self.x, self.state.owners, sums, sizes)
        return np.divide(sums, sizes[:, None], out=centers.copy(), where=sizes[:, None] > 0)

    def predict(self, x: ArrayLike) -> Ints:
        return Search(self.inputs(x)).winners(self.state.centers)

    def place(self, center: int, position: ArrayLike) -> None:
        """Puts a center somewhere else, as a fresh seed."""
        state = self.state
        state.centers[center] = state.before[center] = state.trail[:, center] = position
        state.wins[center], state.last = 0, "edited"

    def resume(self, earlier: Self) -> None:
        old, same_points = earlier.state, np.array_equal(earlier.x, self.x)
        if old.last != "seeded" and not earlier.needs() and old.centers.shape == self.state.centers.shape:
            owners, shared = self.state.owners, min(len(earlier.x), len(self.x))
            unmoved = (earlier.x[:shared] == self.x[:shared]).all(axis=1)
            owners[:shared] = np.where(unmoved, old.owners[:shared], -1)
            self.state = old.model_copy(deep=True)
            self.state.owners = owners
        self.state.step = old.step
        if not same_points or earlier.params.method != self.params.method or old.outcome != "running":
            self.wake()

    def wake(self) -> None:
        super().wake()
        self.state.sample = -1
        if self.state.last != "seeded":
            self.state.last = "edited"

    def describe(self) -> str:
        if self.state.outcome == "converged":
            return "No point changed sides, so nothing will move again."
        return "Assigning and moving in turn." if self.params.method == "batch" else "Only the nearest center learns."

    def indices_fit(self, state: KMeansState) -> bool:
        lowest = 0 if state.last in ("assigned", "moved") else -1
        owned = bool(((lowest <= state.owners) & (state.owners < self.params.k)).all())
        counted = bool(((state.wins >= 0) & (state.wins < 2**53)).all())
        if state.last == "pulled":
            return owned and counted and 0 <= state.sample < len(self.x) and state.owners[state.sample] >= 0
        return owned and counted


def _far_apart(pool: Floats, k: int, random: Generator) -> list[int]:
    """Arthur and Vassilvitskii (2007): draw points by their squared distance from the seeds so far, keep the best."""
    centered = pool - pool.mean(axis=0)
    norms = np.einsum("ij,ij->i", centered, centered)
    chosen, squares = [0], ((centered - centered[0]) ** 2).sum(axis=1)
    for _ in range(k - 1):
        totals = squares.cumsum()
        trials = np.searchsorted(totals, random.uniform(size=_SEED_TRIALS) * totals[-1])
        after = np.clip(norms[trials, None] + norms - 2 * centered[trials] @ centered.T, 0, squares)
        best = after.sum(axis=1).argmin()
        chosen.append(trials[best])
        squares = after[best]
    return chosen


@kernel
def _add_up(x: Floats, owners: Ints, sums: Floats, sizes: Floats) -> None:
    for sample in range(len(x)):
        if owners[sample] < 0:
            continue
        owner = np.uint64(owners[sample])
        sizes[owner] += 1
        for feature in range(x.shape[1]):
            sums[owner, feature] += x[sample, feature]


@kernel
def _compete(
    x: Floats, columns: Floats, before: Floats, owners: Ints, wins: Ints, squares: Floats, square_bits: Ints,
    step_size: float, order: int, seed: int, first_step: int, count: int,
) -> int:  # fmt: skip
    """`columns` holds a center in each column. A `step_size` of 0 stands for 1/n."""
    sample = 0
    for turn in range(count):
        sample = sample_index(order, seed, first_step + turn, len(x))
        squared_distances(columns, x, sample, squares)
        winner = place_of_least(square_bits)
        owners[sample] = winner
        wins[winner] += 1
        mu = step_size if step_size else 1 / (wins[winner] + 1)
        for feature in range(len(columns)):
            before[winner, feature] = columns[feature, winner]
            columns[feature, winner] += mu * (x[sample, feature] - columns[feature, winner])
    return sample
