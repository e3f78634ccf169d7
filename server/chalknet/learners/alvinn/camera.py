"""The car's 30 × 32 retina, and the views that can be fabricated from one of its images.

A row looks at the ground at one distance, the nearest first, and a column along one bearing. A pixel is darkness:
about 0.75 on the road and 0.25 beside it.
"""

import math

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.alvinn.road import HALF_WIDTH, Road
from chalknet.learners.kernel import inline_kernel, lean_kernel
from chalknet.learners.sampling import uniform

ROWS, COLUMNS = 30, 32
PIXELS = ROWS * COLUMNS
NEAR, FAR = 4.5, 26.0
SPREAD = 0.75
"""How far to the side the outermost column looks, for each meter ahead."""
_ROW = (1 / NEAR - 1 / FAR) / (ROWS - 1)
_COLUMN = 2 * SPREAD / (COLUMNS - 1)


@inline_kernel
def _seen(row: int, column: int, heading: float) -> tuple[float, float]:
    """The spot of ground in a pixel, from a camera at the origin."""
    ahead = 1 / (1 / NEAR - row * _ROW)
    right, cos, sin = ahead * (column * _COLUMN - SPREAD), math.cos(heading), math.sin(heading)
    return right * cos + ahead * sin, ahead * cos - right * sin


@lean_kernel
def _render(waves: Floats, pose: Floats, noise: float, image: Floats) -> None:
    heading, grain = pose[2], int(1000 * pose[1])
    for row in range(ROWS):
        # Along one row the road is as good as a parabola.
        level, middle, slope, bend = _seen(row, COLUMNS // 2, heading)[1], 0.0, 0.0, 0.0
        for wave in range(len(waves)):
            amplitude, number = waves[wave, 0], waves[wave, 1]
            angle = number * (pose[1] + level) + waves[wave, 2]
            middle += amplitude * math.sin(angle)
            slope += amplitude * number * math.cos(angle)
            bend -= amplitude * number * number * math.sin(angle)
        blur = _COLUMN / (1 / NEAR - row * _ROW)
        for column in range(COLUMNS):
            x, y = _seen(row, column, heading)
            gap = pose[0] + x - middle - (y - level) * (slope + 0.5 * bend * (y - level))
            paved = 0.5 + (HALF_WIDTH - abs(gap) / math.sqrt(1 + slope * slope)) / blur
            paved = 0.0 if paved < 0 else 1.0 if paved > 1 else paved
            speckle = 2 * uniform(grain, row * COLUMNS + column) - 1
            image[row, column] = 0.25 + 0.5 * paved + noise * speckle


def photograph(road: Road, pose: Floats, noise: float) -> Floats:
    image = np.empty((ROWS, COLUMNS))
    _render(road.waves, pose, noise, image)
    return image


@lean_kernel
def fabricate(image: Floats, shift: float, turn: float, view: Floats) -> None:
    """What a camera `shift` to the right, and turned by `turn`, would see if the ground is flat (Pomerleau, 1991).

    Ground that the real camera missed is filled in from the nearest that it saw straight ahead of there,
    since a road runs roughly the way that the car is going.
    """
    for row in range(ROWS):
        for column in range(COLUMNS):
            right, ahead = _seen(row, column, turn)
            right += shift
            nearest = abs(right) / SPREAD if abs(right) > SPREAD * NEAR else NEAR
            nearness = 1 / (ahead if ahead > nearest else nearest)
            up, across = (1 / NEAR - nearness) / _ROW, (right * nearness + SPREAD) / _COLUMN
            up = up if up < ROWS - 1 else ROWS - 1.0
            low, left = int(up) - (up >= ROWS - 1), int(across) - (across >= COLUMNS - 1)
            a, b = up - low, across - left
            near = (1 - b) * image[low, left] + b * image[low, left + 1]
            far = (1 - b) * image[low + 1, left] + b * image[low + 1, left + 1]
            view[row, column] = (1 - a) * near + a * far
