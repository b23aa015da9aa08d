"""The Emotion panel."""

from typing import Any

from ..options.settings import EMOTIONS
from ..scene.properties import Take
from ._sidebar import Sidebar, draw_section
from ._status import Status
from ._widgets import paragraph
from .mapping import draw_captures, mapping_of


class _Emotion(Sidebar):
    bl_label = "Emotion"
    bl_order = 30

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        draw_section(self.layout, take, "emotion")
        if (mapping := mapping_of(now)) and not mapping.cue_set:
            header, body = self.layout.panel("lipwright_own_emotions", default_closed=True)
            header.label(text="Your Own Poses")
            if body:
                paragraph(body, "Capture the face at rest. Then pose an emotion and click it.")
                draw_captures(body, mapping, EMOTIONS)


SUB_PANELS = (_Emotion,)
