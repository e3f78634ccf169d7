"""The real data sets that do not ship in the package: where each is published, how it is read, and its fingerprint.

Fingerprints are of the content, so that any packing of the same data passes.
"""

import hashlib
import io
import re
import wave
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalknet.errors import InputError

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Published:
    name: str
    title: str
    credit: str
    addresses: tuple[str, ...]
    megabytes: int
    """Roughly, for a server that does not say how much it will send."""
    files: re.Pattern[str]
    """The names of the files that hold the data, less any `.gz`."""
    archives: re.Pattern[str]
    """The names of archives, in a folder, that are worth opening."""
    parse: Callable[[Mapping[str, bytes]], Arrays]
    """Checks the files' content as well."""


_USPS_FINGERPRINTS = {
    "train": "2cc216e7da7dd0cd381c17183347bb4a9f06630c9512abdc6401a855ae8d575a",
    "test": "74bb82c5a296d6087871338c6bb8058fdb0af287a5b31a17f025c74abaea877f",
}
_FSDD_FINGERPRINT = "ddb17656a0bca4c5ddace082be188ca630516dc2ef1110afe3c4e9cc71173de4"
_FSDD_COMMIT = "26eb9aaf76e81b692f806f9140c2d2777410d7a1"
_FSDD_FILES = 3000


def _parse_usps(files: Mapping[str, bytes]) -> Arrays:
    """Each line is a label and 256 pixels. They are kept exactly, in thousandths."""
    tables = {}
    for part, fingerprint in _USPS_FINGERPRINTS.items():
        if f"zip.{part}" not in files:
            raise InputError(f"zip.{part}.gz is missing")
        try:
            values = np.array(files[f"zip.{part}"].split(), dtype=np.float64).reshape(-1, 257)
        except ValueError:
            raise InputError(f"zip.{part} is not a table of 257 numbers a line") from None
        tables[part] = np.rint(np.nan_to_num(values).clip(-30, 30) * 1000).astype("<i2")
        if hashlib.sha256(tables[part].tobytes()).hexdigest() != fingerprint:
            raise InputError(f"zip.{part} differs from the published digits")
    return tables


def _parse_fsdd(files: Mapping[str, bytes]) -> Arrays:
    if len(files) != _FSDD_FILES:
        raise InputError(f"there are {len(files):,} recordings, not {_FSDD_FILES:,}")
    names = sorted(files)
    if hashlib.sha256(b"".join(files[name] for name in names)).hexdigest() != _FSDD_FINGERPRINT:
        raise InputError("the recordings differ from the published ones")
    recordings = []
    for name in names:
        with wave.open(io.BytesIO(files[name])) as file:
            recordings.append(np.frombuffer(file.readframes(file.getnframes()), "<i2"))
    ends = np.cumsum([len(recording) for recording in recordings])
    return {"names": np.array(names), "samples": np.concatenate(recordings), "ends": ends}


PUBLISHED = {
    "usps": Published(
        "usps",
        "USPS zip-code digits",
        "LeCun and others, AT&T; no license stated",
        tuple(f"https://hastie.su.domains/ElemStatLearn/datasets/zip.{part}.gz" for part in _USPS_FINGERPRINTS),
        2,
        re.compile(r"zip\.(train|test)"),
        re.compile(r"usps.*\.(zip|tar|tgz|tar\.\w+)", re.IGNORECASE),
        _parse_usps,
    ),
    "fsdd": Published(
        "fsdd",
        "spoken digits",
        "Free Spoken Digit Dataset: Jackson and others, CC BY-SA 4.0",
        (f"https://github.com/Jakobovski/free-spoken-digit-dataset/archive/{_FSDD_COMMIT}.tar.gz",),
        16,
        re.compile(r"\d_[a-z]+_\d+\.wav"),
        re.compile(r"(fsdd|free-spoken-digit).*\.(zip|tar|tgz|tar\.\w+)", re.IGNORECASE),
        _parse_fsdd,
    ),
}
