"""The labs from Python, for notebooks and scripts.

>>> lab = start("perceptron", "wide", step_size=0.5)
>>> _ = lab.learner.advance(1_000)
>>> lab.status.kind, lab.measure()["train_error"]
('converged', 0.0)
"""

from pathlib import Path
from typing import Any

from chalknet.data.dataset import Dataset, Recipe, Task
from chalknet.data.tables.choice import dataset_of
from chalknet.data.tables.guess import guess_choice
from chalknet.data.tables.source import Format
from chalknet.data.tables.table import read_table
from chalknet.engine.links import read_link
from chalknet.engine.scene import MOST_SCENE_BYTES, moment_of, read_scene
from chalknet.engine.timeline import Branch, Timeline
from chalknet.labs.catalog import find_lab
from chalknet.labs.lab import AnyLab

__all__ = ["Dataset", "load", "preset", "replay", "start", "table"]


def start(lab: str, data: str | Dataset | None = None, /, *, seed: int = 0, **settings: Any) -> AnyLab:
    """A lab at step 0, on your data or on one of its presets."""
    return find_lab(lab).start(data, seed=seed, **settings)


def preset(lab: str, name: str, size: int | None = None, noise: float | None = None, drift: float = 0.0) -> Dataset:
    """One of a lab's own data sets."""
    return find_lab(lab).preset(name).data(Recipe(preset=name, size=size, noise=noise, drift=drift))


def table(file: Path | str, task: Task = "classes") -> Dataset:
    """A CSV, text, xlsx or ods file, read as the page would read it. The last column is the target."""
    read = read_table(Path(file).read_bytes(), Format())
    return dataset_of(read, guess_choice(read, (task,)), (task,))


def load(scene: Path | str) -> AnyLab:
    """The lab as it was saved, in a scene file (a Path) or in a link (a string)."""
    return Timeline(_branch(scene)).lab


def replay(scene: Path | str) -> AnyLab:
    """Like `load`, but every step is taken again from the start."""
    branch = _branch(scene)
    run = Timeline(branch.rewound())
    run.seek(branch.now.state.step)
    return run.lab


def _branch(scene: Path | str) -> Branch:
    if isinstance(scene, Path):
        moment = moment_of(read_scene(scene.read_bytes()))
    else:
        moment = moment_of(read_link(scene.rpartition("#scene=")[2], MOST_SCENE_BYTES))
    return moment.branches[moment.focus]
