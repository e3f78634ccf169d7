"""Pictures to remember, as rows of ±1 with the bottom line of pixels first."""

from collections.abc import Sequence

import numpy as np

from chalknet.arrays import Floats

SIDE = 16
NEURONS = SIDE * SIDE
MOST_DRAWN = 8

_PICTURES = """
................ ####........#### ............#... ........########
..####....####.. ##............## ....#......###.. ..##....##..####
.######..######. #..............# ...###....#####. .####...#....###
################ #...##....##...# ...###...####### .####...#....###
################ ....##....##.... ..#####.....#... ..##....##..####
################ ....##....##.... ..#####.....#... ........########
################ ................ .#######........ ........########
################ ................ .#######........ ........########
.##############. ..##........##.. #########....... ########........
..############.. ..###......###.. #########...#... ########........
...##########... ...##########... ....#......###.. ########........
....########.... ....########.... ....#.....#####. ##..####..##....
.....######..... #.....####.....# ################ #....###.####...
......####...... #..............# ################ #....###.####...
.......##....... ##............## ################ ##..####..##....
................ ####........#### ################ ########........
"""
_LETTERS = """
.######. .######. .#####.. .#####..
.##..... .##..... .##..##. .##..##.
.##..... .##..... .##..##. .##..##.
.#####.. .#####.. .#####.. .#####..
.##..... .##..... .##..... .##..##.
.##..... .##..... .##..... .##..##.
.##..... .##..... .##..... .##..##.
.######. .##..... .##..... .#####..
"""


def _read(art: str) -> Floats:
    lines = [[[pixel == "#" for pixel in part] for part in line.split()] for line in art.strip().splitlines()]
    images = np.where(lines, 1.0, -1.0)[::-1].swapaxes(0, 1)
    return enlarged(images.reshape(len(images), -1), SIDE // images.shape[1])


def pictures() -> Floats:
    """Four that have little in common."""
    return _read(_PICTURES)


def letters() -> Floats:
    """Four that share most of their pixels."""
    return _read(_LETTERS)


def enlarged(rows: Floats, factor: int) -> Floats:
    side = round(rows.shape[1] ** 0.5)
    return rows.reshape(-1, side, side).repeat(factor, axis=1).repeat(factor, axis=2).reshape(len(rows), -1)


def noise(seed: int, count: int, size: int = NEURONS) -> Floats:
    return np.where(np.random.default_rng([seed, 2]).random((count, size)) < 0.5, 1.0, -1.0)


def packed(rows: Floats) -> tuple[int, ...]:
    """A number for each line of pixels, with a bit for each pixel: small enough for a link."""
    return tuple(((rows.reshape(-1, SIDE) > 0) @ (1 << np.arange(SIDE))).tolist())


def unpacked(lines: Sequence[int]) -> Floats:
    """At least one picture. Missing lines are blank."""
    padded = np.array([*lines, *[0] * (-len(lines) % SIDE if lines else SIDE)])
    return np.where(padded[:, None] >> np.arange(SIDE) & 1, 1.0, -1.0).reshape(-1, NEURONS)
