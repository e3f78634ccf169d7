"""Two things that only a map in the plane has: cells that lie face down, and a tour."""

import numpy as np

from chalknet.arrays import Floats, Ints


def flipped_share(nodes: Floats) -> float:
    """For nodes of shape (rows, columns, 2): the share of cells that face the other way from most."""
    rising, falling = nodes[1:, 1:] - nodes[:-1, :-1], nodes[:-1, 1:] - nodes[1:, :-1]
    areas = rising[..., 0] * falling[..., 1] - rising[..., 1] * falling[..., 0]
    return float(min(np.mean(areas > 0), np.mean(areas < 0)))


def tour(cities: Floats, ring: Floats, winners: Ints) -> Ints:
    """The order in which a ring of nodes passes the cities. Those that share a node go in its direction."""
    heading = (np.roll(ring, -1, axis=0) - np.roll(ring, 1, axis=0))[winners]
    return np.lexsort(((cities * heading).sum(axis=1), winners))


def tour_length(cities: Floats) -> float:
    return float(np.linalg.norm(cities - np.roll(cities, 1, axis=0), axis=1).sum())
