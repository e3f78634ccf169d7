"""LMS and its relatives: a swarm of learners chases the optimum, and its error is drawn over the theory's."""

import math
from functools import cached_property
from typing import Literal

import numpy as np

from chalknet.arrays import Floats
from chalknet.data import linear_sets
from chalknet.errors import InputError
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.linear.linear_fit import LinearFit, learning_curves
from chalknet.labs.linear.lms_experiments import EXPERIMENTS
from chalknet.labs.presets import Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.lms_swarm import Swarm, SwarmParams
from chalknet.learners.misadjustment import gaussian_lms, rls_share
from chalknet.learners.params import option
from chalknet.learners.sampling import ORDER_HELP
from chalknet.picture import (
    Action,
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
    ellipses,
    figure,
    percent,
    round_up,
    tex,
    tint,
)
from chalknet.picture.arithmetic import difference

PUSHES = {
    "lms": r"\mu\, e\, \mathbf x",
    "nlms": r"\mu\, e\, \mathbf x / (\varepsilon + \|\mathbf x\|^2)",
    "rls": r"e\, \mathbf P \mathbf x / (\gamma + \mathbf x^\top \mathbf P \mathbf x)",
}
TEXTBOOK = {"lms": r"\tfrac{S}{1-S}", "nlms": r"\tfrac{\mu}{2-\mu}", "rls": r"n\,\tfrac{1-\gamma}{1+\gamma}"}
LOAD = r"S = \textstyle\sum_i \tfrac{\mu\lambda_i}{2(1-\mu\lambda_i)}"
SWARM = {"learners": 200, "order": "random", "step_size": 0.05}
MOST_LINES = 40
MOST_MOVED_POINTS = 500


class Settings(SwarmParams, DataSettings):
    order: Literal["auto", "cyclic", "shuffled", "random"] = option(  # type: ignore[assignment]
        "auto", "Order", f"{ORDER_HELP} Auto is cyclic, or shuffled while the step size is auto too.", rare=True
    )


