"""What the classifier's and the regressor's labs share: the measurements, and the solver at work on the stage."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.labs.lab import Lab
from chalknet.labs.margins import pair_panels
from chalknet.labs.margins.moment import FIRST_CHOSEN, MOST_SURVEYED, PARTNER_CHOSEN, Moment, drawable, violators
from chalknet.labs.margins.reports import by_machine
from chalknet.labs.view import View
from chalknet.learners.dual import STEP_BUDGET, DualParams
from chalknet.learners.similarity_rows import entry_cost, weighted_sums
from chalknet.learners.svm import Machine
from chalknet.picture import AnyMark, Axis, Lines, Panel, Points, Readout, band, figure, round_up, segments

P = TypeVar("P", bound=DualParams)
M = TypeVar("M", bound=Machine[Any])

_MOST_RAYS = 8
_MOST_VIOLATORS_RINGED = 300
_FIELD_BUDGET = 2_000_000


class MachineLab(Lab[P, M]):
    most_points = 20_000
    unit = "working set"
    event = "support vector"
    speed = 1.5
    steps = 5_000_000
    animated = True
    settles = True

    @property
    def training_ids(self) -> Ints:
        return self.data.ids[~self.samples.held_out]

    def events(self) -> int:
        return int(np.count_nonzero(self.learner.betas))

    def pace(self) -> float:
        """The first pairs make the boundary, and the many that follow only polish it."""
        steps = sum(dual.step for dual in self.learner.state.duals)
        return float(min(max(steps / 6, 1), 20))

    def survey(self) -> tuple[dict[str, float], Ints, Floats]:
        """The solver's own metrics, and some rows with their outputs, a column for each machine."""
        solvers, count = self.learner.solvers, len(self.learner.x)
        surveys = [solver.survey(MOST_SURVEYED) for solver in solvers]
        shared = min((rows for rows, _ in surveys), key=len)
        gap, violating, outputs = 0.0, np.zeros(len(shared), bool), []
        for solver, (rows, errors) in zip(solvers, surveys, strict=True):
            bias, places = solver.bias, np.searchsorted(rows, shared)
            gap += solver.duality_gap(rows, errors)
            violating |= violators(solver, solver.claims(solver.state.beta[shared], errors[places], shared), bias)
            outputs.append(solver.d[shared] - errors[places] + bias)
        metrics: dict[str, float] = {
            "support_vectors": int(np.count_nonzero(self.learner.betas.any(axis=0))),
            "violators": round(float(violating.mean()) * count),
            "pairs": sum(solver.state.pairs for solver in solvers),
            "kernel_values": sum(solver.state.kernel_values for solver in solvers),
            "duality_gap": gap,
        }
        if not any(solver.state.inherited for solver in solvers):
            dual = sum(solver.state.dual for solver in solvers)
            metrics = {"dual_objective": dual, "primal_objective": dual + gap, **metrics}
        return metrics, shared, np.column_stack(outputs)

    def tested(self) -> slice:
        """The held-out rows that there is time to score."""
        cost = max(self.events(), 1) * entry_cost(self.learner.x.shape[1])
        budget = STEP_BUDGET * (8 if self.learner.state.outcome == "converged" else 2)
        return slice(
            None, None, 1 if self.settings.kernel == "linear" else len(self.samples.test_x) * cost // budget + 1
        )

    def solution(self, values: Floats, size: float = 1.0, center: float = 0.0) -> Mapping[str, ArrayLike]:
        """`values` as the multipliers, with the bias and any weights for outputs of y × size + center."""
        report = {"alphas": values, "bias": np.array([solver.bias for solver in self.learner.solvers]) * size + center}
        if self.settings.kernel == "linear":
            weights = self.learner.betas @ self.learner.x * size
            report["weights"], report["bias"] = self.samples.inputs.linear_to_user(weights, report["bias"])
        width = {"sigma": self.learner.params.sigma} if self.settings.kernel == "gaussian" else {}
        return {**by_machine(report), **width}

    def handle(self, edit: Handle) -> None:
        if edit.name != pair_panels.SLIDE or self.learner.needs() or min(self.learner.solver.state.pair) < 0:
            raise InputError("There is no pair to slide. Take a step of SMO first.")
        moment = Moment(self.learner.solver)
        if not moment.state.working[moment.pair].all():
            raise InputError("This pair has just been set aside. Take another step first.")
        change = np.array([edit.x, edit.y]) * pair_panels.pair_signs(moment) - moment.state.pair_before
        moment.solver.slide(float(change[0] - change[1]) / 2)

    def cells(self) -> int:
        """How fine a field there is time for."""
        cost = self.learner.x.shape[1] + (0 if self.settings.kernel == "linear" else self.events())
        return int(np.clip(math.sqrt(_FIELD_BUDGET / cost), 16, 96))

    def flat_sums(self, grid: Floats, beta: Floats) -> Floats:
        """Σ β K on a square `grid` that lies in a plane, at a cost that does not grow with the features."""
        support = np.flatnonzero(beta)
        sources = self.learner.x[support]
        if grid.shape[1] > 4 and self.settings.kernel != "linear":
            # Three directions hold the plane, and a fourth holds what is left of each support vector.
            # That keeps every product and every distance between the two.
            basis = np.linalg.qr(grid[[0, math.isqrt(len(grid)) - 1, -1]].T)[0]
            inside = sources @ basis
            sources = np.column_stack([inside, np.linalg.norm(sources - inside @ basis.T, axis=1)])
            grid = np.column_stack([grid @ basis, np.zeros(len(grid))])
        return drawable(weighted_sums(self.learner.params, grid, sources, beta[support]))

    def points_at_work(self, moment: Moment, *, show_violators: bool) -> list[AnyMark]:
        """The data, with support vectors sized by their multipliers, the violators, and this step's choice."""
        xy, points = self.stage.place(moment.rows), self.stage.points()
        radius = points[-1].size if isinstance(points[-1], Points) else 6.0
        weights = np.abs(moment.all_beta(moment.progress)[moment.rows])
        if moment.state.outcome == "converged":
            weights = np.abs(self.learner.betas[:, moment.rows]).max(axis=0)
        held = np.flatnonzero(weights)
        sizes = radius * (1.35 + 1.25 * np.sqrt(weights[held] / max(weights.max(), np.abs(moment.state.beta).max())))
        letter = "|β|" if moment.solver.regression else "α"
        tips = [f"{letter} = {figure(weight)}" for weight in weights[held]] if len(held) <= 60 else []
        under: list[AnyMark] = [
            Points(
                xy[held],
                shape="dot",
                sizes=sizes,
                role="before",
                opacity=0.5,
                tips=tips,
                legend=f"support vector, by {letter}",
            )
        ]
        if pair_panels.shows_working_set(moment):
            lit = xy[moment.state.working[moment.rows]]
            under.append(Points(lit, shape="square", hollow=True, size=2 * radius, role="update", legend="working set"))
        if show_violators:
            ringed = xy[moment.violating]
            ringed = ringed[:: len(ringed) // _MOST_VIOLATORS_RINGED + 1]
            under.append(Points(ringed, shape="ring", size=1.5 * radius, role="alert", opacity=0.6, legend="violator"))
        if not moment.paired:
            return [*under, *points]
        chosen = xy[moment.pair_places][: 1 + (moment.phase >= PARTNER_CHOSEN)]
        rings = Points(
            chosen, shape="ring", size=max(2.7 * radius, 11), role="update", labels=["i", "j"][: len(chosen)]
        )
        return [*self._rays(moment, xy), *under, *points, rings]

    def _rays(self, moment: Moment, xy: Floats) -> list[AnyMark]:
        """From i to its best partners, each as thick as its gain."""
        if moment.phase < FIRST_CHOSEN:
            return []
        start, partner = xy[moment.pair_places]
        grown = min((moment.phase - FIRST_CHOSEN) / (PARTNER_CHOSEN - FIRST_CHOSEN) * 1.5, 1)
        opacity = 0.55 - 0.3 * moment.progress
        rays: list[AnyMark] = [
            segments(start, start + grown * (xy[rival] - start), role="update", width=0.6 + 3 * gain, opacity=opacity)
            for rival in np.argsort(-moment.gains)[:_MOST_RAYS]
            if (gain := float(moment.gains[rival])) > 0
        ]
        return [*rays, segments(start, partner, role="update", width=4.5)] if moment.phase >= PARTNER_CHOSEN else rays

    def close_ups(self, moment: Moment, classes: Ints | None, view: View) -> list[Panel]:
        """The choice and the gap go under the stage, and the box beside it."""
        box = pair_panels.box_panel(moment) if moment.paired else pair_panels.multiplier_panel(moment, classes)
        return [pair_panels.choice_panel(moment, classes), box, self._gap_panel(view)]

    def _gap_panel(self, view: View) -> Panel:
        dual, primal = (drawable(view.curve(name)) for name in ("dual_objective", "primal_objective"))
        top = round_up(max(1.5 * dual[-1, 1], min(primal[-1, 1], 6 * dual[-1, 1]) or primal[-1, 1]) if len(dual) else 1)
        top = max(top, 1e-30)
        primal[:, 1] = np.minimum(primal[:, 1], 10 * top)
        marks: list[AnyMark] = [
            band(dual[:, 0], dual[:, 1], primal[:, 1], role="theory", fill=0.12),
            Lines(primal, role="theory", legend="primal"),
            Lines(dual, width=2.5, legend="dual W"),
        ]
        x = Axis("steps", 0, round_up(max(view.step, 10)), whole=True)
        return Panel("gap", "The duality gap", x, Axis("", 0, top), marks, place="below")

    def readouts(self, view: View, last: Readout) -> list[Readout]:
        violating, gap = round(view.metrics["violators"]), view.metrics["duality_gap"]
        return [
            Readout("Support vectors", f"{round(view.metrics['support_vectors']):,}"),
            Readout("Violators", f"{violating:,}", "alert" if violating else "ink"),
            Readout("Gap", figure(gap, 2 if gap > 0.1 else 1) if gap >= 1e-3 else "≈ 0", "theory"),
            last,
        ]
