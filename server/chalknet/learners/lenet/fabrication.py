"""Made-up training digits: a digit that is moved or bent a little is still the same digit."""

import numpy as np

from chalknet.arrays import Floats, Ints, Singles
from chalknet.learners.kernel import kernel
from chalknet.learners.lenet.shared_backprop import SIDE
from chalknet.learners.sampling import sample_index, substream, uniform

UNCHANGED, SHIFTED, WARPED = range(3)
_REACH = np.array([[1.0, 1.2, 1.8, 0.9, 0.9, 0.9], [1.0, 1.2, 1.2, 0.9, 0.9, 0.9]])
"""A warp moves the pixel at (u, v) in [−1, 1]², across and down, by up to so many pixels times 1, u, v, u², uv, v²."""
_DRAWS = 16
_PADDED = SIDE + 3


def lesson(x: Floats, order: int, seed: int, first: int, count: int, kind: int) -> tuple[Singles, Ints]:
    """The images that are shown from step `first` on, and the rows of `x` that they were made from."""
    images, rows = np.empty((count, SIDE**2), np.float32), np.empty(count, np.int64)
    paper = np.full((_PADDED, _PADDED), -1.0)
    _fabricate(x, order, seed, first, kind, _REACH, np.zeros((2, 6)), paper, images, rows)
    return images, rows


@kernel
def _fabricate(
    x: Floats, order: int, seed: int, first: int, kind: int, reach: Floats, warp: Floats, paper: Floats,
    images: Singles, rows: Ints,
) -> None:  # fmt: skip
    stream = substream(seed, 0)
    for n in range(len(rows)):
        rows[n] = sample_index(order, seed, first + n, len(x))
        source, image, draw = x[rows[n]], images[n], _DRAWS * (first + n)
        if kind == UNCHANGED:
            for pixel in range(SIDE**2):
                image[pixel] = source[pixel]
            continue
        for row in range(SIDE):
            for column in range(SIDE):
                paper[row + 1, column + 1] = source[SIDE * row + column]
        if kind == SHIFTED:
            down, across = int(3 * uniform(stream, draw)), int(3 * uniform(stream, draw + 1))
            for row in range(SIDE):
                for column in range(SIDE):
                    image[SIDE * row + column] = paper[row + down, column + across]
            continue
        for term in range(12):
            warp[term // 6, term % 6] = reach[term // 6, term % 6] * (2 * uniform(stream, draw + term) - 1)
        # Grays below `faint` become paper and those above `full` ink, which thins or thickens the pen.
        faint, full = -1 + 0.7 * uniform(stream, draw + 12), 1 - 0.9 * uniform(stream, draw + 13)
        _bend(paper, warp, faint, 2 / (full - faint), image)


@kernel
def _bend(paper: Floats, warp: Floats, faint: float, gain: float, image: Singles) -> None:
    a, b, middle = warp[0], warp[1], (SIDE - 1) / 2
    for row in range(SIDE):
        v = (row - middle) / middle
        a0, a1, a2 = 1 + a[0] + a[2] * v + a[5] * (v * v - 0.5), a[1] + a[4] * v, a[3]
        b0, b1, b2 = 1 + row + b[0] + b[2] * v + b[5] * (v * v - 0.5), b[1] + b[4] * v, b[3]
        for column in range(SIDE):
            u = (column - middle) * (1 / middle)
            across = _within(column + a0 + a1 * u + a2 * (u * u - 0.5), 0.0, SIDE + 1.0)
            down = _within(b0 + b1 * u + b2 * (u * u - 0.5), 0.0, SIDE + 1.0)
            i, j = np.uint32(down), np.uint32(across)
            below, right, part = i + np.uint32(1), j + np.uint32(1), across - j
            upper = paper[i, j] + part * (paper[i, right] - paper[i, j])
            lower = paper[below, j] + part * (paper[below, right] - paper[below, j])
            gray = upper + (down - i) * (lower - upper)
            image[SIDE * row + column] = _within(gain * (gray - faint) - 1, -1.0, 1.0)


@kernel
def _within(value: float, low: float, high: float) -> float:
    value = value if value > low else low
    return value if value < high else high
