"""One neuron: inputs, weights, sum and activation, beside the surface that its output makes."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.neurons.plane_field import plane_field
from chalknet.labs.presets import Experiment
from chalknet.labs.view import View
from chalknet.learners.neuron import LAP, LARGEST_WEIGHT, Neuron, NeuronParams
from chalknet.picture import (
    AnyMark,
    Arrows,
    Axis,
    Boundary,
    Card,
    Edges,
    Field,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    Rule,
    Text,
    bare,
    circles,
    figure,
    graph,
    round_up,
    segments,
    tex,
    tint,
)

REACH = 2.5
MESH = np.linspace(-2, 2, 17)
BOLD_X = r"\mathbf x"
ACTIVATIONS = {"linear": "s", "sign": r"\operatorname{sgn}(s)", "tanh": r"\tanh(Bs)", "radial": r"e^{-s^2/2\sigma^2}"}


def _same_boundary_twice_as_steep(lab: "NeuronLab") -> bool:
    doubled, usual = lab.learner, NeuronLab.start().learner
    on_boundary = lab.foot + np.outer([-1, 1], [-usual.weights[1], usual.weights[0]])
    nudged = on_boundary + 1e-6 * usual.weights
    return np.allclose(usual.respond(on_boundary), 0) and np.allclose(
        doubled.respond(nudged) / usual.respond(nudged), 2
    )


def _acts_as_a_threshold(lab: "NeuronLab") -> bool:
    return bool(np.mean(np.abs(lab.lap_outputs - NeuronLab.start(activation="sign").lap_outputs) < 0.01) > 0.95)


class NeuronLab(Lab[NeuronParams, Neuron]):
    id = "neuron"
    title = "One neuron"
    summary = (
        "A neuron multiplies each input by a weight, adds them up with a bias, and passes the sum through an "
        "activation. Drag its weights, and press Play to feed it inputs from all round the plane."
    )
    position = 1
    Settings = NeuronParams
    unit = "input"
    event = "lap"
    speed = 30.0
    steps = LAP
    score = "output"
    experiments = (
        Experiment(
            title="Double the weights",
            question="Both weights and the bias are twice their usual size. Has the boundary moved?",
            answer="No: 2s is 0 wherever s is. But the output now crosses it twice as steeply.",
            choices=("Yes, it is twice as far out", "Yes, it has turned", "No"),
            correct=2,
            settings={"w1": 2.4, "w2": 1.6, "bias": 1.4},
            steps=LAP,
            check=_same_boundary_twice_as_steep,
        ),
        Experiment(
            title="A huge gain",
            question="The gain B is 100. What will the output do as the input goes round?",
            answer="Jump between −1 and +1. As B grows, tanh(Bs) becomes the threshold unit sgn(s).",
            choices=("Grow 100 times larger", "Jump between −1 and +1", "Stay near 0"),
            correct=1,
            settings={"gain": 100.0},
            steps=LAP,
            check=_acts_as_a_threshold,
        ),
        Experiment(
            title="A saturated neuron",
            question="The bias is 5. How much will the output tell you about the input?",
            answer="Almost nothing. It stays above 0.99, where the slope is nearly 0, so learning would stall.",
            choices=("Almost nothing", "As much as before", "More than before"),
            correct=0,
            settings={"bias": 5.0},
            steps=LAP,
            fails=True,
            check=lambda lab: lab.lap_outputs.min() > 0.99,
        ),
        Experiment(
            title="A radial unit",
            question="This unit measures the distance from x to w. Where on the circle will it respond?",
            answer="Only near w. It marks out a patch of the plane, where the other units split it in two.",
            choices=("On half of it", "Only near w", "Only opposite w"),
            correct=1,
            settings={"activation": "radial", "sigma": 0.5},
            steps=LAP,
            check=lambda lab: lab.lap_outputs.max() > 0.95 and np.mean(lab.lap_outputs > 0.1) < 0.3,
        ),
    )

    def build(self) -> Neuron:
        return Neuron(self.settings)

    def events(self) -> int:
        return self.step // LAP

    def measure(self) -> dict[str, float]:
        s = self.learner.sums(self.learner.input)
        return {"output": float(self.learner.activate(s)), "sum": float(s), "slope": float(self.learner.slope(s))}

    def report(self) -> Mapping[str, ArrayLike]:
        return {"weights": self.learner.weights, "bias": self.settings.bias, "input": self.learner.input}

    def outputs(self, x: Floats) -> Floats:
        return self.learner.respond(x)

    def translate(self, edit: Handle) -> Edit:
        if edit.name == "weights":
            values = {"w1": edit.x, "w2": edit.y}
        elif edit.name == "bias":
            values = {"bias": -float(self.learner.weights @ [edit.x, edit.y])}
        elif edit.name == "wire" and edit.key < 3:
            values = {("w1", "w2", "bias")[edit.key]: edit.x}
        else:
            return edit
        limit = LARGEST_WEIGHT
        return SetValues(values={name: round(min(max(value, -limit), limit), 2) for name, value in values.items()})

    def handle(self, edit: Handle) -> None:
        if edit.name == "input":
            self.learner.feed(edit.x, edit.y)
        else:
            super().handle(edit)

    @property
    def radial(self) -> bool:
        return self.settings.activation == "radial"

    @property
    def foot(self) -> Floats:
        """The point of the boundary that is nearest to the origin."""
        w = self.learner.weights
        return -self.settings.bias * w / max(float(w @ w), 1e-12)

    @property
    def lap_outputs(self) -> Floats:
        return self.learner.respond(self.learner.input_at(self.learner.angles(np.arange(LAP))))

    @cached_property
    def _top(self) -> float:
        """The largest output that the axes hold."""
        return self._widest_sum if self.settings.activation == "linear" else 1.0

    @cached_property
    def _widest_sum(self) -> float:
        return round_up(max(2 * float(np.abs(self.learner.weights).sum()) + abs(self.settings.bias), 2.5))

    def _output_axis(self, name: str = "output y") -> Axis:
        return Axis(name, (-0.2 if self.radial else -1.2) * self._top, 1.2 * self._top)

    def draw(self, view: View) -> Picture:
        x, s, y = self.learner.input, view.metrics["sum"], view.metrics["output"]
        readouts = [
            Readout("Distance s" if self.radial else "Sum s", _signed(s)),
            Readout("Output y", _signed(y), "update"),
            Readout("Slope g′(s)", _signed(view.metrics["slope"]), "theory"),
        ]
        panels = [self._plane(x), self._surface(x, y), self._wiring(x, s, y), self._activation(s, y), self._lap(y)]
        return Picture(panels, self._card(x, s, y), readouts)

    @cached_property
    def _field(self) -> Field:
        return plane_field(self.learner.respond, full=self._top)

    def _plane(self, x: Floats) -> Panel:
        neuron, w, origin = self.learner, self.learner.weights, np.zeros(2)
        marks: list[AnyMark] = []
        if self.settings.activation != "sign" or not w.any():
            marks.append(self._field)
        marks.append(circles(origin, neuron.state.radius, role="before", width=1, dashed=True))
        if self.radial:
            marks.append(circles(w, self.settings.sigma, width=2, label="σ"))
            marks.append(segments(x, w, role="update", dashed=True, width=1.5))
        elif w.any():
            boundary = Boundary(w[0], w[1], self.settings.bias, width=2.5, label="s = 0")
            boundary.sides = ("class0", "class1") if self.settings.activation == "sign" else None
            # s is ‖w‖ times the length of this perpendicular.
            nearest = x - neuron.sums(x) * w / max(float(w @ w), 1e-12)
            marks += [boundary, segments(x, nearest, role="update", dashed=True, width=1.5)]
            marks.append(Points([self.foot], shape="diamond", size=7, labels=["b"], drag="bias"))
        marks.append(Arrows([origin], [w], width=4, labels=["w"], drag="weights"))
        marks.append(Points([x], role="update", shape="dot", size=8, labels=["x"], drag="input"))
        note = "Drag the center w or the input x." if self.radial else "Drag w, the bias b or the input x."
        across, up = Axis("x₁", -REACH, REACH), Axis("x₂", -REACH, REACH)
        return Panel("plane", "Its inputs", across, up, marks, place="stage", equal=True, note=note)

    @cached_property
    def _mesh(self) -> list[AnyMark]:
        """Lines along each input, fine enough to show a cliff."""
        along = np.stack(np.meshgrid(np.linspace(-2, 2, 65), MESH), axis=-1)
        grid = np.concatenate([along, along[..., ::-1]])
        nodes = along[:, ::4].reshape(-1, 2)
        heights = self.learner.respond(nodes)
        return [
            Lines(np.dstack([grid, self.learner.respond(grid)]), role="before", width=1),
            Points(np.column_stack([nodes, heights]), values=heights / self._top, shape="dot", size=2.5),
        ]

    def _surface(self, x: Floats, y: float) -> Panel:
        lap = self.learner.input_at(np.linspace(0, 2 * np.pi, 145))
        marks = [
            *self._mesh,
            Lines(np.column_stack([lap, self.learner.respond(lap)]), role="update", width=2),
            Points([[*x, y]], role="update", shape="dot", size=8),
        ]
        axes, z = (Axis("x₁", -2, 2), Axis("x₂", -2, 2)), self._output_axis("y")
        return Panel("surface", "Its response", *axes, marks, z=z, place="stage", note="Drag to turn it.")

    def _wiring(self, x: Floats, s: float, y: float) -> Panel:
        count = 2 if self.radial else 3
        inputs = np.column_stack([np.full(count, 1.0), np.linspace(1, -1, count)])
        values, weights = [*x, 1.0][:count], [*self.learner.weights, self.settings.bias][:count]
        names = [f"x₁ = {_signed(x[0])}", f"x₂ = {_signed(x[1])}", "1"][:count]
        labels = [f"{name} = {figure(weight)}" for name, weight in zip(("w₁", "w₂", "b"), weights, strict=False)]
        soma, squash, output = (4.0, 0.0), (6.0, 0.0), (7.6, 0.0)
        marks: list[AnyMark] = [
            Edges(inputs, [soma] * count, weights, width=6, labels=labels, drag="wire"),
            segments(soma, output, role="before"),
            Points(inputs, shape="dot", size=10, values=np.array(values) / 2),
            Text(inputs - [0.45, 0], names, align="right"),
            Points([soma, squash], shape="dot", size=21, role="paper"),
            Points([soma, squash], shape="ring", size=21),
            Text([soma, squash], ["‖·‖" if self.radial else "Σ", "g"], size=20),
            Text([(5.0, 0.55)], [f"s = {_signed(s)}"]),
            Points([output], shape="dot", size=14, values=[y / self._top]),
            Text([(7.6, 0.55)], [f"y = {_signed(y)}"], role="update", bold=True),
        ]
        return Panel("wiring", "Its wiring", bare(-1.9, 8.8), bare(-1.4, 1.4), marks, place="below")

    def _activation(self, s: float, y: float) -> Panel:
        neuron, end = self.learner, max(self._widest_sum, round_up(s))
        low = 0.0 if self.radial else -end
        # Cubing crowds the samples round 0, where a high gain makes its jump.
        sums = end * np.linspace(low / end, 1, 201) ** 3
        reach = np.array([-0.2, 0.2]) * end
        marks: list[AnyMark] = [
            graph(sums, neuron.activate(sums), width=2.5),
            graph(s + reach, y + neuron.slope(np.array(s)) * reach, role="theory", legend="slope"),
            Points([[s, y]], role="update", shape="dot", size=6),
        ]
        across = Axis("distance s" if self.radial else "sum s", low, end)
        return Panel("activation", "The activation g", across, self._output_axis(), marks)

    def _lap(self, y: float) -> Panel:
        neuron = self.learner
        now = float(np.degrees(neuron.angles(self.step)) % 360)
        # Drawn twice, a lap apart, so that the trace runs on through 0°.
        degrees = now - np.linspace(360 * min(self.step / LAP, 1), 0, 181)
        trace = neuron.respond(neuron.input_at(np.radians(degrees)))
        lap = np.linspace(0, 360, 181)
        marks: list[AnyMark] = [
            graph(lap, neuron.respond(neuron.input_at(np.radians(lap))), role="before", width=1, opacity=0.6),
            graph([degrees, degrees + 360], trace, role="update", width=2.5),
            Points([[now, y]], role="update", shape="dot", size=6),
        ]
        if neuron.weights.any():
            facing = float(np.degrees(np.arctan2(*neuron.weights[::-1])) % 360)
            marks.insert(0, Rule("x", facing, role="before", width=1.5, legend="direction of w"))
        across = Axis("direction of x", 0, 360, ticks=[(angle, f"{angle}°") for angle in range(0, 360, 90)])
        return Panel("lap", "Round the circle", across, self._output_axis(), marks)

    def _card(self, x: Floats, s: float, y: float) -> Card:
        w, shown = self.learner.weights, [tint("update", f"{value:.2f}") for value in x]
        if self.radial:
            sentence = "The nearer x is to the center w, the more the unit responds."
            lines = [rf"s = \|{tint('update', BOLD_X)} - \mathbf w\| = {tex(s)}"]
        else:
            sentence = "The sum s says which side of the boundary x is on, and how far."
            terms = rf"{w[0]:.3g}({shown[0]}) {w[1]:+.3g}({shown[1]}) {self.settings.bias:+.3g}"
            lines = [
                rf"s = w_1 {tint('update', 'x_1')} + w_2 {tint('update', 'x_2')} + b",
                rf"\phantom s = {terms}",
                rf"\phantom s = {s:.2f}",
            ]
        return Card(sentence, [*lines, f"y = {ACTIVATIONS[self.settings.activation]} = {y:.2f}"])


def _signed(value: float) -> str:
    """Fixed decimals, so that the text holds still as the input moves."""
    return f"{round(value, 2) + 0.0:.2f}".replace("-", "−")
