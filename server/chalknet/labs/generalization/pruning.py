"""Pruning: an oversized network loses its weights a tenth at a time, beside what each cut was predicted to cost."""

from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.data import bundled, generators
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.labs.multilayer.network_lab import NetworkLab
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.rerun import rerun
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners import pruning
from chalknet.learners.params import layer_sizes, number, option
from chalknet.learners.pruning import Pruner, rounded
from chalknet.learners.trainer import TrainerParams
from chalknet.picture import (
    AnyMark,
    Axis,
    Card,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    Role,
    decades,
    graph,
    round_up,
    segments,
    tex,
    tint,
)
from chalknet.picture.network import diagram_of

MOST_BITS = 16
SALIENCY = r"\delta E \approx " + tint("theory", r"\tfrac12\, h\, w^2")
_BITS_SHOWN = (2, 3, 4, 5, 6, 8)


class Settings(DataSettings):
    prune: float = number(0.5, 0, 1, "Prune", "The share of the weights to cut, a tenth at a time.")
    criterion: Literal["saliency", "magnitude", "random"] = option(
        "saliency", "Cut by", "Saliency ½hw² (Optimal Brain Damage), the size of the weight, or chance."
    )
    decay: float = number(
        1e-4, 0, 1e3, "Weight decay", "λ: adds ½λΣw² to the error, biases left out.", log=True, slider=(1e-5, 0.1)
    )
    retraining: int = number(
        60, 1, 100_000, "Retraining", "Steps between cuts. The first cut waits three times as long.",
        log=True, slider=(1, 500),
    )  # fmt: skip
    hidden: tuple[Annotated[int, Field(ge=1, le=32)], ...] = layer_sizes(
        (8, 8), 3, 32, "Hidden layers", "The tanh units in each hidden layer."
    )
    bits: int = number(
        MOST_BITS, 2, MOST_BITS, "Bits a weight", "Rounds the weights that answer, as hardware would; 16 leaves them.",
        effect="view",
    )  # fmt: skip


def _half_goes_cheaply(lab: "PruningLab") -> bool:
    whole = rerun(lab, prune=0.0).measure()
    return lab.learner.share_cut == 0.5 and lab.measure()["test_error"] < 1.3 * whole["test_error"]


def _shrunk_but_not_removed(lab: "PruningLab") -> bool:
    faded, plain = (each.weights[~lab.model.network.is_bias] for each in (lab, rerun(lab, decay=0.0)))
    return bool(np.abs(faded).mean() < 0.5 * np.abs(plain).mean() and faded.all())


def _eight_bits_do_and_three_do_not(lab: "PruningLab") -> bool:
    return lab.rounded_error(8) < 1.3 * lab.rounded_error(MOST_BITS) < lab.rounded_error(3) / 3


