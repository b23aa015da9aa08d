"""Set Up 2D Mouth."""

from functools import cache
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from ._running import character_of
from .mapping import Asking, OnMapping


@cache  # Blender keeps no copy of the strings.
def _cue_sets() -> list[tuple[str, str, str]]:
    from ..motion import cues
    from ..rigs import mapping as mappings

    return [
        (n, n.replace("-", " ").title(), ", ".join(mappings.sources_of(n))) for n in cues.CUE_SETS
    ]


class LIPWRIGHT_OT_set_up_drawings(Asking, OnMapping, bpy.types.Operator):
    """Make the active object's drawings the character's mouth, one for each cue in order"""

    bl_idname = "lipwright.set_up_drawings"
    bl_label = "Set Up 2D Mouth"

    kind: EnumProperty(
        name="Drawings",
        description="Where the mouth's drawings are",
        items=[
            ("GREASE_PENCIL", "Grease Pencil", "The keyframes of the active layer"),
            ("IMAGES", "Image Sequence", "The pictures of an image sequence"),
            ("SPRITES", "Sprite Sheet", "The cells of one picture, slid by a Mapping node"),
            ("PROPERTY", "Property", "Any number that chooses a drawing"),
        ],
    )
    cue_set: EnumProperty(
        name="Shapes",
        description="Which mouths were drawn, and in what order",
        items=lambda _self, _context: _cue_sets(),
    )
    columns: IntProperty(name="Columns", description="Cells across the sheet", default=3, min=1)
    rows: IntProperty(name="Rows", description="Cells down the sheet", default=3, min=1)
    data_path: StringProperty(name="Property", description="A custom property's name, or a path")
    first: IntProperty(name="First", description="The number of the first drawing")

    def draw(self, context: Any) -> None:
        from ..rigs import mapping as mappings

        layout: Any = self.layout
        layout.use_property_split = True
        more = {"SPRITES": ("columns", "rows"), "PROPERTY": ("data_path", "first")}
        for name in ("kind", "cue_set", *more.get(self.kind, ())):
            layout.prop(self, name)
        layout.label(text="In order: " + " ".join(mappings.sources_of(self.cue_set)))

    def change(self, context: Any, root: Any) -> None:
        from ..scene.characters import capture, drawings, stored
        from ..scene.characters.members import members

        stored.editable_mapping(root)
        named = character_of(context, self.object)
        obj = context.object if not self.object and context.object in members(root) else named
        if self.kind == "GREASE_PENCIL":
            mapping = drawings.grease_pencil_frames(obj, self.cue_set)
        elif self.kind == "IMAGES":
            mapping = drawings.image_sequence(obj, self.cue_set)
        elif self.kind == "SPRITES":
            mapping = drawings.sprite_sheet(obj, self.cue_set, self.columns, self.rows)
        else:
            mapping = drawings.numbered(obj, self.cue_set, self.data_path, self.first)
        stored.write_mapping(root, mapping)
        capture.show(root, None)


CLASSES = (LIPWRIGHT_OT_set_up_drawings,)
