"""Editing and sharing a character's mapping."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..common.files import read_text, replacing
from ..errors import LipwrightError
from ..scene.mapping_properties import listeners
from ._browsing import Browsing
from ._running import Outcome, Reporting, character_of
from .generate import character_argument

if TYPE_CHECKING:
    from ..rigs import mapping as mappings


class OnMapping(Reporting):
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


class Asking:
    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        return context.window_manager.invoke_props_dialog(self)


class LIPWRIGHT_OT_edit_mapping(OnMapping, bpy.types.Operator):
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


class LIPWRIGHT_OT_add_mapping_row(Asking, OnMapping, bpy.types.Operator):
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


class LIPWRIGHT_OT_remove_mapping_row(OnMapping, bpy.types.Operator):
    """Remove the selected row"""

    bl_idname = "lipwright.remove_mapping_row"
    bl_label = "Remove Row"

    def change(self, context: Any, root: Any) -> None:
        from ..scene.characters import stored

        mapping = stored.editable_mapping(root)
        if mapping.active < len(mapping.rows):
            mapping.rows.remove(mapping.active)
        mapping.active = max(0, mapping.active - 1)


class LIPWRIGHT_OT_clear_mapping(OnMapping, bpy.types.Operator):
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


class LIPWRIGHT_OT_load_mapping(_Preset, OnMapping, bpy.types.Operator):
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


class LIPWRIGHT_OT_read_vrm_names(Browsing, OnMapping, bpy.types.Operator):
    """Name an imported VRM's shape keys and expressions from the file that it came from"""

    bl_idname = "lipwright.read_vrm_names"
    bl_label = "Read VRM Names"

    filter_glob: StringProperty(default="*.vrm;*.glb", options={"HIDDEN"})

    def change(self, context: Any, root: Any) -> None:
        from ..scene.characters import files as character_files
        from ..scene.characters.members import members

        if not character_files.name_shapes(self.path, members(root)):
            raise LipwrightError(f'"{root.name}" did not come from {self.path}. Choose its file.')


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
    LIPWRIGHT_OT_edit_mapping,
    LIPWRIGHT_OT_add_mapping_row,
    LIPWRIGHT_OT_remove_mapping_row,
    LIPWRIGHT_OT_clear_mapping,
    LIPWRIGHT_OT_save_mapping,
    LIPWRIGHT_OT_load_mapping,
    LIPWRIGHT_OT_read_vrm_names,
)


def register() -> None:
    listeners.append(_follow_edit)


def unregister() -> None:
    listeners.remove(_follow_edit)
