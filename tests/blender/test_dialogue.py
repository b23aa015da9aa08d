"""Two characters on one strip, life between lines, and gaze targets."""

import bpy
import numpy as np
import pytest
from cast import add_armature, key
from mathutils import Vector
from stage import JAW, SHUT_MM, assert_rests, curves, gaps_mm, reopen, snapshot
from test_sliders import AH, BLINK, played

from lipwright import api
from lipwright.demo.head import add_head
from lipwright.demo.neck import add_neck
from lipwright.errors import LipwrightError
from lipwright.scene import versions
from lipwright.scene.takes import dialogue, takes

NOD = 'pose.bones["Head"].rotation_euler'


@pytest.fixture
def other(scene, head):
    other = add_head(scene)
    other.location.x = 0.5
    return other


@pytest.fixture
def target(scene):
    target = bpy.data.objects.new("Target", None)
    scene.collection.objects.link(target)
    return target


def speaks(head, frames):
    return np.ptp(played(head.data.shape_keys, JAW, frames)) > 0.1


def test_ranges_of_one_strip_go_to_two_characters_and_follow_it(scene, head, other, line, tmp_path):
    api.speak_file(scene, head, line, 1)
    bpy.ops.lipwright.give_range(object=other.name, first=60, last=200)
    assert gaps_mm(head, [AH]) > 6
    assert speaks(other, range(60, 130))
    assert_rests(head, range(62, 140, 3))
    assert_rests(other, range(1, 58, 3))
    api.give_range(scene, head, 100, 110)
    shown = [dialogue.describe(take.lines[0]) for take in scene.lipwright.takes]
    assert [each.replace("\N{EN DASH}", "-")[:19] for each in shown] == [
        "Speaks 1-59, 100-11",
        "Speaks 60-99, 111-1",
    ]
    assert gaps_mm(head, [103, 104]).min() < SHUT_MM  # The p of "happy".

    names, scene = (head.name, other.name), reopen(tmp_path)
    head, other = (scene.objects[name] for name in names)
    versions.shift(strip := versions.strips(scene.sequence_editor)[0], 100)
    strip.split(150, "SOFT")
    api.update(scene, head)
    api.new_take(scene, other)
    api.generate(scene, head, list(versions.strips(scene.sequence_editor)))
    assert speaks(other, range(160, 199))
    assert_rests(head, range(162, 198, 3))
    assert_rests(other, [*range(1, 158, 5), 203, 207])


def test_a_range_with_no_sound_is_refused_and_changes_nothing(scene, head, other, line):
    api.speak_file(scene, head, line, 1)
    before, strip = snapshot(), versions.strips(scene.sequence_editor)[0]
    for first, last, given in ((300, 320, None), (300, 320, strip), (-9, -5, strip), (9, 5, None)):
        with pytest.raises(LipwrightError, match=f"{first}.*{last}"):
            api.give_range(scene, other, first, last, given)
    assert snapshot() == before


def test_head_and_blinks_carry_on_between_lines_with_no_pop(scene, head, other, line):
    rig = add_neck(head)
    for frame in (1, 137, 500):
        api.speak_file(scene, rig, line, frame)
    speeds = np.linalg.norm(np.diff(played(rig, NOD, range(-3, 642)), axis=0), axis=1)
    joins = np.add.outer([1, 137, 273, 500, 636], range(0, 7)).ravel()
    assert speeds[joins].max() <= np.percentile(np.delete(speeds, joins), 95)
    assert np.median(speeds[290:480]) > 1e-4
    blinks = np.flatnonzero(played(head.data.shape_keys, BLINK, range(280, 495)) > 0.99)
    assert np.diff(blinks, prepend=0, append=215).max() < 8 * 24
    jaw = curves(head.data.shape_keys)[JAW]
    assert not [each for each in jaw.keyframe_points if 280 < each.co.x < 495]

    for frame in (640, 776):  # Blinks can be 8 s apart.
        api.speak_file(scene, other, line, frame)
    lids = [played(each.data.shape_keys, BLINK, range(1, 915)) > 0.99 for each in (head, other)]
    assert lids[1][:600].sum() >= 5
    assert lids[0][640:].any()
    assert (lids[0] & lids[1]).sum() <= 1
    takes.take_of(scene, other).options.idle = "off"
    assert not played(other.data.shape_keys, BLINK, range(1, 600)).any()


def test_eye_shapes_follow_a_target_however_the_head_is_placed(scene, head, target, performance):
    head.rotation_euler.z, head.location = np.pi / 2, (3, 1, 0)
    key(head, performance)
    target.location = 3 + 10, 1 + 3, 0.3  # Ahead, and 0.29 radians to its left.
    scene.lipwright.takes[0].gaze = target

    def looks():
        paths = (f'key_blocks["eyeLook{way}Left"].value' for way in ("Out", "In", "Up"))
        return [np.median(played(head.data.shape_keys, each, range(1, 130, 4))) for each in paths]

    assert looks() == pytest.approx([0.29 / 0.55, 0, 0], abs=0.06)
    after_the_line = played(head.data.shape_keys, 'key_blocks["eyeLookOutLeft"].value', [240])
    assert after_the_line > 0.4
    target.location = 3 + 10, 1, 2.3
    assert looks() == pytest.approx([0, 0, 0.2 / 0.55], abs=0.06)
    bpy.data.objects.remove(target)
    assert looks() == pytest.approx([0, 0, 0], abs=0.06)


@pytest.mark.parametrize("stretched", [100, 50])
def test_eye_bones_follow_a_moving_target_while_the_body_turns(
    scene, head, target, line, stretched
):
    scene.render.frame_map_new = stretched
    rig = add_armature(
        "Rig",
        [
            ("Hips", "", (0, 0, -1), (0, 0, 0)),
            ("Head", "Hips", (0, 0, 0.1), (0, 0, 0.3)),
            ("Eye_L", "Head", (0.03, -0.08, 0.25), (0.03, -0.1, 0.25)),
            ("Eye_R", "Head", (-0.03, -0.08, 0.25), (-0.03, -0.1, 0.25)),
        ],
    )
    head.parent = rig
    api.speak_file(scene, rig, line, 1)
    scene.lipwright.takes[0].options.eye_movement = "off"
    api.look_at(scene, rig, target)
    for frame, place, turn in ((1, (-1, -4, 1), 0), (130, (2, -4, -0.5), 0.3)):
        target.location, rig.pose.bones["Hips"].rotation_quaternion = place, (1, 0, turn / 2, 0)
        target.keyframe_insert("location", frame=frame)
        rig.pose.bones["Hips"].keyframe_insert("rotation_quaternion", frame=frame)
    assert "gaze target" in api.staleness(scene, rig)
    scene.frame_set(7)
    api.update(scene, rig)
    assert (scene.frame_current, api.staleness(scene, rig)) == (7, "")
    scene.lipwright.takes[0].options.head = 2
    for frame in range(1, 136, 5):
        scene.frame_set(frame)
        eye = rig.pose.bones["Eye_L"]
        assert np.degrees(eye.y_axis.angle(Vector(target.location) - eye.head)) < 2


def test_a_character_is_looked_in_the_eyes(scene, head, other, performance):
    other.location, other.rotation_euler.z = (0, -0.5, 0), np.pi
    key(head, performance)
    api.look_at(scene, head, other)
    down = played(head.data.shape_keys, 'key_blocks["eyeLookDownLeft"].value', range(1, 130, 4))
    assert np.median(down) < 0.05
