"""Whole games between a random mover, the teacher and the network."""

from dataclasses import dataclass

import numpy as np

from chalknet.arrays import Floats, Ints
from chalknet.learners.backgammon.rater import Rater, Work, rate
from chalknet.learners.backgammon.rules import (
    CHECKERS,
    MOST_MOVES,
    OFF,
    SLOTS,
    THEIRS,
    Boards,
    Hops,
    Moves,
    copy,
    legal_moves,
    opening,
    roll,
)
from chalknet.learners.backgammon.teacher import teacher_ratings
from chalknet.learners.kernel import lean_kernel
from chalknet.learners.sampling import substream, uniform

RANDOM, TEACHER, NETWORK = range(3)
MOST_TURNS = 500
"""A game between beginners can go round in circles, so it is called off here."""
_OPENING = opening()


@lean_kernel
def _play(
    players: tuple[int, int], stream: int, work: Work, board: Boards, after: Boards, hops: Hops, ratings: Floats,
    boards: Boards, choices: Ints, values: Floats,
) -> int:  # fmt: skip
    for turn in range(MOST_TURNS):
        first, second = roll(stream, turn)
        count, player = legal_moves(board, first, second, after, hops), players[turn % 2]
        if player == NETWORK:
            rate(work, board, after, count, ratings)
        elif player == TEACHER:
            teacher_ratings(after, count, ratings)
        else:
            for move in range(count):
                ratings[move] = uniform(stream, (turn + 1) * MOST_MOVES + move)
        best = 0
        for move in range(count):
            if after[move, OFF] == CHECKERS:
                best = move
                break
            best = move if ratings[move] > ratings[best] else best
        copy(after[best], boards[turn])
        choices[turn], values[turn] = best, ratings[best]
        if after[best, OFF] == CHECKERS:
            return turn + 1
        for slot in range(THEIRS):
            board[slot], board[THEIRS + slot] = after[best, THEIRS + slot], after[best, slot]
    return MOST_TURNS


@dataclass(frozen=True)
class Game:
    """For each turn: the board that its mover left, the move's place among the legal ones, and the mover's rating."""

    boards: Boards
    choices: Ints
    values: Floats

    @property
    def winner(self) -> int | None:
        """0 for the side that began."""
        return (len(self.boards) - 1) % 2 if self.boards[-1, OFF] == CHECKERS else None


class Referee:
    def __init__(self, rater: Rater) -> None:
        self.rater, self.moves, self._ratings = rater, Moves(), np.zeros(MOST_MOVES)

    def play(self, first: int, second: int, stream: int) -> Game:
        """Each player takes the move that it rates highest. The dice follow from `stream`."""
        record = np.empty((MOST_TURNS, SLOTS), np.int8), np.empty(MOST_TURNS, np.int64), np.empty(MOST_TURNS)
        room = self.moves.after, self.moves.hops, self._ratings
        turns = _play((first, second), stream, self.rater.work, _OPENING.copy(), *room, *record)
        return Game(record[0][:turns], record[1][:turns], record[2][:turns])

    def wins(self, player: int, opponent: int, seed: int, number: int) -> bool:
        """Plays that game of a match, in which the two take turns to begin."""
        pair = (opponent, player) if number % 2 else (player, opponent)
        return self.play(*pair, substream(seed, number)).winner == number % 2

    def win_rate(self, player: int, opponent: int, games: int, seed: int = 0) -> float:
        return sum(self.wins(player, opponent, seed, number) for number in range(games)) / games
