"""The small frames that a class follows, each compressed once for everyone.

A message is a u16, then layers (see frames.py) in raw deflate. The number says how many bytes at the end of
the previous message, inflated, are the dictionary. Most of a frame repeats the last, and so costs next to nothing.
"""

import math
import zlib
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chalknet.labs.stage import DATA_HANDLE
from chalknet.learners.learner import Status
from chalknet.picture import AnyMark, Axis, Card, Lines, Panel, Points, Readout, Tiles

_WINDOW = 32_000
_POSITIONS = ("xy", "nodes", "tails", "heads", "starts", "ends")
_STEPS_ACROSS = 250
_POINTS_A_LAYER = 256
_MOST_TRACE_POINTS = 700
_MANY_TRACES = 90


@dataclass(frozen=True)
class ClassStage:
    label: str
    panel: Panel


@dataclass(frozen=True)
class ClassAside:
    """The rest of the presenter's screen. It comes less often."""

    panels: list[Panel]
    card: Card
    readouts: Sequence[Readout]
    status: Status


@dataclass(frozen=True)
class ClassHeading:
    title: str
    board: str
    step: int
    brushes: list[str]


@dataclass(frozen=True)
class ClassView(ClassHeading):
    stages: list[ClassStage]
    aside: ClassAside


class ClassFrame:
    def __init__(self, layers: dict[int, bytes], before: "ClassFrame | None") -> None:
        """The last of `layers` is the root."""
        *children, root = layers
        held = before._layers if before else {}
        self.number: int = before.number + 1 if before else 0
        self._layers: dict[int, bytes] = layers
        self._kept = [layers[key] for key in children if key in held]
        self._fresh: bytes = b"".join([*(layers[key] for key in children if key not in held), layers[root]])
        self.change = _compressed(self._fresh, before._fresh[-_WINDOW:] if before else b"")
        """For a page that has the frame before."""

    @cached_property
    def whole(self) -> bytes:
        """For any other. It ends as `change` does, so the next frame's dictionary is the same."""
        return _compressed(b"".join([*self._kept, self._fresh]), b"")


def slimmed(panel: Panel, first_added: int) -> Panel:
    """With no more digits than a phone has pixels for, and nothing that is only for the presenter's pointer."""
    axes = [axis for axis in (panel.x, panel.y, panel.z) if axis]
    grid = None if any(axis.log for axis in axes) else np.array(list(map(_grid_step, axes)), dtype=np.float32)
    return replace(panel, marks=[_slim(part, grid) for mark in panel.marks for part in _split(mark, first_added)])


def _grid_step(axis: Axis) -> float:
    """A power of two, so that a multiple of it ends in zero bits."""
    return 2.0 ** math.floor(math.log2(max(abs(axis.high - axis.low), 1e-20) / _STEPS_ACROSS))


def _split(mark: AnyMark, first_added: int) -> Iterator[AnyMark]:
    """The data goes in several marks, so that a new point changes only the last."""
    if not isinstance(mark, Points) or mark.drag != DATA_HANDLE or mark.keys is None or mark.labels:
        yield mark
        return
    ids = np.asarray(mark.keys)
    cuts = np.flatnonzero(np.diff(np.maximum((ids - first_added) // _POINTS_A_LAYER, -1))) + 1
    arrays = {name: value for name, value in vars(mark).items() if isinstance(value, np.ndarray)}
    for start, end in zip([0, *cuts], [*cuts, len(ids)], strict=True):
        part = copy(mark)
        vars(part).update({name: array[start:end] for name, array in arrays.items()})
        part.size, part.legend = round(2 * mark.size) / 2, "" if start else mark.legend
        yield part


def _slim(mark: AnyMark, grid: np.ndarray | None) -> AnyMark:
    slim = copy(mark)
    slim.tips, slim.keys, slim.tap, slim.drag = (), None, "", DATA_HANDLE * (mark.drag == DATA_HANDLE)
    if isinstance(slim, Tiles):
        # Thumbnails read as well in 32 shades as in 256.
        slim.values = np.asarray(slim.values) & 0xF8 | 4
    elif isinstance(slim, Lines) and np.ndim(slim.xy) == 3:
        # A cloud of traces, such as an eye diagram, keeps its shape with fewer.
        traces = np.asarray(slim.xy)
        if len(traces) >= _MANY_TRACES and traces.shape[1] > 2:
            stride = math.ceil(traces[..., 0].size / _MOST_TRACE_POINTS)
            slim.xy = traces[::stride]
            slim.classes = None if slim.classes is None else np.asarray(slim.classes)[::stride]
    for name, value in list(vars(slim).items()):
        if not (isinstance(value, np.ndarray) and value.dtype == np.float32):
            continue
        if name in _POSITIONS and grid is not None and value.shape[-1:] == grid.shape:
            with np.errstate(over="ignore"):
                setattr(slim, name, np.rint(value / grid) * grid)
        elif name in ("weights", "values", "sizes"):
            setattr(slim, name, (value.view(np.uint32) & np.uint32(0xFFFF0000)).view(np.float32))
    return slim


def _compressed(content: bytes, dictionary: bytes) -> bytes:
    packer = zlib.compressobj(6, wbits=-15, zdict=dictionary)
    return len(dictionary).to_bytes(2, "little") + packer.compress(content) + packer.flush()
