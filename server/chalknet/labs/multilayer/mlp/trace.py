"""The last step told again: signals forward, deltas back, then the update. In slow motion these come in turn."""

from functools import cached_property
from typing import Any

import numpy as np

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners.trainer import RULES, Trainer
from chalknet.picture import AnyMark, Card, Points, Role, Text, figure, tex, tint
from chalknet.picture.arithmetic import difference, significant
from chalknet.picture.network import Diagram

_LARGEST_SHOWN = 1e18
_STEPS = {
    "adam": r"\mu\, \bar g \big/ \sqrt{\overline{g^2}}",
    "variable": r"\mu_k\, \mathbf g",
    "conjugate": r"\alpha\,(\mathbf g - \beta\, \mathbf p)",
    "newton": r"(\mathbf H + \lambda \mathbf I)^{-1} \mathbf g",
    "levenberg": r"(\mathbf J^\top \mathbf J + \lambda \mathbf I)^{-1} \mathbf g",
}


def rule_of(optimizer: str, *, batched: bool = False, momentum: float = 0.0) -> str:
    if optimizer != "gradient":
        return r"\mathbf w \leftarrow \mathbf w - " + tint("update", _STEPS[optimizer])
    step = r"\mu\, \overline{y_i \delta_j}" if batched else r"\mu\, y_i\, \delta_j"
    return r"w_{ij} \leftarrow w_{ij} + " + tint("update", step + r" + \beta\, \Delta w_{ij}" * bool(momentum))


