"""The decision field above, and below it the network, with each unit's own field as a thumbnail."""

from functools import cached_property

import numpy as np

from chalknet.arrays import Floats, Ints
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.labs.multilayer.mlp.gradient_check import gradient_panel
from chalknet.labs.multilayer.mlp.settings import FeatureTrainer, Settings
from chalknet.labs.multilayer.mlp.setups import EXPERIMENTS, PRESETS
from chalknet.labs.multilayer.mlp.trace import Trace, rule_of
from chalknet.labs.multilayer.mlp.warp import Warp
from chalknet.labs.multilayer.network_lab import NetworkLab
from chalknet.labs.view import View
from chalknet.learners.early_stopping import validating
from chalknet.picture import AnyMark, Card, Panel, Picture, Points, Readout, Role, Rule, Text, figure
from chalknet.picture.network import Diagram, diagram_of

LARGEST_BY_HAND = 100.0
_NETWORK_HEIGHT = 1.6
_LONGEST_NAME = 12
_VALIDATION: Role = "class3"


def _thickest(w: Floats) -> float:
    """Grows with the weights, so that a long run does not end as a wall of equally thick edges."""
    return max(2.0, min(2.5 * float(w @ w / len(w)) ** 0.5, 0.7 * float(np.abs(w).max())))


