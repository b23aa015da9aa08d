"""What the tab's panels share."""

from collections.abc import Iterable
from typing import Any

import bpy

from ..operators.add_mouth import AddMouth
from ..options.keying import KEYING_OPTIONS
from ..options.settings import OPTIONS
from ..scene.properties import Take
from ._status import Status, status


class Sidebar:
    """`main.py` makes a panel of each subclass, for the 3D View and for the Sequencer."""

    bl_region_type = "UI"
    bl_category = "Lip Sync"
    layout: Any

    def draw(self, context: Any) -> None:
        from ..scene.takes import takes

        now = status(context)
        self.layout.use_property_decorate = False
        take = takes.find_take(context.scene, character(now)) or context.scene.lipwright.draft
        self.draw_take(context, take, now)

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        raise NotImplementedError


class SubPanel(Sidebar):
    bl_label: str
    bl_options: Any = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not AddMouth.marking and cls.applies(context, status(context))

    @classmethod
    def applies(cls, context: Any, now: Status) -> bool:
        return bool(now.survey.description)


def character(now: Status) -> Any:
    return bpy.data.objects.get(now.character) if now.character else None


def draw_options(layout: Any, take: Take, now: Status, names: Iterable[str], **looks: Any) -> None:
    """Draw the options that apply to the character.

    One that can be keyed has Blender's button beside it.
    """
    for name in (name for name in names if name not in now.survey.unused_options):
        option, row = (OPTIONS | KEYING_OPTIONS)[name], layout.row(align=True)
        is_amount = option.keyframeable and option.limits is not None and option.limits[0] == 0
        row.prop(take.options, name, slider=is_amount, **looks)
        if option.keyframeable and take.character:
            row.prop_decorator(take.options, name)


def section(name: str) -> list[str]:
    """The names of the options that are drawn together."""
    return [each for each, option in (OPTIONS | KEYING_OPTIONS).items() if option.section == name]


def labelled(layout: Any) -> Any:
    """A column whose fields have their names beside them."""
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    return column
