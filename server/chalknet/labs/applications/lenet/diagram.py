"""The network from top to bottom, with the receptive field of one unit or the copies of one weight picked out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.learners.lenet.networks import DENSE_UNITS, DenseNetwork, Images, MapNetwork
from chalknet.learners.lenet.shared_backprop import MARGIN, SIDE
from chalknet.learners.lenet.wiring import KERNEL, MAP_COUNT, MAP_SIDES, READS, STRIDE
from chalknet.picture import AnyMark, Boxes, Panel, Points, Text, Tiles, bare, bars, segments

POINT = "point"
_LARGE, _LOWER, _LEFT, _PITCH = 4.1, 4.6, 4.6, 1.35
"""The side of the two blocks on the left, the top of the lower one, where the layers begin, and a map's room."""
_RIGHT = _LEFT + MAP_COUNT * _PITCH
_TOP, _HEADING_RISE = 11.1, 0.36
_PALE = 1.5
"""Most signals are near ±1, and in full color they would drown the focus."""


@dataclass(frozen=True)
class Squares:
    """Square images of `cells` × `cells`, whose rows count from the top."""

    centers: Floats
    side: float
    cells: int

    def tiles(self, values: ArrayLike, **style: Any) -> Tiles:
        images = np.reshape(values, (-1, self.cells, self.cells))[:, ::-1]
        return Tiles(self.centers, images, (self.side, self.side), smooth=False, role="faint", **style)

    def at(self, square: Any, row: Any, column: Any) -> Floats:
        """The top left corner of a cell."""
        offset = np.stack(np.broadcast_arrays(column, np.negative(row)), axis=-1) / self.cells + [-0.5, 0.5]
        return self.centers[square] + self.side * offset

    def boxes(self, square: Any, row: Any, column: Any, span: int) -> Floats:
        """Around `span` × `span` cells, cut off at the square's edge."""
        top, left, bottom, right = (np.clip(cell, 0, self.cells) for cell in (row, column, row + span, column + span))
        return np.hstack([np.atleast_2d(self.at(square, *cell)) for cell in ((bottom, left), (top, right))])

    def frames(self) -> Floats:
        return self.boxes(np.arange(len(self.centers)), 0, 0, self.cells)

    def cell_at(self, square: int, x: float, y: float) -> int:
        across, down = (np.array([x, y]) - self.at(square, 0, 0)) * [1, -1] * self.cells / self.side
        return self.cells * int(np.clip(down, 0, self.cells - 1)) + int(np.clip(across, 0, self.cells - 1))


def _grid(left: float, top: float, columns: int, count: int, pitch: float) -> Floats:
    row, column = np.divmod(np.arange(count), columns)
    return np.column_stack([left + pitch * (column + 0.5), top - pitch * (row + 0.5)])


def _row(top: float, side: float, cells: int) -> Squares:
    """A square for each map."""
    return Squares(_grid(_LEFT, top + (_PITCH - side) / 2, MAP_COUNT, MAP_COUNT, _PITCH), side, cells)


def _large(top: float, count: int, cells: int) -> Squares:
    """`count` × `count` squares that fill a block on the left."""
    return Squares(
        _grid(0.05, top, count, count**2, _LARGE / count), _LARGE / count * (0.88 if count > 1 else 1), cells
    )


_INPUT = _large(_TOP, 1, SIDE)
_EIGHTS = (_row(7.0, 0, 1).centers[:, None] + _grid(-0.62, 0, 4, 8, 0.31)).reshape(-1, 2)
_KERNELS = _row(_TOP, 1.2, KERNEL), Squares(_EIGHTS, 0.28, KERNEL)
_MAPS = _row(9.05, 1.2, MAP_SIDES[0]), _row(5.5, 1.2, MAP_SIDES[1])
_DENSE = Squares(_grid(_LEFT, _TOP + 0.06, 10, DENSE_UNITS, 1.62), 1.5, SIDE)
_POINTABLE = (*_KERNELS, *_MAPS, _DENSE)
_KEYS_EACH = 100


@dataclass(frozen=True)
class Focus:
    """One connection: into a `unit` of a `map`, through the `weight`-th of that unit's weights."""

    layer: int
    map: int
    unit: int
    weight: int
    on_weight: bool

    def place(self, network: MapNetwork | DenseNetwork) -> tuple[int, int]:
        """The weight's place in w, and how many connections share it."""
        if isinstance(network, DenseNetwork):
            return self.weight * DENSE_UNITS + self.unit % DENSE_UNITS, 1
        units = network.kernels[self.layer][self.map].reshape(MAP_SIDES[self.layer] ** 2, -1)
        copies = units[:, self.weight % units.shape[1]]
        place = copies[self.unit % len(units)]
        return int(place), int((copies == place).sum())


