"""The curves that a take writes, and the safety of the animator's own."""

import bpy
import numpy as np
import pytest
from stage import (
    JAW,
    OPEN_MM,
    assert_rests,
    assert_speaks,
    curves,
    gaps_mm,
    jaw_curve,
    key_near,
    key_shape,
    reopen,
    shape_values,
    snapshot,
    write_wav,
)

from lipwright import api
from lipwright.errors import LipwrightError
from lipwright.options.keying import Keying
from lipwright.options.settings import Settings
from lipwright.scene import versions
from lipwright.scene.fcurves.actions import find_place

ONLY_LIPS = True
FRAMES = np.arange(1, 150)


@pytest.fixture
def strip(scene, line):
    return api.add_sound(scene, line, 1)


@pytest.fixture
def take(scene, head, strip):
    api.generate(scene, head, [strip])
    return scene.lipwright.takes[0]


def gape(head, frame):
    """Drag the jaw's key nearest to `frame` wide open, as an animator would."""
    key = key_near(jaw_curve(head), frame)
    key.co_ui.y = 0.95
    jaw_curve(head).update()
    return int(key.co.x)


def mouth_keys(head):
    mouth = [c for c in curves(head.data.shape_keys).values() if c.group.name in ("Jaw", "Lips")]
    return sum(len(curve.keyframe_points) for curve in mouth)


def test_sparse_keys_are_about_half_as_many_and_move_the_lips_the_same(scene, head, line):
    scene.render.fps, frames = 30, range(1, 175)
    api.generate(scene, head, [api.add_sound(scene, line)], keying=Keying(keys="every-frame"))
    dense, dense_keys = gaps_mm(head, frames), mouth_keys(head)
    api.rekey(scene, head, keying=Keying())
    assert mouth_keys(head) <= 0.55 * dense_keys
    assert np.abs(gaps_mm(head, frames) - dense).max() < 0.5
    for key in jaw_curve(head).keyframe_points:
        left, right = key.co - key.handle_left, key.handle_right - key.co
        assert key.interpolation == "BEZIER"
        assert left.y / left.x == pytest.approx(right.y / right.x, abs=1e-3)


def test_on_twos_holds_each_pose_and_keeps_the_closure(head, take):
    take.options.keys = "on-twos"
    gaps = gaps_mm(head, range(1, 137))
    assert gaps[0::2] == pytest.approx(gaps[1::2], abs=1e-4)
    assert_speaks(head, 1)


def test_strength_works_live_with_no_model_and_never_reopens_a_closure(
    head, take, tmp_path, monkeypatch
):
    monkeypatch.setenv("LIPWRIGHT_PYTHON", str(tmp_path / "no-python"))
    scene = reopen(tmp_path)
    head, spreads = scene.objects["Demo Head"], []
    for scene.lipwright.takes[0].options.style_strength in (0.5, 1, 2):
        spreads.append(gaps_mm(head, FRAMES).std())
        assert_speaks(head, 1)
    assert spreads[0] < spreads[1] < spreads[2]


def test_the_takes_own_keys_are_never_mistaken_for_edits(scene, head, line):
    api.generate(scene, head, [api.add_sound(scene, line, 500_000)])
    for curve in curves(head.data.shape_keys).values():
        for _ in range(30):
            curve.update()
    before = snapshot()["keys"].keys()
    assert api.rekey(scene, head, Settings(style_strength=1.5)) == []
    assert snapshot()["keys"].keys() >= before


@pytest.mark.parametrize("output", ["action", "nla"])
def test_an_edited_key_survives_a_slider_and_generate(scene, head, strip, take, output):
    take.options.output = output
    frame = gape(head, 45)
    polished = gaps_mm(head, [frame])
    for strength in (0.3, 1.8, 1):
        take.options.style_strength = strength
        assert shape_values(head, "jawOpen", [frame]) == pytest.approx(0.95)
    assert "Keys of yours kept" in api.generate(scene, head, [strip])[0]
    assert gaps_mm(head, [frame]) == pytest.approx(polished, abs=0.01)
    assert_speaks(head, 1)
    api.generate(scene, head, [strip], replace_keys=True)
    assert gaps_mm(head, [frame]) < polished - 10


