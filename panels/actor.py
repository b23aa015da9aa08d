"""The Actor field, with its list and its file browser."""

from typing import Any

import bpy

from ..options.actors import actor_names
from ..scene.properties import Take


class LIPWRIGHT_MT_actors(bpy.types.Menu):
    """The models that were fine-tuned on your own actors"""

    bl_label = "Actor"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator("lipwright.choose_actor", text="Standard").model = ""
        layout.separator()
        for name in (names := actor_names()):
            layout.operator("lipwright.choose_actor", text=name, translate=False).model = name
        if not names:
            layout.label(text="Add one with the command lipwright actor")


def draw_actor(layout: Any, take: Take) -> None:
    row = layout.row(align=True)
    row.prop(take.options, "model", placeholder="Standard")
    row.menu(LIPWRIGHT_MT_actors.__name__, text="", icon="DOWNARROW_HLT")
    row.operator("lipwright.open_actor", text="", icon="FILEBROWSER")


CLASSES = (LIPWRIGHT_MT_actors,)
