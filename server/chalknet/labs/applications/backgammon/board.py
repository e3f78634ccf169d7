"""The board, with the person's home at the bottom right. A point is one unit wide."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.backgammon.rules import BAR, FACING, OFF, THEIRS, Boards, turned
from chalknet.learners.backgammon.table import PERSON, Hop, after_hops, target_of
from chalknet.picture import AnyMark, Arrows, Boxes, Lines, Panel, Role, Text, bare, circles

ROLES: tuple[Role, Role] = ("class1", "class0")
"""The person's checkers, and the network's."""
_WOOD: Role = "class6"
_WIDTH, _HEIGHT, _RIM, _TRAY = 13.0, 10.8, 0.25, 13.75
_RADIUS, _TALLEST, _SLAB = 0.45, 5, 0.3
_FACES = [[4], [0, 8], [0, 4, 8], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]]


def place(side: int, slot: int, level: float = 0) -> Floats:
    """The middle of a side's checker, `level` up the stack on one of its slots."""
    if slot == OFF:
        x, y = _TRAY, _SLAB * (level + 0.5)
    elif slot == BAR:
        x, y = _WIDTH / 2, _HEIGHT / 2 + 1 + 2 * _RADIUS * min(level, _TALLEST - 1)
    else:
        column = 12 - slot if slot <= 12 else slot - 13
        x, y = column + 0.5 + (column >= 6), _RADIUS * (2 * min(level, _TALLEST - 1) + 1.08)
        y = y if slot <= 12 else _HEIGHT - y
    return np.array([x, y if side == PERSON else _HEIGHT - y])


@cache
def _furniture() -> list[AnyMark]:
    wells = [[0, 0, 6, _HEIGHT], [7, 0, _WIDTH, _HEIGHT]]
    wells += [[_TRAY - 0.5, bottom, _TRAY + 0.5, bottom + 15 * _SLAB] for bottom in (0, _HEIGHT - 15 * _SLAB)]
    spikes = []
    for point in range(1, BAR):
        x, (base, tip) = place(PERSON, point)[0], (0, 4.5) if point <= 12 else (_HEIGHT, _HEIGHT - 4.5)
        spikes.append([[x - 0.48, base], [x + 0.48, base], [x, tip]])
    return [
        Boxes([[-_RIM, -_RIM, _TRAY + 0.5 + _RIM, _HEIGHT + _RIM]], role=_WOOD, fill=0.7),
        Boxes(wells, role="paper", fill=0.92),
        Lines(spikes[::2], role=_WOOD, closed=True, fill=0.36, width=0),
        Lines(spikes[1::2], role="faint", closed=True, fill=0.5, width=0),
    ]


def checkers(board: Boards, mover: int) -> list[AnyMark]:
    marks: list[AnyMark] = []
    for side, counts in enumerate((board if mover == PERSON else turned(board)).reshape(2, THEIRS).tolist()):
        stacks = [(slot, count) for slot, count in enumerate(counts) if slot != OFF and count]
        middles = [place(side, slot, level) for slot, count in stacks for level in range(min(count, _TALLEST))]
        centers, tall = np.reshape(middles, (-1, 2)), [stack for stack in stacks if stack[1] > _TALLEST]
        slabs = np.reshape([place(side, OFF, level) for level in range(counts[OFF])], (-1, 2))
        half = np.array([_RADIUS, 0.42 * _SLAB])
        marks += [
            circles(centers, _RADIUS - 0.015, role=ROLES[side], fill=1, width=0),
            Boxes(np.hstack([slabs - half, slabs + half]), role=ROLES[side], fill=1),
        ]
        if side == PERSON:
            # A groove tells the sides apart without color.
            marks.append(circles(centers, 0.7 * _RADIUS, role="paper", width=1.2, opacity=0.7))
        if tall:
            tops = [place(side, slot, count) for slot, count in tall]
            marks.append(Text(tops, [str(count) for _, count in tall], role="paper", bold=True))
    return marks