def pointed_at(handle: Handle) -> dict[str, int | bool]:
    """The settings that move the focus to what is under the pointer."""
    group, square = divmod(handle.key, _KEYS_EACH)
    if group >= len(_POINTABLE) or square >= len(_POINTABLE[group].centers):
        raise InputError("There is no such part of the network.")
    cell = _POINTABLE[group].cell_at(square, handle.x, handle.y)
    if _POINTABLE[group] is _DENSE:
        return {"unit": square, "weight": cell}
    if group >= len(_KERNELS):
        return {"layer": group - len(_KERNELS), "map": square, "unit": cell, "on_weight": False}
    map_index, read = divmod(square, READS.shape[1] if group else 1)
    return {"layer": group, "map": map_index, "weight": read * KERNEL**2 + cell, "on_weight": True}


def _sensors(*groups: int) -> Boxes:
    frames = [_POINTABLE[group].frames() for group in groups]
    keys = [_KEYS_EACH * group + np.arange(len(boxes)) for group, boxes in zip(groups, frames, strict=True)]
    return Boxes(np.concatenate(frames), fill=0, hover=POINT, tap=POINT, keys=np.concatenate(keys))


def _heading(squares: Squares, words: str) -> tuple[float, float, str]:
    left, top = squares.at(0, 0, 0)
    return left, top + _HEADING_RISE, words


def _strongest(weights: Floats) -> float:
    return max(2.5 * float(np.sqrt(np.mean(np.square(weights)))), 1e-6)


def _weight_tiles(squares: Squares, weights: Floats, full: float) -> Tiles:
    return squares.tiles(weights.clip(-full, full), full=full)


def _outline(corners: Floats, fill: float = 0.0) -> Boxes:
    return Boxes(corners, role="update", fill=fill, width=2)


def _receptive_field(focus: Focus) -> list[AnyMark]:
    maps = _MAPS[focus.layer]
    row, column = divmod(focus.unit % maps.cells**2, maps.cells)
    unit = maps.boxes(focus.map, row, column, 1)
    top, left, span = STRIDE * row - MARGIN, STRIDE * column - MARGIN, KERNEL
    marks: list[AnyMark] = [_outline(unit)]
    if focus.layer:
        marks.append(_outline(_MAPS[0].boxes(READS[focus.map], top, left, span)))
        top, left, span = STRIDE * top - MARGIN, STRIDE * left - MARGIN, STRIDE * (span - 1) + KERNEL
    field = _INPUT.boxes(0, top, left, span)
    rays = segments(
        [field[0, [2, 1]], field[0, 2:]], [unit[0, :2], unit[0, [0, 3]]], role="update", width=1, opacity=0.6
    )
    return [rays, *marks, _outline(field, 0.15)]


def _copies(focus: Focus, tied: bool) -> list[AnyMark]:
    """A dot on each signal that the weight multiplies, and a frame around the units that use it."""
    maps, reads = _MAPS[focus.layer], READS.shape[1] if focus.layer else 1
    read, down, across = np.unravel_index(focus.weight % (reads * KERNEL**2), (reads, KERNEL, KERNEL))
    rows, columns = np.divmod(np.arange(maps.cells**2) if tied else np.array([focus.unit % maps.cells**2]), maps.cells)
    below, square = (_MAPS[0], READS[focus.map, read]) if focus.layer else (_INPUT, 0)
    cells = np.array([STRIDE * rows + down, STRIDE * columns + across]) - MARGIN
    cells = cells[:, ((cells >= 0) & (cells < below.cells)).all(axis=0)]
    return [
        _outline(_KERNELS[focus.layer].boxes(focus.map * reads + read, down, across, 1)),
        _outline(maps.boxes(focus.map, rows[0], columns[0], maps.cells if tied else 1)),
        Points(below.at(square, *(cells + 0.5)), role="update", shape="dot", size=2 if focus.layer else 3.5),
    ]


Headings = list[tuple[float, float, str]]


