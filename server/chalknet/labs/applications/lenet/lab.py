"""LeNet reads digits: its kernels and maps, its mistakes, and a pad to try it on."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.data import downloads
from chalknet.labs.applications.lenet import evidence, pad
from chalknet.labs.applications.lenet.diagram import POINT, Focus, network_panel, pointed_at
from chalknet.labs.applications.lenet.digits import DigitSet, digit_set
from chalknet.labs.applications.lenet.evidence import MISTAKE, Verdicts
from chalknet.labs.applications.lenet.experiments import EXPERIMENTS
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.view import View
from chalknet.learners.lenet.networks import Images
from chalknet.learners.lenet.reader import Reader, ReaderParams
from chalknet.learners.params import number, option
from chalknet.picture import Action, Card, Picture, Readout, percent, tex, tint
from chalknet.picture.coarse import with_fewer_shades

QUOTED = {"shared": ("0.14", "5.0"), "untied": ("0.14", "5.0"), "dense": ("1.6", "8.1")}
"""The training and test errors, in percent, that LeCun and others published for the USPS digits."""
CLEAR, FETCH = "clear", "usps"
_PROBES = 500


class LenetSettings(ReaderParams):
    dataset: Literal["mnist", "usps"] = option(
        "mnist", "Digits",
        "MNIST: a bundled sample, 4,000 to train and 1,000 to test. USPS: the zip codes of 1989, 7,291 and 2,007.",
        names={"mnist": "MNIST", "usps": "USPS"}, effect="restart",
    )  # fmt: skip
    holdout: float = number(
        0.0, 0.0, 0.9, "Hold out", "Training digits kept back, to choose settings without the test set.",
        effect="restart", rare=True,
    )  # fmt: skip
    layer: int = number(0, 0, 1, "Layer", "The layer of maps that is pointed at.", effect="view", hidden=True)
    map: int = number(0, 0, 11, "Map", "The map that is pointed at.", effect="view", hidden=True)
    unit: int = number(27, 0, 63, "Unit", "The unit that is pointed at.", effect="view", hidden=True)
    weight: int = number(
        137, 0, 255, "Weight", "Which of that unit's weights the card follows.", effect="view", hidden=True
    )
    on_weight: bool = option(
        False, "Copies", "Shows a weight's copies, not a unit's field.", effect="view", hidden=True
    )
    mistake: int = number(
        -1, -1, 10_000, "Test digit", "The one that is looked at; -1 for none.", effect="view", hidden=True
    )
    strokes: Annotated[
        tuple[Annotated[int, Field(ge=0, lt=2 * pad.STARTS)], ...], Field(max_length=pad.MOST_POINTS)
    ] = option((), "Strokes", "What is drawn on the pad.", effect="view", hidden=True)


class WaitingReader(Reader):
    def needs(self) -> str | None:
        if len(self.x):
            return None
        return "The USPS digits are not here yet. Press the button to get them, or run: chalknet data get usps."


class LenetLab(Lab[LenetSettings, Reader]):
    id = "lenet"
    title = "LeNet reads zip codes"
    summary = (
        "The network that read handwritten zip codes in 1989 learns them here in seconds. "
        "All the units of a feature map share one small kernel, so 64,660 connections need only 9,760 parameters."
    )
    position = 1
    Settings = LenetSettings
    experiments = EXPERIMENTS
    speed = 12_000
    steps = 5_000_000
    score = "test_error"

    _judged: tuple[Floats, Verdicts] | None = None

    @classmethod
    def preload(cls) -> None:
        digit_set("usps")

    @cached_property
    def digits(self) -> DigitSet:
        return digit_set(self.settings.dataset)

    def build(self) -> Reader:
        count = round(len(self.digits.x) * (1 - self.settings.holdout))
        return WaitingReader(self.settings, self.digits.x[:count], self.digits.d[:count], self.seed)

    @property
    def pass_steps(self) -> int:
        return max(len(self.learner.x), 1)

    def pace(self) -> float:
        """The kernels take shape in the first pass, and a long recipe should not take much longer than a short one."""
        return min((self.step + 100) / 4_000, max(1.0, self.learner.passes * self.pass_steps / 120_000))

    @property
    def verdicts(self) -> Verdicts:
        """On the test digits. Weights are replaced and never changed, so the same array means the same verdicts."""
        weights = self.learner.state.weights
        if self._judged is None or self._judged[0] is not weights:
            self._judged = weights, Verdicts(self.learner.outputs(self.digits.test_x), self.digits.test_d)
        return self._judged[1]

    def measure(self) -> dict[str, float]:
        """Until the run is over, the training and validation errors are estimated on some 500 digits."""
        learner, digits, count = self.learner, self.digits, len(self.learner.x)
        metrics = {"parameters": float(learner.state.kept.sum())}
        if not count:
            return metrics
        for name, rows in (("train_error", slice(count)), ("validation_error", slice(count, None))):
            x, d = digits.x[rows], digits.d[rows]
            apart = max(1, len(d) // _PROBES) if learner.state.outcome == "running" else 1
            if len(d):
                metrics[name] = Verdicts(learner.outputs(x[::apart]), d[::apart]).error
        return {"test_error": self.verdicts.error, **metrics, "rejection": self.verdicts.rejection}

    def report(self) -> Mapping[str, ArrayLike]:
        return {"weights": self.learner.state.weights}

    def translate(self, edit: Handle) -> Edit:
        if edit.name == POINT:
            return SetValues(values=dict(pointed_at(edit)))
        if edit.name == pad.PAD:
            return SetValues(
                values={"strokes": pad.extended(self.settings.strokes, edit.x, edit.y, starts=not edit.key)}
            )
        if edit.name in (MISTAKE, CLEAR):
            return SetValues(values={"strokes": (), "mistake": edit.key if edit.name == MISTAKE else -1})
        if edit.name == FETCH and self.settings.dataset != "usps":
            return SetValues(values={"dataset": "usps"})
        return edit

    def handle(self, edit: Handle) -> None:
        # Any edit builds the lab anew, and that is all it takes to find the fetched digits.
        if edit.name != FETCH:
            super().handle(edit)

    def _input(self) -> tuple[Images, int | None, str]:
        """The image on show, its label if it has one, and what it is."""
        settings, state, digits = self.settings, self.learner.state, self.digits
        if settings.strokes:
            return pad.image_of(settings.strokes, settings.dataset), None, "Your digit"
        if not len(digits.test_d):
            return state.shown, None, "Blank paper"
        if 0 <= settings.mistake < len(digits.test_d) or not self.step:
            row = settings.mistake if 0 <= settings.mistake < len(digits.test_d) else 0
            return digits.test_x[row], int(digits.test_d[row]), f"A test {digits.test_d[row]}"
        kind = self.learner.fabrication
        return state.shown, state.label, f"A {'training' if kind == 'none' else kind} {state.label}"

    def draw(self, view: View) -> Picture:
        settings, learner, verdicts = self.settings, self.learner, self.verdicts
        image, label, called = self._input()
        outputs = learner.outputs(image[None])[0]
        reading, on_usps = int(outputs.argmax()), settings.dataset == "usps"
        focus = Focus(settings.layer, settings.map, settings.unit, settings.weight, settings.on_weight)
        curves = {name: view.curve(f"{name}_error") for name in ("train", "validation", "test")}
        if learner.state.cut_at:
            curves["weights left"] = view.curve("parameters") / [1, learner.network.count]
        passes = self.step / self.pass_steps
        title = f"{called}, read as {reading}"
        network = network_panel(learner.network, learner.state.weights, image, outputs, label, focus, title)
        panels = [
            with_fewer_shades(network, view.detail, 20),
            pad.pad_panel(settings.strokes, reading),
            evidence.confusion_panel(verdicts),
            evidence.mistakes_panel(verdicts, self.digits.test_x, settings.mistake),
            evidence.errors_panel(
                curves, self.pass_steps, learner.passes if passes <= learner.passes else 10 * math.ceil(passes / 10),
                QUOTED[settings.network], on_usps,
            ),
            evidence.rejection_panel(verdicts, on_usps),
        ]  # fmt: skip
        actions = [Action(CLEAR, "Clear the pad")]
        if learner.needs() or not downloads.is_present("usps"):
            actions.append(Action(FETCH, "Get the USPS digits (2 MB)", kind="download"))
        return Picture(panels, self._card(focus), self._readouts(view.metrics), actions)

    def _readouts(self, metrics: Mapping[str, float]) -> list[Readout]:
        readouts = [Readout("Parameters", f"{self.learner.state.kept.sum():,}")]
        if "test_error" in metrics:
            roughly = "≈ " if self.learner.state.outcome == "running" else ""
            readouts.append(Readout("Train error", roughly + percent(metrics["train_error"]), "class1"))
            readouts.append(Readout("Test error", percent(self.verdicts.error), "class0"))
        return readouts

    def _card(self, focus: Focus) -> Card:
        learner, state, damping = self.learner, self.learner.state, self.learner.recipe.damping
        place, copies = focus.place(learner.network)
        if not state.kept[place]:
            return Card("This weight was cut, for its low saliency.", [r"\tfrac12 h w^2 \approx 0, \quad w = 0"])
        sentence = f"This weight learns from all {copies} of its copies." if copies > 1 else "This weight learns alone."
        rate, newton = r"\eta" if damping else r"\mu", r"\eta = \mu / (\lambda + h)"
        blame = rf"\sum_{{{copies}\ \text{{copies}}}} y_i\,\delta_j" if copies > 1 else r"y_i\,\delta_j"
        formulas = [tint("update", r"\Delta w") + rf" = {rate}\,{blame}"]
        if 0 < self.step <= learner.end:
            pull = -learner.network.gradient(state.before, state.shown[None], np.array([state.label]))[place]
            size = learner.rates(self.step - 1)[place]
            formulas.append(rf"= {tex(size, 4)} \cdot ({tex(pull, 4)}) = {tint('update', tex(size * pull, 5))}")
            newton += rf", \quad h = {tex(state.curvatures[place], 4)}"
        if damping:
            return Card(f"{sentence} Its curvature h scales its step.", [*formulas, newton])
        return Card(sentence, formulas)
