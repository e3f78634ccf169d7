"""Cascade-correlation: candidates chase the residual, and the best is frozen into a growing network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from chalknet.arrays import Floats
from chalknet.data import bundled, generators
from chalknet.data.dataset import Dataset
from chalknet.labs.lab import Lab
from chalknet.labs.multilayer.cascade import panels
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.rerun import rerun
from chalknet.labs.settings import DataSettings
from chalknet.labs.stage import MOST_DRAWN
from chalknet.labs.view import View, Window
from chalknet.learners.cascade import Cascade, CascadeParams
from chalknet.learners.params import option
from chalknet.picture import (
    AnyMark,
    Axis,
    Card,
    Field,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    figure,
    graph,
    percent,
    round_up,
    tex,
    tint,
)

COVARIANCE = r"S = \textstyle\sum_k \big|\operatorname{cov}(y, e_k)\big|"
_FIELD_CELLS = 112


class Settings(CascadeParams, DataSettings):
    show_candidate: bool = option(True, "Best candidate", "Where its output changes sign.", effect="view")
    show_mistakes: bool = option(True, "Mistakes", "Rings the points that are on the wrong side.", effect="view")


def _classic_spirals(random: Generator, size: int, noise: float) -> Dataset:
    """Lang and Witbrock's benchmark: at a size of 194, three turns of 97 points each."""
    arm, along = np.arange(size) % 2, np.arange(size) // 2 / max((size - 1) // 2, 1)
    x = generators.on_circle(np.pi * (0.5 - 6 * along + arm), 1.85 * (1 - along * 96 / 104))
    return generators.two_classes(generators.jitter(random, x, noise), arm)


def _error_never_rose(lab: "CascadeLab") -> bool:
    state = lab.learner.state
    return lab.learner.solved and bool((np.diff(state.errors[: state.units + 1]) <= 0).all())


def _memorized_the_noise(lab: "CascadeLab") -> bool:
    line = rerun(lab, 1, most_units=0)
    return lab.learner.solved and lab.measure()["test_error"] > line.measure()["test_error"]


