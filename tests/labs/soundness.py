import dataclasses
import re

import numpy as np

from chalknet.engine.screen import draw_run


def state_of(lab):
    return lab.learner.state.model_dump_json()


def assert_finite(part, path="picture"):
    if dataclasses.is_dataclass(part):
        for name, value in vars(part).items():
            assert_finite(value, f"{path}.{name}")
    elif isinstance(part, list | tuple):
        for index, item in enumerate(part):
            assert_finite(item, f"{path}[{index}]")
    elif isinstance(part, str):
        assert not re.search(r"\b(nan|inf)\b", part, re.IGNORECASE), f"{path} says {part}"
    elif isinstance(part, float | np.ndarray | np.floating):
        assert np.isfinite(part).all(), f"{path} is not finite"


def assert_sound(run):
    """The run draws a finite picture on usable axes, reports finite numbers, and could be saved."""
    picture = draw_run(run)
    assert_finite(picture)
    assert_finite(list(run.metrics().values()), "metrics")
    assert_finite([np.asarray(value, dtype=float) for value in run.lab.report().values()], "report")
    assert_finite(run.lab.status)
    assert run.lab.status.message.endswith(".")
    assert any(panel.place == "stage" for panel in picture.panels)
    assert len({panel.id for panel in picture.panels}) == len(picture.panels)
    for axis in (axis for panel in picture.panels for axis in (panel.x, panel.y, panel.z) if axis):
        assert (0 if axis.log else -np.inf) < axis.low < axis.high, axis
    learner = run.lab.learner
    assert learner.indices_fit(type(learner.state).model_validate_json(state_of(run.lab)))
    return picture
