"""When the runs step. Pacing never changes what they learn."""

import math
from collections.abc import Sequence
from time import perf_counter

from chalknet.engine.sweep import Sweep
from chalknet.engine.timeline import Timeline

SLICE_SECONDS = 0.004
MOST_BACKLOG_SECONDS = 0.2
SLOW_MOTION = 2.0
"""At up to this many steps a second, an animated lab plays out each step."""
SINGLE_STEP_SECONDS = 2.4
MOST_SETTLING_STEPS = 10**7
MOST_SETTLING_SECONDS = 3.0
MOST_EVENT_STEPS = 10**6


class Transport:
    """Moves several runs in step. One that has stopped stays behind."""

    def __init__(self, speed: float | None) -> None:
        self.speed = speed
        self.playing = False
        self.stop_at: int | None = None
        """Where an experiment ends."""
        self.sweep: Sweep | None = None
        """It goes on while the runs are paused."""
        self._goals: dict[Timeline, int] = {}
        self._events_seen: tuple[Timeline, int, int] | None = None
        self._settle_until = 0.0
        self._owed = 0.0
        self._paced_at = 0.0
        self._animation = (0.0, 1.0)

    @property
    def hurrying(self) -> bool:
        """On the way to a step that was asked for."""
        return bool(self._goals or self._events_seen)

    def play(self) -> None:
        self.playing = True
        self._owed, self._paced_at = 1.0, perf_counter()

    def pause(self) -> None:
        self.playing = False
        self.halt()

    def halt(self) -> None:
        self._goals, self._events_seen, self._animation = {}, None, (0.0, 1.0)
        self._settle_until = 0.0

    def advance(self, runs: Sequence[Timeline], steps: int) -> None:
        goals = {run: self._heading_for(run) + steps for run in runs}
        self.pause()
        self._goals = goals

    def step(self, runs: Sequence[Timeline]) -> None:
        self.advance(runs, 1)
        self._animation = (perf_counter(), SINGLE_STEP_SECONDS)

    def back(self, runs: Sequence[Timeline]) -> None:
        self.seek(runs, max(max(self._heading_for(run) for run in runs) - 1, 0))

    def seek(self, runs: Sequence[Timeline], step: int) -> None:
        self.pause()
        self._goals = {run: min(step, run.horizon) for run in runs}
        for run, goal in self._goals.items():
            run.rewind(goal)

    def next_event(self, run: Timeline) -> None:
        self.pause()
        self._events_seen = (run, run.lab.events(), run.step + MOST_EVENT_STEPS)

    def settle(self, run: Timeline) -> None:
        self._goals[run] = run.step + MOST_SETTLING_STEPS
        self._settle_until = perf_counter() + MOST_SETTLING_SECONDS

    def settling(self, run: Timeline) -> bool:
        return bool(self._settle_until) and run in self._goals

    def rate(self, lead: Timeline) -> float:
        return math.inf if self.speed is None else self.speed * lead.lab.pace()

    def phase(self, now: float) -> float:
        began, seconds = self._animation
        return min(max((now - began) / seconds, 0.0), 1.0)

    def due(self, runs: Sequence[Timeline], lead: Timeline, frame_due: float) -> float:
        """When there will next be steps to take. Slow runs wait for the frame that will show them."""
        if self.hurrying or (self.sweep and not self.sweep.done and not self.playing):
            return 0.0
        if not self.playing or not any(run.can_advance for run in runs):
            return math.inf
        if self.speed is None:
            return 0.0
        next_step = self._paced_at + (1 - self._owed) / self.rate(lead)
        return next_step if self._owed >= 1 else max(next_step, min(frame_due, self._paced_at + 0.05))

    def work(self, runs: Sequence[Timeline], lead: Timeline, until: float) -> bool:
        """Steps for one slice, or until the time `until`. Returns whether anything changed."""
        now = perf_counter()
        deadline = min(now + SLICE_SECONDS, max(until, now + SLICE_SECONDS / 4))
        if self._goals:
            for run, goal in list(self._goals.items()):
                run.advance(goal - run.step, deadline)
                if run.step >= goal or not run.can_advance or 0 < self._settle_until < now:
                    del self._goals[run]
        elif self._events_seen:
            self._find_event(runs, deadline)
        elif self.playing:
            return self._play(runs, lead, now, deadline)
        elif self.sweep:
            return self.sweep.work(deadline)
        return True

    def _heading_for(self, run: Timeline) -> int:
        return run.step if self.settling(run) else self._goals.get(run, run.step)

    def _find_event(self, runs: Sequence[Timeline], deadline: float) -> None:
        while self._events_seen and perf_counter() < deadline:
            run, seen, limit = self._events_seen
            _together(runs, run.lab.steps_to_event(), deadline)
            if run.lab.events() != seen or not run.can_advance or run.step >= limit:
                self._events_seen = None

    def _play(self, runs: Sequence[Timeline], lead: Timeline, now: float, deadline: float) -> bool:
        rate, count = self.rate(lead), 2**40
        if self.speed is not None:
            self._owed = min(self._owed + (now - self._paced_at) * rate, 1 + MOST_BACKLOG_SECONDS * rate)
            count = int(self._owed + 1e-9)
        self._paced_at = now
        step = max(run.step for run in runs)
        if self.stop_at is not None and step < self.stop_at:
            count = min(count, self.stop_at - step)
        taken = _together(runs, count, deadline)
        self._owed = max(self._owed - taken, 0.0)
        if taken and rate <= SLOW_MOTION:
            self._animation = (now, 0.95 / rate)
        if taken and step + taken == self.stop_at:
            self.playing = False
        return taken > 0


def _together(runs: Sequence[Timeline], count: int, deadline: float) -> int:
    """The slowest run goes first and sets how far the others go, so that all stay at one step."""
    moving = sorted((run for run in runs if run.can_advance), key=lambda run: -run.seconds / (run.step + 1))
    if not moving:
        return 0
    taken = moving[0].advance(count, deadline)
    for run in moving[1:]:
        run.advance(taken)
    return taken
