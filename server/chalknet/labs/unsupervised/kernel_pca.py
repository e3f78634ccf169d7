"""Kernel PCA: the contours of each component over the data, and the data laid out by its components."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data import bundled, generators
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.kernel_width import width_note, width_setting, with_width
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View, Window
from chalknet.learners.kernel_pca import KernelPCA, KernelPCAParams
from chalknet.learners.params import number
from chalknet.learners.similarity import FORMULAS, gram
from chalknet.learners.spectrum import Spectrum
from chalknet.picture import (
    AnyMark,
    Axis,
    Card,
    Field,
    Panel,
    Picture,
    Points,
    Readout,
    bare,
    bars,
    figure,
    percent,
    tex,
    tint,
)

MOST_THUMBNAILS = 6
MOST_GRID_VALUES = 1_500_000
EIGENPROBLEM = r"\tilde{\mathbf K} \boldsymbol\alpha = \lambda \boldsymbol\alpha"


class Settings(KernelPCAParams, DataSettings):
    sigma: float = width_setting()
    shown: int = number(
        1, 1, 32, "Component shown", "Whose contours are on the stage. Click a small picture to choose.",
        slider=(1, 8), effect="view",
    )  # fmt: skip


def _one_threshold_parts_the_labels(lab: "KernelPCALab", component: int) -> bool:
    in_order = lab.data.d[np.argsort(lab.learner.scores[:, component])]
    return np.count_nonzero(np.diff(in_order)) == 1


def _is_plain_pca(lab: "KernelPCALab") -> bool:
    plain = np.append(Spectrum.of(lab.learner.x).variances, [0, 0])
    return np.allclose(lab.learner.variances, plain) and not _one_threshold_parts_the_labels(lab, 0)


def _clusters_collapse(lab: "KernelPCALab") -> bool:
    y = lab.learner.scores[:, :2]
    return all(y[lab.data.d == cluster].var(axis=0).sum() < 0.1 * y.var(axis=0).sum() for cluster in range(3))


class KernelPCALab(Lab[Settings, KernelPCA]):
    id = "kernel-pca"
    title = "Kernel PCA"
    summary = (
        "PCA in a kernel's feature space finds curved components, from the similarities between points alone. "
        "Any labels only color the picture: the method never sees them."
    )
    position = 2
    Settings = Settings
    tasks = ("points",)
    most_points = 2_000
    unit = "iteration"
    event = ""
    speed = 1.5
    steps = 1_000
    score = "explained"
    settles = True
    presets = (
        Preset("rings", "Rings", generators.rings, size=160, noise=0.02, settings={"sigma": 0.6}),
        Preset("clusters", "Three clusters", generators.blobs(3), size=120, noise=0.22, settings={"sigma": 0.6}),
        Preset("moons", "Moons", generators.moons, size=160, noise=0.04, settings={"sigma": 0.25}),
        Preset("xor", "XOR", generators.xor, size=100, noise=0.25, settings={"kernel": "polynomial"}),
        Preset.fixed("iris", "Iris", bundled.iris),
        Preset.fixed("wine", "Wine", bundled.wine),
        Preset("empty", "Empty", generators.empty_points, settings={"sigma": 0.6}),
    )
    experiments = (
        Experiment(
            title="Part the rings",
            question="No straight axis tells the ring from its core. Can one component, with no labels to go by?",
            answer="Yes. The first component's contours are circles, so one threshold on it parts them.",
            choices=("Yes", "No, it takes two", "No, it takes labels"),
            correct=0,
            preset="rings",
            steps=30,
            check=lambda lab: _one_threshold_parts_the_labels(lab, 0),
        ),
        Experiment(
            title="A linear kernel",
            question="The kernel is now the plain inner product. How many components will there be, and of what shape?",
            answer="Two, with straight contours: this is ordinary PCA, and it leaves the ring around its core.",
            choices=("Two, straight", "Four, straight", "Four, curved"),
            correct=0,
            preset="rings",
            settings={"kernel": "linear"},
            steps=30,
            fails=True,
            check=_is_plain_pca,
        ),
        Experiment(
            title="Three clusters",
            question="The points lie in two dimensions, yet there are many components. What do the first two say?",
            answer="Which cluster a point is in: each shrinks almost to a spot. Later ones split the clusters.",
            choices=("Where in its cluster a point is", "Which cluster it is in", "Its x₁ and x₂"),
            correct=1,
            preset="clusters",
            steps=30,
            check=_clusters_collapse,
        ),
        Experiment(
            title="Too narrow",
            question="The kernel is so narrow that each point resembles only its nearest neighbors. What is found?",
            answer="Little clumps and no rings. The first four components hold less than a tenth of the variance.",
            choices=("Sharper rings", "Little clumps", "Ordinary PCA"),
            correct=1,
            preset="rings",
            settings={"sigma": 0.05},
            steps=200,
            speed=10,
            fails=True,
            check=lambda lab: lab.measure()["explained"] < 0.1,
        ),
    )

    def build(self) -> KernelPCA:
        return KernelPCA(with_width(self.settings, self.samples), self.samples.x, seed=self.seed)

    def pace(self) -> float:
        return min(max(1.0, self.step - 2), 20)

    def measure(self) -> dict[str, float]:
        learner = self.learner
        if learner.needs():
            return {}
        return {"explained": float(learner.variances.sum() / learner.total_variance), "residual": learner.residual}

    def report(self) -> Mapping[str, ArrayLike]:
        width = {"sigma": self.learner.params.sigma} if self.settings.kernel == "gaussian" else {}
        return {"eigenvalues": self.learner.eigenvalues, "alphas": self.learner.alphas, **width}

    def outputs(self, x: Floats) -> Floats:
        return self.learner.transform(x)

    def translate(self, edit: Handle) -> Edit:
        choices = {f"show {number}": number for number in range(1, MOST_THUMBNAILS + 1)}
        return SetValues(values={"shown": choices[edit.name]}) if edit.name in choices else edit

    def draw(self, view: View) -> Picture:
        learner, formulas = self.learner, [FORMULAS[self.settings.kernel], EIGENPROBLEM]
        if learner.needs():
            return Picture([self.stage.panel(self.stage.points())], Card(self.status.message, formulas))
        scores = learner.scores
        shown = min(self.settings.shown, scores.shape[1]) - 1
        window = self.stage.window(view)
        fields = self._fields(window, view.detail)
        contours = _contours(fields[shown], scores[:, shown], window, width=1.2)
        thumbnails = range(min(len(fields), MOST_THUMBNAILS))
        title, note = f"Contours of component {shown + 1}", width_note(self.settings, learner.params)
        panels = [
            self.stage.panel([contours, *self.stage.points()], title=title, note=note),
            self._component_space(scores, shown),
            *(self._thumbnail(index, fields[index], scores, window, shown) for index in thumbnails),
            self._spectrum(shown),
            self._progress(view),
        ]
        index, value = shown + 1, learner.eigenvalues[shown]
        formulas[1] += rf", \quad \lambda_{{{index}}} = {tint('update', tex(value))}"
        formulas.append(r"y(\mathbf x) = \textstyle\sum_i \alpha_i\, \tilde K(\mathbf x_i, \mathbf x) / \sqrt\lambda")
        sentence = "A component is a weighted sum of kernels, one on each point."
        readouts = [
            Readout("Variance kept", percent(view.metrics["explained"])),
            Readout(f"In component {index}", percent(learner.variances[shown] / learner.total_variance), "update"),
        ]
        return Picture(panels, Card(sentence if self.step else "The weights α start as noise.", formulas), readouts)

    @cached_property
    def _similarities(self) -> dict[tuple[Window, int], Floats]:
        """The latest grid's kernel values, which hold from step to step."""
        return {}

    def _fields(self, window: Window, detail: float) -> Floats:
        """Each component over the window, bottom row first."""
        cells = max(16, min(round(64 * detail), math.isqrt(MOST_GRID_VALUES // len(self.learner.x))))
        grid = self._similarities.get((window, cells))
        if grid is None:
            self._similarities.clear()
            grid = self._similarities[window, cells] = gram(
                self.learner.params, self.stage.grid(window, cells), self.learner.x
            )
        return self.learner.project(grid).T.reshape(-1, cells, cells)

    def _dots(self, xy: Floats, size: float) -> Points:
        labels = self.samples.d if self.data.task == "classes" else None
        return Points(xy, classes=labels, role="class1", size=size)

    def _component_space(self, scores: Floats, shown: int) -> Panel:
        pair = (0, max(shown, 1))
        xy = np.pad(scores, ((0, 0), (0, 1)))[:, pair]
        # The axes follow from the kernel alone, so they hold still while the components grow.
        farthest = 1.0 if self.settings.kernel == "gaussian" else math.inf
        reach, note = min(2.5 * math.sqrt(self.learner.total_variance), farthest), ""
        if reach > 1e30:
            xy, reach, note = xy / reach, 1.0, f"In units of {figure(reach)}."
        x, y = (Axis(f"component {index + 1}", -reach, reach) for index in pair)
        dots = self._dots(xy, float(np.clip(20 / len(xy) ** 0.33, 2, 6)))
        return Panel("components", "The points by their components", x, y, [dots], place="stage", equal=True, note=note)

    def _thumbnail(self, index: int, field: Floats, scores: Floats, window: Window, shown: int) -> Panel:
        plane, share = self.stage.plane, self.learner.variances[index] / self.learner.total_variance
        marks: list[AnyMark] = [
            _contours(field, scores[:, index], window, width=0.8),
            Points(self.stage.place(slice(300)), size=1.3, opacity=0.6),
        ]
        title = f"{'▸ ' * (index == shown)}{index + 1}: {percent(share) if share else 'none left'}"
        x, y = bare(*plane.x_range), bare(*plane.y_range)
        name, handle = f"component-{index + 1}", f"show {index + 1}"
        return Panel(name, title, x, y, marks, place="below", equal=plane.same_units, drag=handle)

    def _progress(self, view: View) -> Panel:
        panel = view.curves("Distance from an eigenvector", "", {"residual": ("", "ink")}, unit="iterations")
        panel.y = Axis("residual", self.settings.tolerance / 100, 10, log=True)
        return panel

    def _spectrum(self, shown: int) -> Panel:
        shares = 100 * self.learner.variances / self.learner.total_variance
        places = np.arange(1, len(shares) + 1)
        marks = [
            bars(places, shares, role="before", tips=[percent(share / 100) for share in shares]),
            bars([shown + 1], [shares[shown]], role="update"),
        ]
        x, y = Axis("component", 0.4, len(shares) + 0.6, whole=True), Axis("%", 0, 25 * (1 + shares.max() // 25.01))
        return Panel("spectrum", "Share of the variance", x, y, marks)


def _contours(field: Floats, scores: Floats, window: Window, *, width: float) -> Field:
    """Levels are spread over the values that the points take."""
    size = float(np.abs(scores).max())
    if not size:
        return Field(np.zeros_like(field), window, palette="none")
    values, levels = (field / size).clip(-2, 2), np.linspace(-0.9, 0.9, 10)
    # Where a component levels off, a contour would only trace rounding.
    flatness = (np.abs(values.ravel() - levels[:, None]) < 0.02).mean(axis=1)
    return Field(values, window, levels=levels[flatness < 0.05].tolist(), width=width, role="before")
