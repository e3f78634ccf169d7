"""One thread that owns every session, and shares its time among them in slices of a few milliseconds."""

import logging
import math
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from time import perf_counter, thread_time
from typing import Protocol, TypeVar
from weakref import WeakKeyDictionary

log = logging.getLogger(__name__)

T = TypeVar("T")

_MOST_CALLS_BETWEEN_TURNS = 32
_GUESTS_SHARE = 0.4
"""Of the time, however many they are, when the hosts could use all of it."""
_MOST_CREDIT_SECONDS = 0.02
_SHORT_TURN_SECONDS = 0.001

# A job is not charged for time that another thread or program took. Windows counts that only in steps of 16 ms.
_work_clock = perf_counter if sys.platform == "win32" else thread_time


class Job(Protocol):
    guest: bool
    """Guests share one part of the time evenly, so that no number of them crowds out a presenter."""

    def due(self) -> float:
        """When it next has work, on the `perf_counter` clock; infinity if only a call can give it some."""

    def turn(self) -> None: ...


class Scheduler:
    def __init__(self) -> None:
        self.crowd = 0
        """How many guests were at work in the last second."""
        self._calls: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._used: dict[Job, float] = {}
        self._usual: WeakKeyDictionary[Job, float] = WeakKeyDictionary()
        self._floors = {False: 0.0, True: 0.0}
        self._hosts_credit = 0.0
        self._busy_guests: set[Job] = set()
        self._counted_at = 0.0
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="chalknet-scheduler", daemon=True)
        self._thread.start()

    def submit(self, function: Callable[[], T]) -> Future[T]:
        """Runs `function` between two slices."""
        future: Future[T] = Future()

        def call() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function())
                except Exception as error:
                    future.set_exception(error)

        self._calls.put(call)
        return future

    def wake(self) -> None:
        """Some job may have come due."""
        self._calls.put(lambda: None)

    def add(self, job: Job) -> None:
        """Adding it again starts its account afresh."""
        self.submit(lambda: self._used.update({job: 0.0}))

    def remove(self, job: Job) -> None:
        self.submit(lambda: self._used.pop(job, None))

    def close(self) -> None:
        self._stopping = True
        self.wake()
        self._thread.join(timeout=5)

    def _run(self) -> None:
        while not self._stopping:
            self._take_calls(self._serve_next())

    def _serve_next(self) -> float:
        """Gives a turn to the most deserving job that has work. If none has, returns how long to wait."""
        now, soonest, guests_first = perf_counter(), math.inf, self._hosts_credit < 0
        by_use = sorted(self._used, key=self._used.__getitem__)
        for guests in (guests_first, not guests_first):
            for job in by_use:
                if job.guest == guests:
                    if (due := job.due()) <= now:
                        self._give_turn(job)
                        return 0.0
                    soonest = min(soonest, due)
        return soonest - now

    def _give_turn(self, job: Job) -> None:
        # A job that has been idle goes next, but has saved up no credit.
        floor = self._floors[job.guest] = max(self._floors[job.guest], self._used[job])
        self._count_crowd(job, perf_counter())
        began = _work_clock()
        try:
            job.turn()
        except Exception:
            log.exception("A job failed and was dropped")
            del self._used[job]
            return
        spent = _work_clock() - began
        # A garbage collection falls in anyone's turn, and should not cost that one job a hundred frames.
        usual = self._usual.get(job, _SHORT_TURN_SECONDS)
        charge = min(spent, 4 * max(usual, _SHORT_TURN_SECONDS))
        self._used[job], self._usual[job] = floor + charge, (usual + charge) / 2
        credit = self._hosts_credit + spent * (1 - _GUESTS_SHARE if job.guest else -_GUESTS_SHARE)
        self._hosts_credit = min(max(credit, -_MOST_CREDIT_SECONDS / 10), _MOST_CREDIT_SECONDS)

    def _count_crowd(self, job: Job, now: float) -> None:
        if job.guest:
            self._busy_guests.add(job)
        if now > self._counted_at + 1:
            self.crowd, self._busy_guests, self._counted_at = len(self._busy_guests), set(), now

    def _take_calls(self, wait: float) -> None:
        try:
            self._calls.get(timeout=None if wait == math.inf else wait)()
            for _ in range(_MOST_CALLS_BETWEEN_TURNS):
                self._calls.get_nowait()()
        except queue.Empty:
            pass
