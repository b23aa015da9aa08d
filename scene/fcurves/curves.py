"""F-curves read and written in bulk."""

from typing import Any

import bpy
import numpy as np

from ...motion.keys import COLUMNS
from ...motion.reduction import Values

_TYPES: dict[str, Any] = {"ENUM": np.int32, "BOOLEAN": np.bool_, "FLOAT": np.float32}
_ATTRIBUTES = [
    (name, slice(end - width, end), _TYPES[bpy.types.Keyframe.bl_rna.properties[name].type])
    for (name, width), end in zip(COLUMNS.items(), np.cumsum([*COLUMNS.values()]), strict=True)
]


def read_keys(curve: bpy.types.FCurve | None) -> Values:
    count = len(curve.keyframe_points) if curve else 0
    keys = np.empty((count, sum(COLUMNS.values())))
    for name, columns, kind in _ATTRIBUTES if count else ():
        assert curve is not None
        values = np.empty(count * COLUMNS[name], kind)
        curve.keyframe_points.foreach_get(name, values)
        keys[:, columns] = values.reshape(count, -1)
    return keys


def write_keys(curve: bpy.types.FCurve, keys: Values) -> None:
    points = curve.keyframe_points
    points.clear()
    points.add(len(keys))
    for name, columns, kind in _ATTRIBUTES:
        points.foreach_set(name, keys[:, columns].astype(kind).ravel())
    curve.update()


def play(curve: bpy.types.FCurve, frames: Values, keys: Values | None = None) -> Values:
    """What the curve plays, or would with only these `keys`. It is left as it was."""
    # Noise and the like go on playing over whatever is keyed, so they must not be counted twice.
    silenced = [each for each in curve.modifiers if each.type != "CYCLES" and not each.mute]
    held = None if keys is None else read_keys(curve)
    try:
        for each in silenced:
            each.mute = True
        if keys is not None:
            write_keys(curve, keys)
        return np.array(list(map(curve.evaluate, frames.tolist())))
    finally:
        for each in silenced:
            each.mute = False
        if held is not None:
            write_keys(curve, held)