def dice(roll: tuple[int, int], left: Sequence[int], mover: int) -> list[AnyMark]:
    """On the mover's right. Those already played are faded."""
    faces = [*roll, *roll] if roll[0] == roll[1] else list(roll)
    marks: list[AnyMark] = []
    for index, face in enumerate(faces):
        middle = np.array([(10 if mover == PERSON else 3) + 1.05 * (index - (len(faces) - 1) / 2), _HEIGHT / 2])
        spots = middle + 0.22 * (np.column_stack(np.divmod(_FACES[face - 1], 3))[:, ::-1] - 1)
        unplayed = faces[: index + 1].count(face) <= left.count(face)
        marks += [
            Boxes(
                [[*(middle - 0.4), *(middle + 0.4)]],
                role=ROLES[mover],
                fill=1,
                width=3,
                opacity=1 if unplayed else 0.25,
            ),
            circles(spots, 0.08, role="paper", fill=1, width=0),
        ]
    return marks


def arrows(board: Boards, hops: Sequence[Hop], mover: int, **style: Any) -> Arrows:
    """Each from the checker that moves to where it lands."""
    tails, heads = [], []
    for made in hops:
        tails.append(place(mover, made[0], board[made[0]] - 1))
        heads.append(place(mover, target_of(made), board[target_of(made)]))
        board = after_hops(board, [made])
    return Arrows(np.reshape(tails, (-1, 2)), np.reshape(heads, (-1, 2)), **style)


def rings(board: Boards, slots: Sequence[int], *, above: bool, **style: Any) -> Lines:
    """Round the person's top checker on each slot, or round the place above it."""
    return circles(np.reshape([place(PERSON, s, board[s] - (not above)) for s in slots], (-1, 2)), _RADIUS, **style)


def touchable(slots: Sequence[int], handle: str) -> Boxes:
    """An unseen box over the whole of each of the person's slots."""
    corners = []
    for slot in slots:
        x, y = place(PERSON, slot)
        bottom = 0 if y < _HEIGHT / 2 else _HEIGHT / 2
        corners.append([x - 0.5, bottom, x + 0.5, bottom + _HEIGHT / 2])
    return Boxes(np.reshape(corners, (-1, 4)), fill=0, tap=handle, keys=slots)


def everywhere(handle: str) -> Boxes:
    return Boxes([[0, 0, _WIDTH, _HEIGHT]], fill=0, tap=handle)


def notation(board: Boards, hops: Sequence[Hop]) -> str:
    """As players write a move, with a star for a hit: 8/5 6/5, bar/22*, 13/9(2)."""
    paths: list[tuple[int, int, bool]] = []
    for made in hops:
        source, target = made[0], target_of(made)
        onward = next((path for path in paths if path[1:] == (source, False)), None)
        if onward:
            paths.remove(onward)
        paths.append((onward[0] if onward else source, target, bool(target != OFF and board[FACING - target])))
        board = after_hops(board, [made])
    names = {BAR: "bar", OFF: "off"}
    words = [f"{names.get(a, a)}/{names.get(b, b)}{'*' * hit}" for a, b, hit in sorted(paths, reverse=True)]
    counted = [word if words.count(word) == 1 else f"{word}({words.count(word)})" for word in dict.fromkeys(words)]
    return " ".join(counted) or "no move"


def panel(title: str, mover: int, marks: Sequence[AnyMark], note: str) -> Panel:
    """The points are numbered as the mover counts them."""
    spots = np.array([place(mover, point) for point in range(1, BAR)])
    spots[:, 1] = np.where(spots[:, 1] < _HEIGHT / 2, -_RIM - 0.32, _HEIGHT + _RIM + 0.3)
    numbers = Text(spots, [str(point) for point in range(1, BAR)], role="before", size=11)
    x, y = bare(-_RIM, _TRAY + 0.5 + _RIM), bare(-0.8, _HEIGHT + 0.8)
    return Panel(
        "board", title, x, y, [*_furniture(), numbers, *marks], place="stage", equal=True, height=1.25, note=note
    )
