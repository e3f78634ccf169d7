"""Draws a session: everything that one frame shows."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from chalknet.arrays import Floats
from chalknet.engine.descriptions import LabDescription, Setup, describe_lab, describe_setup
from chalknet.engine.session import Session
from chalknet.engine.timeline import Timeline
from chalknet.labs.view import View, Window
from chalknet.learners.learner import Status
from chalknet.picture import Picture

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
    status: Status
    picture: Picture


@dataclass(frozen=True)
class Screen:
    lab: LabDescription
    setup: Setup
    transport: TransportView
    runs: list[RunView]
    focus: int


def draw_session(session: Session, detail: float = 1.0) -> Screen:
    transport = session.transport
    exact = not (transport.playing or transport.hurrying)
    phase = transport.phase(perf_counter())
    runs = [
        RunView(run.lab.title, run.lab.status, draw_run(run, session.window, phase, detail, exact=exact))
        for run in session.runs
    ]
    setup = describe_setup(session.lab, session.experiment)
    return Screen(describe_lab(type(session.lab)), setup, _transport(session), runs, session.focus)


def draw_run(
    run: Timeline,
    window: Window | None = None,
    phase: float = 1.0,
    detail: float = 1.0,
    *,
    exact: bool = True,
) -> Picture:
    metrics = run.metrics(exact=exact or not run.can_advance)
    past = run.history.before(run.step)

    def curve(name: str) -> Floats:
        recorded = past.curve(name)
        return np.vstack([recorded, [run.step, metrics[name]]]) if name in metrics else recorded

    return run.lab.draw(View(run.step, metrics, curve, window, phase if run.lab.animated else 1.0, detail))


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
