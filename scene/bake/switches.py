"""Deciding the switches that are on Auto: a layer is left to an animator who has keyed it."""

from dataclasses import replace

import numpy as np

from ...options.settings import OPTIONS, Settings
from ...rigs.sources import EYES, HEAD, starting
from ..characters import Character
from ..characters.controls import find
from ..fcurves.actions import places

_SOURCES = {
    "blinks": starting("eyeBlink"),
    "eye_movement": starting("eyeLook", *EYES),
    "head_motion": starting(*HEAD),
}
_WHAT = {"blinks": "lids", "eye_movement": "eyes", "head_motion": "head"}


def keyed_by_animator(character: Character, before: set[str]) -> set[str]:
    """The switches of those layers. `before` is the answer of the last time.

    Keys that are added to a layer which is already moving do not switch it off.
    """
    if character.own.cue_set:
        return set()
    rig, found = character.rig, set()
    # FLAME's expressions each serve the lids and the lips, so keys on them say nothing of either.
    is_shared = rig.gains[starting("jaw", "mouth")].any(axis=0)
    curves: dict[object, dict[str, bool]] = {}
    for name, sources in _SOURCES.items():
        for column in np.flatnonzero(rig.gains[sources].any(axis=0) & ~is_shared):
            target = find(rig.controls[column], character.members)
            if target.owner not in curves:
                curves[target.owner] = _animators(target.owner)
            is_only_theirs = curves[target.owner].get(target.data_path)
            if is_only_theirs or (is_only_theirs is False and name in before):
                found.add(name)
    return found


def decided(settings: Settings, keyed: set[str]) -> tuple[Settings, list[str]]:
    """The settings with each switch on Auto decided, and what to tell the animator."""
    left = [name for name in _SOURCES if name in keyed and getattr(settings, name) == "auto"]
    told = [
        f"Your own keys move the {_WHAT[name]}. Set {OPTIONS[name].label} to On to add to them."
        for name in left
    ]
    return replace(settings, **dict.fromkeys(left, "off")), told  # type: ignore[arg-type]


def _animators(owner: object) -> dict[str, bool]:
    """Each data path with keys of the animator's, and whether the take has left it alone."""
    found: dict[str, bool] = {}
    for place in places(owner):
        records = place.records(written=False)
        taken = {path for path, _ in records}
        for address, curve in place.curves().items():
            record = records.get(address)
            if not curve.is_empty and (record is None or record.is_acted):
                found[address[0]] = address[0] not in taken
    return found
