"""The plane as a hidden layer sees it: the stage's grid and points, carried through the network."""

from typing import Any

import numpy as np

from chalknet.arrays import Floats
from chalknet.labs.stage import Stage
from chalknet.learners.trainer import Trainer
from chalknet.picture import AnyMark, Axis, Boundary, Lines, Panel, Points, round_up

_LINES, _POINTS_A_LINE, _MOST_POINTS = 13, 40, 400


def hidden_space(stage: Stage, learner: Trainer, w: Floats, layer: int) -> Panel:
    """Up to three units are the axes themselves; more are projected onto a plane."""
    network, every = learner.network, len(learner.x) // _MOST_POINTS + 1
    rows = np.vstack([stage.lift(_mesh(stage)), learner.x[::every]])
    signals = network.signals(w, learner.expand(rows))[layer].clip(-1e9, 1e9)
    units, count = signals.shape[1], len(learner.x[::every])
    output = network.layers(w)[-1][:, 0] if layer == len(network.sizes) - 2 and network.sizes[-1] == 1 else None
    axes = np.eye(units, max(units, 2)) if units <= 3 else _telling_plane(signals[-count:], output)
    seen = signals @ axes
    colors: dict[str, Any] = {"classes" if learner.classify else "values": learner.d[::every]}
    marks: list[AnyMark] = []
    if output is not None and learner.classify and units != 3:
        a, b = output[:-1] @ axes
        marks.append(Boundary(float(a), float(b), float(output[-1]), width=2.5))
    marks += [
        Lines(seen[:-count].reshape(-1, _POINTS_A_LINE, seen.shape[1]), role="before", width=1, opacity=0.55),
        Points(seen[-count:], size=3.5, **colors),
    ]
    bounded = network.activation in ("tanh", "logistic")
    reach = 1.08 * (np.sqrt(units if units > 3 else 1) if bounded else round_up(float(np.abs(seen[-count:]).max())))
    low = -0.08 * reach if units <= 3 and network.activation in ("logistic", "relu") else -reach
    if units <= 3:
        names = ["unit 1", "unit 2" if units > 1 else "", "unit 3"]
    else:
        names = ["widest direction", "next widest"] if output is None else ["toward the output", "widest other"]
    x, y, *z = (Axis(name, float(low), float(reach)) for name in names[: seen.shape[1]])
    title = f"Hidden layer {layer}" + f", a plane in its {units} dimensions" * (units > 3)
    return Panel("warp", title, x, y, marks, z=z[0] if z else None, place="stage", equal=True)


def _mesh(stage: Stage) -> Floats:
    along, across = np.meshgrid(np.linspace(0, 1, _POINTS_A_LINE), np.linspace(0, 1, _LINES))
    unit = np.column_stack([along.ravel(), across.ravel()])
    low, high = np.transpose([stage.plane.x_range, stage.plane.y_range])
    return low + np.vstack([unit, unit[:, ::-1]]) * (high - low)


def _telling_plane(signals: Floats, output: Floats | None) -> Floats:
    """Near the principal plane, by a few power iterations, which unlike eigenvectors never flip between frames."""
    centered = signals - signals.mean(axis=0)
    spread = centered.T @ centered
    spread = spread / (np.trace(spread) or 1) + 1e-6 * np.eye(len(spread))
    axes = np.cos(np.outer(np.arange(len(spread)), [1, 2]) + 1)
    axes = spread @ spread @ axes
    if output is not None:
        axes[:, 0] = output[:-1]
    plane, triangle = np.linalg.qr(axes)
    return plane * np.where(np.diag(triangle) < 0, -1, 1)
