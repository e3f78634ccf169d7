"""HTTP routes, a subject a file. Each has a `router`, and lists in `PAGE_TYPES` what the page must know."""

import importlib
import pkgutil
from types import ModuleType

from fastapi import APIRouter


def modules() -> list[ModuleType]:
    return [importlib.import_module(module.name) for module in pkgutil.iter_modules(__path__, f"{__name__}.")]


def routers() -> list[APIRouter]:
    return [module.router for module in modules()]
