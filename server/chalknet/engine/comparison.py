"""What tells compared runs apart: their names, their colors, and their curves on one pair of axes."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from chalknet.engine.timeline import Timeline
from chalknet.labs.lab import AnyLab
from chalknet.labs.settings import controls_of
from chalknet.picture import (
    AnyMark,
    Arrows,
    Axis,
    Boundary,
    Field,
    Lattice,
    Lines,
    Panel,
    Points,
    Role,
    decades,
    figure,
    round_up,
)

RUN_ROLES: tuple[Role, ...] = ("ink", "class3", "class2", "class4")
GHOST_OPACITY = 0.9


def run_labels(labs: Sequence[AnyLab]) -> list[str]:
    """A letter, the lab if the labs differ, and the settings that differ."""
    if len(labs) == 1:
        return [labs[0].title]
    labels = []
    for letter, lab in zip("ABCD", labs, strict=False):
        twins = [other for other in labs if type(other) is type(lab)]
        differences = [
            f"{control.label.lower()} {written(getattr(lab.settings, name))}"
            for name, control in controls_of(lab.settings_model()).items()
            if control.effect != "view" and len({getattr(twin.settings, name) for twin in twins}) > 1
        ]
        title = [lab.title] if len(twins) < len(labs) or not differences else []
        labels.append(f"{letter}: {', '.join([*title, *differences[:3]])}")
    return labels


def written(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return "-".join(map(written, value)) or "none"
    return figure(value) if isinstance(value, float) else str(value).replace("_", " ")


def shared_metrics(runs: Sequence[Timeline]) -> list[str]:
    """Those that every run measures, the best for comparing first."""
    names = [name for name in runs[0].history.names if all(name in run.history.names for run in runs)]
    scores = [run.lab.score for run in runs]
    return sorted(names, key=lambda name: (name not in scores, "error" not in name))


def overlay(runs: Sequence[Timeline], ghost: Timeline | None, metric: str | None, *, timed: bool) -> Panel | None:
    """Every run's curve of one metric, against steps or against the time spent stepping."""
    everyone = [*runs, ghost] if ghost else list(runs)
    names = shared_metrics(everyone)
    if len(everyone) < 2 or not names:
        return None
    name = metric if metric in names else names[0]
    looks = [*zip(run_labels([run.lab for run in runs]), RUN_ROLES, strict=False), ("pinned", "before")]
    curves = [run.curve(name, timed=timed) * [1000 if timed else 1, 1] for run in everyone]
    lines = [
        Lines(curve, legend=label, role=role, dashed=run is ghost, width=2.5)
        for run, curve, (label, role) in zip(everyone, curves, looks, strict=False)
    ]
    ends, values = np.vstack([*curves, [0, 0]]).T
    x = Axis("milliseconds of stepping" if timed else "steps", 0, round_up(ends.max()), whole=not timed)
    return Panel("overlay", "Side by side", x, metric_axis(name, values), lines, height=1.4)


def metric_axis(name: str, values: Any) -> Axis:
    """Logarithmic where one run dwarfs the rest, as when it diverges."""
    words, positive = name.replace("_", " "), values[values > 0]
    if len(positive) and values.min() >= 0 and positive.max() > 300 * np.median(positive):
        return decades(words, positive, most=12)
    return Axis(words, -round_up(-values.min()) if values.min() < 0 else 0.0, round_up(values.max()))


def ghost_marks(stage: Panel) -> list[AnyMark]:
    """What a run has learned, in outline: its boundaries, curves and lattice, but no data and no theory."""
    look: dict[str, Any] = {"role": "before", "opacity": GHOST_OPACITY, "legend": "pinned", "drag": "", "tap": ""}
    marks: list[AnyMark] = []
    for mark in stage.marks:
        if mark.role in ("theory", "before", "update", "faint", "alert", "paper") or mark.drag == "data":
            continue
        outline = copy(mark)
        vars(outline).update(look)
        if isinstance(outline, Field):
            outline.filled, outline.dashed = False, True
        elif isinstance(outline, Boundary):
            outline.sides, outline.label = None, ""
        elif isinstance(outline, Lines):
            outline.fill, outline.label, outline.classes = 0.0, "", None
        elif isinstance(outline, Points | Arrows):
            outline.labels = ()
            vars(outline).update({"classes": None} if isinstance(outline, Points) else {})
        elif not isinstance(outline, Lattice):
            continue
        marks.append(outline)
    return marks


def with_ghost(stage: Panel, ghost: Panel) -> Panel:
    """Over the shading and under everything else, if the two stages have the same axes."""
    if (stage.x.name, stage.y.name, stage.z is None) != (ghost.x.name, ghost.y.name, ghost.z is None):
        return stage
    return replace(stage, marks=[*stage.marks[:1], *ghost_marks(ghost), *stage.marks[1:]])
