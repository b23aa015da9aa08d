"""Folders in which adding a module is all it takes: commands, formats, operators and panels."""

import importlib
import pkgutil
from types import ModuleType


def modules_in(package: str) -> dict[str, ModuleType]:
    """The package's modules in alphabetical order, but for those that start with an underscore."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    names = sorted(module.name for module in found if not module.name.startswith("_"))
    return {name: importlib.import_module(f"{package}.{name}") for name in names}
