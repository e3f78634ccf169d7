"""The two sets of digits, each as training and test rows of 256 pixels with ink 1 and paper −1."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from chalknet.arrays import Floats, Ints, Singles
from chalknet.data import bundled, downloads

_MNIST_TRAINING = 4_000


@dataclass(frozen=True)
class DigitSet:
    x: Floats
    d: Ints
    test_x: Singles
    test_d: Ints


def digit_set(name: str) -> DigitSet:
    """Empty while the USPS digits have not been fetched."""
    if name == "mnist":
        return _mnist()
    if downloads.is_present("usps"):
        return _usps(*downloads.usps())
    return DigitSet(np.empty((0, 256)), np.empty(0, np.int64), np.empty((0, 256), np.float32), np.empty(0, np.int64))


@cache
def _mnist() -> DigitSet:
    data = bundled.digits()
    x, test_x = np.split(2 * data.x - 1, [_MNIST_TRAINING])
    d, test_d = np.split(data.d.astype(np.int64), [_MNIST_TRAINING])
    return DigitSet(x, d, test_x.astype(np.float32), test_d)


@cache
def _usps(train: downloads.ZipDigits, test: downloads.ZipDigits) -> DigitSet:
    return DigitSet(
        train.images.reshape(-1, 256).astype(np.float64), train.labels, test.images.reshape(-1, 256), test.labels
    )
