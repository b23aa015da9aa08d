"""The data that a take has keyed, and the actions in which those keys lie."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import bpy

from ..characters.members import members
from ..fcurves.actions import ActionRef, find_place, unplayed_place
from ..properties import Take


def owners(take: Take) -> list[bpy.types.ID]:
    return list(_marks(take))


def keyed_places(take: Take) -> dict[Any, ActionRef | None]:
    """The take's actions by their owners, with any action that the animator has
    switched away from.
    """
    marks = _marks(take).items()
    return {owner: find_place(owner) or unplayed_place(owner, mark) for owner, mark in marks}


def has_lost_keys(take: Take) -> bool:
    """As when its action is deleted or switched, or its mesh is replaced."""
    return not all(find_place(owner) for owner, mark in _marks(take).items() if mark)


def set_owners(take: Take, places: Sequence[ActionRef]) -> None:
    """A pointer at a mesh would count as a second user of it, and one at a node tree may not be."""
    marks = {each.owner: each.mark if each.user.action.is_editable else "" for each in places}
    if marks == _marks(take):
        return
    holders: dict[Any, tuple[bpy.types.ID, str]] = {}
    for material in bpy.data.materials:
        holders[material.node_tree] = material, "node_tree"
    for obj in (*take.id_data.objects, *members(take.character)[::-1]):
        holders[obj.data] = obj, "data"
        holders[getattr(obj.data, "shape_keys", None)] = obj, "data.shape_keys"
    take.owners.clear()
    for owner, mark in marks.items():
        each = take.owners.add()
        each.holder, each.path = holders.get(owner, (owner, ""))
        each.place = mark


def _marks(take: Take) -> dict[Any, str]:
    marks = {}
    for each in (each for each in take.owners if each.holder):
        with suppress(ValueError):
            owner = each.holder.path_resolve(each.path) if each.path else each.holder
            if owner and owner.is_editable:
                marks[owner] = each.place
    return marks