class LmsLab(LinearFit[Settings, Swarm]):
    id = "lms"
    title = "LMS and RLS"
    summary = (
        "LMS follows the gradient of one sample at a time, so it is cheap and can track a moving target, but it "
        "never comes to rest. A swarm of learners shows the price of a larger step, just where theory puts it."
    )
    position = 2
    Settings = Settings
    speed = 50.0
    steps = 200_000
    presets = (
        Preset("line", "Noisy line", linear_sets.line(1, 0.7), size=80, noise=0.5, settings=SWARM),
        Preset("white", "Whitened", linear_sets.line(0, 1), size=80, noise=0.5, settings=SWARM),
        Preset("far", "Far from zero", linear_sets.line(2, 0.35), size=80, noise=0.25, settings=SWARM),
        Preset("fan", "Uneven noise", linear_sets.fan, size=80, noise=0.5, settings=SWARM),
        Preset("plane", "Two inputs", linear_sets.plane, size=150, noise=0.5, settings={**SWARM, "bias": False}),
        Preset.fixed("penguins", "Penguin mass", linear_sets.penguin_mass, **SWARM),
        Preset("empty", "Empty", linear_sets.empty, settings=SWARM),
    )
    experiments = EXPERIMENTS

    def build(self) -> Swarm:
        params = self.settings
        if params.order == "auto":
            # Taken in turn, a sorted file would leave the weights fitted to its last rows.
            shuffles = params.method != "rls" and not params.step_size
            params = params.model_copy(update={"order": "shuffled" if shuffles else "cyclic"})
        return Swarm(params, self.samples.x, self.samples.d, self.seed)

    def pace(self) -> float:
        """The first steps are the long ones."""
        return min(1.0, 0.15 + self.learner.state.step / 60)

    def measure(self) -> dict[str, float]:
        swarm = self.learner
        if swarm.needs():
            return {}
        metrics = self.errors(swarm.shift) | {"excess": swarm.excess * self.squared_unit}
        if (expected := swarm.expected_excess) is not None:
            metrics["predicted_excess"] = expected * self.squared_unit
        if swarm.surface.least_error and swarm.state.since:
            metrics["misadjustment"] = swarm.state.lasting_excess / swarm.surface.least_error
        if math.isfinite(swarm.expected_misadjustment):
            metrics["predicted_misadjustment"] = swarm.expected_misadjustment
        return metrics

    def translate(self, edit: Handle) -> Edit:
        if edit.name != "step_size":
            return edit
        if self.settings.method == "rls":
            return SetValues(values={"forgetting": 1 - min(max(edit.x, 0.0), 0.9)})
        return SetValues(values={"step_size": min(max(edit.x, float(self._tradeoff[0, 0])), 1e3)})

    def handle(self, edit: Handle) -> None:
        swarm, state = self.learner, self.learner.state
        if edit.name == "optimum":
            optimum = swarm.surface.optimum + swarm.shift
            state.dragged += self.plane.moved(optimum, edit.x, edit.y) - optimum
        elif edit.name == "home":
            state.dragged[:], state.turn = 0.0, 0.0
        else:
            raise InputError("There is no such handle in this lab.")

    def draw(self, view: View) -> Picture:
        if self.learner.needs():
            panels = [self.stage.panel(self.points(), title="Points and fit"), self.plane.panel([])]
            return Picture(panels, Card(self.status.message, [self._rule]))
        displaced = self.learner.shift.any() and not self.settings.wander
        actions = [Action("home", "Put the optimum back")] if displaced else []
        panels = [self._fit(view), self._bowl(), self._curve(view), self._price(view)]
        return Picture(panels, self._card(), self._readouts(view), actions)

    def _fit(self, view: View) -> Panel:
        stage, swarm, shift = self.stage, self.learner, self.learner.shift
        graphed, moved = stage.plane.plots_target, bool(shift.any())
        marks: list[AnyMark] = []
        if graphed:
            marks.append(self.lines(view, swarm.state.weights[1:MOST_LINES, 0], width=1, opacity=0.15))
        else:
            marks.append(self.shading(view))
        marks += self.points(opacity=0.2) if moved and graphed else self.points()
        if moved and graphed:
            rows = slice(None, None, len(swarm.x) // MOST_MOVED_POINTS + 1)
            marks.append(Points(self._places(rows), role="class1", size=4.5))
        if graphed:
            optimum = swarm.surface.optimum + shift
            marks.append(self.lines(view, optimum, role="theory", dashed=True, legend="optimum"))
            marks.append(self.lines(view, self.weights, role="update", width=3, legend="first learner"))
        if swarm.state.sample >= 0:
            place = self._places(slice(swarm.state.sample, swarm.state.sample + 1))
            marks.append(Points(place, shape="ring", size=12, role="update"))
        note = "The targets move with the optimum." if moved else ""
        return stage.panel(marks, title="Points and fit", note=note)

    def _places(self, rows: slice) -> Floats:
        """Where these samples lie once the optimum has moved."""
        places = self.stage.place(rows)
        if self.stage.plane.plots_target:
            places[:, 1] += self.learner.surface.x[rows] @ self.learner.shift * self.samples.target.size[0]
        return places

    def _bowl(self) -> Panel:
        plane, swarm, surface = self.plane, self.learner, self.learner.surface
        optimum, places = surface.optimum + swarm.shift, plane.project(swarm.state.weights[:, 0])
        marks = [plane.contours(optimum)]
        if self.settings.wander:
            course = surface.optimum + swarm.shift_at(np.linspace(0, 2 * np.pi, 80))
            marks.append(Lines(plane.project(course), role="theory", width=1, dashed=True))
        marks.append(Points(places[1:], shape="dot", size=2.5, opacity=0.5))
        if swarm.follows_theory and swarm.state.step:
            marks.append(self._predicted_cloud())
        marks += [
            Points(places[:1], role="update", shape="dot", size=5.5),
            Points([plane.project(optimum)], role="theory", shape="star", size=7, drag="optimum"),
        ]
        alone = " Raise Learners to see a swarm." if len(places) == 1 else ""
        return plane.panel(marks, f"Drag the star to move the optimum.{alone}", drag="optimum")

    def _predicted_cloud(self) -> Lines:
        plane, state, theory = self.plane, self.learner.state, self.learner.theory
        modes, (i, j) = plane.surface.plane @ theory.descended.modes.T, theory.entries.T
        values, vectors = np.linalg.eigh(modes[:, i] * state.expected_covariance @ modes[:, j].T)
        axes = 2 * np.sqrt(np.clip(values, 0, 1e4 * plane.reach**2))[:, None] * vectors.T
        center = plane.project(state.expected_mean @ theory.descended.modes)
        return ellipses(center, axes, role="theory", legend="predicted, 2σ")

    def _curve(self, view: View) -> Panel:
        swarm, learners = self.learner, self.settings.learners
        least = swarm.surface.least_error * self.squared_unit
        floor = least * swarm.expected_misadjustment if least else 0.0
        has_floor = 0 < floor < math.inf
        measured, predicted, y = learning_curves(view, 0.7 * floor if has_floor else least / 100)
        marks: list[AnyMark] = []
        if has_floor:
            marks.append(Rule("y", floor, role="theory", width=1.5, legend="predicted floor"))
        if len(predicted):
            marks.append(Lines(predicted, role="theory", width=5, opacity=0.6, legend="predicted"))
        marks.append(
            Lines(measured, width=1.5, legend=f"mean of {learners:,} learners" if learners > 1 else "measured")
        )
        x = Axis("samples", 0, round_up(max(view.step, 20 if math.isinf(floor) else 200)), whole=True)
        in_turn = learners == 1 and self.settings.order != "random"
        note = "Theory assumes samples drawn at random, and these are not (see Order)." if in_turn else ""
        return Panel("curve", "Learning curve: error above the least", x, y, marks, place="below", note=note)

    @property
    def _knob(self) -> float:
        """What trades speed for misadjustment: μ, or for RLS 1 − γ."""
        return 1 - self.settings.forgetting if self.settings.method == "rls" else self.learner.adaptation.step_size

    def textbook(self, knob: Floats) -> Floats:
        surface, method = self.learner.surface, self.settings.method
        if method == "rls":
            return surface.rank * rls_share(1 - knob)
        if method == "nlms":
            return np.where(knob < 2, knob / np.maximum(2 - knob, 1e-12), np.inf)
        return gaussian_lms(knob, surface.eigenvalues)

    @cached_property
    def _tradeoff(self) -> Floats:
        """Rows of a knob's value, the misadjustment predicted for these points, and the textbook's."""
        theory, rls = self.learner.theory, self.settings.method == "rls"
        knobs = np.append(np.geomspace(0.004, 0.5, 30), np.linspace(0.52, 0.99, 30)) * (
            0.5 if rls else theory.step_limit
        )
        costs = theory.effective_weights * rls_share(1 - knobs) if rls else theory.misadjustment(knobs)
        return np.column_stack([knobs, np.clip(costs, 1e-6, 1e6), np.clip(self.textbook(knobs), 1e-6, 1e6)])

    def _price(self, view: View) -> Panel:
        swarm, method, curve, step = self.learner, self.settings.method, self._tradeoff, self._knob
        marks: list[AnyMark] = [
            Lines(curve[:, ::2], role="theory", width=1.5, dashed=True, legend="textbook"),
            Lines(curve[:, :2], role="theory", width=2.5, legend="these points"),
        ]
        end, note = curve[-1, 0] * 1.5, "Drag to choose."
        if method == "lms":
            mean_limit = 2 / swarm.surface.steepest
            end, note = (
                1.5 * mean_limit,
                "The textbook assumes Gaussian inputs. In the red, the variance has no bound. Drag to set μ.",
            )
            marks.append(
                bars(
                    [(swarm.theory.step_limit + end) / 2],
                    10,
                    base=1e-3,
                    breadth=end - swarm.theory.step_limit,
                    role="alert",
                    fill=0.08,
                )
            )
            marks.append(Rule("x", mean_limit, role="before", width=1.5, legend="2/λmax"))
        if step:
            at = min(max(step, curve[0, 0]), end)
            marks.append(Rule("x", at, role="update", dashed=False, width=1))
            if "misadjustment" in view.metrics:
                cost = min(max(view.metrics["misadjustment"], 1e-3), 10)
                marks.append(Points([[at, cost]], shape="dot", size=5.5, labels=["measured"]))
        else:
            note = "With nothing forgotten, the excess keeps falling like 1/k. Drag to forget."
        if self.settings.wander:
            note = "The curve is for an optimum at rest. Lagging behind a moving one costs more."
        x = Axis("1 − γ" if method == "rls" else "step size μ", curve[0, 0], end, log=True)
        y = Axis("M", 1e-3, 10, log=True, ticks=[(0.01, "1%"), (0.1, "10%"), (1, "100%")])
        return Panel("price", "Misadjustment M = (J − J*)/J*", x, y, marks, drag="step_size", note=note)

    @property
    def _rule(self) -> str:
        return r"\mathbf w \leftarrow \mathbf w + " + tint("update", PUSHES[self.settings.method])

    def _card(self) -> Card:
        state = self.learner.state
        if state.sample < 0:
            sentence, error = "Each learner draws a point, and corrects a share of its error there.", "e = d - y"
        else:
            d, e = state.latest
            sentence = "The first learner drew the ringed point, and moved toward it."
            error = f"e = d - y = {difference(d, d - e)}"
        theory = [self._prediction, LOAD] if self.settings.method == "lms" else [self._prediction]
        return Card(sentence, [self._rule, error, *(tint("theory", line) for line in theory)])

    @cached_property
    def _prediction(self) -> str:
        if not self._knob:
            return r"\text{textbook: } M \approx n/k \text{ after } k \text{ samples}"
        cost = float(self.textbook(np.array(self._knob)))
        value = rf"{tex(100 * cost, 1)}\%" if math.isfinite(cost) else r"\infty"
        return rf"\text{{textbook: }} M \approx {TEXTBOOK[self.settings.method]} = {value}"

    def _readouts(self, view: View) -> list[Readout]:
        metrics = view.metrics
        measured, predicted = metrics.get("misadjustment"), metrics.get("predicted_misadjustment")
        if not self._knob and "predicted_excess" in metrics and self.learner.surface.least_error:
            predicted = metrics["predicted_excess"] / (self.learner.surface.least_error * self.squared_unit)
        readouts = [
            Readout("Error J", figure(metrics["mse"] / 2)),
            Readout("Measured M", "–" if measured is None else _share(measured)),
            Readout(
                "M if still" if self.settings.wander else "Predicted M",
                "no limit" if predicted is None else _share(predicted),
                "theory",
            ),
        ]
        if "test_mse" in metrics:
            readouts.append(Readout("Test J", figure(metrics["test_mse"] / 2)))
        if not self.settings.step_size and self.settings.method != "rls":
            readouts.append(Readout("Chosen μ", figure(self.learner.adaptation.step_size, 2)))
        return readouts[:4]


def _share(fraction: float) -> str:
    return percent(fraction) if fraction < 10 else f"{figure(fraction, 2)}×"
