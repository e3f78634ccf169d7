"""The Gaussian layer, and the two rules that change it a sample at a time.

Gradient descent on ½e², with δⱼ = φⱼ Σₖ eₖ wₖⱼ, moves the centers and the logarithms of the widths:

    cⱼ ← cⱼ + η δⱼ (x − cⱼ) / σⱼ²,    log σⱼ ← log σⱼ + η δⱼ ‖x − cⱼ‖² / σⱼ².

Resource allocation (Platt, 1991) adds a unit at x, with weight e, when x is far from every center and e is large.
In both, the output weights learn by LMS.
"""

import math
from typing import NamedTuple

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.kernel import kernel
from chalknet.learners.lms import Adaptation, adapt
from chalknet.learners.nearest import squared_distances
from chalknet.learners.rbf_centers import NARROWEST, WIDEST
from chalknet.learners.sampling import sample_index

OVERLAP = 0.7
"""A new unit's σ, as a share of the distance to the nearest center."""
SHRINKING_TIME = 100.0
_FAINTEST = -300.0


class Growth(NamedTuple):
    """A sample is novel beyond a distance that shrinks from `farthest` to `nearest`, with an error over `tolerance`."""

    farthest: float
    nearest: float
    tolerance: float
    width: float
    """σ for every new unit, or 0 to go by the distance."""


def gaussians(x: Floats, centers: Floats, widths: Floats) -> Floats:
    """φ: a row a sample and a column a unit."""
    exponents = np.empty((len(x), len(centers)))
    _exponents(x, centers.T.copy(), -0.5 / widths**2, exponents)
    return np.exp(exponents, out=exponents)


@kernel
def _exponent(x: Floats, sample: int, centers: Floats, widths: Floats, unit: int) -> float:
    square = 0.0
    for feature in range(x.shape[1]):
        square += (x[sample, feature] - centers[unit, feature]) ** 2
    return -0.5 * square / widths[unit] ** 2


@kernel
def _exponents(x: Floats, columns: Floats, steepness: Floats, out: Floats) -> None:
    for sample in range(len(x)):
        squares = out[sample]
        squared_distances(columns, x, sample, squares)
        for unit in range(len(squares)):
            # The floor keeps φ out of the subnormal numbers, which are slow.
            squares[unit] = max(squares[unit] * steepness[unit], _FAINTEST)


@kernel
def _allocate(
    x: Floats, d: Floats, sample: int, step: int, centers: Floats, widths: Floats, w: Floats, e: Floats, phi: Floats,
    exponents: Floats, used: int, growth: Growth,
) -> bool:  # fmt: skip
    worst, gap = 0.0, growth.farthest
    for output in range(len(w)):
        e[output] = d[sample, output]
        for unit in range(len(phi)):
            e[output] -= w[output, unit] * phi[unit]
        worst = max(worst, abs(e[output]))
    for unit in range(used):
        gap = min(gap, widths[unit] * math.sqrt(-2.0 * exponents[unit]))
    if worst <= growth.tolerance or gap < max(growth.farthest * math.exp(-step / SHRINKING_TIME), growth.nearest):
        return False
    for feature in range(x.shape[1]):
        centers[used, feature] = x[sample, feature]
    widths[used] = max(growth.width if growth.width else OVERLAP * gap, NARROWEST)
    for output in range(len(w)):
        w[output, used] = e[output]
    return True


@kernel
def learn_online(
    x: Floats, d: Floats, centers: Floats, widths: Floats, w: Floats, e: Floats, phi: Floats, exponents: Floats,
    no_inverse: Floats, rule: Adaptation, grows: bool, growth: Growth, eta: float, used: int, order: int, seed: int,
    first_step: int, count: int,
) -> tuple[int, int, int, bool, bool]:  # fmt: skip
    """Returns the steps taken, the last sample, the units in use, whether that sample added one, and stability.

    `phi` must be 0 for the units not in use, and 1 for the bias.
    """
    sample, added = 0, False
    for step in range(first_step, first_step + count):
        sample = sample_index(order, seed, step, len(x))
        for unit in range(used):
            exponents[unit] = _exponent(x, sample, centers, widths, unit)
            phi[unit] = math.exp(max(exponents[unit], _FAINTEST))
        added = grows and used < len(centers)
        added = added and _allocate(x, d, sample, step, centers, widths, w, e, phi, exponents, used, growth)
        if added:
            used += 1
            continue
        if not adapt(phi, d[sample], w, e, no_inverse, phi, rule):
            return step + 1 - first_step, sample, used, False, False
        for unit in range(used if eta else 0):
            delta = 0.0
            for output in range(len(w)):
                # The gradient belongs to the weights as they were before this step.
                delta += e[output] * (w[output, unit] - rule.step_size * e[output] * phi[unit]) * phi[unit]
            # Capped, so that no step throws a center past the sample or changes a width by more than a factor e.
            share = min(max(eta * delta / widths[unit] ** 2, -1.0), 1.0) if exponents[unit] > _FAINTEST else 0.0
            for feature in range(x.shape[1]):
                centers[unit, feature] += share * (x[sample, feature] - centers[unit, feature])
            stretch = min(max(-2.0 * eta * delta * max(exponents[unit], _FAINTEST), -1.0), 1.0)
            widths[unit] = min(max(widths[unit] * math.exp(stretch), NARROWEST), WIDEST)
    return count, sample, used, added, True
