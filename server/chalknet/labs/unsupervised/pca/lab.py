"""Principal components: Hebbian units turn until their weights lie along the axes of the data."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data import bundled, generators
from chalknet.data.dataset import Dataset
from chalknet.errors import InputError
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.unsupervised.pca import evidence
from chalknet.labs.unsupervised.pca.cloud import Cloud
from chalknet.labs.view import View
from chalknet.learners.learner import Status
from chalknet.learners.params import number, option
from chalknet.learners.pca import PCA, TRAIL_UNITS, PCAParams
from chalknet.learners.spectrum import unit_rows
from chalknet.picture import AnyMark, Panel, Picture, Readout, figure

PANCAKE = ((0.6, 0.6, 0.0), (-0.36, 0.36, 0.2), (0.05, -0.05, 0.18))
BRISK = {"decay": 300.0}
"""A few well-separated eigenvalues are found early, so the step may shrink soon."""


class Settings(PCAParams, DataSettings):
    scale: Literal["auto", "none"] = option(
        "none", "Scale", "Auto standardizes columns of awkward size. That changes the components, so it starts off.",
        effect="restart", rare=True,
    )  # fmt: skip
    show_residuals: bool = option(True, "Residuals", "What is lost in keeping only the leading axes.", effect="view")
    show_yours: bool = option(True, "Your axis", "Drag it on the flat stage, and try to beat w₁.", effect="view")
    show_solid: bool = option(
        True, "3-D view", "For three features. Turn it off to edit the points.", effect="view", rare=True
    )
    your_angle: float = number(25.0, -180, 180, "Your angle", "Of your axis, in degrees.", effect="view", hidden=True)


def gaussian(*half_axes: tuple[float, ...], center: tuple[float, ...] | float = 0.0) -> generators.Maker:
    """A cloud whose sample covariance, before any noise is added, has exactly these half-axes."""

    def make(random: Generator, size: int, noise: float) -> Dataset:
        white = random.standard_normal((size, len(half_axes)))
        if size > len(half_axes):
            white = math.sqrt(size) * np.linalg.qr(white - white.mean(axis=0))[0]
        x = generators.jitter(random, white @ np.array(half_axes) + center, noise)
        return Dataset.of(x, box=generators.SQUARE[:1] * len(half_axes))

    return make


def _wanders(lab: "PCALab") -> bool:
    twin = type(lab)(lab.settings, lab.data, lab.seed).learner
    headings = []
    while twin.advance(10) and twin.state.step <= lab.step:
        headings.append(math.atan2(*twin.components[0]))
    return bool(np.ptp(np.unwrap(headings)) > math.pi / 2)


class PCALab(Lab[Settings, PCA]):
    id = "pca"
    title = "Principal components"
    summary = (
        "A linear unit that strengthens whatever makes it fire turns toward the direction in which the data varies "
        "most. Oja's rule keeps it from exploding, and GHA and APEX make further units find the next directions."
    )
    position = 1
    Settings = Settings
    tasks = ("points",)
    most_features = 256
    speed = 12.0
    steps = 500_000
    score = "angle_1"
    presets = (
        Preset(
            "ellipse", "Ellipse", gaussian((0.28, 0.76), (-0.342, 0.126)), size=120,
            settings={**BRISK, "step_size": 0.08},
        ),
        Preset("pancake", "Pancake in 3-D", gaussian(*PANCAKE), size=160, settings=BRISK),
        Preset("round", "Round", gaussian((0.65, 0), (0, 0.65)), size=400),
        Preset("offset", "Off center", gaussian((0.3, -0.3), (0.1, 0.1), center=(0.9, 0.8)), size=100, settings=BRISK),
        Preset("clusters", "Two clusters", generators.blobs(2, labeled=False), size=120, noise=0.35, settings=BRISK),
        Preset.fixed("iris", "Iris", bundled.iris),
        Preset.fixed("wine", "Wine", bundled.wine, scale="auto", components=3),
        Preset("empty", "Empty", generators.empty_points),
    )  # fmt: skip
    experiments = (
        Experiment(
            title="Hebb alone",
            question="Plain Hebbian learning adds μyx to w, and nothing else. Where does w end up?",
            answer="It finds the long axis, but its length grows exponentially until the run has to stop.",
            choices=("At zero", "On the long axis, at length 1", "Ever longer"),
            correct=2,
            preset="ellipse",
            settings={"method": "hebb", "decay": 0},
            steps=500,
            fails=True,
            check=lambda lab: lab.status.kind == "diverged" and lab.measure()["angle_1"] < 20,
        ),
        Experiment(
            title="APEX lets go",
            question="Unit 1 inhibits unit 2 through a lateral weight. How strong is that weight in the end?",
            answer="Nearly zero. Once the two outputs are uncorrelated, there is nothing left to inhibit.",
            choices=("Near 0", "Near 1", "Ever growing"),
            correct=0,
            preset="ellipse",
            settings={"method": "apex"},
            steps=8_000,
            check=lambda lab: lab.measure()["lateral"] < 0.05 and lab.measure()["angle_2"] < 3,
        ),
        Experiment(
            title="Flatten a pancake",
            question="Two units must describe points in three dimensions. How much is lost?",
            answer="Just the third eigenvalue: the two arrows come to span the plane that the points lie nearest.",
            choices=("Nothing", "The third eigenvalue", "A third of the variance"),
            correct=1,
            preset="pancake",
            steps=8_000,
            check=lambda lab: math.isclose(
                lab.measure()["reconstruction_error"], lab.learner.spectrum.variances[2], rel_tol=0.05
            ),
        ),
        Experiment(
            title="A round cloud",
            question="This cloud varies equally in every direction, and the step stays constant. Where will w settle?",
            answer="Nowhere. With λ₁ = λ₂ every direction is as good as any other, so w wanders round the circle.",
            choices=("Where it began", "Along a diagonal", "Nowhere"),
            correct=2,
            preset="round",
            settings={"method": "oja", "decay": 0, "step_size": 0.1, "order": "random"},
            steps=3_000,
            fails=True,
            check=_wanders,
        ),
    )

    def build(self) -> PCA:
        return PCA(self.settings, self.samples.x, seed=self.seed)

    def centers(self) -> bool:
        return self.settings.center

    def pace(self) -> float:
        """The arrows swing round in the first hundred samples, and take thousands to come to rest."""
        return min(1 + self.step / 40, 60 if self.settings.decay else 10)

    @property
    def status(self) -> Status:
        status = self.learner.status
        if status.kind != "running" or self.settings.method == "svd":
            return status
        variances = self.learner.spectrum.variances
        if len(variances) > 1 and variances[1] > 0.97 * variances[0]:
            return Status("running", "The two largest eigenvalues are almost equal, so w has no one axis to settle on.")
        return status

    def measure(self) -> dict[str, float]:
        learner = self.learner
        if learner.needs():
            return {}
        components, spectrum = learner.components, learner.spectrum
        cosines = np.abs((components * spectrum.axes[: len(components)]).sum(axis=1)).clip(0, 1)
        metrics = {f"angle_{unit + 1}": math.degrees(math.acos(c)) for unit, c in enumerate(cosines[:TRAIL_UNITS])}
        metrics["reconstruction_error"] = spectrum.residual(components)
        metrics["discarded_variance"] = float(spectrum.variances[len(components) :].sum())
        metrics["length"] = float(np.linalg.norm(learner.state.weights[0]))
        if self.settings.method == "apex":
            metrics["lateral"] = float(np.abs(learner.state.lateral).max())
        if len(held_out := self.samples.test_x[:4_000]):
            misses = held_out - learner.reconstruct(learner.transform(held_out))
            metrics["test_error"] = float(np.square(misses).sum(axis=1).mean())
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        learner, inputs = self.learner, self.samples.inputs
        return {
            "components": learner.components,
            "variances": learner.spectrum.variance_along(learner.components),
            "mean": inputs.to_user(learner.mean),
            "weights": learner.state.weights,
            **({"lateral": learner.state.lateral} if self.settings.method == "apex" else {}),
            **({"column_sizes": inputs.size} if inputs.active else {}),
        }

    def outputs(self, x: Floats) -> Floats:
        return self.learner.transform(x)

    def translate(self, edit: Handle) -> Edit:
        if edit.name != "axis":
            return edit
        across, up = self._plane_axes @ self._flat.offset(edit.x, edit.y)
        return SetValues(values={"your_angle": math.degrees(math.atan2(up, across))})

    def handle(self, edit: Handle) -> None:
        state = self.learner.state
        if edit.name != "weights" or edit.key >= min(len(state.weights), TRAIL_UNITS) or self.learner.needs():
            raise InputError("There is no such weight vector.")
        w = self._flat.offset(edit.x, edit.y) / self._flat.reach[edit.key]
        length = float(np.linalg.norm(w))
        if not length:
            raise InputError("A unit whose weights are all zero never fires, and so never learns.")
        state.weights[edit.key] = w * min(1, 5 / length)
        state.sample, state.trailed = -1, 0

    @cached_property
    def _flat(self) -> Cloud:
        return Cloud(self.learner, self.stage, solid=False)

    @cached_property
    def _solid(self) -> Cloud:
        return Cloud(self.learner, self.stage, solid=True)

    @cached_property
    def _plane_axes(self) -> Floats:
        return unit_rows(self.stage.plane.backward / self.samples.inputs.size)

    def draw(self, view: View) -> Picture:
        learner, settings = self.learner, self.settings
        if learner.needs():
            return Picture([self.stage.panel(self.stage.points())], evidence.card(learner))
        features = len(self.data.features)
        cloud = self._solid if features == 3 and settings.show_solid else self._flat
        # With as many units as features nothing is lost, so the residuals leave out the last one.
        kept = np.linalg.qr(learner.components[: max(features - 1, 1)].T)[0].T.astype(np.float64)
        marks: list[AnyMark] = [*cloud.ellipse]
        if settings.show_residuals and (features == 2 or cloud.solid):
            marks += cloud.residuals(kept)
        marks += cloud.points()
        if settings.method == "gha" and len(learner.state.weights) > 1:
            marks += cloud.handed_on()
        yours = None
        if settings.show_yours and features > 1 and not cloud.solid:
            angle = math.radians(settings.your_angle)
            yours = unit_rows(np.array([[math.cos(angle), math.sin(angle)]]) @ self._plane_axes)
            marks += cloud.rival(yours[0])
        marks += [*cloud.sample(), *cloud.arrows()]
        stage = cloud.panel(marks, "An arrow that touches the ellipse at the end of its axis has length 1.")
        return Picture([stage, *self._evidence(view, yours)], evidence.card(learner), self._readouts(kept, yours))

    def _evidence(self, view: View, yours: Floats | None) -> list[Panel]:
        learner, method = self.learner, self.settings.method
        captured = None if yours is None else float(learner.spectrum.variance_along(yours)[0])
        panels = [evidence.variances(learner, captured)]
        if method == "apex" and len(learner.state.weights) > 1:
            panels += [evidence.wiring(learner), evidence.lateral_weights(view)]
        elif method != "svd":
            panels.append(evidence.length(learner, view) if method == "hebb" else evidence.angles(learner, view))
        return panels

    def _readouts(self, kept: Floats, yours: Floats | None) -> list[Readout]:
        spectrum = self.learner.spectrum
        readouts = [
            Readout("Residual", figure(spectrum.residual(kept))),
            Readout("Least", figure(float(spectrum.variances[len(kept) :].sum())), "theory"),
        ]
        if yours is not None and len(kept) == 1:
            readouts.append(Readout("Yours", figure(spectrum.residual(yours)), "class3"))
        return [*readouts, Readout("‖w₁‖", figure(float(np.linalg.norm(self.learner.state.weights[0]))))]
