"""Overfitting: fits to resampled noise fan around the truth, while bias and variance meet their predictions."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data import generators
from chalknet.data.even_curves import CURVES, evenly
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.params import option
from chalknet.learners.resampling import MOST_WEIGHTS, SIZES, Errors, Resampling, ResamplingParams, Truth
from chalknet.picture import (
    AnyMark,
    Axis,
    Card,
    Panel,
    Picture,
    Points,
    Readout,
    Role,
    Rule,
    band,
    figure,
    graph,
    tex,
    tint,
)

FITS_SHOWN = 20
PARTS: dict[str, tuple[str, Role]] = {
    "squared_bias": ("bias²", "class0"),
    "variance": ("variance", "update"),
    "train_error": ("training", "class1"),
    "test_error": ("test", "alert"),
}
SUM = tint("alert", r"E[e^2]") + r" = \sigma^2 + " + tint("class0", r"\text{bias}^2") + " + "
SUM += tint("update", r"\text{variance}")


class Settings(ResamplingParams, DataSettings):
    show_band: bool = option(True, "Predicted spread", "Where theory puts 19 fits in 20.", effect="view")
    show_own: bool = option(False, "Fit to the points", "The same model on the data's own targets.", effect="view")


def _meets_p_over_n(lab: "OverfittingLab") -> bool:
    metrics, noise = lab.measure(), lab.learner.truth.noise**2
    return np.allclose([metrics["train_error"], metrics["test_error"]], [0.8 * noise, 1.2 * noise], rtol=0.05)


def _memorizes(lab: "OverfittingLab") -> bool:
    metrics, noise = lab.measure(), lab.learner.truth.noise**2
    return metrics["train_error"] < 0.25 * noise and metrics["test_error"] > 100 * noise


def _decay_trades(lab: "OverfittingLab") -> bool:
    free, held = OverfittingLab.start(complexity=MOST_WEIGHTS).learner.predicted, lab.measure()
    return held["test_error"] < free.test_error[MOST_WEIGHTS - 1] / 50 and (
        held["squared_bias"] > free.squared_bias[MOST_WEIGHTS - 1]
    )


class OverfittingLab(Lab[Settings, Resampling]):
    id = "overfitting"
    title = "Overfitting"
    summary = (
        "The same model is fitted to one noisy sample after another. Too simple a model misses the truth in the same "
        "way each time, which is bias; too rich a one chases the noise, which is variance."
    )
    position = 1
    Settings = Settings
    tasks = ("values",)
    most_points = 2_000
    most_features = 1
    unit = "resample"
    event = ""
    speed = 3.0
    steps = 100_000
    score = "test_error"
    presets = (
        Preset("wave", "Wave", evenly("wave"), size=24, noise=0.3),
        Preset("cubic", "Cubic", evenly("cubic"), size=20, noise=0.3),
        Preset("line", "Line", evenly("line"), size=20, noise=0.3),
        Preset("peak", "Peak", evenly("peak"), size=40, noise=0.2),
        Preset("cliff", "Cliff", evenly("cliff"), size=40, noise=0.2),
        Preset("empty", "Empty", generators.empty_curve),
    )
    experiments = (
        Experiment(
            title="Too simple",
            question="A straight line is fitted to each sample of the wave. How much will the twenty lines differ?",
            answer="Hardly at all, and all are wrong alike: bias² is over twenty times the variance.",
            choices=("Very little", "As much as the wave does"),
            correct=0,
            settings={"complexity": 2},
            steps=500,
            check=lambda lab: lab.measure()["squared_bias"] > 20 * lab.measure()["variance"],
        ),
        Experiment(
            title="Too rich",
            question="Twenty weights for 24 points. The training error will be tiny. What about the test error?",
            answer="Over a hundred times the noise. Each fit threads its own sample and swings wildly in between.",
            choices=("Tiny too", "About the noise", "Huge"),
            correct=2,
            settings={"complexity": MOST_WEIGHTS},
            steps=500,
            fails=True,
            check=_memorizes,
        ),
        Experiment(
            title="Just right",
            question="The truth is a cubic, and so is the model: p = 4, N = 20. Will both errors equal the noise σ²?",
            answer="No. They are σ²(1∓p/N): training error a fifth too low, and fresh error a fifth too high.",
            choices=("Yes", "Training lower, fresh higher", "Both higher"),
            correct=1,
            preset="cubic",
            settings={"complexity": 4, "test_at": "same"},
            steps=2_000,
            check=_meets_p_over_n,
        ),
        Experiment(
            title="Weight decay",
            question="Twenty weights again, but now large weights cost something. What happens to the fan?",
            answer="It closes. A little bias buys away nearly all the variance, and test error falls over fiftyfold.",
            choices=("It closes", "Nothing", "It widens"),
            correct=0,
            settings={"complexity": MOST_WEIGHTS, "decay": 0.3},
            steps=500,
            check=_decay_trades,
        ),
    )

    def build(self) -> Resampling:
        return Resampling(self.settings, self.samples.x, self.samples.d, self.seed, self._known_truth)

    @cached_property
    def _known_truth(self) -> Truth | None:
        """A preset's own curve and noise, for as long as most of the points are that preset's."""
        data, recipe = self.data, self.data.recipe
        if not recipe or recipe.drift or recipe.preset not in CURVES or 2 * (data.ids < data.loaded).sum() <= len(data):
            return None
        return Truth(CURVES[recipe.preset], recipe.noise or 0.0)

    def pace(self) -> float:
        """The first fits arrive one by one; then the averages need many."""
        return min(1 + (self.learner.state.drawn / 10) ** 2, 100)

    @property
    def _units(self) -> float:
        """From the learner's squared errors to the user's."""
        return float(self.samples.target.size[0] ** 2)

    def measure(self) -> dict[str, float]:
        learner = self.learner
        if learner.needs():
            return {}
        errors = {"predicted_": learner.predicted} | ({"": learner.measured} if learner.state.drawn else {})
        metrics = {prefix + name: getattr(errors[prefix], name)[learner.chosen] for prefix in errors for name in PARTS}
        metrics["noise"] = learner.truth.noise**2
        for name, x, d in (("mse", learner.x, learner.d), ("test_mse", self.samples.test_x, self.samples.test_d)):
            if len(x):
                metrics[name] = np.square(learner.predict(x) - d).mean()
        return {name: float(value) * self._units for name, value in metrics.items()}

    def report(self) -> Mapping[str, ArrayLike]:
        learner, target = self.learner, self.samples.target
        if learner.needs():
            return {}
        errors = learner.measured if learner.state.drawn else learner.predicted
        by_complexity = {name: getattr(errors, name)[:MOST_WEIGHTS] * self._units for name in PARTS}
        return {"weights": learner.weights * target.size, "offset": target.center[0], **by_complexity}

    def outputs(self, x: Floats) -> Floats:
        return self.learner.predict(x)

    def translate(self, edit: Handle) -> Edit:
        if edit.name != "complexity":
            return edit
        return SetValues(values={"complexity": min(max(round(edit.x), 1), MOST_WEIGHTS)})

    def draw(self, view: View) -> Picture:
        learner = self.learner
        if learner.needs():
            return Picture([self.stage.panel(self.stage.points())], Card(self.status.message, [SUM]))
        # The metrics may be some steps old, from before the first resample.
        measured = learner.measured if learner.state.drawn > 1 and "train_error" in view.metrics else None
        note = "" if self._known_truth else "The truth and the noise are estimated from the points, by a spline."
        panels = [self.stage.panel(self._fan(view), note=note), self._by_complexity(measured), self._by_size(measured)]
        prefix = "" if measured else "predicted_"
        readouts = [
            Readout("Training", figure(view.metrics[f"{prefix}train_error"]), "class1"),
            Readout("Test", figure(view.metrics[f"{prefix}test_error"]), "alert"),
            Readout("Best p", str(learner.predicted.test_error[:MOST_WEIGHTS].argmin() + 1), "theory"),
        ]
        return Picture(panels, self._card(view.metrics), readouts)

    def _fan(self, view: View) -> list[AnyMark]:
        learner, samples = self.learner, self.samples
        x, (_, _, bottom, top) = np.linspace(learner.x.min(), learner.x.max(), 160), self.stage.window(view)
        across = samples.inputs.to_user(x)

        def heights(y: Floats) -> Floats:
            return samples.target.to_user(y).clip(2 * bottom - top, 2 * top - bottom)

        smoother, targets = learner.smoother(x), learner.recent_targets(FITS_SHOWN)
        fits, marks = heights(targets @ smoother.T), list[AnyMark]()
        if self.settings.show_band:
            middle = smoother @ learner.truth.curve(learner.x[:, 0])
            reach = 1.96 * learner.truth.noise * np.linalg.norm(smoother, axis=1)
            low, high = heights(middle - reach), heights(middle + reach)
            marks.append(band(across, low, high, role="theory", fill=0.13, legend="95% predicted"))
        if len(fits):
            marks.append(graph(across, fits, role="update", width=1.2, opacity=0.4))
            marks.append(graph(across, fits[-1], role="update", width=2.5, legend="latest fits"))
            marks.append(graph(across, fits.mean(axis=0), role="class0", width=3.5, legend="their mean"))
        marks.append(
            graph(across, heights(learner.truth.curve(x)), role="theory", width=3, dashed=True, legend="truth")
        )
        if self.settings.show_own or not len(fits):
            marks.append(graph(across, heights(smoother @ learner.d), width=3, legend="fit to the points"))
        if not len(fits):
            return [*marks, *self.stage.points()]
        newest = np.column_stack([samples.inputs.to_user(learner.x), heights(targets[-1])])[:300]
        return [*marks, *self.stage.points(role="before", size=4), Points(newest, role="update", size=4.5)]

    def _errors(self, places: Floats, cases: slice, measured: Errors | None) -> tuple[list[AnyMark], Axis]:
        """Lines are theory and dots are measurements, on an axis that is fixed by the noise."""
        learner = self.learner
        noise = learner.truth.noise**2 * self._units
        worst = max(noise, float(learner.predicted.test_error[0]) * self._units, 1e-30)
        level = max(noise, 1e-4 * worst)
        y = Axis("mean e²", level / 50, max(30 * level, 3 * worst), log=True)
        marks: list[AnyMark] = [Rule("y", level, role="before", width=1.5, label="σ²")] if noise == level else []
        for name, (legend, role) in PARTS.items():
            theory = (getattr(learner.predicted, name)[cases] * self._units).clip(y.low / 1e3, y.high * 1e3)
            marks.append(graph(places, theory, role=role, legend=legend))
            if measured:
                dots = np.column_stack([places, getattr(measured, name)[cases] * self._units])
                # A bias smaller than the wobble of the mean fit has not been measured yet.
                wobble = 5 * measured.variance[cases] * self._units / learner.state.drawn
                seen = (dots[:, 1] > np.maximum(y.low, wobble * (name == "squared_bias"))) & (dots[:, 1] < y.high)
                marks.append(Points(dots[seen], role=role, size=3.2))
        return marks, y

    def _by_complexity(self, measured: Errors | None) -> Panel:
        marks, y = self._errors(np.arange(1.0, MOST_WEIGHTS + 1), slice(MOST_WEIGHTS), measured)
        marks.insert(0, Rule("x", self.settings.complexity, width=1.5))
        x = Axis("weights p", 0.5, MOST_WEIGHTS + 0.5, whole=True)
        note = "Lines: predicted. Dots: measured. Click to set p."
        return Panel(
            "complexity", "Against complexity", x, y, marks, drag="complexity", note=note, place="stage", width=0.75
        )

    def _by_size(self, measured: Errors | None) -> Panel:
        marks, y = self._errors(np.array(SIZES, float), slice(MOST_WEIGHTS, None), measured)
        marks.insert(0, Rule("x", len(self.learner.x), width=1.5))
        x = Axis("points N", 7, 230, log=True, ticks=[(size, str(size)) for size in (10, 20, 50, 100, 200)])
        note = f"The same model, p = {self.settings.complexity}, with fewer or more points."
        return Panel("size", "Against the number of points", x, y, marks, note=note)

    def _card(self, metrics: Mapping[str, float]) -> Card:
        def terms(prefix: str, relation: str) -> str:
            names = ("test_error", "squared_bias", "variance")
            test, bias, variance = (tint(PARTS[name][1], tex(plain(metrics[prefix + name]), 3)) for name in names)
            return f"{test} {relation} {tex(metrics['noise'], 3)} + {bias} + {variance}"

        def plain(value: float) -> float:
            return value if value > 1e-3 * metrics["noise"] else 0.0

        drawn, count, weights = self.learner.state.drawn, len(self.learner.x), self.settings.complexity
        lines = [SUM, terms("predicted_", "=")]
        sentence = "Theory predicts the error on new targets."
        if drawn > 1 and "train_error" in metrics:
            lines.append(terms("", r"\approx"))
            sentence = f"The error on new targets: as predicted, then as measured over {drawn:,} resamples."
        if self.settings.test_at == "same" and not self.settings.decay and weights <= count:
            low, high = (tex(metrics["noise"] * (1 + sign * weights / count), 3) for sign in (-1, 1))
            lines.append(rf"\sigma^2 (1 \mp p/N) = {tint('class1', low)},\ {tint('alert', high)}")
        return Card(sentence, lines)
