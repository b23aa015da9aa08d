"""Making, editing, previewing and sharing a character's mapping."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ..common.files import read_text, replacing
from ..errors import LipwrightError
from ..options.settings import EMOTIONS
from ..scene.mapping_properties import listeners
from ._browsing import Browsing
from ._poses import POSES
from ._running import Outcome, Reporting, character_of
from .generate import character_argument

if TYPE_CHECKING:
    from ..rigs import mapping as mappings

_SHAPES = [(source, *about) for source, about in POSES.items()]


@cache  # Blender keeps no copy of the strings.
def _cue_sets() -> list[tuple[str, str, str]]:
    from ..motion import cues
    from ..rigs import mapping as mappings

    return [
        (n, n.replace("-", " ").title(), ", ".join(mappings.sources_of(n))) for n in cues.CUE_SETS
    ]


class _OnMapping(Reporting):
    """Changes the character's mapping, and then keys its take again."""

    object: character_argument()

    def change(self, context: Any, root: Any) -> None:
        raise NotImplementedError

    def act(self, context: Any) -> Iterable[str]:
        from .. import api
        from ..scene import characters

        root = characters.root_of(character_of(context, self.object))
        self.change(context, root)
        try:
            return api.rekey(context.scene, root)
        except LipwrightError as error:  # A mapping that is half made is no reason to undo it.
            return [str(error)]


class _Preset(Browsing):
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        folder = bpy.utils.user_resource("SCRIPTS", path="presets/lipwright", create=True)
        self.filepath = self.filepath or str(Path(folder, "mapping.json"))
        return super().invoke(context, event)


class _Asking:
    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        return context.window_manager.invoke_props_dialog(self)


class LIPWRIGHT_OT_capture_rest(Reporting, bpy.types.Operator):
    """Keep the present pose as the resting face, from which each mouth shape is measured"""

    bl_idname = "lipwright.capture_rest"
    bl_label = "Capture Rest"

    object: character_argument()

    def act(self, context: Any) -> Iterable[str]:
        from ..scene import characters
        from ..scene.characters import capture

        capture.capture_rest(characters.root_of(character_of(context, self.object)))
        return ()


class LIPWRIGHT_OT_capture(_OnMapping, bpy.types.Operator):
    """Keep the present pose as this shape or emotion, and return the face to rest"""

    bl_idname = "lipwright.capture"
    bl_label = "Capture"

    shape: EnumProperty(name="Shape", description="The mouth shape or emotion", items=_SHAPES)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"{POSES[properties.shape][1]}. {cls.__doc__}"

    def change(self, context: Any, root: Any) -> None:
        from ..scene.characters import capture

        capture.capture(root, self.shape)


class LIPWRIGHT_OT_capture_asset(_Asking, _OnMapping, bpy.types.Operator):
    """Use a pose asset, or any action in this file, as this shape or emotion"""

    bl_idname = "lipwright.capture_asset"
    bl_label = "Use Pose Asset"

    shape: EnumProperty(name="Shape", description="The mouth shape or emotion", items=_SHAPES)
    action: StringProperty(
        name="Pose",
        description="The pose asset or action",
        search=lambda _self, _context, _text: [
            each.name for each in sorted(bpy.data.actions, key=lambda each: not each.asset_data)
        ],
        search_options=set(),
    )

    def change(self, context: Any, root: Any) -> None:
        from ..scene.characters import capture

        if self.action not in bpy.data.actions:
            raise LipwrightError(f'There is no pose "{self.action}" in this file. Pick another.')
        capture.capture_action(root, self.shape, bpy.data.actions[self.action])


class LIPWRIGHT_OT_forget_emotion(_OnMapping, bpy.types.Operator):
    """Remove the pose that was captured for this emotion"""

    bl_idname = "lipwright.forget_emotion"
    bl_label = "Remove Pose"

    shape: EnumProperty(name="Emotion", items=[each for each in _SHAPES if each[0] in EMOTIONS])

    def change(self, context: Any, root: Any) -> None:
        from ..scene.characters import capture

        capture.forget_emotion(root, self.shape)


class LIPWRIGHT_OT_preview_shape(Reporting, bpy.types.Operator):
    """Pose the character in this shape of its mapping, or at rest"""

    bl_idname = "lipwright.preview_shape"
    bl_label = "Preview"

    object: character_argument()
    shape: StringProperty(description="The shape, or nothing for rest", options={"SKIP_SAVE"})

    def act(self, context: Any) -> Iterable[str]:
        from ..scene import characters
        from ..scene.characters import capture

        capture.show(characters.root_of(character_of(context, self.object)), self.shape or None)
        return ()


class LIPWRIGHT_OT_edit_mapping(_OnMapping, bpy.types.Operator):
    """List what Lipwright recognised, to change its gains and offsets"""

    bl_idname = "lipwright.edit_mapping"
    bl_label = "Edit Mapping"

    def change(self, context: Any, root: Any) -> None:
        from ..scene.characters import stored

        stored.write_mapping(root, _mapping_of(root))


def _shapes_of_speech(operator: Any, context: Any, _: str) -> tuple[str, ...]:
    from ..rigs.mapping import sources_of
    from ..scene.characters.members import root_of, stored_mapping

    return sources_of(stored_mapping(root_of(character_of(context, operator.object))).cue_set)


