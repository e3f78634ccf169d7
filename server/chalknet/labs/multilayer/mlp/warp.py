"""The plane as a hidden layer sees it: the stage's grid and points, carried through the network."""

from typing import Any

import numpy as np

from chalknet.arrays import Floats
from chalknet.labs.stage import Stage
from chalknet.learners.trainer import Trainer
from chalknet.picture import AnyMark, Axis, Boundary, Lines, Panel, Points, class_role, round_up

_LINES, _POINTS_A_LINE, _MOST_POINTS = 9, 36, 300
_SUM = "the output's sum"


class Warp:
    """Up to three units are the axes themselves; more are projected onto a plane."""

    def __init__(self, stage: Stage, learner: Trainer) -> None:
        self.stage, self.learner = stage, learner
        every = len(learner.x) // min(_MOST_POINTS, 10**7 // learner.network.count) + 1
        self.x = learner.features[::every]
        self.colors: dict[str, Any] = {"classes": learner.d[::every]}
        if not learner.classify:
            self.colors = {"values": (learner.d[::every] - learner.d.mean()) / (1.5 * learner.d.std() or 1)}
        self._inputs: dict[int, Floats] = {}

    def panel(self, w: Floats, layer: int, detail: float) -> Panel:
        network, count, along = self.learner.network, len(self.x), max(8, round(_POINTS_A_LINE * detail))
        if along not in self._inputs:
            self._inputs[along] = np.vstack([self.learner.expand(self.stage.lift(self._mesh(along))), self.x])
        signals = network.signals(w, self._inputs[along])[layer].clip(-1e9, 1e9)
        units, feeds_output = signals.shape[1], layer == len(network.sizes) - 2 and network.sizes[-1] == 1
        output = network.layers(w)[-1][:, 0] if feeds_output else None
        if units <= 3:
            seen, names = signals @ np.eye(units, max(units, 2)), ["unit 1", "unit 2" * (units > 1), "unit 3"]
        else:
            seen = (signals - signals[-count:].mean(axis=0)) @ _telling_plane(signals[-count:], output)
            names = ["widest direction", "next widest"]
        if units > 3 and output is not None:
            seen[:, 0], names = signals @ output[:-1] + output[-1], [_SUM, "widest other direction"]
        marks: list[AnyMark] = [
            Lines(seen[:-count].reshape(-1, along, seen.shape[1]), role="before", width=1, opacity=0.5),
            Points(seen[-count:], size=3.5, **self.colors),
        ]
        if output is not None and self.learner.classify and units != 3:
            a, b, c = (1.0, 0.0, 0.0) if units > 3 else (output[0], output[1] * (units > 1), output[-1])
            negative, positive = map(class_role, self.learner.classes)
            marks.insert(0, Boundary(float(a), float(b), float(c), width=2.5, sides=(negative, positive)))
        x, y, *z = (self._axis(name, column, units) for name, column in zip(names, seen[-count:].T, strict=False))
        title = f"As hidden layer {layer} sees it"
        return Panel("warp", title, x, y, marks, z=z[0] if z else None, place="stage", equal=units <= 3)

    def _axis(self, name: str, values: Floats, units: int) -> Axis:
        """Fixed where the units' outputs are bounded."""
        activation = self.learner.network.activation
        reach = round_up(max(float(np.abs(values).max()), 1.5))
        if activation in ("tanh", "logistic") and name != _SUM:
            reach = 1.0 if units <= 3 else units**0.5 * (1.0 if activation == "tanh" else 0.5)
        low = -0.08 * reach if units <= 3 and activation in ("logistic", "relu") else -1.08 * reach
        return Axis(name, low, 1.08 * reach, ticks=None if name else ())

    def _mesh(self, along: int) -> Floats:
        unit = np.stack(np.meshgrid(np.linspace(0, 1, along), np.linspace(0, 1, _LINES)), axis=-1).reshape(-1, 2)
        low, high = np.transpose([self.stage.plane.x_range, self.stage.plane.y_range])
        return low + np.vstack([unit, unit[:, ::-1]]) * (high - low)


def _telling_plane(signals: Floats, output: Floats | None) -> Floats:
    """Near the principal plane, by a few power iterations, which unlike eigenvectors never flip between frames."""
    centered = signals - signals.mean(axis=0)
    spread = centered.T @ centered
    spread = spread / (np.trace(spread) or 1) + 1e-6 * np.eye(len(spread))
    first, second = np.cos(np.outer([1, 2], np.arange(len(spread))) + 1) @ spread @ spread
    first = _unit(first if output is None else output[:-1])
    return np.column_stack([first, _unit(second - (second @ first) * first)])


def _unit(vector: Floats) -> Floats:
    return vector / (float(vector @ vector) ** 0.5 or 1)
