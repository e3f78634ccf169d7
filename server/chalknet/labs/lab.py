"""What every lab is: a learner, the data that it meets, and a description of its picture."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalknet.arrays import Floats
from chalknet.data.dataset import MOST_CLASSES, MOST_FEATURES, MOST_POINTS, Dataset, Task
from chalknet.data.media import Media
from chalknet.data.plane import Plane
from chalknet.data.samples import Samples
from chalknet.errors import InputError
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings, controls_of
from chalknet.labs.stage import Stage
from chalknet.labs.view import View
from chalknet.learners.learner import Classifier, Learner, Status
from chalknet.learners.params import Params
from chalknet.picture import Panel, Picture

P = TypeVar("P", bound=Params)
L = TypeVar("L", bound=Learner[Any, Any])

NO_DATA = Dataset.of(np.empty((0, 2)))


class Lab(ABC, Generic[P, L]):
    """Settings and data are fixed for the life of an instance, so anything derived from them may be cached."""

    id: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    """What this is, in two sentences."""
    position: ClassVar[int] = 0
    """Its place in the chapter."""
    Settings: type[P]

    tasks: ClassVar[tuple[Task, ...]] = ()
    """The kinds of data that it learns from, the usual one first. Empty if it reads no data."""
    most_points: ClassVar[int] = MOST_POINTS
    most_features: ClassVar[int] = MOST_FEATURES
    least_features: ClassVar[int] = 1
    most_classes: ClassVar[int] = MOST_CLASSES
    presets: ClassVar[Sequence[Preset]] = ()
    experiments: ClassVar[Sequence[Experiment]] = ()
    variants: ClassVar[Sequence[Mapping[str, Any]]] = ()
    """Settings that reach kernels which the defaults and the experiments do not, to be compiled ahead."""

    unit: ClassVar[str] = "sample"
    """What one step is."""
    event: ClassVar[str] = "pass"
    """What `events` counts. Empty if there is nothing to jump to."""
    speed: ClassVar[float] = 10.0
    """Steps a second at which one press of Play shows the idea within ten seconds."""
    steps: ClassVar[int] = 10_000
    """How long a run is when nobody says: on the command line, and in a sweep."""
    score: ClassVar[str] = ""
    """The metric that runs are compared by. By default, the first."""
    colors_classes: ClassVar[bool] = True
    """False if it ignores labels and colors points its own way, so that a click adds a plain point."""
    animated: ClassVar[bool] = False
    """In slow motion it is drawn many times a step, with a rising `View.phase`."""
    settles: ClassVar[bool] = False
    """Once converged, it converges again at once after an edit, so that the solution follows a drag."""
    saturates: ClassVar[bool] = False
    """Its units flatten out beyond about ±2, so automatic scaling steps in for smaller columns than usual."""
    scale_free: ClassVar[bool] = False
    """It learns alike in any unit and about any origin, so automatic scaling steps in only for unequal columns."""

    def __init__(self, settings: P, data: Dataset, seed: int = 0, earlier: Self | None = None) -> None:
        self.check(data)
        self.settings, self.data, self.seed = settings, data, seed
        table = settings if isinstance(settings, DataSettings) else DataSettings()
        self._sampling: dict[str, Any] = {
            "rescale": table.scale == "auto" and (data.spread.uneven or not self.scale_free),
            "holdout": table.holdout,
            "centered": self.centers(),
            "saturates": self.saturates,
        }
        # Rescaling a large table again for each move of a slider would make it stutter.
        unchanged = earlier is not None and earlier.data is data and earlier._sampling == self._sampling
        self.samples: Samples = earlier.samples if earlier and unchanged else Samples(data, **self._sampling)
        self.stage = Stage(self.samples, Plane.of(data, table.across, table.up))
        self.learner: L = self.build()

    @abstractmethod
    def build(self) -> L:
        """A fresh learner, from `settings`, `samples` and `seed`."""

    @abstractmethod
    def measure(self) -> dict[str, float]:
        """Finite numbers for the curves and the command line, leaving out any that has no value yet."""

    @abstractmethod
    def draw(self, view: View) -> Picture:
        """Never changes the learner."""

    def draw_stage(self, view: View) -> Panel:
        """The first stage panel alone, which a crowded server draws more often than the rest."""
        return self.draw(view).stage()

    def handle(self, edit: Handle) -> None:
        """Change the learner's state, as a mark or a button asks. Check the key before using it."""
        raise InputError("There is no such handle in this lab.")

    def translate(self, edit: Handle) -> Edit:
        """For a handle that stands for a setting or for data, the edit that it means."""
        return edit

    def sound(self, name: str, key: int) -> tuple[Floats, int]:
        """Samples to play, and how many a second."""
        raise InputError("There is no such sound in this lab.")

    def receive(self, name: str, media: Media) -> Sequence[Dataset | SetValues]:
        """What a sound or a picture from the user changes, in order. New data starts the run again."""
        raise InputError("This lab takes no sounds or pictures.")

    def report(self) -> Mapping[str, ArrayLike]:
        """What was learned, in the user's units."""
        return dict(self.learner.state.arrays())

    def outputs(self, x: Floats) -> NDArray[Any]:
        """For rows of the learner's inputs: class numbers, values in its units, cluster numbers or components."""
        if isinstance(self.learner, Classifier):
            return self.learner.predict(x)
        raise InputError(f"The {self.id} lab makes no predictions.")

    @property
    def pass_steps(self) -> int:
        """How many steps it takes to meet every training sample once."""
        return max(len(self.samples.x), 1)

    def events(self) -> int:
        """How many of `event` there have been."""
        return self.learner.state.step // self.pass_steps

    def steps_to_event(self) -> int:
        """How many steps can be taken without passing the next event."""
        count = self.pass_steps
        return count - self.learner.state.step % count if type(self).events is Lab.events else 1

    def pace(self) -> float:
        """Multiplies the chosen speed, to linger over the part of a run where much happens."""
        return 1.0

    def centers(self) -> bool:
        """Whether rescaling may move the origin. It may not if the model has no bias."""
        return True

    @property
    def status(self) -> Status:
        return self.learner.status

    @property
    def step(self) -> int:
        return int(self.learner.state.step)

    def predict(self, x: ArrayLike) -> list[Any]:
        """For rows in the user's units, answers in the user's labels or units."""
        if missing := self.learner.needs():
            raise InputError(f"There is nothing to predict with. {missing}")
        outputs = self.outputs(self.samples.inputs.to_learner(self.learner.inputs(x)))
        if self.data.task not in self.tasks or self.data.task == "points":
            return list(outputs.tolist())
        if self.data.task == "classes":
            return [self.data.labels[int(output)] for output in outputs]
        return list(self.samples.target.to_user(outputs).tolist())

    def after(self, edit: Edit) -> Self:
        """The lab that this one becomes. This one is left as it was, whether or not the edit is refused."""
        settings, data = self.settings, self.data
        if isinstance(edit, SetValues):
            settings = self.Settings.model_validate({**dict(settings), **edit.values})
        elif not isinstance(edit, Handle):
            if not self.tasks:
                raise InputError("This lab has no points to edit.")
            data = self.stage.edited(edit)
        lab = type(self)(settings, data, self.seed, self)
        if isinstance(edit, Handle):
            lab.learner.state = self.learner.state.model_copy(deep=True)
            lab.handle(edit)
            lab.learner.wake()
        else:
            lab.learner.resume(self.learner)
        return lab

    @classmethod
    def start(cls, source: str | Dataset | None = None, /, *, seed: int = 0, **values: Any) -> Self:
        """A lab at step 0, on a data set or a preset (by default the first), with some settings changed."""
        if isinstance(source, Dataset) or (source is None and not cls.presets):
            data, needed = NO_DATA if source is None else source, dict[str, Any]()
        else:
            preset = cls.preset(source)
            data, needed = preset.data(), dict(preset.settings)
        return cls(cls.validate({**needed, **values}), data, seed)

    @classmethod
    def preload(cls) -> None:
        """Loads what a later choice may need, such as a downloaded data set, so that the scheduler is not held up."""

    @classmethod
    def validate(cls, values: Mapping[str, Any]) -> Any:
        model = cls.settings_model()
        if unknown := values.keys() - model.model_fields.keys():
            known = ", ".join(controls_of(model))
            raise InputError(f"The {cls.id} lab has no parameter {min(unknown)!r}. It has: {known}.")
        return model.model_validate(values)

    @classmethod
    def settings_model(cls) -> type[Params]:
        return getattr(cls, "Settings")  # noqa: B009  (mypy bars generic attributes on the class)

    @classmethod
    def preset(cls, preset_id: str | None) -> Preset:
        for preset in cls.presets:
            if preset_id in (None, preset.id):
                return preset
        known = ", ".join(preset.id for preset in cls.presets) or "none"
        raise InputError(f"The {cls.id} lab has no preset {preset_id!r}. It has: {known}.")

    @classmethod
    def check(cls, data: Dataset) -> None:
        """Refuses data that this lab cannot learn from. A lab that wants bare points ignores any targets."""
        if not cls.tasks:
            if len(data):
                raise InputError(f"The {cls.id} lab reads no data.")
            return
        if data.task not in cls.tasks and "points" not in cls.tasks:
            wanted = "class labels" if cls.tasks[0] == "classes" else "numbers"
            raise InputError(f"The {cls.id} lab needs a target column of {wanted}.")
        if len(data.features) < cls.least_features:
            raise InputError(f"The {cls.id} lab needs at least {cls.least_features} features.")
        for count, most, what in (
            (len(data), cls.most_points, "points"),
            (len(data.features), cls.most_features, "features"),
            (len(data.labels) if data.task in cls.tasks else 0, cls.most_classes, "classes"),
        ):
            if count > most:
                raise InputError(f"That makes {count:,} {what}; the {cls.id} lab takes at most {most:,}.")


AnyLab = Lab[Any, Any]