class LIPWRIGHT_OT_add_mapping_row(_Asking, _OnMapping, bpy.types.Operator):
    """Make a shape key or another property follow a shape of speech"""

    bl_idname = "lipwright.add_mapping_row"
    bl_label = "Add Row"

    shape: StringProperty(
        name="Shape",
        description="The shape of speech to follow",
        search=_shapes_of_speech,
    )
    channel: StringProperty(
        name="Channel",
        description="A shape key, a custom property or a bone's axis",
        search=lambda self, context, _: list(_channels(character_of(context, self.object))),
    )

    def change(self, context: Any, root: Any) -> None:
        from ..rigs import mapping as mappings
        from ..scene.characters import capture, stored

        if not (control := _channels(root).get(self.channel)):
            raise LipwrightError(f'"{root.name}" has no channel "{self.channel}". Pick another.')
        old = stored.read_mapping(root) or mappings.Mapping(())
        rests = [link.offset for link in old.links if link.control == control]
        link = mappings.Link(
            self.shape, control, 1, rests[0] if rests else capture.unmoved(control)
        )
        stored.write_mapping(root, mappings.Mapping((*old.links, link), old.cue_set))
        stored.editable_mapping(root).active = len(old.links)


class LIPWRIGHT_OT_remove_mapping_row(_OnMapping, bpy.types.Operator):
    """Remove the selected row"""

    bl_idname = "lipwright.remove_mapping_row"
    bl_label = "Remove Row"

    def change(self, context: Any, root: Any) -> None:
        from ..scene.characters import stored

        mapping = stored.editable_mapping(root)
        if mapping.active < len(mapping.rows):
            mapping.rows.remove(mapping.active)
        mapping.active = max(0, mapping.active - 1)


class LIPWRIGHT_OT_clear_mapping(_OnMapping, bpy.types.Operator):
    """Remove this character's own mapping, and go back to what Lipwright recognises"""

    bl_idname = "lipwright.clear_mapping"
    bl_label = "Clear Mapping"

    def change(self, context: Any, root: Any) -> None:
        from ..rigs import mapping as mappings
        from ..scene.characters import stored

        stored.write_mapping(root, mappings.Mapping(()))
        stored.editable_mapping(root).rest_pose = ""


class LIPWRIGHT_OT_save_mapping(_Preset, Reporting, bpy.types.Operator):
    """Save this mapping as a preset, for other characters with the same rig"""

    bl_idname = "lipwright.save_mapping"
    bl_label = "Save Preset"

    object: character_argument()
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def act(self, context: Any) -> Iterable[str]:
        from ..scene import characters

        mapping = _mapping_of(characters.root_of(character_of(context, self.object)))
        with replacing(Path(bpy.path.ensure_ext(str(self.path), ".json"))) as partial:
            partial.write_text(mapping.to_json(), "utf-8")
        return ()


class LIPWRIGHT_OT_load_mapping(_Preset, _OnMapping, bpy.types.Operator):
    """Replace this character's mapping with a preset"""

    bl_idname = "lipwright.load_mapping"
    bl_label = "Load Preset"

    def change(self, context: Any, root: Any) -> None:
        from ..rigs import mapping as mappings
        from ..scene.characters import stored

        if not self.path.is_file():
            raise LipwrightError(f"There is no preset at {self.path}. Check the path.")
        stored.write_mapping(
            root, stored.rebound(mappings.Mapping.from_json(read_text(self.path)), root)
        )


class LIPWRIGHT_OT_read_vrm_names(Browsing, _OnMapping, bpy.types.Operator):
    """Name an imported VRM's shape keys and expressions from the file that it came from"""

    bl_idname = "lipwright.read_vrm_names"
    bl_label = "Read VRM Names"

    filter_glob: StringProperty(default="*.vrm;*.glb", options={"HIDDEN"})

    def change(self, context: Any, root: Any) -> None:
        from ..scene.characters import files as character_files
        from ..scene.characters.members import members

        if not character_files.name_shapes(self.path, members(root)):
            raise LipwrightError(f'"{root.name}" did not come from {self.path}. Choose its file.')


class LIPWRIGHT_OT_set_up_drawings(_Asking, _OnMapping, bpy.types.Operator):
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


def _mapping_of(root: Any) -> "mappings.Mapping":
    from ..scene import characters
    from ..scene.characters import stored

    character = characters.find_character(root)
    if character.flame:
        raise LipwrightError("A FLAME head is solved from its own expressions and has no mapping.")
    return stored.rebound(character.mapping, root)


def _channels(obj: Any) -> "dict[str, mappings.Control]":
    from ..scene import characters
    from ..scene.characters import capture, stored
    from ..scene.characters.members import members

    return {
        stored.label(control): control
        for control in capture.controls(members(characters.root_of(obj)))
    }


def _follow_edit(context: Any, holder: Any) -> None:
    from .. import api
    from ..scene.characters import capture, stored
    from ..scene.takes import takes

    root = stored.root_holding(holder)
    try:
        capture.show(root, holder.lipwright_mapping.previewed or None)
        api.rekey(context.scene, root)
    except LipwrightError as error:
        if take := takes.take_of(context.scene, root):
            take.notices = str(error)


CLASSES = (
    LIPWRIGHT_OT_capture_rest,
    LIPWRIGHT_OT_capture,
    LIPWRIGHT_OT_capture_asset,
    LIPWRIGHT_OT_forget_emotion,
    LIPWRIGHT_OT_preview_shape,
    LIPWRIGHT_OT_edit_mapping,
    LIPWRIGHT_OT_add_mapping_row,
    LIPWRIGHT_OT_remove_mapping_row,
    LIPWRIGHT_OT_clear_mapping,
    LIPWRIGHT_OT_save_mapping,
    LIPWRIGHT_OT_load_mapping,
    LIPWRIGHT_OT_read_vrm_names,
    LIPWRIGHT_OT_set_up_drawings,
)


def register() -> None:
    listeners.append(_follow_edit)


def unregister() -> None:
    listeners.remove(_follow_edit)
