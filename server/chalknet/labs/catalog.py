"""Finds the labs: those in the chapter folders, and a teacher's own."""

import importlib
import importlib.util
import inspect
import pkgutil
import re
import sys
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


@cache
def labs() -> dict[str, type[AnyLab]]:
    """By id, in the order of the course."""
    found: dict[str, type[AnyLab]] = {}
    for folder in CHAPTERS:
        package = importlib.import_module(f"chalknet.labs.{folder}")
        names = [module.name for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
        chapter = [lab for name in names for lab in _labs_in(importlib.import_module(name))]
        found |= {lab.id: lab for lab in sorted(chapter, key=lambda lab: lab.position)}
    return found


def find_lab(lab_id: str) -> type[AnyLab]:
    if lab_id not in labs():
        raise InputError(f"There is no lab {lab_id!r}. There are: {', '.join(labs())}.")
    return labs()[lab_id]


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
        labs()[lab.id] = lab


def _labs_in(module: ModuleType) -> list[type[AnyLab]]:
    return [
        member
        for member in vars(module).values()
        if inspect.isclass(member)
        and member.__module__ == module.__name__
        and issubclass(member, Lab)
        and "id" in vars(member)
    ]
