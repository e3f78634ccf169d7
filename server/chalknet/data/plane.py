"""The flat slice of a data set's space that the stage shows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data.dataset import Dataset

PRINCIPAL = -1


@dataclass(frozen=True)
class Plane:
    """Maps the user's units to the stage and back. Features that are not shown sit at their means."""

    origin: Floats
    forward: Floats
    backward: Floats
    names: tuple[str, str]
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    plots_target: bool = False
    """The vertical axis is the real target, as in the graph of a function."""
    same_units: bool = True
    note: str = ""

    @classmethod
    def of(cls, data: Dataset, across: int = PRINCIPAL, up: int = PRINCIPAL) -> Self:
        """The plane of two features, or the principal plane if either is not chosen."""
        width, spread = len(data.features), data.spread
        ranges = list(zip(spread.low.tolist(), spread.high.tolist(), strict=True))
        if width == 1:
            graph = data.task == "values"
            names = (data.features[0], data.target if graph else "")
            return cls(np.zeros(1), np.eye(1, 2), np.eye(2, 1), names, ranges[0], ranges[1], graph, False)
        if across == up or not (0 <= across < width and 0 <= up < width):
            if width > 2:
                return cls._principal(data)
            across, up = 0, 1
        backward = np.zeros((2, width))
        backward[0, across] = backward[1, up] = 1
        names = (data.features[across], data.features[up])
        return cls(
            spread.mean[:-1] * (1 - backward.sum(axis=0)),
            backward.T,
            backward,
            names,
            ranges[across],
            ranges[up],
            same_units=not spread.rescale_features,
            note=f"Showing 2 of the {width} features; the learner uses all." if width > 2 else "",
        )

    @classmethod
    def _principal(cls, data: Dataset) -> Self:
        spread = data.spread
        size = spread.deviation[:-1] if spread.rescale_features else 1.0
        forward = (spread.principal / size).T
        loaded = data.x[: np.searchsorted(data.ids, data.loaded)]
        seen = (loaded[:: len(loaded) // 4000 + 1] - spread.mean[:-1]) @ forward
        low, high = 1.12 * seen.min(axis=0, initial=-0.5), 1.12 * seen.max(axis=0, initial=0.5)
        return cls(
            spread.mean[:-1],
            forward,
            spread.principal * size,
            ("first principal component", "second principal component"),
            (float(low[0]), float(high[0])),
            (float(low[1]), float(high[1])),
            note=f"Showing the principal plane of the {len(data.features)} features; the learner uses all.",
        )

    def project(self, x: ArrayLike) -> Floats:
        return (np.asarray(x) - self.origin) @ self.forward

    def lift(self, xy: ArrayLike) -> Floats:
        return self.origin + np.asarray(xy) @ self.backward
