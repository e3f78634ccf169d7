"""An adaptive antenna: transmitters are dragged round an array, and its beam pattern grows nulls toward them."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.labs.applications.antenna_experiments import EXPERIMENTS
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.reception import in_decibels, sinr_curve, update_formula
from chalknet.labs.view import View
from chalknet.learners.beamformer import (
    MOST_TRANSMITTERS,
    ArrayParams,
    Beamformer,
    arrivals,
    directions,
    element_places,
    record,
    steering,
)
from chalknet.learners.complex_ica import ComplexICA, ComplexICAParams
from chalknet.learners.wiener_problem import Mixture, Signal, decibels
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
    Text,
    bare,
    circles,
    segments,
    tex,
    tint,
)

DEPTH = 40.0
"""The decibels from the rim of the pattern to its hub."""
HUB, ORBIT, MARGIN = 0.16, 1.11, 1.22
SHOWN_SYMBOLS = 300


class AntennaLab(Lab[ArrayParams, Beamformer | ComplexICA]):
    id = "antenna"
    title = "Adaptive antenna"
    summary = (
        "An array of antennas adds up what its elements hear, each with a weight that shifts its phase. Learning "
        "those weights, from a pilot or blindly, turns a beam to the wanted transmitter and a null to each jammer."
    )
    position = 7
    Settings = ArrayParams
    experiments = EXPERIMENTS
    unit = "step"
    event = ""
    speed = 100.0
    steps = 5_000
    settles = True

    def build(self) -> Beamformer | ComplexICA:
        settings = self.settings
        if settings.method == "pilot":
            return Beamformer(settings, self.seed)
        snapshots = record(settings, self.seed, settings.snapshots)[0]
        return ComplexICA(ComplexICAParams(components=len(settings.angles)), snapshots.view(float))

    def pace(self) -> float:
        """ICA needs about ten iterations, and LMS digs its nulls in the first few dozen samples."""
        return 0.015 if self.settings.method == "ica" else min(1.0, 0.15 + self.step / 150)

    @cached_property
    def mixture(self) -> Mixture:
        return arrivals(self.settings)

    @cached_property
    def optimum(self) -> Signal:
        return np.linalg.solve(self.mixture.correlation, self.mixture.signatures[0])

    @property
    def beams(self) -> Signal:
        """A row of weights an output. ICA cannot know which is the wanted one, so the best is put first for it."""
        if isinstance(self.learner, Beamformer):
            return self.learner.filter[None]
        beams = self.learner.unmixing.conj()
        return beams[np.argsort(-self.mixture.sinrs(beams).round(6), kind="stable")]

    def measure(self) -> dict[str, float]:
        metrics = {"sinr": self.mixture.sinr(self.beams[0]), "best_sinr": self.mixture.sinr(self.optimum)}
        if isinstance(self.learner, Beamformer) and (expected := self.learner.expected()):
            metrics["predicted_sinr"] = self.mixture.sinr(expected)
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        """Weights as rows of (real, imaginary), and the gain toward each transmitter in decibels."""
        w = self.beams[0]
        gains = decibels(np.abs(steering(self.settings, self.settings.angles) @ w.conj()) ** 2)
        return {"weights": np.column_stack([w.real, w.imag]), "gains": gains}

    def translate(self, edit: Handle) -> Edit:
        angles = list(self.settings.angles)
        if edit.name == "transmitter":
            if edit.key >= len(angles):
                raise InputError("There is no such transmitter.")
            angles[edit.key] = round(math.degrees(math.atan2(edit.x, edit.y)), 1)
        elif edit.name == "add":
            if len(angles) == MOST_TRANSMITTERS:
                raise InputError(f"There is room for {MOST_TRANSMITTERS - 1} jammers.")
            # The emptiest direction, counting each transmitter's mirror image as taken.
            free = np.arange(-70.0, 71.0)
            gaps = np.abs(np.subtract.outer(directions(free)[:, 0], directions(angles)[:, 0])).min(axis=1)
            angles.append(float(free[gaps.argmax()]))
        elif edit.name == "remove":
            angles = angles[:-1] or angles
        else:
            return edit
        return SetValues(values={"angles": tuple(angles)})

    def draw(self, view: View) -> Picture:
        beams, blind, count = self.beams, self.settings.method == "ica", len(self.settings.angles)
        curve = sinr_curve(view, "iterations" if blind else "samples", 10 if blind else 500, "side")
        sinr, best = view.metrics["sinr"], view.metrics["best_sinr"]
        readouts = [
            Readout("SINR", in_decibels(sinr)),
            Readout("Optimum", in_decibels(best), "theory"),
            Readout("One element", in_decibels(self.mixture.sinr(np.eye(self.settings.elements)[0]))),
        ]
        actions = [Action("add", "Add a jammer")] * (count < MOST_TRANSMITTERS)
        actions += [Action("remove", "Remove a jammer")] * (count > 1)
        return Picture([self._pattern(beams), curve, self._symbols(beams[0])], self._card(beams[0]), readouts, actions)

    @cached_property
    def _compass(self) -> tuple[Floats, Signal]:
        """Directions all round, with the transmitters' own so that no null falls between two; and their a(θ)."""
        degrees = np.sort(np.append(np.arange(-180, 180, 0.75), self.settings.angles))
        return directions(degrees), steering(self.settings, degrees)

    def _outline(self, beams: Signal) -> Floats:
        """Each beam's gain, below its own peak, as a closed curve."""
        compass, waves = self._compass
        powers = np.square(np.abs(beams.conj() @ waves.T))
        gains = decibels(powers / np.maximum(powers.max(axis=-1, keepdims=True), 1e-300))
        return _radius(gains)[..., None] * compass

    @cached_property
    def _scenery(self) -> list[AnyMark]:
        levels = -np.arange(0, DEPTH + 1, 10)
        places, bearings = element_places(self.settings), directions(self.settings.angles)
        names = [f"{level:.0f} dB".replace("-", "−") for level in levels[:-2] + 0.0]
        # Clear of the main beam and of its mirror image.
        scale = np.outer(_radius(levels[:-2]), directions([-140 if bearings[0, 0] >= 0 else 140]))
        return [
            circles(np.zeros((len(levels), 2)), _radius(levels), role="faint", width=1),
            segments(HUB * bearings[:1], ORBIT * bearings[:1], role="class1", width=1.5),
            segments(HUB * bearings[1:], ORBIT * bearings[1:], role="alert", width=1.5),
            Lines(self._outline(self.optimum), closed=True, role="theory", dashed=True, legend="optimum"),
            Points(0.75 * HUB * places / np.abs(places).max(), shape="dot", size=2.2),
            Text(scale, names, role="before", size=11),
        ]

    def _pattern(self, beams: Signal) -> Panel:
        outlines, angles = self._outline(beams), self.settings.angles
        places, tips = ORBIT * directions(angles), [f"{angle:g}°" for angle in angles]
        marks: list[AnyMark] = []
        if len(beams) > 1:
            others = outlines[1:, ::2]
            marks.append(Lines(others, closed=True, role="class0", width=1, opacity=0.45, legend="other outputs"))
        marks += [
            Lines(outlines[0], closed=True, role="update", width=2.5, fill=0.14, legend="learned"),
            *self._scenery,
            Points(
                places[:1], role="class1", shape="star", size=11, drag="transmitter", labels=["wanted"], tips=tips[:1]
            ),
            Points(
                places[1:], role="alert", shape="diamond", size=9, drag="transmitter", keys=np.arange(1, len(places)),
                labels=["jammer"] * len(tips[1:]), tips=tips[1:],
            ),
        ]  # fmt: skip
        note = "Drag the transmitters."
        if self.settings.layout == "line":
            note += " A line of elements hears the same in front and behind."
        axis = bare(-MARGIN, MARGIN)
        return Panel("pattern", "Gain in each direction", axis, axis, marks, place="stage", equal=True, note=note)

    @cached_property
    def _trial(self) -> tuple[Signal, Signal]:
        return record(self.settings, self.seed ^ 1, SHOWN_SYMBOLS)

    def _symbols(self, w: Signal) -> Panel:
        """A receiver's gain and phase control comes after the beam, and is applied here too."""
        x, sent = self._trial
        shares, turn = self.mixture.shares(w), np.angle(np.vdot(w, self.mixture.signatures[0]))
        y = x @ w.conj() * np.exp(-1j * turn) / (math.sqrt(shares.sum()) or 1.0)
        quadrants = 2 * (sent.real > 0) + (sent.imag > 0)
        marks: list[AnyMark] = [Points(y.view(float).reshape(-1, 2), classes=quadrants, size=2.2, opacity=0.7)]
        best = self.mixture.shares(self.optimum)
        kept = best[0] / best.sum()
        # With more interference than this, the four circles would only run into each other.
        if self.settings.symbols == "qpsk" and kept > 0.8:
            centers = math.sqrt(kept) * directions([45, 135, 225, 315])
            marks.append(circles(centers, np.full(4, math.sqrt(2 * (1 - kept))), role="theory", legend="optimum, 2σ"))
        x_axis, y_axis = Axis("real", -1.45, 1.45), Axis("imaginary", -1.45, 1.45)
        return Panel("symbols", "Outputs, colored by the symbol sent", x_axis, y_axis, marks, equal=True)

    def _card(self, w: Signal) -> Card:
        if isinstance(self.learner, Beamformer):
            formulas = [
                r"e = d - \mathbf w^{\mathsf H} \mathbf x",
                update_formula(self.settings.rule, "e^*"),
                tint("theory", r"\mathbf w \to \mathbf R^{-1} \mathbf a(\theta_\text{wanted})"),
            ]
            if self.settings.rule == "lms":
                formulas[1] += rf",\ \ \mu = {tex(self.learner.adaptation.step_size, 4)}"
            return Card("The array's output is compared with the pilot, which the receiver knows.", formulas)
        if self.learner.state.turns < 0:
            whitening = r"\mathbf z = \mathbf V \mathbf x,\ \ E[\mathbf z \mathbf z^{\mathsf H}] = \mathbf I"
            return Card("No symbol is known. The first step whitens what the elements hear.", [whitening])
        powers = np.square(np.abs(self.learner.signals @ w.conj()))
        kurtosis = float(np.square(powers).mean() / (powers.mean() ** 2 or 1.0)) - 2
        formulas = [
            r"\mathbf w \leftarrow " + tint("update", r"E[\,|y|^2 y^*\, \mathbf z\,] - 2\mathbf w"),
            rf"E|y|^4 - 2 = {round(kurtosis, 2) + 0.0:.2f}\ \ (\text{{Gaussian: }} 0)",
        ]
        return Card("Each output turns away from Gaussian. The one that holds the wanted signal is shown.", formulas)


def _radius(gains: Floats) -> Floats:
    return HUB + (1 - HUB) * np.maximum(1 + gains / DEPTH, 0)