def test_a_changed_handle_and_an_added_key_survive_a_slider(head, take):
    key = key_near(jaw_curve(head), 14)
    key.handle_right_type = key.handle_left_type = "FREE"
    key.handle_right.y += 0.2
    frame, handle = key.co.x, key.handle_right.y
    key_shape(head, "jawOpen", {80.5: 0.9})
    take.options.style_strength = 0.4
    assert key_near(jaw_curve(head), frame).handle_right.y == pytest.approx(handle)
    assert key_near(jaw_curve(head), 80.5).co[:] == pytest.approx((80.5, 0.9))


def test_an_edited_curve_that_falls_silent_speaks_again(scene, head, strip, take, tmp_path):
    frame = gape(head, 45)
    speech = strip.sound
    hush = write_wav(tmp_path / "hush.wav", np.zeros(96_000), 16_000)
    for strip.sound, jaw in ((bpy.data.sounds.load(str(hush)), 0), (speech, 0.95)):
        api.update(scene, head)
        assert shape_values(head, "jawOpen", [frame]) == pytest.approx(jaw)
    assert shape_values(head, "jawOpen", [14]) > 0.1


def test_deleted_keys_stay_deleted_until_generate(scene, head, strip, take):
    points = jaw_curve(head).keyframe_points
    for key in [each for each in points if 9 <= each.co.x <= 19][::-1]:
        points.remove(key)
    for take.options.style_strength in (0.5, 1):
        assert not [key for key in jaw_curve(head).keyframe_points if 9 <= key.co.x <= 19]
    api.generate(scene, head, [strip])
    assert_speaks(head, 1)


@pytest.mark.parametrize("keys_moved_too", [False, True])
def test_edits_move_with_their_strip(scene, head, strip, take, keys_moved_too):
    frame = gape(head, 45)
    polished = gaps_mm(head, FRAMES)
    versions.shift(strip, 20)
    for curve in curves(head.data.shape_keys).values() if keys_moved_too else ():
        for key in curve.keyframe_points:
            key.co_ui.x += 20
    head.data.shape_keys.update_tag()
    bpy.context.view_layer.update()
    api.update(scene, head)
    assert gaps_mm(head, FRAMES + 20) == pytest.approx(polished, abs=0.6)
    take.options.style_strength = 0.5
    assert shape_values(head, "jawOpen", [frame + 20]) == pytest.approx(0.95)


def test_edits_follow_a_strip_that_comes_to_span_more_frames(scene, head, take):
    frame = gape(head, 45)
    scene.render.fps = 48
    versions.reload(versions.strips(scene.sequence_editor)[0])
    api.update(scene, head)
    jaw = shape_values(head, "jawOpen", [frame, 2 * frame - 1])
    assert jaw[0] < 0.6
    assert jaw[1] == pytest.approx(0.95)
    assert_speaks(head, 1)


def test_their_acting_keeps_playing_and_remove_restores_it(scene, head, strip):
    key_shape(head, "mouthSmileLeft", {1: 0, 45: 0.8, 200: 0})
    key_shape(head, "eyeBlinkLeft", {20: 0, 22: 1, 24: 0})
    key_shape(head, "jawOpen", {300: 0.7})
    for frame, head.rotation_euler.z in ((1, 0), (100, 1)):
        head.keyframe_insert("rotation_euler", frame=frame)
    head.data.shape_keys.key_blocks["mouthFunnel"].value = 0.25
    before, smile = snapshot(), shape_values(head, "mouthSmileLeft", range(42, 49))
    api.generate(scene, head, [strip])
    scene.lipwright.takes[0].options.style_strength = 1.2
    assert_speaks(head, 1)
    assert shape_values(head, "mouthSmileLeft", range(42, 49)) == pytest.approx(smile, abs=0.15)
    assert shape_values(head, "eyeBlinkLeft", [22]) == pytest.approx(1)
    assert shape_values(head, "jawOpen", [300]) == pytest.approx(0.7)
    scene.frame_set(100)
    assert head.matrix_world.to_euler().z == pytest.approx(1)
    bpy.ops.lipwright.remove()
    assert snapshot() == before
    assert shape_values(head, "mouthFunnel", [70]) == pytest.approx(0.25)


