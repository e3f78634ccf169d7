"""The network from retina to steering, and the patterns that it learns from."""

import numpy as np

from chalknet.arrays import Flags, Floats
from chalknet.labs.applications.alvinn.scene import NETWORK
from chalknet.learners.alvinn.camera import COLUMNS, ROWS
from chalknet.learners.alvinn.driver import BUFFER, DIRECTIONS, SHIFT, STEERING, VIEWS, Driver, hill
from chalknet.learners.alvinn.road import SHARPEST
from chalknet.picture import AnyMark, Arrows, Axis, Edges, Panel, Points, Role, Text, Tiles, bare, bars, graph, segments
from chalknet.picture.coarse import shrunk

_RETINA, _HIDDEN, _OUTPUTS, _TALL = 0.17, 0.53, 0.78, 0.18
_A_ROW = 8


def steering_axis(name: str = "") -> Axis:
    return Axis(name, -1.05, 1.05, ticks=[(-1, "left"), (0, "0"), (1, "right")])


def _across(steering: Floats | float) -> Floats:
    return 0.5 + 0.47 * np.asarray(steering) / SHARPEST


def network_panel(driver: Driver, image: Floats, signals: list[Floats], taught: float) -> Panel:
    incoming, outgoing = driver.network.layers(driver.state.weights)
    count, hidden, outputs = driver.params.hidden, signals[1][0], signals[2][0]
    units = np.column_stack([(np.arange(count) + 0.5) / count, np.full(count, _HIDDEN)])
    weights = incoming[:-1].T.reshape(count, ROWS, COLUMNS)
    feet = np.column_stack([_across(DIRECTIONS), np.full(len(DIRECTIONS), _OUTPUTS)])
    pushes, reach = hidden[:, None] * outgoing[:-1], min(0.08, 0.25 / count)
    marks: list[AnyMark] = [
        segments([0.5, _RETINA], units, role="faint", width=1.5),
        Edges(
            np.repeat(units + np.array([0, reach]), len(feet), axis=0), np.tile(feet, (count, 1)), pushes.ravel(),
            full=5, width=1.6, opacity=0.7,
        ),
        Tiles([[0.5, _RETINA]], [image], (0.6, 0.33), palette="gray", low=0.1, high=1, smooth=False, role="before"),
        Tiles(
            units, weights, (0.94 / count, 0.2), full=0.7 * float(np.abs(weights).max()) or 1.0, smooth=False,
            role="before", tips=[f"Weights from the retina; output {y:+.2f}" for y in hidden],
        ),
        bars(feet[:, 0], _OUTPUTS + _TALL * outputs, breadth=0.026, base=_OUTPUTS, role=NETWORK, legend="outputs y"),
        graph(feet[:, 0], _OUTPUTS + _TALL * hill(taught), role="theory", legend="target d"),
        Text([[0, _OUTPUTS + _TALL]], ["left"], align="left", role="before", size=12),
        Text([[1, _OUTPUTS + _TALL]], ["right"], align="right", role="before", size=12),
    ]  # fmt: skip
    title = f"Retina 30 × 32, {count} hidden unit{'s' * (count > 1)}, 30 outputs"
    return Panel("network", title, bare(), bare(), marks, place="stage")


def views_panel(driver: Driver, detail: float) -> Panel:
    places, x, y = driver.newest(), bare(-0.5, _A_ROW - 0.5), bare(-1.5, 0.5)
    recipes = driver.state.patterns[places]
    real = recipes[:, SHIFT] == 0
    title = "The latest images" if real.all() else f"The last image, framed, and {VIEWS - 1} views made up from it"
    if not len(places):
        return Panel(
            "views", title, x, y, [Text([[3.5, -0.5]], ["None yet."], role="before")], place="below", height=0.8
        )
    rows, columns = np.divmod(np.arange(len(places)), _A_ROW)
    middles = np.column_stack([columns + 0.5 * rows, -rows])
    images = shrunk(driver.images(places), 1 if detail >= 1 else 2)
    tails = middles - np.array([0, 0.4])
    heads = middles + np.column_stack([0.45 * recipes[:, STEERING] / SHARPEST, np.full(len(places), 0.15)])
    marks: list[AnyMark] = []
    kinds: list[tuple[Flags, Role, float]] = [(~real, "before", 1), (real, "theory", 3)]
    for chosen, role, width in kinds:
        tiles = Tiles(
            middles[chosen], images[chosen], (0.9, 0.9), palette="gray", low=0.1, high=1, role=role, width=width
        )
        marks.append(tiles)
    marks.append(Arrows(tails, heads, role="paper", width=2))
    return Panel("views", title, x, y, marks, place="below", height=0.8)


def buffer_panel(driver: Driver) -> Panel:
    state = driver.state
    errors = np.clip(state.errors[: state.filled], 1e-4, 10)
    spots = np.column_stack([state.patterns[: state.filled, STEERING] / SHARPEST, errors])
    fresh = state.born[: state.filled] == state.born.max()
    marks: list[AnyMark] = [
        Points(spots[~fresh], role="before", size=2.5),
        Points(spots[fresh], role="update", size=4, legend="newest"),
    ]
    if driver.params.replace == "easiest" and state.filled == BUFFER:
        easiest = np.argsort(state.errors)[: 10 if driver.params.fabricate else 1]
        marks.append(Points(spots[easiest], role="alert", shape="ring", size=5, legend="next to go"))
    y = Axis("error", 1e-4, 10, log=True)
    return Panel("buffer", f"The buffer: {state.filled} patterns", steering_axis("steering d"), y, marks)
