"""The points that a class has added, kept apart from the session so that they outlive the presenter's undo.

The ledger says which points should be in the data, and `settle` edits the data until they are. Those edits
leave nothing to undo, and they wait while the presenter looks at the past, whose future an edit would replace.
A point is known by a hash of its row, because its id is given out again after an undo.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager, suppress

import numpy as np
from pydantic import BaseModel

from chalknet.data.dataset import Dataset
from chalknet.engine.commands import Command, Press, Revise, Seek
from chalknet.engine.descriptions import describe_setup
from chalknet.engine.session import Session
from chalknet.errors import InputError
from chalknet.labs.edits import AddPoints, ErasePoints, MovePoint
from chalknet.labs.lab import AnyLab

MOST_POINTS = 30_000
_POINTS_AN_EDIT = 1_000
_REACH = 0.75
"""How far from the middle a tap may be, in widths of the stage. One wild point can wreck a run."""


class Point(BaseModel):
    student: int
    tap: str
    """The phone's own name for it, so that sending it again adds nothing."""
    board: str
    xy: tuple[float, float]
    label: int
    hashes: list[int] = []
    """Of each row that it has been."""
    live: bool = True
    """False once the presenter has erased it or moved on to other data."""
    ever_erased: bool = False


def board_of(lab: AnyLab) -> str:
    """Names the data and the plane that a tap means something on. Editing points does not change it."""
    data = lab.data
    recipe = data.recipe and data.recipe.model_dump(exclude_defaults=True)
    parts = (data.task, data.features, data.loaded, recipe, data.spread.mean.tolist(), lab.stage.plane.names)
    return f"{zlib.crc32(repr(parts if lab.tasks else lab.id).encode()):08x}"


