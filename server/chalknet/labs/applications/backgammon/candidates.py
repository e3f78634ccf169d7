"""The legal moves of one turn, as the network ranks them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from chalknet.arrays import Floats, Ints
from chalknet.labs.applications.backgammon import board as drawing
from chalknet.learners.backgammon.rater import Rater
from chalknet.learners.backgammon.rules import CHECKERS, OFF, Boards, Moves
from chalknet.learners.backgammon.teacher import teacher_ratings
from chalknet.picture import AnyMark, Boxes, Panel, Points, Text, bare

LISTED = 5
_BARS_FROM, _BARS_LENGTH = 0.36, 0.5


@dataclass(frozen=True)
class Candidates:
    board: Boards
    moves: Moves
    ratings: Floats
    ranks: Ints
    """The moves from best to worst."""
    teachers: int
    """The move that the teacher would make."""

    @classmethod
    def of(cls, board: Boards, dice: tuple[int, int], rater: Rater) -> Self:
        moves = Moves()
        after = moves.find(board, *dice)
        ratings, taught = rater.ratings(board, after), np.empty(len(after))
        teacher_ratings(after, len(after), taught)
        winning = after[:, OFF] == CHECKERS
        ranks = np.argsort(-(ratings + winning), kind="stable")
        return cls(board, moves, np.where(winning, 1.0, ratings), ranks, int((taught + winning).argmax()))

    def written(self, move: int) -> str:
        return drawing.notation(self.board, self.moves.hops_of(move))

    def arrows(self, mover: int, chosen: int) -> list[AnyMark]:
        """The chosen move, over the best two of its rivals."""
        rivals = [move for move in self.ranks[:3] if move != chosen][:2]
        hops = self.moves.hops_of
        return [
            *(drawing.arrows(self.board, hops(move), mover, width=1.5, dashed=True, opacity=0.5) for move in rivals),
            drawing.arrows(self.board, hops(chosen), mover, role="update", width=4),
        ]

    def panel(self, chosen: int, *, playable: bool, hidden: bool) -> Panel:
        count = len(self.ranks)
        title = f"Its best of {count} moves" if count > 1 else "The only move"
        x, y = bare(), bare(0.5 - LISTED, 0.5)
        if hidden:
            words = Text([[0.5, -2]], ["Hidden while you think."], role="before")
            return Panel("moves", title, x, y, [words], place="below", height=0.8)
        listed = self.ranks[:LISTED]
        rows, ratings = -np.arange(len(listed)), self.ratings[listed]

        def at(across: float) -> Floats:
            return np.column_stack([np.full(len(rows), across), rows])

        def boxes(left: float, right: Floats | float, half: float) -> Floats:
            return np.column_stack(np.broadcast_arrays(left, rows - half, right, rows + half))

        bars = boxes(_BARS_FROM, _BARS_FROM + _BARS_LENGTH * ratings, 0.27)
        names = [self.written(move) for move in listed]
        marks: list[AnyMark] = [
            Boxes(boxes(_BARS_FROM, _BARS_FROM + _BARS_LENGTH, 0.27), role="faint", fill=0.3),
            Boxes(bars[listed != chosen], role="before"),
            Boxes(bars[listed == chosen], role="update"),
            Text(at(0.07), names, align="left", size=13 if max(map(len, names)) < 16 else 10),
            Text(at(1.0), [f"{rating:.1%}" for rating in ratings], align="right"),
            Points(
                at(0.025)[listed == self.teachers], role="theory", shape="star", size=5,
                legend=f"teacher: {self.written(self.teachers)}",
            ),
            Boxes(boxes(0, 1, 0.5), fill=0, hover="point", tap="choose" * playable, keys=-rows),
        ]  # fmt: skip
        return Panel("moves", title, x, y, marks, place="below", height=0.8)
