"""A teacher that rates positions by a club player's rules of thumb, and looks no further ahead."""

import math

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.backgammon.rules import BAR, FACING, HOME, OFF, THEIRS, Boards
from chalknet.learners.kernel import lean_kernel

PIPS_A_LOGIT = 20.0


@lean_kernel
def _standing(side: Boards, other_last: int) -> float:
    """One side's assets in pips: the race, its points and runs of points, and checkers borne off."""
    worth, run = 3.0 * side[OFF] - 4.0 * side[BAR], 0
    for point in range(1, BAR + 1):
        count = side[point]
        worth -= count * (point + (0.5 if point > HOME else 0.0))
        if point == BAR or point + other_last <= BAR:
            continue
        run = run + 1 if count >= 2 else 0
        if run:
            worth += (7.0 if 4 <= point <= 7 else 4.0 if 3 <= point <= 9 or 18 <= point <= 21 else 2.0) + run - 1
        if count > 3:
            worth -= 0.5 * (count - 3)
        if point <= 2:
            worth -= 2.0 * count
        if point > 18:
            worth -= 1.5 * count
    return worth


@lean_kernel
def _risk(board: Boards) -> float:
    """The pips that the mover can expect to lose, roughly, by having a blot hit."""
    risk = 0.0
    for point in range(1, BAR):
        if board[point] == 1:
            missed = 1.0
            for distance in range(1, point + 1 if point < 12 else 13):
                if board[FACING - point + distance] > 0:
                    missed *= 0.64 if distance <= 6 else 0.9
            risk += (1 - missed) * (BAR - point + 4)
    return risk


@lean_kernel
def teacher_ratings(after: Boards, count: int, ratings: Floats) -> None:
    """For each board, a guess at the chance that the side which has just moved will win."""
    for move in range(count):
        board, my_last, their_last = after[move], int(np.int64(0)), int(np.int64(0))
        for point in range(1, BAR + 1):
            my_last = point if board[point] else my_last
            their_last = point if board[THEIRS + point] else their_last
        lead = _standing(board[:THEIRS], their_last) - _standing(board[THEIRS:], my_last) - _risk(board)
        ratings[move] = 1 / (1 + math.exp(-lead / PIPS_A_LOGIT))
