import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from lipwright.demo.head import add_head, lip_gap_mm, lip_points
from lipwright.motion.arkit import SHAPES
from lipwright.motion.lips import REFERENCE


@pytest.fixture(scope="module")
def head():
    bpy.ops.wm.read_homefile(use_empty=True)
    return add_head(bpy.context.scene)


def pose(head, **weights):
    for key in head.data.shape_keys.key_blocks:
        key.value = weights.get(key.name, 0)


def seen_from_the_front(head, centre, half_width, half_height):
    """The names of the materials that a fine grid of rays meets."""
    tree = BVHTree.FromObject(head, bpy.context.evaluated_depsgraph_get())
    faces = {
        tree.ray_cast((centre[0] + x, -1, centre[2] + z), (0, 1, 0))[2]
        for x in np.linspace(-half_width, half_width, 40)
        for z in np.linspace(-half_height, half_height, 200)
    }
    slots = {head.data.polygons[face].material_index for face in faces}
    return {head.data.materials[slot].name.removeprefix("Demo ") for slot in slots}


def seen_at_the_mouth(head):
    return seen_from_the_front(head, lip_points(head).mean(axis=0), 0.026, 0.012)


def points_of(head, material):
    mesh = head.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    slot = head.data.materials.find(f"Demo {material}")
    used = {at for face in mesh.polygons if face.material_index == slot for at in face.vertices}
    return np.array([mesh.vertices[at].co for at in sorted(used)])


def test_it_has_every_arkit_key_at_zero_and_each_moves_it(head):
    basis, *keys = head.data.shape_keys.key_blocks
    assert [key.name for key in keys] == [*SHAPES, "tongueUp"]
    rest, moved = np.empty((2, len(basis.points) * 3), np.float32)
    basis.points.foreach_get("co", rest)
    for key in keys:
        key.points.foreach_get("co", moved)
        assert key.value == 0
        assert 0.001 < abs(moved - rest).max() < 0.05, key.name


def test_it_is_life_sized(head):
    pose(head)
    pupils = points_of(head, "Pupil")[:, 0]
    assert 0.056 < pupils[pupils > 0].mean() - pupils[pupils < 0].mean() < 0.068


@pytest.mark.parametrize(
    "weights",
    [
        {},
        {"jawOpen": 0.3, "mouthClose": 0.3},
        {"mouthPucker": 1},
        {"mouthSmileLeft": 0.5, "mouthSmileRight": 0.5},
    ],
    ids=["rest", "sealed", "pucker", "smile"],
)
def test_shut_lips_just_touch_and_hide_the_teeth(head, weights):
    pose(head, **weights)
    assert lip_gap_mm(head) == pytest.approx(0, abs=0.1)
    assert seen_at_the_mouth(head) == {"Skin", "Lips"}


def test_the_jaw_opens_as_the_reference_does_on_teeth_and_a_tongue(head):
    pose(head, jawOpen=0.5)
    reference_mm = 0.5 * REFERENCE.gap_effect_mm[SHAPES.index("jawOpen")]
    assert lip_gap_mm(head) == pytest.approx(reference_mm, rel=0.05)
    assert {"Teeth", "Tongue"} <= seen_at_the_mouth(head)


def test_tongue_up_puts_the_tip_on_the_upper_gums(head):
    def tip_to_gums_mm(**weights):
        pose(head, jawOpen=0.15, **weights)
        tongue, gums = points_of(head, "Tongue"), points_of(head, "Gums")
        upper = gums[gums[:, 2] > lip_points(head)[0, 2]]
        tip = tongue[tongue[:, 1].argmin()]
        return 1000 * np.linalg.norm(upper - tip, axis=1).min()

    assert tip_to_gums_mm(tongueUp=1) < 4 < 10 < tip_to_gums_mm()


def test_a_blink_covers_the_eye(head):
    pose(head)
    pupils = points_of(head, "Pupil")
    eye = pupils[pupils[:, 0] > 0].mean(axis=0)
    parts = {"Pupil", "Iris", "Eye White"}
    assert parts <= seen_from_the_front(head, eye, 0.009, 0.008)
    pose(head, eyeBlinkLeft=1)
    assert not parts & seen_from_the_front(head, eye, 0.009, 0.008)
