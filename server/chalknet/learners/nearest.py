"""The competition that k-means and the self-organizing map share: which prototype is nearest?

>>> points, prototypes = Search(np.array([[0.0], [4.0]])), np.array([[1.0], [5.0], [2.0]])
>>> points.winners(prototypes).tolist(), [rank.tolist() for rank in points.best_two(prototypes)]
([0, 1], [[0, 1], [2, 2]])
"""

import numpy as np

from chalknet.arrays import Floats, Ints
from chalknet.learners.kernel import kernel, vector_kernel
from chalknet.learners.lanes import aligned_zeros


class Search:
    """Points kept in blocks and turned on their side, so that a prototype meets many at once. Ties go to the first."""

    def __init__(self, x: Floats) -> None:
        self.count, self.width = x.shape
        # A block should fit the fastest cache, and not be a power of two long, or its rows would clash there.
        length = 288 if self.width <= 16 else 96
        whole = self.count // length
        self._blocks = aligned_zeros((whole + 1) * self.width * length).reshape(-1, self.width, length)
        self._blocks[:whole] = x[: whole * length].reshape(whole, length, self.width).swapaxes(1, 2)
        self._blocks[whole, :, : self.count % length] = x[whole * length :].T

    def winners(self, prototypes: Floats) -> Ints:
        return self._ranked(prototypes, 1)[0]

    def best_two(self, prototypes: Floats) -> tuple[Ints, Ints]:
        """The winners and the runners-up. A lone prototype is both."""
        winners, runners_up = self._ranked(prototypes, 2)
        return winners, runners_up

    def _ranked(self, prototypes: Floats, ranks: int) -> Ints:
        if prototypes.shape[1] != self.width or not len(prototypes):
            raise ValueError("There must be prototypes, as wide as the points.")
        blocks, _, length = self._blocks.shape
        places = np.empty((ranks, blocks, length), np.int64)
        squares, best, second = aligned_zeros(3 * length).reshape(3, length)
        _rank(self._blocks, np.ascontiguousarray(prototypes), squares, best, second, places)
        return places.reshape(ranks, -1)[:, : self.count]


@vector_kernel
def squared_distances(columns: Floats, rows: Floats, row: int, out: Floats) -> None:
    """From one of `rows` to every column. The inner loops run along the columns, several at a time."""
    features, count = columns.shape
    done = 2 - features % 2
    a, b = rows[row, 0], rows[row, done - 1]
    if done == 1:
        for i in range(count):
            out[i] = (columns[0, i] - a) ** 2
    else:
        for i in range(count):
            out[i] = (columns[0, i] - a) ** 2 + (columns[1, i] - b) ** 2
    if (features - done) % 4:
        a, b = rows[row, done], rows[row, done + 1]
        for i in range(count):
            out[i] += (columns[done, i] - a) ** 2 + (columns[done + 1, i] - b) ** 2
        done += 2
    for f in range(done, features, 4):
        a, b, c, d = rows[row, f], rows[row, f + 1], rows[row, f + 2], rows[row, f + 3]
        for i in range(count):
            first = (columns[f, i] - a) ** 2 + (columns[f + 1, i] - b) ** 2
            out[i] += first + (columns[f + 2, i] - c) ** 2 + (columns[f + 3, i] - d) ** 2


@kernel
def place_of_least(bits: Ints) -> int:
    """Takes squared distances viewed as integers: they sort alike, and integers are compared many at once."""
    least = bits[0]
    for i in range(len(bits)):
        least = min(least, bits[i])
    place = len(bits)
    for i in range(len(bits)):
        place = min(place, i if bits[i] == least else len(bits))
    return place


@kernel
def _rank(blocks: Floats, prototypes: Floats, squares: Floats, best: Floats, second: Floats, places: Ints) -> None:
    for block in range(len(blocks)):
        best_at, second_at = places[0, block], places[len(places) - 1, block]
        for i in range(len(squares)):
            best[i], second[i], best_at[i], second_at[i] = np.inf, np.inf, 0, 0
        for prototype in range(len(prototypes)):
            squared_distances(blocks[block], prototypes, prototype, squares)
            if len(places) > 1:
                for i in range(len(squares)):
                    square, leader, leader_at, rival, rival_at = (
                        squares[i],
                        best[i],
                        best_at[i],
                        second[i],
                        second_at[i],
                    )
                    second_at[i] = leader_at if square < leader else prototype if square < rival else rival_at
                    second[i] = min(max(square, leader), rival)
            for i in range(len(squares)):
                square, leader, leader_at = squares[i], best[i], best_at[i]
                best[i], best_at[i] = min(square, leader), (prototype if square < leader else leader_at)
