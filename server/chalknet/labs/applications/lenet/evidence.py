"""How well the test digits are read: the confusions, the worst mistakes, and what refusing the doubtful ones buys."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalknet.arrays import Floats, Ints, Singles
from chalknet.picture import (
    AnyMark,
    Axis,
    Cells,
    Lines,
    Panel,
    Points,
    Role,
    Rule,
    Text,
    Tiles,
    bare,
    graph,
    percent,
    round_up,
)

MISTAKE = "mistake"
ACCEPTABLE = 0.01
QUOTED_REJECTION = 0.12
_COLUMNS, _ROWS = 4, 3
_CURVE_ROLES: dict[str, Role] = {"train": "class1", "validation": "before", "test": "class0", "weights left": "update"}
_DIGIT_TICKS = [(digit, str(digit)) for digit in range(10)]


@dataclass(frozen=True)
class Verdicts:
    outputs: Floats
    labels: Ints

    @cached_property
    def readings(self) -> Ints:
        return self.outputs.argmax(axis=1)

    @property
    def error(self) -> float:
        return float(np.mean(self.readings != self.labels))

    @cached_property
    def surest_first(self) -> Ints:
        """By the lead of the best output over the second."""
        second, best = np.sort(self.outputs, axis=1)[:, -2:].T
        return np.argsort(second - best, kind="stable")

    @cached_property
    def errors_if_rejected(self) -> Floats:
        """The error among the rest, when the 0, 1, 2… most doubtful digits are refused."""
        wrong = (self.readings != self.labels)[self.surest_first]
        return (wrong.cumsum() / np.arange(1, len(wrong) + 1))[::-1]

    @property
    def rejection(self) -> float:
        """The least share to refuse for an acceptable error."""
        enough = np.append(self.errors_if_rejected <= ACCEPTABLE, True)
        return int(enough.argmax()) / len(self.labels)


def confusion_panel(verdicts: Verdicts) -> Panel:
    counts = np.bincount(10 * verdicts.labels + verdicts.readings, minlength=100)
    truth, reading = np.divmod(np.arange(100), 10)
    shares = counts / np.maximum(np.bincount(verdicts.labels, minlength=10), 1)[truth]
    xy, slips = np.column_stack([reading, 9 - truth]), (truth != reading) & (counts > 0)
    tips = [f"{count} of the {cell // 10}s read as {cell % 10}" for cell, count in enumerate(counts.tolist())]
    marks: list[AnyMark] = [
        Cells(xy, np.where(truth == reading, shares, -np.minimum(2.5 * np.sqrt(shares), 0.8)), tips=tips),
        Text(xy[slips], [str(count) for count in counts[slips].tolist()], size=10),
    ]
    across = Axis("read as", -0.5, 9.5, ticks=_DIGIT_TICKS)
    up = Axis("true digit", -0.5, 9.5, ticks=[(9 - digit, word) for digit, word in _DIGIT_TICKS])
    return Panel("confusion", "Test digits confused", across, up, marks, place="below", width=1.15)


def mistakes_panel(verdicts: Verdicts, images: Singles, chosen: int) -> Panel:
    order = verdicts.surest_first
    worst = order[(verdicts.readings != verdicts.labels)[order]][: _COLUMNS * _ROWS]
    row, column = np.divmod(np.arange(len(worst)), _COLUMNS)
    xy = np.column_stack([column + 0.5, 1.3 * (_ROWS - row) - 0.5])
    pairs = list(zip(verdicts.labels[worst].tolist(), verdicts.readings[worst].tolist(), strict=True))
    tips = [f"Labeled {label}, read as {reading}. Click to look inside." for label, reading in pairs]
    marks: list[AnyMark] = [
        Tiles(
            xy[which], images[worst[which]].reshape(-1, 16, 16)[:, ::-1], (0.84, 0.84), palette="gray", low=-1, high=1,
            smooth=False, role="update" if picked else "faint", width=1 + picked, tap=MISTAKE, keys=worst[which],
            tips=[tips[place] for place in np.flatnonzero(which)],
        )
        for picked in (False, True)
        if (which := (worst == chosen) == picked).any()
    ]  # fmt: skip
    marks.append(Text(xy - [0, 0.63], [f"{label}→{reading}" for label, reading in pairs], size=11))
    return Panel(
        "mistakes", "Worst mistakes", bare(0, _COLUMNS), bare(0, 1.3 * _ROWS), marks, place="below", equal=True
    )


def rejection_panel(verdicts: Verdicts, quote: bool) -> Panel:
    errors = 100 * verdicts.errors_if_rejected
    refused = np.linspace(0, 0.3 * len(errors), 76).astype(int)
    top = max(2, round_up(float(errors[refused].max()) if len(errors) else 0))
    marks: list[AnyMark] = [Rule("y", 100 * ACCEPTABLE, role="before", width=1)]
    title = "Refusing doubtful digits"
    if len(errors):
        marks.append(graph(100 * refused / len(errors), errors[refused], role="class0"))
        if verdicts.rejection <= 0.3:
            marks.append(Points([[100 * verdicts.rejection, 1]], role="class0", shape="dot", size=4))
            title = f"Refuse {percent(verdicts.rejection)} for 1% error"
    if quote:
        marks.append(Points([[100 * QUOTED_REJECTION, 1]], role="theory", shape="star", legend="quoted: “12%”"))
    return Panel("rejection", title, Axis("refused, %", 0, 30), Axis("error, %", 0, top), marks)


def errors_panel(
    curves: dict[str, Floats], pass_steps: int, passes: float, quoted: tuple[str, str], on_usps: bool
) -> Panel:
    """`quoted` holds the published training and test errors. They are drawn only over the data that they are of."""
    marks: list[AnyMark] = [Rule("y", float(quoted[1]), role="theory", legend="quoted test")] if on_usps else []
    for name, curve in curves.items():
        if len(curve):
            xy = np.column_stack([curve[:, 0] / pass_steps, np.maximum(100 * curve[:, 1], 0.1)])
            marks.append(Lines(xy, role=_CURVE_ROLES[name], legend=name))
    up = Axis("error, %", 0.1, 100, log=True, ticks=[(0.1, "≤ 0.1"), (1, "1"), (10, "10"), (100, "100")])
    note = f"Quoted for USPS, 1989: “{quoted[0]}% train, {quoted[1]}% test”."
    return Panel("curves", "Digits misread", Axis("passes", 0, passes), up, marks, note=note)
