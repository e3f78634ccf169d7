"""The support vector machine: SMO picks a pair, the pair slides in its box, and the boundary follows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.data import bundled, generators
from chalknet.data.dataset import Dataset, Recipe
from chalknet.labs.kernel_width import width_note, width_setting, with_width
from chalknet.labs.margins import scaling
from chalknet.labs.margins.machine import MachineLab
from chalknet.labs.margins.moment import Moment, drawable
from chalknet.labs.margins.pair_panels import step_card
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.dual import DualParams, Solver
from chalknet.learners.learner import winners
from chalknet.learners.params import option
from chalknet.learners.similarity import FORMULAS, gram
from chalknet.learners.svm import SupportVectorClassifier
from chalknet.picture import (
    AnyMark,
    Axis,
    Boxes,
    Card,
    Field,
    Lattice,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    percent,
    round_up,
)

_MOST_IN_GRAM = 120
_MOST_LIFTED = 500
_MESH = 15


class Settings(DualParams, DataSettings):
    sigma: float = width_setting()
    beside: Literal["nothing", "lift", "gram", "sweep"] = option(
        "nothing", "Also show",
        "The points lifted into 3-D, the Gram matrix, or each solver's cost against the number of points.",
        effect="view", names={"lift": "3-D lift", "gram": "Gram matrix", "sweep": "time against N"},
    )  # fmt: skip
    show_violators: bool = option(
        True, "KKT violators", "Ring the points whose multipliers do not yet fit where they lie.", effect="view"
    )
    show_before: bool = option(True, "Previous boundary", "Where it lay before the last pair moved.", effect="view")


def _wide_moons(random: np.random.Generator, size: int, noise: float) -> Dataset:
    """Shaped like the stage, which is wide because of the close-ups under it."""
    moons = generators.moons(random, size, noise)
    return Dataset.of(1.6 * moons.x, moons.d, labels=moons.labels, box=[(-3, 3), (-1.8, 1.9)])


def _same_as_smo(lab: "SvmLab") -> bool:
    usual = SvmLab(lab.settings.model_copy(update={"solver": "smo"}), lab.data)
    usual.learner.advance(lab.steps)
    agree = np.allclose(usual.learner.scores(lab.samples.x), lab.learner.scores(lab.samples.x), atol=1e-3)
    return lab.status.kind == "converged" and agree and lab.step < usual.step


def _memorized(lab: "SvmLab") -> bool:
    metrics = lab.measure()
    every_point = metrics["support_vectors"] == len(lab.samples.x)
    return every_point and metrics["train_error"] == 0 and metrics["test_error"] > 0.25


class SvmLab(MachineLab[Settings, SupportVectorClassifier]):
    id = "svm"
    title = "Support vector machine"
    summary = (
        "The boundary with the widest margin rests on a few points, the support vectors, and a kernel lets it "
        "curve. SMO finds it two points at a time: watch it choose each pair."
    )
    position = 3
    Settings = Settings
    tasks = ("classes",)
    score = "train_error"
    presets = (
        Preset("moons", "Moons", _wide_moons, size=30, noise=0.14, settings={"sigma": 1.0, "C": 2.0}),
        Preset(
            "line", "A gap", generators.separated(0.35), size=24, noise=0.08, settings={"kernel": "linear", "C": 10.0}
        ),
        Preset("overlap", "Overlap", generators.blobs(2), size=50, noise=0.7, settings={"kernel": "linear"}),
        Preset("rings", "Rings", generators.rings, size=60, noise=0.04, settings={"sigma": 1.0, "C": 10.0}),
        Preset("spirals", "Spirals", generators.spirals, size=200, noise=0.03, settings={"sigma": 0.3, "C": 10.0}),
        Preset("crowd", "500 points", _wide_moons, size=500, noise=0.22, settings={"sigma": 0.8}),
        Preset("three", "Three classes", generators.blobs(3), size=45, noise=0.45),
        Preset.fixed("penguins", "Penguins", bundled.penguins),
        Preset("empty", "Empty", generators.empty_classes, settings={"sigma": 1.0, "C": 10.0}),
    )
    experiments = (
        Experiment(
            title="Lift the rings",
            question="No line parts these rings. A kernel of degree 2 gives each point a height. Can a plane?",
            answer="Yes. The points rise onto a dome, a flat plane cuts it, and the cut is the circle on the stage.",
            choices=("Yes", "No, only a curved surface can"),
            correct=0,
            preset="rings",
            settings={"kernel": "polynomial", "degree": 2, "beside": "lift"},
            steps=2_000,
            check=lambda lab: lab.status.kind == "converged" and lab.measure()["train_error"] == 0,
        ),
        Experiment(
            title="Too narrow a kernel",
            question="With σ = 0.1, each point sees only itself. How will it do on the hollow test points?",
            answer="Badly. Every point becomes a support vector on a tiny island: no training error, and no rule.",
            choices=("Perfectly", "A little worse than in training", "Badly"),
            correct=2,
            preset="moons",
            settings={"sigma": 0.1, "C": 10.0, "holdout": 0.4, "beside": "gram"},
            steps=2_000,
            speed=6,
            fails=True,
            check=_memorized,
        ),
        Experiment(
            title="Eight at a time",
            question="Osuna's method solves for eight multipliers a step, not two. Will it find another boundary?",
            answer="No, the same one, in fewer and costlier steps. The dual has no false peaks to get stuck on.",
            choices=("Yes, with a wider margin", "No, the same one", "Yes, with a narrower margin"),
            correct=1,
            preset="moons",
            settings={"solver": "osuna"},
            steps=500,
            speed=1,
            check=_same_as_smo,
        ),
        Experiment(
            title="Time against N",
            question="A general solver of quadratic programs does work that grows like N³. How does SMO's grow?",
            answer="Between N and N²: most multipliers stay at 0, so most of the Gram matrix is never needed.",
            choices=("More slowly than N", "Between N and N²", "Like N³ too"),
            correct=1,
            preset="crowd",
            settings={"beside": "sweep"},
            steps=5_000,
            speed=10,
            check=lambda lab: 1 < lab.costs["smo"].exponent(2) < 2,
        ),
    )
    variants = ({"solver": "chunking"},)

    def build(self) -> SupportVectorClassifier:
        params = with_width(self.settings, self.samples)
        return SupportVectorClassifier(params, self.samples.x, self.samples.d, self.seed, self.training_ids)

    def measure(self) -> dict[str, float]:
        learner, samples = self.learner, self.samples
        if learner.needs():
            return {}
        metrics, rows, scores = self.survey()
        metrics["train_error"] = float(np.mean(winners(scores) != learner.codes[rows]))
        if len(samples.test_x):
            tested = self.tested()
            metrics["test_error"] = float(np.mean(learner.predict(samples.test_x[tested]) != samples.test_d[tested]))
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        return self.solution(self.learner.alphas)

    def draw(self, view: View) -> Picture:
        if self.learner.needs():
            card = Card(self.status.message, [FORMULAS[self.settings.kernel]])
            return Picture([self.stage.panel(self.stage.points())], card)
        moment, beside = Moment(self.learner.solver, view.phase), self.settings.beside
        classes = self.samples.d[moment.rows].astype(np.int64)
        marks = [*self._fields(view, moment), *self.points_at_work(moment, show_violators=self.settings.show_violators)]
        panels = [self.stage.panel(marks, note=self._note())]
        if beside == "lift":
            panels.append(self._lift(moment, classes))
        if beside == "sweep":
            panels += scaling.sweep_panels(self.costs)
        else:
            # With only the choice under it, and that kept low, the stage is tall enough for round data.
            choice, box, gap = self.close_ups(moment, classes, view)
            panels += [replace(choice, height=0.72), box, replace(gap, place="side")]
        if beside == "gram":
            panels.append(self._gram(moment, classes))
        error = "test_error" if "test_error" in view.metrics else "train_error"
        last = Readout("Test error" if error == "test_error" else "Wrong", percent(view.metrics[error]))
        return Picture(panels, step_card(moment), self.readouts(view, last))

    def _note(self) -> str:
        learner = self.learner
        if len(learner.classes) == 2 or learner.state.outcome == "converged":
            return width_note(self.settings, learner.params)
        return f"Now parting {self.data.labels[int(learner.classes[learner.unit])]} from the rest."

    def _fields(self, view: View, moment: Moment) -> list[AnyMark]:
        learner, window = self.learner, self.stage.window(view)
        cells = max(16, round(self.cells() * view.detail))
        grid, classes = self.stage.grid(window, cells), learner.classes.astype(int).tolist()

        def sums(beta: Floats) -> Floats:
            return self.flat_sums(grid, beta).reshape(cells, cells)

        def contour(values: Floats, **style: Any) -> Field:
            """Where `values` is 0. Only the cells beside it matter, and they get all of the field's 256 levels."""
            limit = max(
                np.abs(np.diff(values, axis=axis))[np.diff(values > 0, axis=axis)].max(initial=1e-9) for axis in (0, 1)
            )
            return Field(np.clip(values / limit, -1, 1), window, palette="none", levels=(0,), low=-1, high=1, **style)

        beta = moment.all_beta(moment.progress)
        summed = sums(beta)
        outputs = summed + moment.bias(moment.progress)
        if len(classes) == 2:
            marks: list[AnyMark] = [
                Field(np.clip(outputs, -3, 3), window, classes=classes, full=2.0, levels=(0,), width=3)
            ]
        else:
            planes = [
                outputs if unit == learner.unit else sums(solver.state.beta) + solver.bias
                for unit, solver in enumerate(learner.solvers[: learner.unit + 1])
            ]
            # A class whose turn has not come takes the ground that no other claims.
            planes += [np.zeros_like(outputs)] * (len(classes) - len(planes))
            marks = [Field(drawable(np.array(planes)), window, palette="classes", classes=classes, levels=(0,), full=3)]
            if learner.state.outcome == "converged":
                return marks
        if moment.paired and self.settings.show_before and moment.progress and moment.all_beta(0).any():
            before = summed + sums(moment.all_beta(0) - beta) + moment.bias(0)
            marks.append(contour(before, role="before", width=2))
        return [
            *marks,
            contour(outputs + 1, dashed=True, width=1.4),
            contour(outputs - 1, dashed=True, width=1.4, legend="margin"),
        ]

    def _lift(self, moment: Moment, classes: Ints) -> Panel:
        """The height is wᵀφ(x), the one direction of the kernel's space that decides, so the boundary is a plane."""
        plane, progress, shown = self.stage.plane, moment.progress, slice(None, None, len(classes) // _MOST_LIFTED + 1)
        (left, right), (bottom, top) = plane.x_range, plane.y_range
        bias = moment.bias(progress)
        heights = drawable(moment.solver.d[moment.rows] - moment.errors(progress) + bias)
        low, high = -round_up(max(-float(heights.min()), 2)), round_up(max(float(heights.max()), 2))
        grid = self.stage.grid((left, right, bottom, top), _MESH)
        surface = np.clip(self.flat_sums(grid, moment.all_beta(progress)) + bias, low, high)
        mesh = np.column_stack([self.stage.project(grid), surface]).reshape(_MESH, _MESH, 3)
        lifted = np.column_stack([self.stage.place(moment.rows), heights])
        corners = [[left, bottom, 0], [right, bottom, 0], [right, top, 0], [left, top, 0]]
        marks: list[AnyMark] = [
            Lattice(mesh, role="before", width=0.7, size=0, opacity=0.6),
            Lines(corners, closed=True, fill=0.16, role="theory", width=1.5, legend="the plane y = wᵀφ(x) + b = 0"),
            Points(lifted[shown], classes=classes[shown], size=5),
            Points(lifted[moment.pair_places], shape="ring", size=10, role="update"),
        ]
        x, y = Axis(plane.names[0], left, right), Axis(plane.names[1], bottom, top)
        return Panel("lift", "Lifted by the kernel", x, y, marks, z=Axis("y", low, high), place="stage")

    def _gram(self, moment: Moment, classes: Ints) -> Panel:
        shown = np.union1d(np.arange(0, len(classes), len(classes) // _MOST_IN_GRAM + 1), moment.pair_places)
        shown = shown[np.lexsort((self.stage.place(moment.rows[shown])[:, 0], classes[shown]))]
        x, count = self.learner.x[moment.rows[shown]], len(shown)
        values = gram(self.learner.params, x, x)
        places, strip = np.arange(count), 0.04 * count
        along = np.column_stack(
            [places, np.full(count, count + 0.3 * strip), places + 1, np.full(count, count + strip)]
        )
        marks: list[AnyMark] = [
            Field(values[::-1] / (np.abs(values).max() or 1), (0, count, 0, count), palette="heat", smooth=False),
            Boxes(np.vstack([along, count - along[:, [3, 2, 1, 0]]]), classes=np.tile(classes[shown], 2), fill=1),
        ]
        rows = [[0, count - place - 1, count, count - place] for place in places[np.isin(shown, moment.pair_places)]]
        marks.append(Boxes(np.reshape(rows, (-1, 4)), role="update", fill=0, width=2))
        across, up = Axis("", -strip, count, ticks=()), Axis("", 0, count + strip, ticks=())
        note = "By class, then left to right. A step reads two rows."
        return Panel("gram", "Gram matrix", across, up, marks, equal=True, place="stage", width=0.7, note=note)

    @cached_property
    def costs(self) -> dict[Solver, scaling.Costs]:
        """On fresh points from the preset's recipe, or else on more and more of these points."""
        params = DualParams(**{name: getattr(self.learner.params, name) for name in DualParams.model_fields})
        recipe = self.data.recipe
        if recipe and any(preset.id == recipe.preset and preset.size for preset in self.presets):
            return _preset_costs(params, recipe.model_copy(update={"size": scaling.SIZES[-1]}))
        return _costs_on(params, self.learner.x, self.learner.signs[:, 0])


@lru_cache(maxsize=32)
def _preset_costs(params: DualParams, recipe: Recipe) -> dict[Solver, scaling.Costs]:
    data = SvmLab.preset(recipe.preset).data(recipe)
    return _costs_on(params, data.x, np.where(data.d == 1, 1.0, -1.0))


def _costs_on(params: DualParams, x: Floats, signs: Floats) -> dict[Solver, scaling.Costs]:
    order = np.random.default_rng(0).permutation(len(x))
    return scaling.sweep(params, lambda size: (x[order[:size]], signs[order[:size]]))