def _map_layers(network: MapNetwork, w: Floats, signals: list[Floats], focus: Focus) -> tuple[list[AnyMark], Headings]:
    tied = focus.place(network)[1] > 1
    marks: list[AnyMark] = []
    for layer, places in enumerate(network.kernels):
        shown = w[places[:, focus.unit % places.shape[1]]]
        marks += [
            _weight_tiles(_KERNELS[layer], shown, _strongest(shown)),
            _MAPS[layer].tiles(signals[layer], full=_PALE),
        ]
    side, places = MAP_SIDES[focus.layer], network.kernels[focus.layer][focus.map]
    read, cell = divmod(focus.weight % places[0].size, KERNEL**2)
    mosaic = _large(_LOWER, side, KERNEL)
    marks.append(_weight_tiles(mosaic, w[places[:, read]], _strongest(w[places])))
    unit = focus.unit % side**2
    if focus.on_weight:
        sharers = np.arange(side**2) if tied else np.array([unit])
        dots = mosaic.at(sharers, cell // KERNEL + 0.5, cell % KERNEL + 0.5)
        marks += [*_copies(focus, tied), Points(dots, role="update", shape="dot", size=2 + focus.layer)]
    else:
        marks += [*_receptive_field(focus), _outline(mosaic.frames()[[unit]])]
    headings = [
        _heading(_KERNELS[0], "12 kernels of 5×5" if tied else "The kernel of one unit in each map"),
        _heading(_MAPS[0], "12 maps of 8×8"),
        _heading(_KERNELS[1], "8 kernels for each map below"),
        _heading(_MAPS[1], "12 maps of 4×4"),
        (0.05, _LOWER + 1.05, f"Map {focus.map + 1}’s units"),
        (0.05, _LOWER + 0.3, "share a kernel" if tied else "share nothing"),
    ]
    return [*marks, _sensors(0, 1, 2, 3)], headings


def _dense_layer(network: DenseNetwork, w: Floats, focus: Focus) -> tuple[list[AnyMark], Headings]:
    weights, unit = network.network.layers(w)[0][:-1].T, focus.unit % DENSE_UNITS
    large, full = _large(_LOWER, 1, SIDE), _strongest(weights)
    pixel = divmod(focus.weight, SIDE)
    marks: list[AnyMark] = [_weight_tiles(_DENSE, weights, full), _weight_tiles(large, weights[unit], full)]
    marks.append(_outline(np.vstack([_DENSE.frames()[unit], _INPUT.boxes(0, *pixel, 1), large.boxes(0, *pixel, 1)])))
    headings = [_heading(_DENSE, "Each unit has a weight for every pixel"), _heading(large, f"Unit {unit + 1}")]
    return [*marks, _sensors(4)], headings


def _output_bars(outputs: Floats, label: int | None, entropy: bool) -> list[AnyMark]:
    x, base, height = _LEFT + (_RIGHT - _LEFT) / 10 * (np.arange(10) + 0.5), 0.7, 1.25
    heights = base + height * (outputs if entropy else (outputs + 1) / 2)
    best = int(outputs.argmax())
    tips = [f"output {digit}: {value:.2f}" for digit, value in enumerate(outputs.tolist())]
    return [
        bars(x, base + height, base=base, role="faint", fill=0.3, tips=tips),
        bars(x, heights, base=base, role="before"),
        bars(x[[best]], heights[best], base=base, role="class1" if label in (None, best) else "alert", fill=1),
        Text(np.column_stack([x, np.full(10, 0.25)]), list("0123456789"), size=15, room=0.65, bold=True),
    ]


def network_panel(
    network: MapNetwork | DenseNetwork, w: Floats, image: Images, outputs: Floats, label: int | None, focus: Focus,
    title: str,
) -> Panel:  # fmt: skip
    signals = network.signals(w, image)
    if isinstance(network, DenseNetwork):
        layers, headings = _dense_layer(network, w, focus)
        note = "Point at a unit’s weights to enlarge them."
    else:
        layers, headings = _map_layers(network, w, signals, focus)
        note = "Point at a map for a unit’s field, or at a kernel for a weight’s copies."
    count = len(signals[-1])
    pitch = (_RIGHT - _LEFT) / count
    hidden = Squares(_grid(_LEFT, 3.45, count, count, pitch), 0.85 * pitch, 1)
    headings += [
        _heading(_INPUT, "16×16 pixels"),
        _heading(hidden, f"{count} hidden units"),
        (_LEFT, 2.4, "10 outputs"),
    ]
    marks = [
        _INPUT.tiles(image, palette="gray", low=-1, high=1),
        *layers,
        hidden.tiles(signals[-1], full=_PALE),
        *_output_bars(outputs, label, network.entropy),
        Text(
            [heading[:2] for heading in headings],
            [heading[2] for heading in headings],
            align="left",
            size=12,
            room=0.55,
        ),
    ]
    return Panel(
        "network", title, bare(0, _RIGHT), bare(0, _TOP + 0.7), marks, place="stage", equal=True, height=1.2, note=note
    )
