"""The base of operators that ask for a file."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ._running import Outcome


class Browsing:
    filepath: StringProperty(subtype="FILE_PATH", description="The file")

    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    @property
    def path(self) -> Path:
        return Path(bpy.path.abspath(self.filepath))
