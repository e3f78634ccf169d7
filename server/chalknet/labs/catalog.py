"""Finds the labs: those in the chapter folders, and a teacher's own."""

import importlib
import importlib.util
import inspect
import pkgutil
import re
import sys
import threading
from functools import cache
from pathlib import Path
from types import ModuleType

from chalknet.errors import InputError
from chalknet.labs.lab import AnyLab, Lab

CHAPTERS = {
    "neurons": "Neurons",
    "linear": "Linear units",
    "multilayer": "Multilayer networks",
    "generalization": "Generalization",
    "radial": "Radial basis functions",
    "margins": "Support vector machines",
    "unsupervised": "Unsupervised learning",
    "applications": "Applications",
    "further": "Further topics",
}
OWN_CHAPTER = "Your labs"


_importing = threading.RLock()
_own: dict[str, type[AnyLab]] = {}


def labs() -> dict[str, type[AnyLab]]:
    """By id, in the order of the course."""
    found: dict[str, type[AnyLab]] = {}
    for folder in CHAPTERS:
        chapter = [lab for module in _modules(folder).values() for lab in _load(module)]
        found |= {lab.id: lab for lab in sorted(chapter, key=lambda lab: lab.position)}
    return found | _own


def find_lab(lab_id: str) -> type[AnyLab]:
    """A lab's file is named after its id, so one lab can open without waiting for all to load."""
    likely = [module for folder in CHAPTERS if (module := _modules(folder).get(lab_id.replace("-", "_")))]
    for lab in [*_own.values(), *(lab for module in likely for lab in _load(module))]:
        if lab.id == lab_id:
            return lab
    raise InputError(f"There is no lab {lab_id!r}. There are: {', '.join(labs())}.")


@cache
def _modules(folder: str) -> dict[str, str]:
    """Where a chapter's labs may be: in a file of its own, or in the lab.py of a folder."""
    package = importlib.import_module(f"chalknet.labs.{folder}")
    entries = pkgutil.iter_modules(package.__path__)
    return {entry.name: f"{package.__name__}.{entry.name}{'.lab' * entry.ispkg}" for entry in entries}


@cache
def _load(module: str) -> list[type[AnyLab]]:
    # Two threads that import the labs in different orders could otherwise wait on each other.
    with _importing:
        return _labs_in(importlib.import_module(module))


def chapter_of(lab: type[AnyLab]) -> str:
    package, _, rest = lab.__module__.partition(".labs.")
    return CHAPTERS[rest.partition(".")[0]] if package == "chalknet" else OWN_CHAPTER


def add_labs_from(file: Path) -> None:
    """Runs `file`. Only the command line calls this: nothing from the network is ever run."""
    spec = importlib.util.spec_from_file_location(f"chalknet_own_{file.stem}", file)
    if spec is None or spec.loader is None:
        raise InputError(f"{file} is not a Python file.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{file} failed to load: {type(error).__name__}: {error}") from error
    own = _labs_in(module)
    if not own:
        raise InputError(f"{file} defines no subclass of Lab with an id.")
    for lab in own:
        if lab.id in labs() or not re.fullmatch(r"[a-z0-9-]+", lab.id):
            raise InputError(f"{file}: the id {lab.id!r} must be new, and only lowercase letters, digits and hyphens.")
        _own[lab.id] = lab


def _labs_in(module: ModuleType) -> list[type[AnyLab]]:
    return [
        member
        for member in vars(module).values()
        if inspect.isclass(member)
        and member.__module__ == module.__name__
        and issubclass(member, Lab)
        and "id" in vars(member)
    ]
