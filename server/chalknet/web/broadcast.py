"""Draws a room's picture for its class, within what a lecture hall's wifi can carry."""

import asyncio
import logging
import math
from collections.abc import Callable
from copy import copy
from time import perf_counter

from chalknet.engine.player import is_animating
from chalknet.engine.screen import Screen, draw_session
from chalknet.labs.view import Window
from chalknet.picture import Panel
from chalknet.rooms.classroom import Classroom
from chalknet.rooms.limits import Allowance
from chalknet.rooms.overlay import main_panel
from chalknet.web.class_frames import ClassAside, ClassFrame, ClassHeading, slimmed
from chalknet.web.frames import Layers, Reference

log = logging.getLogger(__name__)

FRAME_SECONDS = 1 / 9.5
BYTES_A_SECOND = 26_000
ASIDE_SECONDS = (0.7, 5.0)
"""Between updates of the small panels: if there are bytes to spare, and at the longest."""
DETAIL = (0.2, 0.5)


class Broadcast:
    """A job of the scheduler. Over the budget, fields get coarser, then the small panels wait, then the frames."""

    guest = False

    def __init__(self, classroom: Classroom) -> None:
        self.newest: ClassFrame | None = None
        self.receivers: set[Callable[[ClassFrame], None]] = set()
        self._classroom = classroom
        self._loop = asyncio.get_running_loop()
        self._budget = Allowance(BYTES_A_SECOND, BYTES_A_SECOND / 2.5)
        self._frame: ClassFrame | None = None
        self._shown: int | None = None
        self._next_frame = self._aside_at = 0.0
        self._aside: tuple[object, Layers, Reference] | None = None
        self._window: Window | None = None
        self._detail = DETAIL[1]

    def due(self) -> float:
        return math.inf if self._shown == self._classroom.room.version else self._next_frame

    def turn(self) -> None:
        now = perf_counter()
        self._shown = self._classroom.room.version
        self._next_frame = max(self._next_frame + FRAME_SECONDS, now + FRAME_SECONDS / 2)
        try:
            frame = self._frame = self._draw(now)
        except Exception:
            log.exception("The class's picture could not be drawn")
            self._next_frame = now + 5
            return
        self._loop.call_soon_threadsafe(self._deliver, frame)
        wait = self._budget.borrow(len(frame.change)) if frame.number else 0.0
        # A slow picture must leave most of the time to the presenter's.
        self._next_frame = max(self._next_frame, now + wait, now + min(3 * (perf_counter() - now), 1))

    def _deliver(self, frame: ClassFrame) -> None:
        self.newest = frame
        for receive in self.receivers:
            receive(frame)

    def _draw(self, now: float) -> ClassFrame:
        classroom = self._classroom
        session = copy(classroom.room.player.session)
        session.window = self._window
        spare = self._budget.left / self._budget.burst
        self._detail = min(max(self._detail + (0.01 if spare > 0.8 else -0.03 * (spare < 0.4)), DETAIL[0]), DETAIL[1])
        screen = classroom.overlay.over(draw_session(session, self._detail), phone=True)
        mains = [main_panel(run.picture) for run in screen.runs]
        classroom.board.editable = mains[0].editable and not mains[0].z
        self._window = _phone_window(mains[0])

        subject = screen.lab, classroom.board.id, len(mains), screen.focus
        fresh_aside = now - self._aside_at > ASIDE_SECONDS[spare < 0.6]
        if fresh_aside or not self._aside or self._aside[0] != subject:
            self._aside, self._aside_at, fresh_aside = (subject, *_aside_of(screen)), now, True
        if not fresh_aside or self._window != session.window or is_animating(session):
            self._shown = None

        layers, first_added = Layers(), session.lab.data.loaded
        layers.update(self._aside[1])
        stages = [
            {"label": run.label, "panel": layers.panel(slimmed(main, first_added))}
            for run, main in zip(screen.runs, mains, strict=True)
        ]
        brushes = screen.setup.data.brushes if classroom.board.editable else []
        heading = ClassHeading(screen.lab.entry.title, classroom.board.id, session.step, brushes)
        layers.part(heading, stages=stages, aside=self._aside[2])
        return ClassFrame(layers, self._frame)


def _aside_of(screen: Screen) -> tuple[Layers, Reference]:
    run, layers = screen.runs[screen.focus], Layers()
    picture, main = run.picture, main_panel(run.picture)
    others = [panel for panel in (screen.overlay, *picture.panels) if panel and panel is not main]
    aside = ClassAside(others, picture.card, picture.readouts, run.status)
    return layers, layers.part(aside, panels=[layers.panel(slimmed(panel, 0)) for panel in others])


def _phone_window(panel: Panel) -> Window | None:
    """What a square screen shows of it, and a little more."""
    if not panel.editable or panel.z:
        return None
    width, height = panel.x.high - panel.x.low, panel.y.high - panel.y.low
    across, up = (0.58 * max(width, height),) * 2 if panel.equal else (0.5 * width, 0.5 * height)
    x, y = panel.x.low + width / 2, panel.y.low + height / 2
    return x - across, x + across, y - up, y + up
