"""Making a take's NLA strip add to the animator's shape keys on Blender 5.0.

There a shape key's default is 1. The NLA starts each channel at its default, and Combine adds the
difference from that, so two layers give their sum less 1. Add, over zeros, gives the sum.
"""

from typing import Any

import bpy
import numpy as np

from ...motion.keys import YS, generated
from .. import versions
from .actions import REST_MARK, ActionRef, places, rest_place
from .channel import Address
from .curves import read_keys, write_keys

_TRACK = "Lip Sync Rest"
_DEFAULT = getattr(bpy.types.ShapeKey.bl_rna.properties["value"], "default", 0)
_SEEN = "lipwright_under"
"""On the action of zeros: the name of the active action when they were last laid."""


def count_from_zero(place: ActionRef) -> None:
    """Give the keys on a shape that has no zero under it yet the values that the animator set.

    Blender has stored each less the default. `sum_from_zero` must follow.
    """
    owner, animation = place.owner, place.owner.animation_data
    rest = rest_place(owner) if _DEFAULT and place.stored.get("combines") else None
    if not (rest and animation.action and animation.action_blend_type == "ADD"):
        return
    # A clip that they have switched to was keyed elsewhere, and may well be flat at 0.
    name, made = animation.action.name, (f"{owner.name}Action", f"{owner.user.name}Action")
    is_keyed_here = name == rest.user.action.get(_SEEN) or name.startswith(made)
    strips = [rest, *(e for e in places(owner) if e.in_nla and e.is_heard and e != place)]
    based = {address for each in strips for address in each.curves()}
    for address, curve in ActionRef(owner, animation).curves().items():
        keys = read_keys(curve)
        is_new = address not in based and address[0].endswith(".value") and len(keys)
        if is_new and keys[:, 1].max() <= 0 and (is_keyed_here or keys[:, 1].min() < 0):
            keys[:, YS] += _DEFAULT
            write_keys(curve, keys)
            animation.action.update_tag()


def sum_from_zero(place: ActionRef) -> ActionRef:
    """Returns where the take is now. What this has done plays the same on other versions."""
    owner = place.owner
    is_due = _DEFAULT or rest_place(owner)
    if not (is_due and place.in_nla and isinstance(owner, bpy.types.Key)) or place.replaces:
        return place
    animation: Any = owner.animation_data
    flips = place.stored.get("combines") and animation.action_blend_type != "REPLACE"
    wanted, theirs = set(place.curves()), set[Address]()
    for other in (each for each in places(owner) if each != place):
        if flips and not other.in_nla:
            wanted |= other.curves().keys()
        elif other.is_heard:
            theirs |= other.curves().keys()  # Zeros would hide those, or change what they add to.
    if not (rest := rest_place(owner)):
        rest, place = _add_rest(place)
    curves = rest.curves()
    for address in curves.keys() - (wanted - theirs):
        rest.remove_curve(curves[address])
    for address in wanted - theirs - curves.keys():
        write_keys(rest.add_curve(address, "Rest"), generated(np.array([[0, 0, -1, 0, 1, 0, 0]])))
    rest.user.action[_SEEN] = animation.action.name if animation.action else ""
    rest.user.action.update_tag()
    place.user.blend_type = "ADD"
    if flips:
        animation.action_blend_type = "ADD"
    return place


def _add_rest(place: ActionRef) -> tuple[ActionRef, ActionRef]:
    """A track can only be added above another, so the take's strip is made again on the new one."""
    below, action = place.track, bpy.data.actions.new(f"{place.owner.name} Rest")
    above, old = place.owner.animation_data.nla_tracks.new(prev=below), place.user
    strip = above.strips.new(old.name, 0, old.action)
    versions.assign(strip, old.action, place.owner, versions.slot_number(old))
    below.strips.remove(old)
    name, below.name = below.name, _TRACK
    above.name, action[REST_MARK] = name, True
    place = ActionRef(place.owner, strip)
    place.fit()
    rest = ActionRef(place.owner, below.strips.new(_TRACK, -(2**20) + 2, action))
    versions.assign(rest.user, action, place.owner, None)
    return rest, place
