"""The two networks laid out along time, and how far back their gradients reach."""

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.delay_line import DelayLine
from chalknet.learners.recurrent import Recurrent
from chalknet.picture import (
    AnyMark,
    Arrows,
    Axis,
    Boxes,
    Edges,
    Panel,
    Points,
    Rule,
    Text,
    bare,
    bars,
    graph,
    round_up,
)

LAGS = 30
_STATES_SHOWN, _UNITS_SHOWN, _PAST_SHOWN = 8, 6, 16


def _disks(xy: Floats, values: Floats, size: float, opacity: float = 1.0) -> list[AnyMark]:
    return [
        Points(xy, shape="dot", size=size + 1.5, role="before", opacity=opacity),
        Points(xy, shape="dot", size=size, values=values, opacity=opacity),
    ]


def _row(x: Floats, height: float) -> Floats:
    return np.column_stack([x, np.full(len(x), height)])


def delay_panel(learner: DelayLine, now: int) -> Panel:
    """The latest values in a row, of which only the window feeds the network."""
    taps, w = learner.lead, learner.state.weights
    slots = max(_PAST_SHOWN, taps + 4)
    lags = np.arange(1, min(slots, now) + 1)
    past, size = _row(-lags.astype(float), 0), min(8.0, 150 / slots)
    _, hidden, output = (layer[0] for layer in learner.network.signals(w, learner.windows[now - taps][None]))
    into, out_of = learner.network.layers(w)
    middle, breadth = -(taps + 1) / 2, max(taps - 1, 0.45 * slots)
    middle = min(middle, -breadth / 2 - 0.5)
    units = _row(middle + breadth * (np.arange(len(hidden)) - (len(hidden) - 1) / 2) / max(len(hidden) - 1, 1), 1.25)
    top = np.array([[middle, 2.2]])
    tap, unit = np.indices((taps, len(hidden))).reshape(2, -1)
    marks: list[AnyMark] = [
        Boxes([[-taps - 0.5, -0.25, -0.5, 0.25]], role="update", fill=0.15, width=1.5),
        Edges(past[tap], units[unit], into[tap, unit], width=2.5, opacity=0.6),
        Edges(units, top.repeat(len(units), axis=0), out_of[:-1, 0], width=3),
        *_disks(past[:taps], learner.series[now - lags[:taps]], size),
        *_disks(past[taps:], learner.series[now - lags[taps:]], size, 0.3),
        *_disks(units, hidden, min(7.0, 90 / len(hidden))),
        *_disks(top, output, 8),
        Text(top + np.array([0.035 * slots, 0]), ["y(t)"], align="left"),
        Text([(-(taps + 1) / 2, -0.55)], ["the window"], role="update"),
        Text([(-(slots + taps + 1) / 2, -0.55)], ["forgotten"], role="before"),
    ]
    title = "The delay line, as the forecast starts"
    return Panel("network", title, bare(-slots - 0.6, 0.6), bare(-0.8, 2.5), marks, place="below")


def recurrent_panel(learner: Recurrent, now: int, gradients: Floats) -> Panel:
    """A copy of the hidden layer for each of the last few steps: signals go right, and the gradient comes back."""
    count, units = min(_STATES_SHOWN, now), min(learner.params.units, _UNITS_SHOWN)
    states, w = learner.states(0, now)[-count:], learner.state.weights
    times, heights = np.arange(1.0 - count, 1), 1.4 + 0.3 * (np.arange(units) - (units - 1) / 2)
    places = np.stack(np.broadcast_arrays(times[:, None], heights), axis=-1)
    step, i, j = np.indices((count - 1, units, units)).reshape(3, -1)
    marks: list[AnyMark] = [
        Edges(places[step, i], places[step + 1, j], w[i, j], width=2.5, full=1.5, opacity=0.6),
        Arrows(_row(times, 0.05), _row(times, heights[0] - 0.15), role="before", width=1.5),
        *_disks(_row(times, -0.05), learner.series[now - count : now], 6),
        *_disks(places.reshape(-1, 2), states[:, :units].ravel(), 5),
        Arrows([(0.1, 1.4)], [(0.5, 1.4)], role="before", width=1.5),
        *_disks(np.array([[0.65, 1.4]]), states[-1, -1:], 8),
        Text([(0.65, 1.85)], ["y(t)"]),
        Text(_row(times, -0.52), [f"t−{1 - time:.0f}" for time in times], role="before", size=12),
    ]
    for lag, share in enumerate(gradients[1:count]):
        width = float(np.clip(5 * np.sqrt(share), 0.4, 7))
        legend = "" if lag else "gradient going back"
        marks.append(Arrows([(-lag - 0.1, 2.55)], [(-lag - 0.9, 2.55)], role="update", width=width, legend=legend))
    shown = f", {units} of its {learner.params.units} units" if units < learner.params.units else ""
    title = f"The network unrolled in time{shown}"
    return Panel("network", title, bare(0.6 - _STATES_SHOWN, 1), bare(-0.75, 2.85), marks, place="below")


def window_gradients(learner: DelayLine, gradients: Floats) -> Panel:
    lags = np.arange(1, len(gradients) + 1)
    marks: list[AnyMark] = [
        bars(lags, gradients, role="update"),
        Rule("x", learner.lead + 0.5, role="theory", legend="zero from here on"),
    ]
    x, y = Axis("lag k", 0, len(gradients), whole=True), Axis("|∂y/∂x|", 0, round_up(max(gradients.max(), 1)))
    return Panel("lags", "Gradient by lag", x, y, marks)


def recurrent_gradients(gain: float, gradients: Floats) -> Panel:
    lags, y = np.arange(1, len(gradients) + 1), Axis("‖δ‖", 1e-9, 1e3, log=True)
    bound, reached = max(gain, 1e-10) ** (lags - 1.0), gradients > 0
    marks: list[AnyMark] = [
        graph(lags, bound.clip(1e-30, 1e30), role="theory", legend="at most ‖W‖ᵏ⁻¹"),
        graph(lags[reached], gradients[reached].clip(1e-30), role="update", width=3, legend="measured"),
    ]
    return Panel("lags", "Gradient by lag", Axis("lag k", 0, len(gradients), whole=True), y, marks)
