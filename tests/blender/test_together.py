"""Where features meet: several characters, scenes and kinds of line, and takes that are removed."""

import bpy
import numpy as np
import pytest
from cast import Actor, rocketbox_bones
from stage import JAW, assert_speaks, curves, gaps_mm, key_near, key_shape, reopen, snapshot
from test_dialogue import NOD
from test_sliders import AH, played

from lipwright import api
from lipwright.demo.head import add_head
from lipwright.demo.neck import add_neck
from lipwright.errors import LipwrightError
from lipwright.scene import versions
from lipwright.scene.bake import keyer
from lipwright.scene.fcurves.curves import read_keys, write_keys
from lipwright.scene.takes import takes


def points_mm(mesh, frames):
    return np.array([Actor(mesh, None).points(frame) for frame in frames])


def slide_strips(scene, frames):
    for strip in versions.strips(scene.sequence_editor):
        versions.shift(strip, frames)


def slide_keys(head, frames, after=-np.inf):
    for curve in curves(head.data.shape_keys).values():
        keys = read_keys(curve)
        keys[keys[:, 0] > after, :6:2] += frames
        write_keys(curve, keys)
    head.data.shape_keys.update_tag()
    bpy.context.view_layer.update()


def test_the_keys_of_one_line_of_several_can_be_dragged_and_then_its_strip(scene, head, line):
    for frame in (1, 150, 300):
        api.speak_file(scene, head, line, frame)
    slide_keys(head, 40, after=292)
    versions.shift(versions.strips(scene.sequence_editor)[2], 40)
    api.update(scene, head)
    assert_speaks(head, 340)
    api.remove(scene, head, edits_too=True)
    assert not curves(head.data.shape_keys)


def test_a_conversation_that_is_dragged_with_all_its_keys_is_still_live(scene, head, line):
    other = add_head(scene)
    api.speak_file(scene, head, line, 1)
    api.speak_file(scene, other, line, 150)
    key_near(curves(other.data.shape_keys)[JAW], 200).co_ui.y = 0.9
    frames = np.arange(1, 290, 24)
    before = [points_mm(each, frames) for each in (head, other)]

    slide_strips(scene, 40)
    for each in (head, other):
        slide_keys(each, 40)
    with pytest.raises(LipwrightError, match="Click Update first"):
        api.rekey(scene, head)
    assert api.update(scene, head) == []
    (notice,) = api.update(scene, other)
    assert "kept within the speech: 1." in notice
    for each, was in zip((head, other), before, strict=True):
        assert np.abs(points_mm(each, frames + 40) - was).max() < 0.3


def test_a_capture_is_not_stale_and_outlasts_new_lines_and_takes(scene, head, performance, line):
    keyer.play(scene, head, "line", performance, 1, (api.Settings(), api.Keying()))
    assert api.staleness(scene, head) == ""
    api.speak_file(scene, head, line, 200)
    api.new_take(scene, head)
    assert api.staleness(scene, head) == ""
    assert_speaks(head, 1)
    assert_speaks(head, 200)


@pytest.mark.parametrize("kind", ["LINK_COPY", "FULL_COPY"])
def test_work_in_a_copy_of_the_scene_leaves_the_first_speaking(scene, head, line, kind):
    api.speak_file(scene, head, line, 1)
    before = points_mm(head, [AH, 100])
    bpy.ops.scene.new(type=kind)
    copy = bpy.context.scene
    (twin,) = (take.character for take in takes.cast(copy))
    if twin == head:
        with pytest.raises(LipwrightError, match=f'speaks in the scene "{scene.name}"'):
            api.update(copy, twin)
    else:
        api.rekey(copy, twin, api.Settings(jaw=0.2))
    api.remove(copy, twin)
    bpy.context.window.scene = scene
    assert np.array_equal(points_mm(head, [AH, 100]), before)


def test_a_directed_take_is_the_same_after_its_strip_moves_and_the_file_is_opened_again(
    scene, head, line, tmp_path
):
    for side in ("Left", "Right"):
        key_shape(head, f"mouthSmile{side}", {1: 0.6})
    settings = api.Settings(emotion="joy", pose_to_pose=True, style="Theatrical")
    api.speak_file(scene, head, line, 1, settings, api.Keying(keys="on-twos", output="nla"))
    api.correct(scene, head, AH, "M")
    api.new_take(scene, head)
    frames = np.array([AH, 40, 70, 104])
    before = points_mm(head, frames)
    slide_strips(scene, 36)
    scene = reopen(tmp_path)
    head = scene.objects["Demo Head"]
    api.update(scene, head)
    assert np.abs(points_mm(head, frames + 36) - before).max() < 0.3
    assert gaps_mm(head, [AH + 36]) < 1


@pytest.mark.parametrize("output", ["action", "nla"])
def test_remove_gives_a_body_animation_back_exactly(shared, line, output):
    actor = rocketbox_bones(shared)
    scene, rig, frames = bpy.context.scene, actor.mesh.parent, [-9, 1, AH, 60, 100, 200]
    neck, skull = (rig.pose.bones[f"Bip01 {name}"] for name in ("Neck", "Head"))
    neck.rotation_quaternion = (0.995, 0, 0.1, 0)
    for frame, turn in {1: 0, 50: 0.2, 120: -0.1}.items():
        skull.rotation_quaternion = ((1 - turn**2) ** 0.5, turn, 0, 0)
        skull.keyframe_insert("rotation_quaternion", frame=frame)
    before, keys = points_mm(actor.mesh, frames), snapshot()["keys"]
    settings = api.Settings(head_motion="on")
    api.speak_file(scene, rig, line, 1, settings, api.Keying(output=output))
    moved = np.abs(points_mm(actor.mesh, frames) - before).max(axis=(1, 2))
    assert moved[[0, -1]].max() < 1 < moved[2:-1].min()
    scene.frame_set(60)
    api.remove(scene, rig)
    assert snapshot()["keys"] == keys
    assert np.abs(points_mm(actor.mesh, frames) - before).max() < 0.01


def test_a_take_can_be_removed_after_shapes_were_renamed_and_deleted(scene, head, line):
    api.speak_file(scene, head, line, 1)
    head.data.shape_keys.key_blocks["mouthPucker"].name = "Kiss"
    head.shape_key_remove(head.data.shape_keys.key_blocks["mouthFunnel"])
    api.remove(scene, head)
    assert not head.data.shape_keys.animation_data


def test_a_face_that_is_rigged_after_it_speaks_keeps_its_one_take(scene, head, line):
    api.speak_file(scene, head, line, 1)
    rig = add_neck(head)
    api.speak_file(scene, rig, line, 200)
    assert [(take.character, len(take.lines)) for take in scene.lipwright.takes] == [(rig, 2)]
    assert_speaks(head, 1)
    assert_speaks(head, 200)


def test_a_range_that_is_redone_as_another_take_does_not_jolt_the_head(scene, head, line):
    rig = add_neck(head)
    api.speak_file(scene, rig, line, 1, api.Settings(style="Theatrical"))
    before = played(rig, NOD)
    scene.lipwright.takes[0].options.seed = 3
    api.redo_range(scene, rig, 40, 90)
    after = played(rig, NOD)
    assert np.abs(after - before).max() > 0.02
    jolt, usual = (np.abs(np.diff(each, 2, axis=0)).max() for each in (after, before))
    assert jolt < 1.5 * usual
