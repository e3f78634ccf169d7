"""Which labelings of a few points a small network of threshold units can produce, found exactly.

A labeling is a whole number: bit i is set if point i is +1. On the corners of a cube it is a truth table.
Of the 2ᴺ labelings of N points in general position, a unit with n weights gets 2 Σ C(N − 1, k) over k < n
(Cover, 1965). Corners are not in general position beyond the square, and give fewer.

>>> len(solutions(corners(2), "single")), len(solutions(corners(3), "single")), cover_count(4, 3)
(14, 104, 14)
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import scipy
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.learners.lms import with_bias
from chalknet.learners.perceptron_bound import mistake_bound

Model = Literal["single", "product", "hidden", "stacked"]
Places = tuple[tuple[float, ...], ...]
"""Points, in a form that can key a cache."""


@dataclass(frozen=True)
class Circuit:
    model: Model
    layers: tuple[Floats, ...]
    """A column for each unit, with its bias last."""

    def features(self, x: ArrayLike) -> Floats:
        """What the output unit sees."""
        rows = np.asarray(x, dtype=np.float64)
        if len(self.layers) == 1:
            return with_products(rows) if self.model == "product" else rows
        sums = with_bias(rows, True) @ self.layers[0]
        return np.where(sums >= 0, 1.0, -1.0) if self.model == "hidden" else sums

    def sums(self, x: ArrayLike) -> Floats:
        return with_bias(self.features(x), True) @ self.layers[-1][:, 0]


def corners(inputs: int) -> Places:
    """False is −1, and the first input changes fastest."""
    return tuple(corner[::-1] for corner in itertools.product((-1.0, 1.0), repeat=inputs))


def signs_of(labeling: ArrayLike, count: int) -> Floats:
    return (np.asarray(labeling)[..., None] >> np.arange(count) & 1) * 2.0 - 1


def cover_count(points: int, weights: int) -> int:
    return 2 * sum(math.comb(points - 1, k) for k in range(weights))


def factor_sets(inputs: int) -> list[tuple[int, ...]]:
    """Each input, then each product of inputs."""
    return [chosen for size in range(inputs) for chosen in itertools.combinations(range(inputs), size + 1)]


def with_products(x: Floats) -> Floats:
    return np.column_stack([x[:, chosen].prod(axis=1) for chosen in factor_sets(x.shape[1])])


@lru_cache(maxsize=32)
def solutions(places: Places, model: Model) -> Mapping[int, Circuit]:
    """A circuit for each labeling that `model` can produce."""
    x = np.array(places)
    planes = _planes(with_products(x) if model == "product" else x)
    if model == "hidden":
        return _two_hidden_units(planes, 2 ** len(x) - 1)
    if model == "stacked":
        return {labeling: _in_two_linear_layers(plane) for labeling, plane in planes.items()}
    return {labeling: Circuit(model, (plane[:, None],)) for labeling, plane in planes.items()}


def overlap(x: Floats, signs: Floats) -> Floats:
    """Why no plane parts two classes: shares, adding to 1 in each class, that mix both into the same point."""
    system = np.vstack([(with_bias(x, True) * signs[:, None]).T, np.ones(len(x))])
    return scipy.optimize.nnls(system, 2 * np.eye(len(system))[-1], maxiter=100 * len(x))[0]


def _planes(x: Floats) -> dict[int, Floats]:
    """The shortest weights that put every point at d s ≥ 1, for each labeling that has any."""
    everything = 2 ** len(x) - 1
    planes = {}
    for labeling in range(2 ** (len(x) - 1)):
        bound = mistake_bound(x, signs_of(labeling, len(x)), bias=True)
        if bound.margin:
            plane = np.round(bound.best / bound.margin, 9)
            planes[labeling], planes[everything - labeling] = plane + 0.0, 0.0 - plane
    return planes


def _two_hidden_units(planes: dict[int, Floats], everything: int) -> dict[int, Circuit]:
    """Up to signs, all that a threshold unit can make of two others is their AND, so trying every pair is enough."""
    cuts = np.array(list(planes))
    sizes = np.array([plane @ plane for plane in planes.values()])
    first, second = np.triu_indices(len(cuts))
    made = cuts[first] & cuts[second]
    # Of the pairs that make one labeling, keep the one with the smallest weights, and so the widest margins.
    order = np.argsort(np.round(sizes[first] + sizes[second], 6), kind="stable")
    circuits: dict[int, Circuit] = {}
    for pair in order[np.sort(np.unique(made[order], return_index=True)[1])]:
        hidden = np.column_stack([planes[cuts[first[pair]]], planes[cuts[second[pair]]]])
        both = np.array([[1.0], [1.0], [-1.0]])
        circuits.setdefault(int(made[pair]), Circuit("hidden", (hidden, both)))
        circuits.setdefault(everything - int(made[pair]), Circuit("hidden", (hidden, -both)))
    return circuits


def _in_two_linear_layers(plane: Floats) -> Circuit:
    """Linear layers multiply out to one plane. This is one of the many ways to factor a plane into two."""
    difference = np.append(0.5 * (-1.0) ** np.arange(len(plane) - 1), 0.0)
    return Circuit(
        "stacked", (np.column_stack([plane + difference, plane - difference]), np.array([[0.5], [0.5], [0]]))
    )
