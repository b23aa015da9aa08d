"""Choosing the actor's model, from the library or from anywhere."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import StringProperty

from ..options.actors import SUFFIX, find_actor
from ._browsing import Browsing
from ._running import Reporting


def _choose(context: Any, model: str) -> Iterable[str]:
    from ..scene.takes import takes

    if model:
        find_actor(bpy.path.abspath(model))
    takes.choices(context.scene, takes.chosen_character(context)).options.model = model
    return ()


class LIPWRIGHT_OT_choose_actor(Reporting, bpy.types.Operator):
    """Move the mouth as this actor does. The command `lipwright actor` adds to this list"""

    bl_idname = "lipwright.choose_actor"
    bl_label = "Choose Actor"
    bl_options: Any = {"UNDO", "INTERNAL"}

    model: StringProperty(description="Empty for the standard model", options={"SKIP_SAVE"})

    def act(self, context: Any) -> Iterable[str]:
        return _choose(context, self.model)


class LIPWRIGHT_OT_open_actor(Browsing, Reporting, bpy.types.Operator):
    """Use an actor's model that is not in your library, such as one in the project's folder"""

    bl_idname = "lipwright.open_actor"
    bl_label = "Open Actor"

    filter_glob: StringProperty(default=f"*{SUFFIX}", options={"HIDDEN"})

    def act(self, context: Any) -> Iterable[str]:
        return _choose(context, self.filepath)


CLASSES = (LIPWRIGHT_OT_choose_actor, LIPWRIGHT_OT_open_actor)
