"""Steepest descent: the path down the error ellipses to the Wiener point, and the decay of each mode."""

from functools import cached_property

import numpy as np

from chalknet.arrays import Floats
from chalknet.data import linear_sets
from chalknet.errors import InputError
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.linear.linear_fit import LinearFit, learning_curves
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.params import option
from chalknet.learners.steepest_descent import PATH_KEPT, DescentParams, SteepestDescent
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
    Rule,
    bars,
    figure,
    graph,
    round_up,
    segments,
    tex,
    tex_vector,
    tint,
)
from chalknet.picture.arithmetic import small_vector

RULE = r"\mathbf w \leftarrow \mathbf w + " + tint("update", r"\mu\,(\mathbf P - \mathbf R \mathbf w)")
MOST_BARS = 6
MOST_RESIDUALS = 300


class Settings(DescentParams, DataSettings):
    show_errors: bool = option(True, "Errors", "Each point's e = d − y. J is half their mean square.", effect="view")
    show_modes: bool = option(True, "Modes", "The eigenvectors of R: the axes of the ellipses.", effect="view")


def _zigzags_home(lab: "WienerLab") -> bool:
    steep = lab.learner.surface.offsets(lab.learner.state.path[:10])[:, 0]
    return bool((steep[1:] * steep[:-1] < 0).all()) and lab.measure()["excess"] < 1e-4


def _only_the_steep_mode_grows(lab: "WienerLab") -> bool:
    left = np.abs(lab.shares_left(lab.learner.surface.offsets(lab.weights)))
    return bool(left[0] > 4 and left[1] < 0.05)


def _crawls(lab: "WienerLab") -> bool:
    left = lab.shares_left(lab.learner.surface.offsets(lab.weights))
    return bool(abs(left[0]) < 1e-9 and left[1] > 0.5)


