"""Random numbers and sample order as pure functions of a seed and a counter.

No generator has state to save, so a run can be split or replayed anywhere, and two learners
with one seed meet the same samples in the same order.
"""

import math
from typing import Literal

import numpy as np

from chalknet.learners.kernel import kernel

Order = Literal["cyclic", "shuffled", "random"]
CYCLIC, SHUFFLED, RANDOM = range(3)
ORDERS: dict[Order, int] = {"cyclic": CYCLIC, "shuffled": SHUFFLED, "random": RANDOM}
ORDER_HELP = "Cyclic takes the points in turn, shuffled reorders them every pass, random draws each afresh."


@kernel
def _scramble(z: np.uint64) -> np.uint64:
    """The SplitMix64 mixer (Steele, Lea and Flood, 2014)."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def random_bits(seed: int, counter: int) -> np.uint64:
    """The `counter`-th 64 random bits of the stream `seed`."""
    start = _scramble(np.uint64(seed) + np.uint64(1))
    return _scramble(start + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15))


@kernel
def substream(seed: int, purpose: int) -> int:
    """The seed of an independent stream, such as one for noise beside the one for sample order."""
    return int(np.int64(random_bits(seed, -1 - purpose) >> np.uint64(1)))


@kernel
def uniform(seed: int, counter: int) -> float:
    """In [0, 1)."""
    return float(np.int64(random_bits(seed, counter) >> np.uint64(11))) * 2.0**-53


@kernel
def normal(seed: int, counter: int) -> float:
    """Standard Gaussian, by Box and Muller's transform."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(seed, 2 * counter)))
    return radius * math.cos(2.0 * math.pi * uniform(seed, 2 * counter + 1))


@kernel
def _permuted(place: int, count: int, key: np.uint64) -> int:
    """Where a keyed shuffle of range(count) sends `place`, found without building the shuffle."""
    bits = np.uint64(2)
    while (np.uint64(1) << bits) < np.uint64(count):
        bits += np.uint64(1)
    mask = (np.uint64(1) << bits) - np.uint64(1)
    half = bits >> np.uint64(1)
    z = np.uint64(place)
    # Each round permutes range(2**bits); walking on until the result is in range permutes range(count).
    while True:
        for turn in range(4):
            part = key * (np.uint64(0x2545F4914F6CDD1D) >> np.uint64(2 * turn) | np.uint64(1))
            z = (z * (part >> np.uint64(20) | np.uint64(1)) + (part >> np.uint64(42))) & mask
            z ^= z >> half
        if z < np.uint64(count):
            return int(np.int64(z))


@kernel
def sample_index(order: int, seed: int, position: int, count: int) -> int:
    """Which of `count` samples is presented `position`-th."""
    if order == RANDOM:
        return int(uniform(seed, position) * count)
    passes = np.uint64(position) // np.uint64(count)
    place = int(np.int64(np.uint64(position) - passes * np.uint64(count)))
    if order == CYCLIC:
        return place
    return _permuted(place, count, random_bits(seed, int(np.int64(passes))))
