"""A belief about the weights, as an ellipse and as a band of curves, narrowing with every point."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data import generators, linear_sets
from chalknet.data.dataset import Dataset
from chalknet.data.even_curves import CURVES
from chalknet.data.generators import curve
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.bayes import Bayes, BayesParams, Belief
from chalknet.learners.params import number
from chalknet.picture import (
    AnyMark,
    Axis,
    Boundary,
    Card,
    Panel,
    Picture,
    Points,
    Readout,
    band,
    bars,
    ellipses,
    figure,
    graph,
    percent,
    round_up,
    tex,
    tex_vector,
    tint,
)
from chalknet.picture.panels import Place

FORECASTS = 100
"""How many of the first points are set against what was predicted for them, and weighed as evidence."""
BAND_95, ELLIPSE_95 = 1.96, 2.448
"""In deviations."""
FARTHEST = 1e30
SIZES = np.arange(1, 13)


class Settings(BayesParams, DataSettings):
    draws: int = number(8, 0, 40, "Draws", "How many sets of weights are drawn from the belief.", effect="view")


def _gap(random: Generator, size: int, noise: float) -> Dataset:
    x = random.uniform(0.9, 1.8, size) * (-1) ** np.arange(size)
    return Dataset.of(x[:, None], generators.jitter(random, np.sin(2 * x), noise), box=generators.SQUARE)


def _doubt(lab: "BayesLab", x: float) -> float:
    return float(lab.learner.belief().deviation(lab.learner.functions(np.array([[x]])))[0])


def _is_a_ridge(lab: "BayesLab") -> bool:
    narrow, wide = np.linalg.eigvalsh(lab.learner.belief().root)
    return bool(narrow < wide / 2 and np.isclose(wide, lab.settings.prior))


class BayesLab(Lab[Settings, Bayes]):
    id = "bayes"
    title = "Bayesian regression"
    summary = (
        "Instead of one best fit, the learner keeps a belief about all the weights that might be right. "
        "Each point narrows it, and the band shows how sure the prediction is."
    )
    position = 3
    Settings = Settings
    tasks = ("values",)
    most_points = 50_000
    most_features = 100
    unit = "point"
    event = ""
    speed = 1.5
    steps = 50_000
    score = "mse"
    settles = True
    presets = (
        Preset("line", "Noisy line", curve(lambda x: 0.7 * x - 0.3), size=20, noise=0.3, settings={"noise": 0.3}),
        Preset("gap", "A gap", _gap, size=20, noise=0.12, settings={"noise": 0.12, "basis": "gaussian", "count": 12}),
        Preset(
            "cubic", "Cubic", curve(CURVES["cubic"]), size=40, noise=0.2,
            settings={"noise": 0.2, "basis": "polynomial", "count": 10},
        ),
        Preset("wave", "Wave", curve(CURVES["wave"]), size=60, noise=0.1, settings={"noise": 0.1}),
        Preset.fixed("penguins", "Penguin mass", linear_sets.penguin_mass),
        Preset("empty", "Empty", generators.empty_curve, settings={"noise": 0.3}),
    )  # fmt: skip
    experiments = (
        Experiment(
            title="One point",
            question="The prior is a circle in the plane of slope and bias. What will one point make of it?",
            answer="A thin ellipse, as long as before. It pins the line at one place and leaves it free to turn.",
            choices=("A smaller circle", "A thin ellipse", "A single spot"),
            correct=1,
            steps=1,
            check=_is_a_ridge,
        ),
        Experiment(
            title="Mind the gap",
            question="There are points on the left and on the right. Where will the band be widest?",
            answer="In the gap, where the doubt is several times larger. The model knows what it has not seen.",
            choices=("Among the points", "In the gap", "The same everywhere"),
            correct=1,
            preset="gap",
            steps=20,
            speed=3,
            check=lambda lab: _doubt(lab, 0) > 4 * max(_doubt(lab, -1.35), _doubt(lab, 1.35)),
        ),
        Experiment(
            title="Occam's razor",
            question="More terms always fit better. How many will make these points most probable?",
            answer="Four, the cubic that made them. A richer model spreads its bets over data that never came.",
            choices=("Two", "Four", "As many as possible"),
            correct=1,
            preset="cubic",
            steps=40,
            speed=5,
            check=lambda lab: SIZES[lab.evidence_by_size().argmax()] == 4,
        ),
        Experiment(
            title="Sure and wrong",
            question="A straight line meets a wave. Will its 95% band widen to cover the points?",
            answer="No: it narrows, and misses most of them. The band is only as good as the model behind it.",
            choices=("Yes", "No"),
            correct=1,
            preset="wave",
            steps=60,
            speed=8,
            fails=True,
            check=lambda lab: lab.measure()["coverage"] < 0.5,
        ),
    )

    def build(self) -> Bayes:
        samples, spread = self.samples, self.data.spread
        # The functions stay put while points come and go.
        low, high = samples.inputs.to_learner([spread.low[:-1], spread.high[:-1]])[:, 0].tolist()
        params = self.settings.model_copy(update={"noise": self.settings.noise / self.unit_size})
        return Bayes(params, samples.x, samples.d, self.seed, (low, high))

    @property
    def unit_size(self) -> float:
        return float(self.samples.target.size[0])

    @cached_property
    def forecasts(self) -> tuple[Floats, Floats]:
        """Each early point's miss, and the half-width of the 95% band that was predicted for it."""
        misses, deviations = self.learner.surprises(FORECASTS)
        return misses * self.unit_size, BAND_95 * deviations * self.unit_size

    def evidence_by_size(self) -> Floats:
        points = min(self.learner.state.seen, FORECASTS)
        return np.array([self.learner.log_evidence(size, points) for size in SIZES.tolist()])

    def measure(self) -> dict[str, float]:
        learner, samples, seen = self.learner, self.samples, self.learner.state.seen
        if learner.needs():
            return {}
        belief, metrics = learner.belief(), {}
        for name, x, d in (("mse", samples.x, samples.d), ("test_mse", samples.test_x, samples.test_d)):
            if len(x):
                metrics[name] = float(np.mean((d - learner.functions(x) @ belief.mean) ** 2)) * self.unit_size**2
        metrics |= {
            "noise": learner.noise * self.unit_size,
            "decay": learner.decay,
            "log_evidence": belief.log_evidence - seen * float(np.log(self.unit_size)),
        }
        if seen:
            misses, reach = self.forecasts
            metrics["coverage"] = float(np.mean(np.abs(misses[:seen]) <= reach[:seen]))
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        """A line's covariance has the bias last. A curve is offset + Σ wⱼ hⱼ(x)."""
        belief, inputs, target = self.learner.belief(), self.samples.inputs, self.samples.target
        mean, root = belief.mean * target.size, belief.root * target.size
        if self.learner.curved:
            return {"weights": mean, "offset": target.center[0], "covariance": root @ root.T}
        weights, bias = inputs.linear_to_user(mean[:-1], mean[-1] + target.center[0])
        root = np.column_stack(inputs.linear_to_user(root[:, :-1], root[:, -1]))
        return {"weights": weights, "bias": bias, "covariance": root.T @ root}

    def outputs(self, x: Floats) -> Floats:
        return self.learner.predict(x)

    def draw(self, view: View) -> Picture:
        learner, seen = self.learner, self.learner.state.seen
        belief = learner.belief()
        # The same random numbers at every step, so that each draw glides instead of jumping.
        chance = np.random.default_rng(self.seed).standard_normal((self.settings.draws, len(belief.mean)))
        draws = belief.mean + chance @ belief.root
        panels = [
            self._curves(view, belief, draws),
            self._ellipse(belief, draws) if self._has_ellipse else self._intervals(belief),
        ]
        readouts = [Readout("Points seen", f"{seen:,}"), Readout("Noise σ", figure(learner.noise * self.unit_size))]
        if not learner.needs():
            panels += [self._forecasts(), *([self._evidence()] if learner.curved else [])]
        if "coverage" in view.metrics:
            coverage = view.metrics["coverage"]
            readouts.append(Readout("In the band", percent(coverage), "alert" if coverage < 0.7 else "theory"))
        if "test_mse" in view.metrics:
            readouts.append(Readout("Test e²", figure(view.metrics["test_mse"])))
        return Picture(panels, self._card(belief), readouts)

    def _curves(self, view: View, belief: Belief, draws: Floats) -> Panel:
        learner, stage, seen = self.learner, self.stage, self.learner.state.seen
        marks: list[AnyMark]
        if stage.plane.plots_target:
            across = np.linspace(*stage.window(view)[:2], 120)
            h = learner.functions(self.samples.inputs.to_learner(across[:, None]))
            mean, reach = h @ belief.mean, BAND_95 * np.hypot(belief.deviation(h), learner.noise)
            middle, low, high, *drawn = self.samples.target.to_user(
                [mean, mean - reach, mean + reach, *draws @ h.T]
            ).clip(-FARTHEST, FARTHEST)
            marks = [
                band(across, low, high, role="theory", fill=0.17, legend="95% of new points"),
                graph(across, np.reshape(drawn, (-1, len(across))), role="class1", width=1.2, opacity=0.55),
                graph(across, middle, role="class1", width=3.5, legend="mean"),
            ]
        else:
            marks = [stage.fit(view, lambda x: learner.functions(x) @ belief.mean)]
        waiting = seen < len(learner.x)
        size = 5.0 if len(self.data) < 100 else 2.5
        marks += stage.points(role="ink", size=size, opacity=0.25 if waiting else 1.0)
        if waiting and stage.plane.plots_target:
            marks.append(Points(stage.place(slice(0, seen, seen // 1_000 + 1)), size=size))
        if seen:
            marks.append(Points(stage.place(seen - 1), shape="ring", size=12, role="update"))
        note = "Pale points are still to come." if waiting else ""
        return stage.panel(marks, title="Predictions", note=note)

    def _ridge(self) -> Floats:
        """Found without Bayes' rule, as a check on it."""
        sums = self.learner.sums()
        damped = sums[:-1, :-1] + self.learner.decay * np.eye(len(sums) - 1)
        return np.linalg.lstsq(damped, sums[-1, :-1])[0].clip(-FARTHEST, FARTHEST)

    def _weight_axis(self, name: str, belief: Belief) -> Axis:
        reach, farthest = 2.6 * self.settings.prior, min(float(np.abs(belief.mean).max()), FARTHEST)
        reach = reach if farthest < reach else round_up(1.1 * farthest)
        return Axis(name, -reach, reach)

    @property
    def _weights_title(self) -> str:
        return "Weights, standardized" if self.samples.note else "Weights"

    @property
    def _has_ellipse(self) -> bool:
        return len(self.learner.state.sums) == 3

    def _ellipse(self, belief: Belief, draws: Floats) -> Panel:
        """Two weights are a point in a plane, and a belief about them is an ellipse."""
        learner, seen = self.learner, self.learner.state.seen

        def outline(each: Belief, **style: Any) -> AnyMark:
            return ellipses(each.mean.clip(-FARTHEST, FARTHEST), ELLIPSE_95 * each.root, **style)

        prior = Belief(np.zeros(2), self.settings.prior * np.eye(2), 0.0)
        marks: list[AnyMark] = [outline(prior, role="before", dashed=True, width=1.5, legend="prior")]
        if seen > 1:
            marks.append(outline(learner.belief(before=True), role="before", width=1.5))
        if seen:
            a, b = learner.functions(learner.x[seen - 1 : seen])[0].tolist()
            marks.append(Boundary(a, b, -float(learner.d[seen - 1]), role="update", width=2, legend="fits this point"))
        marks += [
            outline(belief, role="class1", fill=0.2, width=2.5, legend="posterior"),
            Points(draws.clip(-FARTHEST, FARTHEST), role="class1", size=2.5),
            Points([self._ridge()], role="theory", shape="cross", size=5, legend="ridge"),
        ]
        names = ("weight 1", "weight 2") if learner.curved else ("slope w", "bias b")
        x, y = (self._weight_axis(name, belief) for name in names)
        note = "Dots: the thin lines. Ellipses hold 95%."
        return Panel("weights", self._weights_title, x, y, marks, equal=True, note=note)

    def _intervals(self, belief: Belief) -> Panel:
        """More weights are shown one by one."""
        count, prior = len(belief.mean), BAND_95 * self.settings.prior
        places, mean = np.arange(1, count + 1), belief.mean.clip(-FARTHEST, FARTHEST)
        reach = BAND_95 * belief.deviation(np.eye(count))
        marks: list[AnyMark] = [
            bars(places, prior, base=-prior, breadth=0.4, role="before", fill=0.2, legend="prior"),
            bars(
                places,
                mean + reach,
                base=mean - reach,
                breadth=0.4,
                role="class1",
                fill=0.5,
                width=1,
                legend="posterior, 95%",
            ),
            Points(np.column_stack([places, self._ridge()]), role="theory", shape="cross", size=4, legend="ridge"),
        ]
        x = Axis("function" if self.learner.curved else "input, and last the bias", 0.5, count + 0.5, whole=True)
        return Panel("weights", self._weights_title, x, self._weight_axis("w", belief), marks, place="below")

    def _forecasts(self) -> Panel:
        (misses, reach), seen = self.forecasts, self.learner.state.seen
        places = np.arange(1, len(misses) + 1)
        dots, inside = (
            np.column_stack([places, misses.clip(-FARTHEST, FARTHEST)])[:seen],
            (np.abs(misses) <= reach)[:seen],
        )
        edges, steps = np.repeat(places, 2) + np.tile([-0.5, 0.5], len(places)), np.repeat(reach, 2)
        marks: list[AnyMark] = [
            band(edges, -steps, steps, role="theory", fill=0.2, legend="predicted, 95%"),
            Points(dots[inside], size=3.5, legend="measured"),
            Points(dots[~inside], size=3.5, role="alert"),
        ]
        top = round_up(min(max(np.abs(misses).max(), 2 * reach.min()), FARTHEST))
        x = Axis("point", 0.5, len(places) + 0.5, whole=True)
        place: Place = "below" if self._has_ellipse else "side"
        return Panel("forecasts", "Each point, before it was seen", x, Axis("miss", -top, top), marks, place=place)

    def _evidence(self) -> Panel:
        evidence = self.evidence_by_size()
        dots = np.column_stack([SIZES, np.maximum(evidence - evidence.max(), -30)])
        marks: list[AnyMark] = [
            graph(*dots.T, role="class1"),
            Points(dots, role="class1", size=3.5),
            Points(dots[self.settings.count == SIZES], shape="ring", size=8, legend="in use"),
        ]
        note = f"Of the first {FORECASTS} points." if self.learner.state.seen > FORECASTS else ""
        x = Axis("functions", 0.5, len(SIZES) + 0.5, whole=True)
        return Panel("evidence", "Evidence for each size", x, Axis("log p(d) − best", -31, 3), marks, note=note)

    def _card(self, belief: Belief) -> Card:
        formulas = [
            r"\mathbf S^{-1} \leftarrow \mathbf S^{-1} + " + tint("update", r"\mathbf h \mathbf h^\top / \sigma^2"),
            tint("class1", r"\mathbf m") + r" = \mathbf S \mathbf H^\top \mathbf d / \sigma^2",
            r"\phantom{\mathbf m} = " + tint("class1", tex_vector(belief.mean)),
            tint("theory", rf"\text{{ridge with }} \lambda = \sigma^2 / \sigma_w^2 = {tex(self.learner.decay, 3)}"),
        ]
        if self.learner.state.seen:
            return Card("The belief is multiplied by how well each set of weights explains the ringed point.", formulas)
        return Card("Before any point, all that is believed is that the weights are small.", formulas)
