"""The moments that undo and redo return to."""

from dataclasses import dataclass, replace

from chalknet.engine.checkpoints import total_size
from chalknet.engine.timeline import Branch
from chalknet.errors import InputError

MOST_UNDOS = 100
MOST_BYTES = 128 * 2**20


@dataclass(frozen=True)
class Moment:
    branches: tuple[Branch, ...]
    focus: int = 0
    experiment: int | None = None

    def lightened(self) -> "Moment":
        return replace(self, branches=tuple(branch.lightened() for branch in self.branches))


class UndoStack:
    def __init__(self) -> None:
        self.past: list[Moment] = []
        self.future: list[Moment] = []

    def remember(self, moment: Moment) -> None:
        self.future.clear()
        _push(self.past, moment)

    def undo(self, now: Moment) -> Moment:
        return _swap(self.past, self.future, now, "undo")

    def redo(self, now: Moment) -> Moment:
        return _swap(self.future, self.past, now, "redo")


def _swap(source: list[Moment], target: list[Moment], now: Moment, verb: str) -> Moment:
    if not source:
        raise InputError(f"There is nothing to {verb}.")
    _push(target, now)
    return source.pop()


def _push(stack: list[Moment], moment: Moment) -> None:
    """Only the newest keeps all its checkpoints. The others rewind just as exactly, but more slowly."""
    stack[-1:] = [older.lightened() for older in stack[-1:]]
    stack.append(moment)
    del stack[:-MOST_UNDOS]
    while len(stack) > 1 and _size(stack[:-1]) > MOST_BYTES:
        del stack[0]


def _size(moments: list[Moment]) -> int:
    branches = [branch for moment in moments for branch in moment.branches]
    return total_size(list({point for branch in branches for point in (branch.now, *branch.checkpoints)}))
