"""A scene packed small enough to follow the # of an address: its JSON, deflated, in URL-safe base64."""

import base64
import zlib

from chalknet.engine.scene import Scene, read_scene
from chalknet.errors import InputError

LONGEST_LINK = 100_000
_MOST_UNPACKED_BYTES = 8 * 2**20


def link_of(scene: Scene) -> str | None:
    """None if the scene is too large for a link."""
    if sum(data.x.nbytes for data in scene.datasets) > _MOST_UNPACKED_BYTES:
        return None
    text = scene.model_dump_json().encode()
    if len(text) > _MOST_UNPACKED_BYTES:
        return None
    link = pack(text)
    return link if len(link) <= LONGEST_LINK else None


def pack(text: bytes) -> str:
    return base64.urlsafe_b64encode(zlib.compress(text)).decode().rstrip("=")


def read_link(link: bytes | str, most_bytes: int = _MOST_UNPACKED_BYTES) -> Scene:
    inflater = zlib.decompressobj()
    try:
        packed = base64.urlsafe_b64decode((link.encode() if isinstance(link, str) else link) + b"==")
        text = inflater.decompress(packed, most_bytes)
    except (ValueError, zlib.error):
        text = b""
    if not inflater.eof:
        raise InputError("This link is damaged or was cut short. Ask for it again, or for a scene file.")
    return read_scene(text)
