"""What the tab's panels share.

A module in panels/ lists subclasses of `Sidebar` as its `SUB_PANELS`, and each then hangs under
the main panel in both editors, in the order of `bl_order`.
"""

from typing import Any

import bpy

from ..options.keying import KEYING_OPTIONS
from ..options.settings import OPTIONS
from ..scene.properties import Take
from ._status import Status, status


class Sidebar:
    bl_region_type = "UI"
    bl_category = "Lip Sync"
    bl_order = 0
    layout: Any

    def draw(self, context: Any) -> None:
        from ..scene.takes import takes

        now, lipwright = status(context), context.scene.lipwright
        obj = now.character and bpy.data.objects.get(now.character)
        self.layout.use_property_decorate = False
        self.draw_take(context, takes.find_take(context.scene, obj) or lipwright.draft, now)

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        raise NotImplementedError


def draw_option(layout: Any, take: Take, name: str) -> None:
    """One that can be keyed has Blender's button for that beside it."""
    option, row = (OPTIONS | KEYING_OPTIONS)[name], layout.row(align=True)
    is_amount = option.keyframeable and option.limits is not None and option.limits[0] == 0
    row.prop(take.options, name, slider=is_amount)
    if option.keyframeable and take.character:
        row.prop_decorator(take.options, name)


def draw_section(layout: Any, take: Take, section: str) -> None:
    for name, option in (OPTIONS | KEYING_OPTIONS).items():
        if option.section == section:
            draw_option(layout, take, name)
