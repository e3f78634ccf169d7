"""Universal approximation: a sketched curve, and the hidden units that sum to it one by one."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data import generators
from chalknet.data.dataset import Dataset
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.rerun import rerun
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.approximation import Approximator, ApproximatorParams
from chalknet.learners.params import option
from chalknet.picture import (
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
    band,
    decades,
    figure,
    graph,
    round_up,
    segments,
    tex,
    tint,
)

SUM = r"f(x) = b + \textstyle\sum_j v_j\,\varphi(w_j x + b_j)"
_UNITS_TRIED = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
_POINTS_MEASURED = 2_000
_BACKPROP_PACE = 100.0


def _wave(x: Floats) -> Floats:
    return 1.2 * np.sin(3.5 * x)


_SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "hills": lambda x: 1.1 * np.sin(2 * x + 0.4) + 0.3 * x,
    "peak": lambda x: 2.4 * np.exp(-2.5 * x**2) - 1.1,
    "zigzag": lambda x: 2 * np.abs((x + 0.6) / 1.2 % 2 - 1) - 1,
    "chirp": lambda x: 1.2 * np.sin(1.5 * (x + 1.8) ** 2),
    "cliff": lambda x: np.where(x < 0.25, -0.7, 0.7) + 0.2 * x,
    "half": _wave,
}


def _preset(id: str, title: str, right: float = 1.8, size: int = 61) -> Preset:
    def make(random: Generator, size: int, noise: float) -> Dataset:
        x = np.linspace(-1.8, right, size)
        return Dataset.of(x[:, None], generators.jitter(random, _SHAPES[id](x), noise), box=generators.SQUARE)

    return Preset(id, title, make, size=size)


class Settings(ApproximatorParams, DataSettings):
    show_bound: bool = option(
        True, "Guaranteed band", "The proof keeps the finished sum inside it.",
        effect="view", when={"method": ("construct",)},
    )  # fmt: skip


def _error_is_halved(lab: "ApproximationLab") -> bool:
    coarse = rerun(lab, units=12)
    worst = lab.measure()["worst_error"]
    return 1.8 < coarse.measure()["worst_error"] / worst < 2.2 and worst <= lab.learner.bound(24)


def _wrong_only_beyond_the_data(lab: "ApproximationLab") -> bool:
    beyond = np.linspace(0.5, 1.8, 50)
    return lab.measure()["worst_error"] < 0.2 and np.abs(lab.predict(beyond[:, None]) - _wave(beyond)).max() > 1


def _beats_the_construction(lab: "ApproximationLab") -> bool:
    built = rerun(lab, method="construct")
    return 10 * lab.measure()["worst_error"] < built.measure()["worst_error"]


def _misses_what_exists(lab: "ApproximationLab") -> bool:
    built = rerun(lab, method="construct")
    return lab.measure()["mse"] > 5 * built.measure()["mse"]


class ApproximationLab(Lab[Settings, Approximator]):
    id = "approximation"
    title = "Any curve from sigmoids"
    summary = (
        "Each hidden unit adds one step to the output, and enough steps follow any continuous curve. "
        "Clear the points and drag to sketch your own."
    )
    position = 2
    Settings = Settings
    tasks = ("values",)
    most_features = 1
    unit = "step"
    event = ""
    speed = 1.5
    steps = 5_000
    score = "worst_error"
    settles = True
    presets = (
        _preset("hills", "Hills"),
        _preset("peak", "Peak"),
        _preset("zigzag", "Zigzag"),
        _preset("chirp", "Chirp", size=100),
        _preset("cliff", "Cliff"),
        _preset("half", "Half a wave", right=0.3, size=40),
        Preset("empty", "Your sketch", generators.empty_curve),
    )
    experiments = (
        Experiment(
            title="Twice the steps",
            question="Threshold units make a staircase. Twelve miss by up to 0.37. By how much will 24 miss?",
            answer="By half as much. H steps come within L/(2H) of a curve of length 1 that is nowhere steeper than L.",
            choices=("As much", "Half as much", "A quarter as much"),
            correct=1,
            preset="hills",
            settings={"activation": "threshold", "units": 24},
            steps=24,
            speed=3,
            check=_error_is_halved,
        ),
        Experiment(
            title="Beyond the data",
            question="The wave goes on to the right, but the points stop. What will the network do there?",
            answer="It goes flat, since every sigmoid has saturated. The theorem says nothing outside the interval.",
            choices=("Follow the wave", "Go on straight up", "Go flat"),
            correct=2,
            preset="half",
            settings={"units": 20},
            steps=20,
            speed=3,
            fails=True,
            check=_wrong_only_beyond_the_data,
        ),
        Experiment(
            title="Let backprop place them",
            question="The proof spaces its units evenly, and needs dozens. How close can training get with three?",
            answer="Over ten times closer than the proof's three: it fits a sigmoid to each side of the peak.",
            choices=("Less close", "About as close", "Much closer"),
            correct=2,
            preset="peak",
            settings={"method": "backprop", "units": 3},
            steps=3_000,
            speed=4,
            check=_beats_the_construction,
        ),
        Experiment(
            title="Exists, but is it found?",
            question="The construction follows this chirp with 32 units. Will backprop find weights as good?",
            answer="Not in this run: the fast wiggles stay unlearned. The theorem promises weights, not a way to them.",
            choices=("Yes, the theorem says so", "Not necessarily"),
            correct=1,
            preset="chirp",
            settings={"method": "backprop", "units": 32},
            steps=1_000,
            fails=True,
            check=_misses_what_exists,
        ),
    )

    def build(self) -> Approximator:
        return Approximator(self.settings, self.samples.x, self.samples.d, self.seed)

    def pace(self) -> float:
        return 1.0 if self.learner.constructs else _BACKPROP_PACE

    @property
    def _weights(self) -> Floats:
        return self.learner.state.network.weights

    @property
    def _size(self) -> float:
        """One of the learner's units of height, in the user's."""
        return float(self.samples.target.size[0])

    def measure(self) -> dict[str, float]:
        if not len(self.samples.x):
            return {}
        metrics = {"worst_error": abs(self.learner.worst(self._weights)[1]) * self._size}
        samples = self.samples
        for name, x, d in (("mse", samples.x, samples.d), ("test_mse", samples.test_x, samples.test_d)):
            if len(x):
                few = slice(None, None, len(x) // _POINTS_MEASURED + 1)
                metrics[name] = float(np.mean(np.square(d[few] - self.learner.predict(x[few])))) * self._size**2
        if self.learner.constructs:
            metrics["bound"] = self.learner.bound(self.settings.units) * self._size
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        w, b, v = self._weights[:-1].reshape(3, -1)
        weights, biases = self.samples.inputs.linear_to_user(w[:, None], b)
        bias = self.samples.target.to_user(self._weights[-1:])[0]
        return {"hidden_weights": weights[:, 0], "hidden_biases": biases, "weights": v * self._size, "bias": bias}

    def outputs(self, x: Floats) -> Floats:
        return self.learner.predict(x)

    def draw(self, view: View) -> Picture:
        if not len(self.samples.x):
            return Picture([self.stage.panel(self.stage.points(), equal=False)], Card(self.status.message, [SUM]))
        window = self.stage.window(view)
        across = self._across(*window[:2])
        terms = self._size * self.learner.terms(self.samples.inputs.to_learner(across), self._weights)
        marks = [*self._target(window), *self.stage.points(size=3.0), *self._sums(across, terms)]
        errors = self._errors_by_units() if self.learner.constructs else self._errors_by_steps(view)
        panels = [self.stage.panel(marks), self._units(view, across, terms), errors]
        return Picture(panels, self._card(), self._readouts(view))

    def _across(self, left: float, right: float) -> Floats:
        """Evenly spaced, and on both sides of each threshold, which keeps a staircase square."""
        even = np.linspace(left, right, 300)
        if self.settings.activation != "threshold":
            return even
        jumps = self.samples.inputs.to_user(-self._weights[:-1].reshape(3, -1)[1])
        nudge = 1e-6 * (right - left)
        return np.sort(np.concatenate([even[::30], [right], jumps - nudge, jumps + nudge]))

    def _target(self, window: tuple[float, float, float, float]) -> list[AnyMark]:
        left, right, bottom, top = window
        x, d = self.samples.inputs.to_user(self.learner.curve[0]), self.samples.target.to_user(self.learner.curve[1])
        outside = [[min(left, x[0]), bottom, x[0], top], [x[-1], bottom, max(right, x[-1]), top]]
        marks: list[AnyMark] = [Boxes(outside, role="faint", fill=0.22, legend="no guarantee")]
        if self.learner.constructs and self.settings.show_bound:
            reach = min(self.learner.bound(self.settings.units) * self._size, 100 * (top - bottom))
            marks.append(band(x, d - reach, d + reach, role="theory", fill=0.13, legend="guaranteed"))
        recipe = self.data.recipe
        if recipe and recipe.preset == "half" and not (recipe.drift or self.data.edited):
            onward = np.linspace(x[-1], max(right, x[-1]), 80)
            marks.append(graph(onward, _wave(onward), role="class1", dashed=True, width=1.5))
        return [*marks, graph(x, d, role="class1", width=1.5, legend="curve g")]

    def _sums(self, across: Floats, terms: Floats) -> list[AnyMark]:
        learner, newest = self.learner, self._newest
        total = self.samples.target.to_user(self._weights[-1:]) + terms.sum(axis=0)
        marks: list[AnyMark] = [graph(across, total, width=3, legend="sum f")]
        if newest is not None:
            before = total - terms[newest]
            marks.insert(0, graph(across, before, role="before", dashed=True, legend="before"))
            marks.insert(0, band(across, before, total, role="update", fill=0.25))
        elif self.step:
            x, error = learner.worst(self._weights)
            d = np.interp(x, *learner.curve)
            ends = np.column_stack([self.samples.inputs.to_user([x, x]), self.samples.target.to_user([d, d + error])])
            marks.append(segments(ends[:1], ends[1:], role="alert", width=4, legend="worst miss"))
        return marks

    @property
    def _newest(self) -> int | None:
        """The unit that was just put in, while more are to come."""
        placed = self.learner.state.placed
        return placed - 1 if 0 < placed < self.settings.units else None

    def _units(self, view: View, across: Floats, terms: Floats) -> Panel:
        learner, newest = self.learner, self._newest
        shown = terms[: learner.state.placed] if learner.constructs else terms
        # With many units, each needs fewer points.
        stride = 1 if self.settings.activation == "threshold" else len(shown) // 40 + 1
        rising = shown[:, -1] >= shown[:, 0]
        marks: list[AnyMark] = [graph(across[::stride], shown[:, ::stride], classes=rising, width=1.5, opacity=0.75)]
        if newest is not None:
            marks.append(graph(across, terms[newest], role="update", width=3.5))
        units = self.settings.units
        finished = learner.construction(units, units) if learner.constructs else self._weights
        reach = round_up(self._size * float(np.abs(learner.terms(learner.curve[0][[0, -1]], finished)).max()))
        x = Axis(self.data.features[0], *(view.window[:2] if view.window else self.stage.plane.x_range))
        return Panel("units", "What each hidden unit adds", x, Axis("v φ", -reach, reach), marks, place="below")

    @cached_property
    def _worst_by_units(self) -> Floats:
        """Rows of H, the finished construction's worst error, and its bound."""
        learner, counts = self.learner, sorted({*_UNITS_TRIED, self.settings.units})
        rows = [
            (units, abs(learner.worst(learner.construction(units, units))[1]), learner.bound(units)) for units in counts
        ]
        return np.array(rows) * [1, self._size, self._size]

    def _errors_by_units(self) -> Panel:
        rows = self._worst_by_units
        y = decades("worst miss", rows[:, 1:], most=5)
        rows = np.column_stack([rows[:, 0], np.maximum(rows[:, 1:], y.low)])
        marks: list[AnyMark] = [
            Lines(rows[:, [0, 2]], role="theory", legend="bound"),
            Lines(rows[:, :2], legend="measured"),
            Points(rows[rows[:, 0] == self.settings.units, :2], role="alert", size=5, labels=["this H"]),
        ]
        x = Axis("hidden units H", 1, _UNITS_TRIED[-1], log=True)
        return Panel("errors", "More units, less error", x, y, marks, note="Once all H units are in place.")

    def _errors_by_steps(self, view: View) -> Panel:
        series: dict[str, tuple[str, Role]] = {"mse": ("training", "ink"), "test_mse": ("test", "class1")}
        return view.curves("Learning curve", "mean squared error", series, log=True, id="errors")

    def _card(self) -> Card:
        learner, settings, newest = self.learner, self.settings, self._newest
        if not learner.constructs:
            return Card("Every unit's place, slope and height moves downhill on the squared error.", [SUM])
        if newest is not None:
            v = self._weights[2 * settings.units + newest] * self._size
            relu = settings.activation == "relu"
            what = r"\text{change of rise}" if relu else rf"g(x_{{{newest + 1}}}) - g(x_{{{newest}}})"
            sentence = "bends the sum to the curve's slope in" if relu else "adds as much as the curve rises across"
            height = tint("update", rf"v_{{{newest + 1}}} = {what} = {tex(v)}")
            return Card(f"Unit {newest + 1} {sentence} its cell.", [SUM, height])
        slope = learner.steepest * self._size / float(self.samples.inputs.size[0])
        width = learner.span * float(self.samples.inputs.size[0]) / settings.units
        share = r"(\tfrac12 + \tfrac{2 \ln 2}{w h})" if settings.activation == "sigmoid" else "/2"
        bound = tint("theory", rf"|f - g| \le L h {share} = {tex(learner.bound(settings.units) * self._size)}")
        sentence = f"The curve is nowhere steeper than L, and each of the {settings.units} units has a cell of width h."
        return Card(sentence, [SUM, bound, rf"L = {tex(slope)}, \quad h = {tex(width)}"])

    def _readouts(self, view: View) -> list[Readout]:
        metrics, units = view.metrics, self.settings.units
        count = f"{self.learner.state.placed} of {units}" if self.learner.constructs else str(units)
        readouts = [Readout("Units", count), Readout("Worst miss", figure(metrics["worst_error"], 2), "alert")]
        if "bound" in metrics:
            readouts.append(Readout("Final bound", figure(metrics["bound"], 2), "theory"))
        if "test_mse" in metrics:
            readouts.append(Readout("Test MSE", figure(metrics["test_mse"], 2)))
        return readouts
