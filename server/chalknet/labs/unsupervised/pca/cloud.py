"""The stage of the PCA lab: arrows settling on the data's ellipse, flat or in 3-D."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.labs.stage import Stage
from chalknet.learners.pca import PCA, TRAIL_STEPS, TRAIL_UNITS
from chalknet.picture import AnyMark, Arrows, Axis, Lines, Panel, Points, Role, ellipses, figure, segments
from chalknet.picture.subscripts import numbered

UNIT_ROLES: tuple[Role, ...] = ("ink", "class0", "class4")
MOST_RESIDUALS = 200


class Cloud:
    """Unit j's arrow is drawn 2√λⱼ times its length, so that ‖w‖ = 1 on q(j) just touches the ellipse."""

    def __init__(self, learner: PCA, stage: Stage, *, solid: bool) -> None:
        self.learner, self.stage, self.solid = learner, stage, solid

    @cached_property
    def reach(self) -> Floats:
        deviations = np.sqrt(self.learner.spectrum.variances[:TRAIL_UNITS])
        # A direction with no spread still needs an arrow that can be seen.
        return 2 * np.where(deviations > 1e-7 * deviations[0], deviations, 0.1 * deviations[0])

    @cached_property
    def middle(self) -> Floats:
        return self.place(np.zeros(len(self.learner.mean)))

    @cached_property
    def some_points(self) -> Floats:
        x = self.learner.x
        return x[:: -(-len(x) // MOST_RESIDUALS)] - self.learner.mean

    def place(self, offsets: ArrayLike) -> Floats:
        """Where offsets from the mean are drawn."""
        x = self.learner.mean + np.asarray(offsets)
        return self.stage.samples.inputs.to_user(x) if self.solid else self.stage.project(x)

    def offset(self, x: float, y: float) -> Floats:
        """The offset from the mean that a place on the flat stage stands for."""
        return self.stage.lift([x, y]) - self.stage.lift(self.stage.project(self.learner.mean))

    def panel(self, marks: list[AnyMark], note: str) -> Panel:
        if not self.solid:
            return self.stage.panel(marks, note=note)
        data = self.stage.data
        x, y, z = map(Axis, data.features, data.spread.low.tolist(), data.spread.high.tolist())
        note = " ".join(filter(None, ["Drag to turn the view.", note, self.stage.samples.note, data.note]))
        return Panel("solid", "", x, y, marks, z=z, place="stage", equal=not data.spread.rescale_features, note=note)

    def points(self) -> list[AnyMark]:
        if self.solid:
            return [Points(self.stage.data.x[:: len(self.stage.data) // 2_000 + 1], role="class1", size=3, opacity=0.7)]
        return self._flat_points

    @cached_property
    def _flat_points(self) -> list[AnyMark]:
        return self.stage.points(opacity=0.75, size=float(np.clip(20 / len(self.learner.x) ** 0.33, 2, 6)))

    @cached_property
    def ellipse(self) -> list[AnyMark]:
        spectrum, shown = self.learner.spectrum, 3 if self.solid else 2
        half_axes = self.place(2 * np.sqrt(spectrum.variances)[:, None] * spectrum.axes) - self.middle
        if self.solid:
            rims = half_axes[[[0, 1], [0, 2], [1, 2]]]
        else:
            # The shadow that the whole ellipsoid casts on the stage.
            values, vectors = np.linalg.eigh(half_axes.T @ half_axes)
            rims = (vectors * np.sqrt(np.maximum(values, 0))).T
        ends = half_axes[:shown]
        return [
            ellipses(self.middle, rims, role="theory", fill=0.05, legend="eigenvectors and 2σ ellipse"),
            segments(self.middle - ends, self.middle + ends, role="theory", dashed=True, width=1.5),
        ]

    def residuals(self, directions: Floats) -> list[AnyMark]:
        x = self.some_points
        feet = x @ directions.T @ directions
        marks: list[AnyMark] = [segments(self.place(x), self.place(feet), role="before", width=1, opacity=0.55)]
        spans = 1.4 * self.reach[: len(directions), None] * directions[:TRAIL_UNITS]
        if len(directions) == 1:
            marks.append(segments(self.place(-spans), self.place(spans), role="before", width=1.5, legend="residuals"))
        elif self.solid:
            corners = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) @ spans
            marks.append(Lines(self.place(corners), role="before", closed=True, fill=0.1, width=1, legend="residuals"))
        return marks

    def handed_on(self) -> list[AnyMark]:
        """The points as GHA's second unit gets them: flattened once the first unit has found its axis."""
        x, w = self.some_points, self.learner.state.weights[0]
        left = self._within_sight(x - np.outer(x @ w, w))
        return [Points(self.place(left), role=UNIT_ROLES[1], size=2.2, opacity=0.6, legend="x − y₁w₁, left for unit 2")]

    def sample(self) -> list[AnyMark]:
        state = self.learner.state
        if state.sample < 0:
            return []
        x = self.learner.x[state.sample] - self.learner.mean
        rebuilt = self._within_sight(state.outputs[0] * state.trail[(state.step - 1) % TRAIL_STEPS, 0])
        return [
            segments(self.place(rebuilt), self.place(x), role="update", dashed=True),
            Points(self.place([rebuilt]), role="update", size=4),
            Points(self.place([x]), role="update", shape="ring", size=12),
        ]

    def arrows(self) -> list[AnyMark]:
        state = self.learner.state
        recent = state.trail[np.arange(state.step - state.trailed, state.step) % TRAIL_STEPS]
        marks: list[AnyMark] = []
        for unit, (w, role) in enumerate(zip(state.weights, UNIT_ROLES, strict=False)):
            path = self.place(self._within_sight(self.reach[unit] * np.vstack([recent[:, unit], w])))
            length, name = float(np.linalg.norm(w)), numbered("w", unit)
            label = f"‖{name}‖ = {figure(length)}" if length > 1.5 and self.learner.params.method != "apex" else name
            handle = "" if self.solid else "weights"
            marks.append(Lines(path, role=role, width=1.5, opacity=0.4))
            marks.append(
                Arrows([self.middle], path[-1:], role=role, width=4.5, labels=[label], drag=handle, keys=[unit])
            )
            if state.sample >= 0:
                marks.append(Lines(path[-2:], role="update", width=4))
            if unit and self.learner.params.method == "apex":
                inhibited = self.place(self._within_sight(self.reach[unit] * self.learner.filters[unit]))
                legend = "lateral pull" if unit == 1 else ""
                marks.append(Arrows(path[-1:], [inhibited], role="alert", width=2.5, legend=legend))
        return marks

    def rival(self, direction: Floats) -> list[AnyMark]:
        ends = self.place(np.outer([-0.9, 0.9], self.reach[0] * direction))
        return [
            Lines(ends, role="class3", width=2, dashed=True),
            Points(ends[1:], role="class3", shape="diamond", size=9, labels=["your axis"], drag="axis"),
        ]

    def _within_sight(self, offsets: Floats) -> Floats:
        """Exploding weights are drawn no longer than this, in their true direction."""
        lengths = np.linalg.norm(offsets, axis=-1, keepdims=True)
        return offsets / np.maximum(lengths / (1.25 * self.reach[0]), 1)
