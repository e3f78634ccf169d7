"""Backpropagation against the slow way to a gradient: nudge one weight, and run the network again."""

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.network import Network
from chalknet.picture import AnyMark, Axis, Panel, Points, graph, round_up

_NUDGE = 1e-5
_MOST_WEIGHTS, _MOST_POINTS = 16, 8


def slopes(network: Network, w: Floats, x: Floats, d: Floats) -> Floats:
    """Rows of ∂E/∂w by nudging and by backpropagation, for some weights from the first layer to the last."""
    chosen = np.linspace(0, len(w) - 1, min(len(w), _MOST_WEIGHTS)).astype(int)
    nudges = _NUDGE * (chosen[:, None] == np.arange(len(w)))
    nudged = [(network.error(w + nudge, x, d) - network.error(w - nudge, x, d)) / (2 * _NUDGE) for nudge in nudges]
    return np.column_stack([nudged, network.gradient(w, x, d)[chosen]])


def gradient_panel(network: Network, w: Floats, x: Floats, d: Floats) -> Panel:
    pairs = slopes(network, w, x[:_MOST_POINTS], d[:_MOST_POINTS]).clip(-1e30, 1e30)
    reach = round_up(max(1.05 * np.abs(pairs).max(), 1e-6))
    marks: list[AnyMark] = [
        graph([-reach, reach], [-reach, reach], role="theory", legend="equal"),
        Points(pairs, role="update", size=4, legend="a weight"),
    ]
    across, up = Axis("by nudging", -reach, reach), Axis("by backprop", -reach, reach)
    note = f"For all {len(w):,} weights, nudging takes {2 * len(w):,} passes and backprop two."
    return Panel("gradient", "∂E/∂w, two ways", across, up, marks, note=note)
