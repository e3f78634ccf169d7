"""A game between a person and the network, played a hop at a time."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from chalknet.arrays import Ints
from chalknet.errors import InputError
from chalknet.learners.backgammon.rules import (
    BAR,
    CHECKERS,
    OFF,
    THEIRS,
    Boards,
    Moves,
    hop,
    is_position,
    next_source,
    opening,
    roll,
    turned,
)
from chalknet.learners.learner import Record
from chalknet.learners.sampling import substream

Hop = tuple[int, int]
"""A source and a die."""
Die = Annotated[int, Field(ge=1, le=6)]
Count = Annotated[int, Field(ge=0, le=10**9)]
PERSON, NETWORK = 0, 1


class Table(Record):
    board: Ints
    """As the mover found it, from the mover's side."""
    mover: Literal[0, 1] = 0
    dice: tuple[Die, Die] = (3, 1)
    played: tuple[Hop, ...] = Field(default=(), max_length=3)
    """The hops made so far in this turn."""
    picked: int = Field(default=0, ge=0, le=BAR)
    """The point of the checker that is about to hop, or 0."""
    turn: Count = 0
    games: Count = 0
    wins: tuple[Count, Count] = (0, 0)

    @classmethod
    def set_up(cls) -> Self:
        """The person is to open with 3-1, a roll whose best move is beyond dispute."""
        return cls(board=opening().astype(np.int64))

    @property
    def winner(self) -> int | None:
        return 1 - self.mover if self.board[THEIRS + OFF] == CHECKERS else None

    @property
    def now(self) -> Boards:
        return after_hops(self.board.astype(np.int8), self.played)

    @property
    def dice_left(self) -> list[int]:
        left = list(self.dice) * (2 if self.dice[0] == self.dice[1] else 1)
        for _, die in self.played:
            left.remove(die)
        return left

    def is_sound(self) -> bool:
        if not is_position(self.board):
            return False
        earlier = (self.model_copy(update={"played": self.played[:count]}) for count in range(len(self.played)))
        return all(made in table.open_hops() for made, table in zip(self.played, earlier, strict=True))

    def open_hops(self) -> list[Hop]:
        """The hops that can come next: those after which the rest of a legal move can still be played."""
        if self.winner is not None:
            return []
        legal = {after.tobytes() for after in Moves().find(self.board.astype(np.int8), *self.dice)}

        def leads_on(board: Boards, dice: list[int], made: Hop) -> bool:
            after, left = after_hops(board, [made]), dice.copy()
            left.remove(made[1])
            onward = _possible_hops(after, left)
            return any(leads_on(after, left, each) for each in onward) if onward else after.tobytes() in legal

        now, left = self.now, self.dice_left
        return [made for made in _possible_hops(now, left) if leads_on(now, left, made)]

    def routes(self, source: int) -> dict[int, list[Hop]]:
        """Where a checker can get to, by one die or several, and the hops that take it there."""
        routes: dict[int, list[Hop]] = {}
        firsts = [made for made in self.open_hops() if made[0] == source]
        for made in firsts:
            routes.setdefault(target_of(made), [made])
        # Of two ways to a point, the one that hits on the way is offered.
        for made in sorted(firsts, key=lambda made: -after_hops(self.now, [made])[THEIRS + BAR]):
            onward = self.model_copy(update={"played": (*self.played, made)})
            for target, rest in onward.routes(target_of(made)).items():
                routes.setdefault(target, [made, *rest])
        return routes

    def touch(self, point: int, seed: int) -> None:
        """Picks a checker up, puts it back, or moves it to `point`."""
        routes = self.routes(self.picked) if self.picked else {}
        if point in routes:
            self.played, self.picked = (*self.played, *routes[point]), 0
            if not self.open_hops():
                self.finish(self.now, seed)
        elif point == self.picked or any(source == point for source, _ in self.open_hops()):
            self.picked = 0 if point == self.picked else point
        else:
            raise InputError("The checker cannot go there." if self.picked else "No checker can move from there.")

    def finish(self, after: Boards, seed: int) -> None:
        """Ends the turn on that board, and rolls for the other side."""
        self.board, self.mover = turned(after).astype(np.int64), 0 if self.mover else 1
        self.played, self.picked, self.turn = (), 0, self.turn + 1
        self.dice = roll(substream(seed, self.games), self.turn)
        if self.winner is not None:
            self.wins = (self.wins[0] + (self.winner == PERSON), self.wins[1] + (self.winner == NETWORK))

    def next_game(self, seed: int) -> "Table":
        """Each side rolls one die, and the higher opens with both."""
        dice = roll(substream(seed, self.games + 1), 0)
        opener = {"games": self.games + 1, "wins": self.wins, "dice": dice, "mover": int(dice[1] > dice[0])}
        return Table.set_up().model_copy(update=opener)


def target_of(made: Hop) -> int:
    return max(made[0] - made[1], OFF)


def after_hops(board: Boards, hops: Sequence[Hop]) -> Boards:
    after = board.copy()
    for source, die in hops:
        hop(after, source, die)
    return after


def _possible_hops(board: Boards, dice: list[int]) -> list[Hop]:
    hops = []
    for die in sorted(set(dice)):
        source = BAR + 1
        while source := next_source(board, source - 1, die):
            hops.append((source, die))
    return hops
