"""Private copies of the presenter's scene, and the memory that a guest's session may hold."""

from dataclasses import replace

from chalknet.engine.checkpoints import thinned, total_size
from chalknet.engine.session import Session
from chalknet.engine.undo import Moment

MOST_GUEST_BYTES = 8 * 2**20
"""For rewinding and undo. A run's own data and state come on top."""
_GUEST_CHECKPOINTS = 100
_GUEST_UNDOS = 30


def forked(moment: Moment, speed: float | None) -> Session:
    """It has the run so far, but nothing of the presenter's undo, nor of a future that was rewound."""
    branches = tuple(
        replace(
            branch,
            checkpoints=thinned([c for c in branch.checkpoints if c.position <= branch.now.position], 8),
            edits=branch.edits[: branch.now.applied],
            horizon=branch.now.state.step,
            history=branch.history.before(branch.now.state.step + 1),
        )
        for branch in moment.branches
    )
    first = branches[0]
    session = Session(first.lab_type(first.now.settings, first.now.data, first.seed))
    session.open(Moment(branches, moment.focus), speed)
    session.undos.past.clear()
    return session


def size_of(session: Session) -> int:
    """In bytes, of all that it keeps for rewinding and undo."""
    branches = [branch for moment in session.undos.past + session.undos.future for branch in moment.branches]
    kept = {point for branch in branches for point in (branch.now, *branch.checkpoints)}
    return total_size(list(kept.union(*(run.checkpoints for run in session.runs))))


def trim(session: Session) -> None:
    """Rewinding gets slower and undo shorter. The present is untouched."""
    past, future, most = session.undos.past, session.undos.future, _GUEST_CHECKPOINTS
    del past[:-_GUEST_UNDOS]
    while most >= 2:
        for run in session.runs:
            run.checkpoints = thinned(run.checkpoints, most)
        if size_of(session) <= MOST_GUEST_BYTES:
            return
        del past[: len(past) // 2], future[: len(future) // 2]
        most //= 2
