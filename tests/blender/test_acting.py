"""Speech over the animator's own keys, measured on evaluated vertices and bones."""

import bpy
import numpy as np
import pytest
from cast import Actor, add_mesh, bare_head, jaw_rig, key, make_visemes, rocketbox_bones
from mathutils import Quaternion
from stage import (
    OPEN_MM,
    assert_rests,
    curves,
    gaps_mm,
    key_near,
    key_shape,
    reopen,
    shape_values,
    shut_share,
    snapshot,
)

from lipwright import api
from lipwright.scene.fcurves.curves import read_keys

ONLY_LIPS = True
FRAMES = range(1, 137)
SMILE = "mouthSmileLeft"
GRIN = [
    f"mouth{name}{side}" for name in ("Smile", "UpperUp", "LowerDown") for side in ("Left", "Right")
]
"""A full smile that bares both rows of teeth, and so parts the lips by 14 mm."""


@pytest.fixture
def script(line, perform):
    return perform(line, transcript=line.with_suffix(".txt").read_text())


def options():
    return bpy.context.scene.lipwright.takes[0].options


def speak(obj, performance, **chosen):
    for name, value in chosen.items():
        setattr(bpy.context.scene.lipwright.draft.options, name, value)
    key(obj, performance)
    for name, value in chosen.items():
        setattr(options(), name, value)


def settle():
    """What Blender does after each edit."""
    bpy.context.view_layer.update()


def act(head, names, keys):
    for name in names:
        key_shape(head, name, keys)
    settle()


@pytest.mark.parametrize("output", ["action", "nla"])
@pytest.mark.parametrize("when", ["before", "after"])
def test_the_lips_seal_under_a_full_smile(scene, head, script, when, output):
    if when == "before":
        act(head, GRIN, {1: 1, 60: 1, 136: 1})
        assert gaps_mm(head, [60]) > 10
    speak(head, script, output=output, new_keys="acting")
    if when == "after":
        act(head, GRIN, {3: 1, 135: 1})
    gaps = gaps_mm(head, FRAMES)
    assert shut_share(gaps, script.phones, 24) >= 0.93
    assert gaps.min() > -2
    assert np.median(gaps) > 12
    assert shape_values(head, SMILE, FRAMES).min() > 0.95


@pytest.mark.parametrize(("output", "when"), [("action", "before"), ("nla", "after")])
def test_a_smile_that_is_not_in_the_mapping_gives_way(scene, head, script, output, when):
    rest, faces, shapes, lips = bare_head(head)
    visemes = dict(zip(("aa", "ih", "ou"), make_visemes(shapes), strict=True))
    face = Actor(
        add_mesh("Face", rest, faces, visemes | {"Cheese": sum(map(shapes.get, GRIN))}), lips
    )
    steps = [
        lambda: act(face.mesh, ["Cheese"], {1: 1}),
        lambda: speak(face.mesh, script, output=output),
    ]
    for step in steps if when == "before" else steps[::-1]:
        step()
    gaps = face.lips_mm(FRAMES)[0]
    assert shut_share(gaps, script.phones, 24) >= 0.93
    assert gaps.min() > -2
    assert np.median(shape_values(face.mesh, "Cheese", FRAMES)) > 0.99
    api.remove(scene, face.mesh)
    assert shape_values(face.mesh, "Cheese", FRAMES) == pytest.approx(1)


def test_a_keyed_smile_is_not_mistaken_for_the_resting_face(scene, head, script):
    rest, faces, shapes, lips = bare_head(head)
    cheese = 0.4 * sum(map(shapes.get, GRIN))
    face = Actor(add_mesh("Face", rest, faces, shapes | {"Cheese": cheese}), lips)
    act(face.mesh, ["Cheese"], {70: 0, 1: 1})
    speak(face.mesh, script)
    gaps = face.lips_mm(FRAMES)[0]
    assert shut_share(gaps, script.phones, 24) >= 0.93
    assert gaps.min() > -2


