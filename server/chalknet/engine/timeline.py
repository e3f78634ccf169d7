"""One run through time: its steps, the edits made along the way, and exact rewind."""

import bisect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, Self

import numpy as np

from chalknet.arrays import Floats
from chalknet.engine.checkpoints import Checkpoint, thinned
from chalknet.engine.history import History
from chalknet.errors import InputError
from chalknet.labs.edits import Edit
from chalknet.labs.lab import AnyLab

MOST_EDITS = 50_000
CHECKPOINT_SECONDS = 0.06
CALL_SECONDS = 0.002


@dataclass(frozen=True)
class Branch:
    """All that a timeline is, frozen: what undo returns to, and what a scene is saved from."""

    lab_type: type[AnyLab]
    seed: int
    now: Checkpoint
    checkpoints: tuple[Checkpoint, ...]
    edits: tuple[tuple[int, Edit], ...] = ()
    horizon: int = 0
    history: History = field(default_factory=History)
    shown: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def starting(cls, lab: AnyLab) -> Self:
        origin = Checkpoint.of(lab, 0, 0.0)
        return cls(type(lab), lab.seed, origin, (origin,))

    def rewound(self) -> Self:
        """At step 0, with nothing kept of what was learned later, so that going forward computes it again."""
        return replace(self, now=self.checkpoints[0], checkpoints=self.checkpoints[:1], history=History())

    def lightened(self) -> Self:
        return replace(self, checkpoints=thinned(self.checkpoints, 8))


