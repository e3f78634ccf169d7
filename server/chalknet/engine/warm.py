"""Compiles kernels ahead of need. `python -m chalknet.engine.warm` does every lab."""

import hashlib
import os
import sys
import threading
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import chalknet
from chalknet.engine.descriptions import describe_lab
from chalknet.engine.screen import draw_run
from chalknet.engine.setups import for_experiment
from chalknet.engine.timeline import Timeline
from chalknet.errors import InputError
from chalknet.home import cache_folder
from chalknet.labs.catalog import labs
from chalknet.labs.lab import AnyLab

_prepared: set[type[AnyLab]] = set()


def is_prepared(lab_type: type[AnyLab]) -> bool:
    return lab_type in _prepared


def prepare(lab_type: type[AnyLab]) -> None:
    """Loads or compiles what the lab's defaults need. That can take seconds, so keep it off the scheduler."""
    if lab_type not in _prepared:
        exercise(lab_type.start())
        describe_lab(lab_type)
        preload(lab_type)
        _prepared.add(lab_type)


def preload(lab_type: type[AnyLab]) -> None:
    # A damaged set is reported when someone chooses it, and must not keep the lab from opening.
    with suppress(InputError):
        lab_type.preload()


def exercise(lab: AnyLab) -> None:
    run = Timeline.starting(lab)
    run.advance(2)
    draw_run(run)


def warm_marker() -> Path:
    """Exists once this very installation has had all its kernels compiled."""
    package = Path(chalknet.__file__).parent
    stamps = [(str(file), file.stat().st_mtime_ns) for file in sorted(package.glob("l*/**/*.py"))]
    digest = hashlib.sha256(repr((sys.version, version("numba"), stamps)).encode()).hexdigest()[:16]
    return cache_folder() / "kernels" / f"warm-{digest}"


def warm_all() -> None:
    for lab_type in labs().values():
        prepare(lab_type)
    for lab_type in labs().values():
        for experiment in lab_type.experiments:
            exercise(for_experiment(lab_type, experiment))
        for values in lab_type.variants:
            exercise(lab_type.start(**values))
    warm_marker().touch()


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    if "--background" in sys.argv:
        if hasattr(os, "nice"):
            os.nice(19)
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    warm_all()
