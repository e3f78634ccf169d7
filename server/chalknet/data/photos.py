"""Gray photographs, bundled or the user's own, as rows of pixels from 0 to 255 with the top row first."""

from functools import cache
from importlib.resources import files

import numpy as np
import scipy

from chalknet.arrays import Floats
from chalknet.data.dataset import Dataset
from chalknet.data.media import LONGEST_SIDE
from chalknet.errors import InputError

BLOCK = 8
WHITE = 255.0
CREDITS = {"camera": "Photograph by Lav Varshney, CC0.", "grass": "From scikit-image, CC0."}
_SHORTEST_SIDE = 2 * BLOCK
_MARKER = "picture"


@cache
def bundled(name: str, side: int) -> Floats:
    with (files("chalknet.data") / "sets" / "photos.npz").open("rb") as file, np.load(file) as archive:
        return fitted(archive[name].astype(np.float64), side)


def as_data(pixels: Floats) -> Dataset:
    """`pixels` run from 0 to 1."""
    data = Dataset.of(np.round(WHITE * pixels), target=_MARKER)
    check(data)
    return data


def check(data: Dataset) -> None:
    if data.target != _MARKER or max(data.x.shape) > LONGEST_SIDE or data.x.min() < 0 or data.x.max() > WHITE:
        raise InputError("This lab takes a picture, not a table.")
    if min(data.x.shape) < _SHORTEST_SIDE:
        raise InputError(f"That picture is too small or too thin: each side needs {_SHORTEST_SIDE} pixels.")


def fitted(pixels: Floats, side: int) -> Floats:
    """Shrunk until it is no longer than `side`, then cropped to whole blocks."""
    shrink = max(pixels.shape) / side
    if shrink > 1:
        smooth = scipy.ndimage.gaussian_filter(pixels, 0.4 * (shrink - 1))
        pixels = np.round(scipy.ndimage.zoom(smooth, 1 / shrink, order=1, mode="nearest", grid_mode=True))
    rows, columns = (length - length % BLOCK for length in pixels.shape)
    return pixels[:rows, :columns]


def to_blocks(pixels: Floats) -> Floats:
    """A row for each block, in reading order."""
    rows, columns = pixels.shape
    return pixels.reshape(rows // BLOCK, BLOCK, columns // BLOCK, BLOCK).swapaxes(1, 2).reshape(-1, BLOCK * BLOCK)


def from_blocks(blocks: Floats, shape: tuple[int, ...]) -> Floats:
    return blocks.reshape(shape[0] // BLOCK, shape[1] // BLOCK, BLOCK, BLOCK).swapaxes(1, 2).reshape(shape)
