"""Choosing a style, taking one from a reference, and blending two."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty

from ..runtime.task import Task
from ..scene.properties import read_options, write_options
from ._browsing import Browsing
from ._running import Dialog, Outcome, character_of
from .generate import character_argument

if TYPE_CHECKING:
    from ..motion import styles


def _style_names(_operator: object, _context: object, _typed: str) -> list[str]:
    from ..motion import style_library, styles

    return [*styles.PRESETS, *style_library.saved()]


def _object_names(_operator: object, context: Any, _typed: str) -> list[str]:
    from ..scene.takes import takes

    return [each.name for each in takes.candidates(context.scene)]


def _name(description: str) -> Any:
    return StringProperty(name="Save As", description=description, options={"SKIP_SAVE"})


class _Styling(Dialog):
    """An operator that ends by giving the character a style, and a new take in it."""

    object: character_argument()

    def styling(self, context: Any) -> Task[str]:
        raise NotImplementedError

    def task(self, context: Any) -> Task[list[str]]:
        from .. import api
        from ..scene.takes import takes

        scene = context.scene
        is_named = self.object or takes.chosen_character(context)
        character = character_of(context, self.object) if is_named else None
        style = yield from self.styling(context)
        given = {"style": style, "engine": "expressive"}
        if character and takes.choices(scene, character).lines:
            return (yield from api.updating(scene, character, **given))
        group = takes.choices(scene, character).options
        write_options(group, *read_options(group).changed(**given))
        return []

    def measured(self, context: Any, style: str) -> "Task[styles.Style]":
        from ..motion import styles
        from ..runtime import worker
        from ..scene.takes import hearing, takes

        settings, _ = read_options(takes.choices(context.scene, None).options)
        return styles.Style.from_bytes(
            (
                yield from worker.WORKER.run(
                    "style", hearing.for_worker(replace(settings, style=style))
                )
            )
        )


class LIPWRIGHT_OT_set_style(_Styling, bpy.types.Operator):
    """Speak in this style"""

    bl_idname = "lipwright.set_style"
    bl_label = "Set Style"

    style: StringProperty(description="A preset, a saved style or a blend", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        from ..motion import styles

        return styles.PRESETS.get(properties.style, "Speak in this saved style")

    def styling(self, context: Any) -> Task[str]:
        yield from ()
        return self.style


class LIPWRIGHT_OT_style_from_file(Browsing, _Styling, bpy.types.Operator):
    """Speak like the face in a video or a Live Link Face CSV, and save that style"""

    bl_idname = "lipwright.style_from_file"
    bl_label = "Style from File"

    name: _name("Leave empty to name it after the file")

    def styling(self, context: Any) -> Task[str]:
        from ..motion import style_library

        style = yield from self.measured(context, str(self.path))
        return style_library.keep(style, self.name or self.path.stem)


class LIPWRIGHT_OT_style_from_animation(_Styling, bpy.types.Operator):
    """Speak as a character in this scene is animated to, and save that style"""

    bl_idname = "lipwright.style_from_animation"
    bl_label = "Style from Animation"

    source: StringProperty(
        name="Character", description="Whose animation is the reference", search=_object_names
    )
    first: IntProperty(name="First Frame", options={"SKIP_SAVE"})
    last: IntProperty(name="Last Frame", options={"SKIP_SAVE"})
    name: _name("Leave empty to name it after the character")

    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        from ..scene.takes import takes

        self.first, self.last = self._frames(context.scene)
        chosen = takes.chosen_character(context)
        self.source = self.source or (chosen.name if chosen else "")
        return context.window_manager.invoke_props_dialog(self)

    def styling(self, context: Any) -> Task[str]:
        from ..motion import style_library, styles
        from ..scene.characters import playback

        source = character_of(context, self.source)
        acted = yield from playback.reading_animation(
            context.scene, source, *self._frames(context.scene)
        )
        style = styles.of_performance(acted, f'the animation of "{source.name}"')
        return style_library.keep(style, self.name or source.name)

    def _frames(self, scene: bpy.types.Scene) -> tuple[int, int]:
        is_given = self.properties.is_property_set
        return (
            self.first if is_given("first") else scene.frame_start,
            self.last if is_given("last") else scene.frame_end,
        )


class LIPWRIGHT_OT_blend_styles(_Styling, bpy.types.Operator):
    """Speak in a style between two others"""

    bl_idname = "lipwright.blend_styles"
    bl_label = "Blend Styles"

    first: StringProperty(name="From", default="Natural", search=_style_names)
    second: StringProperty(name="To", default="Theatrical", search=_style_names)
    share: FloatProperty(name="Blend", default=0.5, min=0, max=1, subtype="FACTOR")
    name: _name("Leave empty to use the blend without saving it")

    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        return context.window_manager.invoke_props_dialog(self)

    def styling(self, context: Any) -> Task[str]:
        from ..motion import style_library

        blend = f"{self.first}={1 - self.share:.2f}+{self.second}={self.share:.2f}"
        if not self.name:
            return blend
        return style_library.keep((yield from self.measured(context, blend)), self.name)


CLASSES = (
    LIPWRIGHT_OT_set_style,
    LIPWRIGHT_OT_style_from_file,
    LIPWRIGHT_OT_style_from_animation,
    LIPWRIGHT_OT_blend_styles,
)
