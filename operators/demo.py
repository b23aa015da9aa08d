"""Add Demo Head."""

from collections.abc import Iterable
from typing import Any

import bpy
from mathutils import Euler, Vector

from ..demo import LINE
from ._running import Reporting


class AddDemoHead(Reporting, bpy.types.Operator):
    """Add a head with ARKit shape keys to try Lipwright on, and a line if there is no sound"""

    bl_idname = "lipwright.add_demo_head"
    bl_label = "Add Demo Head"
    bl_options: Any = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return bool(context.mode == "OBJECT")

    def act(self, context: Any) -> Iterable[str]:
        from ..demo import head as demo_head
        from ..demo import stage
        from ..scene.strips import sound

        head = stage.add_rigged_head(context.scene)
        if not sound.heard(sound.sound_scene(context)):
            # Packed, so that the file still plays when the add-on has moved or gone.
            sound.add_sound(context.scene, LINE, context.scene.frame_start).sound.pack()
        context.scene.lipwright.character = None  # The panel follows the active object again.
        head.parent.location = context.scene.cursor.location
        for other in context.selected_objects:
            other.select_set(False)
        for added in (head.parent, head, *head.children):
            added.select_set(True)
        context.view_layer.objects.active = head
        if context.area and context.area.type == "VIEW_3D":
            face = head.parent.location + Vector(demo_head.FACE_CENTRE)
            _look_at(context.space_data.region_3d, face)
        return ()


def _look_at(view: Any, face: Vector) -> None:
    """A life-sized head is a speck in the usual view, and hidden if the default cube is there."""
    if view.view_perspective != "CAMERA":
        view.view_location, view.view_distance = face, 0.55
        view.view_rotation = Euler((1.57, 0, 0.15)).to_quaternion()


CLASSES = (AddDemoHead,)
