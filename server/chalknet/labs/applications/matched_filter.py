"""The matched filter: a pulse buried in noise emerges in the weights of one unit under Oja's rule."""

import math
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Annotated, Literal

import numpy as np
import scipy
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment
from chalknet.labs.view import View
from chalknet.learners.learner import Status
from chalknet.learners.params import Params, number, option
from chalknet.learners.pca import PCA, PCAParams
from chalknet.learners.spectrum import unit_rows
from chalknet.picture import (
    Action,
    AnyMark,
    Axis,
    Boxes,
    Card,
    Panel,
    Picture,
    Points,
    Readout,
    Rule,
    bare,
    bars,
    figure,
    graph,
    round_up,
    tex,
    tint,
)

TAPS, WINDOWS = 64, 4_000
TALLEST = 1.5
RECORD, ARRIVALS = 640, (70, 290, 450)
TIME = np.arange(TAPS)
_PHASE = (TIME + 0.5) / TAPS
SHAPES = {
    "chirp": np.sin(math.pi * _PHASE) ** 0.7 * np.sin(2 * math.pi * (1.5 * _PHASE + 3.5 * _PHASE**2)),
    "bump": np.exp(-0.5 * ((_PHASE - 0.5) / 0.12) ** 2),
    "barker": np.pad(0.6 * np.repeat([1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1], 4), 6),
}
RULE = r"\Delta \mathbf w = " + tint("update", r"\mu\, y\, (\mathbf x - y\, \mathbf w)")


class Settings(Params):
    shape: Literal["chirp", "bump", "barker", "sketch"] = option(
        "chirp", "Pulse", "The signal s. Draw on its panel to make your own.", names={"barker": "Barker"}
    )
    noise: float = number(1.5, 0, 100, "Noise", "σ, the size of the noise at each moment.", slider=(0, 5))
    color: float = number(
        0.0, 0, 0.99, "Noise color", "ρ, the correlation of the noise from one moment to the next. 0 is white."
    )
    step_size: float = number(
        0.15, 1e-6, 100, "Step size", "μ at the start, as a share of the input's power.", log=True, slider=(0.005, 5)
    )
    whiten: bool = option(False, "Whiten first", "Filter the input so that the noise, whose color is known, is white.")
    center: bool = option(False, "Center", "Subtract the mean first, as PCA usually does.")
    decay: float = number(
        1_000.0, 0, 1e9, "Halves after", "τ in μ / (1 + t/τ), in samples. 0 keeps the step constant.",
        log=True, slider=(10, 10_000), rare=True,
    )  # fmt: skip
    sketch: Annotated[tuple[Annotated[float, Field(ge=-TALLEST, le=TALLEST)], ...], Field(max_length=TAPS)] = option(
        (), "Sketch", "Your pulse: up to 64 heights from −1.5 to 1.5.", hidden=True
    )
    pen: int = number(0, 0, TAPS - 1, "Pen", "Where the sketch was last touched.", hidden=True, effect="view")


@lru_cache(maxsize=4)
def _noise(seed: int, color: float) -> tuple[Floats, Floats]:
    """The windows' noise and the long record's, of variance 1, with correlation ρᵏ between moments k apart."""
    stream = np.random.default_rng([seed, 1]).standard_normal(WINDOWS * TAPS + RECORD)
    if color:
        # n(t) − ρ n(t − 1) is white. Importing scipy.signal to filter it would stall the server for half a second.
        diagonals = np.outer([1, -color], np.ones(len(stream)))
        stream = scipy.linalg.solve_banded((1, 0), diagonals, math.sqrt(1 - color**2) * stream)
    return stream[:-RECORD].reshape(WINDOWS, TAPS), stream[-RECORD:]


