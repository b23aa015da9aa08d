"""FLAME and SMPL-X rigs in a scene, measured on their evaluated vertices."""

import io

import bpy
import numpy as np
import pytest
from cast import (
    TO_BLENDER,
    Actor,
    add_armature,
    add_mesh,
    assert_articulates,
    flame,
    flame_file,
    frame_of,
    key,
    skin,
)
from heads import FLAME_LIPS, held_poses

from lipwright.motion.clips import MixedClip
from lipwright.options.settings import Settings
from lipwright.rigs.flame.export import FlameFormat
from lipwright.rigs.flame.model import read_model
from lipwright.scene.characters import find_character


@pytest.mark.parametrize("basis", ["ict", "makehuman"])
def test_either_basis_speaks_as_anyone_at_any_scale_and_orientation(shared, basis):
    actor = flame(basis, shared)
    actor.mesh.parent.scale, actor.mesh.parent.rotation_euler = (7, 7, 7), (1, 2, 3)
    assert find_character(actor.mesh).description == "FLAME, 100 expressions"
    keys = actor.mesh.data.shape_keys.key_blocks
    for identity in ("Shape1", "Shape3"):
        keys[identity].value = 1
        key(actor.mesh, held_poses())
        assert_articulates(actor)
        keys[identity].value = 0


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_the_scene_plays_what_is_exported_in_each_rotation_mode(shared, mode):
    actor, performance = flame("ict", shared), held_poses(head=(0.2, -0.3, 0.1), eyes=(0.1, 0.3))
    for bone in actor.mesh.parent.pose.bones:
        bone.rotation_mode = mode
    key(actor.mesh, performance, "every-frame")
    exported = FlameFormat(flame_file(shared, "ict"), True).encode(
        MixedClip(performance, 24, Settings())
    )
    vertices = np.load(io.BytesIO(exported))["vertices"] @ TO_BLENDER * 1000
    for frame in map(frame_of, ("p", "oo", "ah")):
        assert np.abs(actor.points(frame) - vertices[frame - 1]).max() < 0.6


def test_an_smpl_x_layout_speaks_with_other_vertex_numbers_and_narrow_sliders(shared, scene):
    model = read_model(flame_file(shared, "ict"))
    bpy.ops.wm.read_homefile(use_empty=True)
    order = np.random.default_rng(0).permutation(len(model.template))
    renumbered = np.argsort(order)
    names = ["neck", "head", "jaw", "left_eye_smplhf", "right_eye_smplhf"]
    bones = zip(names, ["", "neck", "head", "head", "head"], model.joints @ TO_BLENDER, strict=True)
    rig = add_armature("SMPLX", [(name, up, at, at + np.eye(3)[2] / 9) for name, up, at in bones])
    shapes = {f"Exp{n:03}": moves for n, moves in enumerate(model.expressions[:10])}
    shapes |= {f"Pose{189 + n}": moves for n, moves in enumerate(model.correctives[9:18])}
    shapes = {name: moves[order] @ TO_BLENDER for name, moves in shapes.items()}
    body = add_mesh("Body", model.template[order] @ TO_BLENDER, renumbered[model.triangles], shapes)
    skin(body, rig, dict(zip(names, model.weights[order].T, strict=True)))
    assert find_character(body).description == "SMPL-X, 10 expressions"
    key(body, held_poses())
    assert_articulates(Actor(body, renumbered[list(FLAME_LIPS)]))
    bpy.context.scene.frame_set(frame_of("ah"))
    assert body.data.shape_keys.key_blocks["Pose196"].value > 0.05  # The sine of the jaw's angle.


def test_a_file_that_is_no_model_adds_nothing(scene, line):
    with pytest.raises(RuntimeError, match="not a FLAME model"):
        bpy.ops.lipwright.import_flame(filepath=str(line))
    assert not bpy.data.objects
