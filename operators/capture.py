"""Capturing poses as mouth shapes and emotions, and previewing them."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ..errors import LipwrightError
from ..options.settings import EMOTIONS
from ._poses import POSES
from ._running import Reporting, character_of
from .generate import character_argument
from .mapping import Asking, OnMapping

_SHAPES = [(source, *about) for source, about in POSES.items()]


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


class LIPWRIGHT_OT_capture(OnMapping, bpy.types.Operator):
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


class LIPWRIGHT_OT_capture_asset(Asking, OnMapping, bpy.types.Operator):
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


class LIPWRIGHT_OT_forget_emotion(OnMapping, bpy.types.Operator):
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


CLASSES = (
    LIPWRIGHT_OT_capture_rest,
    LIPWRIGHT_OT_capture,
    LIPWRIGHT_OT_capture_asset,
    LIPWRIGHT_OT_forget_emotion,
    LIPWRIGHT_OT_preview_shape,
)
