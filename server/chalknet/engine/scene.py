"""A scene: a session saved as versioned JSON. It holds numbers and words, never code."""

from typing import Annotated, Any, Literal

import numpy as np
import pydantic_core
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from chalknet.arrays import Floats
from chalknet.data.dataset import Dataset
from chalknet.engine.checkpoints import Checkpoint
from chalknet.engine.commands import MOST_RUNS, Rate, RunIndex, Seed, StepNumber
from chalknet.engine.history import MOST_ROWS, History
from chalknet.engine.session import Session
from chalknet.engine.timeline import MOST_EDITS, Branch
from chalknet.engine.undo import Moment
from chalknet.errors import InputError, explain
from chalknet.labs.catalog import find_lab
from chalknet.labs.edits import Edit, SetValues, Values, Word
from chalknet.labs.lab import AnyLab
from chalknet.labs.settings import controls_of

FORMAT = "chalknet-scene"
VERSION = 1
MOST_SCENE_BYTES = 300 * 2**20


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Snapshot(_Part):
    """A run at one step. With the learned state stored, no replay is needed to open it."""

    settings: Values
    data: int = Field(ge=0)
    """Its place in the scene's data sets."""
    state: dict[str, Any]
    applied: int = Field(ge=0)
    seconds: float = Field(ge=0)


class SavedRun(_Part):
    lab: Word
    seed: Seed
    start: Snapshot
    now: Snapshot
    edits: list[tuple[StepNumber, Annotated[Edit, Field(discriminator="type")]]] = Field(max_length=MOST_EDITS)
    horizon: StepNumber
    curves: dict[Word, Floats] = Field(max_length=64)
    """Each metric's rows of (step, seconds, value)."""


class Signature(_Part):
    """Whose homework a scene is."""

    homework: Word
    student: Word


class Scene(_Part):
    format: Literal["chalknet-scene"] = "chalknet-scene"
    version: Literal[1] = 1
    datasets: list[Dataset] = Field(max_length=2 * MOST_RUNS + 2)
    runs: list[SavedRun] = Field(min_length=1, max_length=MOST_RUNS)
    focus: RunIndex = 0
    experiment: Word | None = None
    """Its title."""
    speed: Rate | None
    signature: Signature | None = None


def save_scene(moment: Moment, speed: float | None) -> Scene:
    """A moment never changes, so this may run on any thread."""
    datasets: dict[int, tuple[int, Dataset]] = {}

    def snapshot(branch: Branch, checkpoint: Checkpoint) -> Snapshot:
        place, _ = datasets.setdefault(id(checkpoint.data), (len(datasets), checkpoint.data))
        return Snapshot(
            settings={**dict(checkpoint.settings), **branch.shown},
            data=place,
            state=checkpoint.state.model_dump(mode="json"),
            applied=checkpoint.applied,
            seconds=checkpoint.seconds,
        )

    runs = [
        SavedRun(
            lab=branch.lab_type.id,
            seed=branch.seed,
            start=snapshot(branch, branch.checkpoints[0]),
            now=snapshot(branch, branch.now),
            edits=list(branch.edits),
            horizon=branch.horizon,
            curves={name: _saved_curve(branch.history, name) for name in branch.history.names},
        )
        for branch in moment.branches
    ]
    experiments = moment.branches[moment.focus].lab_type.experiments
    return Scene(
        datasets=[data for _, data in datasets.values()],
        runs=runs,
        focus=moment.focus,
        experiment=None if moment.experiment is None else experiments[moment.experiment].title,
        speed=speed,
    )


def scene_of(session: Session) -> Scene:
    return save_scene(session.moment(), session.transport.speed)


def read_scene(content: bytes | str) -> Scene:
    if len(content) > MOST_SCENE_BYTES:
        raise InputError(f"A scene may be at most {MOST_SCENE_BYTES // 2**20} MB.")
    try:
        document = pydantic_core.from_json(
            content.removeprefix(b"\xef\xbb\xbf") if isinstance(content, bytes) else content
        )
    except ValueError as error:
        raise InputError(f"This is not a scene file, or it is damaged: {error}.") from error
    return validate_scene(document)


def validate_scene(document: Any) -> Scene:
    """From parsed JSON."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("This is not a chalknet scene file.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"This scene is from a newer chalknet (format {version}). Upgrade to open it.")
    try:
        return Scene.model_validate(document)
    except ValidationError as error:
        raise InputError(f"This scene is damaged. {explain(error)}") from error


def moment_of(scene: Scene) -> Moment:
    """Checks everything that a kernel will rely on. It touches no session, so it may run on any thread."""
    lab_types = [find_lab(run.lab) for run in scene.runs]
    try:
        branches = tuple(_branch(scene, run, lab) for run, lab in zip(scene.runs, lab_types, strict=True))
        titles = [experiment.title for experiment in branches[scene.focus].lab_type.experiments]
    except (ValidationError, InputError) as error:
        raise InputError(f"This scene is damaged. {explain(error)}") from error
    except IndexError as error:
        raise InputError("This scene is damaged. It refers to a part that it does not have.") from error
    return Moment(branches, scene.focus, titles.index(scene.experiment) if scene.experiment in titles else None)


def open_scene(scene: Scene) -> Session:
    moment = moment_of(scene)
    branch = moment.branches[0]
    session = Session(branch.lab_type(branch.now.settings, branch.now.data, branch.seed))
    session.open(moment, scene.speed)
    session.undos.past.clear()
    return session


def _branch(scene: Scene, run: SavedRun, lab_type: type[AnyLab]) -> Branch:
    def checkpoint(snapshot: Snapshot) -> Checkpoint:
        lab = lab_type(lab_type.validate(snapshot.settings), scene.datasets[snapshot.data], run.seed)
        lab.learner.load(type(lab.learner.state).model_validate(snapshot.state))
        return Checkpoint.of(lab, snapshot.applied, snapshot.seconds, kept=True)

    start, now = checkpoint(run.start), checkpoint(run.now)
    steps = [step for step, _ in run.edits]
    times = [0, *steps[: now.applied], now.state.step, *steps[now.applied :], run.horizon]
    if start.position != (0, 0) or now.applied > len(steps) or times != sorted(times):
        raise InputError("Its edits are out of order.")
    controls = controls_of(lab_type.settings_model())
    settings = start.settings
    for values in (edit.values for _, edit in run.edits if isinstance(edit, SetValues)):
        settings = lab_type.validate({**dict(settings), **values})
        if any(controls[name].effect == "restart" for name in values):
            raise InputError("An edit changes a setting that cannot change during a run.")
    return Branch(lab_type, run.seed, now, (start, now), tuple(run.edits), run.horizon, _history(run))


def _saved_curve(history: History, name: str) -> Floats:
    return np.column_stack([history.curve(name)[:, 0], history.curve(name, timed=True)])


def _history(run: SavedRun) -> History:
    if any(curve.ndim != 2 or curve.shape[1] != 3 or len(curve) > MOST_ROWS for curve in run.curves.values()):
        raise InputError("A curve has the wrong shape.")
    steps = np.unique(np.concatenate([np.empty(0), *(curve[:, 0] for curve in run.curves.values())]))
    rows = np.full((len(steps), 2 + len(run.curves)), np.nan)
    for column, curve in enumerate(run.curves.values(), start=2):
        rows[np.searchsorted(steps, curve[:, 0])[:, None], [0, 1, column]] = curve
    return History(tuple(run.curves), rows)
