"""Receptive circles over the field, beside the hidden space."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.labs.lab import Lab
from chalknet.labs.radial.rbf.hidden import hidden_space
from chalknet.labs.radial.rbf.setups import EXPERIMENTS, PRESETS, Settings
from chalknet.labs.view import View
from chalknet.learners.mlp import Mlp, MlpParams
from chalknet.learners.rbf import Rbf, RbfClassifier
from chalknet.picture import (
    AnyMark,
    Axis,
    Card,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    Rule,
    bars,
    circles,
    figure,
    graph,
    percent,
    round_up,
    tex,
    tint,
)

BUMP = r"\varphi_j = \exp(-\|\mathbf x - \mathbf c_j\|^2 / 2\sigma_j^2)"
SUM = r"y = \textstyle\sum_j w_j \varphi_j + b"
LMS = r"w_j \leftarrow w_j + " + tint("update", r"\mu\, e\, \varphi_j")
CENTER = r"\Delta \mathbf c_j = " + tint("update", r"\eta\, e\, w_j \varphi_j (\mathbf x - \mathbf c_j) / \sigma_j^2")
WIDTH = r"\Delta \log \sigma_j = " + tint(
    "update", r"\eta\, e\, w_j \varphi_j \|\mathbf x - \mathbf c_j\|^2 / \sigma_j^2"
)

_RACE = np.unique(np.geomspace(1, 5_000, 60).astype(int))
_MOST_RACE_POINTS = 500


class RbfLab(Lab[Settings, Rbf]):
    id = "rbf"
    title = "RBF network"
    summary = (
        "Each hidden unit is a Gaussian bump that answers only near its center, and the output is their weighted sum. "
        "With the centers in place, what is left to learn is linear, and so it is quick."
    )
    position = 1
    Settings = Settings
    tasks = ("classes", "values")
    most_points = 20_000
    most_features = 256
    presets = PRESETS
    experiments = EXPERIMENTS
    variants = ({"centers": "gradient"}, {"outputs": "least_squares"})
    unit = "step"
    speed = 40.0
    steps = 50_000
    score = "mse"
    settles = True

    def build(self) -> Rbf:
        kind = RbfClassifier if self.data.task == "classes" else Rbf
        return kind(self.settings, self.samples.x, self.samples.d, self.seed)

    def pace(self) -> float:
        """Half a pass of k-means does far more than a sample of LMS."""
        return 0.2 if self.learner.state.clustering else 1.0

    def outputs(self, x: Floats) -> NDArray[Any]:
        learner = self.learner
        return learner.predict(x) if isinstance(learner, RbfClassifier) else learner.scores(x)[:, 0]

    def measure(self) -> dict[str, float]:
        learner, samples = self.learner, self.samples
        if learner.needs():
            return {}
        size = float(samples.target.size[0])
        metrics = {"mse": float(np.mean((learner.scores(learner.x) - learner.targets) ** 2)) * size**2}
        if self.data.task == "classes":
            metrics["train_error"] = self._error(self.outputs(samples.x), samples.d)
        if len(samples.test_x):
            name = "test_error" if self.data.task == "classes" else "test_mse"
            metrics[name] = self._error(self.outputs(samples.test_x), samples.test_d)
        return {**metrics, "units": learner.state.used}

    def _error(self, answers: NDArray[Any], d: Floats) -> float:
        if self.data.task == "classes":
            return float(np.mean(answers != d))
        return float(np.mean(((answers.ravel() - d) * self.samples.target.size) ** 2))

    @cached_property
    def backprop_curve(self) -> Floats:
        """Rows of (samples, training error) for a small multilayer network."""
        x, d = self.samples.x, self.samples.d
        params = MlpParams(hidden=(8,), order=self.settings.order)
        rival, judged = (
            Mlp(params, x, d, self.seed, classify=self.data.task == "classes"),
            len(x) // _MOST_RACE_POINTS + 1,
        )
        errors = []
        for step in _RACE:
            rival.advance(step - rival.state.step)
            errors.append(self._error(rival.predict(x[::judged]), d[::judged]))
        return np.column_stack([_RACE, errors])

    def report(self) -> Mapping[str, ArrayLike]:
        """If the inputs were rescaled, a unit has a width for each feature."""
        state, inputs, target = self.learner.state, self.samples.inputs, self.samples.target
        widths = state.widths[: state.used]
        weights, bias = state.weights[:, : state.used] * target.size, target.to_user(self.learner.bias)
        return {
            "centers": inputs.to_user(state.centers[: state.used]),
            "widths": np.outer(widths, inputs.size) if inputs.active else widths,
            "weights": weights[0] if len(bias) == 1 else weights,
            "bias": bias[0] if len(bias) == 1 else bias,
        }

    def handle(self, edit: Handle) -> None:
        state, stage = self.learner.state, self.stage
        if edit.name != "center" or edit.key >= state.used:
            raise InputError("There is no such center.")
        center = state.centers[edit.key]
        self.learner.move(edit.key, center + stage.lift([edit.x, edit.y]) - stage.lift(stage.project(center)))

    def draw(self, view: View) -> Picture:
        learner, stage = self.learner, self.stage
        if missing := learner.needs():
            return Picture([stage.panel(stage.points())], Card(missing, [BUMP, SUM]))
        lit = [Points(stage.place(learner.state.sample), shape="ring", size=14, role="update")] * (
            learner.state.sample >= 0
        )
        below, above = self._bumps(view) if stage.plane.plots_target else self._circles()
        panel = stage.panel([*self._output(view), *below, *stage.points(), *above, *lit])
        if stage.plane.plots_target:
            # Room on both sides, to show what happens beyond the data.
            margin = 0.25 * (panel.x.high - panel.x.low)
            panel = replace(panel, x=replace(panel.x, low=panel.x.low - margin, high=panel.x.high + margin))
        second = hidden_space(learner, self.data.labels) if isinstance(learner, RbfClassifier) else self._weights()
        return Picture([panel, second, self._errors(view)], self._card(), self._readouts(view))

    def _wide(self, view: View) -> View:
        left, right, bottom, top = self.stage.window(view)
        margin = 0 if view.window else 0.1 * (right - left)
        return replace(view, window=(left - margin, right + margin, bottom, top))

    def _output(self, view: View) -> list[AnyMark]:
        learner = self.learner
        if not isinstance(learner, RbfClassifier):
            return [self.stage.fit(self._wide(view), learner.scores)]
        if not learner.state.weights.any():
            return []
        cells = 96 if learner.state.used * (self.samples.x.shape[1] + 8) <= 300 else 64
        return [self.stage.field(view, learner.scores, cells=cells, classes=learner.classes.astype(int).tolist())]

    def _activity(self) -> Floats:
        """φ of the latest sample."""
        state = self.learner.state
        return self.learner.hidden(self.learner.x[[state.sample]])[0] if state.sample >= 0 else np.zeros(state.used)

    def _circles(self) -> tuple[list[AnyMark], list[AnyMark]]:
        state, stage = self.learner.state, self.stage
        xy, widths = stage.project(state.centers[: state.used]), state.widths[: state.used]
        labels = ["c₁", "c₂"] if state.used == 2 else []
        handles = Points(xy, shape="diamond", size=8 if state.used <= 25 else 4.5, drag="center", labels=labels)
        if not self.settings.show_units or not state.used:
            return [], [handles]
        # One unit of the learner's space may be longer across the stage than up it.
        lengths = np.linalg.norm(
            stage.project(np.eye(len(state.centers[0]))) - stage.project(0 * state.centers[0]), axis=0
        )
        outlines = (
            xy[:, None] + np.asarray(circles(np.zeros(2), widths).xy)[:, :: 2 if state.used > 25 else 1] * lengths
        )
        rings = Lines(outlines, closed=True, width=1.3, opacity=0.6 if state.used <= 25 else 0.3)
        active = Lines(outlines[self._activity() > 0.5], closed=True, role="update", width=2, fill=0.08)
        return [rings, active], [handles]

    def _bumps(self, view: View) -> tuple[list[AnyMark], list[AnyMark]]:
        learner, state, samples = self.learner, self.learner.state, self.samples
        left, right, _, _ = self.stage.window(self._wide(view))
        across, bias = np.linspace(left, right, 160), learner.bias[0]
        weights, to_user = state.weights[0, : state.used], samples.target.to_user
        below: list[AnyMark] = [Rule("y", float(to_user([bias])[0]), role="theory", label="bias")]
        if self.settings.show_units and state.used:
            bumps = to_user(bias + learner.hidden(samples.inputs.to_learner(across[:, None])) * weights).T
            below.append(graph(across, bumps, role="before", width=1.3))
            below.append(graph(across, bumps[self._activity() > 0.5], role="update", width=2))
        peaks = np.column_stack([samples.inputs.to_user(state.centers[: state.used]), to_user(bias + weights)])
        return below, [Points(peaks, shape="diamond", size=6.5, drag="center")]

    def _weights(self) -> Panel:
        weights = self.learner.state.weights[0, : self.learner.state.used] * self.samples.target.size
        top = round_up(float(np.abs(weights).max(initial=0)))
        marks = [bars(np.arange(len(weights)) + 1, weights, classes=weights > 0)]
        x = Axis("unit", 0.4, max(len(weights), 1) + 0.6, whole=True)
        return Panel("weights", "Output weights", x, Axis("w", -top, top), marks)

    def _errors(self, view: View) -> Panel:
        # The share wrong is jumpy, so it is drawn only where there is another to compare it with.
        classes = self.data.task == "classes" and (self.settings.show_backprop or len(self.samples.test_x) > 0)
        own, test = ("train_error", "test_error") if classes else ("mse", "test_mse")
        marks: tuple[AnyMark, ...] = ()
        if racing := self.settings.show_backprop:
            so_far = self.backprop_curve[self.backprop_curve[:, 0] <= max(view.step, 1)]
            marks = (Lines(so_far, role="class0", legend="backprop"),)
        return view.curves(
            "Error",
            "share wrong" if classes else "MSE",
            {own: ("RBF" if racing else "", "ink"), test: ("held out", "class1")},
            top=0.8 if racing and classes else None,
            marks=marks,
        )

    def _card(self) -> Card:
        learner, state = self.learner, self.learner.state
        if state.clustering:
            return Card("First k-means places the centers, without looking at the targets.", [BUMP, SUM])
        if state.outcome == "converged":
            solution = tint("update", r"\mathbf w = \arg\min \textstyle\sum (d - y)^2")
            return Card("With the centers fixed, least squares finds the weights at once.", [BUMP, SUM, solution])
        if state.sample < 0:
            return Card("Each unit answers near its center, and the output weighs them.", [BUMP, SUM])
        e, phi = float(state.errors[np.abs(state.errors).argmax()]), self._activity()
        if state.added:
            new = r"\mathbf c = \mathbf x, \quad w = e = " + tex(e)
            return Card(
                "The ringed point is novel and badly predicted, so it gets a unit.", [BUMP, tint("update", new)]
            )
        if self.settings.centers == "gradient":
            return Card("The error moves weights, centers and widths together.", [LMS, CENTER, WIDTH, f"e = {tex(e)}"])
        if not state.used:
            return Card("There is no unit yet, so only the bias learns.", [SUM, LMS])
        j = int(phi.argmax())
        product = rf"{tex(learner.step_size, 3)} \cdot {{{tex(e)}}} \cdot {tex(phi[j])}"
        change = rf"\Delta w_{{{j + 1}}} = {product} = {tint('update', tex(learner.step_size * e * phi[j], 3))}"
        return Card("The units near the ringed point learn most from its error.", [BUMP, LMS, change])

    def _readouts(self, view: View) -> list[Readout]:
        metrics = view.metrics
        readouts = [Readout("Units", str(self.learner.state.used)), Readout("MSE", figure(metrics["mse"], 2))]
        if "train_error" in metrics:
            readouts.append(Readout("Wrong", percent(metrics["train_error"])))
        if "test_error" in metrics:
            readouts.append(Readout("Test error", percent(metrics["test_error"])))
        if "test_mse" in metrics:
            readouts.append(Readout("Test MSE", figure(metrics["test_mse"], 2)))
        return readouts
