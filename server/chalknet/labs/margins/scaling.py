"""How the cost of training grows with the number of points, measured on this computer."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import get_args

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.dual import SOLVER_NAMES, DualParams, DualSolver, Solver
from chalknet.learners.similarity_rows import entry_cost
from chalknet.picture import AnyMark, Axis, Lines, Panel, Points, Role, decades, figure
from chalknet.picture.panels import Place

SIZES = (25, 50, 100, 200, 400, 800, 1_600, 3_200)
_WORKING_SIZE = 40
_MOST_WORK = 150_000_000
_MOST_SUBPROBLEMS = 60
_MOST_PAIRS = 50_000
_ROLES: dict[Solver, Role] = {"smo": "ink", "chunking": "class0", "osuna": "class1"}

Draw = Callable[[int], tuple[Floats, Floats]]
"""Inputs and ±1 targets for up to so many points."""


@dataclass(frozen=True)
class Costs:
    rows: Floats
    """Points, milliseconds and kernel values read. They stop at the first size that takes too long."""

    def exponent(self, column: int) -> float | None:
        """The p of the best fit to cost ∝ Nᵖ, over the largest sizes."""
        last = np.log(self.rows[-4:])
        return float(np.polyfit(last[:, 0], last[:, column], 1)[0]) if len(last) > 1 else None


def sweep(params: DualParams, draw: Draw) -> dict[Solver, Costs]:
    """Working sets have one size here, since a small one would need more steps than there is time for."""
    settings = {solver: {"solver": solver, "working_size": _WORKING_SIZE} for solver in get_args(Solver)}
    return {solver: _costs(params.model_copy(update=values), draw) for solver, values in settings.items()}


def _costs(params: DualParams, draw: Draw) -> Costs:
    rows: list[tuple[float, float, float]] = []
    # The first run loads the compiled loops, which is no part of the cost.
    DualSolver(params, *draw(SIZES[0])).advance(1)
    for size in SIZES:
        x, d = draw(size)
        if np.ptp(d) == 0 or (rows and len(x) == rows[-1][0]):
            continue
        began = perf_counter()
        solver = DualSolver(params, x, d)
        state, stride = solver.state, 500 if params.solver == "smo" else 1
        while solver.advance(stride) and state.outcome == "running":
            work = state.kernel_values * entry_cost(x.shape[1])
            if work > _MOST_WORK or state.pairs > _MOST_PAIRS or (stride == 1 and state.step > _MOST_SUBPROBLEMS):
                return Costs(np.reshape(rows, (-1, 3)))
        rows.append((len(x), 1e3 * (perf_counter() - began), max(state.kernel_values, 1)))
    return Costs(np.reshape(rows, (-1, 3)))


def sweep_panels(costs: dict[Solver, Costs]) -> list[Panel]:
    panels = []
    for column, title, unit in ((1, "Time against N", "ms"), (2, "Work against N", "kernel values")):
        marks: list[AnyMark] = []
        for solver, measured in costs.items():
            exponent, xy = measured.exponent(column), measured.rows[:, [0, column]]
            legend = SOLVER_NAMES[solver] + ("" if exponent is None else f", slope {figure(exponent, 2)}")
            marks += [
                Lines(xy, role=_ROLES[solver], legend=legend),
                Points(xy, role=_ROLES[solver], shape="dot", size=3),
            ]
        values = np.concatenate([measured.rows[:, column] for measured in costs.values()])
        x = Axis("points N", 20, 4_000, log=True)
        place: Place = "side" if column == 1 else "below"
        note = f"On this computer, with working sets of {_WORKING_SIZE}." if column == 1 else ""
        panels.append(Panel(f"sweep-{column}", title, x, decades(unit, values), marks, place=place, note=note))
    return panels
