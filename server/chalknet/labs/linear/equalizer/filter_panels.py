"""The channel, the equalizer and the two together, tap by tap and by frequency."""

import math

import numpy as np

from chalknet.arrays import Floats
from chalknet.labs.reception import against_theory
from chalknet.learners.equalizer import Equalizer
from chalknet.learners.wiener_problem import decibels
from chalknet.picture import AnyMark, Axis, Panel, Points, Role, Rule, figure, graph, segments

FREQUENCIES = 65
REACH = 22.0
"""In decibels."""


def _lag_axis(name: str, count: int) -> Axis:
    return Axis(name, -0.7, count - 0.3, whole=True)


def channel_panel(equalizer: Equalizer) -> Panel:
    taps = equalizer.channel
    heads = np.column_stack([np.arange(len(taps)), taps])
    reach = 1.25 if np.abs(taps).max() <= 1.25 else 2.2
    marks: list[AnyMark] = [
        Rule("y", 0, role="before", width=1, dashed=False),
        segments(heads * [1, 0], heads, width=3),
        Points(heads, shape="dot", size=7, drag="tap", tips=[figure(tap, 2) for tap in taps]),
    ]
    x, y = _lag_axis("delay", len(taps)), Axis("h", -reach, reach)
    return Panel("channel", "Channel: drag the taps", x, y, marks, place="below")


def _against_wiener(values: Floats, best: Floats, role: Role, name: str) -> tuple[list[AnyMark], Axis]:
    lags, reach = np.arange(len(values)), math.ceil(3 * max(np.abs(best).max(), 0.3)) / 2
    return against_theory(lags, values, best, reach, role, "Wiener"), Axis(name, -0.7 * reach, reach)


def weights_panel(equalizer: Equalizer) -> Panel:
    weights, taps = equalizer.state.weights[0], equalizer.taps
    marks, y = _against_wiener(weights, equalizer.best[0], "update", "weight")
    x = _lag_axis("tap", len(weights))
    if equalizer.feedback_taps:
        marks.append(Rule("x", taps - 0.5, role="before", width=1))
        x = Axis("tap", x.low, x.high, ticks=[((taps - 1) / 2, "forward"), ((taps + len(weights) - 1) / 2, "back")])
    return Panel("weights", "Equalizer", x, y, marks, place="below")


def response_panel(equalizer: Equalizer) -> Panel:
    response = equalizer.response
    marks, y = _against_wiener(response, equalizer.best[0] @ equalizer.paths, "ink", "gain")
    return Panel("response", "Together: ideally one spike", _lag_axis("delay", len(response)), y, marks)


def spectrum_panel(equalizer: Equalizer) -> Panel:
    frequencies, taps = np.linspace(0, 0.5, FREQUENCIES), equalizer.taps

    def gain(weights: Floats) -> Floats:
        return decibels(np.abs(np.fft.rfft(weights, 2 * (FREQUENCIES - 1))) ** 2)

    curves = np.clip([gain(equalizer.channel), gain(equalizer.state.weights[0, :taps])], -REACH, REACH)
    marks = [graph(frequencies, curves[0], legend="channel")]
    if equalizer.params.method != "zero_forcing":
        best = np.clip(gain(equalizer.best[0][:taps]), -REACH, REACH)
        marks.append(graph(frequencies, best, role="theory", width=5, opacity=0.5, legend="Wiener"))
    marks.append(graph(frequencies, curves[1], role="update", legend="equalizer"))
    x, y = Axis("cycles a symbol", 0, 0.5), Axis("dB", -REACH, REACH)
    return Panel("spectrum", "Gain by frequency", x, y, marks, place="below")
