"""Add Demo Head."""

from typing import Any

import bpy

from ..errors import LipwrightError


class AddDemoHead(bpy.types.Operator):
    """Add a head with ARKit shape keys to try Lipwright on"""

    bl_idname = "lipwright.add_demo_head"
    bl_label = "Add Demo Head"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return bool(context.mode == "OBJECT")

    def execute(self, context: Any) -> set[Any]:
        from ..demo.head import add_head

        try:
            head = add_head(context.scene)
        except LipwrightError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        head.location = context.scene.cursor.location
        for other in context.selected_objects:
            other.select_set(False)
        head.select_set(True)
        context.view_layer.objects.active = head
        return {"FINISHED"}


CLASSES = (AddDemoHead,)
