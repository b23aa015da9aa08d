"""Reading any animation back, Check Sync, and shifting a mouth."""

import bpy
import numpy as np
import pytest
from cast import CAST, add_mesh, bare_head, jaw_rig, key, make_visemes
from heads import STILL
from mathutils import Quaternion, Vector
from stage import curves, jaw_curve, key_near, reopen, snapshot
from test_characters import drive
from test_mapping import add_card

from lipwright import api
from lipwright.errors import LipwrightError
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.options.keying import Keying
from lipwright.options.settings import Settings
from lipwright.scene import versions
from lipwright.scene.characters.playback import read_animation
from lipwright.scene.fcurves.curves import read_keys
from lipwright.scene.takes import takes
from lipwright.scene.takes.sync_report import read_report

ONLY_LIPS = True
OPS = bpy.ops.lipwright
LAST = 136


@pytest.fixture
def gap_mm(performance):
    """Of the demo's line on frames 1 to LAST."""
    return REFERENCE.gap_mm(mix(performance, np.arange(LAST) / 24, STILL).weights)


def read_gap_mm(obj, first=1):
    read = read_animation(bpy.context.scene, obj, first, first + LAST - 1)
    return np.interp(np.arange(LAST) / 24, read.times, REFERENCE.gap_mm(read.neutral + read.style))