class MlpLab(NetworkLab[Settings, FeatureTrainer]):
    id = "mlp"
    title = "Multilayer perceptron"
    summary = (
        "Layers of neurons learn together by sending each error back. Each unit draws one soft line, and later "
        "layers combine those into any shape."
    )
    position = 1
    Settings = Settings
    unit = "batch"
    speed = 250.0
    steps = 200_000
    score = "train_error"
    animated = True
    presets = PRESETS
    experiments = EXPERIMENTS
    variants = (
        {"optimizer": "conjugate", "early_stopping": True},
        {"batch_size": 64, "prune": 0.5, "retraining": 3, "input_noise": 0.1, "momentum": 0.5},
    )

    def build(self) -> FeatureTrainer:
        samples = self.samples
        aside = validating(self.data.ids[~samples.held_out]) if self.settings.early_stopping else None
        return FeatureTrainer(
            self.settings,
            samples.x,
            samples.d,
            self.seed,
            classify=self.classifies,
            validation=aside,
            patience=self.settings.patience,
        )

    @property
    def model(self) -> FeatureTrainer:
        return self.learner

    def events(self) -> int:
        return self.learner.state.seen // max(len(self.learner.x), 1)

    def steps_to_event(self) -> int:
        count = max(len(self.learner.x), 1)
        return -(-(count - self.learner.state.seen % count) // self.learner.batch_size)

    def pace(self) -> float:
        """An iteration of a batch optimizer does as much as hundreds of samples."""
        return 1.0 if self.settings.optimizer in ("gradient", "adam") else 0.04

    def measure(self) -> dict[str, float]:
        learner, w = self.learner, self.learner.state.weights
        return {
            **self.scored("train", w, learner.x, learner.d),
            **self.scored("test", w, self.samples.test_x, self.samples.test_d),
            **self.scored("validation", w, learner.validation_x, learner.validation_d),
        }

    def handle(self, edit: Handle) -> None:
        state, starts = self.learner.state, np.cumsum([0, *self._diagram.shown])
        if edit.name == "weight" and edit.key < len(state.weights):
            if state.kept[edit.key]:
                state.weights[edit.key] = np.clip(edit.x, -LARGEST_BY_HAND, LARGEST_BY_HAND)
        elif edit.name == "unit" and edit.key < starts[-1]:
            layer = int(np.searchsorted(starts, edit.key, side="right")) - 1
            if layer == len(starts) - 2:
                raise InputError("An output unit cannot be knocked out.")
            self.learner.knock_out(layer, edit.key - starts[layer])
        else:
            raise InputError("There is no such weight or unit.")
        state.sample = -1

    def draw(self, view: View) -> Picture:
        learner, settings = self.learner, self.settings
        trace = Trace(learner, self._diagram, view.phase)
        w = trace.weights
        if learner.needs():
            panels = [self.stage.panel(self.stage.points()), self._network(view, trace, w)]
            return Picture(panels, Card(self.status.message, [rule_of(settings.optimizer)]))
        panels = [self._stage_panel(view, trace)]
        if settings.show_warp and settings.hidden:
            panels.append(self._warp.panel(w, min(settings.warped_layer, len(settings.hidden)), view.detail))
        panels.append(self._network(view, trace, w))
        if settings.show_deltas:
            panels.append(self._sensitivity(trace, w))
        panels.append(self._curves(view))
        if settings.show_gradient:
            panels.append(gradient_panel(learner.network, learner.state.weights, learner.features, learner.targets))
        return Picture(panels, trace.card(), self._readouts(view))

    def draw_stage(self, view: View) -> Panel:
        if self.learner.needs():
            return super().draw_stage(view)
        return self._stage_panel(view, Trace(self.learner, self._diagram, view.phase))

    def _stage_panel(self, view: View, trace: Trace) -> Panel:
        return self.stage.panel([*self.fit_and_points(view, trace.weights), *self._rings(trace)], width=1.2)

    @cached_property
    def _diagram(self) -> Diagram:
        sizes = self.learner.network.sizes
        return diagram_of(sizes, max(8, sizes[-1]))

    @cached_property
    def _warp(self) -> Warp:
        return Warp(self.stage, self.learner)

    @cached_property
    def _training_rows(self) -> Ints:
        return np.flatnonzero(~self.learner.validation)

    @cached_property
    def _validation_rings(self) -> list[AnyMark]:
        places = self.stage.place(np.flatnonzero(self.learner.validation)[:500])
        return [Points(places, shape="ring", size=9, role=_VALIDATION, legend="validation")] if len(places) else []

    def _rings(self, trace: Trace) -> list[AnyMark]:
        if not trace.has_sample:
            return self._validation_rings
        place = self.stage.place(self._training_rows[self.learner.state.sample])
        return [*self._validation_rings, Points(place, shape="ring", size=12, role="update")]

    @property
    def _gap(self) -> float:
        """From the middle of a tile to the words beside it."""
        return self._diagram.half_tile * (1.3 if self.settings.show_deltas else 1.05)

    def _network(self, view: View, trace: Trace, w: Floats) -> Panel:
        diagram, state = self._diagram, self.learner.state
        numbered = trace.has_sample and (trace.playing or self.settings.show_deltas)
        marks: list[AnyMark] = [
            diagram.edges(w, state.kept, drag="weight", full=_thickest(w), opacity=0.45 if numbered else 0.85),
            diagram.biases(w, drag="weight", full=_thickest(w)),
        ]
        if numbered:
            marks += [*trace.busiest_edge(), *trace.forward_pulses()]
            marks += [] if self.settings.show_deltas else trace.backward_pulses(diagram)
        marks += [self.thumbnails(view, diagram, w, tap="unit"), self._input_names]
        if state.silenced.any():
            layers = [layer[:-1, 0] for layer in self.learner.network.layers(state.silenced)]
            out = diagram.visible([*layers, np.zeros(diagram.sizes[-1], bool)])
            marks.append(Points(diagram.places[out], shape="cross", size=11, role="alert"))
        if numbered:
            marks += self._numbers(trace)
        letters = max(map(len, self._names))
        if self.settings.show_deltas:
            return diagram.panel(marks, "Signals y go forward", letters=2 * letters, height=_NETWORK_HEIGHT)
        note = "Drag an edge, or the bias under a unit, up or down. Click a unit to knock it out."
        return diagram.panel(marks, letters=letters, height=_NETWORK_HEIGHT, note=note)

    def _numbers(self, trace: Trace) -> list[AnyMark]:
        if self.settings.show_deltas:
            return [trace.signal_numbers(self._gap)]
        # Between the columns of a deep network there is room for one number, so δ takes the place of y.
        crowded = len(self._diagram.sizes) > 4
        deltas = trace.delta_numbers(self._diagram, self._gap if crowded else -self._gap)
        return [trace.signal_numbers(self._gap, until_blamed=crowded), deltas]

    @cached_property
    def _names(self) -> list[str]:
        names = self.learner.feature_names(self.data.features)[: self._diagram.shown[0]]
        return [name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…" for name in names]

    @property
    def _input_names(self) -> Text:
        return Text(self._diagram.columns[0] - [self._gap, 0], self._names, align="right", size=12)

    def _sensitivity(self, trace: Trace, w: Floats) -> Panel:
        diagram = diagram_of(self._diagram.sizes, self._diagram.most, mirrored=True)
        marks: list[AnyMark] = [diagram.edges(w, self.learner.state.kept, full=_thickest(w), opacity=0.45)]
        if trace.has_sample:
            shades = trace.blamed * trace.deltas / (np.abs(trace.deltas).max() or 1)
            marks += [*diagram.units(np.cbrt(shades)), *trace.backward_pulses(diagram)]
            marks.append(trace.delta_numbers(diagram, self._gap))
        else:
            marks += diagram.units()
        return diagram.panel(marks, "Deltas δ come back", id="sensitivity", height=_NETWORK_HEIGHT)

    @cached_property
    def _guessing(self) -> list[AnyMark]:
        """The least loss that can be had without looking at the inputs."""
        targets, network = self.learner.targets, self.learner.network
        if network.loss == "squared":
            loss = 0.5 * targets.var(axis=0).sum()
        else:
            shares = np.bincount(self.learner.codes) / len(targets)
            loss = -shares @ np.log(shares)
        return [Rule("y", float(loss), role="theory", width=1.5, legend="guessing")] if loss > 0 else []

    def _curves(self, view: View) -> Panel:
        watch = self.learner.state.watch
        best = [] if watch.error is None else [Rule("x", watch.step, role=_VALIDATION, label="best")]
        series: dict[str, tuple[str, Role]] = {
            "train_loss": ("training", "ink"),
            "test_loss": ("test", "class1"),
            "validation_loss": ("validation", _VALIDATION),
        }
        return view.curves(
            "Learning curves", self.loss_name, series, unit="batches", log=True, marks=(*self._guessing, *best)
        )

    def _readouts(self, view: View) -> list[Readout]:
        metrics, learner = view.metrics, self.learner
        readouts = [
            Readout("Passes", figure(self.events())),
            self.error_readout("Training", metrics["train_error"]),
        ]
        if "test_error" in metrics:
            readouts.append(self.error_readout("Test", metrics["test_error"], "class1"))
        if self.settings.prune:
            readouts.append(Readout("Cut", f"{learner.state.cut.sum():,} of {(~learner.network.is_bias).sum():,}"))
        return readouts
