"""Import FLAME Model."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import StringProperty

from ._browsing import Browsing
from ._running import Reporting

_IMPORT_MENU: Any = bpy.types.TOPBAR_MT_file_import


class LIPWRIGHT_OT_import_flame(Browsing, Reporting, bpy.types.Operator):
    """Build a FLAME head and its rig from the model's .pkl or .npz. No code in the file is run"""

    bl_idname = "lipwright.import_flame"
    bl_label = "Import FLAME Model"

    filter_glob: StringProperty(default="*.pkl;*.npz", options={"HIDDEN"})

    def act(self, context: Any) -> Iterable[str]:
        from ..rigs.flame import model as flame_model
        from ..scene.characters import flame

        context.scene.lipwright.character = flame.build(flame_model.read_model(self.path), context)
        return ()


def _menu_entry(menu: Any, _context: Any) -> None:
    menu.layout.operator(LIPWRIGHT_OT_import_flame.bl_idname, text="FLAME Model (.pkl, .npz)")


CLASSES = (LIPWRIGHT_OT_import_flame,)


def register() -> None:
    _IMPORT_MENU.append(_menu_entry)


def unregister() -> None:
    _IMPORT_MENU.remove(_menu_entry)
