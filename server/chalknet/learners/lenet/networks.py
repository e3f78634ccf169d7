"""The networks that read digits, each as a function of one flat vector of parameters. They hold no weights.

Images are rows of 256 pixels in [−1, 1]. The error is half the summed squares of tanh outputs, or with `entropy`
the cross-entropy of softmax outputs.
"""

from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalknet.arrays import Floats, Ints, Singles
from chalknet.learners.backprop import PLACE as ROW_PLACE
from chalknet.learners.backprop import add_products, backward, forward
from chalknet.learners.kernel import kernel
from chalknet.learners.lanes import aligned_zeros
from chalknet.learners.lenet.shared_backprop import CURVATURE, DIGITS, LEARN, OUTPUTS, PLACE, SIDE, TARGET, present
from chalknet.learners.lenet.wiring import KERNEL, MAP_COUNT, MAP_SIDES, READS, SIGNALS, wiring_of
from chalknet.learners.network import Network
from chalknet.learners.single_lanes import WIDTH

DENSE_UNITS = 40
Images = NDArray[np.floating[Any]]
_ALL_THEN_LAST = (slice(-1), slice(-1, None))


class MapNetwork:
    """Two layers of feature maps, 30 hidden units and 10 outputs."""

    def __init__(self, tied: bool, entropy: bool) -> None:
        self.wiring, self.entropy = wiring_of(tied), entropy
        self.count = self.wiring.count

    @cached_property
    def fan_in(self) -> Floats:
        """For each weight, how many inputs its unit has; 0 for a bias."""
        fan_in = np.zeros(self.count)
        for numbers in self.wiring.weights:
            fan_in[numbers[numbers >= 0]] = (numbers[0, :, 0] >= 0).sum()
        return fan_in

    @cached_property
    def kernels(self) -> list[Ints]:
        """For each layer of maps, places in w by map, unit, map that is read, row and column. Copies repeat."""
        first, second = (numbers.transpose(2, 0, 1)[:MAP_COUNT] for numbers in self.wiring.weights[:2])
        second = second.reshape(MAP_COUNT, -1, KERNEL**2, MAP_COUNT).swapaxes(2, 3)
        by_layer = first[:, :, None, : KERNEL**2], np.take_along_axis(second, READS[:, None, :, None], axis=2)
        return [
            np.broadcast_to(numbers.reshape(*numbers.shape[:3], KERNEL, KERNEL), (MAP_COUNT, side**2, reads, 5, 5))
            for numbers, side, reads in zip(by_layer, MAP_SIDES, (1, READS.shape[1]), strict=True)
        ]

    def sums(self, w: Floats, images: Images) -> Floats:
        return self._present(OUTPUTS, self._packed(w), images)[0]

    def signals(self, w: Floats, image: Images) -> list[Floats]:
        """Each hidden layer's outputs; those of maps by map, row and column."""
        y = self._present(OUTPUTS, self._packed(w), image[None])[1].astype(np.float64)
        first, second, hidden = (y[places] for places in self.wiring.unit_places[:-1])
        maps = first.reshape(8, 8, MAP_COUNT), second.reshape(4, 4, MAP_COUNT)
        return [*(layer.transpose(2, 0, 1) for layer in maps), hidden]

    def learn(self, w: Floats, rates: Floats, images: Images, labels: Ints) -> list[Floats]:
        """Takes a step on each image in turn. Returns w before the last of them, and after it."""
        packed, packed_rates, reached = self._packed(w), self._packed(rates), []
        for part in _ALL_THEN_LAST:
            self._present(LEARN, packed, images[part], labels[part], packed_rates, packed)
            reached.append(packed[self.wiring.slots].astype(np.float64))
        return reached

    def gradient(self, w: Floats, images: Images, labels: Ints) -> Floats:
        """∂E/∂w."""
        return -self._mean(LEARN, w, images, labels)

    def curvatures(self, w: Floats, images: Images) -> Floats:
        """∂²E/∂w², less the terms that couple two connections or that vanish at a perfect fit."""
        return self._mean(CURVATURE, w, images, None)

    def _mean(self, job: int, w: Floats, images: Images, labels: Ints | None) -> Floats:
        total = aligned_zeros(self.wiring.size, np.float32)
        self._present(job, self._packed(w), images, labels, np.ones_like(total), total)
        return total[self.wiring.slots].astype(np.float64) / len(images)

    def _packed(self, w: Floats) -> Singles:
        padded = aligned_zeros(self.wiring.size, np.float32)
        padded[self.wiring.slots] = w.astype(np.float32)
        return padded

    def _present(
        self, job: int, w: Singles, images: Images, labels: Ints | None = None, rates: Singles | None = None,
        into: Singles | None = None,
    ) -> tuple[Floats, Singles]:  # fmt: skip
        """Returns each image's sums, and the last one's signals."""
        wiring, count, squared = self.wiring, len(images), job == CURVATURE
        y, squares, delta = aligned_zeros(3 * SIGNALS, np.float32).reshape(3, -1)
        y[: wiring.sites[1, 0, PLACE]] = -1
        sums = np.empty((count, WIDTH), np.float32)
        present(
            job, wiring.plan, wiring.sites, wiring.taps, wiring.links, self.entropy,
            np.require(images, np.float32, ["C", "W"]).reshape(count * SIDE**2),
            np.zeros(count, np.int64) if labels is None else labels.reshape(count),
            w, w * w if squared else w, w if rates is None else rates, w if into is None else into,
            y, squares if squared else y, delta, sums.ravel(),
        )  # fmt: skip
        return sums[:, :DIGITS].astype(np.float64), y


