"""Three ways to set a threshold on a line: the widest margin, the least squares, and the fewest errors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.margins.detectors_setups import EXPERIMENTS, PRESETS, Settings
from chalknet.labs.margins.moment import drawable
from chalknet.labs.margins.reports import by_machine, error_rates
from chalknet.labs.view import View
from chalknet.learners.dual import DualParams
from chalknet.learners.svm import SupportVectorClassifier
from chalknet.learners.thresholds import Densities, least_squares_line, zero_of
from chalknet.picture import (
    AnyMark,
    Axis,
    Boxes,
    Card,
    Panel,
    Picture,
    Points,
    Readout,
    Role,
    Rule,
    band,
    class_role,
    figure,
    graph,
    percent,
    round_up,
    segments,
    tex,
    tint,
)

PEAK = "peak"
_MOST_DRAWN = 400
_STEM_DEPTH = 0.35
_LOOKS: dict[str, tuple[str, Role]] = {"svm": ("SVM", "update"), "mmse": ("MMSE", "ink")}


@dataclass(frozen=True)
class Line:
    """The points along the line that the detectors share, in the user's units."""

    z: Floats
    signs: Floats
    detectors: dict[str, tuple[float, float]]
    """Each one's slope and bias."""
    densities: Densities


class DetectorsLab(Lab[Settings, SupportVectorClassifier]):
    id = "detectors"
    title = "Three detectors"
    summary = (
        "On a line, a detector is one threshold. Least squares (MMSE) listens to every point, the SVM only to "
        "those near the border, and the fewest errors come where the two densities cross."
    )
    position = 2
    Settings = Settings
    tasks = ("classes",)
    most_points = 20_000
    unit = "pair"
    event = ""
    speed = 2.0
    steps = 5_000_000
    score = "train_error"
    settles = True
    presets = PRESETS
    experiments = EXPERIMENTS

    def build(self) -> SupportVectorClassifier:
        params, ids = DualParams(kernel="linear", C=self.settings.C), self.data.ids[~self.samples.held_out]
        return SupportVectorClassifier(params, self.samples.x, self.samples.d, self.seed, ids)

    def pace(self) -> float:
        return float(min(max(self.learner.solver.state.step / 6, 1), 20))

    @property
    def _flat(self) -> bool:
        return len(self.data.features) == 1

    @cached_property
    def _user_x(self) -> Floats:
        return self.samples.inputs.to_user(self.samples.x)

    def _weights(self) -> tuple[Floats, Floats]:
        bias = np.array([solver.bias for solver in self.learner.solvers])
        return self.samples.inputs.linear_to_user(self.learner.betas @ self.learner.x, bias)

    def line(self) -> Line:
        """With more features, the points are projected on the SVM's w."""
        settings, unit = self.settings, self.learner.unit
        weights, bias = (part[unit] for part in self._weights())
        length = float(np.linalg.norm(weights))
        direction = weights / length if length > 1e-100 and not self._flat else np.eye(1, len(weights))[0]
        z, signs = self._user_x @ direction, self.learner.signs[:, unit]
        densities = Densities.fitted(z, signs)
        if settings.densities == "given":
            means, widths = [settings.mean_minus, settings.mean_plus], [settings.width_minus, settings.width_plus]
            densities = Densities(np.array(means), np.array(widths), densities.priors)
        detectors = {"svm": (float(weights @ direction), float(bias)), "mmse": least_squares_line(z, signs)}
        return Line(z, signs, detectors, densities)

    def measure(self) -> dict[str, float]:
        if self.learner.needs():
            return {}
        line, samples = self.line(), self.samples
        metrics = {"least_error": line.densities.least_error()}
        for name, detector in line.detectors.items():
            metrics[f"{name}_error"] = line.densities.error(*detector)
            if (threshold := zero_of(*detector)) is not None:
                metrics[f"{name}_threshold"] = threshold
        if (best := line.densities.threshold()) is not None:
            metrics["best_threshold"] = best
        return metrics | error_rates(self.learner, samples)

    def report(self) -> Mapping[str, ArrayLike]:
        found = dict(zip(("weights", "bias", "alphas"), (*self._weights(), self.learner.alphas), strict=True))
        return by_machine(found)

    def translate(self, edit: Handle) -> Edit:
        if edit.name != PEAK or edit.key > 1 or self.learner.needs():
            return edit
        densities = self.line().densities
        means, widths = densities.means.tolist(), densities.widths.clip(1e-9).tolist()
        means[edit.key] = edit.x
        if edit.y > 0:
            widths[edit.key] = float(np.clip(densities.priors[edit.key] / np.sqrt(2 * np.pi) / edit.y, 1e-9, 1e15))
        given = dict(zip(("mean_minus", "mean_plus", "width_minus", "width_plus"), (*means, *widths), strict=True))
        return SetValues(values={"densities": "given", **given})

    def draw(self, view: View) -> Picture:
        rule = r"w = \textstyle\sum_i \alpha_i d_i x_i, \quad \theta = -b/w"
        if self.learner.needs():
            return Picture([self.stage.panel(self.stage.points())], Card(self.status.message, [rule]))
        line, stage = self.line(), self.stage
        if self._flat:
            axis, window = Axis(stage.plane.names[0], *stage.plane.x_range), stage.window(view)[:2]
        else:
            middle, spread = float(line.z.mean()), self._user_x - self._user_x.mean(axis=0)
            reach = max(1.15 * float(np.linalg.norm(spread, axis=1).max()), 1e-6 * abs(middle)) or 1.0
            window = (middle - reach, middle + reach)
            axis = Axis("along the SVM's w", *window)
        # The fitted densities set the scale, so that it holds still while a given peak is dragged.
        fitted = Densities.fitted(line.z, line.signs)
        height = 1.2 * float(fitted.heights(fitted.means).max())
        stems, ticks = self._stems(line, _STEM_DEPTH * height)
        marks = [*self._densities(line, np.linspace(*window, 300), height), *stems]
        y = Axis("α, and above it prior × density", -1.2 * _STEM_DEPTH * height, height, ticks=ticks)
        if self._flat:
            panels = [stage.panel([*marks, *stage.points(opacity=0.85)])]
            panels[0].y = y
        else:
            weights, bias = self.learner.betas[self.learner.unit] @ self.learner.x, self.learner.solver.bias
            edges = [stage.boundary(weights, bias + side, role="update", dashed=True, width=1.5) for side in (-1, 1)]
            panels = [
                stage.panel([*edges, stage.boundary(weights, bias, role="update"), *stage.points()]),
                Panel("densities", "", axis, y, marks, place="stage"),
            ]
        readouts = [
            Readout("SVM errs", percent(line.densities.error(*line.detectors["svm"])), "update"),
            Readout("MMSE errs", percent(line.densities.error(*line.detectors["mmse"]))),
            Readout("At best", percent(line.densities.least_error()), "theory"),
        ]
        return Picture([*panels, self._losses(line)], self._card(line, rule), readouts)

    def _roles(self) -> tuple[Role, Role]:
        classes = self.learner.classes
        if len(classes) == 2:
            return class_role(classes[0]), class_role(classes[1])
        return "before", class_role(classes[self.learner.unit])

    def _densities(self, line: Line, across: Floats, top: float) -> list[AnyMark]:
        densities, shaded = line.densities, self.settings.shaded
        cuts = {name: zero_of(*detector) for name, detector in line.detectors.items()}
        # Extra samples on each peak, and on both sides of each cut, keep narrow densities and shaded edges sharp.
        near = densities.means[:, None] + densities.widths[:, None] * np.linspace(-3, 3, 31)
        edges = [cut + side * 1e-6 * np.ptp(across) for cut in cuts.values() if cut is not None for side in (-1, 1)]
        across = np.unique(np.clip([*across, *near.ravel(), *edges, *densities.crossings()], across[0], across[-1]))
        heights = densities.heights(across)
        says_plus = heights[1] > heights[0] if shaded == "best" else np.polyval(line.detectors[shaded], across) > 0
        marks: list[AnyMark] = []
        for height, role in zip(heights, self._roles(), strict=True):
            marks += [band(across, 0, height, role=role, fill=0.1), graph(across, height, role=role, width=2.5)]
        whose = "best" if shaded == "best" else _LOOKS[shaded][0]
        mistaken = np.where(says_plus, heights[0], heights[1])
        marks.append(band(across, 0, mistaken, role="alert", fill=0.45, legend=f"errors of {whose}"))
        for cut in drawable(densities.crossings()):
            # Far out in the tails, the wider class wins again. That cut matters little.
            faint = densities.heights([cut]).max() < 0.002 * top and cut != densities.threshold()
            marks.append(Rule("x", cut, role="theory", width=1 if faint else 2.5, label="" if faint else "best"))
        for name, (label, role) in _LOOKS.items():
            if (cut := cuts[name]) is not None:
                marks.append(Rule("x", cut, role=role, width=3, dashed=False, label=label))
        peaks = np.column_stack(
            [densities.means, np.minimum(densities.heights(densities.means).diagonal(), 0.97 * top)]
        )
        return [*marks, Points(peaks, shape="diamond", size=6, role="before", drag=PEAK, tips=["Drag the peak"] * 2)]

    def _stems(self, line: Line, depth: float) -> tuple[list[AnyMark], list[tuple[float, str]]]:
        """Each multiplier hangs below its point. Returns the ticks of their scale too."""
        state, (slope, bias) = self.learner.solver.state, line.detectors["svm"]
        alphas, pair = np.abs(state.beta), [place for place in state.pair if place >= 0]
        most = min(self.settings.C, round_up(max(float(alphas.max()), 1e-20))) if alphas.any() else self.settings.C
        ends, shown = np.column_stack([line.z, -depth * alphas / most]), np.flatnonzero(alphas)
        shown = shown[:: len(shown) // _MOST_DRAWN + 1]
        marks: list[AnyMark] = []
        if abs(slope) > 1e-18 * (abs(bias) + 1):
            left, right = sorted([(-1 - bias) / slope, (1 - bias) / slope])
            marks.append(Boxes([[left, -2 * depth, right, 0]], role="update", fill=0.1, legend="the SVM's margin"))
        marks += [
            segments(ends[shown] * [1, 0], ends[shown], classes=self.samples.d[shown], width=2.5),
            Points(ends[shown], classes=self.samples.d[shown], size=4.5),
            Points(ends[pair], shape="ring", size=10, role="update"),
        ]
        return marks, [(0.0, "0"), (-depth, "C" if most == self.settings.C else figure(most))]

    def _losses(self, line: Line) -> Panel:
        lead = np.linspace(-2, 3.5, 111)
        marks: list[AnyMark] = [
            graph(lead, (1 - lead) ** 2, legend="MMSE"),
            graph(lead, np.maximum(1 - lead, 0), role="update", width=3, legend="SVM"),
            graph([-2, 0, 0, 3.5], [1, 1, 0, 0], role="theory", dashed=True, legend="errors"),
        ]
        shown = slice(None, None, len(line.z) // _MOST_DRAWN + 1)
        for name, (_, role) in _LOOKS.items():
            leads = np.clip(line.signs * np.polyval(line.detectors[name], line.z), -9, 9)[shown]
            costs = np.maximum(1 - leads, 0) if name == "svm" else (1 - leads) ** 2
            marks.append(Points(np.column_stack([leads, costs]), shape="dot", size=3, role=role))
        note = "Only the square charges for a point far on the right side."
        return Panel("losses", "What a point costs", Axis("d y", -2, 3.5), Axis("cost", -0.2, 4), marks, note=note)

    def _card(self, line: Line, rule: str) -> Card:
        cuts = {name: zero_of(*detector) for name, detector in line.detectors.items()}
        lines = [
            tint(role, rf"\theta_\text{{{label}}}")
            + (r"\text{: none}" if (cut := cuts[name]) is None else f" = {tex(cut)}")
            for name, (label, role) in _LOOKS.items()
        ]
        best = r"\text{nowhere}" if (cut := line.densities.threshold()) is None else rf"\theta = {tex(cut)}"
        lines = [rule, r", \quad ".join(lines), tint("theory", r"P_- p_- = P_+ p_+") + rf"\!: \ {best}"]
        if self.learner.state.outcome == "converged":
            return Card("Only the points on or inside the margin have a say in the SVM's threshold.", lines)
        if not self.learner.alphas.any():
            return Card("MMSE and the best threshold have formulas. The SVM's takes a few pairs of multipliers.", lines)
        return Card("The two ringed multipliers moved, and the SVM's threshold with them.", lines)
