"""The menu of styles, which the main panel shows above Strength."""

from typing import Any

import bpy


class LIPWRIGHT_MT_styles(bpy.types.Menu):
    """The manner of speaking: how far and how sharply the mouth, brows and head move"""

    bl_label = "Style"

    def draw(self, context: Any) -> None:
        from ..motion import style_library, styles

        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for names in filter(None, (list(styles.PRESETS), list(style_library.saved()))):
            for name in names:
                layout.operator("lipwright.set_style", text=name, translate=False).style = name
            layout.separator()
        layout.operator("lipwright.style_from_file", text="From Video or CSV...", icon="FILE_MOVIE")
        layout.operator("lipwright.style_from_animation", text="From Animation...", icon="ACTION")
        layout.operator("lipwright.blend_styles", text="Blend...", icon="ARROW_LEFTRIGHT")


CLASSES = (LIPWRIGHT_MT_styles,)
