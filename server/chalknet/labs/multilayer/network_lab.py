"""What the labs that train a feedforward network share: its fit, its errors and its units' thumbnails."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalknet.arrays import Floats
from chalknet.labs.lab import Lab
from chalknet.labs.view import View
from chalknet.learners.learner import Learner, winners
from chalknet.learners.mlp import NetworkLearner
from chalknet.learners.params import Params
from chalknet.picture import AnyMark, Readout, Role, Tiles, figure, percent
from chalknet.picture.network import Diagram

P = TypeVar("P", bound=Params)
L = TypeVar("L", bound=Learner[Any, Any])

LARGEST_DRAWN = 1e18
"""A diverged network's outputs are held within this, so that their squares still fit in a mark."""
_MOST_WORK_TO_MEASURE = 2e8


class NetworkLab(Lab[P, L]):
    tasks = ("classes", "values")
    saturates = True

    @property
    @abstractmethod
    def model(self) -> NetworkLearner[Any, Any]:
        """The network that answers for this lab."""

    @property
    def weights(self) -> Floats:
        """The weights that it answers with."""
        return self.model.state.weights

    @property
    def classifies(self) -> bool:
        return self.data.task == "classes"

    def outputs(self, x: Floats) -> NDArray[Any]:
        sums = self.sums(self.weights, x)
        return self.model.classes[winners(sums)] if self.classifies else sums[:, 0]

    def report(self) -> Mapping[str, ArrayLike]:
        """A matrix a layer, with a row for each unit. They take the user's inputs, and give the user's target."""
        layers = self.model.network.layers(self.weights)
        weights, biases = [layer[:-1].T for layer in layers], [layer[-1] for layer in layers]
        if self.model.features is self.model.x:
            weights[0], biases[0] = self.samples.inputs.linear_to_user(weights[0], biases[0])
        if not self.classifies:
            weights[-1], biases[-1] = weights[-1] * self.samples.target.size, self.samples.target.to_user(biases[-1])
        named = (("weights", weights), ("bias", biases))
        return {f"{name}_{layer + 1}": part for name, parts in named for layer, part in enumerate(parts)}

    def sums(self, w: Floats, x: Floats) -> Floats:
        sums = self.model.network.sums(w, self.model.expand(x))
        return np.clip(sums, -LARGEST_DRAWN, LARGEST_DRAWN, out=sums)

    def scored(self, name: str, w: Floats, x: Floats, d: NDArray[Any]) -> dict[str, float]:
        """The loss, and the share that is wrong or the mean squared error in the user's units."""
        model = self.model
        if not len(x) or (self.classifies and len(model.classes) < 2):
            return {}
        every = int(len(x) * (model.network.count + 200) / _MOST_WORK_TO_MEASURE) + 1
        sums, d = self.sums(w, x[::every]), d[::every]
        y = np.tanh(sums) if model.network.output == "tanh" else sums
        loss = float(model.network.errors_of(y, model.targets_of(d)).sum()) / len(d)
        if self.classifies:
            error = int(np.count_nonzero(model.classes[winners(sums)] != d)) / len(d)
        else:
            error = 2 * loss * float(self.samples.target.size[0]) ** 2
        return {f"{name}_error": error, f"{name}_loss": loss}

    def error_readout(self, whose: str, error: float, role: Role = "ink") -> Readout:
        if self.classifies:
            return Readout(f"{whose} error", percent(error), role)
        return Readout(f"{whose} MSE", figure(error), role)

    @property
    def loss_name(self) -> str:
        """For an axis. Unlike the errors, a loss is in the learner's units."""
        if self.model.network.loss == "entropy":
            return "cross-entropy"
        return "½ MSE, standardized" if self.samples.target.active else "½ MSE"

    def fit(self, view: View, w: Floats, **style: Any) -> AnyMark:
        """The decision field of these weights, or their curve."""
        view = replace(view, detail=view.detail * self._cells(96) / 96)
        if not self.classifies:
            return self.stage.fit(view, lambda x: self.sums(w, x), **style)
        classes = self.model.classes.astype(int).tolist()
        full = 4.0 if self.model.network.loss == "entropy" else 2.0
        return self.stage.field(view, lambda x: self.sums(w, x).clip(-1e3, 1e3), classes=classes, full=full, **style)

    def fit_and_points(self, view: View, w: Floats) -> list[AnyMark]:
        """A curve lies over the points, and a field under them."""
        fit, points = self.fit(view, w), self.stage.points()
        return [*points, fit] if self.stage.plane.plots_target else [fit, *points]

    def _cells(self, most: int) -> int:
        """Fewer for a network so large that its field would hold up the frame."""
        return min(most, int((0.5 * _MOST_WORK_TO_MEASURE / self.model.network.count) ** 0.5))

    def thumbnails(self, view: View, diagram: Diagram, w: Floats, **style: Any) -> Tiles:
        """Each unit's output over the stage; over a single input, its graph. A unit that feeds nothing is pale."""
        network, cells = self.model.network, max(10, self._cells(round(24 * view.detail)))
        if cells not in self._thumbnail_inputs:
            grid = self.stage.grid((*self.stage.plane.x_range, *self.stage.plane.y_range), cells)
            self._thumbnail_inputs[cells] = self.model.expand(grid)
        signals = network.signals(w, self._thumbnail_inputs[cells])
        if network.activation == "logistic":
            signals[1:-1] = [2 * signal - 1 for signal in signals[1:-1]]
        if network.loss == "entropy":
            signals[-1] = 2 * signals[-1] - 1
        fields = diagram.visible(signals).T.reshape(-1, cells, cells)
        if self.stage.plane.plots_target:
            heights = np.linspace(-1.1, 1.1, cells)[:, None]
            fields = fields / np.abs(fields).max(axis=(1, 2), keepdims=True, initial=1.0)
            fields = np.sign(heights) * np.clip((np.sign(heights) * fields - np.abs(heights)) * cells / 2 + 0.5, 0, 1)
        if not w.all():
            heard = [np.any(layer[:-1], axis=1) != 0 for layer in network.layers(w)] + [
                np.ones(network.sizes[-1], bool)
            ]
            fields = fields * np.where(diagram.visible(heard), 1.0, 0.15)[:, None, None]
        return diagram.tiles(fields.clip(-1.5, 1.5), **style)

    @cached_property
    def _thumbnail_inputs(self) -> dict[int, Floats]:
        return {}
