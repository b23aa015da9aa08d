"""Characters with no face rig, for the tests and the benchmark of Add a Mouth."""

import json

import bpy
import numpy as np

from lipwright.scene.characters import forget
from lipwright.scene.characters.files import open_scene
from lipwright.scene.characters.measure import coordinates
from lipwright.scene.mouths.body import likeliest_mesh

SUZANNE_MARKS = np.array([(0.105, -0.725, -0.77), (-0.105, -0.725, -0.77), (0, -0.61, -0.965)])


def names(shared):
    return [*_index(shared), "suzanne"]


def load(shared, name):
    """In a new file: one of its meshes, and its corners and chin as they were model-labelled."""
    if name == "suzanne":
        return suzanne(), SUZANNE_MARKS
    entry = _index(shared)[name]
    marks = np.array([entry[mark] for mark in ("left_corner", "right_corner", "chin")])
    scene = open_scene(shared / "heads" / "bare" / entry["file"])
    return likeliest_mesh(scene, marks[0].tolist()), marks


def suzanne():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_monkey_add()
    return bpy.context.object


def strip():
    """Take away every shape key, and the bones that could move a face."""
    for obj in bpy.context.scene.objects:
        if obj.type == "MESH" and obj.data.shape_keys:
            obj.shape_key_clear()
        for bone in obj.data.bones if obj.type == "ARMATURE" else ():
            if bone.parent and any("head" in up.name.lower() for up in bone.parent_recursive):
                bone.name = f"Spare {len(bone.name)}"
    forget()


def shown(obj):
    """Its vertices in the world, with its shape keys and modifiers."""
    matrix = np.array(obj.matrix_world)
    points = coordinates(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _index(shared):
    entries = json.loads((shared / "heads" / "bare" / "index.json").read_bytes())
    return {entry["file"].partition(".")[0]: entry for entry in entries}
