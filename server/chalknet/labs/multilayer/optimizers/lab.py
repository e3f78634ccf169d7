"""Optimizers: their trails over the error of two weights, and their race on the whole network."""

import math
from functools import cached_property

import numpy as np

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.multilayer.network_lab import NetworkLab
from chalknet.labs.multilayer.optimizers.setups import EXPERIMENTS, PRESETS
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners import optimizers
from chalknet.learners.race import FURTHEST_START, LONGEST_TRAIL, RACER_NAMES, RACERS, Race, RaceParams
from chalknet.learners.trainer import Trainer
from chalknet.picture import (
    AnyMark,
    Axis,
    Card,
    Field,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    Role,
    band,
    class_role,
    ellipses,
    figure,
    graph,
    round_up,
    tint,
)
from chalknet.picture.arithmetic import significant

ROLES: dict[str, Role] = {racer: class_role(place) for place, racer in enumerate(RACERS)}
_CELLS, _MOST_ROWS, _CONTOURS = 64, 80, 11
_AT_REST = 1e-6
_OVERHANG = (2.0, 1.3)
"""The surface reaches this far past its axes, which the page widens to fill the panel."""
_STEPS = {
    "batch": r"-\mu\, \mathbf g",
    "momentum": r"-\mu\, \mathbf g + \beta\, \Delta \mathbf w",
    "conjugate": r"\alpha\,(-\mathbf g + \beta_k\, \mathbf p)",
    "levenberg": r"-(\mathbf J^\top \mathbf J + \lambda \mathbf I)^{-1} \mathbf g",
    "newton": r"-(\mathbf H + \lambda \mathbf I)^{-1} \mathbf g",
    "adam": r"-\mu\, \bar g \big/ \sqrt{\overline{g^2}}",
    "variable": r"-\mu_k\, \mathbf g",
    "online": r"-\mu\, \mathbf g_n",
}


class Settings(RaceParams, DataSettings):
    """The race's parameters, and those of the data."""


