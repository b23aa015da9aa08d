"""A copy of a take in the action that has its keys, so that it travels with its character.

A take lies in a scene, and that stays behind when the character is appended, linked or duplicated.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import bpy

from ...errors import LipwrightError, refuse_newer
from ...motion.archives import DAMAGE
from ..characters.members import members
from ..fcurves.actions import ActionRef, find_place
from ..properties import Take, read_options, write_options
from ..session import SESSION
from . import lines, owners, sliders
from .fields import HELD, line_from

_KEY = "take"


def stamp(take: Take, places: Sequence[ActionRef]) -> None:
    """The first of the places gets the copy, of which only what has changed is written."""
    holder = next((each for each in places if _KEY in each.stored), places[0]) if places else None
    if not holder:
        return
    if not hasattr(holder.stored.get(_KEY), "keys"):
        lines.put(holder.stored, _KEY, {})
    passport, who = holder.stored[_KEY], take.character.session_uid
    about = {"number": take.number, "options": read_options(take.options).by_name}
    passport["version"], passport["about"] = lines.TAKE_VERSION, json.dumps(about)
    lines.put(passport, "sliders", sliders.packed(take))
    if (revision := passport.get("revision")) == lines.revision(take):
        return
    # What this session last wrote need not be read back, unless an undo has changed it since.
    then, stamped = SESSION.cache("passports").get(who, ("", []))
    if then != revision or "lines" not in passport:
        stamped = []
        lines.put(passport, "lines", {})
    fields, held = lines.stored_fields(take), passport["lines"]
    for row, each in enumerate(fields):
        was = stamped[row] if row < len(stamped) else {}
        if not was:
            held[str(row)] = {}
        for name in [name for name, value in each.items() if was.get(name) != value]:
            lines.put(held[str(row)], name, each[name])
    for row in range(len(fields), len(stamped)):
        del held[str(row)]
    passport["revision"] = lines.revision(take)
    SESSION.cache("passports")[who] = lines.revision(take), fields


def places_of(root: bpy.types.Object) -> list[ActionRef]:
    """Wherever a character has the keys of some take."""
    return list(filter(None, map(find_place, dict.fromkeys(_animatable(root)))))


def is_carried(places: Sequence[ActionRef]) -> bool:
    return any(_KEY in each.stored for each in places)


def adopt(take: Take, places: Sequence[ActionRef]) -> None:
    """Give an empty take what its character has brought. Lines with no strip here play as loose."""
    passport = next(each.stored[_KEY] for each in places if _KEY in each.stored)
    with suppress(*DAMAGE, AttributeError):  # Then the keys are all that is left.
        refuse_newer(
            f'The lip sync of "{take.character.name}"', passport["version"], lines.TAKE_VERSION
        )
        held, about = passport["lines"], json.loads(passport["about"])
        fields = [dict.fromkeys(HELD) | held[str(n)].to_dict() for n in range(len(held))]
        brought = [line_from(each, "") for each in lines.resolved(fields)]
        tags = lines.tagged_strips(take.id_data)
        options = read_options(take.options)
        with suppress(LipwrightError):
            options = options.changed(**about["options"])
        write_options(take.options, *options)
        sliders.unpack(take, passport["sliders"].to_dict())
        if all(each.number != about["number"] for each in take.id_data.lipwright.takes):
            take.number = about["number"]
        brought = [e if e.id in tags or e.parked else replace(e, placement="") for e in brought]
        lines.store_lines(take, take.id_data, brought)
        owners.set_owners(take, places)


def _animatable(root: bpy.types.Object) -> Iterator[Any]:
    for obj in members(root):
        materials = (slot.material for slot in obj.material_slots if slot.material)
        trees = (each for material in materials for each in (material, material.node_tree))
        for each in (obj, obj.data, getattr(obj.data, "shape_keys", None), *trees):
            if getattr(each, "animation_data", None):
                yield each
