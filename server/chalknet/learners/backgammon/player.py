"""A network that learns backgammon. Its rating y of a move is the mover's chance of winning, and a step is a game.

From a teacher (Tesauro and Sejnowski, 1989), the target d is the teacher's rating. A teacher rates only the best
moves of a turn. With noise, two others are shown for each, rated at random from half to all of the lowest rating.

By self-play (Sutton, 1988; Tesauro, 1992), the target is the λ-return. The winning move has d = 1, and before it

    d_t = 1 − ((1 − λ) y_{t+1} + λ d_{t+1})

since the next move is the opponent's. Summed over a game, the steps (d_t − y_t) ∇s_t are those of TD(λ).

>>> player = Player(PlayerParams())
>>> player.advance(300), player.win_rate("random", 100) > 0.9
(300, True)
"""

from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, field_validator

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners.backgammon import book
from chalknet.learners.backgammon.games import MOST_TURNS, NETWORK, RANDOM, TEACHER, Game, Referee
from chalknet.learners.backgammon.rater import Rater, network_of
from chalknet.learners.backgammon.rules import Boards
from chalknet.learners.backgammon.table import Table
from chalknet.learners.kernel import lean_kernel
from chalknet.learners.learner import Learner, Record, State
from chalknet.learners.params import Params, layer_sizes, number, option
from chalknet.learners.sampling import substream

Opponent = Literal["random", "teacher"]
OPPONENTS: dict[Opponent, int] = {"random": RANDOM, "teacher": TEACHER}
TESTS_KEPT = 500
LARGEST_WEIGHT = 25.0
_TRAINING, _BOOK, _TESTS, _MATCH, TABLE = range(5)


class PlayerParams(Params):
    method: Literal["td", "teacher"] = option(
        "td", "Learn from", "Its own games, by TD(λ), or the moves that a teacher has rated.",
        names={"td": "self-play"},
    )  # fmt: skip
    hidden: tuple[Annotated[int, Field(ge=1, le=128)], ...] = layer_sizes(
        (24, 24), 3, 128, "Hidden layers", "How many tanh units each layer has. There must be at least one layer."
    )
    step_size: float = number(0.02, 1e-6, 10, "Step size μ", "At the start.", log=True, slider=(1e-3, 1))
    trace_decay: float = number(
        0.7, 0, 1, "Trace λ", "At 0 a move learns from the next rating alone; at 1, from the result alone.",
        when={"method": ("td",)},
    )  # fmt: skip
    noise: bool = option(
        True, "Noise", "Also shows moves that the teacher passed over, with low ratings drawn at random.",
        when={"method": ("teacher",)},
    )  # fmt: skip
    book_games: int = number(
        60, 1, book.MOST_GAMES, "Teacher's games", "Sixty hold about 3,200 turns. They are studied over and over.",
        log=True, when={"method": ("teacher",)}, rare=True,
    )  # fmt: skip
    rated: int = number(
        1, 1, 20, "Rated moves", "How many of the best moves of each turn the teacher rates. With few, noise helps.",
        when={"method": ("teacher",)},
    )  # fmt: skip
    halving: int = number(
        10_000, 100, 10**9, "Halving time", "After n games the step size is μ / (1 + n / this).",
        log=True, slider=(100, 1e6), rare=True,
    )  # fmt: skip

    @field_validator("hidden")
    @classmethod
    def _has_a_layer(cls, hidden: tuple[int, ...]) -> tuple[int, ...]:
        if not hidden:
            raise ValueError("the network needs at least one hidden layer")
        return hidden


class LastGame(Record):
    """Its dice follow from `stream`, so the choices are enough to replay it."""

    choices: Ints
    ratings: Floats
    targets: Floats
    turns: int = Field(default=0, ge=0, le=MOST_TURNS)
    stream: int = Field(default=0, ge=0, lt=2**63)
    taught: bool = False


class PlayerState(State):
    weights: Floats
    last: LastGame
    won: Flags
    """A ring of the latest test games against each opponent. They teach it nothing."""
    tests: int = Field(default=0, ge=0, le=2**53)
    table: Table


@lean_kernel
def lambda_returns(y: Floats, trace_decay: float, d: Floats) -> None:
    """Fills `d` backward from its last entry."""
    for t in range(len(y) - 2, -1, -1):
        d[t] = 1 - ((1 - trace_decay) * y[t + 1] + trace_decay * d[t + 1])