class WienerLab(LinearFit[Settings, SteepestDescent]):
    id = "wiener"
    title = "Wiener solution"
    summary = (
        "The squared error of a linear unit is a bowl, and steepest descent walks down it to the best weights. "
        "The eigenvalues of your own points say exactly how fast, and how large a step is too large."
    )
    position = 1
    Settings = Settings
    unit = "step"
    event = ""
    speed = 4.0
    steps = 1_000_000
    settles = True
    presets = (
        Preset("line", "Noisy line", linear_sets.line(1, 0.7), size=30, noise=0.4, settings={"step_size": 0.3}),
        Preset("white", "Whitened", linear_sets.line(0, 1), size=30, noise=0.4, settings={"step_size": 0.3}),
        Preset("far", "Far from zero", linear_sets.line(2, 0.35), size=30, noise=0.2, settings={"step_size": 0.2}),
        Preset("plane", "Two inputs", linear_sets.plane, size=80, noise=0.3, settings={"bias": False}),
        Preset.fixed("penguins", "Penguin mass", linear_sets.penguin_mass),
        Preset("empty", "Empty", linear_sets.empty),
    )
    experiments = (
        Experiment(
            title="A bold step",
            question="μ = 0.8 lies between 1/λmax and 2/λmax. What will the path look like?",
            answer="A zigzag. The steep mode's factor 1 − μλ is negative, so it flips at each step as it shrinks.",
            choices=("A smooth curve to the bottom", "A zigzag to the bottom", "A zigzag that grows"),
            correct=1,
            preset="line",
            settings={"step_size": 0.8},
            steps=30,
            check=_zigzags_home,
        ),
        Experiment(
            title="Past the limit",
            question="μ = 0.92 is just 5% above 2/λmax. Does 5% matter?",
            answer="It diverges. Each step overshoots the valley by more than the last, while the gentle mode decays.",
            choices=("No, it settles more slowly", "It bounces at one height", "Yes, it diverges"),
            correct=2,
            preset="line",
            settings={"step_size": 0.92},
            steps=16,
            fails=True,
            check=_only_the_steep_mode_grows,
        ),
        Experiment(
            title="Whitened data",
            question="These inputs have mean 0 and variance 1, so R = I. With μ = 1, how many steps will it take?",
            answer="One. The ellipses are circles, so the gradient points at the optimum, and every 1 − μλ is 0.",
            choices=("One", "Two, one for each weight", "Dozens"),
            correct=0,
            preset="white",
            settings={"step_size": 1.0},
            steps=10,
            check=lambda lab: lab.status.kind == "converged" and lab.step == 1,
        ),
        Experiment(
            title="A narrow valley",
            question="The same line, but its points lie far from x = 0. How near will 100 steps get?",
            answer="Not halfway along the valley. The steep mode caps μ, and the gentle one is 200 times slower.",
            choices=("All the way", "Nine tenths of the way", "Not even halfway"),
            correct=2,
            preset="far",
            steps=100,
            speed=15,
            check=_crawls,
        ),
    )

    def build(self) -> SteepestDescent:
        return SteepestDescent(self.settings, self.samples.x, self.samples.d, self.seed)

    def pace(self) -> float:
        """The last digits take most of the steps, and show nothing."""
        return 1 + (min(self.learner.state.since, 200) / 40) ** 2

    def measure(self) -> dict[str, float]:
        if self.learner.needs():
            return {}
        learner, surface = self.learner, self.learner.surface
        predicted = 0.5 * learner.predicted_offsets(learner.state.since) ** 2 @ surface.eigenvalues
        return self.errors() | {
            "excess": surface.excess(self.weights) * self.squared_unit,
            "predicted_excess": float(predicted) * self.squared_unit,
            "step_limit": learner.step_limit,
            "eigenvalue_spread": surface.steepest / surface.gentlest,
        }

    def translate(self, edit: Handle) -> Edit:
        if edit.name == "step_size":
            return SetValues(values={"step_size": min(max(edit.x, 0.005 * self.learner.step_limit), 1e3)})
        return edit

    def handle(self, edit: Handle) -> None:
        if edit.name != "weights":
            raise InputError("There is no such handle in this lab.")
        self.learner.state.weights[:] = self.plane.moved(self.weights, edit.x, edit.y)

    def draw(self, view: View) -> Picture:
        if self.learner.needs():
            panels = [self.stage.panel(self.points(), title="Points and fit"), self.plane.panel([])]
            return Picture(panels, Card(self.status.message, [RULE]))
        metrics = view.metrics
        readouts = [
            Readout("Error J", figure(metrics["mse"] / 2)),
            Readout("Least J*", figure(self.learner.surface.least_error * self.squared_unit), "theory"),
            Readout("λmax/λmin", figure(metrics["eigenvalue_spread"])),
        ]
        if "test_mse" in metrics:
            readouts.append(Readout("Test J", figure(metrics["test_mse"] / 2)))
        panels = [self._fit(view), self._bowl(), self._curve(view), self._modes(), self._limit()]
        return Picture(panels, self._card(), readouts)

    def _fit(self, view: View) -> Panel:
        stage, state = self.stage, self.learner.state
        if not stage.plane.plots_target:
            return stage.panel([self.shading(view), *self.points()], title="Points and fit")
        marks: list[AnyMark] = []
        if self.settings.show_errors and len(self.samples.x) <= MOST_RESIDUALS:
            places = stage.place(slice(None))
            feet = np.column_stack([places[:, 0], self.heights(self.samples.x, self.weights)])
            marks.append(segments(places, feet, role="before", width=1))
        marks.append(self.lines(view, self.learner.surface.optimum, role="theory", dashed=True, legend="Wiener"))
        if state.since:
            marks.append(self.lines(view, state.before, role="before", width=1.5))
        marks += [*self.points(), self.lines(view, self.weights, width=3, legend="now")]
        return stage.panel(marks, title="Points and fit")

    def _bowl(self) -> Panel:
        plane, state, optimum = self.plane, self.learner.state, self.learner.surface.optimum
        best, now = plane.project(optimum), plane.project(self.weights)
        marks = [plane.contours(optimum)]
        if self.settings.show_modes:
            reach = 4 * plane.reach * plane.half_axes / np.linalg.norm(plane.half_axes, axis=1, keepdims=True)
            marks.append(segments(best - reach, best + reach, role="theory", dashed=True, width=1, opacity=0.7))
        path = plane.project(state.path[: min(state.since + 1, PATH_KEPT)])
        marks += [
            Lines(np.vstack([path, now]), width=1.5),
            Points(path, size=2.5, shape="dot"),
            Points([best], role="theory", shape="star", size=9, labels=["w*"]),
        ]
        if state.since and state.outcome == "running":
            marks.append(Arrows([plane.project(state.before)], [now], role="update"))
        marks.append(Points([now], size=6, shape="dot", drag="weights"))
        return plane.panel(marks, "Click anywhere to start from there.", drag="weights")

    def _curve(self, view: View) -> Panel:
        measured, predicted, y = learning_curves(view, 1e-4 * view.curve("excess")[0, 1])
        marks: list[AnyMark] = [
            Lines(predicted, role="theory", width=2.5, legend="predicted"),
            Points(measured, size=2.5, shape="dot", legend="measured"),
        ]
        x = Axis("steps", 0, round_up(max(view.step, 20)), whole=True)
        return Panel("curve", "Error above the least", x, y, marks, place="below")

    @cached_property
    def _modes_shown(self) -> list[int]:
        """From the steepest to the gentlest."""
        last = max(self.learner.surface.rank - 1, 0)
        return sorted({round(place) for place in np.linspace(0, last, MOST_BARS)})

    def shares_left(self, offsets: Floats) -> Floats:
        """Each mode's offset as a share of what it was at the latest edit. One that began at rest stays at 0."""
        first = self.learner.predicted_offsets(0)
        moving = np.abs(first) > 1e-9 * self.plane.reach
        return np.divide(offsets, first, out=np.zeros_like(first), where=moving)

    def _modes(self) -> Panel:
        learner, shown = self.learner, self._modes_shown
        places = np.arange(len(shown))
        measured, predicted = (
            np.clip(self.shares_left(offsets)[shown], -1e6, 1e6)
            for offsets in (learner.surface.offsets(self.weights), learner.predicted_offsets(learner.state.since))
        )
        tips = [f"Each step multiplies it by {figure(factor)}" for factor in learner.factors[shown]]
        marks: list[AnyMark] = [
            Rule("y", 0, role="before", dashed=False, width=1),
            bars(places, measured, breadth=0.5, role="class1", tips=tips),
            graph(places[:, None] + [-0.36, 0.36], predicted[:, None], role="theory", width=3, legend="(1 − μλ)ᵏ"),
        ]
        ticks = [(float(place), figure(learner.surface.eigenvalues[mode], 2)) for place, mode in enumerate(shown)]
        top = 1.2 * round_up(max(0.99 * float(np.abs(measured).max()), 1))
        x = Axis("eigenvalue λ", -0.6, len(shown) - 0.4, ticks=ticks)
        return Panel("modes", "What is left of each mode", x, Axis("u / u(0)", -top, top), marks)

    def _limit(self) -> Panel:
        learner, limit = self.learner, self.learner.step_limit
        values, end = learner.surface.eigenvalues[self._modes_shown], 1.3 * limit
        step = min(learner.step_size, end)
        factors = 1 - step * values
        marks: list[AnyMark] = [
            bars([(limit + end) / 2], 1.15, base=-1.7, breadth=end - limit, role="alert", fill=0.08),
            Rule("y", 0, role="before", dashed=False, width=1),
            Rule("y", -1, role="alert", width=1),
            graph([0, end], 1 - np.outer(values, [0, end]), role="theory"),
            Rule("x", step, role="update", dashed=False),
            Points(np.column_stack([np.full(len(values), step), factors]), role="update", shape="dot", size=5),
        ]
        x = Axis("step size μ", 0, end, ticks=[(0, "0"), (limit / 2, "1/λmax"), (limit, "2/λmax")])
        note = "A line for each mode. Below 0 it zigzags; below −1 it grows. Drag to set μ."
        return Panel(
            "limit",
            "The step-size limit",
            x,
            Axis("1 − μλ", -1.7, 1.15),
            marks,
            drag="step_size",
            note=note,
            height=1.4,
        )

    def _card(self) -> Card:
        learner, state = self.learner, self.learner.state
        stable = learner.step_size < learner.step_limit
        limit = tint("theory", rf"2/\lambda_{{\max}} = {tex(learner.step_limit)}")
        relation = "<" if stable else tint("alert", r"\ge")
        verdict = rf"\mu = {tex(learner.step_size)} {relation} {limit}"
        if not state.since or state.outcome != "running":
            solution = tint(
                "theory", rf"\mathbf w^* = \mathbf R^{{-1}}\mathbf P = {tex_vector(learner.surface.optimum)}"
            )
            sentence = "Each step goes straight downhill on J = ½E[e²], where e = d − y."
            return Card(sentence, [RULE, solution, verdict])
        push = (
            f"{tint('before', tex_vector(state.before))} + {tint('update', small_vector(self.weights - state.before))}"
        )
        return Card(
            "The step goes straight downhill, at right angles to the ellipse that it left.", [RULE, push, verdict]
        )
