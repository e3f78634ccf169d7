"""What the labs of one linear unit share: its fit over the points, and its numbers in the user's units."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.labs.lab import Lab, P
from chalknet.labs.linear.weight_plane import WeightPlane
from chalknet.labs.view import View
from chalknet.learners.lms import with_bias
from chalknet.learners.lms_swarm import Swarm
from chalknet.learners.steepest_descent import SteepestDescent
from chalknet.picture import AnyMark, Axis, Lines, decades, graph

L = TypeVar("L", bound=SteepestDescent | Swarm)


class LinearFit(Lab[P, L]):
    tasks = ("values",)
    most_features = 256
    score = "mse"

    @property
    def weights(self) -> Floats:
        """Those that predict, with the bias last."""
        return self.learner.state.weights.ravel()[: len(self.learner.surface.modes)]

    @property
    def has_bias(self) -> bool:
        return bool(getattr(self.settings, "bias"))  # noqa: B009  (the two labs' settings share no base)

    def centers(self) -> bool:
        return self.has_bias

    @cached_property
    def plane(self) -> WeightPlane:
        return WeightPlane(self.learner.surface, self.samples)

    @property
    def squared_unit(self) -> float:
        """Turns a squared error into the user's units."""
        return float(self.samples.target.size[0] ** 2)

    def errors(self, shift: Floats | float = 0.0) -> dict[str, float]:
        """E[e²] on the training and the held-out points, whose optimum has moved by `shift`."""
        surface, samples, weights = self.learner.surface, self.samples, self.weights - shift
        metrics = {"mse": 2 * (surface.least_error + surface.excess(weights)) * self.squared_unit}
        if len(samples.test_x):
            misses = samples.test_d - with_bias(samples.test_x, self.has_bias) @ weights
            metrics["test_mse"] = float(np.mean(misses**2)) * self.squared_unit
        return metrics

    def outputs(self, x: Floats) -> Floats:
        return self.learner.predict(x)

    def report(self) -> Mapping[str, ArrayLike]:
        target, features = self.samples.target, len(self.data.features)
        weights, bias = self.samples.inputs.linear_to_user(self.weights[:features], self.weights[features:].sum())
        return {"weights": weights * target.size, "bias": target.to_user([bias])[0]}

    def points(self, **style: Any) -> list[AnyMark]:
        """Smaller than usual, since they share the stage."""
        return self.stage.points(**style) if len(self.data) > 200 else self.stage.points(size=4.5, **style)

    def heights(self, x: Floats, weights: Floats) -> Floats:
        """The fit at the learner's inputs `x`, a row for each row of `weights`, in the user's units."""
        return np.clip(self.samples.target.to_user(weights @ with_bias(x, self.has_bias).T), -1e30, 1e30)

    def lines(self, view: View, weights: Floats, **style: Any) -> Lines:
        """Over one input, the straight line of each row of `weights`."""
        ends = np.array(self.stage.window(view)[:2])
        return graph(ends, self.heights(self.samples.inputs.to_learner(ends[:, None]), weights), **style)

    def shading(self, view: View) -> AnyMark:
        """Over more inputs, the prediction as a color. A plane needs few cells."""
        return self.stage.fit(replace(view, detail=view.detail / 3), self.learner.predict)


def learning_curves(view: View, least_shown: float) -> tuple[Floats, Floats, Axis]:
    """J − J* by step, as measured and as predicted, and an axis that reaches down to `least_shown` at least."""
    measured, predicted = (np.minimum(view.curve(name), 1e30) for name in ("excess", "predicted_excess"))
    # A run that blows up keeps its start in view.
    most = 16 if measured[-1, 1] > 10 * measured[0, 1] else 8
    axis = decades("J − J*", np.append(measured[:, 1], min(least_shown, 1e30)), most=most)
    for curve in (measured, predicted):
        curve[:, 1] = np.maximum(curve[:, 1], axis.low / 100)
    return measured, predicted, axis
