"""The pictures of recall, and of what happens to it as the network fills up."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalknet.arrays import Floats
from chalknet.labs.further.hopfield.memories import SIDE
from chalknet.labs.further.strokes import centers
from chalknet.labs.view import View
from chalknet.learners.hopfield import Hopfield
from chalknet.learners.hopfield_capacity import Capacity, predicted_recall, predicted_unstable
from chalknet.picture import (
    AnyMark,
    Axis,
    Boxes,
    Card,
    Field,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    Rule,
    Text,
    Tiles,
    bare,
    bars,
    figure,
    graph,
    round_up,
    tex,
    tint,
)

ON_THE_SHELF = 8


def board(id: str, title: str, pixels: Floats, marks: Sequence[AnyMark] = (), **layout: Any) -> Panel:
    side = round(len(pixels) ** 0.5)
    image = Field(pixels.reshape(side, side), (0, side, 0, side), palette="gray", low=-1.1, high=1.1, smooth=False)
    axis = bare(-0.1, side + 0.1)
    frame = Boxes([[0, 0, side, side]], fill=0, width=1, role="before")
    return Panel(id, title, axis, axis, [image, frame, *marks], place="stage", equal=True, **layout)


def mistakes(neurons: Floats, memory: Floats, size: float) -> Points:
    places = centers(np.flatnonzero(neurons != memory), round(len(memory) ** 0.5))
    return Points(places, role="alert", shape="dot", size=size)


def shelf(network: Hopfield, chosen: int) -> Panel:
    shown = np.arange(min(len(network.x), ON_THE_SHELF))
    xy, images = np.column_stack([shown, np.full(len(shown), 0.58)]), network.x[shown].reshape(-1, SIDE, SIDE)
    look: dict[str, Any] = {"palette": "gray", "low": -1.1, "high": 1.1, "smooth": False}
    marks: list[AnyMark] = [
        Tiles(xy, images, (0.84, 0.76), role="before", tap="choose", **look),
        Tiles(xy[[chosen]], images[[chosen]], (0.84, 0.76), role="theory", width=4, **look),
        Text(xy - [0, 0.5], [str(place + 1) for place in shown], role="before"),
    ]
    hidden = len(network.x) - len(shown)
    note = "Click one to recall it." + f" {hidden} more random ones are stored." * bool(hidden)
    return Panel("shelf", "Memories", bare(-0.5, len(shown) - 0.5), bare(), marks, place="below", note=note, height=0.9)


def overlaps(network: Hopfield, chosen: int) -> Panel:
    places = np.arange(len(network.x)) + 1
    marks: list[AnyMark] = [
        bars(places, network.overlaps, role="class1", legend="now"),
        bars(
            places,
            network.x @ network.x[chosen] / len(network.cue),
            role="theory",
            fill=0,
            width=2,
            legend="if recalled",
        ),
        Rule("y", 0, role="before", dashed=False, width=1),
    ]
    x = Axis("memory", 0.4, len(places) + 0.6, whole=True)
    return Panel("overlaps", "Overlap with each memory", x, Axis("overlap", -1.05, 1.05), marks)


def energy(view: View, network: Hopfield, chosen: int) -> Panel:
    curve, floor = view.curve("energy"), network.energy_of(network.x[chosen])
    top, bottom = max(curve[:, 1].max(), floor, 0), min(curve[:, 1].min(), floor, -1)
    marks: list[AnyMark] = [
        Rule("y", floor, role="theory", label=f"memory {chosen + 1}"),
        Lines(curve, role="update", width=3),
        Points(curve[-1:], role="update", shape="dot", size=5),
    ]
    x = Axis("neurons asked", 0, max(300, round_up(view.step) * (view.step > 300)), whole=True)
    return Panel("energy", "Energy never rises", x, Axis("E", 20 * np.floor(1.08 * bottom / 20), top + 5), marks)


def recall_card(network: Hopfield) -> Card:
    state, size = network.state, len(network.cue)
    store = r"w_{ij} = \tfrac1N \textstyle\sum_\mu \xi_i^\mu \xi_j^\mu"
    formulas = [store if network.params.rule == "hebb" else r"\mathbf W = \Xi^+ \Xi"]
    rule = r"h_i = \textstyle\sum_j w_{ij} s_j"
    if state.neuron < 0:
        sentence = "The memories are in the weights. Each neuron in turn will take the sign of its input."
        return Card(sentence, [*formulas, rule, r"s_i \leftarrow \operatorname{sgn} h_i"])
    field, sign = state.fields[state.neuron] / size, f"{state.neurons[state.neuron]:+.0f}"
    formulas += [
        f"{rule} = {tex(field)}",
        r"s_i \leftarrow \operatorname{sgn} h_i = " + tint("update", sign) if field else f"s_i = {sign}",
        r"\Delta E = " + (r"-2|h_i| = " + tint("update", tex(-2 * abs(field))) if state.flipped else "0"),
    ]
    if not field:
        return Card("The framed neuron's input is zero, so it stays.", formulas)
    if state.flipped:
        return Card("The framed neuron disagreed with its input, so it flips.", formulas)
    return Card("The framed neuron agrees with its input, so it stays.", formulas)


def _crosstalk(learner: Capacity, x: Axis) -> Panel:
    loads = np.arange(1, len(learner.x) + 1) / learner.x.shape[1]
    measured = np.column_stack([loads, 100 * learner.state.unstable])[: learner.stored]
    marks: list[AnyMark] = [
        Points(measured, role="class1", size=2.5, legend="measured"),
        graph(loads, 100 * predicted_unstable(loads), role="theory", width=3, legend="Q(1/√α)"),
    ]
    return Panel("crosstalk", "Neurons that flip first", x, Axis("percent", -0.1, 4), marks)


def capacity_picture(learner: Capacity) -> Picture:
    state, stored, (count, size) = learner.state, learner.stored, learner.x.shape
    loads, (predicted_loads, predicted) = np.arange(1, stored + 1) / size, predicted_recall()
    critical, load = float(predicted_loads[-1]), stored / size
    theory = graph(
        [*predicted_loads, critical, count / size], [*predicted, 0, 0], role="theory", width=3, legend="theory"
    )
    marks: list[AnyMark] = [
        theory,
        Points(np.column_stack([loads, state.newest[:stored]]), role="class1", size=3, legend="newest memory"),
        graph(loads, state.first[:stored], role="update", legend="the picture"),
    ]
    x, y = Axis("memories a neuron, α", 0, count / size), Axis("overlap at rest", -0.03, 1.05)
    wrong = int((state.neurons != learner.x[0]).sum())
    note = "A finite network holds on a little longer, and keeps a trace."
    panels = [
        board("first", "What is left of the picture", state.neurons),
        Panel("capacity", "Recall against load", x, y, marks, place="stage", width=1.25, note=note),
        _crosstalk(learner, x),
    ]
    card = Card(
        "Every other memory adds crosstalk to each neuron's input. Once a few flip, more follow.",
        [
            r"h_i = \xi_i + \text{crosstalk}",
            rf"\alpha = {stored} / {size} = " + tint("update", tex(load, 3)),
            rf"\text{{crosstalk}} \approx \pm\sqrt\alpha = \pm {tex(load**0.5)}",
        ],
    )
    readouts = [
        Readout("Memories", str(stored)),
        Readout("Limit", figure(critical * size), "theory"),
        Readout("Wrong pixels", str(wrong), "alert" if wrong else "ink"),
    ]
    return Picture(panels, card, readouts)
