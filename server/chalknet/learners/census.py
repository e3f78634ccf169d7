"""A walk through every labeling of a few points, counting those that a network can produce.

It goes in Gray's order, so that each step relabels one point.

>>> census = Census(CensusParams())
>>> census.advance(100), census.solved_count, census.status.kind
(15, 14, 'converged')
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import numpy as np

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners.dichotomies import Circuit, Model, corners, signs_of, solutions
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number, option

FARTHEST = 1.5


class CensusParams(Params):
    points: Literal["square", "cube", "shatter"] = option(
        "square", "Points", "The truth table of two inputs or of three, or points that you place yourself.",
        effect="restart",
    )  # fmt: skip
    count: int = number(
        4, 1, 8, "How many", "N, the number of points to shatter.", effect="restart", when={"points": ("shatter",)}
    )
    model: Model = option(
        "single", "Network",
        "A threshold unit: alone, fed products of inputs too, or behind two threshold or two linear units.",
        names={"single": "one unit", "product": "with products", "hidden": "hidden units", "stacked": "linear layers"},
    )  # fmt: skip
    function: Literal["or", "and", "xor"] = option(
        "or", "Start from", "The first truth table. With three inputs, XOR is their parity.",
        names={"or": "OR", "and": "AND", "xor": "XOR"}, effect="restart", when={"points": ("square", "cube")},
    )  # fmt: skip


class CensusState(State):
    places: Floats
    labeling: int
    before: int
    seen: Flags


class Census(Learner[CensusParams, CensusState]):
    def __init__(self, params: CensusParams) -> None:
        super().__init__(params, np.empty((0, 2)))

    def start(self) -> CensusState:
        params = self.params
        if params.points == "shatter":
            # An uneven ring is in general position, even with the product feature.
            k = np.arange(params.count)
            angles = 0.4 + 2 * np.pi * (k + 0.2 * np.sin(k**2)) / params.count
            places = (1.15 + 0.1 * np.cos(k**2))[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
            labels = k % 2 == 0
            labels[-1] ^= True
        else:
            places = np.array(corners(2 if params.points == "square" else 3))
            true = (places > 0).sum(axis=1)
            labels = {"or": true > 0, "and": true == places.shape[1], "xor": true % 2 == 1}[params.function]
        self.first = int(labels @ 2 ** np.arange(len(places)))
        seen = np.arange(2 ** len(places)) == self.first
        return CensusState(places=places, labeling=self.first, before=self.first, seen=seen)

    def needs(self) -> None:
        return None

    @cached_property
    def order(self) -> Ints:
        k = np.arange(len(self.state.seen))
        return self.first ^ k ^ (k >> 1)

    def take_steps(self, count: int) -> int:
        waiting = self.order[~self.state.seen[self.order]][:count]
        for labeling in waiting:
            self.visit(int(labeling))
        if self.state.seen.all():
            self.state.outcome = "converged"
        return max(len(waiting), 1)

    def visit(self, labeling: int) -> None:
        state = self.state
        state.before, state.labeling = state.labeling, labeling
        state.seen[labeling] = True

    @property
    def signs(self) -> Floats:
        return signs_of(self.state.labeling, len(self.state.places))

    @property
    def circuits(self) -> Mapping[int, Circuit]:
        return solutions(tuple(map(tuple, self.state.places.tolist())), self.params.model)

    @property
    def solvable(self) -> Flags:
        flags = np.zeros_like(self.state.seen)
        flags[list(self.circuits)] = True
        return flags

    @property
    def solved(self) -> bool:
        return self.state.labeling in self.circuits

    @property
    def solved_count(self) -> int:
        return int(np.count_nonzero(self.state.seen & self.solvable))

    @property
    def circuit(self) -> Circuit:
        """One that gets as few points wrong as any can."""
        circuits, wanted = self.circuits, self.state.labeling
        return circuits[min(circuits, key=lambda labeling: (labeling ^ wanted).bit_count())]

    def describe(self) -> str:
        total, shatter = len(self.state.seen), self.params.points == "shatter"
        what = "labelings" if shatter else "functions"
        if not self.state.seen.all():
            return f"Trying each of the {total} {what} in turn."
        if self.solved_count < total:
            return f"This network can make {self.solved_count} of the {total} {what}."
        return f"This network can make all {total} {what}{': it shatters these points' if shatter else ''}."

    def indices_fit(self, state: CensusState) -> bool:
        labelings_fit = all(0 <= labeling < len(state.seen) for labeling in (state.labeling, state.before))
        return labelings_fit and bool(np.abs(state.places).max() <= FARTHEST)
