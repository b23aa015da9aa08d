"""The Direction field, with what was understood of it and of the directions in the script."""

from typing import Any

import bpy

from ..operators.script import value_property
from ..options.manners import NEUTRAL
from ..options.settings import OPTIONS
from ..scene.properties import LipwrightTake
from ._widgets import paragraph

_MOST_DIRECTIONS_SHOWN = 10


def _value(name: str) -> Any:
    """A property for one value of a direction. A change is written into the direction's words."""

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


def draw_direction(layout: Any, take: Any) -> None:
    from ..motion import manners
    from ..workflows.scripts import written_directions

    column, direction = layout.column(align=True), take.options.direction
    column.label(text="Direction")
    column.prop(take.options, "direction", text="", placeholder="tired, barely moving her lips")
    if values := manners.understand(direction).values:
        grid = column.box().grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for name in values:
            grid.prop(take.direction_values, name, slider=True)
    for notice in manners.notices(direction):
        paragraph(layout, notice, "INFO")
    if written := written_directions(take):
        layout.label(text="In the Script")
    for number, (_, text) in enumerate(written[:_MOST_DIRECTIONS_SHOWN]):
        column = layout.column(align=True)
        column.operator("lipwright.edit_direction", text=text, translate=False).number = number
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


CLASSES = (LipwrightDirection,)


def register() -> None:
    values = bpy.props.PointerProperty(type=LipwrightDirection)
    LipwrightTake.direction_values = values  # type: ignore[attr-defined]


def unregister() -> None:
    del LipwrightTake.direction_values  # type: ignore[attr-defined]
