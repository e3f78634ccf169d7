"""The rules of backgammon.

A board is 52 counts, seen by the side that moves: its checkers borne off, on its points 1 to 24 and on the bar,
then the same for the other side in that side's own numbering. A hop takes one checker by one die, and a move is
all the hops of a turn.

>>> len(Moves().find(opening(), 3, 1))
16
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalknet.learners.kernel import inline_kernel, lean_kernel
from chalknet.learners.sampling import uniform

Boards = NDArray[np.int8]
Hops = NDArray[np.int16]
OFF, HOME, BAR, THEIRS, SLOTS = 0, 6, 25, 26, 52
FACING = THEIRS + BAR
"""The other side's checkers on my point p are counted at FACING − p."""
CHECKERS = 15
MOST_MOVES = 3060
"""The ways to share the four hops of a double among fifteen checkers."""
_DEPTHS = 5


def opening() -> Boards:
    side = np.zeros(THEIRS, np.int8)
    side[[6, 8, 13, 24]] = 5, 3, 5, 2
    return np.tile(side, 2)


def turned(board: NDArray[Any]) -> Boards:
    """The same position, seen by the other side."""
    return np.concatenate([board[THEIRS:], board[:THEIRS]]).astype(np.int8)


def pips(board: NDArray[Any]) -> int:
    """How far the mover's checkers have still to go."""
    return int(np.arange(THEIRS) @ board[:THEIRS])


def is_position(board: NDArray[Any]) -> bool:
    """Fifteen checkers a side, and no point shared."""
    counted = board.min() >= 0 and board.max() <= CHECKERS and (board.reshape(2, THEIRS).sum(axis=1) == CHECKERS).all()
    return bool(counted and not np.minimum(board[1:BAR], board[FACING - 1 : THEIRS : -1]).any())


@lean_kernel
def roll(stream: int, turn: int) -> tuple[int, int]:
    """The dice of a turn. A game never opens with a double."""
    if turn == 0:
        pair = int(30 * uniform(stream, turn))
        return 1 + pair // 5, 1 + (pair // 5 + 1 + pair % 5) % 6
    pair = int(36 * uniform(stream, turn))
    return 1 + pair // 6, 1 + pair % 6


@lean_kernel
def next_source(board: Boards, highest: int, die: int) -> int:
    """The highest point up to `highest` from which a checker may hop by `die`, or 0."""
    last = BAR
    while last > OFF and board[last] == 0:
        last -= 1
    for source in range(highest if highest < last else last, BAR - 1 if last == BAR else OFF, -1):
        if board[source] > 0:
            if source > die:
                if board[FACING - source + die] < 2:
                    return source
            elif last <= HOME and source == (die if die < last else last):
                return source
    return 0


@lean_kernel
def hop(board: Boards, source: int, die: int) -> int:
    """Moves a checker, and returns the point on which it hit a blot, or 0."""
    target = source - die if source > die else OFF
    board[source] -= 1
    board[target] += 1
    if target == OFF or board[FACING - target] == 0:
        return 0
    board[FACING - target] = 0
    board[THEIRS + BAR] += 1
    return target


@inline_kernel
def copy(source: Boards, target: Boards) -> None:
    for slot in range(SLOTS):
        target[slot] = source[slot]


@lean_kernel
def legal_moves(board: Boards, first: int, second: int, after: Boards, hops: Hops) -> int:
    """Lists each distinct result in `after` and its hops in `hops`, and returns their number. Passing counts as one.

    As many dice as possible must be played, and if only one of two can be, the larger. A hop is 8 × source + die.
    Hops are tried from the back to the front only, since any move can be played in that order.
    The rows from MOST_MOVES on hold the search's own path.
    """
    path, length = hops[MOST_MOVES], 4 if first == second else 2
    copy(board, after[MOST_MOVES])
    # Numba would compile the callees a second time for plain constants.
    count, best = int(np.int64(0)), -1
    for order in range(1 if first == second else 2):
        depth, highest, fresh = 0, int(np.int64(BAR)), True
        while depth >= 0:
            now, die = after[MOST_MOVES + depth], first if (depth + order) % 2 == 0 else second
            source = next_source(now, highest, die) if depth < length else 0
            if source:
                copy(now, after[MOST_MOVES + depth + 1])
                hop(after[MOST_MOVES + depth + 1], source, die)
                path[depth] = 8 * source + die
                depth, highest, fresh = depth + 1, source, True
                continue
            worth = 8 * depth + (path[0] % 8 if depth == 1 else 0)
            if fresh and worth >= best:
                count, best = count if worth == best else 0, worth
                # Only the second order of the dice can reach a result again.
                if order == 0 or not _is_listed(now, after, count):
                    copy(now, after[count])
                    for place in range(4):
                        hops[count, place] = path[place] if place < depth else 0
                    count += 1
            depth, fresh = depth - 1, False
            highest = path[depth] // 8 - 1
    return count


@lean_kernel
def _is_listed(board: Boards, after: Boards, count: int) -> bool:
    for move in range(count):
        differs = np.int8(0)
        for slot in range(SLOTS):
            differs = np.int8(differs | (board[slot] ^ after[move, slot]))
        if differs == 0:
            return True
    return False


class Moves:
    """Room for the legal moves of one turn."""

    def __init__(self) -> None:
        self.after = np.zeros((MOST_MOVES + _DEPTHS, SLOTS), np.int8)
        self.hops = np.zeros((MOST_MOVES + 1, 4), np.int16)

    def find(self, board: Boards, first: int, second: int) -> Boards:
        """The boards that the moves lead to, until the next call."""
        return self.after[: legal_moves(board, first, second, self.after, self.hops)]

    def hops_of(self, move: int) -> list[tuple[int, int]]:
        """Each hop's source and die."""
        return [divmod(code, 8) for code in self.hops[move].tolist() if code]
