"""Registration. A module in operators/ or panels/ takes part by listing its `CLASSES`.

It may also have `register` and `unregister`, which run while its classes are registered. What it
needs only once it runs or draws, it imports there, so that enabling is quick.
"""

import atexit
from types import ModuleType

import bpy

from .common.discovery import modules_in
from .scene import mapping_properties, properties

_registered: list[ModuleType] = []


def register() -> None:
    if _registered:
        return
    if not bpy.app.binary_path:  # The bpy 4.5 wheel crashes at exit if anything is left.
        atexit.register(unregister)
    modules = [
        properties,
        mapping_properties,
        *modules_in(f"{__package__}.operators").values(),
        *modules_in(f"{__package__}.panels").values(),
    ]
    for module in modules:
        for each in getattr(module, "CLASSES", ()):
            bpy.utils.register_class(each)
        if hasattr(module, "register"):
            module.register()
        _registered.append(module)


def unregister() -> None:
    atexit.unregister(unregister)
    while _registered:
        module = _registered.pop()
        if hasattr(module, "unregister"):
            module.unregister()
        for each in reversed(getattr(module, "CLASSES", ())):
            bpy.utils.unregister_class(each)
