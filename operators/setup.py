"""Testing the installation, and deleting what an older one left."""

from pathlib import Path
from typing import Any

import bpy

from ..runtime.task import Task
from ._running import Working

PACKAGE = str(__package__).rpartition(".")[0]


def user_folder() -> Path | None:
    """The extension's own folder, or None if Lipwright is not installed as one."""
    return Path(bpy.utils.extension_path_user(PACKAGE)) if PACKAGE.startswith("bl_ext.") else None


class LIPWRIGHT_OT_self_test(Working, bpy.types.Operator):
    """Check Lipwright's files, run the model on a short line, and show the device that it uses"""

    bl_idname = "lipwright.self_test"
    bl_label = "Test"
    bl_options: Any = set()

    def task(self, context: Any) -> Task[list[str]]:
        from ..runtime.worker import WORKER

        yield from WORKER.test()
        self.report({"INFO"}, f"Lipwright is ready, on {WORKER.description}")
        return [WORKER.notice] if WORKER.notice else []


class LIPWRIGHT_OT_delete_leftovers(Working, bpy.types.Operator):
    """Delete PyTorch and the speech model that Lipwright 0.1.0 downloaded. Your work is kept"""

    bl_idname = "lipwright.delete_leftovers"
    bl_label = "Delete Old Downloads"
    bl_options: Any = set()

    def task(self, context: Any) -> Task[list[str]]:
        from ..runtime.leftovers import deleting

        if folder := user_folder():
            yield from deleting(folder)
        return []


CLASSES = (LIPWRIGHT_OT_self_test, LIPWRIGHT_OT_delete_leftovers)
