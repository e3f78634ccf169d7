"""Which multipliers to work on next. Each rule reads the points' claims on the bias (see `smo`).

>>> below, above = np.array([1.0, -np.inf, -3.0]), np.array([np.inf, -1.0, np.inf])
>>> contenders(below, above).tolist()
[True, True, False]
"""

import numpy as np

from chalknet.arrays import Flags, Floats, Ints


def contenders(below: Floats, above: Floats) -> Flags:
    """Shrinking (Joachims, 1999): set aside each point whose claims clash with no other's."""
    return (below >= above.min()) | (above <= below.max())


def chunk(below: Floats, above: Floats, beta: Floats, newcomers: int) -> Flags:
    """Chunking (Vapnik, 1979): every support vector so far, and the worst violators among the other points."""
    working = beta != 0
    ranking = _worst_first(below, above, len(beta))
    working[ranking[~working[ranking]][:newcomers]] = True
    return working


def exchange(below: Floats, above: Floats, last: Flags, size: int) -> Flags:
    """Osuna, Freund and Girosi (1997): a set of fixed size, in which the worst violators replace settled points."""
    ranking = _worst_first(below, above, size)
    # Up to half stay on, if they are still free to move both ways. Replacing all would zigzag.
    staying = np.flatnonzero(last & (below == above))[: min(size // 2, size - 2)]
    working = np.zeros(len(below), bool)
    working[_distinct(np.concatenate([ranking[:2], staying, ranking[2:]]))[:size]] = True
    return working


def _worst_first(below: Floats, above: Floats, most: int) -> Ints:
    """Points whose claims clash, from the two sides in turn, since a multiplier can only move against another."""
    sides = []
    for excess in (below - above.min(), below.max() - above):
        clashing = np.flatnonzero(excess > 0)
        sides.append(clashing[np.argsort(-excess[clashing], kind="stable")[:most]])
    turns = np.concatenate([np.arange(len(side)) for side in sides])
    return _distinct(np.concatenate(sides)[np.argsort(turns, kind="stable")])


def _distinct(points: Ints) -> Ints:
    return points[np.sort(np.unique(points, return_index=True)[1])]
