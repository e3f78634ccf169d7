"""How a small circuit cuts up the square or the cube, and why it sometimes cannot."""

import itertools
from typing import Any

import numpy as np

from chalknet.arrays import Floats
from chalknet.labs.neurons.plane_field import plane_field
from chalknet.learners.dichotomies import Circuit, corners, overlap
from chalknet.picture import AnyMark, Axis, Boundary, Lines, Points, class_role

REACH = 1.75


def truth_axis(name: str, reach: float = REACH) -> Axis:
    return Axis(name, -reach, reach, ticks=[(-1, "−1"), (1, "+1")])


def cube_edges(inputs: int) -> Floats:
    pairs = itertools.combinations(corners(inputs), 2)
    return np.array([(a, b) for a, b in pairs if np.count_nonzero(np.subtract(a, b)) == 1])


def frame(inputs: int) -> Lines:
    return Lines(cube_edges(inputs), role="before", width=1.5)


def plane_in_cube(plane: Floats, reach: float = 1.0, **style: Any) -> list[AnyMark]:
    """The polygon in which wᵀx + b = 0 meets the cube, if it does."""
    edges = reach * cube_edges(3)
    sums = edges @ plane[:3] + plane[3]
    crossed = (sums[:, 0] >= 0) != (sums[:, 1] >= 0)
    if not crossed.any():
        return []
    (start, end), (first, last) = np.moveaxis(edges[crossed], 1, 0), sums[crossed].T
    outline = start + (first / (first - last))[:, None] * (end - start)
    spokes = outline - outline.mean(axis=0)
    angles = np.arctan2(np.cross(spokes[0], spokes) @ plane[:3], spokes @ spokes[0])
    return [Lines(outline[np.argsort(angles)], closed=True, fill=0.18, **style)]


def cuts(circuit: Circuit, inputs: int, *, solved: bool) -> list[AnyMark]:
    """The boundaries of the units that see the inputs, over the regions that the output makes of them."""
    first = circuit.layers[0]
    if circuit.model == "stacked":
        first = first @ circuit.layers[1][:-1]
    style: dict[str, Any] = {"dashed": not solved, "width": 3 if solved else 2}
    names = ["h₁", "h₂"] if circuit.model == "hidden" else [""]
    if inputs == 3:
        planes = [] if circuit.model == "product" else zip(first.T, names, strict=True)
        return [mark for plane, name in planes for mark in plane_in_cube(plane, label=name, **style)]
    if circuit.model in ("single", "stacked") and first[:2].any():
        return [Boundary(*first[:, 0].tolist(), sides=("class0", "class1"), **style)]
    if circuit.model != "hidden":
        return [plane_field(circuit.sums, levels=(0,), full=1e-9, opacity=0.5, **style)]
    # The output is ±AND of the two units. The lesser of their sums has the same sign, without the staircase.
    sign = circuit.layers[1][0, 0]
    region = plane_field(lambda x: sign * np.minimum(*(x @ first[:2] + first[2]).T), full=1e-9, opacity=0.5)
    return [region, *(Boundary(*unit.tolist(), label=name, **style) for unit, name in zip(first.T, names, strict=True))]


def obstacle(x: Floats, signs: Floats) -> list[AnyMark]:
    """A point that lies between the points of each class, and so would have to be on both sides."""
    shares = overlap(x, signs)
    marks: list[AnyMark] = []
    for index, side in enumerate((signs < 0, signs > 0)):
        if len(used := x[side & (shares > 1e-9)]) > 1:
            marks.append(Lines(list(itertools.combinations(used, 2)), role=class_role(index), width=3))
    return [*marks, Points([shares @ x / 2], role="alert", shape="dot", size=6, labels=["on both sides?"])]
