"""The Script and Speakers panel."""

from typing import Any

from ..scene.properties import Take
from ._sidebar import SubPanel, draw_options, labelled
from ._status import Status
from ._widgets import paragraph

_MOST_LINES_SHOWN = 12


class Script(SubPanel):
    bl_label = "Script and Speakers"

    @classmethod
    def applies(cls, context: Any, now: Status) -> bool:
        return bool(now.survey.description or now.stale)

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        self._script(take, now)
        self.layout.separator(type="LINE")
        self._cast(take, now)
        if now.has_sound:
            self._turns(take, now)

    def _script(self, take: Take, now: Status) -> None:
        column = self.layout.column(align=True)
        if not take.script_text:
            column.prop(take.options, "transcript", text="", placeholder="Optional: the words")
        row = column.row(align=True)
        row.prop(take, "script_text", text="")
        row.operator("lipwright.open_script", text="", icon="FILEBROWSER")
        column = labelled(self.layout)
        draw_options(column, take, now, ["language", "audio_channel", "word_markers"])
        column.prop(take, "use_text_strips")
        self.layout.operator("lipwright.speak_script", icon="SPEAKER")

    def _cast(self, take: Take, now: Status) -> None:
        shown = take.character.name if take.character else ""
        for name, stale in now.stale.items():
            column, icon = self.layout.column(align=True), "ERROR" if stale else "USER"
            looks = {"text": name, "icon": icon, "depress": name == shown, "translate": False}
            column.operator("lipwright.choose", **looks).object = name
            if name == shown and take.lines:
                _draw_lines(column.box().column(align=True), take)
        if len(now.stale) > 1:
            self.layout.operator("lipwright.generate_all", icon="COMMUNITY")

    def _turns(self, take: Take, now: Status) -> None:
        column = self.layout.column(align=True)
        column.operator("lipwright.split_by_names", icon="COMMUNITY")
        column.operator("lipwright.split_by_voice", icon="SOUND")
        column.operator("lipwright.give_range", text="Speak Range...", icon="PREVIEW_RANGE")
        if take.lines and len(now.stale) > 1:
            row = column.row(align=True)
            row.operator("lipwright.give_turn")
            row.operator("lipwright.give_turn", text="Swap Voices").whole_voice = True


def _draw_lines(column: Any, take: Take) -> None:
    from ..scene.takes import dialogue

    for line in take.lines[:_MOST_LINES_SHOWN]:
        row = column.row()
        row.label(text=line.name, icon="SOUND", translate=False)
        row.operator("lipwright.remove_line", text="", icon="X", emboss=False).strip = line.name
        if frames := dialogue.describe(line):
            paragraph(column, frames, "BLANK1")
    if (more := len(take.lines) - _MOST_LINES_SHOWN) > 0:
        column.label(text=f"and {more} more")