@pytest.mark.parametrize("output", ["action", "nla"])
def test_remove_leaves_no_trace_on_a_character_that_had_no_keys(scene, head, strip, output):
    before = snapshot()
    api.generate(scene, head, [strip], keying=Keying(output=output))
    scene.frame_set(14)
    api.remove(scene, head)
    assert snapshot() == before
    assert_rests(head, [14])
    assert head.data.users == 1


def test_remove_keeps_edits_unless_told_otherwise(scene, head, strip, take):
    frame = gape(head, 45)
    assert api.remove(scene, head)
    assert not curves(head.data.shape_keys)
    api.generate(scene, head, [strip])
    assert shape_values(head, "jawOpen", [frame]) == pytest.approx(0.95)
    assert_rests(head, [-5, 3, 140, 250])
    assert api.remove(scene, head, edits_too=True) == []
    api.generate(scene, head, [strip])
    assert shape_values(head, "jawOpen", [frame]) < 0.8


def test_keys_replaced_on_request_come_back_with_remove(scene, head, strip):
    key_shape(head, "jawOpen", dict.fromkeys(range(1, 140), 0.5))
    before = snapshot()
    assert "Replace My Keys" in api.generate(scene, head, [strip])[0]
    assert shape_values(head, "jawOpen", [3, 136]) == pytest.approx(0.5, abs=0.02)
    bpy.ops.lipwright.generate(replace_keys=True)
    assert_rests(head, [3, 136])
    assert_speaks(head, 1)
    api.remove(scene, head)
    assert snapshot() == before


def test_nla_output_plays_the_same_and_flattens_with_its_edits(scene, head, strip, take):
    in_action = gaps_mm(head, FRAMES)
    take.options.output = "nla"
    animation = head.data.shape_keys.animation_data
    assert animation.action is None
    assert gaps_mm(head, FRAMES) == pytest.approx(in_action, abs=0.01)
    versions.shift(strip, 300)
    api.update(scene, head)
    assert gaps_mm(head, FRAMES + 300) == pytest.approx(in_action, abs=0.01)
    gape(head, 345)
    polished = gaps_mm(head, FRAMES + 300)
    bpy.ops.lipwright.flatten()
    assert not head.data.shape_keys.animation_data.nla_tracks
    assert len(bpy.data.actions) == 1
    assert gaps_mm(head, FRAMES + 300) == pytest.approx(polished, abs=0.6)


def test_an_active_action_that_hides_the_strip_is_pointed_out(scene, head, strip):
    key_shape(head, "mouthLeft", {1: 0})
    animation = head.data.shape_keys.animation_data
    animation.nla_tracks.new().strips.new("Theirs", 1, animation.action.copy())
    key_shape(head, "jawOpen", {300: 0})
    before = snapshot()
    with pytest.raises(LipwrightError, match="other animation overrides"):
        api.generate(scene, head, [strip], output="nla")
    assert snapshot() == before
    api.generate(scene, head, [strip], output="action")
    assert "active action hides" in api.rekey(scene, head, output="nla")[0]
    assert api.flatten(scene, head) == []
    assert_speaks(head, 1)