@pytest.mark.parametrize("name", [SMILE, "browInnerUp"])
def test_keys_set_after_generating_ramp_and_hold_as_on_a_bare_curve(scene, head, script, name):
    keys = {6: 0, 42: 0.8, 130: 0.8}
    key_shape(head, "mouthLeft", keys)
    expected = shape_values(head, "mouthLeft", FRAMES)
    bare = read_keys(curves(head.data.shape_keys)['key_blocks["mouthLeft"].value'])
    speak(head, script)
    speech = shape_values(head, name, FRAMES)
    for frame, value in keys.items():
        act(head, [name], {frame: value})
    shown = shape_values(head, name, FRAMES)
    # A key holds the speech that showed when it was set, and what is usual around it.
    usual = [np.median(speech[max(frame - 31, 0) : frame + 30]) for frame in keys]
    held = max(*speech[[5, 41, 129]], *usual)
    assert shown == pytest.approx((expected + speech).clip(0, 1), abs=held + 0.03)
    assert np.median(shown[42:130]) == pytest.approx(0.8, abs=0.06)
    assert shown[[5, 41, 129]] == pytest.approx([0, 0.8, 0.8])
    assert api.remove(scene, head) == []
    left = read_keys(curves(head.data.shape_keys)[f'key_blocks["{name}"].value'])
    assert left[:, :10] == pytest.approx(bare[:, :10], abs=1e-4)


def test_speech_is_added_to_a_keyed_jaw_on_every_frame(scene, head, script, tmp_path):
    speak(head, script)
    alone = gaps_mm(head, FRAMES)
    api.remove(scene, head)
    key_shape(head, "jawOpen", {1: 0, 13: 0, 40: 0.2, 104: 0.2})
    before = snapshot()
    speak(head, script)
    scene = reopen(tmp_path)
    head, options().key_tolerance = scene.objects["Demo Head"], 0.9
    gaps = gaps_mm(head, FRAMES)
    assert gaps[:13] == pytest.approx(alone[:13], abs=0.6)
    assert np.median((gaps - alone)[40:]) > 5
    assert shut_share(gaps, script.phones, 24) >= 0.93
    api.remove(scene, head)
    assert snapshot() == before


def test_the_lips_seal_over_a_jaw_bone_that_is_keyed_open(shared, script):
    face = rocketbox_bones(shared)
    rig = face.mesh.parent
    rig.animation_data_clear()
    jaw = next(bone for bone in rig.pose.bones if bone.name.endswith("MJaw"))
    jaw.rotation_quaternion = Quaternion((0, 0, 1), 0.08)
    jaw.keyframe_insert("rotation_quaternion", frame=1)
    assert face.lips_mm([1])[0] > 5
    key(rig, script)
    gaps = face.lips_mm(FRAMES)[0]
    assert shut_share(gaps, script.phones, 24) >= 0.93
    assert gaps.min() > -2


def test_acting_that_is_under_speech_can_still_be_moved_changed_and_deleted(scene, head, script):
    key_shape(head, SMILE, {20: 0, 40: 0.5, 70: 0.6, 90: 0.1})
    speak(head, script)

    def curve():
        return curves(head.data.shape_keys)[f'key_blocks["{SMILE}"].value']

    assert [e.co.x for e in curve().keyframe_points if e.type == "KEYFRAME"] == [20, 40, 70, 90]
    key_near(curve(), 40).co_ui.x = 44.5
    curve().update()
    key_near(curve(), 70).co_ui.y = 0.9
    curve().keyframe_points.remove(key_near(curve(), 90))
    settle()
    assert shape_values(head, SMILE, range(75, 130)).min() > 0.7
    api.remove(scene, head, edits_too=True)
    left = read_keys(curve())[:, :2]
    assert left.ravel() == pytest.approx([20, 0, 44.5, 0.5, 70, 0.9])


