"""Boolean functions: the truth table's square or cube cut by planes, and a count of those that can be cut."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.labs.lab import Lab
from chalknet.labs.neurons.boolean_cuts import REACH, cuts, frame, obstacle, plane_in_cube, truth_axis
from chalknet.labs.neurons.boolean_diagrams import cover_panel, gallery, truth_table, wiring
from chalknet.labs.presets import Experiment
from chalknet.labs.view import View
from chalknet.learners.census import FARTHEST, Census, CensusParams
from chalknet.learners.dichotomies import Circuit, cover_count, factor_sets, signs_of
from chalknet.picture import AnyMark, Axis, Boundary, Card, Panel, Picture, Points, Readout, tint

SQUARE_NAMES = (
    "FALSE", "NOR", "x₁ AND NOT x₂", "NOT x₂", "x₂ AND NOT x₁", "NOT x₁", "XOR", "NAND",
    "AND", "XNOR", "x₁", "x₁ OR NOT x₂", "x₂", "x₂ OR NOT x₁", "OR", "TRUE",
)  # fmt: skip
CUBE_NAMES = {0: "FALSE", 1: "NOR", 127: "NAND", 128: "AND", 150: "Parity", 232: "Majority", 254: "OR", 255: "TRUE"}
XOR, XNOR = 6, 9


def _fails_only_on_xor(lab: "BooleanLab") -> bool:
    return lab.status.kind == "converged" and np.flatnonzero(~lab.learner.solvable).tolist() == [XOR, XNOR]


def _three_but_not_four(lab: "BooleanLab") -> bool:
    return lab.learner.solved_count == 14 and bool(BooleanLab.start(points="shatter", count=3).learner.solvable.all())


class BooleanLab(Lab[CensusParams, Census]):
    id = "boolean"
    title = "Boolean functions"
    summary = (
        "A truth table labels the corners of a square or a cube, and a threshold unit cuts them apart with one "
        "plane. Play tries every table in turn, to find those that no plane can cut, and what it takes instead."
    )
    position = 2
    Settings = CensusParams
    unit = "function"
    event = "failure"
    speed = 1.8
    steps = 256
    score = "solved"
    settles = True
    experiments = (
        Experiment(
            title="Sixteen functions",
            question="Two inputs have 16 truth tables. How many can one threshold unit compute?",
            answer="14: all but XOR and its opposite, whose diagonals cross. On the cube it is only 104 of 256.",
            choices=("8", "12", "14", "All 16"),
            correct=2,
            steps=15,
            fails=True,
            check=lambda lab: _fails_only_on_xor(lab) and len(lab.start(points="cube").learner.circuits) == 104,
        ),
        Experiment(
            title="Stack linear layers",
            question="Two linear units now feed the threshold unit. Will the extra layer solve XOR?",
            answer="No. A linear function of linear functions is linear, so it is still one line, and still 14.",
            choices=("Yes", "No, but a wider one would", "No, no linear layer can"),
            correct=2,
            settings={"model": "stacked"},
            steps=15,
            speed=3,
            check=_fails_only_on_xor,
        ),
        Experiment(
            title="Two hidden units",
            question="The two hidden units now have thresholds of their own. How many of the 16 this time?",
            answer="All 16. Two lines fold XOR's corners so that a third can part them. The product x₁x₂ does it too.",
            choices=("Still 14", "All 16"),
            correct=1,
            settings={"model": "hidden"},
            steps=15,
            check=lambda lab: lab.learner.solved_count == len(lab.start(model="product").learner.circuits) == 16,
        ),
        Experiment(
            title="Shatter four points",
            question="A line can label three points in all 8 ways. Can you place four so that it gets all 16?",
            answer="None gets more than Cover's 14. Three can be shattered and four cannot: the VC dimension is 3.",
            choices=("No, never", "Yes, as a square", "Yes, with one inside the others"),
            correct=0,
            settings={"points": "shatter"},
            steps=15,
            check=_three_but_not_four,
        ),
    )

    def build(self) -> Census:
        return Census(self.settings)

    def pace(self) -> float:
        """A longer census starts as slowly, and then speeds up."""
        seen = self.learner.state.seen
        return 1.0 if len(seen) <= 16 else 1 + float(seen.sum()) * min(0.4, len(seen) / 400)

    def events(self) -> int:
        return int(self.learner.state.seen.sum()) - self.learner.solved_count

    def measure(self) -> dict[str, float]:
        census, seen = self.learner, self.learner.state.seen
        metrics: dict[str, float] = {"solved": census.solved_count, "tried": int(seen.sum()), "labelings": len(seen)}
        if self.weight_count:
            metrics["cover_count"] = cover_count(len(census.signs), self.weight_count)
        return metrics

    @property
    def inputs(self) -> int:
        return self.learner.state.places.shape[1]

    @property
    def weight_count(self) -> int:
        """Of the one unit that the network amounts to, bias included; 0 if it amounts to more."""
        return {"hidden": 0, "product": 2**self.inputs}.get(self.settings.model, self.inputs + 1)

    def report(self) -> Mapping[str, ArrayLike]:
        census = self.learner
        layers = {f"layer_{index + 1}": layer.T for index, layer in enumerate(census.circuit.layers)}
        return {"points": census.state.places, "labels": census.signs, "solvable": census.solvable, **layers}

    def handle(self, edit: Handle) -> None:
        census, state = self.learner, self.learner.state
        if edit.name == "labeling" and edit.key < len(state.seen):
            census.visit(edit.key)
        elif edit.name == "relabel" and edit.key < len(state.places):
            census.visit(state.labeling ^ 1 << edit.key)
        elif edit.name == "place" and edit.key < len(state.places) and self.settings.points == "shatter":
            state.places[edit.key] = np.clip([edit.x, edit.y], -FARTHEST, FARTHEST)
        else:
            raise InputError("There is no such point or labeling.")

    def draw(self, view: View) -> Picture:
        census, circuit, metrics = self.learner, self.learner.circuit, view.metrics
        shatter = self.settings.points == "shatter"
        readouts = [
            Readout("Tried", f"{metrics['tried']:.0f} of {metrics['labelings']:.0f}"),
            Readout("Solved", f"{metrics['solved']:.0f}", "theory"),
            Readout("Impossible", f"{metrics['tried'] - metrics['solved']:.0f}", "alert"),
        ]
        panels = [self._points_panel(circuit), wiring(circuit, self.inputs, solved=census.solved), gallery(census)]
        if not shatter:
            panels.append(truth_table(census, circuit))
        if self.settings.model == "hidden":
            panels.append(self._hidden_space(circuit))
        elif self.settings.model == "product" and self.inputs == 2:
            panels.append(self._lifted_space(circuit))
        if self.weight_count and (shatter or (len(panels) < 5 and self.inputs == 2)):
            panels.append(cover_panel(census, self.weight_count))
        return Picture(panels, self._card(circuit), readouts)

    @property
    def name(self) -> str:
        labeling = self.learner.state.labeling
        if self.settings.points == "square":
            return SQUARE_NAMES[labeling]
        return CUBE_NAMES.get(labeling, "") if self.settings.points == "cube" else ""

    def _labeled(self, places: Floats, size: float, drag: str = "") -> Points:
        return Points(places, classes=self.learner.signs > 0, size=size, tap="relabel", drag=drag)

    def _points_panel(self, circuit: Circuit) -> Panel:
        census, inputs, shatter = self.learner, self.inputs, self.settings.points == "shatter"
        state, signs = census.state, census.signs
        marks = cuts(circuit, inputs, solved=census.solved)
        if not shatter:
            marks.append(frame(inputs))
        if not census.solved and self.settings.model in ("single", "stacked"):
            marks += obstacle(state.places, signs)
        wrong = circuit.sums(state.places) * signs <= 0
        changed = (signs != signs_of(state.before, len(signs))) & ~wrong
        marks += [
            Points(state.places[changed], role="update", shape="ring", size=20),
            Points(state.places[wrong], role="alert", shape="ring", size=20, labels=["wrong"] * int(wrong.sum())),
            self._labeled(state.places, 12, "place" if shatter else ""),
        ]
        axes = [
            Axis(name, -REACH, REACH) if shatter else truth_axis(name, REACH if inputs == 2 else 1.0)
            for name in ("x₁", "x₂", "x₃")
        ]
        note = "Click a point to relabel it, or drag it." if shatter else "Click a corner to relabel it. True is +1."
        title = self.name or ("Your points" if shatter else "The truth table as a cube")
        z = axes[2] if inputs == 3 else None
        return Panel("points", title, axes[0], axes[1], marks, z=z, place="stage", equal=True, width=1.3, note=note)

    def _hidden_space(self, circuit: Circuit) -> Panel:
        hidden = circuit.features(self.learner.state.places)
        # Points that land on one corner stand side by side.
        same = (hidden[:, None] == hidden).all(axis=2)
        hidden[:, 0] += 0.24 * (np.tril(same, -1).sum(axis=1) - (same.sum(axis=1) - 1) / 2)
        line = Boundary(*circuit.layers[1][:, 0].tolist(), sides=("class0", "class1"), width=2.5)
        marks: list[AnyMark] = [line, frame(2), self._labeled(hidden, 7)]
        return Panel("inner", "What the output unit sees", truth_axis("h₁"), truth_axis("h₂"), marks, equal=True)

    def _lifted_space(self, circuit: Circuit) -> Panel:
        lifted = circuit.features(self.learner.state.places)
        reach = max(float(np.abs(lifted).max()), 1.0)
        marks = [frame(3), *plane_in_cube(circuit.layers[0][:, 0], reach), self._labeled(lifted, 7)]
        x, y, z = (truth_axis(name, reach) for name in ("x₁", "x₂", "x₁x₂"))
        return Panel("inner", "Lifted by the product", x, y, marks, z=z, equal=True)

    def _card(self, circuit: Circuit) -> Card:
        census, model, subject = self.learner, self.settings.model, self.name or "this one"
        names = [f"x_{k + 1}" for k in range(self.inputs)]
        if model == "product":
            names = ["".join(names[k] for k in chosen) for chosen in factor_sets(self.inputs)]
        if len(circuit.layers) == 1:
            terms = _terms(circuit.layers[0][:, 0], names)
            parts = ["".join(terms[first : first + 4]) for first in range(0, len(terms), 4)]
            lines = [r"y = \operatorname{sgn}(s)", f"s = {parts[0]}", *(rf"\quad {{}}{part}" for part in parts[1:])]
        else:
            units = ["".join(_terms(unit, names)) for unit in circuit.layers[0].T]
            wrap = r"\operatorname{{sgn}}({})" if model == "hidden" else "{}"
            lines = [f"h_{k + 1} = {wrap.format(unit)}" for k, unit in enumerate(units)]
            lines.append(rf"y = \operatorname{{sgn}}({''.join(_terms(circuit.layers[1][:, 0], ['h_1', 'h_2']))})")
            if model == "stacked":
                product = "".join(_terms(circuit.layers[0] @ circuit.layers[1][:-1, 0], names))
                lines.append(tint("theory", rf"\phantom y = \operatorname{{sgn}}({product})"))
        if census.solved:
            return Card(f"These weights compute {subject}.", lines)
        reason = ": the red point would be on both sides" if model in ("single", "stacked") else ""
        return Card(f"No weights compute {subject}{reason}. These come closest.", lines)


def _terms(weights: Floats, names: list[str]) -> list[str]:
    """A weighted sum as one would write it by hand, the bias last."""
    terms: list[str] = []
    for weight, name in zip(weights.tolist(), [*names, ""], strict=True):
        if abs(weight) >= 0.005:
            size = f"{abs(weight):.2f}".rstrip("0").rstrip(".")
            sign = "-" if weight < 0 else "+" if terms else ""
            terms.append(f"{sign}{'' if size == '1' and name else size}{name}")
    return terms or ["0"]
