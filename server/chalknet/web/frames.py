"""Turns a screen into layers of bytes, so that only what changed is sent.

A message is a run of layers, children before parents, and the last is the envelope. A layer is
  u32 its length, u32 its JSON's length, f64 its key, the JSON, then its arrays;
little-endian, and every part starts at a multiple of 8 bytes. In the JSON, {"$layer": key} stands
for another layer, and {"$array": [type, offset], "shape": [...]} for an array. A key is a hash of
the content, so a layer that a page already holds is never sent again.
"""

import struct
from collections.abc import Set
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pydantic_core

from chalknet.engine.descriptions import LabDescription
from chalknet.engine.screen import RunView, Screen
from chalknet.picture import Panel

Reference = dict[str, int]

_HEAD = struct.Struct("<IId")
_TYPES: dict[np.dtype[Any], str] = {np.dtype("f4"): "f32", np.dtype("i4"): "i32", np.dtype("u1"): "u8"}


@dataclass(frozen=True)
class Frame:
    layers: "Layers"
    root: Reference

    def message(self, held: Set[int], confirmed: int) -> bytes:
        """For a page that has the layers `held`, and whose requests up to `confirmed` this frame shows."""
        fresh = [layer for key, layer in self.layers.items() if key not in held]
        return b"".join([*fresh, _pack({"screen": self.root, "confirmed": confirmed})[1]])


class Layers(dict[int, bytes]):
    """By key, children before parents."""

    def __init__(self, earlier: "Layers | None" = None) -> None:
        """A panel that is the very one that was packed into `earlier` is not packed again."""
        super().__init__()
        self._panels: dict[int, tuple[Panel, Reference, dict[int, bytes]]] = {}
        self._earlier_panels: dict[int, tuple[Panel, Reference, dict[int, bytes]]] = earlier._panels if earlier else {}

    def keep(self, key: int, packed: bytes) -> Reference:
        self[key] = packed
        return {"$layer": key}

    def part(self, part: Any, **children: Any) -> Reference:
        return self.keep(*_pack({**vars(part), **children}))

    def panel(self, panel: Panel) -> Reference:
        if not (packed := self._earlier_panels.get(id(panel))):
            own = Layers()
            packed = panel, own.part(panel, marks=[own.part(mark) for mark in panel.marks]), own
        self._panels[id(panel)] = packed
        self.update(packed[2])
        return packed[1]


def encode(screen: Screen, earlier: Layers | None = None) -> Frame:
    layers = Layers(earlier)
    layer, panel = layers.part, layers.panel

    def run(part: RunView) -> Reference:
        picture = part.picture
        return layer(part, picture=layer(picture, panels=list(map(panel, picture.panels)), card=layer(picture.card)))

    overlay = screen.overlay and panel(screen.overlay)
    root = layer(
        screen,
        lab=layers.keep(*_pack_lab(screen.lab)),
        setup=layer(screen.setup),
        overlay=overlay,
        comparing=layer(screen.comparing),
        runs=list(map(run, screen.runs)),
    )
    return Frame(layers, root)


@cache
def _pack_lab(description: LabDescription) -> tuple[int, bytes]:
    return _pack(description)


def _pack(value: Any) -> tuple[int, bytes]:
    arrays: list[bytes] = []
    offset = 0

    def stow(item: Any) -> Any:
        nonlocal offset
        if isinstance(item, np.generic):
            return item.item()
        if item.dtype not in _TYPES:
            return item.tolist()
        reference = {"$array": (_TYPES[item.dtype], offset), "shape": item.shape}
        arrays.append(item.tobytes() + bytes(-item.nbytes % 8))
        offset += len(arrays[-1])
        return reference

    text = pydantic_core.to_json(value, fallback=stow, inf_nan_mode="null")
    body = b"".join([text, b" " * (-len(text) % 8), *arrays])
    key = hash(body) % 2**52
    return key, _HEAD.pack(_HEAD.size + len(body), len(body) - offset, key) + body
