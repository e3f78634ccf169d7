"""Keeps one session stepping and drawing, as a job of the scheduler."""

import logging
import math
from dataclasses import replace
from time import perf_counter
from typing import Protocol

from chalknet.engine.screen import Screen, draw_session
from chalknet.engine.session import Session
from chalknet.labs.view import View

log = logging.getLogger(__name__)

FRAME_SECONDS = 1 / 80
"""Just faster than a display, so that the pages' acknowledgements set the beat."""
FLAT_OUT_FRAME_SECONDS = 1 / 36
HURRY_FRAME_SECONDS = 0.12
CROWD = 8
"""With more guests than this at work, moving pictures come less often, and the guests' are coarser."""
CROWDED_DETAIL = 0.4
FRAMES_A_CROWDED_SCREEN = 8
"""In a crowd, a guest's stage moves with every frame, and the rest of the screen with one in this many."""
GUEST_FRAME_SECONDS = (1 / 30, 1 / 12)
"""With no crowd, and with a large one."""


class Audience(Protocol):
    """Called on the scheduler's thread."""

    @property
    def present(self) -> bool:
        """Whether anyone is connected. If not, the session costs nothing."""

    @property
    def ready(self) -> bool:
        """Whether anyone could take a frame now."""

    @property
    def crowd(self) -> int:
        """How many guests are at work on the server."""

    def stepped(self) -> None: ...

    def show(self, screen: Screen) -> None: ...

    def fault(self, message: str) -> None: ...


class Player:
    def __init__(self, session: Session, audience: Audience, *, guest: bool = False) -> None:
        self.session = session
        self.audience = audience
        self.guest = guest
        self._stale = True
        self._next_frame = 0.0
        self._whole: tuple[Screen, dict[str, float]] | None = None
        self._crowded_frames = 0

    def refresh(self) -> None:
        """Draw as soon as someone can look, or when a short jump has landed."""
        was_stale, self._stale, self._whole = self._stale, True, None
        transport, now = self.session.transport, perf_counter()
        if not transport.hurrying:
            self._next_frame = 0.0
        elif not (was_stale and self._next_frame):
            settling = any(transport.settling(run) for run in self.session.runs)
            self._next_frame = now + (FLAT_OUT_FRAME_SECONDS if settling else HURRY_FRAME_SECONDS)

    def due(self) -> float:
        if not self.audience.present:
            return math.inf
        session = self.session
        frame = self._next_frame if self.audience.ready else math.inf
        steps = session.transport.due(session.runs, session.run, frame)
        if self.guest and steps > 0 and frame < math.inf:
            # One turn a frame costs less than several.
            steps = max(steps, frame)
        return min(steps, frame if self._stale else math.inf)

    def turn(self) -> None:
        try:
            self._step()
            if self._stale and self.audience.ready and perf_counter() >= self._next_frame:
                self._draw()
        except Exception:
            log.exception("The %s lab failed", self.session.lab.id)
            self.session.transport.pause()
            self._stale = False
            self.audience.fault("This run hit a fault and has paused. Undo or Reset to go on; your points are safe.")

    def _step(self) -> None:
        session, transport = self.session, self.session.transport
        waiting = self._stale and self.audience.ready
        # A command's own answer goes out before any more steps are taken.
        if (waiting and not self._next_frame) or transport.due(session.runs, session.run, 0.0) > perf_counter():
            return
        was_moving = transport.hurrying, transport.playing
        if transport.work(session.runs, session.run, self._next_frame if waiting else math.inf):
            self._stale = True
            self.audience.stepped()
        if (transport.hurrying, transport.playing) != was_moving:
            self._next_frame = 0.0

    def _draw(self) -> None:
        session, transport, began = self.session, self.session.transport, perf_counter()
        animating = is_animating(session)
        moving = transport.playing and session.run.can_advance
        coarse = self.guest and moving and self.audience.crowd > CROWD
        self.audience.show(self._crowded_screen(began) if coarse else draw_session(session))
        self._stale = animating
        seconds = self._frame_seconds()
        if transport.hurrying or (transport.playing and transport.speed is None):
            # Learning keeps at least two thirds of the time.
            seconds = max(seconds, FLAT_OUT_FRAME_SECONDS, 3 * (perf_counter() - began))
        # Time spent waiting for a turn in a crowd is not added to the time between frames.
        late = min(began - self._next_frame, seconds / 2) if coarse else 0.0
        self._next_frame = began + seconds - late

    def _crowded_screen(self, now: float) -> Screen:
        session, run = self.session, self.session.run
        self._crowded_frames = (self._crowded_frames + 1) % FRAMES_A_CROWDED_SCREEN
        if self._whole is None or not self._crowded_frames or len(session.runs) > 1 or session.ghost:
            screen = draw_session(session, CROWDED_DETAIL)
            self._whole = screen, run.metrics(exact=False)
            return screen
        screen, metrics = self._whole
        phase = session.transport.phase(now) if run.lab.animated else 1.0
        stage = run.lab.draw_stage(View(run.step, metrics, run.curve, session.window, phase, CROWDED_DETAIL))
        (shown,) = screen.runs
        picture = shown.picture.replacing(stage)
        transport = replace(screen.transport, step=run.step, horizon=run.horizon)
        return replace(screen, transport=transport, runs=[replace(shown, picture=picture)])

    def _frame_seconds(self) -> float:
        crowd = self.audience.crowd
        if not self.guest:
            return FLAT_OUT_FRAME_SECONDS if crowd > CROWD else FRAME_SECONDS
        shortest, longest = GUEST_FRAME_SECONDS
        return min(shortest * max(1, crowd / CROWD), longest)


def is_animating(session: Session) -> bool:
    return session.transport.phase(perf_counter()) < 1 and any(run.lab.animated for run in session.runs)