def test_keyed_influence_fades_the_speech_and_leaves_the_acting(scene, head, script):
    key_shape(head, SMILE, {1: 0.5})
    speak(head, script)
    for frame, options().influence in ((40, 1), (46, 0)):
        options().keyframe_insert("influence", frame=frame)
    settle()
    assert gaps_mm(head, [14]) > OPEN_MM
    assert_rests(head, range(46, 137))
    assert shape_values(head, SMILE, range(46, 137)) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("region", "group"), [("jaw", "Jaw"), ("lips", "Lips"), ("brows", "Brows"), ("eyes", "Eyes")]
)
def test_a_masked_region_is_left_alone_and_the_lips_still_meet(scene, head, script, region, group):
    speak(head, script)

    def groups():
        return {curve.group.name for curve in curves(head.data.shape_keys).values()}

    assert group in groups()
    setattr(options(), f"key_{region}", False)
    assert group not in groups()
    gaps = gaps_mm(head, FRAMES)
    assert shut_share(gaps, script.phones, 24) >= 0.93
    assert gaps.min() > -2


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "AXIS_ANGLE"])
@pytest.mark.parametrize("how", ["posed", "keyed"])
def test_head_motion_is_added_to_the_animators_own(scene, head, script, mode, how):
    rig = jaw_rig(bare_head(head)).mesh.parent
    bone = rig.pose.bones["Head"]

    def turns():
        return [(scene.frame_set(frame), bone.matrix_basis.to_quaternion())[1] for frame in FRAMES]

    def degrees(turn):
        return np.degrees(min(turn.angle, 2 * np.pi - turn.angle))

    bone.rotation_mode = mode
    speak(rig, script)
    ours = turns()
    api.remove(scene, rig)
    path = {"QUATERNION": "quaternion", "XYZ": "euler", "AXIS_ANGLE": "axis_angle"}[mode]
    for frame, angle in ((1, 0.2), (50, 0.9), (130, 0.5)):
        bone.matrix_basis = Quaternion((0, 1, 0), angle).to_matrix().to_4x4()
        if how == "keyed":
            bone.keyframe_insert(f"rotation_{path}", frame=frame)
    theirs, before = turns(), snapshot()
    speak(rig, script)
    if how == "keyed":
        assert max(degrees(a.inverted() @ b) for a, b in zip(theirs, turns(), strict=True)) < 0.1
        options().head_motion = "on"
    added = [a.inverted() @ b for a, b in zip(theirs, turns(), strict=True)]
    misses = [degrees(a.inverted() @ b) for a, b in zip(ours, added, strict=True)]
    most = max(map(degrees, ours))
    assert most > 1
    # Euler angles are added as Blender's own layers add them, which is not quite composing.
    assert max(misses) < (0.3 if mode == "QUATERNION" else 0.9 * most)
    assert max(map(degrees, added)) > 0.6 * most
    api.remove(scene, rig)
    assert snapshot() == before
    assert max(degrees(a.inverted() @ b) for a, b in zip(theirs, turns(), strict=True)) < 0.1


def test_a_head_pose_keyed_after_generating_is_kept_with_no_jolt(scene, head, script):
    rig = jaw_rig(bare_head(head)).mesh.parent
    speak(rig, script)
    bone = rig.pose.bones["Head"]
    for frame, angle in ((20, 0), (60, 0.8)):
        scene.frame_set(frame)
        bone.rotation_quaternion = posed = Quaternion((0, 1, 0), angle)
        bone.keyframe_insert("rotation_quaternion")
        settle()
    turns = np.array([(scene.frame_set(f), bone.rotation_quaternion[:])[1] for f in FRAMES])
    assert turns[59] == pytest.approx(posed[:], abs=2e-3)
    assert turns[65:, 2] == pytest.approx(posed.y, abs=0.06)
    assert turns[65:].std(axis=0).max() > 0.002
    assert np.abs(np.diff(turns, 2, axis=0))[15:65].max() < 0.012
