"""Pubeval, Tesauro's public benchmark player for backgammon. Its weights are read from outside the project."""

import json
from pathlib import Path

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.backgammon.rater import Rater
from chalknet.learners.backgammon.rules import BAR, CHECKERS, FACING, OFF, THEIRS, Boards, Moves, opening, roll, turned
from chalknet.learners.kernel import kernel
from chalknet.learners.sampling import substream

EXTERNAL = Path(__file__).parents[2] / "shared" / "data" / "external"


def read_weights(file: Path) -> Floats:
    """A row for contact, and one for a race."""
    weights = json.loads(file.read_text())
    return np.array([weights["contact"], weights["race"]])


@kernel
def is_race(board: Boards) -> bool:
    mine = theirs = 0
    for point in range(1, BAR + 1):
        mine, theirs = point if board[point] else mine, point if board[THEIRS + point] else theirs
    return mine + theirs < BAR


@kernel
def scores(weights: Floats, board: Boards, after: Boards) -> Floats:
    w, result = weights[int(is_race(board))], np.empty(len(after))
    for move in range(len(after)):
        score = w[120] * after[move, THEIRS + BAR] / 2 + w[121] * after[move, OFF] / CHECKERS
        for point in range(1, BAR):
            n, at = after[move, point] - after[move, FACING - point], 5 * (24 - point)
            score += w[at] * (n == -1) + w[at + 1] * (n == 1) + w[at + 2] * (n >= 2) + w[at + 3] * (n == 3)
            score += w[at + 4] * max(n - 3, 0) / 2
        result[move] = score
    return result


def win_rate(rater: Rater, weights: Floats, games: int, seed: int) -> float:
    """The share of games that the network wins. The two take turns to begin."""
    moves, wins = Moves(), 0
    for game in range(games):
        board, stream, turn = opening(), substream(seed, game), 0
        while True:
            after, networks_turn = moves.find(board, *roll(stream, turn)), (game + turn) % 2 == 0
            if board[OFF] >= CHECKERS - 4 and after[:, OFF].max() == CHECKERS:
                wins += networks_turn
                break
            ratings = rater.ratings(board, after) if networks_turn else scores(weights, board, after)
            board, turn = turned(after[ratings.argmax()]), turn + 1
    return wins / games