class Trace:
    """A step of a network of L layers takes 2L + 1 beats: L forward, L back and one to update."""

    def __init__(self, learner: Trainer, diagram: Diagram, phase: float) -> None:
        self.learner, self.state, self.diagram = learner, learner.state, diagram
        self.depth = len(diagram.sizes) - 1
        self.has_sample = self.state.sample >= 0
        self.playing = self.has_sample and phase < 1
        self.beat = phase * (2 * self.depth + 1) if self.playing else np.inf

    @property
    def weights(self) -> Floats:
        """As they stand at this beat."""
        done = min(max(self.beat - 2 * self.depth, 0), 1)
        return self.state.weights if done == 1 else self.state.before + done * (self.state.weights - self.state.before)

    @cached_property
    def signals(self) -> Floats:
        layers = self.learner.network.signals(self.state.before, self.state.shown[None])
        return self.diagram.visible(layers)[0].clip(-_LARGEST_SHOWN, _LARGEST_SHOWN)

    @cached_property
    def deltas(self) -> Floats:
        """0 for the inputs, which have none."""
        inputs, targets = self.state.shown[None], self.learner.targets[self.state.sample]
        layers = self.learner.network.deltas(self.state.before, inputs, targets)
        return self.diagram.visible([0 * inputs, *layers])[0].clip(-_LARGEST_SHOWN, _LARGEST_SHOWN)

    @cached_property
    def _layers(self) -> Floats:
        return np.repeat(np.arange(self.depth + 1.0), self.diagram.shown)

    @cached_property
    def _busiest(self) -> tuple[int, int, int]:
        """Of the edges drawn, the weight that moved most and the units at its ends."""
        links = self.diagram.links
        weight, _, source, target = links[np.abs(self.state.weights - self.state.before)[links[:, 0]].argmax()]
        return weight, source, target

    def busiest_edge(self) -> list[AnyMark]:
        if self.beat < 2 * self.depth:
            return []
        chosen = np.arange(len(self.state.weights)) == self._busiest[0]
        return [self.diagram.edges(2.0 * chosen, chosen, role="update", width=3)]

    def forward_pulses(self) -> list[AnyMark]:
        if self.beat >= self.depth:
            return []
        weights, _, sources, targets = self.diagram.links[self.diagram.links[:, 1] == int(self.beat) + 1].T
        carried = self.state.before[weights] * self.signals[sources]
        return [self._pulses(self.diagram, sources, targets, carried, values=np.sign(carried))]

    def backward_pulses(self, diagram: Diagram) -> list[AnyMark]:
        if not self.depth + 1 <= self.beat < 2 * self.depth:
            return []
        weights, _, targets, sources = diagram.links[diagram.links[:, 1] == 2 * self.depth + 1 - int(self.beat)].T
        carried = self.state.before[weights] * self.deltas[sources]
        return [self._pulses(diagram, sources, targets, carried, role="update")]

    def _pulses(self, diagram: Diagram, sources: Ints, targets: Ints, carried: Floats, **style: Any) -> Points:
        starts, ends = diagram.places[sources], diagram.places[targets]
        sizes = 1 + 5 * np.sqrt(np.abs(carried) / (np.abs(carried).max() or 1))
        return Points(starts + self.beat % 1 * (ends - starts), sizes=sizes, shape="dot", **style)

    def signal_numbers(self, offset: float, *, until_blamed: bool = False) -> AnyMark:
        ready = (self._layers <= self.beat) & ~(self.blamed & until_blamed)
        return _numbers(self.diagram, self.signals, ready, offset, "ink", 2)

    @property
    def blamed(self) -> Flags:
        """Which units have their δ by this beat."""
        arrivals = np.where(self._layers == self.depth, self.depth, 2 * self.depth + 1 - self._layers)
        return (self._layers > 0) & (arrivals <= self.beat)

    def delta_numbers(self, diagram: Diagram, offset: float) -> AnyMark:
        return _numbers(diagram, self.deltas, self.blamed, offset, "update", 3)

    def card(self) -> Card:
        params, state, batch = self.learner.params, self.state, self.learner.batch_size
        rule = rule_of(params.optimizer, batched=batch > 1, momentum=params.momentum)
        if params.optimizer in RULES:
            return self._batch_card(rule)
        back = r"\delta_i = \varphi'_i \textstyle\sum_j w_{ij}\, \delta_j"
        if not self.has_sample:
            forth = r"y_j = \varphi\big(b_j + \textstyle\sum_i w_{ij}\, y_i\big)"
            return Card("Signals go forward, errors come back, and every weight moves a little.", [forth, back, rule])
        weight, source, target = self._busiest
        old, new = state.before[weight], state.weights[weight]
        alone = batch == 1 and params.optimizer == "gradient" and not (params.momentum or params.decay or params.l1)
        change = significant(new - old, 2)
        if alone:
            y, delta = (
                significant(self.signals[source], 3),
                significant(self.deltas[target], 2),
            )
            moved = tint("update", rf"{params.step_size:.3g}({y})({delta}) = {change}")
        else:
            moved = tint("update", rf"\Delta w = {change}")
        return Card(self._sentence(batch, old, new), [self._output_delta(), back, rule, moved])

    def _output_delta(self) -> str:
        first = len(self.signals) - self.diagram.shown[-1]
        worst = int(np.abs(self.deltas[first:]).argmax())
        d, y = self.learner.targets[self.state.sample, worst], self.signals[first + worst]
        if self.learner.network.output == "tanh":
            return rf"\delta = (d - y)(1 - y^2) = {tint('update', tex(self.deltas[first + worst]))}"
        return rf"\delta = d - y = {difference(d, y, 3 if d == round(d) else 2)}"

    def _sentence(self, batch: int, old: float, new: float) -> str:
        point = "the ringed point" if batch == 1 else f"the last of {batch:,} points"
        if self.beat < self.depth:
            return f"Forward: each unit sums its inputs for {point}, and squashes the sum."
        if self.beat < 2 * self.depth:
            return "Backward: each unit's δ is its share of the blame for the output's error."
        cause = "The ringed point moves" if batch == 1 else f"{batch:,} points move"
        digits = next((count for count in range(3, 9) if abs(new - old) > abs(old) * 10.0 ** (2 - count)), 9)
        return f"{cause} every weight; this one from {figure(old, digits)} to {figure(new, digits)}:"

    def _batch_card(self, rule: str) -> Card:
        search, optimizer = self.state.search, self.learner.params.optimizer
        if optimizer == "variable":
            chosen = rf"\mu_k = {tex(search.rate, 3)}"
        elif optimizer == "conjugate":
            chosen = rf"\alpha = {tex(search.rate)}, \quad \beta = {tex(search.conjugacy)}"
        else:
            chosen = rf"\lambda = {tex(search.damping, 3)}"
        length = np.linalg.norm(self.state.weights - self.state.before)
        moved = rf"\lVert \Delta \mathbf w \rVert = {tint('update', tex(float(length), 3))}"
        return Card("Every point adds to the gradient g, and the rule chooses its own step.", [rule, chosen, moved])


def _numbers(diagram: Diagram, values: Floats, ready: Flags, offset: float, role: Role, decimals: int) -> Text:
    shown = values[ready].round(decimals) + 0.0
    texts = [(f"{value:.{decimals}f}" if abs(value) < 100 else f"{value:.0e}").replace("-", "−") for value in shown]
    places = diagram.places[ready] + [offset, 0]
    return Text(places, texts, size=11.5, align="left" if offset > 0 else "right", bold=True, role=role)
