"""What tells compared runs apart: their names, their colors, and their curves on one pair of axes."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalknet.engine.timeline import Timeline
from chalknet.labs.lab import AnyLab
from chalknet.labs.settings import controls_of
from chalknet.learners.learner import StatusKind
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
    """Those that at least two runs measure, the best for comparing first."""
    names = dict.fromkeys(name for run in runs for name in run.history.names)
    counts = {name: sum(_own_name(run, name) in run.history.names for run in runs) for name in names}
    scores = [run.lab.score for run in runs]
    shared = [name for name in names if counts[name] > 1]
    return sorted(shared, key=lambda name: (-counts[name], name not in scores, "error" not in name))


def _own_name(run: Timeline, metric: str) -> str:
    """In regression, a network's training error is what other labs call mse."""
    renamed = metric == "mse" and run.lab.data.task == "values" and metric not in run.history.names
    return "train_error" if renamed else metric


def overlay(runs: Sequence[Timeline], ghost: Timeline | None, name: str, *, timed: bool) -> Panel:
    """The curve of each run that measures `name`, against steps or against the time spent stepping."""
    looks = dict(zip(runs, zip(run_labels([run.lab for run in runs]), RUN_ROLES, strict=False), strict=True))
    if ghost:
        looks[ghost] = ("pinned", "before")
    curves = {
        run: run.curve(_own_name(run, name), timed=timed) * [1000 if timed else 1, 1]
        for run in looks
        if _own_name(run, name) in run.history.names
    }
    lines = [
        Lines(curve, legend=looks[run][0], role=looks[run][1], dashed=run is ghost, width=2.5)
        for run, curve in curves.items()
    ]
    end = max(curve[:, 0].max(initial=0) for curve in curves.values())
    x = Axis("milliseconds of stepping" if timed else "steps", 0, round_up(end), whole=not timed)
    y = metric_axis(name, [curve[:, 1] for curve in curves.values()], [run.lab.status.kind for run in curves])
    return Panel("overlay", "Side by side", x, y, lines, height=1.4)


def metric_axis(name: str, results: Sequence[ArrayLike], statuses: Sequence[StatusKind]) -> Axis:
    """Fits the runs that did not diverge, if any; the others leave by the top. Logarithmic if some dwarf the rest."""
    sound = [each for each, status in zip(results, statuses, strict=True) if status != "diverged"]
    values = np.hstack([0.0, *(sound or results)])
    words, positive = name.replace("_", " "), values[values > 0]
    if len(positive) and values.min() >= 0 and positive.max() > 300 * np.median(positive):
        return decades(words, positive, most=12)
    return Axis(words, -round_up(-values.min()) if values.min() < 0 else 0.0, round_up(values.max()))


def ghost_marks(stage: Panel) -> list[AnyMark]:
    """What a run has learned, in outline: its boundaries, curves and lattice, but no data and no theory."""
    look: dict[str, Any] = {"role": "before", "opacity": GHOST_OPACITY, "legend": "pinned", "tips": ()}
    look |= dict.fromkeys(("drag", "tap", "hover", "sound"), "")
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
        elif isinstance(outline, Points):
            outline.labels, outline.classes, outline.values, outline.colors = (), None, None, None
        elif isinstance(outline, Arrows):
            outline.labels = ()
        elif not isinstance(outline, Lattice):
            continue
        marks.append(outline)
    return marks


def with_ghost(stage: Panel, ghost: Panel) -> Panel:
    """Over the shading and under everything else, if the two panels show the same space."""
    if len({(panel.id, panel.x.name, panel.y.name, panel.z is None) for panel in (stage, ghost)}) > 1:
        return stage
    return replace(stage, marks=[*stage.marks[:1], *ghost_marks(ghost), *stage.marks[1:]])