def key_by_hand(holder, name, values, start, step=2):
    """On twos, and held, as a blocking pass is."""
    for frame in range(0, len(values), step):
        setattr(holder, name, values[min(frame + step // 2, len(values) - 1)])
        holder.keyframe_insert(name, frame=start + frame)
    for curve in curves(holder.id_data).values():
        for point in curve.keyframe_points:
            point.interpolation = "CONSTANT"


@pytest.fixture
def hand_keyed(scene, head, line, gap_mm):
    """The demo head's jaw alone, 5 frames late, with a blink."""
    api.add_sound(scene, line, 1)
    shapes = head.data.shape_keys.key_blocks
    key_by_hand(shapes["jawOpen"], "value", gap_mm / 22, 6)
    key_by_hand(shapes["eyeBlinkLeft"], "value", [0, 1, 0], 30, 1)
    return head


def push_down(owner):
    animation = owner.animation_data
    strip = animation.nla_tracks.new().strips.new(
        "Hand", int(animation.action.frame_range[0]), animation.action
    )
    animation.action = None
    return strip


def marker_names(scene):
    return [marker.name for marker in scene.timeline_markers]


@pytest.mark.parametrize("output", ["action", "nla"])
def test_a_take_reads_back_and_the_scene_is_left_alone(scene, head, performance, output):
    key(head, performance)
    api.rekey(scene, head, STILL, Keying(output=output))
    scene.frame_set(7)
    unkeyed = head.data.shape_keys.key_blocks["jawOpen"]
    unkeyed.value, before = 0.875, snapshot()
    wanted = REFERENCE.gap_mm(mix(performance, np.arange(LAST) / 24, STILL).weights)
    assert np.abs(read_gap_mm(head) - wanted).mean() < 0.6
    assert (snapshot(), scene.frame_current, unkeyed.value) == (before, 7, 0.875)


def test_the_heads_turn_reads_back(scene, head):
    rig = jaw_rig(bare_head(head)).mesh.parent
    bone = rig.pose.bones["Head"]
    up = bone.bone.matrix_local.to_3x3().inverted() @ Vector((0, 0, 1))
    bone.rotation_mode = "ZXY"
    key_by_hand(bone, "rotation_euler", [Quaternion(up, a).to_euler("ZXY") for a in (0, 0.3)], 1, 1)
    turns = read_animation(scene, rig, 1, 9).head
    assert turns[[0, -1]] == pytest.approx(np.array([(0, 0, 0), (0, 0.3, 0)]), abs=0.02)


def test_bones_alone_read_back(shared, performance, gap_mm):
    actor = CAST["Rocketbox bones"](shared)
    key(actor.mesh, performance)
    assert np.abs(read_gap_mm(actor.mesh) - gap_mm).mean() < 1


def test_a_character_with_both_shapes_and_visemes_is_read_by_whichever_moves(head, gap_mm):
    rest, faces, shapes, _ = bare_head(head)
    visemes = dict(zip(["viseme_aa", "viseme_I", "viseme_U"], make_visemes(shapes), strict=True))
    ajar = 0.1 * shapes["jawOpen"]
    others = dict.fromkeys((f"viseme_{each}" for each in "E O PP FF SS DD".split()), ajar)
    face = add_mesh("Face", rest, faces, shapes | visemes | others)
    key_by_hand(face.data.shape_keys.key_blocks["viseme_aa"], "value", gap_mm / 20, 1, 1)
    assert np.corrcoef(read_gap_mm(face), gap_mm)[0, 1] > 0.98


def test_hand_keys_are_measured_and_moved_and_the_blink_stays(scene, hand_keyed, tmp_path):
    before = {path: read_keys(curve) for path, curve in curves(hand_keyed.data.shape_keys).items()}
    OPS.check_sync()
    late = read_report(scene).frames_late
    assert late in (4, 5)
    scene = reopen(tmp_path)
    OPS.shift_mouth()
    for path, curve in curves(scene.objects["Demo Head"].data.shape_keys).items():
        before[path][:, :6:2] -= late * ("jawOpen" in path)
        assert read_keys(curve) == pytest.approx(before[path], abs=1e-3)
    with pytest.raises(RuntimeError, match="nothing to shift by"):
        OPS.shift_mouth()
    assert api.check_sync(scene, scene.objects["Demo Head"]).frames_late == 0


@pytest.mark.parametrize("frames", [-9, 9])
def test_keys_in_an_nla_strip_are_shifted_and_all_still_play(scene, hand_keyed, frames):
    push_down(hand_keyed.data.shape_keys).frame_start_ui += 20
    before = read_gap_mm(hand_keyed, 26)
    OPS.shift_mouth(frames=frames)
    assert read_gap_mm(hand_keyed, 26 + frames) == pytest.approx(before, abs=0.01)


def test_a_driven_mouth_is_read_and_its_control_is_shifted(scene, head, gap_mm):
    control = bpy.data.objects.new("Control", None)
    scene.collection.objects.link(control)
    drive(head.data.shape_keys.key_blocks["jawOpen"], control, data_path="location[2]")
    key_by_hand(control, "location", [(0, 0, each / 33) for each in gap_mm], 4, 1)
    api.shift_mouth(scene, head, -3)
    assert np.corrcoef(read_gap_mm(head), gap_mm)[0, 1] > 0.98


def test_only_the_keys_of_the_line_that_was_checked_are_moved(scene, hand_keyed):
    curve = jaw_curve(hand_keyed)
    for frame in (147, 150, 153, 400):
        curve.keyframe_points.insert(frame, 0.5)
    api.shift_mouth(scene, hand_keyed, 4, 1, LAST)
    assert [point.co.x for point in jaw_curve(hand_keyed).keyframe_points[-4:]] == [
        151,
        154,
        157,
        400,
    ]


def test_a_locked_curve_is_refused_with_nothing_moved(scene, hand_keyed):
    jaw_curve(hand_keyed).lock, before = True, snapshot()
    with pytest.raises(LipwrightError, match="locked"):
        api.shift_mouth(scene, hand_keyed, 2)
    assert snapshot() == before


def test_a_take_is_shifted_by_its_slider_and_edits_go_with_it(scene, head, line):
    api.speak_file(scene, head, line, 1, Settings(time_offset=-0.25))
    edited = key_near(jaw_curve(head), 60)
    frame, edited.co.y = edited.co.x, 0.4375
    OPS.check_sync()
    assert read_report(scene).frames_late == -6
    OPS.shift_mouth()
    assert takes.take_of(scene, head).options.time_offset == pytest.approx(0, abs=1e-4)
    assert key_near(jaw_curve(head), frame + 6).co[:] == (frame + 6, 0.4375)
    assert api.check_sync(scene, head).frames_late == 0
    with pytest.raises(RuntimeError, match="reaches only"):
        OPS.shift_mouth(frames=20)
    versions.shift(versions.find_strip(scene, "line"), 3)
    with pytest.raises(RuntimeError, match="Click Update instead"):
        OPS.shift_mouth(frames=3)


def test_a_keyed_time_offset_is_shifted_as_a_whole(scene, head, performance):
    key(head, performance)
    key_by_hand(takes.take_of(scene, head).options, "time_offset", [0.1, 0.2], 1, 1)
    api.shift_mouth(scene, head, -3)
    (curve,) = curves(scene).values()
    assert read_keys(curve)[:, 1] == pytest.approx([-0.025, 0.075])


def test_drawings_are_checked(scene, line):
    card, node = add_card("ShaderNodeMapping")
    OPS.set_up_drawings(object="Card", kind="SPRITES", cue_set="rhubarb", columns=5, rows=2)
    api.speak_file(scene, card, line, 1, Settings(time_offset=0.25))
    late = api.check_sync(scene, card).frames_late
    assert late in (5, 6)
    push_down(node.id_data)
    assert api.check_sync(scene, card).frames_late == late


def test_a_dead_stretch_is_marked_and_the_markers_are_cleared(scene, hand_keyed):
    points = jaw_curve(hand_keyed).keyframe_points
    for point in (each for each in points if 50 < each.co.x < 80):
        point.co.y = 0.6
    scene.timeline_markers.new("Mine", frame=3)
    for _ in range(2):
        ((first, last, _),) = api.check_sync(scene, hand_keyed).weak
    assert 35 < first < 60 < last < 85
    assert marker_names(scene) == ["Mine", f"Weak sync {first}-{last}"]
    OPS.clear_sync()
    assert (marker_names(scene), read_report(scene)) == (["Mine"], None)


def test_it_says_when_it_cannot_tell(scene, head, line, gap_mm):
    strip = api.add_sound(scene, line, 1)
    assert "does not move" in api.check_sync(scene, head, [strip]).summary
    key_by_hand(head.data.shape_keys.key_blocks["jawOpen"], "value", gap_mm[::-1] / 22, 1)
    report = api.check_sync(scene, head, [strip])
    assert (report.frames_late, report.summary[:11]) == (None, "Cannot tell")
    with pytest.raises(RuntimeError, match="nothing to shift by"):
        OPS.shift_mouth()
