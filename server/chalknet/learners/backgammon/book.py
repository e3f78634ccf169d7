"""The teacher's book: its games against itself, with the best few moves of each turn rated."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from chalknet.arrays import Floats, Ints
from chalknet.learners.backgammon.games import TEACHER, Game, Referee
from chalknet.learners.backgammon.rater import Rater
from chalknet.learners.backgammon.rules import Boards, opening, roll, turned
from chalknet.learners.backgammon.teacher import teacher_ratings

MOST_GAMES = 300
_UNRATED_A_TURN = 24


@dataclass(frozen=True)
class Page:
    """One game. The moves played come first among the `rated`, in order."""

    game: Game
    rated: Boards
    ratings: Floats
    unrated: Boards
    ceilings: Floats
    """For each unrated move, the lowest rating given in its turn."""


@lru_cache(maxsize=MOST_GAMES)
def page(stream: int, rated: int) -> Page:
    referee, random = Referee(Rater((1,))), np.random.default_rng(stream)
    game = referee.play(TEACHER, TEACHER, stream)
    boards, ratings, unrated, ceilings = [game.boards], [game.values], [], []
    for turn, before in enumerate([opening(), *map(turned, game.boards[:-1])]):
        after = referee.moves.find(before, *roll(stream, turn))
        scores = np.empty(len(after))
        teacher_ratings(after, len(after), scores)
        ranks: Ints = np.argsort(-scores, kind="stable")
        others = random.permutation(ranks[rated:])[:_UNRATED_A_TURN]
        boards.append(after[ranks[1:rated]])
        ratings.append(scores[ranks[1:rated]])
        unrated.append(after[others])
        ceilings.append(np.full(len(others), scores[ranks[:rated]].min()))
    return Page(game, np.vstack(boards), np.concatenate(ratings), np.vstack(unrated), np.concatenate(ceilings))
