"""The Script and Direction panels."""

from typing import Any

import bpy

from ..operators.script import value_property
from ..options.manners import NEUTRAL
from ..options.settings import OPTIONS
from ..scene.properties import LipwrightTake, Take
from ._sidebar import Sidebar
from ._status import Status
from ._widgets import paragraph

_MOST_DIRECTIONS_SHOWN = 10


def _value(name: str) -> Any:
    """It is kept in the words of the direction, so that those always say all that is done."""

    def options_of(values: Any) -> Any:
        return values.id_data.path_resolve(values.path_from_id().rpartition(".")[0]).options

    def read(values: Any) -> float:
        from ..motion.manners import understand

        return understand(options_of(values).direction).values.get(name, NEUTRAL[name])

    def write(values: Any, value: float) -> None:
        from ..motion.manners import with_value

        options = options_of(values)
        options.direction = with_value(options.direction, name, value)

    return value_property(name, get=read, set=write, options=set())


class LipwrightDirection(bpy.types.PropertyGroup):
    __annotations__ = {name: _value(name) for name in NEUTRAL}


class _Script(Sidebar):
    bl_label = "Script"
    bl_order = 10

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        layout = self.layout
        if not take.script_text:
            layout.prop(take.options, "transcript", text="", placeholder="Optional: the words")
        row = layout.row(align=True)
        row.prop(take, "script_text", text="")
        row.operator("lipwright.open_script", text="", icon="FILEBROWSER")
        layout.prop(take.options, "language")
        layout.prop(take, "use_text_strips")
        layout.prop(take.options, "word_markers")
        layout.operator("lipwright.speak_script", icon="SPEAKER")
        column = layout.column(align=True)
        column.enabled = now.has_sound
        column.operator("lipwright.split_by_names", icon="COMMUNITY")
        column.operator("lipwright.split_by_voice", icon="SOUND")
        if take.lines and len(now.stale) > 1:
            row = column.row(align=True)
            row.operator("lipwright.give_turn")
            row.operator("lipwright.give_turn", text="Swap Voices").whole_voice = True


class _Direction(Sidebar):
    bl_label = "Direction"
    bl_order = 12

    def draw_take(self, context: Any, take: Any, now: Status) -> None:
        from ..motion import manners
        from ..workflows.scripts import written_directions

        layout, direction = self.layout, take.options.direction
        layout.prop(take.options, "direction", text="", placeholder="tired, barely moving her lips")
        for notice in manners.notices(direction):
            paragraph(layout, notice, "INFO")
        if (manner := manners.understand(direction)).is_understood:
            column = layout.column(align=True)
            for name in NEUTRAL:
                row = column.row(align=True)
                row.active = name in manner.values
                row.prop(take.direction_values, name, slider=True)
        if written := written_directions(take):
            layout.label(text="In the Script")
        for number, (_, text) in enumerate(written[:_MOST_DIRECTIONS_SHOWN]):
            column = layout.column(align=True)
            button = column.operator("lipwright.edit_direction", text=text, translate=False)
            button.number = number
            paragraph(column, _summary(text))
        if (more := len(written) - _MOST_DIRECTIONS_SHOWN) > 0:
            layout.label(text=f"and {more} more")


def _summary(direction: str) -> str:
    from ..motion.manners import is_style, understand

    if is_style(direction):
        return "The style of that name"
    manner = understand(direction)
    values = [f"{OPTIONS[name].label}\xa0{value:g}" for name, value in manner.values.items()]
    return ", ".join(values) or ("No change" if manner.is_understood else "Not understood")


SUB_PANELS = (_Script, _Direction)
CLASSES = (LipwrightDirection,)


def register() -> None:
    values = bpy.props.PointerProperty(type=LipwrightDirection)
    LipwrightTake.direction_values = values  # type: ignore[attr-defined]


def unregister() -> None:
    del LipwrightTake.direction_values  # type: ignore[attr-defined]