class Player(Learner[PlayerParams, PlayerState]):
    def __init__(self, params: PlayerParams, seed: int = 0) -> None:
        super().__init__(params, np.empty((0, 0)), seed=seed)

    def start(self) -> PlayerState:
        return PlayerState(
            weights=network_of(self.params.hidden).random_weights(np.random.default_rng(self.seed), 0.5),
            last=LastGame(
                choices=np.zeros(MOST_TURNS, int), ratings=np.zeros(MOST_TURNS), targets=np.zeros(MOST_TURNS)
            ),
            won=np.zeros((len(OPPONENTS), TESTS_KEPT), bool),
            table=Table.set_up(),
        )

    def needs(self) -> None:
        return None

    @cached_property
    def _referee(self) -> Referee:
        return Referee(Rater(self.params.hidden))

    @property
    def rater(self) -> Rater:
        """The network with the weights of this moment."""
        self._referee.rater.take(self.state.weights)
        return self._referee.rater

    def take_steps(self, count: int) -> int:
        state, rater, taken = self.state, self.rater, 0
        while taken < count and state.outcome == "running":
            number = state.step + taken
            (self._play_itself if self.params.method == "td" else self._study)(rater, number)
            # Early on it changes fast and is tested after every game; later that would only slow it down.
            if number % min(1 + number // 600, 32) == 0:
                self._test()
            if number % 8 == 0 and np.abs(rater.packed).max() > LARGEST_WEIGHT:
                state.outcome = "diverged"
            taken += 1
        state.weights = rater.weights()
        return taken

    def _step_size(self, number: int) -> float:
        return self.params.step_size / (1 + number / self.params.halving)

    def _play_itself(self, rater: Rater, number: int) -> None:
        stream = substream(substream(self.seed, _TRAINING), number)
        game = self._referee.play(NETWORK, NETWORK, stream)
        targets = game.values.copy()
        if game.winner is not None:
            targets[-1] = 1.0
        lambda_returns(game.values, self.params.trace_decay, targets)
        rater.learn(game.boards, targets, self._step_size(number))
        self._note(game, stream, game.values, targets)

    def _study(self, rater: Rater, number: int) -> None:
        stream = substream(substream(self.seed, _BOOK), number % self.params.book_games)
        page, random = book.page(stream, self.params.rated), np.random.default_rng([self.seed, number])
        boards: Boards = page.rated
        targets = page.ratings
        if self.params.noise:
            shown = random.permutation(len(page.unrated))[: 2 * len(boards)]
            boards = np.vstack([boards, page.unrated[shown]])
            targets = np.append(targets, page.ceilings[shown] * random.uniform(0.5, 1, len(shown)))
        order, ratings = random.permutation(len(boards)), np.empty(len(boards))
        ratings[order] = rater.learn(boards[order], targets[order], self._step_size(number))
        self._note(page.game, stream, ratings[: len(page.game.values)], page.game.values)

    def _note(self, game: Game, stream: int, ratings: Floats, targets: Floats) -> None:
        last, turns = self.state.last, len(game.choices)
        last.choices[:turns], last.ratings[:turns], last.targets[:turns] = game.choices, ratings, targets
        last.turns, last.stream, last.taught = turns, stream, self.params.method == "teacher"

    def _test(self) -> None:
        state, seed = self.state, substream(self.seed, _TESTS)
        for won, opponent in zip(state.won, OPPONENTS.values(), strict=True):
            won[state.tests % TESTS_KEPT] = self._referee.wins(NETWORK, opponent, seed, state.tests)
        state.tests += 1

    def recent_tests(self) -> Flags:
        """The last third of the test games so far, or as many of them as are kept: a row for each opponent."""
        tests = self.state.tests
        return self.state.won[:, np.arange(max(2 * tests // 3, tests - TESTS_KEPT), tests) % TESTS_KEPT]

    def win_rate(self, opponent: Opponent, games: int) -> float:
        """Over a fresh match, with the weights of this moment."""
        return Referee(self.rater).win_rate(NETWORK, OPPONENTS[opponent], games, substream(self.seed, _MATCH))

    def indices_fit(self, state: PlayerState) -> bool:
        return state.table.is_sound()

    def describe(self) -> str:
        if self.state.outcome == "diverged":
            return "Diverged: steps this large drove the weights into saturation. Try a step size of 0.02."
        return "Learning from its own games." if self.params.method == "td" else "Studying the teacher's games."
