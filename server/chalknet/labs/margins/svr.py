"""Support vector regression: the flattest tube that holds the points, found by the same pairs."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data import generators
from chalknet.data.dataset import Dataset
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.kernel_width import width_note, width_setting, with_width
from chalknet.labs.margins.machine import MachineLab
from chalknet.labs.margins.moment import Moment, drawable
from chalknet.labs.margins.pair_panels import step_card
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.params import option
from chalknet.learners.similarity import FORMULAS
from chalknet.learners.svm import RegressionParams, SupportVectorRegressor
from chalknet.picture import AnyMark, Axis, Card, Panel, Picture, Points, Readout, band, figure, graph, round_up

TUBE = "tube"


class Settings(RegressionParams, DataSettings):
    sigma: float = width_setting()
    show_violators: bool = option(
        True, "KKT violators", "Ring the points whose multipliers do not yet fit where they lie.", effect="view"
    )
    show_squares: bool = option(False, "Least squares", "The straight line of least squared error.", effect="view")


def _line_with_outliers(random: np.random.Generator, size: int, noise: float) -> Dataset:
    x = np.sort(random.uniform(-1.8, 1.8, size))
    d = generators.jitter(random, 0.6 * x, noise)
    d[size - size // 8 :] -= 2.6
    return Dataset.of(x[:, None], d, box=generators.SQUARE)


def _hill(random: np.random.Generator, size: int, noise: float) -> Dataset:
    x = random.uniform(-1.8, 1.8, (size, 2))
    return Dataset.of(
        x, generators.jitter(random, np.sin(1.5 * x[:, 0]) * np.cos(x[:, 1]), noise), box=generators.SQUARE
    )


def _far_fewer_supports(lab: "SvrLab") -> bool:
    narrow = SvrLab.start("wave", epsilon=0.0)
    narrow.learner.advance(lab.steps)
    return lab.events() <= len(lab.samples.x) / 4 and narrow.events() == len(lab.samples.x)


def _outliers_ignored(lab: "SvrLab") -> bool:
    return abs(np.ravel(lab.report()["weights"])[0] - 0.6) < 0.15 and lab.least_squares[0] < 0.3


class SvrLab(MachineLab[Settings, SupportVectorRegressor]):
    id = "svr"
    title = "Support vector regression"
    summary = (
        "Fit the flattest curve that keeps the points inside a tube of half-width ε. Points inside cost nothing, "
        "so only those on its walls or beyond them shape the curve."
    )
    position = 4
    Settings = Settings
    tasks = ("values",)
    score = "mse"
    presets = (
        Preset(
            "wave", "Wave", generators.curve(lambda x: 1.2 * np.sin(2 * x)), size=30, noise=0.15,
            settings={"epsilon": 0.2, "sigma": 0.6, "C": 2.0},
        ),
        Preset(
            "outliers", "Outliers", _line_with_outliers, size=32, noise=0.12,
            settings={"kernel": "linear", "epsilon": 0.15, "show_squares": True},
        ),
        Preset(
            "step", "Step", generators.curve(np.sign), size=60, noise=0.1,
            settings={"epsilon": 0.15, "sigma": 0.3, "C": 2.0},
        ),
        Preset("hill", "Two inputs", _hill, size=120, noise=0.08),
        Preset("empty", "Empty", generators.empty_curve, settings={"epsilon": 0.2, "sigma": 0.6, "C": 2.0}),
    )  # fmt: skip
    experiments = (
        Experiment(
            title="A wider tube",
            question="With ε = 0, all 30 points are support vectors. How many are left at ε = 0.35?",
            answer="Fewer than a quarter. A point inside the tube has β = 0, and could be erased without a trace.",
            choices=("Still all 30", "About half", "Fewer than a quarter"),
            correct=2,
            preset="wave",
            settings={"epsilon": 0.35},
            steps=2_000,
            check=_far_fewer_supports,
        ),
        Experiment(
            title="Outliers",
            question="Four points lie far below the rest. Will they tilt the tube as they tilt least squares?",
            answer="Hardly. However far out a point lies, it pulls with a force of at most C.",
            choices=("Hardly", "Just as much", "Even more"),
            correct=0,
            preset="outliers",
            steps=2_000,
            check=_outliers_ignored,
        ),
        Experiment(
            title="A tube too wide",
            question="The tube is now wider than the wave is tall. What curve will it choose?",
            answer="A flat line. Every point fits inside, so nothing pays for bending, and there is no support vector.",
            choices=("The wave itself", "A flat line", "A zigzag from wall to wall"),
            correct=1,
            preset="wave",
            settings={"epsilon": 1.6},
            steps=10,
            fails=True,
            check=lambda lab: lab.status.kind == "converged" and lab.events() == 0,
        ),
    )

    def build(self) -> SupportVectorRegressor:
        params = with_width(self.settings, self.samples)
        return SupportVectorRegressor(params, self.samples.x, self.samples.d, self.seed, self.training_ids)

    @property
    def _size(self) -> float:
        """One of the learner's units of the target, in the user's."""
        return float(self.samples.target.size[0])

    def measure(self) -> dict[str, float]:
        samples = self.samples
        if self.learner.needs():
            return {}
        metrics, rows, outputs = self.survey()
        metrics["mse"] = float(np.mean(drawable(self._size * (samples.d[rows] - outputs[:, 0])) ** 2))
        if len(samples.test_x):
            missed = samples.test_d[self.tested()] - self.learner.predict(samples.test_x[self.tested()])
            metrics["test_mse"] = float(np.mean(drawable(self._size * missed) ** 2))
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        return self.solution(self.learner.betas * self._size, self._size, float(self.samples.target.center[0]))

    def outputs(self, x: Floats) -> Floats:
        return self.learner.predict(x)

    def translate(self, edit: Handle) -> Edit:
        if edit.name != TUBE or not self.stage.plane.plots_target:
            return edit
        middle = self.learner.predict(self.stage.lift([[edit.x, 0]]))[0]
        return SetValues(
            values={"epsilon": round(abs(float(self.samples.target.to_learner(edit.y).item() - middle)), 3)}
        )

    @property
    def least_squares(self) -> Floats:
        """The weights, then the bias."""
        x = self.samples.x
        return np.linalg.lstsq(np.column_stack([x, np.ones(len(x))]), self.samples.d)[0]

    def draw(self, view: View) -> Picture:
        if self.learner.needs():
            card = Card(self.status.message, [FORMULAS[self.settings.kernel]])
            return Picture([self.stage.panel(self.stage.points())], card)
        moment = Moment(self.learner.solver, view.phase)
        beta, bias = moment.all_beta(moment.progress), moment.bias(moment.progress)
        if self.stage.plane.plots_target:
            fit = self._tube(view, moment)
        else:
            fit = [self.stage.field(view, lambda x: self._shades(x, beta, bias), cells=self.cells(), levels=())]
        marks = [*fit, *self.points_at_work(moment, show_violators=self.settings.show_violators)]
        note = f"In the target's units, ε is {figure(self.settings.epsilon * self._size)}." if self._size != 1 else ""
        note = f"{note} {width_note(self.settings, self.learner.params)}".strip()
        panels = [self.stage.panel(marks, note=note), *self.close_ups(moment, None, view)]
        error = "test_mse" if "test_mse" in view.metrics else "mse"
        last = Readout("Test RMS" if error == "test_mse" else "RMS error", figure(view.metrics[error] ** 0.5, 2))
        return Picture([*panels, self._pulls(moment)], step_card(moment), self.readouts(view, last))

    def _shades(self, grid: Floats, beta: Floats, bias: float) -> Floats:
        spread, outputs = self.data.spread, self.samples.target.to_user(self.flat_sums(grid, beta) + bias)
        return np.clip((outputs - spread.mean[-1]) / (1.5 * spread.deviation[-1]), -3, 3)

    def _tube(self, view: View, moment: Moment) -> list[AnyMark]:
        left, right, _, _ = self.stage.window(view)
        low, high = self.stage.plane.x_range
        across = np.append(np.linspace(left, right, 200), low + 0.96 * (high - low))
        x, target = self.samples.inputs.to_learner(across[:, None]), self.samples.target

        def curve(progress: float) -> Floats:
            return drawable(target.to_user(moment.solver.sums(x, moment.all_beta(progress)) + moment.bias(progress)))

        middle, half = curve(moment.progress), self.settings.epsilon * self._size
        grips = [[across[-1], middle[-1] + side * half] for side in (-1, 1)]
        across, middle = across[:-1], middle[:-1]
        marks: list[AnyMark] = [
            band(across, middle - half, middle + half, role="class1", fill=0.14),
            graph(across, [middle - half, middle + half], width=1.4, dashed=True),
        ]
        if moment.paired and moment.progress:
            marks.append(graph(across, curve(0)[:-1], role="before", width=2))
        if self.settings.show_squares:
            slope, offset = self.least_squares
            line = drawable(target.to_user(slope * x[:-1, 0] + offset))
            marks.append(graph(across, line, role="theory", width=2.5, legend="least squares"))
        tips = ["Drag to change ε"] * 2
        return [*marks, graph(across, middle, width=3), Points(grips, shape="diamond", size=6, drag=TUBE, tips=tips)]

    def _pulls(self, moment: Moment) -> Panel:
        """At the optimum β is the slope of the loss: 0 inside the tube, ±C outside, anything between on a wall."""
        progress, half, penalty = moment.progress, self.settings.epsilon * self._size, self.settings.C
        missed = drawable(self._size * (moment.errors(progress) - moment.bias(progress)))
        beta = moment.all_beta(progress)[moment.rows]
        reach = round_up(max(1.5 * half, float(np.abs(missed).max()), 1e-20))
        top = min(penalty, round_up(max(float(np.abs(beta).max()), 1e-20))) if beta.any() else penalty
        xy, level = np.column_stack([missed, beta]), min(penalty, 2 * top)
        steps = np.array([-2 * reach, -half, -half, half, half, 2 * reach]), level * np.array([-1, -1, 0, 0, 1, 1])
        marks: list[AnyMark] = [
            graph(*steps, role="theory"),
            Points(xy, role="class1", size=3.5),
            Points(xy[moment.pair_places], shape="ring", size=8, role="update"),
        ]
        x, y = Axis("error d − y", -reach, reach), Axis("β", -1.15 * top, 1.15 * top)
        return Panel("pulls", "Where each point must end", x, y, marks, height=1.1)
