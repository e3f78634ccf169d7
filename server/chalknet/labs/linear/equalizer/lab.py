"""Equalizers: echoes close the eye, and an adaptive filter opens it again."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.errors import InputError
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.linear.equalizer import filter_panels, signal_panels
from chalknet.labs.linear.equalizer.experiments import EXPERIMENTS
from chalknet.labs.reception import in_decibels, update_formula
from chalknet.labs.view import View
from chalknet.learners.channel import error_propagation, fourth_moment
from chalknet.learners.equalizer import LARGEST_TAP, RECENT, TRAINED, Equalizer, EqualizerParams
from chalknet.learners.wiener_problem import decibels
from chalknet.picture import (
    Action,
    AnyMark,
    Axis,
    Card,
    Lines,
    Panel,
    Picture,
    Readout,
    Rule,
    decades,
    figure,
    round_up,
    tex,
    tint,
)

TRIAL_SYMBOLS = 3_000
SENTENCES = {
    "linear": "The filter's output is compared with the symbol that was sent.",
    "feedback": "Past decisions ŝ are inputs too, so their echoes can be subtracted.",
    "zero_forcing": "Each decision's echo is subtracted. A wrong one doubles the echo instead.",
    "modulus": "No symbol is known. The rule only evens out the size of y.",
    "kurtosis": "No symbol is known. The rule makes y less Gaussian, and keeps its power at 1.",
}


class EqualizerLab(Lab[EqualizerParams, Equalizer]):
    id = "equalizer"
    title = "Channel equalizer"
    summary = (
        "A channel's echoes smear each symbol over its neighbors, until no threshold can tell them apart. An "
        "adaptive filter learns to undo the channel, from known symbols or blindly, and the eye opens."
    )
    position = 3
    Settings = EqualizerParams
    experiments = EXPERIMENTS
    unit = "symbol"
    event = ""
    speed = 150.0
    steps = 100_000

    def build(self) -> Equalizer:
        return Equalizer(self.settings, self.seed)

    def pace(self) -> float:
        """With known symbols, the eye opens in the first hundred. A blind rule needs thousands."""
        if self.learner.blind:
            return 4.0 if self.settings.symbols == "binary" else 16.0
        return min(1.0, 0.2 + self.step / 250) if self.settings.method in TRAINED else 1.0

    @cached_property
    def chances(self) -> tuple[float, float, float] | None:
        """p, q and the error rate, where the formula holds: binary symbols, and one echo fed back."""
        equalizer, settings = self.learner, self.settings
        first, echo, *rest = np.append(np.trim_zeros(equalizer.channel), [0, 0])
        holds = settings.method == "zero_forcing" and settings.symbols == "binary" and not any(rest)
        if not holds or equalizer.needs() or first != equalizer.channel[equalizer.cursor]:
            return None
        return error_propagation(echo / first, settings.noise / abs(first))

    def measure(self) -> dict[str, float]:
        equalizer, state = self.learner, self.learner.state
        if equalizer.needs():
            return {}
        trial = equalizer.trial(TRIAL_SYMBOLS)
        metrics = {"mse": trial.mse, "least_mse": equalizer.best[1], "interference": equalizer.interference}
        if self.settings.method in TRAINED and (expected := equalizer.expected()):
            metrics["predicted_mse"] = equalizer.problem.error(expected)
        if len(equalizer.levels) and self.settings.method != "zero_forcing":
            metrics["error_rate"] = trial.error_rate
        elif len(equalizer.levels) and state.since:
            metrics["error_rate"] = state.tally[0] / state.since
        if self.chances:
            metrics["predicted_error_rate"] = self.chances[2]
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        weights, taps = self.learner.state.weights[0], self.learner.taps
        return {"weights": weights[:taps], "feedback": weights[taps:], "response": self.learner.response}

    def translate(self, edit: Handle) -> Edit:
        if edit.name != "tap":
            return edit
        taps = self.learner.channel.tolist()
        if edit.key >= len(taps):
            raise InputError("The channel has no such tap.")
        taps[edit.key] = 0.0 if abs(edit.y) < 0.04 else round(min(max(edit.y, -LARGEST_TAP), LARGEST_TAP), 2)
        return SetValues(values={"channel": tuple(np.trim_zeros(taps, "b"))})

    def handle(self, edit: Handle) -> None:
        if edit.name != "spoil" or self.settings.method != "zero_forcing":
            raise InputError("There is no such handle in this lab.")
        self.learner.spoil_decision()

    def draw(self, view: View) -> Picture:
        equalizer, method = self.learner, self.settings.method
        trial = equalizer.trial(TRIAL_SYMBOLS)
        panels = [
            signal_panels.eye_panel(equalizer, trial, view.detail),
            signal_panels.density_panel(equalizer, trial),
            filter_panels.channel_panel(equalizer),
        ]
        if equalizer.needs():
            return Picture(panels, Card(self.status.message, [r"x(k) = \textstyle\sum_j h_j\, s(k-j) + \sigma v(k)"]))
        if method == "zero_forcing" and len(equalizer.levels):
            panels += [
                signal_panels.decisions_panel(equalizer, "below"),
                self._error_curve(view),
                signal_panels.bursts_panel(equalizer, self.chances),
            ]
        else:
            panels += [filter_panels.weights_panel(equalizer), filter_panels.spectrum_panel(equalizer)]
            panels.append(self._learning_curve(view))
            if equalizer.feedback_taps:
                panels.append(signal_panels.decisions_panel(equalizer, "side"))
            else:
                panels.append(filter_panels.response_panel(equalizer))
        actions = [Action("spoil", "Spoil a decision")] if method == "zero_forcing" else []
        return Picture(panels, self._card(), self._readouts(view.metrics), actions)

    def _learning_curve(self, view: View) -> Panel:
        least, measured, predicted = view.metrics["least_mse"], view.curve("mse"), view.curve("predicted_mse")
        marks: list[AnyMark] = [Rule("y", max(least, 1e-12), role="theory", width=1.5, legend="Wiener")]
        if self.settings.method == "feedback":
            marks.append(Rule("y", max(self.learner.least_linear_error, 1e-12), role="before", label="best linear"))
        if len(predicted):
            marks.append(Lines(predicted, role="theory", width=5, opacity=0.5, legend="predicted"))
        marks.append(Lines(measured, width=1.5, legend="measured"))
        y = decades("E[e²]", np.append(measured[:, 1], [0.9 * least, 1.0]))
        return Panel("curve", "Learning curve", _symbols_axis(view), y, marks)

    def _error_curve(self, view: View) -> Panel:
        measured = view.curve("error_rate")
        marks: list[AnyMark] = []
        note, expected = "Theory here is for binary symbols and one echo.", view.metrics.get("error_rate", 0.0)
        if self.chances:
            note, (alone, _, expected) = "", self.chances
            marks.append(Rule("y", alone, role="before", width=1.5, legend="p"))
            marks.append(Rule("y", expected, role="theory", legend="p/(1+p−q)"))
        y = Axis("share wrong", 0, min(round_up(max(1.8 * expected, 1e-3)), 1))
        marks.append(Lines(np.minimum(measured, [np.inf, y.high]), width=1.5, legend="measured"))
        return Panel("curve", "Error rate", _symbols_axis(view), y, marks, note=note)

    def _card(self) -> Card:
        equalizer, state, method = self.learner, self.learner.state, self.settings.method
        sentence = SENTENCES[method]
        if method == "zero_forcing":
            return Card(sentence, self._feedback_formulas())
        output = r"y = \mathbf w^\top \mathbf x" + (r" + \mathbf b^\top \hat{\mathbf s}" * (method == "feedback"))
        error = {
            "modulus": rf"e = y\,({fourth_moment(equalizer.levels):.3g} - y^2)",
            "kurtosis": r"e = y\,(\tfrac{m_4}{m_2} - y^2 + 1 - m_2)",
        }.get(method, "e = s - y")
        if method in TRAINED and state.since > equalizer.known:
            sentence, error = "The known symbols have run out, so its own decisions stand in.", r"e = \hat s - y"
        if state.step:
            output += f" = {state.recent[(state.step - 1) % RECENT, 1]:.3f}"
            error += f" = {tint('update', f'{state.errors[0]:.3f}')}"
        return Card(sentence, [output, error, update_formula(equalizer.chosen[0])])

    def _feedback_formulas(self) -> list[str]:
        rule = r"y = \big(x - \textstyle\sum_{j>0} h_j\, \hat s(k-j)\big) / h_0"
        if not self.chances:
            return [rule]
        p, q, rate = (tex(chance, 4) for chance in self.chances)
        theory = (
            rf"p = Q(1/\sigma) = {p}",
            rf"q = \tfrac12 \textstyle\sum_\pm Q\big(\tfrac{{1 \pm 2a}}{{\sigma}}\big) = {q}",
            rf"p/(1+p-q) = {rate}",
        )
        return [rule, *(tint("theory", line) for line in theory)]

    def _readouts(self, metrics: Mapping[str, float]) -> list[Readout]:
        if not metrics:
            return []
        readouts = [Readout("Squared error", figure(metrics["mse"], 2))]
        if self.settings.method != "zero_forcing":
            readouts.append(Readout("Wiener error", figure(metrics["least_mse"], 2), "theory"))
        if self.settings.symbols == "gaussian":
            readouts.append(Readout("Echoes left", in_decibels(float(decibels(metrics["interference"])))))
        if "error_rate" in metrics:
            readouts.append(Readout("Wrong", f"{figure(100 * metrics['error_rate'])}%"))
        if "predicted_error_rate" in metrics:
            readouts.append(Readout("Predicted", f"{figure(100 * metrics['predicted_error_rate'])}%", "theory"))
        return readouts


def _symbols_axis(view: View) -> Axis:
    return Axis("symbols", 0, round_up(max(view.step, 500)), whole=True)