class Timeline:
    """The moment at a step includes the edits made at that step."""

    def __init__(self, branch: Branch, lab: AnyLab | None = None) -> None:
        """Given a `lab` that is already at the branch's moment, it is used rather than built again."""
        self.edits = branch.edits
        self.checkpoints = branch.checkpoints
        self.horizon = branch.horizon
        """The furthest step reached."""
        self.history = branch.history
        self.shown = dict(branch.shown)
        """Settings that only change the picture, and so stay as they are through a rewind."""
        self.lab = lab or branch.lab_type(branch.now.settings, branch.now.data, branch.seed)
        self._restore(branch.now)
        self._chunk = 1
        self._measured: tuple[AnyLab, int, dict[str, float]] | None = None
        self._measure_again = 0.0
        self._curve_allowance = 0.05
        self._copy_seconds = 0.0

    @classmethod
    def starting(cls, lab: AnyLab) -> Self:
        return cls(Branch.starting(lab), lab)

    @property
    def step(self) -> int:
        return self.lab.step

    @property
    def can_advance(self) -> bool:
        learner = self.lab.learner
        return (learner.state.outcome == "running" and not learner.needs()) or self.applied < len(self.edits)

    def branch(self) -> Branch:
        now = Checkpoint.of(self.lab, self.applied, self.seconds)
        lab = self.lab
        return Branch(
            type(lab), lab.seed, now, self.checkpoints, self.edits, self.horizon, self.history, {**self.shown}
        )

    def show(self, values: Mapping[str, Any]) -> None:
        self.shown.update(values)
        self.lab.settings = self.lab.settings.model_copy(update=self.shown)

    def edit(self, edit: Edit, edited: AnyLab | None = None) -> None:
        """Records `edit` at this step. In the past, that replaces the future."""
        if self.applied >= MOST_EDITS:
            raise InputError(f"This run has reached {MOST_EDITS:,} edits. Reset keeps the points and starts afresh.")
        began = perf_counter()
        self.lab = edited or self.lab.after(edit)
        self.drop_future()
        self.edits = (*self.edits, (self.step, edit))
        self.applied += 1
        self._chunk = 1
        # A replay pays for the edit too, even if it was worked out beforehand.
        self.seconds += max(perf_counter() - began, 0.001 + self.lab.data.x.size * 4e-9)
        self._keep_checkpoint()

    def drop_future(self) -> None:
        position = (self.step, self.applied)
        self.checkpoints = tuple(checkpoint for checkpoint in self.checkpoints if checkpoint.position <= position)
        self.edits = self.edits[: self.applied]
        self.horizon = self.step
        self.history = self.history.before(self.step)

    def advance(self, count: int, deadline: float = float("inf")) -> int:
        """Takes up to `count` steps, replaying any edits on the way, and stops soon after `deadline`."""
        first = self.step
        while self.step < first + count and self.can_advance:
            if self.step > self.history.last_step * 1.12 and self._curve_allowance > 0:
                began = perf_counter()
                self.metrics()
                self._curve_allowance -= perf_counter() - began
            self._call(first + count - self.step)
            self._keep_checkpoint()
            if perf_counter() > deadline:
                break
        return self.step - first

    def rewind(self, step: int) -> None:
        """Goes to the nearest saved moment at or before `step`, unless this one is nearer. `advance` does the rest."""
        nearest = self.checkpoints[bisect.bisect_right(self.checkpoints, step, key=lambda c: c.state.step) - 1]
        if step < self.step or nearest.position > (self.step, self.applied):
            self._restore(nearest)
        self._replay_edits()

    def seek(self, step: int) -> None:
        self.rewind(step)
        self.advance(step - self.step)

    def metrics(self, *, exact: bool = True) -> dict[str, float]:
        """Unless `exact`, a costly measurement is reused for a while, so that it never crowds out learning."""
        if self._measured and self._measured[0] is self.lab:
            _, step, metrics = self._measured
            if step == self.step or (not exact and perf_counter() < self._measure_again):
                return metrics
        began = perf_counter()
        metrics = {name: float(value) for name, value in self.lab.measure().items()}
        self._measure_again = began + 12 * (perf_counter() - began)
        self._measured = (self.lab, self.step, metrics)
        if self.step > self.history.last_step * 1.004:
            self.history = self.history.adding(self.step, self.seconds, metrics)
        return metrics

    def curve(self, name: str, *, timed: bool = False) -> Floats:
        """Rows of (step, value), or (seconds, value), up to the latest measurement."""
        recorded = self.history.before(self.step).curve(name, timed=timed)
        latest = self._measured[2] if self._measured else {}
        if name not in latest:
            return recorded
        return np.vstack([recorded, [self.seconds if timed else self.step, latest[name]]])

    def _call(self, most: int) -> None:
        """One call into the learner, sized to last about CALL_SECONDS."""
        count = min(most, self._chunk, self.step // 8 + 1)
        if self.applied < len(self.edits):
            count = min(count, self.edits[self.applied][0] - self.step)
        began = perf_counter()
        taken = self.lab.learner.advance(count)
        spent = perf_counter() - began
        self.seconds += spent
        self._curve_allowance += 0.02 * spent
        if count == self._chunk or spent > CALL_SECONDS:
            self._chunk = max(1, min(2 * count, int(count * CALL_SECONDS / max(spent, 1e-9))))
        self.horizon = max(self.horizon, self.step)
        if count and not taken:
            # On another machine a replay may stop sooner than the run did. Its edits still count.
            self.lab.learner.state.step = self.edits[self.applied][0]
        self._replay_edits()

    def _replay_edits(self) -> None:
        while self.applied < len(self.edits) and self.edits[self.applied][0] <= self.step:
            self.lab = self.lab.after(self.edits[self.applied][1])
            self.applied += 1
            self.show({})

    def _restore(self, checkpoint: Checkpoint) -> None:
        settings = checkpoint.settings.model_copy(update=self.shown)
        if self.lab.data is not checkpoint.data or self.lab.settings != settings:
            self.lab = type(self.lab)(settings, checkpoint.data, self.lab.seed)
        self.lab.learner.state = checkpoint.state.model_copy(deep=True)
        self.applied = checkpoint.applied
        self.seconds = checkpoint.seconds
        self._measured = None

    def _keep_checkpoint(self) -> None:
        place = bisect.bisect_right(self.checkpoints, (self.step, self.applied), key=lambda c: c.position)
        spacing = max(CHECKPOINT_SECONDS, 20 * self._copy_seconds) * (1 if place == len(self.checkpoints) else 3)
        if self.seconds - self.checkpoints[place - 1].seconds < spacing:
            return
        began = perf_counter()
        fresh = Checkpoint.of(self.lab, self.applied, self.seconds)
        self._copy_seconds = min(perf_counter() - began, fresh.size * 1e-9)
        self.checkpoints = thinned((*self.checkpoints[:place], fresh, *self.checkpoints[place:]))
