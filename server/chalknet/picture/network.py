"""A layered network as a diagram: a column of units for each layer, joined by its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalknet.arrays import Floats, Ints
from chalknet.picture.fields import Tiles
from chalknet.picture.marks import Edges, Points, Text
from chalknet.picture.panels import AnyMark, Panel
from chalknet.picture.shapes import bare


@dataclass(frozen=True)
class Diagram:
    """Columns and rows are one unit apart. A layer shows its first `most` units, and counts the others.

    Weights come as one flat vector: for each layer, a row for each input and then a row of biases.
    An edge's key is its weight's place in that vector.
    """

    sizes: tuple[int, ...]
    most: int = 8
    mirrored: bool = False
    """Puts the outputs on the left."""

    @cached_property
    def shown(self) -> list[int]:
        return [min(size, self.most) for size in self.sizes]

    @cached_property
    def rows(self) -> int:
        return max(*self.shown, 3)

    @property
    def half_tile(self) -> float:
        """No tile reaches further across from its middle, so words can go beyond this."""
        return min(0.25, 0.03 * (len(self.sizes) + 0.2) * (8 / self.rows) ** 0.5)

    @cached_property
    def columns(self) -> list[Floats]:
        """Where each layer's units are, from the top down."""
        across = range(len(self.sizes))[:: -1 if self.mirrored else 1]
        return [
            np.column_stack([np.full(count, float(x)), (count - 1) / 2 - np.arange(count)])
            for x, count in zip(across, self.shown, strict=True)
        ]

    @cached_property
    def places(self) -> Floats:
        return np.vstack(self.columns)

    @cached_property
    def links(self) -> Ints:
        """A row for each edge: its weight, its layer from 1, and the places of the units that it leaves and enters."""
        links, weights, first = [], 0, np.cumsum([0, *self.shown])
        for layer in range(1, len(self.sizes)):
            i, j = np.indices(self.shown[layer - 1 : layer + 1]).reshape(2, -1)
            weight = weights + i * self.sizes[layer] + j
            links.append(np.column_stack([weight, np.full_like(i, layer), first[layer - 1] + i, first[layer] + j]))
            weights += (self.sizes[layer - 1] + 1) * self.sizes[layer]
        return np.vstack(links)

    @cached_property
    def _biases(self) -> Ints:
        sizes = np.array(self.sizes)
        starts = np.cumsum((sizes[:-1] + 1) * sizes[1:]) - sizes[1:]
        return np.concatenate([start + np.arange(count) for start, count in zip(starts, self.shown[1:], strict=True)])

    def visible(self, layers: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """From an array for each layer, whose last axis is its units, to one whose last axis is `places`."""
        return np.concatenate([layer[..., :count] for layer, count in zip(layers, self.shown, strict=True)], axis=-1)

    def edges(self, w: Floats, chosen: NDArray[np.bool_] | None = None, **style: Any) -> Edges:
        """All the connections, or those whose weights are `chosen`."""
        links = self.links if chosen is None else self.links[chosen[self.links[:, 0]]]
        return Edges(self.places[links[:, 2]], self.places[links[:, 3]], w[links[:, 0]], keys=links[:, 0], **style)

    def biases(self, w: Floats, **style: Any) -> Edges:
        """A short bar under each tile."""
        under = self.places[self.shown[0] :] - [0, 0.47]
        half = np.array([0.5 * self.half_tile, 0])
        return Edges(under - half, under + half, w[self._biases], keys=self._biases, **style)

    def units(self, values: ArrayLike | None = None, **style: Any) -> list[AnyMark]:
        """A disk at each of `places`, colored by its value from −1 to 1."""
        size = style.pop("size", min(11.0, 72 / self.rows))
        look = {"role": "paper"} if values is None else {"values": values}
        return [
            Points(self.places, shape="dot", size=size, **{**look, **style}),
            Points(self.places, shape="ring", size=size, role="before"),
        ]

    def tiles(self, fields: ArrayLike, **style: Any) -> Tiles:
        """A small field at each of `places`."""
        return Tiles(self.places, fields, (2 * self.half_tile, 0.8), **{"role": "before", **style})

    @cached_property
    def _captions(self) -> Text:
        names = ["inputs", *["hidden"] * (len(self.sizes) - 2), "outputs" if self.sizes[-1] > 1 else "output"]
        texts = [
            f"{shown} of {size}" if shown < size else name
            for name, size, shown in zip(names, self.sizes, self.shown, strict=True)
        ]
        return Text([(column[0, 0], self.rows / 2 + 0.25) for column in self.columns], texts, size=12, role="before")

    def panel(
        self, marks: Sequence[AnyMark], title: str = "", *, id: str = "network", letters: int = 0, **layout: Any
    ) -> Panel:
        """Leaves room on the left for names of so many `letters`."""
        margin = 0.2 + 0.06 * len(self.sizes)
        x, y = (
            bare(-margin - 0.016 * len(self.sizes) * max(letters - 3, 0), len(self.sizes) - 1 + margin),
            bare(-self.rows / 2 - 0.1, self.rows / 2 + 0.6),
        )
        return Panel(id, title, x, y, [self._captions, *marks], **{"place": "below", **layout})


diagram_of = lru_cache(maxsize=32)(Diagram)
"""`Diagram`, without laying it out again for every frame."""
