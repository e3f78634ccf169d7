"""Works a saved run out again from its seed, data, settings and edits. What it says it learned is only compared."""

import math
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from chalknet.engine.setups import for_experiment
from chalknet.engine.timeline import Branch, Timeline
from chalknet.labs.lab import AnyLab

TOLERANCE = 1e-6
"""Another processor may round differently."""


@dataclass(frozen=True)
class Replay:
    lab: AnyLab
    verdict: Literal["agrees", "differs", "unfinished"]


def replay(branch: Branch, deadline: float = math.inf) -> Replay:
    """Gives up soon after `deadline`, on the `perf_counter` clock."""
    saved, run = branch.now, Timeline.starting(_first_lab(branch))
    for step, edit in [*branch.edits[: saved.applied], (saved.state.step, None)]:
        run.advance(step - run.step, deadline)
        if perf_counter() > deadline and (edit or (run.step < step and run.can_advance)):
            return Replay(run.lab, "unfinished")
        if edit:
            run.edit(edit)
    lab = run.lab
    pairs = ((lab.learner.state, saved.state), (lab.data, saved.data), (lab.settings, saved.settings))
    return Replay(lab, "agrees" if all(_close(*pair) for pair in pairs) else "differs")


def _first_lab(branch: Branch) -> AnyLab:
    """From the seed alone, unless the run began as one of the lab's experiments that places its own weights."""
    start = branch.checkpoints[0]
    lab = branch.lab_type(start.settings, start.data, branch.seed)
    if _close(lab.learner.state, start.state):
        return lab
    for experiment in branch.lab_type.experiments:
        if experiment.edits and experiment.seed == branch.seed:
            staged = for_experiment(branch.lab_type, experiment)
            if _close(staged.learner.state, start.state) and _close(staged.data, start.data):
                lab.learner.load(staged.learner.state)
                break
    return lab


def _close(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, BaseModel) and type(theirs) is type(ours):
        return all(_close(value, getattr(theirs, name)) for name, value in ours)
    if isinstance(ours, list | tuple) and isinstance(theirs, list | tuple):
        return len(ours) == len(theirs) and all(map(_close, ours, theirs))
    if np.shape(ours) != np.shape(theirs):
        return False
    if np.asarray(ours).dtype.kind == "f":
        return bool(np.allclose(theirs, ours, rtol=TOLERANCE, atol=TOLERANCE**2 + 1e-9 * np.abs(ours).max(initial=0)))
    return bool(np.array_equal(ours, theirs))
