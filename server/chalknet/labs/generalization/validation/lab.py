"""Validation: training error keeps falling, validation error turns back up, and the test set stays sealed."""

from bisect import bisect_right
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.errors import InputError
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.generalization.validation.setups import EXPERIMENTS, PRESETS, bump
from chalknet.labs.multilayer.network_lab import NetworkLab
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.mlp import Mlp
from chalknet.learners.params import number, option
from chalknet.learners.validation import CHECKS, Validation, ValidationParams
from chalknet.picture import (
    Action,
    AnyMark,
    Axis,
    Boxes,
    Card,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    Role,
    Rule,
    Text,
    bare,
    bars,
    class_role,
    decades,
    figure,
    graph,
    round_up,
    tex,
    tint,
)

VALIDATION: Role = "update"
_SERIES: tuple[tuple[str, Role], ...] = (("training", "ink"), ("validation", VALIDATION), ("test", "class1"))
_MOST_BOXES = 60


def _boxes(count: int, row: float) -> Floats:
    left = np.arange(count) / count
    return np.column_stack(np.broadcast_arrays(left, -row - 0.33, left + 0.8 / count, -row + 0.33))


class Settings(ValidationParams, DataSettings):
    unsealed: bool = option(False, "Test set", "Shows the test points and their score.", effect="view", hidden=True)
    looked_at: int = number(
        0, 0, CHECKS[-1], "Look at", "An earlier step whose fit is shown; 0 for the latest.", effect="view", hidden=True
    )


