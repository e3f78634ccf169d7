"""The ICA lab's views of its outputs: their scatter and marginals, the contrast against angle, and the signals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.contrast import Criterion, contrast, dependence
from chalknet.picture import AnyMark, Axis, Lines, Panel, Points, Role, bare, graph, segments
from chalknet.picture.panels import Place
from chalknet.picture.subscripts import numbered

OUTPUT_ROLES: tuple[Role, Role] = ("ink", "class0")
ANGLES = np.linspace(-90, 90, 91)
_REACH = 3.0
_EDGES = np.linspace(-_REACH, _REACH, 25)
_MARGIN = 1.5
_FULL_CONTRAST = {"information": 0.07, "kurtosis": 3.0}
"""The axis reaches at least this high, so that a Gaussian's sampling noise looks as small as it is."""


def scatter(id: str, title: str, y: Floats, truth: Floats | None, *, size: float, most: int, **layout: Any) -> Panel:
    """The first two outputs, with the density of each along its edge. `truth` holds the sources' directions."""
    inside = y[np.abs(y).max(axis=1) < _REACH][:most]
    marks: list[AnyMark] = [Points(inside, role="class1", size=size, opacity=0.7)]
    if truth is not None:
        ends = _REACH * truth / np.maximum(np.abs(truth).max(axis=1, keepdims=True), 0.3)
        marks.append(segments(-ends, ends, role="theory", dashed=True))
    across = np.linspace(-_REACH, _REACH, 49)
    bell = np.column_stack([across, _lifted(np.exp(-0.5 * across**2) / np.sqrt(2 * np.pi))])
    for output, role in enumerate(OUTPUT_ROLES):
        density = np.histogram(y[:, output], len(_EDGES) - 1, (-_REACH, _REACH))[0] / (len(y) * np.diff(_EDGES))
        outline = np.column_stack([_EDGES.repeat(2), _lifted(np.pad(density.repeat(2), 1))])
        order = [output, 1 - output]
        marks.append(Lines(outline[:, order], role=role, closed=True, fill=0.3, width=1.2))
        legend = "Gaussian" if not output and id == "outputs" else ""
        marks.append(Lines(bell[:, order], role="before", dashed=True, width=1.5, legend=legend))
    ticks = [(-2.0, "−2"), (0.0, "0"), (2.0, "2")]
    x_axis, y_axis = (Axis(numbered("y", i), -_REACH - 0.1, _REACH + _MARGIN + 0.2, ticks=ticks) for i in range(2))
    note = f"Dependence D = ΣH(yᵢ) − H(y) ≈ {dependence(*y[:1_200, :2].T):.2f}"
    return Panel(id, title, x_axis, y_axis, marks, equal=True, note=note, **layout)


def _lifted(density: Floats) -> Floats:
    return _REACH + 0.1 + _MARGIN * np.minimum(density / 0.65, 1)


def turning(degrees: float) -> Floats:
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cosine, sine], [-sine, cosine]])


def contrast_by_angle(white: Floats, criterion: Criterion) -> Floats:
    """At each of ANGLES. A quarter turn only swaps the outputs, so half a turn of one output gives it all."""
    radians = np.radians(ANGLES[:-1])
    directions = np.column_stack([np.cos(radians), np.sin(radians)])
    one = contrast(np.matmul(directions, white.T, dtype=np.float32), criterion)
    both = one + np.roll(one, len(one) // 2)
    return np.append(both, both[0])


def landscape(
    curve: Floats,
    criterion: Criterion,
    *,
    path: Sequence[float],
    pca: float | None,
    truth: float | None,
    drag: str,
    place: Place,
) -> Panel:
    """`path` holds the angles visited so far, the present one last."""

    def on_curve(angles: Sequence[float]) -> Floats:
        return np.column_stack([angles, np.interp(angles, ANGLES, curve)])

    top = max(1.3 * float(curve.max()), _FULL_CONTRAST[criterion])
    marks: list[AnyMark] = [graph(ANGLES, curve, width=2.5)]
    if truth is not None:
        places = truth % 90 - np.array([[90.0], [0.0]])
        marks.append(graph(places, [0, top], role="theory", dashed=True, legend="true sources"))
    if pca is not None:
        marks.append(Points(on_curve([(pca + 45) % 90 - 45]), role="before", shape="square", size=5, labels=["PCA"]))
    if path:
        marks.append(Points(on_curve(path[:-1]), role="update", size=3.5, opacity=0.45))
        marks.append(Points(on_curve(path[-1:]), role="update", size=7, labels=["W"]))
    x = Axis("angle of W", -90, 90, ticks=[(angle, f"{angle}°".replace("-", "−")) for angle in range(-90, 91, 45)])
    note = "Drag to turn W yourself." if drag else "Turning the first two outputs from where they are."
    return Panel(
        "contrast", "Distance from Gaussian", x, Axis("contrast", 0, top), marks, drag=drag, note=note, place=place
    )


def signals(id: str, title: str, letter: str, rows: Floats, roles: Sequence[Role]) -> Panel:
    """The first rows of each column, one strip above another."""
    shown = rows[:240, :6]
    shown = shown / np.maximum(np.abs(shown).max(axis=0), 1e-300)
    marks = [
        graph(np.arange(len(shown)), 0.45 * column - strip, role=roles[min(strip, len(roles) - 1)], width=1.6)
        for strip, column in enumerate(shown.T)
    ]
    ticks = [(-float(strip), numbered(letter, strip)) for strip in range(shown.shape[1])]
    y = Axis("", 0.45 - shown.shape[1], 0.55, ticks=ticks)
    return Panel(id, title, bare(0, len(shown)), y, marks, place="below")
