"""The numbers in Novikoff's proof (1962) that the perceptron stops.

If a unit vector w* gives d w*ᵀx ≥ γ > 0 for every sample, and ‖x‖ ≤ ρ, then after k updates from
w = 0 with step μ, μkγ ≤ ‖w‖ ≤ μρ√k. So k ≤ (ρ/γ)². With a bias, x has a 1 appended.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from chalknet.arrays import Floats


@dataclass(frozen=True)
class MistakeBound:
    radius: float
    margin: float
    """0 where no plane separates the classes."""
    best: Floats
    """w*, with its bias last."""

    @property
    def updates(self) -> float:
        return (self.radius / self.margin) ** 2 if self.margin else np.inf


def mistake_bound(x: Floats, signs: Floats, *, bias: bool) -> MistakeBound:
    """The widest margin is the distance from the origin to the hull of the points d x."""
    points = np.column_stack([x, np.full(len(x), float(bias))]) * signs[:, None]
    radius = float(np.linalg.norm(points, axis=1).max())
    inseparable = MistakeBound(radius, 0.0, np.zeros(points.shape[1]))
    if not radius:
        return inseparable
    # Least-distance programming by non-negative least squares (Lawson and Hanson, 1974), on a
    # working set that takes in the worst violators, since few points ever matter.
    target = np.append(np.zeros(points.shape[1]), 1.0)
    working = np.arange(min(len(points), 256))
    for _ in range(200):
        system = np.vstack([points[working].T / radius, np.ones(len(working))])
        shares = scipy.optimize.nnls(system, target, maxiter=50 * len(working))[0]
        nearest = shares @ points[working] / shares.sum()
        distance = float(np.linalg.norm(nearest))
        if distance < 1e-7 * radius:
            return inseparable
        margins = points @ nearest / distance
        violators = np.flatnonzero(margins < distance * (1 - 1e-9))
        if np.isin(violators, working).all():
            break
        working = np.union1d(working[shares > 0], violators[np.argsort(margins[violators])[:256]])
    return MistakeBound(radius, max(float(margins.min()), 0.0), nearest / distance)