class PruningLab(NetworkLab[Settings, Pruner]):
    id = "pruning"
    title = "Pruning"
    summary = (
        "A network that works usually has far more weights than it needs. Decay fades them, and Optimal Brain "
        "Damage cuts those whose loss it predicts will hurt least."
    )
    position = 3
    Settings = Settings
    most_points = 5_000
    most_features = 64
    unit = "iteration"
    event = "cut"
    speed = 120.0
    steps = 1_500
    score = "train_error"
    presets = (
        Preset(
            "wave",
            "Wave",
            generators.curve(lambda x: np.sin(3 * x)),
            size=80,
            noise=0.1,
            settings={"holdout": 0.3, "prune": 0.8},
        ),
        Preset("rings", "Rings", generators.rings, size=200, noise=0.2, settings={"holdout": 0.3, "decay": 0.002}),
        Preset("moons", "Moons", generators.moons, size=200, noise=0.25, settings={"holdout": 0.3, "decay": 0.002}),
        Preset.fixed("iris", "Iris", bundled.iris, holdout=0.3, decay=0.002),
        Preset("empty", "Empty", generators.empty_curve),
    )
    experiments = (
        Experiment(
            title="Cut half",
            question="Half of the weights are about to go, the least salient first. How much worse will the fit be?",
            answer="Hardly at all. The network was oversized, and retraining makes up for each small cut.",
            choices=("Hardly worse", "Twice the error", "Ruined"),
            correct=0,
            settings={"prune": 0.5},
            steps=700,
            check=_half_goes_cheaply,
        ),
        Experiment(
            title="Cut blindly",
            question="Four weights in five will go, chosen by chance. Can retraining save the fit?",
            answer="No. Chance cuts the paths that matter. Cutting as many by saliency leaves a far lower error.",
            choices=("Yes, as well as after cuts by saliency", "No, it ends far worse"),
            correct=1,
            settings={"prune": 0.8, "criterion": "random"},
            steps=1_200,
            fails=True,
            check=lambda lab: (
                lab.measure()["train_error"] > 3 * rerun(lab, criterion="saliency").measure()["train_error"]
            ),
        ),
        Experiment(
            title="Decay alone",
            question="Nothing is cut, but every weight is pulled toward zero. Will the spare ones disappear?",
            answer="They fade to under half the size on average, but decay shrinks weights and seldom removes them.",
            choices=("Yes, they reach exactly 0", "They shrink, but stay", "They do not change"),
            correct=1,
            settings={"prune": 0.0, "decay": 0.002},
            steps=500,
            speed=60,
            check=_shrunk_but_not_removed,
        ),
        Experiment(
            title="Three bits",
            question="Cheap hardware keeps only three bits of each weight. Is that enough?",
            answer="No: the error grows several times over. Raise it to eight bits, and the rounding hardly shows.",
            choices=("Yes, it hardly shows", "The error rises by a tenth", "No, the error multiplies"),
            correct=2,
            settings={"prune": 0.0, "bits": 3},
            steps=300,
            speed=50,
            fails=True,
            check=_eight_bits_do_and_three_do_not,
        ),
    )

    def build(self) -> Pruner:
        names = ("prune", "criterion", "decay", "retraining", "hidden")
        params = TrainerParams(optimizer="conjugate", **{name: getattr(self.settings, name) for name in names})
        return Pruner(params, self.samples.x, self.samples.d, self.seed, classify=self.classifies)

    @property
    def model(self) -> Pruner:
        return self.learner

    @property
    def weights(self) -> Floats:
        return self._with_bits(self.settings.bits)

    def _with_bits(self, bits: int) -> Floats:
        w = self.learner.state.weights
        return w if bits == MOST_BITS else rounded(self.learner.network, w, bits)

    def rounded_error(self, bits: int) -> float:
        rows = self.learner.probe
        return self.scored("", self._with_bits(bits), self.samples.x[rows], self.samples.d[rows])["_loss"]

    def events(self) -> int:
        return int(self.learner.state.cut.sum())

    def measure(self) -> dict[str, float]:
        return {**self._errors(), "share_cut": self.learner.share_cut}

    def _errors(self) -> dict[str, float]:
        samples, w = self.samples, self.weights
        return {
            **self.scored("train", w, samples.x, samples.d),
            **self.scored("test", w, samples.test_x, samples.test_d),
        }

    def handle(self, edit: Handle) -> None:
        learner = self.learner
        if edit.name != "cut" or edit.key >= learner.network.count or learner.network.is_bias[edit.key]:
            raise InputError("There is no such weight to cut.")
        if missing := learner.needs():
            raise InputError(missing)
        learner.cut_weights(np.array([edit.key]))

    def draw(self, view: View) -> Picture:
        if self.learner.needs():
            return Picture([self.stage.panel(self.stage.points())], Card(self.status.message, [SALIENCY]))
        marks = self.fit_and_points(view, self.weights)
        if self.settings.bits < MOST_BITS and self.stage.plane.plots_target:
            marks.insert(0, self.fit(view, self.learner.state.weights, role="before", dashed=True, legend="unrounded"))
        cutting = self.settings.prune or self.learner.state.cut.any()
        panels = [self.stage.panel(marks, width=1.7), self._bits(), self._network(view)]
        panels += [self._trial(), self._costs()] if cutting else [self._curves(view)]
        state, errors = self.learner.state, view.metrics if self.settings.bits == MOST_BITS else self._errors()
        readouts = [Readout("Weights left", f"{self._cuttable - state.cut.sum():,} of {self._cuttable:,}")]
        readouts.append(self.error_readout("Training", errors["train_error"]))
        if "test_error" in errors:
            readouts.append(self.error_readout("Test", errors["test_error"], "class1"))
        return Picture(panels, self._card(), readouts)

    @cached_property
    def _cuttable(self) -> int:
        return int((~self.learner.network.is_bias).sum())

    def _network(self, view: View) -> Panel:
        state, diagram, w = self.learner.state, diagram_of(self.learner.network.sizes), self.weights
        marks: list[AnyMark] = [diagram.edges(w, ~state.cut, tap="cut", full=1.5)]
        if 0 <= state.checks < self.settings.retraining / 2 and self.learner.uncut > 0:
            fading = 1 - 2 * state.checks / self.settings.retraining
            marks.append(diagram.edges(state.latest.astype(np.float64), state.latest, role="update", opacity=fading))
        marks.append(self.thumbnails(view, diagram, w))
        return diagram.panel(marks, height=1.6, note="Click an edge to cut it yourself.")

    def _trial(self) -> Panel:
        state = self.learner.state
        tried = state.actual != 0
        points = np.column_stack([state.predicted, state.actual])
        x = decades("predicted δE = ½hw²", points[tried], most=5)
        y = Axis("actual δE", x.low, x.high, log=True)
        points = points.clip(x.low, x.high)
        marks: list[AnyMark] = [
            graph([x.low, x.high], [x.low, x.high], role="theory"),
            Points(points[tried & ~state.latest], shape="dot", role="before", size=3),
            Points(points[tried & state.latest], shape="dot", role="update", size=4.5, legend="just cut"),
        ]
        return Panel("trial", "The cost of each weight", x, y, marks)

    def _costs(self) -> Panel:
        learner = self.learner
        record = learner.state.record[: learner.state.cuts]
        now = [learner.share_cut, learner.penalized_error(learner.state.weights)]
        before = record[:, [pruning.SHARE_BEFORE, pruning.ERROR_BEFORE]]
        after = record[:, [pruning.SHARE_AFTER, pruning.ERROR_AFTER]]
        predicted = record[:, [pruning.SHARE_AFTER, pruning.ERROR_PREDICTED]]
        retrained = np.vstack([before, now])
        top = round_up(1.5 * max(points[:, 1].max(initial=0) for points in (retrained, after, predicted)))
        y = Axis("error E", min(max(round_up(retrained[:, 1].min()) / 5, top * 1e-6), top / 5), top, log=True)
        after, predicted, retrained = (
            np.maximum(points, [0, y.low]) * [100, 1] for points in (after, predicted, retrained)
        )
        marks: list[AnyMark] = [
            segments(after, retrained[1:], role="update", width=1, opacity=0.5),
            Points(predicted, shape="ring", role="theory", size=5, legend="predicted"),
            Points(after, shape="dot", role="update", size=3, legend="cut"),
            Lines(retrained, legend="retrained"),
            Points(retrained[-1:], shape="dot", size=4),
        ]
        return Panel("costs", "The cost of each cut", Axis("weights cut, %", 0, 100), y, marks)

    def _curves(self, view: View) -> Panel:
        series: dict[str, tuple[str, Role]] = {"train_loss": ("training", "ink"), "test_loss": ("test", "class1")}
        return view.curves("Learning curves", self.loss_name, series, unit="iterations", log=True)

    def _bits(self) -> Panel:
        chosen = self.settings.bits
        errors = {bits: self.rounded_error(bits) for bits in sorted({*_BITS_SHOWN, chosen, MOST_BITS})}
        y = decades(self.loss_name, list(errors.values()), most=5)
        curve = np.maximum(list(errors.items()), [0, y.low])
        marks: list[AnyMark] = [
            Lines(curve),
            Points(curve, shape="dot", size=3),
            Points(curve[curve[:, 0] == chosen], shape="ring", size=8, role="update"),
        ]
        x = Axis("bits a weight", 1, MOST_BITS + 1, ticks=[(bits, str(bits)) for bits in (2, 4, 8, 12, 16)])
        return Panel("bits", "Rounded weights", x, y, marks, place="stage")

    def _card(self) -> Card:
        state, decay = self.learner.state, self.settings.decay
        if not state.cuts or not state.cut.any():
            w = state.weights[~self.learner.network.is_bias]
            penalty = rf"\tfrac12 \lambda \textstyle\sum w^2 = {tint('update', tex(0.5 * decay * float(w @ w), 4))}"
            lines = [r"E = E_{\text{data}} + \tfrac12 \lambda \textstyle\sum w^2", penalty]
            if self.settings.prune:
                return Card("First it trains to a minimum, where a cut's cost can be predicted.", [lines[0], SALIENCY])
            return Card("Decay charges for every weight, so those that do no work fade.", lines)
        _, before, _, after, predicted = state.record[state.cuts - 1]
        lines = [
            r"\textstyle\sum \tfrac12\, h\, w^2 = " + tint("theory", tex(predicted - before, 4)),
            rf"\delta E = {tint('update', tex(after - before, 4))}",
        ]
        return Card(f"The last cut took {state.latest.sum():,} of the weights. Its predicted and actual cost:", lines)
