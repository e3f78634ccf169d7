"""The hidden space, in which the output unit draws a straight line."""

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.rbf import RbfClassifier
from chalknet.picture import AnyMark, Axis, Boundary, Panel, Points, Role, class_role, round_up

_MOST_POINTS = 600


def hidden_space(learner: RbfClassifier, labels: tuple[str, ...]) -> Panel:
    """Two units are the axes themselves. More are summed by the sign of their weights, which keeps the line exact."""
    state, classes = learner.state, learner.classes.astype(int)
    weights, bias = state.weights[0, : state.used], float(learner.bias[0])
    rows = slice(None, None, len(learner.x) // _MOST_POINTS + 1)
    many = len(classes) > 2
    positive, negative = (labels[classes[0]], "the rest") if many else (labels[classes[1]], labels[classes[0]])
    projection: Floats
    if state.used == 2:
        projection, normal, names, title = np.eye(2), weights, ("φ₁", "φ₂"), "Hidden space"
    else:
        projection, normal = np.maximum(np.column_stack([-weights, weights]), 0), np.array([-1.0, 1.0])
        names, title = (f"Σ |w| φ for {negative}", f"Σ |w| φ for {positive}"), "Hidden space, folded flat"
    xy = learner.hidden(learner.x[rows]) @ projection
    top = 1.0 if state.used == 2 else round_up(max(xy.max(), 1))
    sides: tuple[Role, Role] = (
        ("faint", class_role(classes[0])) if many else (class_role(classes[0]), class_role(classes[1]))
    )
    marks: list[AnyMark] = [
        Boundary(float(normal[0]), float(normal[1]), bias, sides=sides),
        Points(xy, classes=learner.d[rows], size=5.0 if len(xy) < 100 else 3.5),
    ]
    if state.sample >= 0:
        marks.append(
            Points(learner.hidden(learner.x[[state.sample]]) @ projection, shape="ring", size=13, role="update")
        )
    x, y = (Axis(name, -0.06 * top, 1.06 * top) for name in names)
    return Panel("hidden", title, x, y, marks, height=1.7)