class MatchedFilter(Lab[Settings, PCA]):
    id = "matched-filter"
    title = "Matched filter"
    summary = (
        "Every sample is the same pulse, buried in different noise. The weights of one unit under Oja's rule grow into "
        "the pulse's shape, which in white noise is the best linear detector."
    )
    position = 5
    Settings = Settings
    event = ""
    speed = 30.0
    steps = 10_000
    score = "match"
    experiments = (
        Experiment(
            title="Twice the noise",
            question="The noise is now three times as tall as the pulse. Can the unit still find it?",
            answer="Yes, only later. White noise lifts every eigenvalue alike, so the pulse still has the largest.",
            choices=("Yes, as fast", "Yes, but later", "No"),
            correct=1,
            settings={"noise": 3.0},
            steps=20_000,
            speed=120.0,
            check=lambda lab: lab.measure()["match"] > 0.95,
        ),
        Experiment(
            title="Colored noise",
            question="The noise is no stronger than before, but it wanders slowly. What will the weights become?",
            answer="A slow swell. The noise puts more power in that one direction than the pulse has, and Oja follows.",
            choices=("The pulse", "A slow swell", "They stay random"),
            correct=1,
            settings={"color": 0.95},
            steps=5_000,
            fails=True,
            check=lambda lab: lab.measure()["match"] < 0.3 and abs(lab.learner.components.sum()) > 0.9 * TAPS**0.5,
        ),
        Experiment(
            title="Whiten it",
            question="The same slow noise is first filtered to make it white. Does the unit now make a good detector?",
            answer="The best possible: it matches the filtered pulse, and comes within 0.2 dB of the limit.",
            choices=("No, it is still fooled", "A fair one", "The best possible"),
            correct=2,
            settings={"color": 0.95, "whiten": True},
            steps=5_000,
            check=lambda lab: lab.measure()["snr"] > lab.measure()["best_snr"] - 0.2,
        ),
        Experiment(
            title="Center the data",
            question="PCA usually subtracts the mean first. What does that do here?",
            answer="It erases the pulse, because the pulse is the mean. Only noise is left to learn from.",
            choices=("Speeds learning", "Nothing", "Erases the pulse"),
            correct=2,
            settings={"center": True},
            steps=5_000,
            fails=True,
            check=lambda lab: lab.measure()["match"] < 0.4 and lab.measure()["eigenvalue"] < 1.4 * 1.5**2,
        ),
    )

    @cached_property
    def pulse(self) -> Floats:
        sketch = np.array(self.settings.sketch, dtype=np.float64)
        return SHAPES.get(self.settings.shape, np.pad(sketch, (0, TAPS - len(sketch))))

    @cached_property
    def _whitening(self) -> Floats:
        """V, which undoes the noise's color: it keeps of each moment what the one before did not foretell."""
        color = self.settings.color
        matrix = (np.eye(TAPS) - color * np.eye(TAPS, k=-1)) / math.sqrt(1 - color**2)
        matrix[0, 0] = 1
        return matrix

    def _fed(self, rows: Floats) -> Floats:
        return rows @ self._whitening.T if self.settings.whiten else rows

    @cached_property
    def _wanted(self) -> Floats:
        """The pulse as the unit meets it."""
        return self._fed(self.pulse)

    def build(self) -> PCA:
        settings = self.settings
        x = self._fed(self.pulse + settings.noise * _noise(self.seed, settings.color)[0])
        params = PCAParams(method="oja", **settings.model_dump(include={"step_size", "decay", "center"}))
        return PCA(params, x, seed=self.seed)

    def translate(self, edit: Handle) -> Edit:
        if edit.name == "clear":
            return SetValues(values={"shape": "sketch", "sketch": ()})
        if edit.name != "sketch":
            return edit
        at, height = round(min(max(edit.x, 0), TAPS - 1)), min(max(edit.y, -TALLEST), TALLEST)
        pulse, start = self.pulse.copy(), self.settings.pen if edit.key else at
        span = np.linspace(at, start, abs(at - start) + 1).round().astype(int)
        pulse[span] = np.linspace(height, pulse[start], len(span))
        return SetValues(values={"shape": "sketch", "sketch": tuple(pulse.round(3).tolist()), "pen": at})

    def pace(self) -> float:
        return min(1 + self.learner.state.age / 70, 20)

    @property
    def status(self) -> Status:
        status = self.learner.status
        if status.kind == "waiting":
            return Status("waiting", "Every sample is zero. Draw a pulse, or add noise.")
        if status.kind == "running" and not self.pulse.any():
            return Status("running", "There is only noise. Draw a pulse.")
        return status

    @property
    def _filter(self) -> Floats:
        """What the unit, with any whitening before it, does to the raw input. It answers the pulse positively."""
        w = self.learner.components[0]
        w = w @ self._whitening if self.settings.whiten else w
        return w * math.copysign(1, w @ self.pulse)

    @cached_property
    def _noise_correlation(self) -> Floats:
        return np.asarray(self.settings.color ** np.abs(TIME[:, None] - TIME), dtype=np.float64)

    @property
    def predicted_eigenvalue(self) -> float:
        """‖s‖² + σ², which holds for white noise."""
        return float(self._wanted @ self._wanted) + self.settings.noise**2

    def measure(self) -> dict[str, float]:
        if self.learner.needs():
            return {}
        w, spectrum, h = self.learner.components[0], self.learner.spectrum, self._filter
        metrics = {
            "match": abs(float(w @ unit_rows(self._wanted))),
            "output_power": float(spectrum.variance_along(w)),
            "eigenvalue": float(spectrum.variances[0]),
            "predicted_eigenvalue": self.predicted_eigenvalue,
        }
        if self.settings.noise > 1e-6 and self.pulse.any():
            ratios = {
                "snr": (h @ self.pulse) ** 2 / max(float(h @ self._noise_correlation @ h), 1e-12),
                "best_snr": np.square(self._whitening @ self.pulse).sum(),
            }
            metrics |= {name: 10 * math.log10(max(r / self.settings.noise**2, 1e-9)) for name, r in ratios.items()}
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        return {"weights": self.learner.state.weights[0], "pulse": self.pulse}

    def draw(self, view: View) -> Picture:
        panels, actions = [self._weights(), self._sketchpad], [Action("clear", "Clear the pulse")]
        if self.learner.needs():
            return Picture(panels, Card(self.status.message, [RULE]), actions=actions)
        panels += [self._detector(), self._sample(), self._eigenvalues(view.metrics["output_power"])]
        metrics = view.metrics
        readouts = [Readout("Match", f"{metrics['match']:.3f}")]
        if "snr" in metrics:
            readouts.append(Readout("Output SNR", f"{figure(round(metrics['snr'], 1))} dB"))
            readouts.append(Readout("Best SNR", f"{figure(round(metrics['best_snr'], 1))} dB", "theory"))
        return Picture(panels, self._card(metrics), readouts, actions)

    def _weights(self) -> Panel:
        w, wanted = self.learner.state.weights[0], unit_rows(self._wanted)
        # The rule finds s or −s alike. Once it has clearly chosen −s, the picture is turned the right way up.
        inverted = unit_rows(w) @ wanted < -0.35
        legend = "whitened pulse" if self.settings.whiten else "s / ‖s‖"
        marks: list[AnyMark] = [
            bars(TIME, -w if inverted else w, role="class1", legend="−w" if inverted else "w"),
            graph(TIME, wanted, role="theory", width=2.5, legend=legend),
        ]
        reach = max(0.4, 1.1 * float(np.abs(wanted).max()))
        x, y = Axis("moment", -1, TAPS), Axis("weight", -reach, reach)
        return Panel("weights", "What the unit has learned", x, y, marks, place="stage", width=1.5)

    @cached_property
    def _sketchpad(self) -> Panel:
        marks = [graph([0, *TIME, TAPS - 1], [0, *self.pulse, 0], role="theory", width=2.5, fill=0.15)]
        x, y = Axis("moment", -1, TAPS), Axis("s", -TALLEST, TALLEST)
        return Panel("pulse", "The hidden pulse: draw on it", x, y, marks, place="stage", drag="sketch")

    def _sample(self) -> Panel:
        learner = self.learner
        marks: list[AnyMark] = [graph(TIME, learner.x[max(learner.state.sample, 0)] - learner.mean, role="update")]
        reach = max(3 * self.settings.noise, 0.5) + float(np.abs(self._wanted).max())
        return Panel("sample", "All the unit ever sees", Axis("moment", -1, TAPS), Axis("x", -reach, reach), marks)

    @cached_property
    def _record(self) -> Floats:
        record = self.settings.noise * _noise(self.seed, self.settings.color)[1]
        for arrival in ARRIVALS:
            record[arrival : arrival + TAPS] += self.pulse
        return record

    def _detector(self) -> Panel:
        """Each output is drawn under the middle of the window that gave it."""
        record, output = self._record, np.correlate(self._record, self._filter, "valid")
        heard, found = (0.48 * strip / np.abs(strip).max(initial=1e-9) for strip in (record, output))
        arrivals = np.array(ARRIVALS)
        marks: list[AnyMark] = [
            Boxes([[start, -1.5, start + TAPS, 0.5] for start in ARRIVALS], role="theory", fill=0.12),
            graph(np.arange(RECORD), heard, role="before", width=1),
            graph(np.arange(len(found)) + TAPS / 2, found - 1, role="class1", width=1.6),
            Points(np.column_stack([arrivals + TAPS / 2, found[arrivals] - 1]), role="theory", shape="ring", size=5),
        ]
        y = Axis("", -1.6, 0.55, ticks=[(0, "in"), (-1, "out")])
        title = "The weights slide along new noise, with three pulses in it"
        return Panel("detector", title, bare(0, RECORD), y, marks, place="below")

    def _eigenvalues(self, power: float) -> Panel:
        variances, predicted = self.learner.spectrum.variances[:12], self.predicted_eigenvalue
        marks: list[AnyMark] = [
            bars(np.arange(1, 13), variances, role="before"),
            Rule("y", predicted, role="theory", label="‖s‖² + σ²"),
            Points([[1, power]], role="class1", shape="dot", labels=["E[y²]"]),
        ]
        y = Axis("λ", 0, 2.5 * round_up(max(float(variances[0]), predicted) / 2.2))
        return Panel("eigenvalues", "The largest eigenvalues of R", Axis("rank", 0.3, 12.7, whole=True), y, marks)

    def _card(self, metrics: Mapping[str, float]) -> Card:
        settings, state = self.settings, self.learner.state
        white = settings.whiten or not settings.color
        signal = "" if settings.center else r"\mathbf s \mathbf s^\top + "
        formulas = [
            RULE + (rf", \;\; y = {tint('update', tex(state.outputs[0], 1))}" if state.sample >= 0 else ""),
            rf"\mathbf R = {signal}\sigma^2 \mathbf {'I' if white else 'C'}",
            rf"\lambda_1 = {tex(metrics['eigenvalue'], 1)}, \;\; "
            + tint("theory", rf"\|\mathbf s\|^2 + \sigma^2 = {tex(self.predicted_eigenvalue, 1)}"),
        ]
        if settings.center:
            return Card("Centering took the pulse out of every sample.", formulas)
        leader = "In white noise, that is the pulse." if white else "Colored noise has strong directions of its own."
        return Card(f"Oja's rule turns w toward the direction of most power. {leader}", formulas)
