"""`blender --background --command lipwright ...`."""

from typing import Any

import bpy

from ..deferred import cli

_handles: list[Any] = []


def _run(arguments: list[str]) -> int:
    return cli.main(arguments)


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("lipwright", _run))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
