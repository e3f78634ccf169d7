"""The panel in which a linear unit's weights are a point, and its error is a bowl of ellipses."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data.samples import Samples
from chalknet.learners.error_surface import ErrorSurface
from chalknet.picture import AnyMark, Axis, Panel, ellipses

_FARTHEST = 1e4
"""In widths of the panel. Whatever lies beyond is pulled in along its line of sight."""


class WeightPlane:
    def __init__(self, surface: ErrorSurface, samples: Samples) -> None:
        self.surface, self.samples = surface, samples
        target = surface.plane @ surface.optimum
        # The frame moves in jumps, so that it holds still while a point is dragged a little.
        self.reach = 1.25 ** math.ceil(math.log(max(0.8 * float(np.linalg.norm(target)), 1e-12), 1.25))
        self.reach = self.reach if target.any() else 1.0
        self.center = np.round(2.8 * target / self.reach) * self.reach / 4

    def project(self, weights: ArrayLike) -> Floats:
        offsets = np.asarray(weights) @ self.surface.plane.T - self.center
        distance = np.abs(offsets).max(axis=-1, keepdims=True) / (_FARTHEST * self.reach)
        return self.center + offsets / np.maximum(distance, 1)

    def moved(self, weights: Floats, x: float, y: float) -> Floats:
        """`weights`, slid within the plane to the place (x, y), or as near as the panel's surroundings allow."""
        place = np.clip([x, y], self.center - 10 * self.reach, self.center + 10 * self.reach)
        return weights + (place - self.surface.plane @ weights) @ self.surface.plane

    @cached_property
    def half_axes(self) -> Floats:
        """Of the ellipse on which (w − w*)ᵀR(w − w*) = λmax. A flat direction makes it a long trough."""
        surface = self.surface
        values, vectors = np.linalg.eigh(surface.plane @ surface.correlation @ surface.plane.T / surface.steepest)
        return vectors.T / np.sqrt(np.maximum(values, 1e-4))[:, None]

    def contours(self, optimum: Floats) -> AnyMark:
        radii = self.reach * np.arange(1, 9)[:, None, None] * 0.15
        return ellipses(self.project(optimum), radii * self.half_axes, role="before", width=1, opacity=0.6)

    def panel(self, marks: Sequence[AnyMark], note: str = "", **layout: Any) -> Panel:
        count, features = len(self.surface.modes), len(self.samples.data.features)
        if count > 2:
            names = ("w along the steepest mode", "w along the gentlest mode")
            note = f"{note} Showing 2 of the {count} directions.".strip()
        elif features == 2:
            names = ("weight w₁", "weight w₂")
        else:
            names = ("slope w", "bias b" if count == 2 else "")
        x, y = (
            Axis(name, middle - self.reach, middle + self.reach, ticks=None if name else ())
            for name, middle in zip(names, self.center.tolist(), strict=True)
        )
        title = "Weights, standardized" if self.samples.note else "Weights"
        return Panel("weights", title, x, y, marks, place="stage", equal=True, note=note, **layout)
