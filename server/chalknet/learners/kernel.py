"""Compiles the per-sample loops, and keeps the machine code between runs."""

import hashlib
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from chalknet.home import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# All of fastmath but "no NaN" and "no infinity", which would hide a divergence.
_RELAXED = {"reassoc", "contract", "arcp", "nsz", "afn"}
_digests: dict[str, str] = {}


def kernel(function: Function) -> Function:
    """Compile `function`, with arithmetic in exactly the order written. It runs without the GIL."""
    return _compile(function, fastmath=False)


def vector_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be regrouped, which lets the processor add several terms at once."""
    return _compile(function, fastmath=_RELAXED)


def inline_kernel(function: Function) -> Function:
    """A kernel that is pasted into its callers, so that passing arrays to it costs nothing."""
    return _compile(function, inline="always")


def lean_kernel(function: Function) -> Function:
    """Like `kernel`, but it counts no references to arrays, so rows and calls are free. It cannot allocate."""
    return _compile(function, fastmath=False, _nrt=False)


def nested_kernel(function: Function) -> Function:
    """A kernel that is compiled once, and whose machine code is then merged into each kernel that calls it."""
    return _compile(function, forceinline=True)


def _compile(function: Function, **options: Any) -> Function:
    folder = cache_folder() / "kernels" / _source_digest(function)
    numba.config.CACHE_DIR = str(folder)
    cache = _is_writable(folder) and Path(inspect.getfile(function)).is_file()
    return cast("Function", numba.njit(nogil=True, cache=cache, error_model="numpy", **options)(function))


def _source_digest(function: Callable[..., Any]) -> str:
    """Covers the files of imported kernels too: numba alone would not notice when they change."""
    module = function.__module__
    if module not in _digests:
        digest = hashlib.sha256()
        for file in (Path(__file__), Path(inspect.getfile(function))):
            if file.is_file():
                digest.update(file.read_bytes())
        for value in function.__globals__.values():
            if isinstance(value, numba.core.dispatcher.Dispatcher):
                digest.update(_digests.get(value.py_func.__module__, "").encode())
        _digests[module] = digest.hexdigest()[:16]
    return _digests[module]


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
