"""One sketch, five kinds of basis function, and how far along the curve each one feels a moved point."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data import bundled, generators
from chalknet.data.even_curves import evenly
from chalknet.labs.edits import Edit, Handle, MovePoint, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.bases import FAMILIES, BasisFit, BasisFitParams, Family
from chalknet.learners.params import option
from chalknet.picture import (
    AnyMark,
    Arrows,
    Axis,
    Card,
    Panel,
    Picture,
    Points,
    Readout,
    Role,
    Rule,
    band,
    bare,
    figure,
    graph,
    percent,
    tex,
    tint,
)

NAMES = {
    "gaussian": "Gaussians", "sigmoid": "Sigmoids", "spline": "Splines", "wavelet": "Wavelets",
    "polynomial": "Polynomials",
}  # fmt: skip
ROLES: dict[Family, Role] = dict(zip(FAMILIES, ("class0", "class4", "class1", "class5", "class3"), strict=True))
SHAPES = {
    "gaussian": ("Each bump acts only near its center.", r"h_j = e^{-(x - c_j)^2 / 2\sigma^2}"),
    "sigmoid": ("Each step lifts everything to its right.", r"h_j = \tanh\big((x - c_j) / \sigma\big)"),
    "spline": ("Each cubic piece is exactly zero beyond four gaps between knots.", r"h_j = B_j(x)"),
    "wavelet": ("Each square wave adds detail at one place and one scale.", r"h_j = \psi(2^k x - m)"),
    "polynomial": ("Every term reaches across the whole curve.", r"h_j = P_j(x), \text{ of degree } j"),
}
FAR = 0.25
"""The share of the span beyond which a change counts as far from its cause."""
LIFTED = MovePoint(id=12, xy=(-0.36, 1.85))


class Settings(BasisFitParams, DataSettings):
    show_parts: bool = option(True, "Each function", "The weighted functions whose sum is the fit.", effect="view")


def _mse(lab: "BasesLab", family: Family) -> float:
    return lab.measure()[f"{family}_mse"]


def _overshoots(lab: "BasesLab", family: Family) -> bool:
    return bool(np.abs(lab.learner.predict(np.linspace(-1.8, 1.8, 200)[:, None], family)).max() > 2)


class BasesLab(Lab[Settings, BasisFit]):
    id = "bases"
    title = "Basis functions"
    summary = (
        "One curve is fitted five times over, as a weighted sum of Gaussians, sigmoids, splines, wavelets or "
        "polynomials. All can fit it; they differ in how far away a moved point is felt."
    )
    position = 2
    Settings = Settings
    tasks = ("values",)
    most_points = 4_000
    most_features = 1
    unit = "function"
    event = ""
    speed = 1.5
    steps = 100
    score = "mse"
    presets = (
        Preset("hills", "Hills", evenly("hills"), size=31, noise=0.04, settings={"family": "gaussian", "width": 0.7}),
        Preset("wave", "Wave", evenly("wave"), size=40, noise=0.1),
        Preset("peak", "Peak", evenly("peak"), size=15),
        Preset("cliff", "Cliff", evenly("cliff"), size=64),
        Preset.fixed("sunspots", "Sunspots", bundled.sunspots, count=48),
        Preset("empty", "Empty", generators.empty_curve),
    )
    experiments = (
        Experiment(
            title="Lift one point",
            question="One point has been pulled up. Which fit will feel it at the far end: polynomial, or spline?",
            answer="The polynomial ripples from end to end. The spline's ripples die away within a few knots.",
            choices=("The polynomial", "The spline", "Both alike"),
            correct=0,
            preset="hills",
            settings={"family": "polynomial", "count": 16},
            edits=[LIFTED],
            steps=16,
            speed=4,
            check=lambda lab: lab.far_effect("polynomial") > 3 * lab.far_effect("spline"),
        ),
        Experiment(
            title="Through every point",
            question="With 15 functions for 15 points, a polynomial can hit them all. Is it a good curve?",
            answer="No: it swings wildly near the ends, as Runge found. The spline hits them too, and stays calm.",
            choices=("Yes, everywhere", "Only near the ends", "Only in the middle"),
            correct=2,
            preset="peak",
            settings={"family": "polynomial", "count": 15, "show_parts": False},
            steps=15,
            fails=True,
            check=lambda lab: (
                lab.measure()["mse"] < 1e-12 and _overshoots(lab, "polynomial") and not _overshoots(lab, "spline")
            ),
        ),
        Experiment(
            title="A cliff",
            question="This curve jumps. Which kind of function will fit it best?",
            answer="Wavelets, exactly, since one of their edges is on the jump. The smooth kinds all ring around it.",
            choices=("Splines", "Wavelets", "Polynomials"),
            correct=1,
            preset="cliff",
            settings={"family": "wavelet", "count": 8},
            steps=8,
            check=lambda lab: all((_mse(lab, family) < 1e-12) == (family == "wavelet") for family in FAMILIES),
        ),
    )

    def build(self) -> BasisFit:
        return BasisFit(self.settings, self.samples.x, self.samples.d, self.seed)

    def measure(self) -> dict[str, float]:
        learner, samples = self.learner, self.samples
        if learner.needs():
            return {}

        def mse(x: Floats, d: Floats, family: Family) -> float:
            error = np.square(learner.predict(x, family) - d).mean()
            # An exact fit leaves only rounding.
            return float(error * samples.target.size[0] ** 2) if error > 1e-22 * np.square(d).mean() else 0.0

        errors = {f"{family}_mse": mse(samples.x, samples.d, family) for family in FAMILIES}
        metrics = {"mse": errors[f"{self.settings.family}_mse"], **errors}
        if len(samples.test_x):
            metrics["test_mse"] = mse(samples.test_x, samples.test_d, self.settings.family)
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        """The fit is offset + Σ wⱼ hⱼ(x), with the functions spread over the span."""
        target = self.samples.target
        return {
            "weights": self.learner.weights(self.settings.family) * target.size,
            "offset": target.center[0],
            "span": self.samples.inputs.to_user(self.learner.span),
        }

    def outputs(self, x: Floats) -> Floats:
        return self.learner.predict(x)

    def translate(self, edit: Handle) -> Edit:
        return SetValues(values={"family": edit.name}) if edit.name in FAMILIES else edit

    @property
    def probe(self) -> int:
        """The point whose influence is shown: the one last moved, or else the middle one."""
        learner = self.learner
        return (
            learner.state.moved if learner.state.moved >= 0 else int(np.argsort(learner.x[:, 0])[len(learner.x) // 2])
        )

    def far_effect(self, family: Family) -> float:
        """The most that the fit moves far from the probe, as a share of how far the probe is lifted."""
        learner = self.learner
        x = np.linspace(*learner.span, 200)
        far = x[np.abs(x - learner.x[self.probe, 0]) >= FAR * np.ptp(x)]
        return float(np.abs(learner.influence(far, self.probe, family)).max())

    def draw(self, view: View) -> Picture:
        learner, family = self.learner, self.settings.family
        sentence, shape = SHAPES[family]
        formulas = [r"y(x) = \textstyle\sum_j " + tint(ROLES[family], r"w_j\, h_j(x)"), shape]
        if learner.needs():
            return Picture([self.stage.panel(self.stage.points())], Card(self.status.message, formulas))
        _, _, bottom, top = self.stage.window(view)
        across, limits = self._across(400), (2 * bottom - top, 2 * top - bottom)
        size = 5.0 if len(self.data) < 100 else 2.5
        marks = [
            *self._parts(across, limits),
            *self._fit(family, across, limits, 4),
            *self.stage.points(role="ink", size=size),
        ]
        series = {f"{each}_mse": (NAMES[each], ROLES[each]) for each in FAMILIES}
        panels = [
            self.stage.panel([*marks, *self._lift()], title=f"{NAMES[family]}: {learner.state.used} in use"),
            *(self._thumbnail(each) for each in FAMILIES),
            self._influence(),
            view.curves("Error as functions are added", "mean e²", series, unit="steps", log=True),
        ]
        formulas.append(r"\mathbf w = (\mathbf H^\top \mathbf H + \lambda \mathbf I)^{-1} \mathbf H^\top \mathbf d")
        formulas.append(
            rf"E[e^2] = {tex(view.metrics['mse'], 4)} \text{{ with }} {learner.state.used} \text{{ of them}}"
        )
        readouts = [
            Readout("Mean e²", figure(view.metrics["mse"])),
            Readout("Felt far away", percent(self.far_effect(family)), "theory"),
        ]
        if "test_mse" in view.metrics:
            readouts.append(Readout("Test e²", figure(view.metrics["test_mse"])))
        return Picture(panels, Card(sentence, formulas), readouts)

    def _across(self, count: int) -> Floats:
        low, high = self.samples.inputs.to_user(self.learner.span)
        return np.linspace(low, high, count) if high > low else np.linspace(*self.stage.plane.x_range, count)

    def _inputs(self, across: Floats) -> Floats:
        return self.samples.inputs.to_learner(across[:, None])

    def _parts(self, across: Floats, limits: tuple[float, float]) -> list[AnyMark]:
        learner, family = self.learner, self.settings.family
        if not self.settings.show_parts or not learner.state.used:
            return []
        parts = learner.basis(family)(self._inputs(across[::2])).T * learner.weights(family)[:, None]
        heights = self.samples.target.to_user(parts).clip(*limits)
        return [graph(across[::2], heights, role=ROLES[family], width=1.5, opacity=0.5)]

    def _fit(self, family: Family, across: Floats, limits: tuple[float, float], width: float) -> list[AnyMark]:
        """The curve, and after a move the area that it swept."""
        learner, x, target = self.learner, self._inputs(across), self.samples.target
        now = target.to_user(learner.predict(x, family)).clip(*limits)
        marks: list[AnyMark] = []
        if learner.state.moved >= 0:
            old = target.to_user(learner.predict(x, family, before=True)).clip(*limits)
            marks += [band(across, old, now, role="update", fill=0.35), graph(across, old, role="before", width=1.2)]
        return [*marks, graph(across, now, role=ROLES[family], width=width)]

    def _lift(self) -> list[AnyMark]:
        state, place = self.learner.state, self.stage.place(self.probe)
        marks: list[AnyMark] = [Points(place, shape="ring", size=13, role="update")]
        if state.moved >= 0:
            origin = [*self.samples.inputs.to_user(state.origin[:1]), *self.samples.target.to_user(state.origin[1:])]
            marks.append(Arrows([origin], place, role="update", width=2, dashed=True))
        return marks

    def _thumbnail(self, family: Family) -> Panel:
        plane = self.stage.plane
        (bottom, top), across = plane.y_range, self._across(160)
        dots = Points(self.stage.place(slice(0, None, len(self.learner.x) // 200 + 1)), role="before", size=1.8)
        marks = [dots, *self._fit(family, across, (2 * bottom - top, 2 * top - bottom), 2.2)]
        title = "▸ " * (family == self.settings.family) + NAMES[family]
        return Panel(family, title, bare(*plane.x_range), bare(bottom, top), marks, place="below", drag=family)

    def _influence(self) -> Panel:
        """The hat matrix's prediction, and the measured change for each unit that the point was lifted."""
        learner, family, probe, inputs = self.learner, self.settings.family, self.probe, self.samples.inputs
        x = np.linspace(*learner.span, 200)[:, None]
        across = inputs.to_user(x)[:, 0]
        rival: Family = "spline" if family != "spline" else "polynomial"
        predicted = learner.influence(x, probe, family).clip(-9, 9)
        top = 0.55 if predicted.max() < 0.5 else 1.1
        marks: list[AnyMark] = [
            Rule("y", 0, role="faint", dashed=False, width=1),
            graph(across, learner.influence(x, probe, rival).clip(-9, 9), role="before", legend=NAMES[rival]),
            graph(across, predicted, role="theory", width=3, legend=NAMES[family]),
        ]
        note = "Predicted. Drag a point straight up to measure it."
        if learner.state.moved >= 0:
            # How far the point now is from the old curve, less how far it was: its lift, if it moved straight up.
            (old_x, old_d), here = learner.state.origin, learner.x[probe, 0]
            old_fit = learner.predict([[old_x], [here]], before=True)
            lift = learner.d[probe] - old_fit[1] - (old_d - old_fit[0])
            if abs(lift) > 1e-9 * np.abs(learner.d).max():
                change = (learner.predict(x[::5]) - learner.predict(x[::5], before=True)) / lift
                dots = np.column_stack([across[::5], change.clip(-9, 9)])
                marks.append(Points(dots, role="update", size=3, legend="measured"))
                note = "Exact if the point moves straight up."
        x_axis = Axis(self.data.features[0], *self.stage.plane.x_range)
        return Panel(
            "influence", "Lifting the ringed point by 1", x_axis, Axis("change in y", -0.4 * top, top), marks, note=note
        )
