"""The cocktail party's panels: the room, sounds colored by who is in them, and plain signals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalknet.arrays import Floats
from chalknet.labs.applications.cocktail.party import BINS, DEPTH, WIDTH, Party
from chalknet.picture import AnyMark, Axis, Boxes, Lines, Panel, Points, Role, Text, bare, class_role, graph, segments

_POINTS_A_STRIP = 1_200
_REACH = 4.0
"""In deviations."""


def room(party: Party) -> Panel:
    marks: list[AnyMark] = [Boxes([[0, 0, WIDTH, DEPTH]], role="faint", fill=0.3, width=1.5)]
    for (microphone, guest), gain in np.ndenumerate(party.mixing):
        ends = party.seats[[guest]], party.microphones[[microphone]]
        marks.append(segments(*ends, role=class_role(guest), width=min(14 * gain**2, 12), opacity=0.45))
    numbers = [f"x{'₁₂₃₄₅₆'[index]}" for index in range(len(party.microphones))]
    marks += [
        Points(party.seats, classes=np.arange(len(party.seats)), size=14, labels=party.names, drag="seat",
               sound="guest", tips=[f"{name}: click to listen, or drag" for name in party.names]),
        Points(party.microphones, shape="dot", size=9, labels=numbers, drag="microphone", sound="mixture",
               tips=["a microphone: click to listen, or drag"] * len(numbers)),
    ]  # fmt: skip
    note = "Drag to move, click to listen. Synthetic voices, no echoes."
    return Panel("room", "The room", bare(-0.1, WIDTH + 0.1), bare(-0.1, DEPTH + 0.1), marks,
                 place="stage", equal=True, note=note)  # fmt: skip


def _lanes(count: int, length: float, sound: str, keys: Sequence[int]) -> Boxes:
    corners = [[0, -strip - 0.47, length, -strip + 0.47] for strip in range(count)]
    return Boxes(corners, role="faint", fill=0.25, sound=sound, keys=keys, tips=["Click to listen."] * count)


def _strip_axis(names: Sequence[str]) -> Axis:
    return Axis("", 0.5 - len(names), 0.5, ticks=[(-float(strip), name) for strip, name in enumerate(names)])


def blends(id: str, title: str, names: Sequence[str], party: Party, unmixing: Floats, **layout: Any) -> Panel:
    """The loudness of each output over time, in layers: one for each guest who is heard in it, then the hiss."""
    layers = np.abs(unmixing @ party.mixing)[:, :, None] * party.loudness
    hiss = np.broadcast_to(party.hiss * np.linalg.norm(unmixing, axis=1)[:, None, None], (len(unmixing), 1, BINS))
    tops = np.cumsum(np.concatenate([np.zeros_like(hiss), layers, hiss], axis=1), axis=1)
    tops = 0.92 * (tops - tops[:, -1:] / 2) / np.maximum(tops.max(axis=(1, 2), keepdims=True), 1e-12)
    tops -= np.arange(len(unmixing))[:, None, None]
    across = np.append(np.arange(BINS), np.arange(BINS)[::-1])
    roles: list[Role] = [*map(class_role, range(len(party.names))), "before"]
    marks: list[AnyMark] = [_lanes(len(names), BINS - 1, id, range(len(names)))]
    for layer, role in enumerate(roles if party.hiss else roles[:-1]):
        marks.append(graph(across, np.hstack([tops[:, layer], tops[:, layer + 1, ::-1]]), role=role, fill=0.9, width=0))
    return Panel(id, title, bare(0, BINS - 1), _strip_axis(names), marks, **layout)


def pair(y: Floats, names: Sequence[str]) -> Panel:
    """A blend is a slanted cloud. Independent outputs line up with the axes."""
    dots = Points(y / np.maximum(y.std(axis=0), 1e-12), role="update", shape="dot", size=1.5, opacity=0.45)
    x, up = (Axis(name, -_REACH, _REACH) for name in names[:2])
    return Panel("pair", "Two outputs, moment by moment", x, up, [dots], equal=True)


def signals(
    id: str, title: str, names: Sequence[str], rows: Floats, keys: Sequence[int], remarks: Sequence[str], **layout: Any
) -> Panel:
    """`rows` holds a signal each. A long one is drawn as its highs and lows, so that no spike is lost."""
    length = rows.shape[1]
    across = np.arange(length, dtype=np.float64)
    if length > _POINTS_A_STRIP:
        starts = np.linspace(0, length, _POINTS_A_STRIP // 2, endpoint=False).astype(int)
        ends = [extreme.reduceat(rows, starts, axis=1) for extreme in (np.minimum, np.maximum)]
        rows, across = np.stack(ends, axis=2).reshape(len(rows), -1), across[starts].repeat(2)
    low, high = rows.min(axis=1, keepdims=True), rows.max(axis=1, keepdims=True)
    heights = 0.68 * (rows - (low + high) / 2) / np.where(high > low, high - low, 1) - 0.1
    strips = np.arange(len(rows))
    marks: list[AnyMark] = [
        _lanes(len(rows), length, id, keys),
        Lines(np.stack(np.broadcast_arrays(across, heights - strips[:, None]), axis=-1), width=1.2,
              role="ink" if id == "mixture" else "class1"),
        Text(np.column_stack([np.full(len(remarks), 0.99 * length), 0.35 - strips[: len(remarks)]]), remarks,
             align="right", bold=True, size=12),
    ]  # fmt: skip
    return Panel(id, title, Axis("rows", 0, length), _strip_axis(names), marks, place="stage", **layout)
