"""Draws a sweep: where each run ended, and how it got there."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from chalknet.engine.comparison import metric_axis, written
from chalknet.engine.sweep import Sweep, Trial
from chalknet.picture import AnyMark, Axis, Lines, Panel, Points, Rule, figure, graph

TRIAL_HANDLE = "trial"


@dataclass(frozen=True)
class SweepView:
    summary: str
    done: bool
    metrics: list[str]
    metric: str
    panels: list[Panel]


def draw_sweep(sweep: Sweep, metric: str | None) -> SweepView:
    return _draw(sweep, len(sweep.trials), sweep.done, metric)


@lru_cache(maxsize=4)
def _draw(sweep: Sweep, finished: int, done: bool, metric: str | None) -> SweepView:
    names = list(dict.fromkeys(name for trial in sweep.trials for name in trial.metrics))
    progress = "" if done else f"{finished} of {len(sweep.values)} runs so far. "
    if not names:
        return SweepView(progress or "No run gave a result.", done, [], "", [])
    name = next(name for name in (metric, sweep.lab.score, names[0]) if name and name in names)
    trials = {key: trial for key, trial in enumerate(sweep.trials) if name in trial.metrics}
    results = np.array([trial.metrics[name] for trial in trials.values()])
    panels = [_results(sweep, trials, name), _curves(sweep, list(trials.values()), name)]
    words, (low, middle, high) = name.replace("_", " "), np.percentile(results, [0, 50, 100])
    summary = f"The median {words} is {figure(middle)}; it ranges from {figure(low)} to {figure(high)}."
    if low == high and len(results) > 1:
        summary = f"Every run ends with the same {words}, {figure(low)}."
    if diverged := sum(trial.status == "diverged" for trial in trials.values()):
        summary += f" {diverged} diverged."
    return SweepView(progress + summary, done, names, name, panels)


def _results(sweep: Sweep, trials: dict[int, Trial], name: str) -> Panel:
    control = sweep.control
    label = control.label.lower() if control else "seed"
    if control is None or control.slider:
        places = np.array([trial.value for trial in trials.values()], dtype=float)
        low, high = min(sweep.values), max(sweep.values)
        margin = 0.04 * (high - low or 1)
        x = (
            Axis(label, low / 1.3, high * 1.3, log=True)
            if control and control.log
            else Axis(label, low - margin, high + margin, whole=isinstance(low, int))
        )
    else:
        places = np.array([sweep.values.index(trial.value) for trial in trials.values()], dtype=float)
        ticks = [(float(place), written(value)) for place, value in enumerate(sweep.values)]
        x = Axis(label, -0.5, len(ticks) - 0.5, ticks=ticks)
    results = np.array([trial.metrics[name] for trial in trials.values()])
    y = metric_axis(name, list(results), [trial.status for trial in trials.values()])
    xy = np.column_stack([places, np.clip(results, y.low, y.high)])
    marks: list[AnyMark] = [
        Lines(xy, role="before") if control else Rule("y", float(np.median(results)), role="theory", legend="median")
    ]
    for diverged in (False, True):
        rows = [row for row, trial in enumerate(trials.values()) if (trial.status == "diverged") == diverged]
        keys = [list(trials)[row] for row in rows]
        tips = [f"{label} {written(trials[key].value)}: {figure(trials[key].metrics[name])}" for key in keys]
        marks.append(
            Points(
                xy[rows], role="alert" if diverged else "class1", shape="cross" if diverged else "dot", size=7,
                legend="diverged" if diverged and rows else "", tap=TRIAL_HANDLE, keys=keys, tips=tips,
            )
        )  # fmt: skip
    title = f"After at most {sweep.steps:,} steps"
    return Panel("results", title, x, y, marks, note="Click a run to open it.")


def _curves(sweep: Sweep, trials: list[Trial], name: str) -> Panel:
    curves = [
        np.vstack([trial.branch.history.curve(name), [trial.branch.horizon, trial.metrics[name]]]) for trial in trials
    ]
    ends = [max(trial.branch.horizon, 1) for trial in trials]
    # One slow run would squeeze the quick ones against a linear axis.
    log = max(ends) > 30 * min(ends)
    x = Axis("steps", int(log), max(ends), log=log, whole=True)
    steps = np.unique((np.geomspace if log else np.linspace)(x.low, x.high, 120).round())
    median = np.median([np.interp(steps, *curve.T) for curve in curves], axis=0)
    shown = [curve[curve[:, 0] >= x.low] for curve in curves]
    marks: list[AnyMark] = [
        Lines(
            np.vstack(shown),
            counts=[len(curve) for curve in shown],
            role="class1",
            width=1.2,
            opacity=0.45,
            legend="a run",
        ),
        graph(steps, median, role="theory", width=3, legend="median"),
    ]
    y = metric_axis(name, [curve[:, 1] for curve in curves], [trial.status for trial in trials])
    return Panel("paths", "On the way", x, y, marks)