def test_an_nla_strip_that_was_moved_is_not_flattened_out_of_time(scene, head, take):
    take.options.output = "nla"
    find_place(head.data.shape_keys).user.frame_start_ui += 10
    take.options.style_strength = 1.1
    assert_speaks(head, 11)
    with pytest.raises(LipwrightError, match="moved or scaled"):
        api.flatten(scene, head)


def test_a_slider_follows_keys_that_were_pushed_down(head, take):
    animation = head.data.shape_keys.animation_data
    animation.nla_tracks.new().strips.new("Pushed", -1, animation.action)
    animation.action = None
    before = gaps_mm(head, FRAMES).std()
    take.options.style_strength = 2
    assert animation.action is None
    assert gaps_mm(head, FRAMES).std() > before


def test_a_redone_range_blends_in_and_outlasts_the_slider(scene, head, take):
    inside, outside = gape(head, 100), gape(head, 45)
    before = gaps_mm(head, FRAMES)
    bpy.ops.lipwright.redo_range(first=88, last=125, style_strength=2, replace_keys=True)
    after = gaps_mm(head, FRAMES)
    beyond = (FRAMES <= 88) | (FRAMES >= 125)
    assert after[beyond] == pytest.approx(before[beyond], abs=0.8)
    assert after[110:120].max() > before[110:120].max() + 0.5
    assert shape_values(head, "jawOpen", [inside]) < 0.8
    assert shape_values(head, "jawOpen", [outside]) == pytest.approx(0.95)
    for take.options.style_strength in (0.2, 1):
        pass
    assert gaps_mm(head, FRAMES) == pytest.approx(after, abs=1e-3)


def test_a_duplicate_that_shares_the_action_speaks_its_own_line(scene, head, take, line):
    twin = head.copy()
    scene.collection.objects.link(twin)
    strip = api.add_sound(scene, line, 200)
    with pytest.raises(LipwrightError, match="Make Editable"):
        api.generate(scene, twin, [strip])
    api.generate(scene, api.make_editable(scene, twin), [strip])
    assert_speaks(head, 1)
    assert_speaks(twin, 200)
    assert_rests(head, range(200, 340))
    assert_speaks(twin, 1)


def test_one_line_can_be_removed(scene, head, take, line):
    api.generate(scene, head, [api.add_sound(scene, line, 200)])
    assert_speaks(head, 1)
    bpy.ops.lipwright.remove_line(strip="line")
    assert_rests(head, FRAMES)
    assert_speaks(head, 200)
    assert api.staleness(scene, head) == ""


def test_a_script_puts_markers_on_its_words(scene, head, strip, line):
    scene.timeline_markers.new("mine", frame=5)
    text = bpy.data.texts.load(str(line.with_suffix(".txt")))
    scene.lipwright.draft.script_text, scene.lipwright.draft.options.word_markers = text, True
    bpy.ops.lipwright.generate()
    versions.shift(strip, 100)
    api.update(scene, head)
    frames = {marker.name.lower().strip(",.!"): marker.frame for marker in scene.timeline_markers}
    assert frames["movie"] == pytest.approx(101 + 2.75 * 24, abs=2)
    scene.lipwright.takes[0].options.word_markers = False
    assert [marker.name for marker in scene.timeline_markers] == ["mine"]


def test_a_script_that_does_not_match_is_reported_and_not_used(scene, head, strip):
    script = "Quarterly revenue exceeded all of our expectations throughout the northern region"
    notices = api.generate(scene, head, [strip], Settings(transcript=script))
    assert "script" in notices[0]
    assert scene.lipwright.takes[0].notices.splitlines() == notices
    assert gaps_mm(head, [14]) > OPEN_MM


def test_keys_from_a_newer_release_are_refused_and_left_alone(scene, head, take):
    find_place(head.data.shape_keys).stored["version"] = 99
    before = snapshot()
    take.options.style_strength = 2
    assert "newer Lipwright" in take.notices
    assert snapshot() == before
    assert JAW in curves(head.data.shape_keys)
