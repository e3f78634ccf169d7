"""How a data set's columns lie, and whether their sizes would spoil learning."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from chalknet.arrays import Floats

_ROWS_FOR_PRINCIPAL_PLANE = 4_000


class Spread(BaseModel):
    """An entry for each feature, and a last one for the target."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats
    """1 for a constant column."""
    rescale_features: bool
    rescale_target: bool
    uneven: bool = False
    """Some features would drown out others in a distance."""
    principal: Floats
    """The two leading principal directions of the features, standardized if they need rescaling."""

    @classmethod
    def measure(cls, x: Floats, d: Floats | None, box: Sequence[tuple[float, float]] | None) -> Self:
        width = x.shape[1]
        low, high = np.full(width + 1, -1.0), np.full(width + 1, 1.0)
        mean, deviation = np.zeros(width + 1), np.zeros(width + 1)
        if len(x):
            for place, columns in ((slice(width), x), (slice(width, None), d)):
                if columns is not None:
                    low[place], high[place] = columns.min(axis=0), columns.max(axis=0)
                    mean[place], deviation[place] = columns.mean(axis=0), columns.std(axis=0)
        # Rounding leaves a constant column with a tiny deviation, which must not be blown up to 1.
        deviation[low == high] = 0
        rescale_features = box is None and _spoils(mean[:-1], deviation[:-1])
        rescale_target = box is None and _spoils(mean[-1:], deviation[-1:])
        uneven = rescale_features and _uneven(deviation[:-1])
        padding = np.where(high > low, 0.06 * (high - low), np.maximum(1, 0.06 * np.abs(low)))
        low, high = low - padding, high + padding
        if box is not None:
            low[: len(box)], high[: len(box)] = np.transpose(box)
        deviation[deviation == 0] = 1
        sample = x[:: len(x) // _ROWS_FOR_PRINCIPAL_PLANE + 1] - mean[:-1]
        return cls(
            low=low,
            high=high,
            mean=mean,
            deviation=deviation,
            rescale_features=rescale_features,
            rescale_target=rescale_target,
            uneven=uneven,
            principal=_principal_plane(sample / deviation[:-1] if rescale_features else sample),
        )

    def fits(self, width: int) -> bool:
        columns = (self.low, self.high, self.mean, self.deviation)
        shaped = all(part.shape == (width + 1,) for part in columns) and self.principal.shape == (2, width)
        return shaped and bool((self.deviation > 0).all() and (self.low < self.high).all())


def _spoils(mean: Floats, deviation: Floats) -> bool:
    """Default step sizes and widths suit columns of about unit size, near the origin, and alike."""
    varying = deviation[deviation > 0]
    if not len(varying):
        return bool(np.abs(mean).max() > 10)
    return bool(not 0.1 <= varying.max() <= 5 or _uneven(deviation) or np.abs(mean).max() > 10)


def _uneven(deviation: Floats) -> bool:
    return bool(deviation.max() > 20 * deviation[deviation > 0].min(initial=np.inf))


def _principal_plane(centered: Floats) -> Floats:
    if centered.shape[1] <= 2:
        return np.eye(2, centered.shape[1])
    directions = np.linalg.eigh(centered.T @ centered)[1][:, :-3:-1].T
    largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
    return directions * np.sign(largest)
