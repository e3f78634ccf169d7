"""What a lab is told when it is asked to draw."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalknet.arrays import Floats
from chalknet.picture import AnyMark, Axis, Lines, Panel, Role, decades, round_up

Window = tuple[float, float, float, float]
"""Left, right, bottom, top."""


@dataclass(frozen=True)
class View:
    step: int
    metrics: Mapping[str, float]
    """The latest `Lab.measure`. If that is costly, it may be some steps old while the run plays."""
    curve: Callable[[str], Floats]
    """Rows of (step, value) of one metric, up to this step."""
    window: Window | None = None
    """The part of the stage that is on screen."""
    phase: float = 1.0
    """How far an animated lab is through showing the last step, from 0 to 1."""
    detail: float = 1.0
    """1 on a large screen; less on a phone or under load, when fields should be coarser."""

    def curves(
        self,
        title: str,
        y_name: str,
        series: Mapping[str, tuple[str, Role]],
        *,
        unit: str = "steps",
        log: bool = False,
        top: float | None = None,
        marks: tuple[AnyMark, ...] = (),
        id: str = "curves",
        **layout: Any,
    ) -> Panel:
        """Metrics against steps. `series` gives each metric's legend and role; `marks` go underneath."""
        recorded = {name: curve for name in series if len(curve := self.curve(name))}
        values = np.concatenate([curve[:, 1] for curve in recorded.values()] or [np.zeros(1)])
        lines = [Lines(curve, legend=series[name][0], role=series[name][1]) for name, curve in recorded.items()]
        bottom = -round_up(-values.min()) if values.min() < 0 else 0.0
        y = decades(y_name, values) if log else Axis(y_name, bottom, top or round_up(values.max()))
        x = Axis(unit, 0, round_up(max(self.step, 10)), whole=True)
        return Panel(id, title, x, y, [*marks, *lines], **layout)
