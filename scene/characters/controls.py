"""Reading, setting and keying the properties that Controls name."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Quaternion, Vector

from ...errors import LipwrightError
from ...motion.performance import Floats
from ...rigs.mapping import Control
from ...rigs.rotations import in_mode
from ..fcurves.channel import Channel

_LAST_STEP = re.compile(r'(.*?)(?:\.?(\w+)|\["((?:[^"\\]|\\.)*)"\])')
_last_step = lru_cache(maxsize=4096)(_LAST_STEP.fullmatch)
_ROTATIONS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
_NUMBERED = re.compile(r"\.\d{3}$")


def custom_path(name: str) -> str:
    return f'["{bpy.utils.escape_identifier(name)}"]'


def key_control(obj: bpy.types.Object, name: str) -> Control:
    return Control(obj.name, f"data.shape_keys.key_blocks{custom_path(name)}.value")


def bone_path(name: str) -> str:
    return f"pose.bones{custom_path(name)}"


@dataclass(frozen=True)
class Property:
    """A Control, found. Like any Blender data, it must not be kept past an undo."""

    struct: Any
    name: str
    is_custom: bool
    item: int = 0

    @classmethod
    def at(cls, start: Any, path: str, item: int = 0) -> "Property | None":
        if not (steps := _last_step(path)):
            return None
        holder, name, custom = steps.groups()
        with suppress(ValueError, KeyError, AttributeError, IndexError, TypeError):
            struct = start.path_resolve(holder) if holder else start
            found = cls(struct, name or bpy.utils.unescape_identifier(custom), not name, item)
            if isinstance(found.value, int | float):
                return found
        return None

    @property
    def is_rotation(self) -> bool:
        return (
            self.name == "rotation" and not self.is_custom and hasattr(self.struct, "rotation_mode")
        )

    @property
    def owner(self) -> Any:
        return self.struct.id_data

    @property
    def data_path(self) -> str:
        """The data path from `owner`. For a rotation, that of the mode which it is in."""
        if self.is_custom:
            start = "" if self.struct == self.owner else self.struct.path_from_id()
            return start + custom_path(self.name)
        name = _rotation_name(self.struct) if self.is_rotation else self.name
        return str(self.struct.path_from_id(name))

    @property
    def limits(self) -> tuple[float, float]:
        if isinstance(self.struct, bpy.types.ShapeKey):
            return self.struct.slider_min, self.struct.slider_max
        about = self.struct.id_properties_ui(self.name).as_dict() if self.is_custom else {}
        return max(about.get("min", -np.inf), -1e30), min(about.get("max", np.inf), 1e30)

    @property
    def value(self) -> Any:
        whole = self._whole()
        return whole[self.item] if hasattr(whole, "__len__") else whole

    def set(self, value: float) -> None:
        whole = self._whole()
        kind = type(self.value)
        number = kind(value if kind is float else round(value))
        if hasattr(whole, "__len__"):
            whole[self.item] = number
            if self.is_rotation:
                turn = in_mode(np.array([whole]), self.struct.rotation_mode)[0]
                setattr(self.struct, _rotation_name(self.struct), turn)
        elif self.is_custom:
            self.struct[self.name] = number
        else:
            setattr(self.struct, self.name, number)
        if self.is_custom:
            self.owner.update_tag()

    def _whole(self) -> Any:
        if self.is_custom:
            return self.struct[self.name]
        if not self.is_rotation:
            return getattr(self.struct, self.name)
        return rotation_vector(self.struct.rotation_mode, self.stored_rotation())

    def stored_rotation(self) -> Any:
        return getattr(self.struct, _rotation_name(self.struct))


def rotation_vector(mode: str, values: Sequence[float]) -> Any:
    """A rotation vector, from the numbers that a bone in this rotation mode holds."""
    if mode == "AXIS_ANGLE":
        return Vector(values[1:]).normalized() * values[0]
    turn = Quaternion(values) if mode == "QUATERNION" else Euler(values, mode).to_quaternion()
    if turn.w < 0:
        turn.negate()
    return turn.normalized().to_exponential_map()


def find(control: Control, members: Sequence[bpy.types.Object]) -> Property:
    return _search(control, members)[1]


def holder_of(control: Control, members: Sequence[bpy.types.Object]) -> bpy.types.Object:
    return _search(control, members)[0]


def _search(control: Control, members: Sequence[Any]) -> tuple[bpy.types.Object, Property]:
    """Find a control on the member of that name, or on the one that it has become by renaming or
    copying.
    """
    named = [obj for obj in members if obj.name == control.object] or [
        obj for obj in members if _NUMBERED.sub("", obj.name) == _NUMBERED.sub("", control.object)
    ]
    # A bare property, such as a location, is on every object, so it cannot tell them apart.
    for obj in (*named, *(members if "[" in control.path else ())):
        if found := Property.at(obj, control.path, control.item):
            return obj, found
    raise LipwrightError(
        f'The mapping uses {control.path} of "{control.object}", which "{members[0].name}" does '
        "not have. Use a mapping that was made for this rig, or remove that row."
    )


@contextmanager
def restoring(properties: Sequence[Property]) -> Iterator[None]:
    """Let these be set, and put back exactly what they held."""
    stored: list[tuple[Property, Any]] = [
        (each, tuple(each.stored_rotation()) if each.is_rotation else each.value)
        for each in properties
    ]
    try:
        yield
    finally:
        for each, value in stored:
            if each.is_rotation:
                setattr(each.struct, _rotation_name(each.struct), value)
            else:
                each.set(value)
        update()


def update() -> Any:
    """The dependency graph, evaluated."""
    return bpy.context.evaluated_depsgraph_get()


@dataclass(frozen=True)
class Track:
    """What one property is to do. `channels` makes Channels of these."""

    target: Property
    values: Floats
    rest: float
    group: str
    tolerance: float = 0.0
    stepped: bool = False


def channels(tracks: Sequence[Track]) -> list[Channel]:
    """The channels that move, and every drawing's, since one that is never shown must still be
    hidden.

    A rotation's three tracks become the channels of the mode that it is in.
    """
    made: list[Channel] = []
    rotations: dict[Any, list[Track]] = {}
    for track in tracks:
        if track.target.is_rotation:
            rotations.setdefault(track.target.struct, []).append(track)
        else:
            made.append(_channel(track, track.target.item, track.values, track.rest, 1))
    for struct, parts in rotations.items():
        vectors = np.zeros((1 + len(parts[0].values), 3))
        for part in parts:
            vectors[:, part.target.item] = np.concatenate([[part.rest], part.values])
        lead = max(parts, key=lambda part: float(np.abs(part.values - part.rest).max(initial=0)))
        turns = in_mode(vectors, struct.rotation_mode).astype(np.float32)
        scale = 0.5 if struct.rotation_mode == "QUATERNION" else 1
        whole = [_channel(lead, n, turn[1:], turn[0], scale) for n, turn in enumerate(turns.T)]
        if struct.rotation_mode == "AXIS_ANGLE":  # An axis that holds still must be keyed too.
            axis = zip(whole[1:], (0, 1, 0), strict=True)
            whole[1:] = [replace(each, rest=rest) for each, rest in axis] if vectors.any() else []
        made += whole
    return [each for each in made if each.stepped or (np.abs(each.values - each.rest) > 1e-6).any()]


def _channel(track: Track, index: int, values: Floats, rest: float, scale: float) -> Channel:
    target, tolerance = track.target, scale * track.tolerance
    return Channel(
        target.owner,
        target.data_path,
        index,
        values,
        track.group,
        float(rest),
        tolerance,
        track.stepped,
    )


def _rotation_name(struct: Any) -> str:
    return _ROTATIONS.get(struct.rotation_mode, "rotation_euler")
