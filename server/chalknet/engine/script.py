"""Writes a short Python script that reproduces a run, step for step."""

from typing import Any

import numpy as np

from chalknet.data.dataset import Dataset
from chalknet.engine.links import pack
from chalknet.engine.scene import save_scene
from chalknet.engine.timeline import Branch
from chalknet.engine.undo import Moment
from chalknet.labs.lab import NO_DATA, AnyLab
from chalknet.labs.settings import controls_of

_MOST_EDITS_WRITTEN_OUT = 60
_MOST_CELLS_WRITTEN_OUT = 1_200
_ENDING = ["", "print(lab.step, lab.status.message)", "print(lab.measure())", "print(lab.report())", ""]


def script_of(branch: Branch) -> str:
    """Written out in full where that stays readable. Otherwise the scene is packed into it, and replayed."""
    origin = branch.checkpoints[0]
    lab = branch.lab_type(origin.settings, origin.data, branch.seed)
    lab.learner.state = origin.state
    edits = branch.edits[: branch.now.applied]
    source = _source(lab, edited=bool(edits)) if len(edits) <= _MOST_EDITS_WRITTEN_OUT else None
    heading = f'"""Reproduces a run of chalknet\'s {lab.id} lab to step {branch.now.state.step}."""'
    if source is None:
        packed = pack(save_scene(Moment((branch,)), None).model_dump_json().encode())
        body = ["from chalknet import notebook", "", f'SCENE = "{packed}"', "lab = notebook.replay(SCENE)"]
        return "\n".join([heading, "", *body, *_ENDING])
    setup, arguments, given = source
    changed = {
        name: value
        for name, control in controls_of(lab.settings_model()).items()
        if (value := getattr(lab.settings, name)) != given.get(name, control.default) and control.effect != "view"
    }
    arguments += [f"{name}={value!r}" for name, value in {"seed": branch.seed, **changed}.items()]
    lines = [heading, "", "from chalknet import notebook"]
    if edits:
        lines.append(f"from chalknet.labs.edits import {', '.join(sorted({type(e).__name__ for _, e in edits}))}")
    lines += ["", *setup, f"lab = notebook.start({lab.id!r}, {', '.join(arguments)})"]
    reached = 0
    for step, edit in [*edits, (branch.now.state.step, None)]:
        if step > reached:
            lines.append(f"lab.learner.advance({step - reached})")
        if edit is not None:
            fields = ", ".join(f"{name}={value!r}" for name, value in edit if name != "type")
            lines.append(f"lab = lab.after({type(edit).__name__}({fields}))")
        reached = step
    return "\n".join([*lines, *_ENDING])


def _source(lab: AnyLab, *, edited: bool) -> tuple[list[str], list[str], dict[str, Any]] | None:
    """Lines that make the data, the arguments that pass it, and the settings that come with it."""
    data, recipe = lab.data, lab.data.recipe
    if not lab.tasks:
        return ([], [], {}) if _learns_alike(lab, NO_DATA, edited) else None
    preset = next((preset for preset in lab.presets if recipe and preset.id == recipe.preset), None)
    if preset and _learns_alike(lab, preset.data(), edited):
        return [], [repr(preset.id)], dict(preset.settings)
    if preset and recipe and _learns_alike(lab, preset.data(recipe), edited):
        line = f"data = notebook.preset({lab.id!r}, {preset.id!r}, {recipe.size}, {recipe.noise}, {recipe.drift})"
        return [line], ["data"], {}
    if not 0 < data.x.size <= _MOST_CELLS_WRITTEN_OUT:
        return None
    targets = None if data.task == "points" else data.d.tolist()
    box = list(zip(data.spread.low.tolist(), data.spread.high.tolist(), strict=True))
    for options in ({"labels": data.labels}, {"labels": data.labels, "box": box}):
        if _learns_alike(lab, Dataset.of(data.x, targets, **options), edited):
            named = ", ".join(f"{name}={value!r}" for name, value in options.items())
            return (
                [f"x = {data.x.tolist()}", f"d = {targets}", f"data = notebook.Dataset.of(x, d, {named})"],
                ["data"],
                {},
            )
    return None


def _learns_alike(lab: AnyLab, data: Dataset, edited: bool) -> bool:
    """Edits name points by id and place them by the stage's plane, so then those must agree too."""
    twin = type(lab)(lab.settings, data, lab.seed)

    def parts(each: AnyLab) -> list[Any]:
        samples, plane, spread = each.samples, each.stage.plane, each.data.spread
        learned = [samples.x, samples.d, samples.test_x, spread.low, spread.high]
        placed = [each.data.ids, each.data.next_id, plane.origin, plane.backward, spread.mean[-1]]
        return [*learned, *(placed if edited else []), each.learner.state.model_dump_json()]

    return all(np.array_equal(ours, theirs) for ours, theirs in zip(parts(lab), parts(twin), strict=True))
