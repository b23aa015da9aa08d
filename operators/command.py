"""`blender --background --command lipwright ...`."""

from typing import Any

import bpy

_handles: list[Any] = []


def _run(arguments: list[str]) -> int:
    from .. import cli

    return cli.main(arguments)


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("lipwright", _run))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
