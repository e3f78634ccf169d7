"""CDMA: how much of each user leaks through a receiver, and how few directions a good one needs."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.linear.cdma_experiments import EXPERIMENTS
from chalknet.labs.reception import against_theory, in_decibels, sinr_axis, sinr_curve, update_formula
from chalknet.labs.view import View
from chalknet.learners.cdma import ADAPTIVE, LOUDEST, QUIETEST, REDUCED, CdmaParams, Receiver
from chalknet.learners.wiener_problem import decibels
from chalknet.picture import (
    AnyMark,
    Axis,
    Card,
    Panel,
    Picture,
    Points,
    Readout,
    Role,
    Rule,
    bars,
    graph,
    percent,
    segments,
    tex,
    tint,
)

FLOOR = -55.0
TRIAL_BITS, SHOWN_BITS = 2_000, 150
RANK_STYLES: dict[str, tuple[str, Role]] = {"pca": ("PCA", "class0"), "multistage": ("multistage", "class1")}
WIENER = r"\mathbf w \to \mathbf R^{-1}\mathbf s"
LIMIT = r"\mathbf w \to \mathbf R^{-1}\mathbf s \,/\, (\mathbf s^\top \mathbf R^{-1} \mathbf s)"


class CdmaLab(Lab[CdmaParams, Receiver]):
    id = "cdma"
    title = "CDMA receivers"
    summary = (
        "Many users send at once, each with its own code, and the codes are not quite orthogonal. A receiver "
        "learns to shut the others out, from known bits or blindly, and often in only a few directions."
    )
    position = 4
    Settings = CdmaParams
    experiments = EXPERIMENTS
    unit = "bit"
    event = ""
    speed = 60.0

    def build(self) -> Receiver:
        return Receiver(self.settings, self.seed)

    def pace(self) -> float:
        """The loudest users are shut out in the first few bits. A blind receiver then needs thousands."""
        return min(1.0 if self.settings.method in ("matched", "mmse") else 8.0, 0.15 + self.step / 120)

    @cached_property
    def _trial(self) -> tuple[Floats, Floats]:
        """User 1's bits and what is received with them, apart from any that the receiver learns from."""
        random, mixture = np.random.default_rng([self.seed, 2]), self.learner.mixture
        bits = random.choice([-1.0, 1.0], (TRIAL_BITS, self.settings.users))
        noise = math.sqrt(mixture.noise) * random.standard_normal((TRIAL_BITS, self.settings.chips))
        return bits[:, 0], bits @ mixture.signatures + noise

    def measure(self) -> dict[str, float]:
        receiver, (bits, x) = self.learner, self._trial
        w = receiver.filter
        metrics = {
            "sinr": receiver.mixture.sinr(w),
            "best_sinr": receiver.best_sinr,
            "limit_sinr": receiver.mixture.sinr(receiver.limit),
            "error_rate": float((x @ w * bits <= 0).mean()),
        }
        if (expected := receiver.expected_sinr()) is not None:
            metrics["predicted_sinr"] = expected
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        receiver = self.learner
        w = receiver.filter
        return {"weights": w, "codes": receiver.codes, "leakage": receiver.mixture.shares(w)[:-1]}

    def translate(self, edit: Handle) -> Edit:
        settings = self.settings
        if edit.name == "rank":
            return SetValues(values={"rank": min(max(round(edit.x), 1), settings.chips)})
        if edit.name != "loudness":
            return edit
        if not 0 < edit.key < settings.users:
            raise InputError("There is no such user.")
        loudness = round(min(max(edit.y, QUIETEST), LOUDEST), 1)
        if edit.key == 1:
            return SetValues(values={"neighbor": loudness})
        offsets = [*settings.offsets, *[0.0] * (settings.users - 2 - len(settings.offsets))]
        offsets[edit.key - 2] = loudness - settings.others
        return SetValues(values={"offsets": tuple(offsets)})

    def draw(self, view: View) -> Picture:
        w, metrics = self.learner.filter, view.metrics
        panels = [
            self._leakage(w),
            self._ranks(),
            sinr_curve(view, "bits", 200, "below", limit=metrics["limit_sinr"]),
            self._outputs(w),
            self._weights(w),
        ]
        readouts = [
            Readout("SINR", in_decibels(metrics["sinr"])),
            Readout("Optimum", in_decibels(metrics["best_sinr"]), "theory"),
            Readout("Wrong bits", percent(metrics["error_rate"])),
        ]
        return Picture(panels, self._card(w), readouts)

    def _leakage(self, w: Floats) -> Panel:
        receiver, users = self.learner, self.settings.users
        top = 10 * math.ceil(max(receiver.loudness.max(), 20) / 10) + 15
        now, limit = (np.clip(decibels(receiver.mixture.shares(each)), FLOOR, top) for each in (w, receiver.limit))
        places = np.append(np.arange(1.0, users + 1), users + 1 + users / 10)
        arriving = np.column_stack([places[:-1], receiver.loudness])
        size = min(6.0, max(100 / users, 2.5))
        marks: list[AnyMark] = [
            segments(np.column_stack([places, now])[:-1], arriving, role="before", width=1),
            bars(places[:1], now[:1], base=FLOOR, role="class1"),
            bars(places[1:-1], now[1:-1], base=FLOOR, role="class0"),
            bars(places[-1:], now[-1:], base=FLOOR, role="before"),
            Points(
                np.column_stack([places, np.maximum(limit, FLOOR + 1)]),
                shape="ring",
                role="theory",
                size=size,
                legend="predicted limit",
            ),
            Points(arriving[:1], shape="dot", role="before", size=size),
            Points(
                arriving[1:], shape="dot", size=size, drag="loudness", keys=np.arange(1, users), legend="as it arrives"
            ),
        ]
        numbers = [1, *range(1 + (stride := users // 7 + 1), users + 1 - users // 10, stride)]
        ticks = [*((float(user), str(user)) for user in numbers), (float(places[-1]), "noise")]
        x, y = Axis("user", 0.3, places[-1] + 0.7 + users / 20, ticks=ticks), Axis("power, dB", FLOOR, top)
        note = "Bars are what gets through. User 1 is wanted; drag the others' dots."
        return Panel("leakage", "Leakage from each user", x, y, marks, place="stage", width=1.2, note=note)

    def _sinr_by_rank(self, correlation: Floats) -> dict[str, Floats]:
        receiver = self.learner
        return {
            name: receiver.mixture.sinrs(filters(correlation, receiver.assumed)) for name, filters in REDUCED.items()
        }

    @cached_property
    def _predicted_by_rank(self) -> dict[str, Floats]:
        return self._sinr_by_rank(self.learner.mixture.correlation)

    def _ranks(self) -> Panel:
        receiver, method, ranks = self.learner, self.settings.method, np.arange(1, self.settings.chips + 1)
        matched = receiver.mixture.sinr(receiver.assumed)
        y = sinr_axis(min(matched, -10) - 5, receiver.best_sinr)
        marks: list[AnyMark] = [
            Rule("y", max(matched, y.low), role="before", width=1.5, label="matched filter"),
            Rule("y", receiver.best_sinr, role="theory", width=1.5, label="optimum"),
        ]
        measured = self._sinr_by_rank(receiver.correlation) if self.step else {}
        for name, (legend, role) in RANK_STYLES.items():
            marks.append(graph(ranks, np.maximum(self._predicted_by_rank[name], y.low), role=role, legend=legend))
            if measured:
                dots = np.column_stack([ranks, np.maximum(measured[name], y.low)])
                marks.append(Points(dots, shape="dot", role=role, size=3))
        note, chooses = "Lines: predicted. Dots: measured.", method in REDUCED
        if chooses:
            marks.append(Rule("x", receiver.rank, role="update", dashed=False))
            note += " Drag to set D."
        x = Axis("rank D", 0, len(ranks) + 1, whole=True)
        return Panel("ranks", "SINR against rank", x, y, marks, place="stage", drag="rank" * chooses, note=note)

    def _outputs(self, w: Floats) -> Panel:
        bits, x = (part[:SHOWN_BITS] for part in self._trial)
        outputs = np.column_stack([np.arange(SHOWN_BITS), np.clip(x @ w, -2.9, 2.9)])
        marks: list[AnyMark] = [Rule("y", 0, role="before", width=1), Points(outputs, classes=bits > 0, size=2.5)]
        return Panel(
            "outputs", "Outputs, colored by the bit sent", Axis("test bit", 0, SHOWN_BITS), Axis("y", -3, 3), marks
        )

    def _weights(self, w: Floats) -> Panel:
        limit, chips = self.learner.limit, np.arange(1, len(w) + 1)
        reach = math.ceil(8 * max(np.abs(limit).max(), 0.1)) / 5
        marks = against_theory(chips, w, limit, reach, "update", "predicted limit")
        return Panel("weights", "The filter", Axis("chip", 0, len(w) + 1, whole=True), Axis("w", -reach, reach), marks)

    def _card(self, w: Floats) -> Card:
        receiver, method, rule = self.learner, self.settings.method, self.settings.rule
        latest = f" = {tint('update', tex(receiver.state.errors[0]))}" if self.step and method in ADAPTIVE else ""
        if method == "mmse":
            formulas = [r"e = b - \mathbf w^\top \mathbf x" + latest, update_formula(rule), tint("theory", WIENER)]
            return Card("The output is compared with the bit that user 1 sent.", formulas)
        if method == "moe":
            step = update_formula(rule, "y", "a", r"\mathbf x_\perp")
            formulas = [r"y = (\mathbf s - \mathbf a)^\top \mathbf x" + latest, step, tint("theory", LIMIT)]
            return Card("Minimum output energy: w = s − a gets quieter, with a kept at right angles to s.", formulas)
        if method == "matched":
            formulas = [r"\mathbf w = \mathbf s_1", r"\text{leak}_k = A_k^2\, (\mathbf s_1^\top \mathbf s_k)^2"]
            if self.settings.users > 1:
                power, overlap = 10 ** (receiver.loudness[1] / 10), float(w @ receiver.codes[1])
                formulas.append(
                    rf"\text{{leak}}_2 = {tex(power, 1)} \times {tex(abs(overlap))}^2 = {tex(power * overlap**2)}"
                )
            return Card("It correlates with user 1's code, and ignores everyone else.", formulas)
        estimate = rf"\hat{{\mathbf R}} = \text{{mean of }} \mathbf x \mathbf x^\top,\ D = {receiver.rank}"
        if method == "pca":
            formula = r"\mathbf w \propto \textstyle\sum_{i \le D} \mathbf q_i\, \mathbf q_i^\top \mathbf s / \lambda_i"
            return Card("It inverts R along its D strongest eigenvectors only.", [estimate, formula])
        formula = (
            r"\mathbf w \in \text{span}(\mathbf s, \hat{\mathbf R}\mathbf s, \dots, \hat{\mathbf R}^{D-1}\mathbf s)"
        )
        return Card("Each stage cancels what it can of the interference in the stage before.", [estimate, formula])
