"""One thread that owns every session, and shares its time among them in slices of a few milliseconds."""

import logging
import math
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from time import perf_counter
from typing import Protocol, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

_MOST_CALLS_BETWEEN_TURNS = 32


class Job(Protocol):
    weight: float
    """Its share of the time when there is not enough for all."""

    def due(self) -> float:
        """When it next has work, on the `perf_counter` clock; infinity if only a call can give it some."""

    def turn(self) -> None: ...


class Scheduler:
    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._used: dict[Job, float] = {}
        self._floor = 0.0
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
        self.submit(lambda: self._used.setdefault(job, self._floor))

    def remove(self, job: Job) -> None:
        self.submit(lambda: self._used.pop(job, None))

    def close(self) -> None:
        self._stopping = True
        self.wake()
        self._thread.join(timeout=5)

    def _run(self) -> None:
        while not self._stopping:
            now = perf_counter()
            dues = {job: job.due() for job in self._used}
            ready = [job for job, due in dues.items() if due <= now]
            if ready:
                self._give_turn(min(ready, key=self._used.__getitem__))
            self._take_calls(0.0 if ready else min(dues.values(), default=math.inf) - now)

    def _give_turn(self, job: Job) -> None:
        # A job that has been idle goes next, but has saved up no credit.
        self._floor = max(self._floor, self._used[job])
        began = perf_counter()
        try:
            job.turn()
        except Exception:
            log.exception("A job failed and was dropped")
            del self._used[job]
            return
        self._used[job] = self._floor + (perf_counter() - began) / job.weight

    def _take_calls(self, wait: float) -> None:
        try:
            self._calls.get(timeout=None if wait == math.inf else wait)()
            for _ in range(_MOST_CALLS_BETWEEN_TURNS):
                self._calls.get_nowait()()
        except queue.Empty:
            pass
