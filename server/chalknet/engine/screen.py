"""Draws a session: everything that one frame shows."""

from dataclasses import dataclass, replace
from functools import lru_cache
from time import perf_counter

from chalknet.engine.comparison import RUN_ROLES, overlay, run_labels, shared_metrics, with_ghost
from chalknet.engine.descriptions import LabDescription, Setup, describe_lab, describe_setup
from chalknet.engine.session import Session
from chalknet.engine.sweep_picture import SweepView, draw_sweep
from chalknet.engine.timeline import Timeline
from chalknet.labs.view import View, Window
from chalknet.learners.learner import Status
from chalknet.picture import Panel, Picture, Role

_MOST_EDIT_TICKS = 60


@dataclass(frozen=True)
class TransportView:
    step: int
    horizon: int
    playing: bool
    hurrying: bool
    speed: float | None
    pace: float
    edits: list[int]
    """Steps at which edits were made, or some of them."""
    can_undo: bool
    can_redo: bool


@dataclass(frozen=True)
class RunView:
    label: str
    role: Role
    status: Status
    picture: Picture


@dataclass(frozen=True)
class Comparing:
    pinned: bool
    metrics: list[str]
    metric: str | None
    timed: bool


@dataclass(frozen=True)
class Screen:
    lab: LabDescription
    setup: Setup
    transport: TransportView
    runs: list[RunView]
    focus: int
    window: Window | None
    overlay: Panel | None
    comparing: Comparing
    sweep: SweepView | None


def draw_session(session: Session, detail: float = 1.0) -> Screen:
    transport, runs, ghost = session.transport, session.runs, session.ghost
    exact = not (transport.playing or transport.hurrying)
    phase = transport.phase(perf_counter())
    pictures = [draw_run(run, session.window, phase, detail, exact=exact) for run in runs]
    if ghost:
        pictures = [_haunted(run, picture, ghost, session.window) for run, picture in zip(runs, pictures, strict=True)]
    labels = run_labels([run.lab for run in runs])
    views = [
        RunView(labels[index], RUN_ROLES[index], run.lab.status, _fitted(pictures[index], index, session))
        for index, run in enumerate(runs)
    ]
    metrics = shared_metrics([*runs, ghost] if ghost else runs)
    plotted = next((name for name in (session.plot.metric, *metrics) if name in metrics), None)
    return Screen(
        describe_lab(type(session.lab)),
        describe_setup(session.lab, session.experiment),
        _transport(session),
        views,
        session.focus,
        session.window,
        overlay(runs, ghost, plotted, timed=session.plot.timed) if plotted else None,
        Comparing(ghost is not None, metrics, session.plot.metric, session.plot.timed),
        draw_sweep(transport.sweep, session.plot.metric) if transport.sweep else None,
    )


def draw_run(
    run: Timeline, window: Window | None = None, phase: float = 1.0, detail: float = 1.0, *, exact: bool = True
) -> Picture:
    metrics = run.metrics(exact=exact or not run.can_advance)
    return run.lab.draw(View(run.step, metrics, run.curve, window, phase if run.lab.animated else 1.0, detail))


@lru_cache(maxsize=8)
def _draw_ghost(ghost: Timeline, window: Window | None) -> Picture:
    return draw_run(ghost, window)


def _haunted(run: Timeline, picture: Picture, ghost: Timeline, window: Window | None) -> Picture:
    one_lab = type(run.lab) is type(ghost.lab)
    if not (one_lab or (run.lab.tasks and ghost.lab.tasks)):
        return picture
    # Different labs have only the data in common.
    pinned = _draw_ghost(ghost, window).stage(for_data=not one_lab)
    return picture.replacing(with_ghost(picture.stage(for_data=not one_lab), pinned))


def _fitted(picture: Picture, index: int, session: Session) -> Picture:
    """Side by side there is room for each run's stage, and for the focused run's small panels."""
    if len(session.runs) == 1:
        return picture
    side = [panel for panel in picture.panels if panel.place == "side" and index == session.focus]
    one_lab = len({type(run.lab) for run in session.runs}) == 1
    return replace(picture, panels=[picture.stage(for_data=not one_lab), *side])


def _transport(session: Session) -> TransportView:
    transport, edits = session.transport, session.run.edits
    return TransportView(
        session.step,
        max(run.horizon for run in session.runs),
        transport.playing,
        transport.hurrying,
        transport.speed,
        session.lab.pace(),
        sorted({step for step, _ in edits[:: len(edits) // _MOST_EDIT_TICKS + 1]}),
        bool(session.undos.past),
        bool(session.undos.future),
    )