class CascadeLab(Lab[Settings, Cascade]):
    id = "cascade"
    title = "Cascade-correlation"
    summary = (
        "This network builds itself. Candidates compete to track the error that is left, and the best is frozen "
        "as a new hidden unit, which every later one can read."
    )
    position = 4
    Settings = Settings
    tasks = ("classes", "values")
    most_points = 5_000
    most_features = 64
    unit = "pass"
    event = "unit"
    speed = 150.0
    steps = 1_000_000
    score = "mse"
    presets = (
        Preset("spirals", "Two spirals", _classic_spirals, size=194),
        Preset("xor", "XOR", generators.xor, size=80, noise=0.3),
        Preset("rings", "Rings", generators.rings, size=150, noise=0.05),
        Preset("moons", "Moons", generators.moons, size=150, noise=0.12),
        Preset("overlap", "Overlap", generators.blobs(2), size=400, noise=0.9),
        Preset("curve", "A curve", generators.curve(lambda x: 1.2 * np.sin(4 * x)), size=100),
        Preset.fixed("iris", "Iris", bundled.iris),
        Preset("empty", "Empty", generators.empty_classes),
    )
    experiments = (
        Experiment(
            title="Two spirals",
            question="No unit is ever retrained. Can one that is added make the squared error worse?",
            answer="No: the outputs could give it a weight of zero. The error falls until the spirals are solved.",
            choices=("Yes, sometimes", "No, never"),
            correct=1,
            preset="spirals",
            steps=2_500,
            speed=200,
            check=_error_never_rose,
        ),
        Experiment(
            title="XOR",
            question="A layered network needs two hidden units for XOR. How many will this one recruit?",
            answer="One, because here the output also reads the inputs directly.",
            choices=("One", "Two", "Four"),
            correct=0,
            preset="xor",
            steps=200,
            speed=15,
            check=lambda lab: lab.learner.solved and lab.learner.state.units == 1,
        ),
        Experiment(
            title="No cascade",
            question="Now each unit reads only the inputs. Will 40 of them solve the spirals?",
            answer="No. Each cuts the plane with a straight line, where a deep unit can bend round earlier ones.",
            choices=("Yes", "No"),
            correct=1,
            preset="spirals",
            settings={"cascade": False},
            steps=2_500,
            speed=250,
            fails=True,
            check=lambda lab: lab.learner.state.units == 40 and not lab.learner.solved,
        ),
        Experiment(
            title="Growing into the noise",
            question="These classes overlap, and it grows until no training point is wrong. Is it then better?",
            answer="No: it gets more of the held-out points wrong than the plain line that it began with.",
            choices=("Better on new points", "Worse on new points"),
            correct=1,
            preset="overlap",
            settings={"holdout": 0.5},
            steps=2_500,
            fails=True,
            check=_memorized_the_noise,
        ),
    )

    def build(self) -> Cascade:
        self._grids: dict[int, tuple[object, NDArray[Any]]] = {}
        return Cascade(self.settings, self.samples.x, self.samples.d, self.seed, classify=self.data.task == "classes")

    def events(self) -> int:
        return self.learner.state.units

    def steps_to_event(self) -> int:
        return max(1, self.settings.passes - self.learner.state.age)

    def pace(self) -> float:
        """The first unit is slow enough to see its candidates move."""
        return 0.3 if self.learner.state.units == 0 else 1.0

    @property
    def _variance_unit(self) -> float:
        return float(self.samples.target.size[0]) ** 2

    def measure(self) -> dict[str, float]:
        learner, samples = self.learner, self.samples
        metrics: dict[str, float] = {"units": learner.state.units}
        if learner.needs():
            return metrics
        metrics["mse"] = float(np.mean(np.square(learner.residuals()))) * self._variance_unit
        if not learner.state.fitted:
            return metrics
        if learner.classify:
            metrics["train_error"] = float(learner.mistakes().mean())
        if len(samples.test_x) and learner.classify:
            metrics["test_error"] = float(np.mean(learner.predict(samples.test_x) != samples.test_d))
        elif len(samples.test_x):
            misses = learner.predict(samples.test_x) - samples.test_d
            metrics["test_mse"] = float(np.mean(np.square(misses))) * self._variance_unit
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        """Each row holds a bias, a weight for each feature, and one for each hidden unit."""
        state, width, target = self.learner.state, len(self.data.features), self.samples.target
        rows = np.vstack([state.hidden[: state.units], state.outputs])[:, : self.learner.sources]
        rows[:, 1 : 1 + width], rows[:, 0] = self.samples.inputs.linear_to_user(rows[:, 1 : 1 + width], rows[:, 0])
        outputs = rows[state.units :] * target.size
        outputs[:, 0] += target.center
        return {"hidden": rows[: state.units], "outputs": outputs}

    def draw(self, view: View) -> Picture:
        if self.learner.needs():
            return Picture([self.stage.panel(self.stage.points())], Card(self.status.message, [COVARIANCE]))
        marks = [*self._answer(view), *self.stage.points(), *self._mistakes()]
        plane = self.stage.plane
        tiled = self._signals_over((*plane.x_range, *plane.y_range), panels.TILE_CELLS)
        learner, competing = self.learner, self._competing
        inner = [
            panels.frozen_units(learner, tiled),
            panels.pool(learner, tiled, competing),
            panels.wiring(learner, competing),
        ]
        return Picture([self.stage.panel(marks), *inner, self._errors(view)], self._card(), self._readouts(view))

    def _signals_over(self, window: Window, cells: int) -> NDArray[Any]:
        """Frozen units do not change, so most frames find these ready."""
        key, slot = (window, cells, self.learner.frozen), cells == panels.TILE_CELLS
        if slot not in self._grids or self._grids[slot][0] != key:
            self._grids[slot] = key, self.learner.signals(self.stage.grid(window, cells).astype(np.float32))
        return self._grids[slot][1]

    @property
    def _competing(self) -> bool:
        state = self.learner.state
        return state.age > 0 and state.outcome == "running"

    def _answer(self, view: View) -> list[AnyMark]:
        learner, state = self.learner, self.learner.state
        window, cells = self.stage.window(view), max(32, round(_FIELD_CELLS * view.detail))
        if not learner.classify:
            marks: list[AnyMark] = [self.stage.fit(view, learner.predict)]
        else:
            scores = state.outputs[:, : learner.sources].astype(np.float32) @ self._signals_over(window, cells)
            look: dict[str, Any] = {"classes": learner.classes.astype(int).tolist(), "levels": (0.0,) * state.fitted}
            planes = scores.reshape(-1, cells, cells)
            marks = [
                Field(planes[0], window, **look)
                if len(planes) == 1
                else Field(planes, window, palette="classes", **look)
            ]
        if not (self._competing and self.settings.show_candidate):
            return marks
        best, style = (
            state.pool[state.covariances.argmax(), : learner.sources],
            dict[str, Any](role="update", legend="best candidate"),
        )
        if self.stage.plane.plots_target:
            across = np.linspace(*window[:2], 240)
            y = np.tanh(best @ learner.signals(self.samples.inputs.to_learner(across[:, None])))
            return [*marks, graph(across, self.data.spread.mean[-1] + self.data.spread.deviation[-1] * y, **style)]
        sums = (best.astype(np.float32) @ self._signals_over(window, cells)).reshape(cells, cells)
        return [*marks, Field(sums, window, palette="none", levels=(0.0,), dashed=True, width=2.5, **style)]

    def _mistakes(self) -> list[AnyMark]:
        learner = self.learner
        if not (
            learner.classify and learner.state.fitted and self.settings.show_mistakes and len(learner.x) <= MOST_DRAWN
        ):
            return []
        wrong = self.stage.place(np.flatnonzero(learner.mistakes()))
        return [Points(wrong, shape="ring", size=8, role="alert", opacity=0.55, legend="wrong")]

    def _errors(self, view: View) -> Panel:
        state = self.learner.state
        if self.learner.classify and len(self.samples.test_x):
            return view.curves(
                "Training against test", "share wrong",
                {"train_error": ("training", "ink"), "test_error": ("held out", "alert")}, unit="passes", id="errors",
            )  # fmt: skip
        errors = state.errors[: state.units + state.fitted] * self._variance_unit
        xy = np.column_stack([np.arange(len(errors)), errors])
        marks: list[AnyMark] = [
            Lines(xy),
            Points(xy, shape="dot", size=2.5),
            Points(xy[-1:], shape="dot", size=4.5, role="update"),
        ]
        x = Axis("hidden units", 0, round_up(max(state.units, 10)), whole=True)
        y = Axis("squared error", 0, 1.1 * errors.max(initial=0) or 1.1)
        return Panel("errors", "Training error after each unit", x, y, marks)

    def _card(self) -> Card:
        state = self.learner.state
        if self._competing:
            best = tint("update", rf"S_{{\text{{best}}}} = {tex(state.covariances.max(), 3)}")
            return Card(
                f"Candidates for unit {state.units + 1} climb their covariance with the error.", [COVARIANCE, best]
            )
        if not state.units:
            return Card("First the output is fitted to the inputs alone. Then candidates climb S.", [COVARIANCE])
        before, after = state.errors[state.units - 1 : state.units + 1] * self._variance_unit
        change = rf"\overline{{e^2}}:\ {tint('before', tex(before, 3))} \to {tint('update', tex(after, 3))}"
        return Card(f"Unit {state.units} is frozen, and least squares fits the output anew.", [COVARIANCE, change])

    def _readouts(self, view: View) -> list[Readout]:
        metrics, count = view.metrics, len(self.samples.x)
        readouts = [Readout("Units", str(self.learner.state.units)), Readout("MSE", figure(metrics["mse"], 2))]
        if "train_error" in metrics:
            readouts.append(Readout("Wrong", f"{round(metrics['train_error'] * count):,}", "alert"))
        if "test_error" in metrics:
            readouts.append(Readout("Test error", percent(metrics["test_error"])))
        if "test_mse" in metrics:
            readouts.append(Readout("Test MSE", figure(metrics["test_mse"], 2)))
        return readouts

    def outputs(self, x: Floats) -> NDArray[Any]:
        return self.learner.predict(x)
