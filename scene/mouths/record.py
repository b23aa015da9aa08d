"""What Add a Mouth did to a mesh, kept on that mesh so that Remove Mouth can undo it.

Shape keys are only noted. Before its faces are changed, the mesh is copied.
"""

import hashlib
from typing import Any

import bmesh
import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.performance import Floats
from ..characters.measure import LIPS, coordinates
from .colours import read

VERSION = 1
RECORD = "lipwright_mouth"
"""A custom property of a mesh."""
ADDED = ".lipwright_added"
"""A point attribute: 1 on the rim of a cut, and 2 on what was added behind it."""

_LAYERS = {
    "FLOAT": ("value", 1, np.float32),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
    "INT": ("value", 1, np.int32),
}


def record_of(mesh: Any) -> Any:
    if RECORD not in mesh:
        mesh[RECORD] = {"version": VERSION, "shapes": {}, "had_keys": bool(mesh.shape_keys)}
    if mesh[RECORD]["version"] > VERSION:
        raise LipwrightError(
            f'The mouth of "{mesh.name}" was added by a newer Lipwright. Update the add-on.'
        )
    return mesh[RECORD]


def add_keys(obj: Any, shapes: dict[str, Floats]) -> None:
    """Add a shape key for each of these moves, which are in the mesh's own space."""
    if not shapes:
        return
    record = record_of(obj.data)
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis", from_mix=False)
    rest = coordinates(obj.data.shape_keys.reference_key.points)
    for name, moves in shapes.items():
        key = obj.shape_key_add(name=name, from_mix=False)
        key.points.foreach_set("co", (rest + moves).astype(np.float32).ravel())
        key.value = 0
        record["shapes"][key.name] = True


def keep_original(obj: Any) -> None:
    """Call it before the first change to the mesh's faces, and `note_result` after the last."""
    record = record_of(obj.data)
    original = record["original"] = obj.data.copy()
    original.name = f".{obj.data.name} without a mouth"
    del original[RECORD]
    for each in (original, original.shape_keys):
        if each:
            each.animation_data_clear()


def note_result(obj: Any) -> None:
    if "original" in (record := obj.data.get(RECORD, {})):
        record["result"] = _fingerprint(obj, record)


def restore(obj: Any) -> bool:
    """Take away all that was added. Returns False if later edits stand in the way of exactness."""
    mesh, record = obj.data, record_of(obj.data)
    original = record.get("original")
    is_exact = not original or record.get("result") in (None, _fingerprint(obj, record))
    if original:
        _remove_keys(obj, record, original.shape_keys)
        _copy_back(original, mesh) if is_exact else _heal(mesh)
        while len(mesh.materials) > len(original.materials) and is_exact:
            mesh.materials.pop()
        bpy.data.meshes.remove(original)
    _remove_keys(obj, record)
    for name in (RECORD, LIPS):
        mesh.pop(name, None)
    mesh.update()
    return is_exact


def _remove_keys(obj: Any, record: Any, spared: Any = None) -> None:
    """Remove the keys that were added, but for any that the shape keys `spared` have too."""
    if not (keys := obj.data.shape_keys):
        return
    for name in record["shapes"]:
        if name in keys.key_blocks and not (spared and name in spared.key_blocks):
            obj.shape_key_remove(keys.key_blocks[name])
    if len(keys.key_blocks) == 1 and not record["had_keys"] and not spared:
        obj.shape_key_clear()


def _copy_back(original: Any, mesh: Any) -> None:
    """Copy the original into the same datablock, which drivers, actions and other objects may point
    to.
    """
    edit = bmesh.new()
    edit.from_mesh(original)
    edit.to_mesh(mesh)
    edit.free()


def _heal(mesh: Any) -> None:
    """Delete the bag and weld the cut, which keeps whatever else was done to the mesh."""
    edit = bmesh.new()
    edit.from_mesh(mesh)
    if (added := edit.verts.layers.int.get(ADDED)) is not None:
        bmesh.ops.delete(edit, geom=[v for v in edit.verts if v[added] == 2], context="VERTS")
        if rim := [v for v in edit.verts if v[added] == 1]:
            size = np.ptp(np.array([v.co for v in rim]), axis=0).max()
            bmesh.ops.remove_doubles(edit, verts=rim, dist=1e-4 * size)
        edit.verts.layers.int.remove(added)
    edit.to_mesh(mesh)
    edit.free()


def _fingerprint(obj: Any, record: Any) -> str:
    """A digest of all that going back to the copy would lose."""
    mesh, digest = obj.data, hashlib.sha1(usedforsecurity=False)
    for layer in sorted(mesh.attributes, key=lambda each: each.name):
        if layer.data_type in _LAYERS and not layer.name.startswith((".select", ".vs.", ".es.")):
            digest.update(read(layer.data, *_LAYERS[layer.data_type]).tobytes())
    for key in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
        if key.name not in record["shapes"]:
            digest.update(coordinates(key.points).tobytes())
    if obj.vertex_groups:
        weights = [g.weight + g.group for v in mesh.vertices for g in v.groups]
        digest.update(np.array(weights, np.float32).tobytes())
    digest.update(bytes(len(mesh.materials)))
    return digest.hexdigest()
