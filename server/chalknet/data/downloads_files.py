"""Finds a data set's files in a folder or an archive. Nothing is unpacked to disk."""

import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from chalknet.data.downloads_sets import Published
from chalknet.errors import InputError

MOST_BYTES = 100 * 2**20
"""Four times the larger set, unpacked."""

_DEPTHS = ("*", "*/*", "*/*/*")
# zipfile raises RuntimeError for an archive with a password.
_UNREADABLE = (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def candidates(published: Published, folder: Path) -> Iterator[Path]:
    """The set's files and archives, up to two folders down."""
    for depth in _DEPTHS:
        for path in folder.glob(depth):
            if (_holds_data(published, path.name) or published.archives.fullmatch(path.name)) and path.is_file():
                yield path


def read_files(published: Published, source: Path) -> dict[str, bytes]:
    """By name, less any `.gz`. Naming one of the set's files stands for its folder."""
    if _holds_data(published, source.name):
        source = source.parent
    files: dict[str, bytes] = {}
    room = MOST_BYTES
    for path in candidates(published, source) if source.is_dir() else [source]:
        try:
            for name, file in _members(published, path):
                if name.removesuffix(".gz") in files:
                    continue
                content = file.read(room + 1)
                # Browsers and servers may unpack a .gz and keep its name.
                if content.startswith(b"\x1f\x8b"):
                    content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(room + 1)
                files[name.removesuffix(".gz")] = content
                room -= len(content)
                if room < 0:
                    raise InputError(f"it holds more than {MOST_BYTES // 2**20} MB")
        except _UNREADABLE:
            raise InputError(f"{path.name} is damaged, or is not a zip or tar archive") from None
    return files


def _holds_data(published: Published, name: str) -> bool:
    return published.files.fullmatch(name.removesuffix(".gz")) is not None


def _members(published: Published, path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if _holds_data(published, path.name):
        with path.open("rb") as file:
            yield path.name, file
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            for inner in zipped.namelist():
                if _holds_data(published, name := PurePosixPath(inner).name):
                    yield name, zipped.open(inner)
    else:
        with tarfile.open(path, "r|*") as tar:
            for member in tar:
                name = PurePosixPath(member.name).name
                if member.isfile() and _holds_data(published, name) and (content := tar.extractfile(member)):
                    yield name, content