class ValidationLab(NetworkLab[Settings, Validation]):
    id = "validation"
    title = "Validation"
    summary = (
        "A network that trains too long learns the noise, and its training error never says so. Points that are set "
        "aside do: they choose when to stop, while the test set stays sealed."
    )
    position = 2
    Settings = Settings
    most_points = 5_000
    most_features = 64
    unit = "update"
    event = "check"
    speed = 10.0
    steps = 10_000
    score = "validation_loss"
    presets = PRESETS
    experiments = EXPERIMENTS

    def build(self) -> Validation:
        samples = self.samples
        ids = self.data.ids[~samples.held_out]
        # Ranks among the points that were loaded give even folds whatever was held out for testing.
        ids = np.where(ids < self.data.loaded, np.searchsorted(self._trainable, ids), ids)
        return Validation(self.settings, samples.x, samples.d, self.seed, classify=self.classifies, ids=ids)

    @property
    def _trainable(self) -> Ints:
        return np.setdiff1d(np.arange(self.data.loaded), self.data.ids[self.samples.held_out])

    @property
    def model(self) -> Mlp:
        return self.learner.models[-1]

    def pace(self) -> float:
        """The curves are drawn on a logarithmic axis, and this crosses it at an even rate."""
        return min(1 + self.step / 12, 1_000.0)

    def events(self) -> int:
        return bisect_right(CHECKS, self.step)

    def steps_to_event(self) -> int:
        return CHECKS[self.events()] - self.step if self.events() < len(CHECKS) else self.step

    def measure(self) -> dict[str, float]:
        learner, samples, w = self.learner, self.samples, self.weights
        if learner.needs():
            return {}
        trains = ~learner.left_out[0] if self.settings.method == "holdout" else slice(None)
        metrics = self.scored("train", w, samples.x[trains], samples.d[trains])
        if learner.validates.any():
            stopped = learner.state.outcome == "converged" and learner.state.watch.error
            metrics["validation_loss"] = stopped or float(learner.errors()[learner.validates, 1].mean())
        if self.settings.unsealed:
            metrics |= self.scored("test", w, samples.test_x, samples.test_d)
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        """With the error of each fold's network on that fold as it now stands: the share wrong, or the MSE."""
        learner, errors = self.learner, []
        for model, fold in zip(learner.models, learner.left_out, strict=False):
            errors.append(self.scored("", model.state.weights, learner.x[fold], learner.d[fold]).get("_error"))
        return {**super().report(), "fold_errors": [error for error in errors if error is not None]}

    def translate(self, edit: Handle) -> Edit:
        if edit.name == "seal":
            return SetValues(values={"unsealed": not self.settings.unsealed})
        if edit.name == "look":
            return SetValues(values={"looked_at": round(max(edit.x, 1)) if edit.x < min(self.step, CHECKS[-1]) else 0})
        if edit.name == "latest":
            return SetValues(values={"looked_at": 0})
        raise InputError("There is no such handle in this lab.")

    @property
    def _looked_at(self) -> int | None:
        """The earlier check whose fit is shown."""
        return bisect_right(CHECKS, self.settings.looked_at) - 1 if 0 < self.settings.looked_at < self.step else None

    @property
    def fold_scores(self) -> Floats:
        """At the step whose fit is shown."""
        state, check = self.learner.state, self._looked_at
        if check is None and state.outcome == "converged":
            check = bisect_right(CHECKS, state.watch.step) - 1
        return self.learner.errors()[:, 1] if check is None else state.scores[check]

    def draw(self, view: View) -> Picture:
        if self.learner.needs():
            return Picture([self.stage.panel(self._points())], Card(self.status.message, [self._formula]))
        check, state = self._looked_at, self.learner.state
        w = self.weights if check is None else state.snapshots[check].astype(np.float64)
        losses = [view.metrics["train_loss"], view.metrics.get("validation_loss", 0.0)]
        training, validation = losses if check is None else state.curves[check].tolist()
        test = self.scored("test", w, self.samples.test_x, self.samples.test_d) if self.settings.unsealed else {}
        tested = figure(test["test_loss"]) if test else "sealed" if len(self.samples.test_x) else "none"
        readouts = [
            Readout("Training", figure(training)),
            Readout("Validation", figure(validation) if self.learner.validates.any() else "none", VALIDATION),
            Readout("Test", tested, "class1" if test else "before"),
        ]
        actions = [Action("latest", "Latest fit")] * (check is not None)
        if len(self.samples.test_x):
            actions.append(Action("seal", "Seal the test set" if self.settings.unsealed else "Open the test set"))
        panels = [self.stage.panel([*self._fits(view, w), *self._points()]), self._curves(), self._folds(tested)]
        return Picture([*panels, self._verdict()], self._card(validation), readouts, actions)

    @property
    def _is_bump(self) -> bool:
        return self.data.recipe is not None and self.data.recipe.preset == "bump" and not self.data.recipe.drift

    def _fits(self, view: View, w: Floats) -> list[AnyMark]:
        learner, marks = self.learner, list[AnyMark]()
        if not self.stage.plane.plots_target:
            return [self.fit(view, w)]
        if self._is_bump:
            across = np.linspace(-2, 2, 80)
            marks.append(graph(across, bump(across), role="theory", dashed=True, legend="truth"))
        if self.settings.method == "folds" and self._looked_at is None and learner.state.outcome != "converged":
            for fold, own in enumerate(learner.state.models[:-1]):
                marks.append(self.fit(view, own.weights, role=class_role(fold), width=1.2, opacity=0.7))
        if learner.state.watch.waited and learner.state.outcome != "converged":
            marks.append(self.fit(view, learner.state.watch.weights, role=VALIDATION, width=2, legend="validated best"))
        return [*marks, self.fit(view, w, legend="fit")]

    @cached_property
    def _data_marks(self) -> list[AnyMark]:
        return self.stage.points(role="ink", size=5) if self.stage.plane.plots_target else self.stage.points()

    def _points(self) -> list[AnyMark]:
        return [*(self._data_marks if self.settings.unsealed else self._data_marks[-1:]), *self._overlay]

    @cached_property
    def _overlay(self) -> list[AnyMark]:
        """A ring round each point that validates, and the fabricated points."""
        learner, marks = self.learner, list[AnyMark]()
        for fold, chosen in enumerate(learner.left_out):
            alone = self.settings.method == "holdout"
            places, role = self.stage.place(np.flatnonzero(chosen)[:200]), VALIDATION if alone else class_role(fold)
            marks.append(Points(places, shape="ring", size=10, role=role, legend="validation" * alone))
        if self.settings.mirror:
            rows = np.flatnonzero(~learner.left_out[0] | (self.settings.method == "folds"))[:500]
            places = self.stage.project(-learner.x[rows])
            if self.stage.plane.plots_target:
                places[:, 1] = self.stage.place(rows)[:, 1]
            marks.append(Points(places, shape="diamond", size=4, role="before", legend="fabricated"))
        return marks

    def _curves(self) -> Panel:
        state, count = self.learner.state, self.events()
        steps, recorded = np.array(CHECKS[:count]), state.curves[:count]
        top = round_up(float(recorded[0].max())) if count else 0.5
        y = Axis(self.loss_name, 0, top * (2 if self.classifies else 1))
        marks: list[AnyMark] = []
        if self._is_bump and self.data.recipe and (noise := self.data.recipe.noise):
            marks.append(Rule("y", noise**2 / 2, role="theory", legend="noise, ½σ²"))
        for errors, (name, role) in zip(recorded.T, _SERIES, strict=False):
            curve = np.column_stack([steps, errors])[errors > 0]
            marks.append(Lines(curve, role=role, width=2.5, legend=name))
        if state.watch.error:
            best = [[max(state.watch.step, 1), state.watch.error]]
            marks.append(Points(best, shape="star", size=9, role=VALIDATION, labels=["best"]))
        if (check := self._looked_at) is not None:
            marks.append(Rule("x", CHECKS[check], dashed=False, label=f"step {CHECKS[check]:,}"))
        x = Axis("updates", 1, decades("", [max(self.step, 10_000)]).high, log=True)
        note = "Drag along the curves to see the fit at that step."
        return Panel("curves", "", x, y, marks, place="below", height=1.4, drag="look", note=note)

    def _folds(self, test: str) -> Panel:
        """A row for each network and a box for each point, colored where the point validates; then the test set."""
        learner, rows, marks = self.learner, len(self.learner.left_out), list[AnyMark]()
        order = np.argsort(learner.folds, kind="stable")[:: len(learner.x) // _MOST_BOXES + 1]
        for row, (chosen, score) in enumerate(zip(learner.left_out, self.fold_scores.tolist(), strict=True)):
            corners, role = _boxes(len(order), row), class_role(row) if rows > 1 else VALIDATION
            marks += [Boxes(corners[~chosen[order]], role="before", fill=0.4), Boxes(corners[chosen[order]], role=role)]
            marks.append(Text([[1.03, -row]], [figure(score) if score else "–"], align="left", role=role, bold=True))
        captions = [(0.6, "Each row trains on gray, and scores on color.")]
        if tests := min(len(self.samples.test_x), _MOST_BOXES):
            captions.append((-rows - 0.2, "The test set chooses nothing."))
            marks.append(Boxes(_boxes(tests, rows + 0.8), role="class1", fill=0.85 if self.settings.unsealed else 0.15))
            marks.append(Text([[1.03, -rows - 0.8]], [test], align="left", role="class1", bold=True))
        marks += [Text([[0, level]], [words], align="left", role="before", size=12) for level, words in captions]
        return Panel("folds", "The folds", bare(0, 1.3), bare(-rows - 1.4, 1), marks, height=0.45 + 0.13 * rows)

    def _losses_at(self, check: int) -> list[float]:
        """Training, validation and test; the last is 0 while the test set is sealed."""
        state, samples = self.learner.state, self.samples
        w = state.snapshots[check].astype(np.float64)
        test = self.scored("test", w, samples.test_x, samples.test_d) if self.settings.unsealed else {}
        return [*state.curves[check], test.get("test_loss", 0.0)]

    def _verdict(self) -> Panel:
        """The step that validated best, beside the latest check or the one that is looked at."""
        best, other = bisect_right(CHECKS, self.learner.state.watch.step) - 1, self._looked_at
        checks = [best, self.events() - 1 if other is None else other]
        heights = np.array([self._losses_at(check) if check >= 0 else [0.0] * 3 for check in checks])
        top = 1.15 * round_up(float(heights.max()))
        marks: list[AnyMark] = []
        for place, (name, role) in enumerate(_SERIES[: 2 + self.settings.unsealed]):
            across, own = np.arange(2) + 0.3 * (place - 1), heights[:, place]
            marks.append(bars(across, own, breadth=0.26, role=role, legend=name, tips=[figure(loss) for loss in own]))
        if len(self.samples.test_x) and not self.settings.unsealed:
            marks.append(Text([[0.3, 0.1 * top], [1.3, 0.1 * top]], ["?", "?"], role="class1", size=20, bold=True))
        names = ["best step", f"step {CHECKS[checks[1]]:,}" if checks[1] >= 0 else "latest step"]
        x = Axis("", -0.55, 1.55, ticks=list(enumerate(names)))
        return Panel("verdict", "Stop, or train on?", x, Axis(self.loss_name, 0, top), marks)

    @property
    def _formula(self) -> str:
        each = r"\big({-\log p_n(d_n)}\big)" if self.classifies else r"\tfrac12 (d_n - y_n)^2"
        return tint(VALIDATION, "E_V") + r" = \operatorname*{mean}_{n \in V}\ " + each

    def _card(self, validation: float) -> Card:
        watch, lines = self.learner.state.watch, [self._formula]
        if not self.learner.validates.any():
            return Card("Add more points, so that some can be spared.", lines)
        if self.settings.method == "folds":
            lines.append(r"\tfrac1S \textstyle\sum_s E_{V_s} = " + tint(VALIDATION, tex(validation, 3)))
        else:
            lines.append(tint(VALIDATION, f"E_V = {tex(validation, 3)}"))
        if watch.error is not None:
            lines.append(rf"\text{{lowest: }} {tex(watch.error, 3)} \text{{ at step {watch.step:,}}}")
        return Card("A network never trains on the points V that score it.", lines)
