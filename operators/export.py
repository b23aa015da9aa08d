"""Export Lip Sync, in the panel and in File > Export."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..options.exports import FLAME_FORMAT, FORMATS, SHOT_FORMATS
from ._browsing import Browsing
from ._running import Outcome, Reporting, character_of

_EXPORT_MENU: Any = bpy.types.TOPBAR_MT_file_export
_SUFFIXES = {kind.suffix for kind in FORMATS.values()}


class LIPWRIGHT_OT_export(Browsing, Reporting, bpy.types.Operator):
    """Write the lip sync as it plays, with your edits, to a file for a game or another program"""

    bl_idname = "lipwright.export"
    bl_label = "Export Lip Sync"
    bl_options = {"PRESET"}

    format: EnumProperty(
        name="Format",
        description="The kind of file",
        items=[
            (name, f"{kind.label} ({kind.suffix})", kind.help)
            for name, kind in FORMATS.items()
            if name not in SHOT_FORMATS
        ],
    )
    clips: BoolProperty(
        name="A Clip for Each Line",
        description="Name an animation after each line, in place of one for the whole scene",
    )
    only_chosen: BoolProperty(
        name="Only the Chosen Character",
        description="Leave out everything but the character in the Lip Sync panel",
    )
    with_sound: BoolProperty(
        name="Sound", description="Write a WAV beside it that starts when it does", default=True
    )
    overwrite: BoolProperty(
        name="Overwrite",
        description="Replace files that Lipwright did not make, or that have been edited since",
        options={"SKIP_SAVE"},
    )
    flame_model: StringProperty(name="FLAME Model", description="The path of its .pkl or .npz")
    filter_glob: StringProperty(default=";".join(f"*{n}" for n in _SUFFIXES), options={"HIDDEN"})

    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        if not self.filepath:
            self.filepath = str(Path(bpy.data.filepath or "untitled").with_suffix(""))
        self.check(context)
        return super().invoke(context, event)

    def check(self, context: Any) -> bool:
        """The file browser calls this, so that the ending follows the format."""
        path, suffix = Path(self.filepath), FORMATS[self.format].suffix
        if not self.filepath or self.filepath[-1] in "/\\" or path.suffix.lower() == suffix:
            return False
        stem = self.filepath.removesuffix(path.suffix * (path.suffix.lower() in _SUFFIXES))
        self.filepath = stem + suffix
        return True

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(self, "format", text="")
        if self.format == FLAME_FORMAT:
            layout.prop(self, "flame_model")
        for name in ("clips", "only_chosen", "with_sound", "overwrite"):
            layout.prop(self, name)

    def act(self, context: Any) -> Iterable[str]:
        from ..workflows.export import export

        # A script that names only a file means the format of its ending.
        is_chosen = self.properties.is_property_set("format") or self.options.is_invoke
        if is_chosen:
            self.check(context)
        files, notices = export(
            context.scene,
            self.path,
            format=self.format if is_chosen else None,
            character=character_of(context, "") if self.only_chosen else None,
            clips=self.clips,
            with_sound=self.with_sound,
            overwrite=self.overwrite,
            flame_model=Path(bpy.path.abspath(self.flame_model)) if self.flame_model else None,
        )
        more = f" and {len(files) - 1} more" if len(files) > 1 else ""
        self.report({"INFO"}, f"Exported {files[0].name}{more}")
        return notices


def _menu_entry(menu: Any, _context: Any) -> None:
    menu.layout.operator(
        LIPWRIGHT_OT_export.bl_idname, text="Lip Sync (.glb, .fbx, .vrma, .vmd...)"
    )


CLASSES = (LIPWRIGHT_OT_export,)


def register() -> None:
    _EXPORT_MENU.append(_menu_entry)


def unregister() -> None:
    _EXPORT_MENU.remove(_menu_entry)
