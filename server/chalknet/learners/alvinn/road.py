"""An endless winding road, and a car on it.

Lengths are in meters. The road runs up the y axis, and its middle is a sum of three waves. A pose is (x, y, heading),
with the heading measured clockwise from that axis. Steering is the curvature of the car's path, positive to the right.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalknet.arrays import Floats

HALF_WIDTH = 2.0
STRIDE = 0.5
"""How far the car goes between two images."""
LOOK_AHEAD = 10.0
SHARPEST = 1 / 15


@dataclass(frozen=True)
class Road:
    waves: Floats
    """Rows of amplitude, wave number and phase."""

    @classmethod
    def random(cls, seed: int, bends: float) -> Self:
        """At `bends` = 1, no bend has a radius under 50 m."""
        random = np.random.default_rng(seed)
        numbers = 2 * np.pi / (np.array([55, 90, 140]) * random.uniform(0.85, 1.15, 3))
        return cls(np.column_stack([bends / 150 / numbers**2, numbers, random.uniform(0, 2 * np.pi, 3)]))

    def middle(self, y: ArrayLike) -> NDArray[Any]:
        amplitudes, numbers, phases = self.waves.T
        return np.sin(np.multiply.outer(y, numbers) + phases) @ amplitudes

    def direction(self, y: ArrayLike) -> NDArray[Any]:
        amplitudes, numbers, phases = self.waves.T
        return np.arctan(np.cos(np.multiply.outer(y, numbers) + phases) @ (amplitudes * numbers))

    def pose(self, y: float, offset: float = 0.0) -> Floats:
        """Facing along the road, `offset` to the right of its middle."""
        return displaced(np.array([self.middle(y), y, self.direction(y)]), offset, 0.0)

    def offset(self, pose: Floats) -> float:
        return float((pose[0] - self.middle(pose[1])) * math.cos(self.direction(pose[1])))

    def steering(self, pose: Floats) -> float:
        """The teacher's: along the arc that meets the middle of the road LOOK_AHEAD further on (pure pursuit)."""
        y = pose[1] + LOOK_AHEAD * math.cos(self.direction(pose[1]))
        across, along, cos, sin = self.middle(y) - pose[0], y - pose[1], math.cos(pose[2]), math.sin(pose[2])
        return float(toward(across * cos - along * sin, across * sin + along * cos))


def toward(right: ArrayLike, ahead: ArrayLike) -> NDArray[Any]:
    """The steering that takes the car through a point."""
    return np.clip(2 * np.asarray(right) / (np.square(right) + np.square(ahead)), -SHARPEST, SHARPEST)


def arc(steering: float, lengths: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
    """How far to the right and ahead the car is after those lengths of path."""
    half_turn = 0.5 * steering * np.asarray(lengths)
    chord = lengths * np.sinc(half_turn / np.pi)
    return chord * np.sin(half_turn), chord * np.cos(half_turn)


def on_ground(pose: Floats, right: Any, ahead: Any) -> Floats:
    """Where points that are given from the car lie in the world."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    return np.stack([pose[0] + right * cos + ahead * sin, pose[1] - right * sin + ahead * cos], axis=-1)


def displaced(pose: Floats, shift: float, turn: float) -> Floats:
    return np.append(on_ground(pose, shift, 0.0), pose[2] + turn)


def driven(pose: Floats, steering: float) -> Floats:
    heading = pose[2] + 0.5 * STRIDE * steering
    return pose + STRIDE * np.array([math.sin(heading), math.cos(heading), steering])


def steering_if_displaced(steering: float, shifts: Floats, turns: Floats) -> Floats:
    """How to reach, from each displaced pose, the point that the driver was heading for. It needs no map."""
    right, ahead = arc(steering, LOOK_AHEAD)
    cos, sin = np.cos(turns), np.sin(turns)
    return toward((right - shifts) * cos - ahead * sin, (right - shifts) * sin + ahead * cos)