class OptimizersLab(NetworkLab[Settings, Race]):
    id = "optimizers"
    title = "Optimizers"
    summary = (
        "The gradient says which way is down, but not how far to go. Eight rules answer that differently: watch "
        "them cross the error surface of two weights, and race on the whole network for equal work."
    )
    position = 3
    Settings = Settings
    most_points = 1_000
    most_features = 16
    most_classes = 6
    unit = "gradient"
    event = ""
    speed = 12.0
    steps = 1_000
    score = "train_error"
    variants = ({"racers": RACERS},)
    presets = PRESETS
    experiments = EXPERIMENTS

    def build(self) -> Race:
        return Race(self.settings, self.samples.x, self.samples.d, self.seed, classify=self.classifies)

    @property
    def model(self) -> Trainer:
        return self.learner.origin

    @property
    def weights(self) -> Floats:
        """The leader's."""
        if self.learner.needs():
            return self.model.state.weights
        errors = self.learner.errors()
        return self.learner.earned()[min(errors, key=errors.__getitem__)]

    def pace(self) -> float:
        """The trails are decided in the first steps, and the race in the first few hundred."""
        return min(0.5 + self.step / 15, 10.0)

    def measure(self) -> dict[str, float]:
        if self.learner.needs():
            return {}
        samples, w = self.samples, self.weights
        return {
            **self.scored("train", w, samples.x, samples.d),
            **self.scored("test", w, samples.test_x, samples.test_d),
            **{f"{racer}_loss": error for racer, error in self.learner.errors().items()},
        }

    def translate(self, edit: Handle) -> Edit:
        if edit.name != "start":
            raise InputError("There is no such handle in this lab.")
        across, up = np.clip([edit.x, edit.y], -FURTHEST_START, FURTHEST_START).tolist()
        return SetValues(values={"start_across": across, "start_up": up})

    def trail(self, place: int) -> Floats:
        return self.learner.state.trails[place, : self.learner.state.lengths[place]]

    @cached_property
    def _reach(self) -> float:
        """Holds still while the start is dragged about inside it."""
        furthest = max(abs(self.settings.start_across), abs(self.settings.start_up) * _OVERHANG[0] / _OVERHANG[1])
        return 3.0 * 2 ** math.ceil(math.log2(max(furthest / (3.0 * _OVERHANG[0]), 1)))

    @cached_property
    def _grid(self) -> Floats:
        """The centers of the surface's cells: a row across, and a row up."""
        return self._reach * np.outer(_OVERHANG, (2 * np.arange(_CELLS) + 1) / _CELLS - 1)

    @property
    def _rows_drawn(self) -> int:
        """Each output adds to the cost of every cell."""
        return min(_MOST_ROWS, 2 * _MOST_ROWS // self.model.network.sizes[-1])

    @cached_property
    def _heights(self) -> Floats:
        rows = slice(None, None, -(-len(self.learner.x) // self._rows_drawn))
        return self.learner.surface(self._grid[0], self._grid[1], rows)

    @cached_property
    def lowest(self) -> Floats:
        """The bottom of the valley that holds the surface's lowest cell."""
        row, column = np.unravel_index(self._heights.argmin(), self._heights.shape)
        w, search = self._grid[[0, 1], [column, row]], optimizers.Search.starting(2, 1.0)
        for _ in range(12):
            if (lower := optimizers.descend(optimizers.newton, self.learner.section, w, search)) is None:
                break
            w = lower
        return w

    @cached_property
    def _curvature(self) -> tuple[Floats, Floats]:
        values, vectors = np.linalg.eigh(self.learner.section.hessian(self.lowest))
        return values, vectors

    @property
    def steepest(self) -> float:
        """λmax at the lowest point."""
        return float(np.clip(self._curvature[0][1], 1e-6, 1e12))

    def draw(self, view: View) -> Picture:
        if self.learner.needs():
            rule = r"\Delta \mathbf w = " + _STEPS["batch"]
            return Picture([self.stage.panel(self.stage.points())], Card(self.status.message, [rule]))
        errors = {racer: view.metrics[f"{racer}_loss"] for racer in self.learner.racers}
        leader = min(errors, key=errors.__getitem__)
        panels = [self._surface(), self._race(view), self._stability(), self._fits(view, leader)]
        readouts = [
            Readout("Leader", RACER_NAMES[leader].partition("-")[0].partition(" ")[0], ROLES[leader]),
            self.error_readout("Its", view.metrics["train_error"]),
            Readout("2/λmax", figure(2 / self.steepest), "theory"),
        ]
        return Picture(panels, self._card(), readouts)

    @cached_property
    def _ground(self) -> list[AnyMark]:
        heights, (wide, tall) = self._heights, (self._reach * share for share in _OVERHANG)
        above = heights - heights.min()
        shades = np.log(above + 0.03 * np.median(above) + 1e-12)
        levels = np.linspace(shades.min(), shades.max(), _CONTOURS + 2)[1:-1].tolist()
        extent = (-wide, wide, -tall, tall)
        marks: list[AnyMark] = [
            Field(shades, extent, palette="gray", opacity=0.2),
            Field(shades, extent, palette="none", levels=levels, role="before", width=1, opacity=0.7),
            Points([self.lowest], shape="star", role="theory", size=15, opacity=0.6, tips=["lowest point"]),
        ]
        values, vectors = self._curvature
        if values[0] > 1e-4 * values[1] > 0:
            axes = 0.2 * self._reach * np.sqrt(values[0] / values)[:, None] * vectors.T
            marks.append(ellipses(self.lowest, axes, role="theory", dashed=True, width=1.5))
        return marks

    def _surface(self) -> Panel:
        marks, reach = list(self._ground), self._reach
        for place, racer in enumerate(self.learner.racers):
            trail, role = self.trail(place), ROLES[racer]
            marks += [
                Lines(trail, role=role, width=2.2),
                Points(trail[1:40], role=role, shape="dot", size=2.8),
                Points(trail[-1:], role=role, shape="dot", size=6),
            ]
        marks.append(Points(self.trail(0)[:1], shape="ring", size=10, labels=["start"], drag="start"))
        names = {
            "through": ("weight into a hidden unit", "weight out of it"),
            "output": ("first weight into the output", "second weight"),
            "unit": ("a unit's first weight", "its bias"),
        }[self.settings.plane if self.settings.hidden or self.settings.plane == "output" else "unit"]
        rows = self._rows_drawn
        sampled = f" The surface is drawn from {rows} points at most." * (len(self.learner.x) > rows)
        return Panel(
            "surface", "", Axis(names[0], -reach, reach), Axis(names[1], -reach, reach), marks,
            place="stage", width=1.7, equal=True, drag="start",
            note=f"Click to start elsewhere. The other weights are held still.{sampled}",
        )  # fmt: skip

    def _race(self, view: View) -> Panel:
        return view.curves(
            f"The race on all {self.model.network.count} weights",
            self.loss_name,
            {f"{racer}_loss": (RACER_NAMES[racer], ROLES[racer]) for racer in self.learner.racers},
            unit="gradient evaluations",
            log=True,
            place="below",
            height=1.2,
        )

    def _fits(self, view: View, leader: str) -> Panel:
        earned = self.learner.earned()
        if self.stage.plane.plots_target:
            marks = [self.fit(view, w, role=ROLES[racer], width=2) for racer, w in earned.items()]
            marks = [*self._small_points, *marks]
        else:
            marks = [self.fit(view, earned[leader]), *self._small_points]
        title = "Their fits" if self.stage.plane.plots_target else "The leader's fit"
        return self.stage.panel(marks, title=title)

    @cached_property
    def _small_points(self) -> list[AnyMark]:
        return self.stage.points(size=3.5, role="before")

    def _stability(self) -> Panel:
        settings, limit = self.settings, 2 / self.steepest
        betas = np.linspace(0, 1, 20)
        step = min(max(settings.step_size, 1e-6 * limit), 1e6 * limit)
        y = Axis("step size μ", round_up(min(step, limit) / 5), round_up(max(1.5 * step, 2.5 * limit)), log=True)
        marks: list[AnyMark] = [
            band(betas, y.low, limit * (1 + betas), role="theory", fill=0.1),
            graph(betas, limit * (1 + betas), role="theory", legend="μ = 2(1 + β)/λmax"),
            band(betas, limit * (1 + betas), y.high, role="alert", fill=0.08),
        ]
        for racer, beta in (("batch", 0.0), ("momentum", settings.momentum)):
            place, racing = [beta, step], racer in self.learner.racers
            marks.append(Points([place], role=ROLES[racer] if racing else "before", shape="dot", labels=[racer]))
        note = "Below the line, a trail can settle at the star."
        return Panel("stability", "Which steps are stable", Axis("momentum β", -0.05, 1), y, marks, note=note)

    def _card(self) -> Card:
        lines = []
        for place, racer in enumerate(self.learner.racers[:4]):
            trail, outcome = self.trail(place), self.learner.state.paired[place].outcome
            lengths = np.linalg.norm(np.diff(trail, axis=0), axis=1)
            if outcome == "diverged":
                value = r"\ \text{diverged}"
            elif outcome == "converged" and len(trail) < LONGEST_TRAIL:
                value = rf"= 0 \text{{ after {np.count_nonzero(lengths > _AT_REST)}}}"
            else:
                value = f"= {significant(float(lengths[-1:].sum()), 2)}"
            lines.append(tint(ROLES[racer], rf"\lVert {_STEPS[racer]} \rVert") + value)
        return Card("The length of each rule's last step on the surface, from the gradient g:", lines)
