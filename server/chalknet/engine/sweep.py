"""Many runs of one lab, over seeds or over a parameter, to show how typical a result is."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from pydantic import ValidationError

from chalknet.engine import setups
from chalknet.engine.timeline import Branch, Timeline
from chalknet.errors import InputError
from chalknet.labs.lab import AnyLab
from chalknet.labs.settings import Control, controls_of
from chalknet.learners.learner import StatusKind

SEEDS = 20
VALUES = 12


@dataclass(frozen=True)
class Trial:
    value: Any
    """The seed, or the parameter's value."""
    branch: Branch
    status: StatusKind
    metrics: dict[str, float]


class Sweep:
    """Each trial starts from step 0 on the lab's present data and settings."""

    def __init__(self, lab: AnyLab, parameter: str | None, steps: int) -> None:
        self.lab, self.steps = lab, steps
        self.control = controls_of(lab.settings_model()).get(parameter or "")
        if parameter is not None and (self.control is None or self.control.effect == "view"):
            raise InputError(f"There is no parameter {parameter!r} that changes what is learned.")
        if lab.status.kind == "waiting":
            raise InputError(lab.status.message)
        seeds = [(lab.seed + offset) % 2**31 for offset in range(SEEDS)]
        self.values = _values(self.control, getattr(lab.settings, self.control.name)) if self.control else seeds
        self.trials: list[Trial] = []
        self.done = False
        self._turns = self._run()
        self._deadline = 0.0

    def work(self, deadline: float) -> bool:
        """Returns whether there is something new to show."""
        self._deadline, finished = deadline, len(self.trials)
        self.done = not next(self._turns, False)
        return self.done or len(self.trials) > finished

    def _run(self) -> Iterator[bool]:
        for value in self.values:
            # A value that the other settings rule out is left out.
            with suppress(InputError, ValidationError):
                changes = {self.control.name: value} if self.control else {}
                run = Timeline.starting(setups.restarted(self.lab, changes, None if self.control else value))
                while run.step < self.steps and run.can_advance:
                    run.advance(self.steps - run.step, self._deadline)
                    if perf_counter() > self._deadline:
                        yield True
                metrics = run.metrics()
                self.trials.append(Trial(value, run.branch().lightened(), run.lab.status.kind, metrics))
            yield True


def _values(control: Control, current: Any) -> list[Any]:
    if control.kind == "flag":
        return [False, True]
    if control.kind == "choice":
        return [value for value, _ in control.choices]
    if control.kind == "layers":
        widths = [width for width in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32) if width <= (control.high or 0)]
        return [(width,) * max(len(current), 1) for width in widths]
    if control.slider is None:
        raise InputError(f"{control.label} has no range to sweep.")
    spaced = (np.geomspace if control.log else np.linspace)(*control.slider, VALUES)
    rounded = [round(value) if control.kind == "integer" else float(f"{value:.2g}") for value in spaced.tolist()]
    return sorted({min(max(value, control.slider[0]), control.slider[1]) for value in rounded})
