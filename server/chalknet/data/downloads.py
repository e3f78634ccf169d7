"""Getting and loading the real USPS digits (`usps`) and spoken digits (`fsdd`). Only `get` uses the network."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from chalknet.data.downloads_files import MOST_BYTES, candidates, read_files
from chalknet.data.downloads_sets import PUBLISHED, Arrays, Published
from chalknet.errors import InputError
from chalknet.home import cache_folder, data_folder

Progress = Callable[[float], None]
"""Is told what fraction has arrived. At 1 the content check begins."""

_PATIENCE_SECONDS = 15


@dataclass(frozen=True, eq=False)
class ZipDigits:
    images: NDArray[np.float32]
    """16×16 each, with ink 1 and paper −1."""
    labels: NDArray[np.int64]


@dataclass(frozen=True)
class SpokenDigit:
    samples: NDArray[np.int16]
    """Mono, at 8 kHz."""
    digit: int
    speaker: str
    take: int

    @property
    def is_test(self) -> bool:
        return self.take < 5


def usps() -> tuple[ZipDigits, ZipDigits]:
    """The 7,291 training digits and the 2,007 test digits."""
    return _zip_digits(_parsed_copy("usps"))


def fsdd() -> tuple[SpokenDigit, ...]:
    """All 3,000 recordings, in the order of their file names."""
    return _spoken_digits(_parsed_copy("fsdd"))


def find_set(name: str) -> Published:
    if name not in PUBLISHED:
        raise InputError(f"There is no such data set. Choose {' or '.join(PUBLISHED)}.")
    return PUBLISHED[name]


def is_present(name: str) -> bool:
    """Whether the set can be loaded with no download."""
    return stored_at(name).exists() or _named_folder(find_set(name)) is not None


def stored_at(name: str) -> Path:
    return data_folder() / "sets" / f"{find_set(name).name}.npz"


def get(name: str, source: Path | None = None, progress: Progress = lambda fraction: None) -> Path:
    """Checks the set and stores it: from `source`, or else from CHALKNET_DATA, or else by download."""
    published = find_set(name)
    source = source or _named_folder(published)
    arrays = _read(published, source, str(source), progress) if source else _download(published, progress)
    return _store(arrays, stored_at(name))


def _named_folder(published: Published) -> Path | None:
    folder = os.environ.get("CHALKNET_DATA")
    return Path(folder) if folder and any(candidates(published, Path(folder))) else None


def _read(published: Published, source: Path, called: str, progress: Progress = lambda fraction: None) -> Arrays:
    progress(1)
    try:
        return published.parse(read_files(published, source))
    except InputError as error:
        raise InputError(f"{called} does not hold the {published.title}: {error}.") from None


@dataclass
class _Meter:
    """What pooch asks of a progress bar."""

    progress: Progress
    expected: float
    total: int = 0
    received: int = 0

    def update(self, count: int) -> None:
        self.received += count
        if self.received > MOST_BYTES:
            raise InputError("The download was stopped, because it is far larger than the data set.")
        self.progress(min(self.received / max(self.total, self.expected), 0.99))

    def reset(self) -> None:
        # After a file, pooch resets the bar and then reports the file's whole length again.
        self.received -= self.total

    def close(self) -> None:
        pass


def _download(published: Published, progress: Progress) -> Arrays:
    import pooch  # Slow to import, and seldom needed.

    meter = _Meter(progress, published.megabytes * 2**20)
    fetch = pooch.HTTPDownloader(progressbar=meter, chunk_size=2**15, timeout=_PATIENCE_SECONDS)
    with tempfile.TemporaryDirectory() as folder:
        for address in published.addresses:
            parts = urlsplit(address)
            file = Path(folder, parts.path.rpartition("/")[2])
            try:
                fetch(address, str(file), None)
            except OSError as error:
                answer = getattr(error, "response", None)
                cause = "Is this computer offline?" if answer is None else f"It answered {answer.status_code}."
                raise InputError(
                    f"Could not download the {published.title} from {parts.hostname}. {cause} Try again later, "
                    f"or use a copy: chalknet data get {published.name} --from PATH"
                ) from None
        return _read(published, file, "The download", progress)


def _store(arrays: Arrays, path: Path) -> Path:
    """Appears whole or not at all."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            np.savez(Path(folder, path.name), **arrays)  # type: ignore[arg-type]
            return Path(folder, path.name).replace(path)
    except OSError as error:
        raise InputError(f"Could not write to {path.parent}: {error.strerror}.") from None


def _parsed_copy(name: str) -> Path:
    if (stored := stored_at(name)).exists():
        return stored
    published = find_set(name)
    folder = _named_folder(published)
    if folder is None:
        raise InputError(f"The {published.title} are not on this computer yet. To get them: chalknet data get {name}")
    cached = cache_folder() / "sets" / stored.name
    return cached if cached.exists() else _store(_read(published, folder, str(folder)), cached)


def _load(path: Path) -> Arrays:
    try:
        with np.load(path) as archive:
            return dict(archive)
    except (OSError, EOFError, ValueError, BadZipFile):
        raise InputError(f"{path} is damaged. To replace it: chalknet data get {path.stem} --again") from None


@cache
def _zip_digits(path: Path) -> tuple[ZipDigits, ZipDigits]:
    tables = _load(path)
    train, test = (
        ZipDigits(
            np.divide(table[:, 1:], 1000, dtype=np.float32).reshape(-1, 16, 16), table[:, 0].astype(np.int64) // 1000
        )
        for table in (tables["train"], tables["test"])
    )
    return train, test


@cache
def _spoken_digits(path: Path) -> tuple[SpokenDigit, ...]:
    arrays = _load(path)
    names = (name.removesuffix(".wav").split("_") for name in arrays["names"].tolist())
    return tuple(
        SpokenDigit(samples, int(digit), speaker, int(take))
        for samples, (digit, speaker, take) in zip(np.split(arrays["samples"], arrays["ends"][:-1]), names, strict=True)
    )