class DenseNetwork:
    """Every pixel feeds each of 40 hidden units: the multilayer perceptron of the other labs."""

    def __init__(self, entropy: bool) -> None:
        sizes, self.entropy = (SIDE**2, DENSE_UNITS, DIGITS), entropy
        self.network = Network(sizes, "tanh", "softmax", "entropy") if entropy else Network(sizes, "tanh", "tanh")
        self.count = self.network.count
        self.fan_in = np.zeros(self.count)
        for layer in self.network.layers(self.fan_in):
            layer[:-1] = len(layer) - 1
        self._targets = np.eye(DIGITS) if entropy else TARGET * (2 * np.eye(DIGITS) - 1)

    def sums(self, w: Floats, images: Images) -> Floats:
        return self.network.sums(w, images)

    def signals(self, w: Floats, image: Images) -> list[Floats]:
        return [self.network.signals(w, image[None])[1][0]]

    def learn(self, w: Floats, rates: Floats, images: Images, labels: Ints) -> list[Floats]:
        network, reached = self.network, []
        packed, packed_rates = network.packed(w), network.packed(rates)
        y, delta = aligned_zeros(2 * network.stride).reshape(2, -1)
        for part in _ALL_THEN_LAST:
            _learn_dense(
                network.plan, network.stride, network.blame, images[part].astype(np.float64),
                self._targets[labels[part]], packed, packed_rates, aligned_zeros(len(packed)), y, delta,
            )  # fmt: skip
            reached.append(packed[network.slots])
        return reached

    def gradient(self, w: Floats, images: Images, labels: Ints) -> Floats:
        return self.network.gradient(w, images, self._targets[labels])

    def curvatures(self, w: Floats, images: Images) -> Floats:
        return self.network.curvatures(w, images)


@kernel
def _learn_dense(
    plan: Ints, stride: int, blame: int, x: Floats, d: Floats, w: Floats, rates: Floats, g: Floats, y: Floats,
    delta: Floats,
) -> None:  # fmt: skip
    # A literal 1 would have numba compile the three kernels anew.
    rows = len(y) // stride
    for n in range(len(x)):
        for i in range(x.shape[1]):
            y[i] = x[n, i]
        for k in range(DIGITS):
            delta[plan[len(plan) - 2, ROW_PLACE] + k] = d[n, k]
        forward(plan, w, y, rows, stride)
        backward(plan, w, y, delta, rows, stride, blame)
        add_products(plan, g, y, delta, rows, stride, 1.0)
        for at in range(len(w)):
            w[at] += rates[at] * g[at]
            g[at] = 0.0


DigitNetwork = MapNetwork | DenseNetwork


@cache
def network_of(kind: str, entropy: bool) -> DigitNetwork:
    return DenseNetwork(entropy) if kind == "dense" else MapNetwork(kind == "shared", entropy)
