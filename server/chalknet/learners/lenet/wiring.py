"""The layers of the 1989 network, as the tables that `shared_backprop` reads.

16×16 pixels feed 12 maps of 8×8, then 12 maps of 4×4, then 30 units, then 10. A unit of a map sees 5×5 places of the
layer below, two places on from its neighbor, with −1 beyond the edge. Every unit has a bias of its own.

>>> wiring = wiring_of(tied=True)
>>> wiring.units, wiring.connections, wiring.count
(1256, 64660, 9760)
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from chalknet.arrays import Flags, Ints
from chalknet.learners.lenet.shared_backprop import (
    DIGITS,
    LAYERS,
    LINKS,
    MARGIN,
    PADDED_SIDE,
    PLACE,
    SIDE,
    SITES,
    WEIGHTS,
)
from chalknet.learners.single_lanes import WIDTH

MAP_COUNT, KERNEL, STRIDE, HIDDEN = 12, 5, 2, 30
MAP_SIDES = (8, 4)
READS = (4 * (np.arange(MAP_COUNT)[:, None] // 4) + np.arange(8)) % MAP_COUNT
"""The eight first-layer maps that each second-layer map reads. The paper does not say which they were."""

_PADDED_MAP = MAP_SIDES[0] + 2 * MARGIN
_STARTS = np.cumsum([PADDED_SIDE**2, WIDTH * _PADDED_MAP**2, WIDTH * MAP_SIDES[1] ** 2, 2 * WIDTH, WIDTH]).tolist()
"""Where each layer after the pixels begins among the signals, and then where they end."""
SIGNALS = _STARTS[-1]


@dataclass(frozen=True)
class _Layer:
    sources: Ints
    places: Ints
    taps: Ints
    alive: Flags
    """For each site, the lanes that are units."""
    wired: Flags
    """For each tap, the lanes that read it."""


def _grid(side: int, down: int, across: int) -> Ints:
    return np.add.outer(down * np.arange(side), across * np.arange(side)).ravel()


def _layers() -> list[_Layer]:
    lanes, maps, row = np.arange(WIDTH), np.arange(MAP_COUNT), WIDTH * _PADDED_MAP
    first, second, third, last = _STARTS[:LAYERS]
    # Taps come in fours, so the first layer's 25 are followed by three that nothing reads.
    pixels = np.append(_grid(KERNEL, PADDED_SIDE, 1), [0, 0, 0])
    reads = np.zeros((MAP_COUNT, WIDTH), bool)
    reads[READS, maps[:, None]] = True
    second_places, hidden = second + WIDTH * np.arange(16), np.arange(2 * WIDTH)
    return [
        _Layer(
            _grid(8, STRIDE * PADDED_SIDE, STRIDE), first + MARGIN * (row + WIDTH) + _grid(8, row, WIDTH), pixels,
            np.tile(lanes < MAP_COUNT, (64, 1)), (np.arange(len(pixels)) < KERNEL**2)[:, None],
        ),
        _Layer(
            first + _grid(4, STRIDE * row, STRIDE * WIDTH), second_places,
            np.add.outer(_grid(KERNEL, row, WIDTH), maps).ravel(),
            np.tile(lanes < MAP_COUNT, (16, 1)), np.tile(reads, (KERNEL**2, 1)),
        ),
        _Layer(
            np.zeros(2, int), third + hidden[::WIDTH], np.add.outer(second_places, maps).ravel(),
            (hidden < HIDDEN).reshape(2, WIDTH), np.ones((16 * MAP_COUNT, 1), bool),
        ),
        _Layer(np.array([third]), np.array([last]), hidden, (lanes < DIGITS)[None], (hidden < HIDDEN)[:, None]),
    ]  # fmt: skip


class Wiring:
    """Untied, each unit of a map keeps its connections but has weights of its own."""

    def __init__(self, tied: bool) -> None:
        layers = _layers()
        self.plan = np.zeros((LAYERS, 4), np.int64)
        self.sites = np.zeros((LAYERS, 64, 5), np.int64)
        self.taps = np.zeros((LAYERS, max(len(layer.taps) for layer in layers)), np.int64)
        self.links = np.zeros((LAYERS, 64, 9, 2), np.int64)
        """For each site, the sites above that read it: their weights from its first map, and their place."""
        self.unit_places = [(layer.places[:, None] + np.arange(WIDTH))[layer.alive] for layer in layers]
        self.units = SIDE**2 + sum(map(len, self.unit_places))
        self.size = self.count = self.connections = 0
        """The length of the kernels' padded vector, the number of parameters, and the number of their copies."""
        self.weights: list[Ints] = []
        """A layer's parameters by set of weights, tap and lane, each as its place in w; −1 where there is none."""
        self.biases: list[Ints] = []
        """The same by site and lane."""
        self._slots: list[Ints] = []
        for index, layer in enumerate(layers):
            self._lay_out(index, layer, len(layer.places) if tied and index < len(MAP_SIDES) else 1)
            if index:
                self._link(index, layer)
        self.slots = np.concatenate(self._slots)
        """Where each parameter lies in the padded vector."""

    def _lay_out(self, index: int, layer: _Layer, copies: int) -> None:
        sites, taps = len(layer.places), len(layer.taps)
        connected = layer.alive[:, None, :] & layer.wired
        self.connections += int(connected.sum() + layer.alive.sum())
        weights = self.size + WIDTH * taps * (np.arange(sites) // copies)
        self.weights.append(self._numbered(connected[::copies]))
        biases = self.size + WIDTH * np.arange(sites)
        self.biases.append(self._numbered(layer.alive))
        self.plan[index] = sites, taps, copies, layer.alive[0].sum()
        self.sites[index, :sites, :4] = np.column_stack([layer.sources, layer.places, weights, biases])
        self.taps[index, :taps] = layer.taps

    def _numbered(self, real: Flags) -> Ints:
        numbers = np.where(real, self.count + real.cumsum().reshape(real.shape) - 1, -1)
        self._slots.append(self.size + np.flatnonzero(real))
        self.size += real.size
        self.count += int(real.sum())
        return numbers

    def _link(self, index: int, layer: _Layer) -> None:
        read = layer.sources[:, None] + layer.taps
        for below, site in enumerate(self.sites[index - 1, : self.plan[index - 1, SITES]]):
            readers, taps = np.nonzero(read == site[PLACE])
            site[LINKS] = len(readers)
            weights = self.sites[index, readers, WEIGHTS] + WIDTH * taps
            self.links[index - 1, below, : len(readers)] = np.column_stack([weights, layer.places[readers]])


@cache
def wiring_of(tied: bool) -> Wiring:
    return Wiring(tied)
