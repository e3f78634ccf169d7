"""Saved moments of a run, from which any step can be reached by replay."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from chalknet.data.dataset import Dataset
from chalknet.labs.lab import AnyLab
from chalknet.learners.learner import State
from chalknet.learners.params import Params

MOST_CHECKPOINTS = 1_500
MOST_BYTES = 40 * 2**20


@dataclass(frozen=True, eq=False)
class Checkpoint:
    settings: Params
    data: Dataset
    state: State
    applied: int
    """How many edits had been made."""
    seconds: float
    """Time spent stepping since step 0: what a replay up to here costs."""
    kept: bool = False
    """Never thinned out, because a replay on this machine might not reproduce it."""

    @classmethod
    def of(cls, lab: AnyLab, applied: int, seconds: float, *, kept: bool = False) -> Self:
        return cls(lab.settings, lab.data, lab.learner.state.model_copy(deep=True), applied, seconds, kept)

    @property
    def position(self) -> tuple[int, int]:
        return self.state.step, self.applied

    @cached_property
    def size(self) -> int:
        return 2_000 + sum(array.nbytes for _, array in self.state.arrays())


def total_size(checkpoints: Sequence[Checkpoint]) -> int:
    """In bytes. Checkpoints share a data set until it is edited."""
    datasets = {id(checkpoint.data): checkpoint.data for checkpoint in checkpoints}
    data = sum(dataset.x.nbytes + 2 * dataset.d.nbytes for dataset in datasets.values())
    return data + sum(checkpoint.size for checkpoint in checkpoints)


def thinned(checkpoints: Sequence[Checkpoint], most: int = MOST_CHECKPOINTS) -> tuple[Checkpoint, ...]:
    """Over the limits, drops those that save the least replay, leaving room to grow. The ends stay."""
    size = total_size(checkpoints)
    if len(checkpoints) <= most and size <= MOST_BYTES:
        return tuple(checkpoints)
    count = max(2, int(0.9 * min(most, len(checkpoints) * MOST_BYTES / size)))
    remaining = list(checkpoints)
    while len(remaining) > count:
        seconds = np.array([checkpoint.seconds for checkpoint in remaining])
        gaps = seconds[2:] - seconds[:-2]
        # Dropping odd places only, never two neighbors, keeps one round from opening a wide hole.
        droppable = [place for place in np.argsort(gaps) + 1 if not remaining[place].kept]
        dropped = set(([place for place in droppable if place % 2] or droppable[:1])[: len(remaining) - count])
        if not dropped:
            break
        remaining = [checkpoint for place, checkpoint in enumerate(remaining) if place not in dropped]
    return tuple(remaining)
