"""The perceptron: each mistake is added to w, tip to tail, while the proof's two bounds close in."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data import bundled, generators
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.labs.lab import Lab
from chalknet.labs.neurons.perceptron_cost import cost_panel
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.learner import Status
from chalknet.learners.params import option
from chalknet.learners.perceptron import Perceptron, PerceptronParams
from chalknet.learners.perceptron_bound import MistakeBound, mistake_bound
from chalknet.picture import (
    AnyMark,
    Arrows,
    Axis,
    Card,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    Role,
    class_role,
    figure,
    graph,
    percent,
    round_up,
    tex,
    tex_vector,
    tint,
)

RULE = r"\mathbf w \leftarrow \mathbf w + " + tint("update", r"\mu\, d\, \mathbf x")
_MOST_WORK_FOR_A_BOUND = 600_000


class Settings(PerceptronParams, DataSettings):
    show_weights: bool = option(True, "Weight vector", "Drag its head to set w yourself.", effect="view")
    show_before: bool = option(True, "Previous boundary", "Where it lay before the last update.", effect="view")
    show_best: bool = option(False, "Best margin", "The boundary w* that the proof relies on.", effect="view")
    show_cost: bool = option(False, "Cost", "The cost on which the rule is gradient descent.", effect="view")


def _narrow_bound_is_fourfold(lab: "PerceptronLab") -> bool:
    wide = PerceptronLab.start("wide")
    return 3.6 < lab.bound.updates / wide.bound.updates < 4.4 and lab.updates <= lab.bound.updates


def _same_boundary_as_unit_step(lab: "PerceptronLab") -> bool:
    usual = PerceptronLab.start("narrow")
    usual.learner.advance(lab.step)
    return lab.updates == usual.updates and np.allclose(100 * lab.learner.state.weights, usual.learner.state.weights)


class PerceptronLab(Lab[Settings, Perceptron]):
    id = "perceptron"
    title = "Perceptron"
    summary = (
        "One neuron learns to part two classes with a line, by adding each point that it gets wrong to its "
        "weights. If any line can part them, it is certain to find one."
    )
    position = 3
    Settings = Settings
    tasks = ("classes",)
    event = "mistake"
    speed = 12.0
    steps = 1_000_000
    score = "train_error"
    presets = (
        Preset("narrow", "Narrow margin", generators.separated(0.1), size=30),
        Preset("wide", "Wide margin", generators.separated(0.2), size=30),
        Preset("offset", "Off center", generators.separated(0.15, 2.2, 0.5), size=40),
        Preset("overlap", "Overlap", generators.blobs(2), size=80, noise=0.7),
        Preset("xor", "XOR", generators.xor, size=40, noise=0.25),
        Preset("three", "Three classes", generators.blobs(3), size=45, noise=0.3),
        Preset.fixed("penguins", "Penguins", bundled.penguins, order="shuffled"),
        Preset("empty", "Empty", generators.empty_classes),
    )
    experiments = (
        Experiment(
            title="Halve the margin",
            question="With the wide margin, theory allows about 80 updates. This one is half as wide. How many now?",
            answer="About four times as many, since the bound is (ρ/γ)². The run itself needs far fewer.",
            choices=("Twice as many", "Four times as many", "Just as many"),
            correct=1,
            preset="narrow",
            settings={"show_best": True},
            steps=1_000,
            check=_narrow_bound_is_fourfold,
        ),
        Experiment(
            title="A tiny step",
            question="The step size is a hundredth of what it was. Will it take a hundred times as long?",
            answer="No: the very same mistakes and boundaries. From w = 0 the step size only scales w.",
            choices=("Yes", "Longer, but not that much", "No longer at all"),
            correct=2,
            preset="narrow",
            settings={"step_size": 0.01},
            steps=1_000,
            check=_same_boundary_as_unit_step,
        ),
        Experiment(
            title="XOR",
            question="Opposite corners belong together. Where will the line settle?",
            answer="Nowhere. No line parts these classes, so there is always another mistake.",
            choices=("On a diagonal", "On an axis", "Nowhere"),
            correct=2,
            preset="xor",
            steps=400,
            speed=40,
            fails=True,
            check=lambda lab: lab.status.kind == "running" and lab.bound.margin == 0,
        ),
        Experiment(
            title="The pocket",
            question="These classes overlap, so the line never rests. Can we still get a good one?",
            answer="Yes: keep the best line so far in a pocket. It gets fewer than one point in ten wrong.",
            choices=("Yes", "No"),
            correct=0,
            preset="overlap",
            settings={"pocket": True},
            steps=800,
            speed=80,
            check=lambda lab: lab.status.kind == "running" and lab.measure()["train_error"] < 0.1,
        ),
    )

    def build(self) -> Perceptron:
        return Perceptron(self.settings, self.samples.x, self.samples.d, self.seed)

    def centers(self) -> bool:
        return self.settings.bias

    @property
    def updates(self) -> int:
        return int(self.learner.state.updates.sum())

    def events(self) -> int:
        return self.updates

    @cached_property
    def bounds(self) -> list[MistakeBound]:
        """One for each unit, or none where finding them would hold up a click."""
        samples, features = self.learner.x.shape
        if (samples + 50 * features) * features * self.learner.signs.shape[1] > _MOST_WORK_FOR_A_BOUND:
            return []
        return [mistake_bound(self.learner.x, signs, bias=self.settings.bias) for signs in self.learner.signs.T]

    @property
    def unit_shown(self) -> int:
        """With a unit for each class, the arrows and the card follow the one that moved last."""
        return int(self.learner.state.updated_at.argmax())

    @property
    def bound(self) -> MistakeBound:
        return self.bounds[self.unit_shown]

    @property
    def _separable(self) -> bool:
        return bool(self.bounds and self.bound.margin)

    @property
    def status(self) -> Status:
        status = self.learner.status
        if status.kind != "running" or all(bound.margin for bound in self.bounds):
            return status
        divider = "line" if len(self.data.features) <= 2 else "plane"
        through = "" if self.settings.bias else " through the origin"
        classes = "these classes" if len(self.bounds) == 1 else "every class from the rest"
        return Status("running", f"No {divider}{through} separates {classes}, so it will never stop.")

    def measure(self) -> dict[str, float]:
        metrics: dict[str, float] = {"updates": self.updates}
        samples = self.samples
        for name, x, d in (
            ("train_error", samples.x, samples.d),
            ("test_error", samples.test_x, samples.test_d),
        ):
            if len(x) and not self.learner.needs():
                metrics[name] = float(np.mean(self.learner.predict(x) != d))
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        weights, bias = self.samples.inputs.linear_to_user(*self.learner.solution)
        return {"weights": weights[0], "bias": bias[0]} if len(bias) == 1 else {"weights": weights, "bias": bias}

    def handle(self, edit: Handle) -> None:
        weights = self.learner.state.weights
        if edit.name != "weights" or edit.key >= len(weights):
            raise InputError("There is no such weight vector.")
        head = self.stage.lift([edit.x, edit.y])
        weights[edit.key] = (head - self.stage.lift(self._origin)) / self._arrow_scale

    def draw(self, view: View) -> Picture:
        if self.learner.needs():
            return Picture([self.stage.panel(self.stage.points())], Card(self.status.message, [RULE]))
        marks = [*self._boundaries(view), *self.stage.points(), *self._arrows()]
        shrunk = self._arrow_scale * self.settings.step_size < 1 and self.settings.show_weights
        note = f"Arrows are drawn at {figure(self._arrow_scale)} of their length." if shrunk else ""
        panels = [
            self.stage.panel(marks, note=note),
            self._proof() if self._separable else self._errors(view),
        ]
        if self.settings.show_cost:
            learner, unit = self.learner, self.unit_shown
            panels.append(cost_panel(learner.x, learner.signs[:, unit], learner.state.before[unit], self._weights))
        return Picture(panels, self._card(), self._readouts(view))

    def _boundaries(self, view: View) -> list[AnyMark]:
        learner, state, stage, unit = self.learner, self.learner.state, self.stage, self.unit_shown
        classes = learner.classes.astype(int).tolist()
        marks: list[AnyMark] = []
        if len(classes) == 2:
            weights, bias = learner.solution
            sides = (class_role(classes[0]), class_role(classes[1]))
            marks.append(stage.boundary(weights[0], bias[0], sides=sides, width=0))
        else:
            marks.append(stage.field(view, learner.scores, classes=classes, full=1e-9, levels=(), opacity=0.5))
        if self.settings.show_best and self._separable:
            best = self.bound.best
            marks.append(stage.boundary(best[:-1], best[-1], role="theory", width=2, legend="best margin"))
        if self.settings.show_before:
            old = state.before[unit]
            marks.append(stage.boundary(old[:-1], old[-1], role="before", dashed=True, width=2, legend="before"))
        for index, (weights, bias) in enumerate(zip(state.weights, state.bias, strict=True)):
            role = "ink" if len(classes) == 2 else class_role(classes[index])
            if self.settings.pocket:
                kept = state.pocket[index]
                marks.append(stage.boundary(kept[:-1], kept[-1], role=role, width=4.5, label="pocket"))
            marks.append(stage.boundary(weights, bias, role=role, width=1.5 if self.settings.pocket else 3))
        return marks

    @cached_property
    def _origin(self) -> Floats:
        return self.stage.project(np.zeros(len(self.data.features)))

    @property
    def _arrow_scale(self) -> float:
        """True length at μ = 1, halved as often as it takes to keep the arrows on the stage."""
        state, unit, plane = self.learner.state, self.unit_shown, self.stage.plane
        vectors = np.array([state.weights[unit], state.before[unit, :-1]]) / self.settings.step_size
        room = 0.5 * np.array([np.ptp(plane.x_range), np.ptp(plane.y_range)])
        overflow = float(np.abs((self.stage.project(vectors) - self._origin) / room).max())
        return 0.5 ** math.ceil(math.log2(max(overflow, 1))) / self.settings.step_size

    def _arrows(self) -> list[AnyMark]:
        state, unit, origin = self.learner.state, self.unit_shown, self._origin
        marks: list[AnyMark] = []
        if state.sample >= 0:
            role: Role = "update" if state.updated_at[unit] == state.step else "before"
            marks.append(Points(self.stage.place(state.sample), shape="ring", size=15, role=role))
        if not self.settings.show_weights:
            return marks
        old, new = self.stage.project(self._arrow_scale * np.array([state.before[unit, :-1], state.weights[unit]]))
        # A dragged w is no longer the old w plus a sample.
        if state.corrected[unit] >= 0 and np.allclose(
            state.before[unit] + self.learner.last_update(unit), self._weights
        ):
            fresh = 1.0 if state.updated_at[unit] == state.step else 0.45
            marks.append(Arrows([origin], [old], role="before", labels=["old w"], opacity=fresh))
            marks.append(Arrows([old], [new], role="update", labels=["μ d x"], opacity=fresh))
        return [*marks, Arrows([origin], [new], width=4, labels=["w"], drag="weights", keys=[unit])]

    @property
    def _weights(self) -> Floats:
        return np.append(self.learner.state.weights[self.unit_shown], self.learner.state.bias[self.unit_shown])

    def _card(self) -> Card:
        state, unit = self.learner.state, self.unit_shown
        if state.sample < 0:
            mistake = r"\text{whenever } d\,(\mathbf w^\top \mathbf x + b) \le 0"
            return Card("Each point is tried in turn, and only a mistake moves w.", [RULE, mistake])
        if state.updated_at[unit] != state.step:
            d, s = (
                self.learner.signs[state.sample, unit],
                np.append(self.learner.x[state.sample], 1) @ self._weights,
            )
            test = rf"d\,(\mathbf w^\top \mathbf x + b) = ({d:+.0f})({tex(s)}) > 0"
            return Card("The ringed point is right, so w stays.", [RULE, test])
        old, push, new = state.before[unit], self.learner.last_update(unit), self._weights
        lines = [
            RULE,
            f"{tint('before', tex_vector(old[:-1]))} + {tint('update', tex_vector(push[:-1]))}",
            f"= {tex_vector(new[:-1])}",
        ]
        if self.settings.bias:
            lines[-1] += rf", \quad b = {tex(new[-1])}"
        return Card("The ringed point was wrong, so it is added to w.", lines)

    def _readouts(self, view: View) -> list[Readout]:
        most, count = sum(bound.updates for bound in self.bounds), len(self.samples.x)
        limit = figure(math.floor(most)) if math.isfinite(most) else "no limit"
        readouts = [
            Readout("Updates", f"{self.updates:,}"),
            Readout("At most", limit if self.bounds else "unknown", "theory"),
            Readout("Wrong now", f"{round(view.metrics['train_error'] * count):,} of {count:,}"),
        ]
        if "test_error" in view.metrics:
            readouts.append(Readout("Test error", percent(view.metrics["test_error"])))
        return readouts

    def _proof(self) -> Panel:
        bound, unit, mu = self.bound, self.unit_shown, self.settings.step_size
        updates, kept = self.learner.state.updates[unit], self.learner.state.norms[unit]
        run = np.vstack([[0, 0], kept[kept[:, 0] > 0], [updates, np.linalg.norm(self._weights)]])
        end = max(bound.updates, float(updates), 2.0)
        k = np.geomspace(1, bound.updates, 60)
        upper, lower = mu * bound.radius * np.sqrt(k), mu * bound.margin * k
        marks: list[AnyMark] = [
            graph(np.append(k, k[::-1]), np.append(upper, lower[::-1]), role="theory", width=0, fill=0.1),
            graph(k, upper, role="theory", legend="‖w‖ ≤ μρ√k"),
            graph(k, lower, role="theory", dashed=True, legend="‖w‖ ≥ μγk"),
            Points([[k[-1], upper[-1]]], role="theory", size=4),
        ]
        if updates:
            marks += [Lines(run[1:], width=2.5), Points(run[-1:], size=4.5, labels=["this run"])]
        x = Axis("updates k", 1, round_up(1.1 * end), log=True)
        y = Axis("‖w‖", lower[0] / 1.5, 1.5 * max(upper[-1], run[:, 1].max()), log=True)
        note = "From w = 0 on unchanged points, the run cannot leave the wedge."
        return Panel("proof", "Why it must stop", x, y, marks, note=note)

    def _errors(self, view: View) -> Panel:
        return view.curves(
            "Why it never stops" if self.bounds else "Mistakes",
            "share wrong",
            {
                "train_error": ("pocket" if self.settings.pocket else "training", "ink"),
                "test_error": ("test", "class1"),
            },
            unit="samples",
            top=1.0,
            note="With no margin γ, nothing limits the updates." if self.bounds else "Too much data to find γ.",
        )
