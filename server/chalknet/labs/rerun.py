"""For an experiment's check: what would have happened otherwise."""

from typing import Any, TypeVar

from chalknet.labs.lab import AnyLab

SomeLab = TypeVar("SomeLab", bound=AnyLab)


def rerun(lab: SomeLab, steps: int | None = None, *, seed: int | None = None, **changes: Any) -> SomeLab:
    """The same lab and data from the start, with some settings changed, after as many steps or after `steps`."""
    other = lab.start(lab.data, seed=lab.seed if seed is None else seed, **{**dict(lab.settings), **changes})
    other.learner.advance(lab.step if steps is None else steps)
    return other
