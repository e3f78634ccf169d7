"""The widest margin, by ruler and compass: two hulls, the shortest bridge between them, and its bisector."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data import bundled, generators
from chalknet.data.dataset import SIGN_LABELS, Dataset
from chalknet.labs.edits import Coordinate, Edit, ErasePoints, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.margins.reports import by_machine, error_rates
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.bridge import Bridge
from chalknet.learners.params import option
from chalknet.picture import (
    AnyMark,
    Axis,
    Card,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    Role,
    Rule,
    class_role,
    figure,
    round_up,
    segments,
    tex,
    tex_vector,
    tint,
)
from chalknet.picture.motion import eased

OWN_LINE = "line"
YOURS: Role = "class3"
SPAN = tint("update", r"\mathbf u - \mathbf v")
RULE = rf"\mathbf w = 2\,({SPAN})\,/\,\|{SPAN}\|^2"
_MOST_RINGED = 200


class Settings(DataSettings):
    show_own: bool = option(True, "Your line", "Drag its two handles, and try to beat the bisector.", effect="view")
    show_hulls: bool = option(True, "Hulls", "The shape of a rubber band round each class.", effect="view")
    line: tuple[Coordinate, ...] = option(
        (), "Your line's handles", "Two places on the stage, as x, y, x, y.", effect="view", hidden=True
    )


def _slanted(random: np.random.Generator, size: int, noise: float) -> Dataset:
    """Long clouds side by side, so that the line between their means is far from the shortest bridge."""
    positive = np.arange(size) % 2
    disc = generators.on_circle(random.uniform(0, 2 * np.pi, size), random.uniform(size=size) ** 0.4)
    x = disc * [1.05, 0.5] + np.outer(2 * positive - 1, [0.6, 0.72])
    x = generators.jitter(random, x @ [[0.94, -0.34], [0.34, 0.94]], noise)
    return Dataset.of(x, positive, labels=SIGN_LABELS, box=[(-2, 2), (-1.5, 1.5)])


def _hull(xy: Floats) -> Floats:
    """Corners in order. Qhull's joggle copes with points that lie on one line."""
    if len(xy) < 4:
        return xy
    return xy[scipy.spatial.ConvexHull((xy - xy[0]) / np.ptp(xy, axis=0).clip(1e-300), qhull_options="QJ").vertices]


def _unmoved_by_erasing(lab: "MarginLab") -> bool:
    whole = MarginLab.start()
    whole.learner.advance(lab.steps)
    return len(lab.data) == 3 and np.allclose(lab.learner.ends, whole.learner.ends)