class Board:
    """Only the scheduler's thread changes it."""

    def __init__(self, points: Iterable[Point], record: Callable[[Point], None], changed: Callable[[], object]) -> None:
        """`changed` hears when students have more or fewer points through the presenter's doing."""
        self.id = ""
        self.editable = True
        self.barred: Set[int] = frozenset()
        """Students whose points are kept off the board."""
        self.waiting: Sequence[Point] = ()
        self._record, self._changed = record, changed
        self._points: list[Point] = []
        self._by_student: dict[int, list[Point]] = {}
        self._places: set[float] = set()
        self._settled: tuple[Dataset, bool] | None = None
        self._drag: str | None = None
        for point in points:
            self._enter(point)

    def points_of(self, student: int) -> list[Point]:
        """Those that count towards the quota."""
        return [point for point in self._by_student.get(student, ()) if point.live and point.board == self.id]

    def has(self, student: int, tap: str | None = None) -> bool:
        return any(tap in (None, point.tap) for point in self._by_student.get(student, ()))

    def add(self, session: Session, points: Sequence[Point], quota: int) -> list[str]:
        """Returns, for each, why it was refused, or an empty string."""
        self.settle(session)
        lab, refusals = session.lab, []
        brushes = len(describe_setup(lab, None).data.brushes)
        room = min(lab.most_points - len(lab.data) - len(self.waiting), MOST_POINTS - len(self._points))
        for point in points:
            again = self.has(point.student, point.tap)
            refusals.append("" if again else self._refusal(lab, point, brushes, quota, room))
            if not (again or refusals[-1]):
                room -= 1
                while point.xy[0] in self._places:
                    # Equal rows could not be told apart.
                    nudge = 1e-9 * (np.ptp(lab.stage.plane.x_range) + abs(point.xy[0]))
                    point.xy = (float(point.xy[0] + nudge * (1 + len(self._points))), point.xy[1])
                self._enter(point)
                self._record(point)
        self._settled = None
        self.settle(session)
        return refusals

    def bar(self, session: Session, students: Set[int]) -> None:
        """This is the presenter's own edit, so it does not wait for the end of the run."""
        self.barred, self._settled = students, None
        if _in_the_past(session) and (ids := self._unwanted(_ids_by_hash(session.lab.data))):
            session.apply(ErasePoints(ids=ids))
        self.settle(session)

    @contextmanager
    def watching(self, session: Session, command: Command | None, gesture: str | None) -> Iterator[None]:
        """Around each thing that the presenter does, to tell the points that were meant to go from the others."""
        before = session.lab.data
        yield
        rewound = isinstance(command, Press | Seek) or (command is None and _in_the_past(session))
        if session.lab.data is not before and self._points and not rewound:
            self._account(_ids_by_hash(before), _ids_by_hash(session.lab.data), command, gesture)
        self.settle(session)

    def settle(self, session: Session) -> None:
        past = _in_the_past(session)
        if (board := board_of(session.lab)) != self.id:
            self.id, self._settled = board, None
            self._changed()
        if self._settled and self._settled[0] is session.lab.data and self._settled[1] == past:
            return
        present = _ids_by_hash(session.lab.data)
        missing = [
            point
            for point in self._points
            if point.live and point.board == board and point.student not in self.barred
            if present.keys().isdisjoint(point.hashes)
        ]
        if not past:
            # If the lab has no room for them, they go on waiting.
            with suppress(InputError):
                if ids := self._unwanted(present):
                    _edit(session, ErasePoints(ids=ids))
                while missing:
                    missing = self._place_some(session, missing)
        self.waiting, self._settled = missing, (session.lab.data, past)

    def _enter(self, point: Point) -> None:
        self._points.append(point)
        self._by_student.setdefault(point.student, []).append(point)
        self._places.add(point.xy[0])

    def _refusal(self, lab: AnyLab, point: Point, brushes: int, quota: int, room: int) -> str:
        if point.board != self.id:
            return "The picture changed before your point arrived."
        if not (self.editable and point.label < brushes):
            return "This picture does not take that point."
        plane = lab.stage.plane
        ranges = (plane.x_range, plane.y_range)
        spans = [high - low for low, high in ranges]
        for at, (low, high), span in zip(point.xy, ranges, spans, strict=True):
            if abs(at - (low + high) / 2) > _REACH * (max(spans) if plane.same_units else span):
                return "That is too far from the data."
        if len(self.points_of(point.student)) >= quota:
            return "You have no points left."
        return "" if room > 0 else "The picture has no room for more points."

    def _unwanted(self, present: dict[int, int]) -> list[int]:
        points = (point for student in self.barred for point in self._by_student.get(student, ()))
        return [present[row] for point in points for row in point.hashes if row in present]

    def _place_some(self, session: Session, missing: list[Point]) -> list[Point]:
        """One edit adds points of one class. Returns the rest."""
        label = missing[0].label
        some = [point for point in missing if point.label == label][:_POINTS_AN_EDIT]
        _edit(session, AddPoints(xy=[point.xy for point in some], label=label))
        for point, row in zip(some, _hashes(session.lab.data, -len(some)), strict=True):
            if row not in point.hashes:
                point.hashes.append(row)
                self._record(point)
        placed = set(map(id, some))
        return [point for point in missing if id(point) not in placed]

    def _account(
        self, before: dict[int, int], after: dict[int, int], command: Command | None, gesture: str | None
    ) -> None:
        revision = command.type if isinstance(command, Revise) else None
        changed = False
        for point in self._points:
            was, now = (not present.keys().isdisjoint(point.hashes) for present in (before, after))
            if was and not now and isinstance(command, MovePoint):
                # Undo returns to where a drag began, so the places along it need not be kept.
                kept = point.hashes[:-1] if gesture and gesture == self._drag else point.hashes
                point.hashes, self._drag = [*kept, *(after.keys() - before.keys())], gesture
                self._record(point)
            elif (now and revision and not point.live) or (
                was and not now and point.live and (not revision or (revision == "redo" and point.ever_erased))
            ):
                point.live, point.ever_erased, changed = now, True, True
                self._record(point)
        if changed:
            self._changed()


def _in_the_past(session: Session) -> bool:
    return any(run.can_advance and (run.step < run.horizon or run.applied < len(run.edits)) for run in session.runs)


def _edit(session: Session, edit: AddPoints | ErasePoints) -> None:
    """Unlike the presenter's edits, it is not remembered for undo and does not interrupt a jump."""
    edited = [run.lab.after(edit) for run in session.runs]
    for run, lab in zip(session.runs, edited, strict=True):
        converged = run.lab.status.kind == "converged"
        run.edit(edit, lab)
        if lab.settles and converged:
            session.transport.settle(run)


def _hashes(data: Dataset, first_row: int) -> list[int]:
    bits = np.ascontiguousarray(data.x[first_row:]).view(np.uint64)
    odd = np.arange(1, 2 * bits.shape[1], 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (bits ^ (bits >> np.uint64(31))) * odd
    return (mixed ^ (mixed >> np.uint64(29))).sum(axis=1).tolist()


def _ids_by_hash(data: Dataset) -> dict[int, int]:
    """Of the points that were added by hand."""
    first = int(np.searchsorted(data.ids, data.loaded))
    return dict(zip(_hashes(data, first), data.ids[first:].tolist(), strict=True))
