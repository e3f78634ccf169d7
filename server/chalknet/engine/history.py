"""A run's metrics over its steps, thinned so that a curve stays small however long the run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from chalknet.arrays import Floats

MOST_ROWS = 200


@dataclass(frozen=True)
class History:
    names: tuple[str, ...] = ()
    rows: Floats = field(default_factory=lambda: np.empty((0, 2)))
    """Step, seconds of stepping, then a column for each name; NaN where a metric had no value."""

    @property
    def last_step(self) -> int:
        return int(self.rows[-1, 0]) if len(self.rows) else -1

    def adding(self, step: int, seconds: float, metrics: Mapping[str, float]) -> "History":
        names = self.names + tuple(name for name in metrics if name not in self.names)
        rows = np.full((len(self.rows) + 1, 2 + len(names)), np.nan)
        rows[:-1, : self.rows.shape[1]] = self.rows
        rows[-1] = [step, seconds, *(metrics.get(name, np.nan) for name in names)]
        if len(rows) > MOST_ROWS:
            # Even spacing on this scale reads well on both a linear and a logarithmic axis.
            place = rows[:, 0] / step + 0.4 * np.log1p(rows[:, 0]) / np.log1p(step)
            rows = np.delete(rows, 1 + np.argmin(place[2:] - place[:-2]), axis=0)
        return History(names, rows)

    def before(self, step: int) -> "History":
        return History(self.names, self.rows[: np.searchsorted(self.rows[:, 0], step)])

    def curve(self, name: str, *, timed: bool = False) -> Floats:
        """Rows of (step, value), or of (seconds, value)."""
        if name not in self.names:
            return np.empty((0, 2))
        curve = self.rows[:, [int(timed), 2 + self.names.index(name)]]
        return curve[~np.isnan(curve[:, 1])]
