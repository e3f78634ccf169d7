"""Panels that draw each node at its place on the lattice. They work for data of any dimension."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.data.dataset import Dataset
from chalknet.data.figures import COLOR_FEATURES
from chalknet.data.generators import on_circle
from chalknet.learners.lattice import Grid
from chalknet.picture import AnyMark, Cells, Field, Lattice, Panel, Points, Text, Tiles, bare

MOST_PLANES = 16
MOST_DOTTED = 1_000
"""Larger maps are drawn without a dot for each node."""
_MOST_TILE_PIXELS = 120_000
_CORNER_COLORS = np.array([[(0, 114, 230), (0, 190, 150)], [(235, 50, 110), (255, 185, 0)]], dtype=np.float64)


@lru_cache(maxsize=8)
def node_colors(grid: Grid) -> Floats:
    """Neighbors on the lattice get like colors, so a tangle is confetti and an ordered map a smooth blend."""
    if min(grid.rows, grid.cols) > 1:
        across, up = (grid.places / grid.places.max(axis=0)).T
    else:
        turn = (2.0 if grid.topology == "ring" else 1.5) * np.pi * np.arange(grid.size) / grid.size
        across, up = np.clip(0.5 + 0.7 * on_circle(turn + np.pi / 4), 0, 1).T
    return np.einsum("in,jn,ijc->nc", [1 - up, up], [1 - across, across], _CORNER_COLORS)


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
        grid, places = self.grid, self.places
        reach = min(75 / (self.extent.max() + 2), 10)
        if grid.topology == "ring":
            places = (on_circle(2 * np.pi * np.arange(grid.size) / grid.size) + 1) * self.extent / 2
        nodes = places.reshape(grid.rows, grid.cols, 2)
        joined = "square" if grid.topology == "chain" else grid.topology
        marks: list[AnyMark] = [Lattice(nodes, joined=joined, role="before", width=0.6, size=0)]
        if grid.size <= MOST_DOTTED:
            lit = h > 0.02
            marks.append(Points(places, colors=node_colors(grid), size=0.5 * reach, shape="dot"))
            marks.append(
                Points(places[lit], sizes=1.3 * reach * np.sqrt(h[lit]), shape="dot", role="update", opacity=0.6)
            )
        elif grid.topology == "square":
            extent = (-0.5, grid.cols - 0.5, -0.5, grid.rows - 0.5)
            marks = [Field(h.reshape(grid.rows, grid.cols), extent, palette="heat", low=0.0, high=1.0, smooth=False)]
        else:
            marks = [self._cells(h, low=0.0, high=1.0)]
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
        marks = [Points(self.places, role="faint", size=2, shape="dot"), *self.majorities(winners, classes)]
        return self._panel("Labels", marks, "The class that each node wins most. The map never saw the labels.")

    def majorities(self, winners: Ints, classes: Ints) -> list[AnyMark]:
        kinds = len(self.data.labels)
        votes = np.bincount(winners * kinds + classes, minlength=self.grid.size * kinds).reshape(-1, kinds)
        leader = np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
        size = float(np.clip(95 / (self.extent.max() + 1), 1.5, 9))
        return [Points(self.places[leader >= 0], classes=leader[leader >= 0], size=size)]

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
        some = self.data.x[:100] if len(self.data) else weights
        low, high = float(some.min()), float(some.max())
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
        names = [self.data.features[feature] for feature in shown]
        names = [name if len(name) <= 18 else name[:17] + "…" for name in names]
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
