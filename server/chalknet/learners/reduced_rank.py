"""Filters that seek R⁻¹s in only D directions. Each function gives a row for every rank D from 1 up.

PCA keeps the D eigenvectors of R with the most power, whoever that power belongs to. The multistage Wiener
filter (Goldstein, Reed and Scharf, 1998) begins with s, and each stage then adds the direction that best
predicts the interference left by the stage before. D stages equal D steps of conjugate gradients.

>>> multistage_filters(np.diag([1.0, 4.0]), np.array([1.0, 1.0])).round(6).tolist()
[[0.4, 0.4], [1.0, 0.25]]
"""

import math

import numpy as np

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.learners.kernel import vector_kernel
from chalknet.learners.spectrum import Spectrum


def principal_filters(correlation: Floats, signature: Floats) -> Floats:
    spectrum = Spectrum.of_covariance(correlation, np.zeros(len(signature)))
    variances = np.where(spectrum.variances > 1e-14 * spectrum.variances[0], spectrum.variances, np.inf)
    return np.cumsum((spectrum.axes @ signature / variances)[:, None] * spectrum.axes, axis=0)


def multistage_filters(correlation: Floats, signature: Floats) -> Floats:
    size = len(signature)
    if correlation.shape != (size, size):
        raise InputError(f"R must have {size} rows and columns, one for each entry of the signature.")
    filters = np.zeros((size, size))
    _nest(np.ascontiguousarray(correlation, float), np.array(signature, float), np.empty((size, size)),
          np.empty((3, size)), filters)  # fmt: skip
    return filters


@vector_kernel
def _nest(r: Floats, cross: Floats, h: Floats, scratch: Floats, filters: Floats) -> None:
    size, stages = len(r), 0
    links, powers, weights = scratch[0], scratch[1], scratch[2]
    # Forward: hᵢ is the direction of the cross-correlation that the earlier stages have not blocked.
    for stage in range(size):
        squares = 0.0
        for i in range(size):
            squares += cross[i] * cross[i]
        links[stage] = math.sqrt(squares)
        if links[stage] <= (1e-13 * powers[0] if stage else 0.0):
            break
        for i in range(size):
            h[stage, i] = cross[i] / links[stage]
        power = 0.0
        for i in range(size):
            total = 0.0
            for j in range(size):
                total += r[i, j] * h[stage, j]
            cross[i] = total
            power += total * h[stage, i]
        powers[stage], stages = power, stage + 1
        # Blocking twice removes what rounding lets through the first time.
        for turn in range(2 * stages):
            blocked, along = turn % stages, 0.0
            for i in range(size):
                along += h[blocked, i] * cross[i]
            for i in range(size):
                cross[i] -= along * h[blocked, i]
    # Backward: each stage is a one-weight Wiener filter that cancels what it can in the stage before.
    for row in range(size):
        last, explained = min(row + 1, stages), 0.0
        for stage in range(last - 1, -1, -1):
            left = powers[stage] - explained
            weights[stage] = links[stage] / left if left > 1e-14 * abs(powers[0]) else 0.0
            explained = weights[stage] * links[stage]
        factor = -1.0
        for stage in range(last):
            factor *= -weights[stage]
            for i in range(size):
                filters[row, i] += factor * h[stage, i]
