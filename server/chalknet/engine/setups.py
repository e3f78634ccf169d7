"""The lab that results when data, lab or experiment is swapped, with the right settings carried over."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from chalknet.data.dataset import Dataset
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.labs.lab import AnyLab
from chalknet.labs.presets import Experiment

_TIED_TO_THE_DATA = ("across", "up")
_SHARED_BY_COMPARED_RUNS = ("holdout", "scale", "across", "up", "order")


def restarted(lab: AnyLab, values: Mapping[str, Any] | None = None, seed: int | None = None) -> AnyLab:
    settings = lab.validate({**dict(lab.settings), **(values or {})})
    return type(lab)(settings, lab.data, lab.seed if seed is None else seed)


def with_data(lab: AnyLab, data: Dataset) -> AnyLab:
    """Keeps the user's settings, except those that only the old data needed."""
    old, new = _preset_settings(lab, lab.data), _preset_settings(lab, data)
    if lab.data.recipe and data.recipe and lab.data.recipe.preset == data.recipe.preset:
        old = new = {}
    kept = {name: value for name, value in lab.settings if name not in old and name not in _TIED_TO_THE_DATA}
    return type(lab)(lab.validate({**kept, **new}), data, lab.seed)


def beside(lab: AnyLab, other: type[AnyLab]) -> AnyLab:
    """`other` on the same data, split, seed and sample order as `lab`."""
    if other is type(lab):
        return restarted(lab)
    if not (other.tasks and lab.tasks):
        raise InputError(f"{other.title} and {lab.title} do not learn from the same kind of data.")
    return other(other.validate(shared_values(lab, other)), lab.data, lab.seed)


def shared_values(lab: AnyLab, other: type[AnyLab]) -> dict[str, Any]:
    fields = other.settings_model().model_fields
    return {name: value for name, value in lab.settings if name in _SHARED_BY_COMPARED_RUNS and name in fields}


def moved_to(lab: AnyLab, other: type[AnyLab]) -> AnyLab:
    """A lab opens on the data that makes its point, unless the user has brought or drawn their own."""
    if lab.tasks and other.tasks and len(lab.data) and (lab.data.edited or lab.data.recipe is None):
        try:
            return other.start(lab.data, seed=lab.seed)
        except InputError:
            pass
    return other.start()


def for_experiment(lab_type: type[AnyLab], experiment: Experiment) -> AnyLab:
    lab = lab_type.start(experiment.preset, seed=experiment.seed, **experiment.settings)
    for edit in experiment.edits:
        lab = lab.after(edit)
    return lab


def as_arranged(lab: AnyLab, experiment: Experiment) -> AnyLab:
    """With the weights or centers put back where the experiment placed them, as far as they still exist."""
    with suppress(InputError):
        for edit in experiment.edits:
            lab = lab.after(edit) if isinstance(edit, Handle) else lab
    return lab


def _preset_settings(lab: AnyLab, data: Dataset) -> Mapping[str, Any]:
    named = data.recipe.preset if data.recipe else None
    return next((preset.settings for preset in lab.presets if preset.id == named), {})
