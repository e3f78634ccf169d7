"""Learning from rewards: after each move from s to s′, the old guess is nudged toward a better one.

    TD (Sutton, 1988)                     δ = r + γ V(s′) − V(s)                V(s) ← V(s) + μ δ
    Q-learning (Watkins, 1989)            δ = r + γ max Q(s′, ·) − Q(s, a)      Q(s, a) ← Q(s, a) + μ δ
    SARSA (Rummery and Niranjan, 1994)    δ = r + γ Q(s′, a′) − Q(s, a)         likewise

The agent takes the move that it rates best, or with probability ε any move. TD rates squares only, so it needs
the map to look one move ahead. With a trace λ, δ also reaches the move made k steps ago, scaled by (γλ)ᵏ.
Value iteration makes no moves: it reads the map, and backs up every square at once.

>>> agent = Agent(AgentParams(discount=0.5, step_size=1), [[START, 0, 2]])
>>> _ = agent.advance(200)
>>> agent.values.tolist()
[0.5, 1.0, 0.0]
"""

from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners.grid import PIT, SETTLED, START, Grid, expected_return, sweep, worth
from chalknet.learners.kernel import kernel
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import random_bits

Method = Literal["q_learning", "sarsa", "td", "value_iteration"]
Q_LEARNING, SARSA, TD = range(3)
_CODES = {"q_learning": Q_LEARNING, "sarsa": SARSA, "td": TD}
_MOVING = {"method": tuple(_CODES)}
TRAIL = 32
_FADED = 1e-9


class AgentParams(Params):
    method: Method = option(
        "q_learning", "Method", "Q-learning and SARSA rate moves, and TD rates squares. Value iteration reads the map.",
        effect="restart", names={"q_learning": "Q-learning", "sarsa": "SARSA", "td": "TD"},
    )  # fmt: skip
    exploration: float = number(0.3, 0, 1, "Exploration ε", "The share of moves made at random.", when=_MOVING)
    step_size: float = number(
        0.5, 0.001, 1, "Step size", "μ, how far a guess moves toward its target.", log=True, when=_MOVING
    )
    discount: float = number(0.9, 0, 0.99, "Discount γ", "What a reward is worth one step sooner.")
    starts: Literal["anywhere", "start"] = option(
        "anywhere", "Trips begin", "On any free square, or on the one marked S.",
        names={"start": "at S"}, when=_MOVING, rare=True,
    )  # fmt: skip
    trace: float = number(
        0.0, 0, 1, "Trace λ", "How far back along the trip each error reaches.", when=_MOVING, rare=True
    )
    optimism: float = number(
        0.0, 0, 1, "Optimism", "The first guess of every value. A high one draws the agent to what it has not tried.",
        effect="restart", rare=True,
    )  # fmt: skip
    longest_trip: int = number(
        50, 1, 10_000, "Longest trip", "After so many moves the agent begins again.", log=True, when=_MOVING, rare=True
    )
    slip: float = number(0.0, 0, 1, "Slip", "The chance that a move goes sideways.", rare=True)
    step_cost: float = number(0.0, 0, 1, "Cost of a move", "Taken from every reward.", slider=(0, 0.2), rare=True)


class AgentState(State):
    table: Floats
    """Q, a column a move; or for TD, V in a single column."""
    traces: Floats
    trail: Ints
    """The squares that this trip has left, as a ring indexed by `age`."""
    age: int = Field(default=0, ge=0)
    """Moves so far on this trip."""
    square: int
    plan: int = -1
    """The move already chosen, or −1 if a trip is to begin."""
    move: int = -1
    """The last one, which `reward`, `guess` and `error` are about."""
    reward: float = 0.0
    guess: float = 0.0
    error: float = 0.0
    trips: int = Field(default=0, ge=0)
    falls: int = Field(default=0, ge=0)


@kernel
def _choose(ratings: Floats, row: int, bits: np.int64, exploration: float) -> int:
    """The best-rated move, with ties broken at random; or by chance any move. Uses 26 random bits."""
    if (bits & 0xFFFF) < exploration * 0x10000:
        return int((bits >> 16) & 3)
    best, ties = worth(ratings, row, 0.0), 0
    for a in range(4):
        ties += ratings[row, a] == best
    skip = (((bits >> 16) & 0x3FF) * ties) >> 10
    for a in range(3):
        skip -= ratings[row, a] == best
        if skip < 0:
            return a
    return 3


