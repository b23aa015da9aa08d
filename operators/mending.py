"""Mending a setting that keeps a face still."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import StringProperty

from ..errors import LipwrightError
from ._running import Reporting, character_of
from .generate import character_argument


class LIPWRIGHT_OT_mend(Reporting, bpy.types.Operator):
    """Change the setting that keeps this face from following its keys"""

    bl_idname = "lipwright.mend"
    bl_label = "Mend"

    object: character_argument()
    cause: StringProperty(description="The one to mend, or nothing for all", options={"SKIP_SAVE"})

    def act(self, context: Any) -> Iterable[str]:
        from .. import api
        from ..scene.characters import check, find_character

        character = find_character(character_of(context, self.object))
        if not check.mend(character, self.cause):
            raise LipwrightError(f'Nothing keeps "{character.root.name}" still. Click Generate.')
        try:  # Shapes that were muted have no keys yet.
            return api.rekey(context.scene, character.root)
        except LipwrightError as error:  # That is no reason to undo the mending.
            return [str(error)]


CLASSES = (LIPWRIGHT_OT_mend,)
