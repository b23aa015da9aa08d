"""Moving a mouth's animation in time: a take by its Time Offset, and hand keys one and all."""

import re
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.reduction import Values
from ...options.settings import OPTIONS
from ...rigs.sources import SOURCES, group_of
from ..bake import keyer
from ..characters import Character, overrides
from ..characters.controls import find
from ..characters.drivers import driver_of, inputs_of
from ..characters.playback import rigs_of
from ..fcurves.actions import ActionRef, check_not_tweaked, places
from ..fcurves.curves import is_locked, read_keys, write_keys
from ..fcurves.edits import WritePolicy
from ..properties import read_options
from ..strips.sound import key_fps
from .lines import Take, moved_strip

_MOUTH = [group_of(source) in ("Jaw", "Lips", "Tongue") for source in SOURCES]
_MOUTH_NAME = re.compile(r'\["[^"]*(mouth|(?<![a-z])lip|jaw|tongue|teeth|viseme)', re.IGNORECASE)
"""Shapes and bones that speech does not drive, but that an animator keys along with it."""
_FRAMES, _VALUES = slice(0, 6, 2), slice(1, 6, 2)
"""A key's columns: its own, and its two handles'."""


def shift_take(take: Take, frames: int) -> None:
    """The animator's edits of its keys go with it."""
    if name := moved_strip(take):
        raise LipwrightError(f'"{name}" has moved. Click Update instead.')
    options = read_options(take.options)
    settings = options.settings
    seconds, address = frames / key_fps(take.id_data), (take.options.path_from_id("time_offset"), 0)
    found = (place.curves().get(address) for place in places(take.id_data))
    curves = {curve: read_keys(curve) for curve in found if curve and not curve.is_empty}
    offsets = np.concatenate(
        [keys[:, 1] for keys in curves.values()] or [np.array([settings.time_offset])]
    )
    _, most = OPTIONS["time_offset"].limits or (0, np.inf)
    if np.abs(offsets + seconds).max() > most + 1e-6:
        raise LipwrightError(
            f"Time Offset reaches only {most:g} s either way. Move the sound strip instead."
        )
    for curve, keys in curves.items():
        write_keys(curve, _added(keys, _VALUES, seconds))
    offset = float(np.clip(settings.time_offset + seconds, -most, most))
    policy = WritePolicy(shift=frames)
    try:
        keyer.rekey(take, options.changed(time_offset=offset), policy)
    except LipwrightError:
        for curve, keys in curves.items():
            write_keys(curve, keys)
        raise


def shift_keys(character: Character, frames: int, first: float, last: float) -> None:
    """Move the mouth's keys from `first` to `last`, and any beyond that they would run into."""
    found = dict(_mouth_curves(character))
    times = [_on_timeline(place, read_keys(curve)[:, 0]) for curve, place in found.items()]
    keyed = np.unique(np.concatenate([[], *times]))
    runs = np.cumsum(np.diff(keyed, prepend=-np.inf) > abs(frames) + 0.1)
    moving = keyed[np.isin(runs, runs[(first <= keyed) & (keyed <= last)])]
    if not len(moving):
        raise LipwrightError(
            f'The mouth of "{character.root.name}" has no keys there to move. If drivers or '
            "modifiers animate it, move the sound strip instead."
        )
    touched = {
        (place, curve.data_path, curve.array_index): np.isin(own, moving)
        for (curve, place), own in zip(found.items(), times, strict=True)
        if np.isin(own, moving).any()
    }
    for curve, place in found.items():
        if (place, curve.data_path, curve.array_index) in touched:
            _check(character, place, curve)
    for place in {place for place, _, _ in touched}:
        place.make_own()
        for address, curve in place.curves().items():
            if (chosen := touched.get((place, *address))) is not None:
                keys, by = read_keys(curve), frames / (place.user.scale if place.in_nla else 1)
                _widen(place, keys[chosen, 0], by)
                write_keys(curve, _added(keys, _FRAMES, by * chosen[:, None]))
        place.owner.update_tag(refresh={"TIME"} if place.owner.id_type == "OBJECT" else set())
        place.user.action.update_tag()


def _mouth_curves(character: Character) -> Iterator[tuple[bpy.types.FCurve, ActionRef]]:
    targets = [
        find(control, character.members)
        for rig, _ in rigs_of(character)
        for control, gains in zip(rig.controls, rig.gains.T, strict=True)
        if gains[_MOUTH].any()
    ]
    driven = list(filter(driver_of, targets))
    targets += [found for each in driven for _, found in inputs_of(each, character.members)]
    paths: dict[Any, set[str]] = {}
    for target in targets:
        paths.setdefault(target.owner, set()).add(target.data_path)
    for owner, own in paths.items():
        for place in places(owner):
            for (path, _), curve in place.curves().items():
                is_corrective = character.flame and path.startswith("key_blocks")
                if path in own or _MOUTH_NAME.search(path) or is_corrective:
                    yield curve, place


def _check(character: Character, place: ActionRef, curve: bpy.types.FCurve) -> None:
    overrides.check_editable(place.owner, character.root)
    strip, name = place.user, place.owner.name
    check_not_tweaked(place.owner)
    if is_locked(curve):
        raise LipwrightError(f'{curve.data_path} of "{name}" is locked. Unlock it first.')
    if place.in_nla and (strip.repeat != 1 or strip.use_reverse or strip.use_animated_time):
        raise LipwrightError(
            f'The NLA strip "{strip.name}" is repeated, reversed or retimed. Move it by hand.'
        )


def _on_timeline(place: ActionRef, frames: Values) -> Values:
    if not place.in_nla:
        return frames
    strip = place.user
    return strip.frame_start + (frames - strip.action_frame_start) * strip.scale


def _widen(place: ActionRef, frames: Values, by: float) -> None:
    """Let an NLA strip play the keys that are about to leave it, if its neighbours leave room."""
    if not place.in_nla:
        return
    strip = place.user
    start, end = strip.action_frame_start, strip.action_frame_end
    played = frames[(start <= frames) & (frames <= end)] + by
    start, end = played.min(initial=start), played.max(initial=end)
    first, last = _on_timeline(place, np.array([start, end]))
    (track,) = (t for t in place.owner.animation_data.nla_tracks if strip in t.strips[:])
    others = (each for each in track.strips if each != strip)
    if all(each.frame_end <= first or each.frame_start >= last for each in others):
        scale = strip.scale
        strip.frame_start_raw, strip.frame_end_raw = first, last
        strip.action_frame_start, strip.action_frame_end = start, end
        strip.scale = scale


def _added(keys: Values, columns: slice, amount: Values | float) -> Values:
    keys = keys.copy()
    keys[:, columns] += amount
    return keys