@kernel
def _travel(
    table: Floats, flat: Floats, traces: Floats, trail: Ints, ahead: Floats,
    leads: Ints, rewards: Floats, is_free: Flags, is_pit: Flags, starts: Ints,
    method: int, exploration: float, step_size: float, discount: float, trace: float, slip: float,
    seed: int, first: int, count: int, longest_trip: int, s: int, plan: int, age: int,
) -> tuple[int, int, int, int, float, float, float, int, int]:  # fmt: skip
    """`flat` is `table` as one row, and `ahead` is room for TD to rate four moves."""
    a, reward, guess, error, trips, falls = 0, 0.0, 0.0, 0.0, 0, 0
    for step in range(first, first + count):
        bits = np.int64(random_bits(seed, 2 * step))
        if plan < 0:
            opening = np.int64(random_bits(seed, 2 * step + 1))
            s, age = starts[(((opening >> 32) & 0xFFFFFF) * len(starts)) >> 24], 0
            traces[:] = 0.0
            if method != TD:
                plan = _choose(table, s, opening, exploration)
        if method == TD:
            for a in range(4):
                ahead[0, a] = expected_return(flat, leads, rewards, s, a, slip, discount)
            plan = _choose(ahead, 0, bits, exploration)
        a = plan
        slipped = ((bits >> 32) & 0xFFFF) < slip * 0x10000
        after = leads[s, (a + (1 + ((bits >> 47) & 2)) * slipped) & 3]
        reward, future, strays = rewards[after], 0.0, False
        if is_free[after]:
            if method == TD:
                future = flat[after]
            else:
                plan = _choose(table, after, bits, exploration)
                future = table[after, plan] if method == SARSA else worth(table, after, 0.0)
                strays = table[after, plan] < future
        entry = s if method == TD else 4 * s + a
        guess = flat[entry]
        error = reward + discount * future - guess
        if trace > 0:
            traces[entry] = 1.0
            # After a move that Q-learning does not believe in, what follows says nothing about what came before.
            fade = 0.0 if strays else discount * trace
            for each in range(len(flat)):
                flat[each] += step_size * error * traces[each]
                traces[each] *= fade * (traces[each] > _FADED)
        else:
            flat[entry] += step_size * error
        trail[age & (TRAIL - 1)] = s
        s, age = after, age + 1
        if not is_free[s] or age >= longest_trip:
            plan, trips, falls = -1, trips + 1, falls + is_pit[s]
    return s, plan, age, a, reward, guess, error, trips, falls


class Agent(Learner[AgentParams, AgentState]):
    """`x` is the world, as `Grid` takes it. A step is one move, or for value iteration one sweep."""

    def __init__(self, params: AgentParams, x: ArrayLike, seed: int = 0) -> None:
        self.grid = Grid(x, params.slip, params.step_cost)
        super().__init__(params, x, None, seed)

    def start(self) -> AgentState:
        width = 1 if self.params.method == "td" else 4
        table = np.outer(self.grid.is_free * self.params.optimism, np.ones(width))
        return AgentState(table=table, traces=np.zeros(table.size), trail=np.zeros(TRAIL, np.int64), square=self.home)

    @cached_property
    def home(self) -> int:
        """The square marked as the start, or else the first free one."""
        return int(np.argmax(self.grid.is_free * 1 + (self.grid.kinds == START)))

    def take_steps(self, count: int) -> int:
        state, params, grid = self.state, self.params, self.grid
        if params.method == "value_iteration":
            world = grid.free, grid.leads, grid.rewards, grid.slip
            taken, state.error = sweep(self.values, state.table, *world, params.discount, 0.0, count)
            state.outcome = "converged" if state.error <= SETTLED else "running"
            return taken
        starts = grid.free if params.starts == "anywhere" else np.array([self.home])
        *last, trips, falls = _travel(
            state.table, state.table.ravel(), state.traces, state.trail, np.zeros((1, 4)),
            grid.leads, grid.rewards, grid.is_free, grid.kinds == PIT, starts,
            _CODES[params.method], params.exploration, params.step_size, params.discount, params.trace, grid.slip,
            self.seed, state.step, count, params.longest_trip, state.square, state.plan, state.age,
        )  # fmt: skip
        state.square, state.plan, state.age, state.move = map(int, last[:4])
        state.reward, state.guess, state.error = last[4:]
        state.trips, state.falls = state.trips + trips, state.falls + falls
        return count

    @property
    def own_exploration(self) -> float:
        """The ε that the values allow for. Q-learning learns the best values, whatever the agent does."""
        return self.params.exploration if self.params.method in ("sarsa", "td") else 0.0

    @property
    def values(self) -> Floats:
        table = self.state.table
        return table.max(axis=1) + self.own_exploration * (table.mean(axis=1) - table.max(axis=1))

    @property
    def q(self) -> Floats:
        """How the agent rates each move from each square."""
        if self.params.method != "td":
            return self.state.table
        q, grid = np.zeros((len(self.grid.kinds), 4)), self.grid
        sweep(self.values, q, grid.free, grid.leads, grid.rewards, grid.slip, self.params.discount, 0.0, 1)
        return q

    @cached_property
    def exact(self) -> tuple[Floats, Floats]:
        """The V and Q that this method tends to."""
        return self.grid.solve(self.params.discount, self.own_exploration)

    @property
    def trail(self) -> Ints:
        """The latest squares of this trip, ending where the agent is."""
        state = self.state
        return np.append(state.trail[np.arange(max(state.age - TRAIL, 0), state.age) % TRAIL], state.square)

    def resume(self, earlier: Self) -> None:
        """What was learned stays, though the world may have changed under it."""
        super().resume(earlier)
        state, is_free = self.state, self.grid.is_free
        state.table[~is_free] = 0
        state.traces.reshape(state.table.shape)[~is_free] = 0
        if not is_free[state.square] and (state.plan >= 0 or not state.age):
            state.square, state.plan, state.age, state.move = self.home, -1, 0, -1

    def needs(self) -> str | None:
        return None if len(self.grid.free) else "Clear a square for the agent to stand on."

    def describe(self) -> str:
        if self.state.outcome == "converged":
            return "No value changes any more, so Bellman's equation holds on every square."
        if not self.grid.rewards.any():
            return "There is no reward in this world, so nothing to learn. Draw one."
        if self.params.method == "value_iteration":
            return "Each sweep carries the values one square further."
        return "Each move passes a little value back to the square that it left."

    def indices_fit(self, state: AgentState) -> bool:
        squares = np.append(state.trail, state.square)
        moves_fit = -1 <= state.plan < 4 and -1 <= state.move < 4 and state.age <= 2**31
        return moves_fit and bool(((squares >= 0) & (squares < len(self.grid.kinds))).all())
