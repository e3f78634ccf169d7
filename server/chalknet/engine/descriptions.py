"""What a page needs to know about a lab and its data, besides the picture."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from chalknet.data.dataset import Recipe, Task, new_label
from chalknet.data.figures import COLOR_FEATURES
from chalknet.data.plane import Plane
from chalknet.data.samples import Samples
from chalknet.labs.catalog import chapter_of
from chalknet.labs.lab import AnyLab
from chalknet.labs.presets import Preset
from chalknet.labs.settings import Control, controls_of
from chalknet.labs.stage import Stage
from chalknet.picture import Panel, Points, bare

_POINTS_IN_A_THUMBNAIL = 220


@dataclass(frozen=True)
class LabEntry:
    id: str
    title: str
    chapter: str
    summary: str
    tasks: tuple[Task, ...]


@dataclass(frozen=True)
class PresetEntry:
    id: str
    title: str
    generated: bool
    thumbnail: Panel


@dataclass(frozen=True)
class ExperimentEntry:
    title: str
    question: str
    answer: str
    steps: int
    fails: bool


@dataclass(frozen=True, eq=False)
class LabDescription:
    entry: LabEntry
    unit: str
    event: str
    steps: int
    controls: list[Control]
    presets: list[PresetEntry]
    experiments: list[ExperimentEntry]


@dataclass(frozen=True)
class DataDescription:
    task: Task
    count: int
    features: tuple[str, ...]
    target: str
    recipe: Recipe | None
    edited: bool
    brushes: list[str]
    """What a click can add: a label for each class, or one blank for a plain point. Empty with no data."""
    spare_brush: str | None
    """The label of a further class, if the lab has room for one."""


@dataclass(frozen=True)
class Setup:
    seed: int
    values: dict[str, Any]
    data: DataDescription
    experiment: int | None


def lab_entry(lab: type[AnyLab]) -> LabEntry:
    return LabEntry(lab.id, lab.title, chapter_of(lab), lab.summary, lab.tasks)


@cache
def describe_lab(lab: type[AnyLab]) -> LabDescription:
    return LabDescription(
        lab_entry(lab),
        lab.unit,
        lab.event,
        lab.steps,
        list(controls_of(lab.settings_model()).values()),
        [PresetEntry(preset.id, preset.title, preset.size > 0, _thumbnail(preset)) for preset in lab.presets],
        [ExperimentEntry(e.title, e.question, e.answer, e.steps, e.fails) for e in lab.experiments],
    )


def describe_setup(lab: AnyLab, experiment: int | None) -> Setup:
    data = lab.data
    classes = data.task == "classes" and lab.colors_classes
    spare = classes and "classes" in lab.tasks and len(data.labels) < lab.most_classes
    plain = ["low", "high"] if data.task == "values" and not lab.stage.plane.plots_target else [""]
    brushes = (list(data.labels) if classes else plain) if lab.tasks else []
    description = DataDescription(
        data.task, len(data), data.features, data.target, data.recipe, data.edited, brushes,
        new_label(data.labels) if spare else None,
    )  # fmt: skip
    return Setup(lab.seed, dict(lab.settings), description, experiment)


def _thumbnail(preset: Preset) -> Panel:
    data = preset.data()
    few = data.erasing(np.random.default_rng(0).permutation(data.ids)[_POINTS_IN_A_THUMBNAIL:].tolist())
    plane = Plane.of(data)
    size = 1.9 if len(few) <= 60 else 1.1
    drawn = Stage(Samples(few, rescale=False, holdout=0), plane).points(size=size)
    colors = 255 * few.x.clip(0, 1) if data.features == tuple(COLOR_FEATURES) else None
    marks = [
        Points(mark.xy, classes=mark.classes, values=mark.values, colors=colors, role=mark.role, size=size)
        for mark in drawn
        if isinstance(mark, Points)
    ]
    return Panel(preset.id, "", bare(*plane.x_range), bare(*plane.y_range), marks, equal=plane.same_units)