class MarginLab(Lab[Settings, Bridge]):
    id = "margin"
    title = "The widest margin"
    summary = (
        "Many lines part two classes; one keeps farthest from both. Wrap each class in its convex hull, find the "
        "shortest bridge between the hulls, and cut it in half."
    )
    position = 1
    Settings = Settings
    tasks = ("classes",)
    most_points = 20_000
    most_features = 100
    unit = "step"
    event = ""
    speed = 0.8
    score = "train_error"
    animated = True
    scale_free = True
    settles = True
    presets = (
        Preset("slanted", "Side by side", _slanted, size=24),
        Preset("clouds", "Two clouds", generators.blobs(2), size=40, noise=0.3),
        Preset("narrow", "Narrow gap", generators.separated(0.1), size=30),
        Preset("overlap", "Overlap", generators.blobs(2), size=40, noise=0.75),
        Preset("three", "Three classes", generators.blobs(3), size=36, noise=0.25, settings={"show_own": False}),
        Preset.fixed("wine", "Wine", bundled.wine, show_own=False),
        Preset("empty", "Empty", generators.empty_classes),
    )
    experiments = (
        Experiment(
            title="Beat the bisector",
            question="Drag your line until its empty band is as wide as you can make it. Will the bisector's be wider?",
            answer="Yes, or as wide. The bridge crosses every band, so no band is wider than the bridge is long.",
            choices=("Yes, or as wide", "No, a careful hand can beat it"),
            correct=0,
            steps=20,
            check=lambda lab: 0 < lab.own_margin < lab.measure()["margin"],
        ),
        Experiment(
            title="Erase all but three",
            question="Of the 24 points, only the three that touched the margin are left. Where will the boundary go?",
            answer="Exactly where it was. Those three are the support vectors, and no other point has any say.",
            choices=("Toward the lone point", "Toward the other two", "Exactly where it was"),
            correct=2,
            edits=(ErasePoints(ids=[row for row in range(24) if row not in (2, 18, 23)]),),
            steps=20,
            check=_unmoved_by_erasing,
        ),
        Experiment(
            title="Overlapping hulls",
            question="These classes mingle. How short will the bridge get?",
            answer="It vanishes: one spot lies in both hulls, so no line parts them. That calls for a soft margin.",
            choices=("As short as the closest pair of points", "It vanishes", "It never settles"),
            correct=1,
            preset="overlap",
            steps=20,
            fails=True,
            check=lambda lab: lab.status.kind == "converged" and lab.measure()["margin"] == 0,
        ),
    )

    def build(self) -> Bridge:
        return Bridge(self.settings, self.samples.x, self.samples.d, self.seed)

    @property
    def unit_shown(self) -> int:
        """With a bridge for each class, the card and your line are about the shortest that is left."""
        return int(np.where(self.learner.overlapping, np.inf, self.learner.lengths).argmin())

    def measure(self) -> dict[str, float]:
        learner, samples = self.learner, self.samples
        if learner.needs():
            return {}
        unit, metrics = self.unit_shown, dict[str, float]()
        if learner.state.built not in ("nothing", "hulls"):
            metrics["bridge"] = 0.0 if learner.overlapping[unit] else float(learner.lengths[unit])
            metrics["margin"] = self._band(learner.solution[0][unit]) if metrics["bridge"] else 0.0
        return metrics | error_rates(learner, samples)

    def report(self) -> Mapping[str, ArrayLike]:
        weights, bias = self.samples.inputs.linear_to_user(*self.learner.solution)
        found = {"weights": weights, "bias": bias, "bridge": self.samples.inputs.to_user(self.learner.ends)}
        return by_machine(found)

    def translate(self, edit: Handle) -> Edit:
        if edit.name != OWN_LINE or edit.key > 1:
            return edit
        grips = self._grips
        grips[edit.key] = edit.x, edit.y
        return SetValues(values={"line": tuple(grips.ravel().tolist())})

    def _band(self, weights: Floats) -> float:
        """The width of the empty band between the classes, across `weights`."""
        along, positive = self.learner.x @ weights, self.learner.signs[:, self.unit_shown] > 0
        return max(float(along[positive].min() - along[~positive].max()), 0.0) / (float(np.linalg.norm(weights)) or 1)

    @property
    def _grips(self) -> Floats:
        if len(self.settings.line) == 4:
            return np.reshape(self.settings.line, (2, 2)).astype(float)
        (left, right), (bottom, top) = self.stage.plane.x_range, self.stage.plane.y_range
        return np.array([left, bottom]) + np.array([[0.08, 0.63], [0.92, 0.37]]) * [right - left, top - bottom]

    def _own_line(self) -> tuple[Floats, float, Floats]:
        """Its unit normal and bias in the learner's space, and how far each point is on its right side."""
        first, second = self._grips
        normal = np.array([first[1] - second[1], second[0] - first[0]])
        zero = self.stage.project(np.zeros(self.learner.x.shape[1]))
        weights = self.stage.plane.forward @ normal * self.samples.inputs.size
        length = float(np.linalg.norm(weights)) or 1.0
        weights, bias = weights / length, float((zero - first) @ normal) / length
        distances = (self.learner.x @ weights + bias) * self.learner.signs[:, self.unit_shown]
        return weights, bias, distances if np.mean(distances > 0) >= 0.5 else -distances

    @property
    def own_margin(self) -> float:
        return max(2 * float(self._own_line()[2].min()), 0.0)

    def draw(self, view: View) -> Picture:
        if self.learner.needs():
            return Picture([self.stage.panel(self.stage.points())], Card(self.status.message, [RULE]))
        ease = eased(view.phase, end=0.7)
        under, over = self._own_marks() if self.settings.show_own else ([], [])
        marks = [*self._bisectors(view, ease), *self._hulls(ease), *under, *self.stage.points(), *self._bridges(ease)]
        shadow = "In more dimensions, hulls that overlap here may still be apart." * (len(self.data.features) > 2)
        panels = [self.stage.panel([*marks, *over], note=shadow), self._closing(view)]
        return Picture(panels, self._card(), self._readouts(view))

    @cached_property
    def _outlines(self) -> dict[int, Floats]:
        xy = self.stage.place(slice(None))
        return {int(label): _hull(xy[self.samples.d == label]) for label in self.learner.classes}

    def _hulls(self, ease: float) -> list[AnyMark]:
        built = self.learner.state.built
        if built == "nothing" or not self.settings.show_hulls:
            return []
        marks: list[AnyMark] = []
        for label, outline in self._outlines.items():
            if built == "hulls" and ease < 1:
                # The band is wrapped round, corner by corner.
                loop = np.vstack([outline, outline[:1]])
                reached = np.minimum(np.arange(len(loop)), ease * len(outline))
                xy = np.column_stack([np.interp(reached, np.arange(len(loop)), side) for side in loop.T])
                marks.append(Lines(xy, role=class_role(label)))
            else:
                marks.append(Lines(outline, closed=True, fill=0.18, role=class_role(label)))
        if len(self._outlines) > 2:
            shown = self.learner.classes[self.unit_shown]
            rest = _hull(np.vstack([outline for label, outline in self._outlines.items() if label != shown]))
            marks.insert(0, Lines(rest, closed=True, fill=0.08, width=1, role="before", legend="hull of the rest"))
        return marks

    def _bisectors(self, view: View, ease: float) -> list[AnyMark]:
        learner, stage, built = self.learner, self.stage, self.learner.state.built
        classes, marks = learner.classes.astype(int).tolist(), list[AnyMark]()
        for unit in np.flatnonzero(~learner.overlapping).tolist():
            weights, bias = (part[unit] for part in learner.solution)
            if built == "bisector":
                role = "theory" if len(classes) == 2 else class_role(classes[unit])
                sides = (class_role(classes[0]), class_role(classes[1])) if len(classes) == 2 else None
                marks.append(stage.boundary(weights, bias, role=role, sides=sides, width=3.5, opacity=ease))
            if built in ("shortest", "bisector") and (unit == self.unit_shown or len(classes) == 2):
                marks += [
                    stage.boundary(weights, bias + side, role="theory", dashed=True, width=1.5) for side in (-1, 1)
                ]
            elif built == "shorter" and unit == self.unit_shown:
                old = learner.state.before[unit]
                span = old[0] - old[1]
                marks += [
                    stage.boundary(span, -span @ point, role="before", dashed=True, width=1.5)
                    for point in learner.foremost(unit, old)
                ]
        return marks

    def _bridges(self, ease: float) -> list[AnyMark]:
        learner, state, unit = self.learner, self.learner.state, self.unit_shown
        if state.built in ("nothing", "hulls"):
            return []
        old, new = self.stage.project(state.before), self.stage.project(learner.ends)
        now = old + ease * (new - old)
        if state.built == "bridge":
            now[:, 0] = now[:, 1] + ease * (now[:, 0] - now[:, 1])
        marks: list[AnyMark] = []
        if state.built == "shorter":
            foremost = self.stage.project(learner.foremost(unit, state.before[unit]))
            marks += [
                Lines(old[unit], role="before", legend="before"),
                Points(foremost, shape="ring", size=14, role="update"),
            ]
        elif state.built != "bridge" and not learner.overlapping[unit]:
            reach = learner.signs[:, unit] * learner.scores(learner.x)[:, unit]
            supports = self.stage.place(np.flatnonzero(reach < 1 + 1e-7)[:_MOST_RINGED])
            marks.append(Points(supports, shape="ring", size=14, legend="support vector"))
        for index, (ends, met) in enumerate(zip(now, learner.overlapping, strict=True)):
            if met and ease == 1:
                marks.append(Points(ends[:1], shape="cross", size=10, role="alert", labels=["in both hulls"]))
            elif index == unit:
                marks.append(segments(*ends, role="update", width=4.5))
                marks.append(Points(ends, shape="dot", size=4.5, role="update", labels=["u", "v"]))
        return marks

    def _own_marks(self) -> tuple[list[AnyMark], list[AnyMark]]:
        """What goes under the points, and what goes over them."""
        weights, bias, distances = self._own_line()
        under: list[AnyMark] = [self.stage.boundary(weights, bias, role=YOURS, width=2, legend="your line")]
        if distances.min() > 0:
            under += [
                self.stage.boundary(weights, bias + side * distances.min(), role=YOURS, width=1, opacity=0.6)
                for side in (-1, 1)
            ]
        wrong = self.stage.place(np.flatnonzero(distances < 0)[:_MOST_RINGED])
        grips = Points(self._grips, shape="diamond", size=9, role=YOURS, drag=OWN_LINE, tips=["Drag your line"] * 2)
        return under, [Points(wrong, shape="ring", size=11, role="alert", opacity=0.6), grips]

    def _closing(self, view: View) -> Panel:
        bridge, band = view.curve("bridge"), view.curve("margin")
        marks: list[AnyMark] = [
            Lines(bridge, role="update", width=2.5, legend="bridge"),
            Points(bridge[-30:], shape="dot", size=3.5, role="update"),
            Lines(band, role="theory", legend="empty band across it"),
        ]
        if self.settings.show_own:
            marks.append(Rule("y", self.own_margin, role=YOURS, label="yours"))
        means = self.learner.start().before[self.unit_shown]
        y = Axis("width", 0, 1.1 * max(float(np.linalg.norm(means[0] - means[1])), 1e-20))
        x = Axis("steps", 0, round_up(max(view.step, 10)), whole=True)
        return Panel("closing", "Closing in", x, y, marks, note="No band is wider than any bridge is long.")

    def _card(self) -> Card:
        learner, built, unit = self.learner, self.learner.state.built, self.unit_shown
        old, length = learner.state.before[unit], float(learner.lengths[unit])
        measured = rf"\|{SPAN}\| = {tex(length)}"
        if built == "nothing":
            return Card(
                "Drag your line by its diamonds to part the classes as widely as you can. Then press Play.", [RULE]
            )
        if built == "hulls":
            blends = r"\{\textstyle\sum_i \lambda_i \mathbf x_i : \lambda_i \ge 0,\ \sum_i \lambda_i = 1\}"
            return Card("A line parts the classes only if it parts their convex hulls.", [blends])
        if learner.overlapping[unit]:
            return Card("The bridge has shrunk to a spot that lies in both hulls.", [rf"\|{SPAN}\| = 0"])
        if built == "bridge":
            return Card("A first bridge joins the two class means.", [measured])
        if built == "shorter":
            was = tint("before", tex(float(np.linalg.norm(old[0] - old[1]))))
            sentence = "The ringed points reached farthest along the old bridge, so its ends move toward them."
            return Card(sentence, [rf"\|{SPAN}\|: {was} \to {tex(length)}"])
        if built == "shortest":
            return Card("No point reaches past the ends of this bridge, so none is shorter.", [measured])
        weights, bias = (part[unit] for part in learner.solution)
        lines = [RULE, rf"= {tex_vector(weights)}, \quad b = {tex(bias)}", rf"2/\|\mathbf w\| = {measured}"]
        units = " These are standardized units." * self.samples.inputs.active
        return Card(f"The best boundary cuts the bridge in half, at a right angle.{units}", lines)

    def _readouts(self, view: View) -> list[Readout]:
        bridge, margin = (figure(view.metrics[name]) if name in view.metrics else "–" for name in ("bridge", "margin"))
        readouts = [Readout("Bridge", bridge, "update"), Readout("Margin", margin, "theory")]
        if not self.settings.show_own:
            return readouts
        wrong = int(np.sum(self._own_line()[2] < 0))
        yours = (
            Readout("Yours", f"{wrong:,} wrong", "alert") if wrong else Readout("Yours", figure(self.own_margin), YOURS)
        )
        return [*readouts, yours]
