"""The keys on a take's sliders, which lie in its scene's action.

Blender addresses them by the take's place in its list, so they are readdressed when that changes.
"""

import re
import zlib
from typing import Any

import numpy as np

from ...errors import LipwrightError
from ...motion.keys import WIDTH
from ...motion.performance import Floats
from ...motion.reduction import Values
from ...options.keying import KEYING_OPTIONS
from ...options.settings import OPTIONS
from ..fcurves.actions import ActionRef, places
from ..fcurves.curves import read_keys, write_keys
from ..properties import Take

_LIMITS = {
    name: option.limits
    for name, option in (OPTIONS | KEYING_OPTIONS).items()
    if option.keyframeable and option.limits
}
_PATH = re.compile(r"lipwright\.takes\[(\d+)\](\..*)")
_DRAFT = "lipwright.draft"


def keyed_names(take: Take) -> set[str]:
    return set(_curves(take))


def keyed_values(take: Take, frames: Values, only: str = "") -> dict[str, Floats]:
    """The values of each slider that is keyed, or `only` that one, on these frames."""
    values = {}
    for name, (place, curve) in _curves(take).items():
        if only not in ("", name):
            continue
        own = place.action_frames(frames).tolist()
        values[name] = np.array([*map(curve.evaluate, own)], np.float32).clip(*_LIMITS[name])
        if np.isnan(values[name]).any():
            raise LipwrightError(f"A key of the slider {name} is not a number. Delete that key.")
    return values


def packed(take: Take) -> dict[str, bytes]:
    """The keys of each slider, as `unpack` takes them."""
    return {name: read_keys(curve).tobytes() for name, (_, curve) in _curves(take).items()}


def unpack(take: Take, keys: dict[str, bytes]) -> None:
    for name in keys.keys() & _LIMITS.keys():
        take.options.keyframe_insert(name)
        write_keys(_curves(take)[name][1], np.frombuffer(keys[name]).reshape(-1, WIDTH))


def digest(take: Take, only: str = "") -> str:
    """Changes when the keys on its sliders, or `only` that one, are edited. Empty with none."""
    parts = []
    for name, (place, curve) in _curves(take).items():
        if only not in ("", name):
            continue
        # Modifiers have too many properties to read, so their effect is sampled.
        probes = np.linspace(take.id_data.frame_start, take.id_data.frame_end, 64)
        played = [*map(curve.evaluate, place.action_frames(probes).tolist())]
        shape = np.r_[read_keys(curve)[:, :-3].ravel(), played]
        parts.append(f"{name} {zlib.crc32(shape.round(4).tobytes()):x}")
    return " ".join(sorted(parts))


def readdress(scene: Any) -> None:
    """Send the keys after takes that have moved in the list, and drop those of any that is gone."""
    takes = scene.lipwright.takes
    moved = {take.slot: index for index, take in enumerate(takes) if take.slot >= 0}
    for index, take in enumerate(takes):
        if take.slot < 0:
            moved.setdefault(index, index)
        if take.slot != index:
            take.slot = index
    for place, curve in _all_curves(scene):
        if not (path := _PATH.fullmatch(curve.data_path)):
            continue
        if (now := moved.get(int(path[1]))) is None:
            place.remove_curve(curve) if place else scene.animation_data.drivers.remove(curve)
        elif now != int(path[1]):
            curve.data_path, curve.is_valid = f"lipwright.takes[{now}]{path[2]}", True


def adopt_draft(take: Take) -> None:
    """Keys that were set before there was a character go to its take."""
    for _, curve in _all_curves(take.id_data):
        if curve.data_path.startswith(f"{_DRAFT}."):
            curve.data_path = take.path_from_id() + curve.data_path.removeprefix(_DRAFT)


def _all_curves(scene: Any) -> list[tuple[ActionRef | None, Any]]:
    """Drivers have no place. An action that several strips play is listed once."""
    if not scene.animation_data:
        return []
    found = {curve: place for place in places(scene) for curve in place.curves().values()}
    return [*((p, c) for c, p in found.items()), *((None, c) for c in scene.animation_data.drivers)]


def _curves(take: Take) -> dict[str, tuple[ActionRef, Any]]:
    """The active action's, or else those of the first NLA strip that has one."""
    found: dict[str, tuple[ActionRef, Any]] = {}
    for place in places(take.id_data):
        curves, start = place.curves(), f"{take.path_from_id()}.options."
        for name in () if place.in_nla and place.user.mute else _LIMITS:
            curve = curves.get((start + name, 0))
            if curve and not curve.mute and not curve.is_empty:
                found.setdefault(name, (place, curve))
    return found
