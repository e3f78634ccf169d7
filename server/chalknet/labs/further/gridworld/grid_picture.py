"""The world with its learned values and favorite moves, set against the exact ones."""

import numpy as np

from chalknet.arrays import Floats
from chalknet.labs.further.strokes import centers, squares
from chalknet.labs.view import View
from chalknet.learners.grid import COIN, GOAL, MOVES, PIT, PRIZES, WALL
from chalknet.learners.temporal_difference import Agent
from chalknet.picture import (
    AnyMark,
    Arrows,
    Axis,
    Boxes,
    Card,
    Field,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    Role,
    Text,
    bare,
    figure,
    graph,
    round_up,
    tex,
    tint,
)

_PRIZE_ROLES: dict[int, Role] = {GOAL: "class2", COIN: "class2", PIT: "alert"}
_TARGETS = {"q_learning": r"\max Q(s', \cdot)", "sarsa": "Q(s', a')", "td": "V(s')"}


def grid_picture(agent: Agent, view: View, show_numbers: bool) -> Picture:
    state, values, planning = agent.state, agent.values, agent.params.method == "value_iteration"
    panels = [_world(agent, values, show_numbers)]
    readouts = [] if planning else [Readout("Trips", f"{state.trips:,}"), Readout("Falls", f"{state.falls:,}")]
    if "value_error" in view.metrics:
        error: dict[str, tuple[str, Role]] = {"value_error": ("", "class1")}
        unit = "sweeps" if planning else "moves"
        panels += [_against_exact(agent, values), view.curves("Distance from exact", "rms error", error, unit=unit)]
        readouts += [
            Readout("V at S", figure(round(values[agent.home], 3), 2), "class1"),
            Readout("Exact", figure(round(agent.exact[0][agent.home], 3), 2), "theory"),
        ]
    return Picture(panels, _sweep_card(agent) if planning else _move_card(agent), readouts)


def _world(agent: Agent, values: Floats, show_numbers: bool) -> Panel:
    grid, q = agent.grid, agent.q
    rows, columns = grid.rows, grid.columns
    places = centers(grid.free, columns)
    marks: list[AnyMark] = [
        Field(values.reshape(rows, columns), (0, columns, 0, rows), smooth=False, full=1.35),
        Boxes(squares(np.arange(rows * columns), columns), fill=0, width=1, role="faint"),
        Boxes(squares(np.flatnonzero(grid.kinds == WALL), columns), role="before", fill=1),
    ]
    if len(grid.free):
        best = grid.route(agent.exact[1], agent.home)
        marks += [
            Lines(centers(best, columns), role="theory", width=9, opacity=0.45),
            Text(centers(np.array([agent.home]), columns) + np.array([-0.33, 0.31]), ["S"], size=16, bold=True),
        ]
    for kind, role in _PRIZE_ROLES.items():
        cells = np.flatnonzero(grid.kinds == kind)
        words = [f"{PRIZES[kind]:+g}".replace("-", "−")] * len(cells)
        marks += [
            Boxes(squares(cells, columns) + np.array([1, 1, -1, -1]) * 0.06, role=role, fill=1),
            Text(centers(cells, columns), words, role="paper", size=15, bold=True),
        ]
    # An arrow for each move that is rated best, unless nothing sets the moves apart or most of them tie.
    favorite = q[grid.free] == q[grid.free].max(axis=1, keepdims=True)
    square, move = np.nonzero(favorite & (favorite.sum(axis=1, keepdims=True) < 3))
    marks.append(Arrows(places[square] - 0.1 * MOVES[move], places[square] + 0.24 * MOVES[move], width=1.8))
    if show_numbers:
        known = np.abs(values[grid.free]) >= 0.005
        numbers = [f"{value:.2f}".replace("-", "−").replace("0.", ".") for value in values[grid.free][known]]
        marks.append(Text(places[known] + [0.44, -0.35], numbers, size=11, align="right"))
    if agent.params.method != "value_iteration" and len(grid.free):
        trail = centers(agent.trail, columns)
        marks += [
            Lines(trail, role="update", width=3, opacity=0.55),
            Points(trail[-1:], role="update", shape="dot", size=11),
        ]
    x, y = bare(-0.05, columns + 0.05), bare(-0.05, rows + 0.05)
    note = "Blue is worth more; arrows are the favorite moves; green is the best route. Draw on a thing to erase it."
    return Panel("world", "", x, y, marks, place="stage", equal=True, drag="paint", note=note)


def _against_exact(agent: Agent, values: Floats) -> Panel:
    pairs = np.column_stack([agent.exact[0], values])[agent.grid.free]
    low, high = -round_up(-pairs.min()) if pairs.min() < -0.05 else -0.05, 1.05
    marks: list[AnyMark] = [
        graph([low, high], [low, high], role="theory", legend="value iteration"),
        Points(pairs, role="class1", size=3.5, legend="a square"),
    ]
    return Panel("exact", "Learned against exact", Axis("exact value", low, high), Axis("learned", low, high), marks)


def _move_card(agent: Agent) -> Card:
    state, params = agent.state, agent.params
    guess = "V(s)" if params.method == "td" else "Q(s, a)"
    rule = rf"\delta = r + \gamma {_TARGETS[params.method]} - {guess}"
    if state.move < 0:
        sentence = "The agent knows nothing yet. It will wander until it stumbles on a reward."
        return Card(sentence, [rule, rf"{guess} \leftarrow {guess} + " + tint("update", r"\mu\,\delta")])
    future = round(state.error + state.guess - state.reward, 9)
    reward, ahead, old, error, new = (
        tex(round(value, 2))
        for value in (state.reward, future, state.guess, state.error, state.guess + params.step_size * state.error)
    )
    verdict = (
        "just as expected"
        if abs(state.error) < 0.005
        else "better than expected"
        if state.error > 0
        else "worse than expected"
    )
    return Card(
        f"Going {('right', 'up', 'left', 'down')[state.move]} was {verdict}.",
        [
            rule,
            rf"\phantom\delta = {reward} + {ahead} - {old} = ".replace("+ -", "- ").replace("- -", "+ ")
            + tint("update", error),
            rf"{guess} \leftarrow {old} + " + tint("update", r"\mu\,\delta") + f" = {new}",
        ],
    )


def _sweep_card(agent: Agent) -> Card:
    formulas = [r"V(s) \leftarrow \max_a E\,[\,r + \gamma V(s')\,]"]
    if agent.state.step:
        formulas.append(r"\text{largest change} = " + tint("update", tex(agent.state.error, 3)))
    return Card("Every square takes the value of its best move, all at once. This needs the map.", formulas)
