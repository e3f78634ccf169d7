"""What the labs about receivers share: their rules in TeX, their filters as bars, and the SINR curve."""

import math

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.labs.view import View
from chalknet.picture import AnyMark, Axis, Lines, Panel, Points, Role, Rule, bars, round_up, tint
from chalknet.picture.panels import Place


def in_decibels(value: float) -> str:
    return f"{round(value, 1) + 0.0:.1f} dB".replace("-", "−")


def update_formula(rule: str, error: str = "e", weights: str = "w", inputs: str = r"\mathbf x") -> str:
    push = rf"{error}\, \mathbf P {inputs}" if rule == "rls" else rf"\mu\, {error}\, {inputs}"
    return rf"\mathbf {weights} \leftarrow \mathbf {weights} + " + tint("update", push)


def against_theory(
    places: ArrayLike, values: Floats, predicted: Floats, reach: float, role: Role, legend: str
) -> list[AnyMark]:
    """A filter as bars, cut off at ±`reach`, with a ring where each should end."""
    size = 4 if len(values) < 25 else 3
    return [
        bars(places, np.clip(values, -reach, reach), role=role, fill=0.7),
        Points(np.column_stack([places, predicted]), shape="ring", role="theory", size=size, legend=legend),
    ]


def sinr_axis(lowest: float, best: float) -> Axis:
    """In steps of 10 dB, so that it seldom moves, and with room for a legend above the best."""
    top = 10 * math.ceil(best / 10 + 0.6)
    return Axis("SINR, dB", max(10 * math.floor(min(lowest - 1, best - 10) / 10), top - 60), top)


def sinr_curve(view: View, unit: str, span: int, place: Place, *, limit: float | None = None) -> Panel:
    """The metrics `sinr` and `predicted_sinr` under `best_sinr`. `limit` is where this receiver is heading."""
    best, measured, predicted = view.metrics["best_sinr"], view.curve("sinr"), view.curve("predicted_sinr")
    y = sinr_axis(min(measured[:, 1].min(initial=best), best if limit is None else limit), best)
    marks: list[AnyMark] = [Rule("y", best, role="theory", width=1.5, legend="optimum")]
    if limit is not None and limit < best - 0.1:
        marks.append(Rule("y", max(limit, y.low), role="theory", dashed=False, legend="predicted limit"))
    if len(predicted):
        marks.append(Lines(predicted, role="theory", width=5, opacity=0.5, legend="predicted"))
    marks.append(Lines(np.maximum(measured, [0, y.low]), width=1.5, legend="measured"))
    x = Axis(unit, 0, round_up(max(view.step, span)), whole=True)
    return Panel("curve", "Signal over interference and noise", x, y, marks, place=place)
