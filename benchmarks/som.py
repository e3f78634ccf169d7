"""The self-organizing map against MiniSom: the same start, samples and schedules, to the same weights."""

import numpy as np
from minisom import MiniSom

from benchmarks.timing import race
from chalknet.learners.lattice import Topology
from chalknet.learners.som import Som, SomParams


def compare(side: int, width: int, steps: int, target: float, lattice: Topology = "square") -> None:
    """`side` must be odd on a hex lattice, for MiniSom to shift the same rows."""
    x = np.random.default_rng(0).uniform(size=(1_000, width))
    params = SomParams(lattice=lattice, rows=side, cols=side, cooling=steps, order="cyclic")
    fresh = Som(params, x)
    schedule = [fresh.schedule(clock) for clock in range(steps)]

    def ours() -> Som:
        learner = Som(params, x)
        learner.advance(steps)
        return learner

    topology = "hexagonal" if lattice == "hex" else "rectangular"
    peer = MiniSom(side, side, width, topology=topology, decay_function=lambda _start, clock, _end: schedule[clock][0])
    peer._sigma_decay_function = lambda _start, clock, _end: schedule[clock][1]

    def theirs() -> None:
        peer._weights = fresh.weights.reshape(side, side, width).swapaxes(0, 1).copy()
        peer.train(x, steps)

    race(f"{side}×{side} {lattice} in {width}-D, {steps:,} samples", ours, theirs, target, rounds=3)
    np.testing.assert_allclose(ours().weights, peer.get_weights().swapaxes(0, 1).reshape(-1, width), atol=1e-8)


def main() -> None:
    compare(20, 2, 10_000, 50)
    compare(50, 3, 5_000, 40)
    compare(12, 256, 5_000, 10)
    compare(13, 15, 5_000, 2, "hex")
