"""The panel that holds the data, and the way between it and a learner's space of any dimension."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalknet.arrays import Floats, Ints
from chalknet.data.dataset import Dataset
from chalknet.data.plane import Plane
from chalknet.data.samples import Samples
from chalknet.labs.edits import AddPoints, DataEdit, MovePoint
from chalknet.labs.view import View, Window
from chalknet.picture import AnyMark, Axis, Boundary, Field, Lines, Panel, Points, graph

MOST_DRAWN = 2_000
DATA_HANDLE = "data"

Model = Callable[[Floats], NDArray[Any]]
"""From rows of inputs to outputs, both in the learner's units."""


class Stage:
    def __init__(self, samples: Samples, plane: Plane) -> None:
        self.samples = samples
        self.data = samples.data
        self.plane = plane

    def project(self, x: ArrayLike) -> Floats:
        """From the learner's inputs to the stage."""
        return self.plane.project(self.samples.inputs.to_user(x))

    def lift(self, xy: ArrayLike) -> Floats:
        """From the stage to the learner's inputs."""
        return self.samples.inputs.to_learner(self.plane.lift(xy))

    def place(self, samples: ArrayLike | slice) -> Floats:
        """Where these training samples are drawn, a row each."""
        rows = samples if isinstance(samples, slice) else np.atleast_1d(np.asarray(samples, dtype=np.int64))
        xy = self.project(self.samples.x[rows])
        if self.plane.plots_target:
            xy[:, 1] = self.samples.target.to_user(self.samples.d[rows])
        return xy

    def window(self, view: View) -> Window:
        """What is on screen, or a little more than the data's range if nobody has said."""
        if view.window:
            return view.window
        (left, right), (bottom, top) = self.plane.x_range, self.plane.y_range
        across, up = 0.2 * (right - left), 0.2 * (top - bottom)
        return left - across, right + across, bottom - up, top + up

    def grid(self, window: Window, cells: int) -> Floats:
        """The learner's inputs at the centers of cells × cells tiles of `window`, bottom row first."""
        left, right, bottom, top = window
        centers = (np.arange(cells) + 0.5) / cells
        corner, along, above = self.lift([[left, bottom], [right, bottom], [left, top]])
        rows = corner + centers[:, None, None] * (above - corner)
        return (rows + centers[:, None] * (along - corner)).reshape(cells * cells, -1)

    def field(self, view: View, scores: Model, *, cells: int = 96, **style: Any) -> Field:
        """One column of scores as a signed field, or several as classes; the boundary is the contour at 0."""
        window, cells = self.window(view), max(16, round(cells * view.detail))
        values = scores(self.grid(window, cells)).reshape(cells, cells, -1)
        style.setdefault("levels", (0.0,))
        if values.shape[2] == 1:
            return Field(values[..., 0], window, **style)
        return Field(np.moveaxis(values, 2, 0), window, palette="classes", **style)

    def fit(self, view: View, predict: Model, **style: Any) -> Lines | Field:
        """A regression's prediction: a curve over one input, or a field colored like the points over more."""
        target = self.samples.target
        if not self.plane.plots_target:
            return self.field(view, lambda x: self._shade(target.to_user(predict(x).ravel())), levels=())
        left, right, _, _ = self.window(view)
        across = np.linspace(left, right, 240)
        values = predict(self.samples.inputs.to_learner(across[:, None])).ravel()
        return graph(across, target.to_user(values), **{"width": 3, **style})

    def boundary(self, weights: Floats, bias: float, **style: Any) -> Boundary:
        """Where wᵀx + b = 0, for weights in the learner's units."""
        scaled, offset = self.samples.inputs.linear_to_user(weights, bias)
        a, b = self.plane.backward @ scaled
        return Boundary(float(a), float(b), float(offset + self.plane.origin @ scaled), **style)

    def points(self, **style: Any) -> list[AnyMark]:
        """The data, open to the point tools. Held-out points are hollow."""
        return self._points(**style) if style else self._plain_points

    def panel(self, marks: Sequence[AnyMark], *, title: str = "", note: str = "", **layout: Any) -> Panel:
        plane, shown = self.plane, len(self._drawn)
        sampled = f"Drawing {shown:,} of {len(self.data):,} points." if shown < len(self.data) else ""
        return Panel(
            "stage",
            title,
            Axis(plane.names[0], *plane.x_range),
            Axis(plane.names[1], *plane.y_range, ticks=None if plane.names[1] else ()),
            marks,
            editable=True,
            note=" ".join(filter(None, [note, plane.note, sampled, self.samples.note, self.data.note])),
            **{"place": "stage", "equal": plane.same_units, **layout},
        )

    def edited(self, edit: DataEdit) -> Dataset:
        data, plane = self.data, self.plane
        if isinstance(edit, AddPoints):
            xy = np.array(edit.xy)
            return data.adding(plane.lift(xy), self._targets(xy, edit.label))
        if isinstance(edit, MovePoint):
            row = data.row_of(edit.id)
            # Only the part that lies in the plane moves.
            x = plane.lift(edit.xy) + (data.x[row] - plane.lift(plane.project(data.x[row])))
            return data.moving(row, x, edit.xy[1] if plane.plots_target else data.d[row])
        return data.erasing(edit.ids)

    def _targets(self, xy: Floats, label: int) -> Floats:
        if self.plane.plots_target:
            return xy[:, 1]
        if self.data.task == "values":
            spread = self.data.spread
            return np.full(len(xy), spread.mean[-1] + spread.deviation[-1] * (1 if label else -1))
        return np.full(len(xy), float(label if self.data.task == "classes" else 0))

    def _shade(self, d: Floats) -> Floats:
        spread = self.data.spread
        return (d - spread.mean[-1]) / (1.5 * spread.deviation[-1])

    @cached_property
    def _drawn(self) -> Ints:
        """Rows to draw: an even sample that holds still under edits, and the newest points added by hand."""
        data = self.data
        loaded = int(np.searchsorted(data.ids, data.loaded))
        lottery = data.ids[:loaded] * 0.6180339887498949 % 1
        sample = np.flatnonzero(lottery * data.loaded < MOST_DRAWN)
        return np.append(sample, np.arange(loaded, len(data))[-2 * MOST_DRAWN :])

    @cached_property
    def _plain_points(self) -> list[AnyMark]:
        return self._points()

    def _points(self, **style: Any) -> list[AnyMark]:
        data, held = self.data, self.samples.held_out[self._drawn]
        style.setdefault("size", float(np.clip(26 / max(len(self._drawn), 1) ** 0.33, 2.2, 7.5)))
        marks: list[AnyMark] = []
        for rows, hollow in ((self._drawn[held], True), (self._drawn[~held], False)):
            if hollow and not len(rows):
                continue
            xy, colors = self.plane.project(data.x[rows]), dict[str, Any]()
            if self.plane.plots_target:
                xy[:, 1] = data.d[rows]
            elif data.task == "values":
                colors["values"] = self._shade(data.d[rows])
            elif data.task == "classes":
                colors["classes"] = data.d[rows]
            legend = "held out" if hollow else ""
            look = {"role": "class1", "legend": legend, **colors, **style}
            marks.append(Points(xy, hollow=hollow, drag=DATA_HANDLE, keys=data.ids[rows], **look))
        return marks
