"""Panels that draw each node at its place on the lattice. They work for data of any dimension."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.data.dataset import Dataset
from chalknet.data.figures import COLOR_FEATURES
from chalknet.learners.lattice import Grid
from chalknet.picture import AnyMark, Cells, Lattice, Panel, Points, Text, Tiles, bare, class_role

MOST_PLANES = 16
_MOST_TILE_PIXELS = 120_000


def is_color(data: Dataset) -> bool:
    return data.features == COLOR_FEATURES


def image_side(data: Dataset) -> int:
    """The side of the square image that a row holds, or 0 if it does not look like one."""
    side = math.isqrt(len(data.features))
    return side if side >= 8 and side**2 == len(data.features) else 0


@dataclass
class Maps:
    grid: Grid
    data: Dataset
    winner: int | None
    """The node to light."""

    def __post_init__(self) -> None:
        grid = self.grid
        self.places = grid.places
        if grid.rows == 1 and grid.cols > 12:
            # A long line is folded back and forth to fit.
            length = math.ceil(math.sqrt(grid.cols))
            row, col = np.divmod(np.arange(grid.cols), length)
            self.places = np.column_stack([np.where(row % 2, length - 1 - col, col), row]).astype(np.float64)
        self.extent = self.places.max(axis=0)

    def neighborhood(self, h: Floats) -> Panel:
        grid, reach = self.grid, 90 / (self.extent.max() + 2)
        nodes = self.places.reshape(grid.rows, grid.cols, 2)
        lit = h > 0.02
        marks: list[AnyMark] = [
            Lattice(nodes, joined="hex" if grid.topology == "hex" else "square", role="before", width=0.6, size=0),
            Points(self.places[lit], sizes=min(reach, 10) * np.sqrt(h[lit]), shape="dot", role="update"),
        ]
        return self._panel("Neighborhood, on the lattice", marks, ringed=False)

    def u_matrix(self, gaps: Floats, over: Sequence[AnyMark] = ()) -> Panel:
        note = "Strong color: neighbors lie far apart, as on a border between clusters."
        return self._panel("U-matrix", [self._cells(gaps, low=0.0, opacity=0.75 if over else 1.0), *over], note)

    def hits(self, winners: Ints) -> Panel:
        counts = np.bincount(winners, minlength=self.grid.size)
        marks: list[AnyMark] = [self._cells(counts, low=0.0, opacity=0.75)]
        if self.extent.max() <= 16:
            marks.append(Text(self.places[counts > 0], [str(count) for count in counts[counts > 0]], size=11))
        return self._panel("Hits", marks, f"How many of {len(winners):,} points each node wins.")

    def labels(self, winners: Ints, classes: Ints) -> Panel:
        marks = [self._cells(np.zeros(self.grid.size), low=0.0, high=1.0), *self.majorities(winners, classes)]
        return self._panel("Labels", marks, "The class that each node wins most. The map never saw the labels.")

    def majorities(self, winners: Ints, classes: Ints) -> list[AnyMark]:
        kinds = len(self.data.labels)
        votes = np.bincount(winners * kinds + classes, minlength=self.grid.size * kinds).reshape(-1, kinds)
        leader = np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
        size = float(np.clip(95 / (self.extent.max() + 1), 1.5, 9))
        return [
            Points(self.places[won], classes=leader[won], size=size, role=class_role(kind), legend=label)
            for kind, label in enumerate(self.data.labels)
            if (won := leader == kind).any()
        ]

    def weights(self, weights: Floats) -> Panel:
        """As colors or as images if the data is such, else a plane a feature."""
        if is_color(self.data):
            return self._panel("Each node's color", [self._cells(weights, palette="rgb")])
        side = image_side(self.data)
        if not side:
            return self.planes(weights)
        stride = math.ceil(math.sqrt(weights.size / _MOST_TILE_PIXELS))
        row, col = np.divmod(np.arange(self.grid.size), self.grid.cols)
        shown = (row % stride == 0) & (col % stride == 0)
        images = weights[shown].reshape(-1, side, side)[:, ::-1]
        low, high = float(self.data.spread.low[:-1].min()), float(self.data.spread.high[:-1].max())
        room = (stride, stride * (0.86 if self.grid.topology == "hex" else 1.0))
        tiles = Tiles(self.places[shown], images, room, palette="gray", low=low, high=high, width=0)
        return self._panel("Each node's image", [tiles], f"One node in {stride} each way." if stride > 1 else "")

    def planes(self, weights: Floats, *, one_row: bool = False) -> Panel:
        width, spread = weights.shape[1], self.data.spread
        shown = np.sort(np.argsort(-spread.deviation[:-1], kind="stable")[:MOST_PLANES])
        across = len(shown) if one_row else math.ceil(math.sqrt(len(shown)))
        side = self.extent.max() + 1
        pitch = np.array([1.2 * side, self.extent[1] + 1 + 0.3 * side])
        row, col = np.divmod(np.arange(len(shown)), across)
        corners = np.column_stack([col, row[-1] - row]) * pitch
        marks: list[AnyMark] = [
            self._cells(weights[:, feature], corner, low=float(spread.low[feature]), high=float(spread.high[feature]))
            for feature, corner in zip(shown, corners, strict=True)
        ]
        names = [self.data.features[feature][:16] for feature in shown]
        marks.append(Text(corners + self.extent * [0.5, 1] + [0, 0.5 + 0.12 * side], names, size=11))
        right, top = corners.max(axis=0) + self.extent + [0.8, 0.5 + 0.25 * side]
        note = f"The {len(shown)} most varied of {width:,} features." if len(shown) < width else ""
        return Panel("planes", "Component planes", bare(-0.8, right), bare(-0.8, top), marks, equal=True, note=note)

    def _cells(self, values: ArrayLike, corner: ArrayLike = 0.0, **style: Any) -> Cells:
        shape: Any = "hex" if self.grid.topology == "hex" else "square"
        return Cells(self.places + np.asarray(corner), values, shape=shape, **{"palette": "heat", **style})

    def _panel(self, title: str, marks: Sequence[AnyMark], note: str = "", *, ringed: bool = True) -> Panel:
        if ringed and self.winner is not None:
            marks = [*marks, Points(self.places[[self.winner]], shape="ring", size=13, role="update")]
        right, top = self.extent + 0.7
        return Panel("map", title, bare(-0.7, right), bare(-0.7, top), marks, equal=True, note=note)
