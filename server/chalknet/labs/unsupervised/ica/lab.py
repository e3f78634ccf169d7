"""Independent components: a parallelogram is whitened, then turned until it is a square."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment
from chalknet.labs.settings import DataSettings
from chalknet.labs.unsupervised.ica import mixtures, outputs
from chalknet.labs.view import View
from chalknet.learners.contrast import contrast, kurtosis
from chalknet.learners.ica import ICA, ICAParams
from chalknet.learners.learner import Status
from chalknet.learners.params import option
from chalknet.learners.spectrum import unit_rows
from chalknet.picture import AnyMark, Arrows, Card, Panel, Picture, Readout, Role, figure, segments, tex, tint
from chalknet.picture.motion import eased
from chalknet.picture.panels import Place
from chalknet.picture.subscripts import numbered

MOST_MEASURED = 4_000
NONLINEARITIES = {"information": r"g(y) = \tanh y", "kurtosis": "g(y) = y^3"}
WHITEN = r"\mathbf z = \mathbf R^{-1/2}(\mathbf x - \bar{\mathbf x}), \quad \mathbf y = \mathbf W \mathbf z"
RULES = {
    "fastica": [r"\mathbf w \leftarrow " + tint("update", r"E[\mathbf z\, g(y)] - E[g'(y)]\, \mathbf w")],
    "gradient": [
        r"\mathbf W \leftarrow \mathbf W + " + tint("update", r"\mu\, (\mathbf M - \mathbf M^\top)\, \mathbf W"),
        r"M_{ij} = s_i\, E[g(y_i)\, y_j]",
    ],
}


class Settings(ICAParams, DataSettings):
    show_pca: bool = option(
        True, "PCA alongside", "Uncorrelated outputs, which need not be independent.", effect="view"
    )
    show_signals: bool = option(False, "Signals", "The first rows in order, before and after.", effect="view")


def _gradient_is_slower(lab: "ICALab") -> bool:
    fast = ICALab.start("flat")
    return 5 * fast.learner.advance(100) < lab.step and fast.step <= 7 and lab.measure()["correlation"] > 0.99


class ICALab(Lab[Settings, ICA]):
    id = "ica"
    title = "Independent components"
    summary = (
        "Two sensors each hear a mixture of two sources. Whitening makes the mixtures uncorrelated, and turning "
        "them until each looks as little like a Gaussian as it can gives the sources back."
    )
    position = 3
    Settings = Settings
    tasks = ("points",)
    least_features = 2
    most_features = 64
    unit = "iteration"
    event = ""
    speed = 0.7
    steps = 2_000
    score = "contrast"
    animated = True
    presets = mixtures.PRESETS
    experiments = (
        Experiment(
            title="Climb instead",
            question="FastICA squares this parallelogram in about five iterations. How many will the gradient need?",
            answer="Over five times as many, for the same answer: it closes only a share of the gap each time.",
            choices=("Fewer", "About as many", "Many more"),
            correct=2,
            preset="flat",
            settings={"method": "gradient"},
            steps=100,
            check=_gradient_is_slower,
        ),
        Experiment(
            title="Two Gaussians",
            question="Both sources are Gaussian. Which way should the whitened cloud be turned?",
            answer="Nothing can tell. It is round, so the contrast is flat and only sampling noise picks the angle.",
            choices=("To the PCA axes", "By 45°", "Nothing can tell"),
            correct=2,
            preset="gaussian",
            steps=30,
            fails=True,
            check=lambda lab: lab.looks_gaussian and lab.contrasts.max() < 0.1 * ICALab.start().contrasts.max(),
        ),
        Experiment(
            title="The wrong sign",
            question="The plain tanh rule assumes peaked sources, such as speech. What does it do with flat ones?",
            answer="It goes downhill to a diamond, the worst mixture of all. The extended rule checks the sign first.",
            choices=("Parts them, slowly", "Mixes them fully", "Blows up"),
            correct=1,
            preset="flat",
            settings={"method": "gradient", "extended": False},
            steps=100,
            fails=True,
            check=lambda lab: lab.status.kind == "converged" and lab.measure()["correlation"] < 0.75,
        ),
        Experiment(
            title="Three signals",
            question="Three sensors hear a sine, a sawtooth and noise. Can ICA part them, knowing nothing of time?",
            answer="Yes, from their histograms alone. Only their order, sign and size are lost.",
            choices=("Yes, all three", "Only the sine", "No"),
            correct=0,
            preset="three",
            steps=30,
            check=lambda lab: lab.measure()["correlation"] > 0.99,
        ),
    )

    def build(self) -> ICA:
        return ICA(self.settings, self.samples.x, seed=self.seed)

    def centers(self) -> bool:
        return self.settings.center

    def pace(self) -> float:
        """Whitening and FastICA's first jumps are few and large; the gradient's turns are many and small."""
        turns = max(self.learner.state.turns, 0)
        return min(1.0 + (2 * turns if self.settings.method == "gradient" else max(turns - 3, 0)), 20)

    @cached_property
    def _centered(self) -> Floats:
        x = self.learner.x
        if len(x) > MOST_MEASURED:
            # Every nth row could fall in step with a periodic signal.
            x = x[np.random.default_rng(0).choice(len(x), MOST_MEASURED, replace=False)]
        return x - self.learner.spectrum.mean

    @cached_property
    def _true_mixing(self) -> Floats | None:
        return mixtures.true_mixing(self.data)

    def _standard(self, unmixing: Floats) -> Floats:
        """Outputs of variance 1, a row each."""
        return unit_rows(unmixing @ self._centered.T) * math.sqrt(len(self._centered))

    def _correlation(self, unmixing: Floats) -> float | None:
        """Between an output and the source that it is most like, for the worst output."""
        if self._true_mixing is None:
            return None
        sources = self._standard(np.linalg.inv(self._true_mixing).astype(np.float64))
        return float(np.abs(self._standard(unmixing) @ sources.T).max(axis=1).min() / len(self._centered))

    @cached_property
    def contrasts(self) -> Floats:
        return outputs.contrast_by_angle(self._centered @ self.learner.whitening.T, self.settings.criterion)

    @property
    def looks_gaussian(self) -> bool:
        """Whether two outputs are within sampling error of a Gaussian's kurtosis."""
        y = self._standard(self.learner.unmixing)
        return int((np.abs(kurtosis(y)) < 3 * math.sqrt(24 / y.shape[1])).sum()) >= 2

    @property
    def status(self) -> Status:
        status, learner = self.learner.status, self.learner
        if status.kind in ("waiting", "diverged") or learner.state.turns < 1:
            return status
        if (status.kind == "converged" or learner.state.turns > 20) and self.looks_gaussian:
            return Status(
                status.kind, "Two outputs cannot be told from Gaussians, so the angle between them is chance."
            )
        if learner.sources < (self.settings.components or learner.x.shape[1]):
            return Status(status.kind, f"{status.message} The data spreads in only {learner.sources} directions.")
        return status

    def measure(self) -> dict[str, float]:
        learner = self.learner
        if learner.needs():
            return {}
        metrics = {"contrast": float(contrast(self._standard(learner.unmixing), self.settings.criterion).sum())}
        if (correlation := self._correlation(learner.unmixing)) is not None:
            metrics["correlation"] = correlation
        if learner.sources == 2 and learner.state.turns >= 0:
            metrics["angle"] = _angle(learner.state.rotation[0])
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        learner, inputs = self.learner, self.samples.inputs
        return {
            "unmixing": learner.unmixing / inputs.size,
            "mixing": learner.mixing * inputs.size[:, None],
            "mean": inputs.to_user(learner.spectrum.mean),
        }

    def outputs(self, x: Floats) -> Floats:
        return self.learner.transform(x)

    def handle(self, edit: Handle) -> None:
        state = self.learner.state
        if edit.name != "angle" or self.learner.sources != 2:
            raise InputError("W can be turned by hand only when there are two sources.")
        state.rotation = outputs.turning(min(max(edit.x, -90), 90))
        state.before, state.turns = state.rotation.copy(), max(state.turns, 1)

    def draw(self, view: View) -> Picture:
        learner = self.learner
        if learner.needs():
            return Picture([self.stage.panel(self.stage.points())], Card(self.status.message, [WHITEN]))
        unmixing = learner.part_way(eased(view.phase))
        panels = [self.stage.panel([*self._points, *self._axes], title="Mixtures x")]
        if learner.sources > 1:
            panels[0].marks = [*panels[0].marks, *self._found(unmixing)]
            panels += [self._scatter("outputs", "Outputs y", unmixing, 1_200, place="stage"), self._contrast(view)]
            if self.settings.show_pca:
                panels.append(self._principal)
        if self.settings.show_signals or learner.sources == 1:
            x = learner.x[:240] - learner.spectrum.mean
            roles: list[Role] = [*outputs.OUTPUT_ROLES, "class4"]
            panels.append(outputs.signals("heard", "What the sensors hear", "x", x, ["class1"]))
            panels.append(outputs.signals("parted", "What comes out", "y", x @ unmixing.T, roles))
        return Picture(panels, self._card(), self._readouts(view))

    @cached_property
    def _points(self) -> list[AnyMark]:
        return self.stage.points(opacity=0.45)

    def _tips(self, directions: Floats) -> Floats:
        return self.stage.project(self.learner.spectrum.mean + directions)

    @cached_property
    def _axes(self) -> list[AnyMark]:
        if self._true_mixing is None:
            return []
        ends = 2.8 * self._true_mixing.T
        return [segments(self._tips(-ends), self._tips(ends), role="theory", dashed=True, legend="true sources")]

    def _found(self, unmixing: Floats) -> list[AnyMark]:
        """The direction that each output stands for: at the answer, the parallelogram's edges."""
        spectrum, marks = self.learner.spectrum, list[AnyMark]()
        middle = self._tips(np.zeros((1, len(spectrum.mean))))
        if self.settings.show_pca:
            ends = 1.7 * np.sqrt(spectrum.variances[:2, None]) * spectrum.axes[:2]
            marks.append(Arrows(middle.repeat(2, axis=0), self._tips(ends), role="before", width=2.5, legend="PCA"))
        if self.learner.state.turns >= 0:
            columns = 1.7 * unmixing[:2] @ spectrum.covariance
            for index, role in enumerate(outputs.OUTPUT_ROLES):
                marks.append(
                    Arrows(middle, self._tips(columns[[index]]), role=role, width=4, labels=[numbered("y", index)])
                )
        return marks

    def _scatter(self, id: str, title: str, unmixing: Floats, most: int, **layout: Any) -> Panel:
        truth = None if self._true_mixing is None else (unmixing[:2] @ self._true_mixing).T
        size = 2.4 if id == "outputs" else 1.4
        return outputs.scatter(id, title, self._centered @ unmixing[:2].T, truth, size=size, most=most, **layout)

    @cached_property
    def _principal(self) -> Panel:
        return self._scatter("pca", "Where PCA stops", self.learner.principal, 600)

    def _contrast(self, view: View) -> Panel:
        learner, criterion = self.learner, self.settings.criterion
        white = learner.state.turns >= 0
        place: Place = "side" if self.settings.show_signals else "below"
        now = learner.part_way(eased(view.phase) if learner.state.turns else 1)
        if learner.sources > 2:
            pair = (now if white else learner.state.rotation @ learner.whitening)[:2]
            curve = outputs.contrast_by_angle(self._centered[:1_500] @ pair.T, criterion)
            return outputs.landscape(curve, criterion, path=[0.0] * white, pca=None, truth=None, drag="", place=place)
        to_white = learner.spectrum.covariance @ learner.whitening.T
        path = [*view.curve("angle")[-60:-1, 1], _angle(now[0] @ to_white)] if white else []
        pca = _angle(learner.principal[0] @ to_white) if self.settings.show_pca else None
        truth = None
        if self._true_mixing is not None and len(self._true_mixing) == 2:
            truth = _angle(learner.whitening @ self._true_mixing[:, 0])
        return outputs.landscape(self.contrasts, criterion, path=path, pca=pca, truth=truth, drag="angle", place=place)

    def _card(self) -> Card:
        learner, settings = self.learner, self.settings
        if learner.state.turns < 0:
            return Card("The first step will whiten the mixtures. Every later one turns them.", [WHITEN])
        if learner.state.turns == 0:
            white = r"E[\mathbf z \mathbf z^\top] = \mathbf I"
            return Card("Whitened: uncorrelated at any angle, but not yet independent.", [WHITEN, white])
        turned = tint("update", rf"{{{tex(round(math.degrees(learner.last_turn), 2))}}}^\circ")
        numbers = rf"{NONLINEARITIES[settings.criterion]}, \quad \text{{turn }} {turned}"
        sentence = {
            "fastica": "Each row of W takes a Newton step, and the rows are set at right angles again.",
            "gradient": "W turns a little way along the slope of the contrast.",
        }[settings.method]
        return Card(sentence, [*RULES[settings.method], numbers])

    def _readouts(self, view: View) -> list[Readout]:
        kurtoses = kurtosis(self._standard(self.learner.unmixing[:2]))
        readouts = [
            Readout(f"Kurtosis {numbered('y', index)}", figure(round(value, 2)), outputs.OUTPUT_ROLES[index])
            for index, value in enumerate(kurtoses.tolist())
        ]
        if "correlation" not in view.metrics:
            return [*readouts, Readout("Contrast", figure(view.metrics["contrast"]))]
        return [*readouts, Readout("Source match", f"{view.metrics['correlation']:.3f}", "theory")]


def _angle(direction: Floats) -> float:
    """Of a line, in degrees from −90 to 90."""
    return (math.degrees(math.atan2(direction[1], direction[0])) + 90) % 180 - 90
