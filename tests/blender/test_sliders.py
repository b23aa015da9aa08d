"""Sliders that are dragged or keyed, New Take, and the switches."""

import bpy
import numpy as np
import pytest
from cast import key
from stage import AH_SECONDS, JAW, assert_speaks, curves, gaps_mm, reopen, snapshot

from lipwright import api
from lipwright.demo.head import add_head
from lipwright.demo.neck import add_neck
from lipwright.motion import style_library
from lipwright.options.settings import Settings
from lipwright.scene.fcurves.actions import places
from lipwright.scene.takes import takes

AH = 1 + round(AH_SECONDS * 24)
BLINK = 'key_blocks["eyeBlinkLeft"].value'
FRAMES = range(1, 137)


@pytest.fixture
def take(scene, head, performance):
    key(head, performance)
    return scene.lipwright.takes[0]


def key_slider(take, name, keys):
    for frame, value in keys.items():
        setattr(take.options, name, value)
        take.options.keyframe_insert(name, frame=frame)
    bpy.context.view_layer.update()


def played(owner, path, frames=FRAMES):
    """From the curves, which is far quicker than posing the head on each frame."""
    bpy.context.view_layer.update()
    values = np.tile(owner.path_resolve(path), (len(frames), 1))
    for place in places(owner):
        for (own_path, index), curve in place.curves().items():
            if own_path == path:
                values[:, index] = [*map(curve.evaluate, frames)]
    return values.squeeze()


def test_a_keyed_slider_and_edits_of_its_keys_move_the_mouth(scene, head, take, tmp_path):
    keys, late = head.data.shape_keys, range(70, 137)
    plain, plain_late = gaps_mm(head, [AH])[0], played(keys, JAW, late)
    key_slider(take, "jaw", {30: 0.2, 60: 1})
    assert gaps_mm(head, [AH])[0] < 0.6 * plain
    assert played(keys, JAW, late) == pytest.approx(plain_late, abs=0.01)
    assert not [path for path in curves(keys) if "lipwright" in path]
    assert not head.animation_data

    scene = reopen(tmp_path)
    (curve,) = curves(scene).values()
    curve.keyframe_points[0].co_ui.y = 2
    assert gaps_mm(scene.objects["Demo Head"], [AH])[0] > 1.4 * plain
    curve.mute = True
    scene.lipwright.takes[0].options.jaw = 1
    assert gaps_mm(scene.objects["Demo Head"], [AH])[0] == pytest.approx(plain, abs=0.3)


def test_a_time_offset_moves_the_whole_line_dragged_or_keyed(head, take):
    keys = head.data.shape_keys
    plain = played(keys, JAW)
    take.options.time_offset = 0.5
    assert_speaks(head, 13)
    assert played(keys, JAW, range(13, 149)) == pytest.approx(plain, abs=0.01)
    key_slider(take, "time_offset", {30: 0, 60: -0.25})
    assert played(keys, JAW, range(1, 30)) == pytest.approx(plain[:29], abs=0.01)
    assert played(keys, JAW, range(61, 131)) == pytest.approx(plain[66:], abs=0.01)


def test_keys_on_sliders_stay_with_their_take_when_the_list_changes(scene, head, take, performance):
    second = add_head(scene)
    key(second, performance)
    key_slider(takes.take_of(scene, head), "lips", {1: 0.5})
    key_slider(takes.take_of(scene, second), "jaw", {1: 0.25})
    gap = gaps_mm(second, [AH])

    def sliders(obj):
        scene.frame_set(2)
        options = takes.take_of(scene, obj).options
        return options.jaw, options.lips

    scene.lipwright.takes.move(0, 1)
    assert (sliders(head), sliders(second)) == ((1, 0.5), (0.25, 1))
    scene.lipwright.takes.move(0, 1)
    for collection in head.users_collection:
        collection.objects.unlink(head)
    third = add_head(scene)
    scene.lipwright.character = third
    assert [each.character for each in scene.lipwright.takes] == [second, third]
    assert (sliders(second), sliders(third)) == ((0.25, 1), (1, 1))
    assert gaps_mm(second, [AH]) == pytest.approx(gap, abs=0.1)


def test_blinks_still_shut_after_key_reduction_and_the_take_starts_and_ends_at_rest(head, take):
    lids = played(head.data.shape_keys, BLINK, range(-2, 142))
    assert (lids > 0.99).sum() == (np.diff(lids > 0.3) != 0).sum() / 2 >= 1
    assert lids[0] == lids[-1] == 0
    take.options.blinks = "off"
    assert BLINK not in curves(head.data.shape_keys)


def test_the_animators_blinks_and_head_are_left_alone_unless_switched_on(scene, head, performance):
    rig, nod = add_neck(head), 'pose.bones["Head"].rotation_euler'
    rig.pose.bones["Head"].rotation_euler = 0.3, 0, 0
    rig.keyframe_insert(nod, frame=50)
    head.data.shape_keys.keyframe_insert(BLINK, frame=500)
    assert "Set Head to On" in key(rig, performance)
    options = scene.lipwright.takes[0].options
    options.jaw = 1.2
    assert not played(head.data.shape_keys, BLINK).any()
    assert not np.ptp(played(rig, nod), axis=0).any()
    options.head_motion = "on"
    nods = played(rig, nod)[:, 0]
    assert np.ptp(nods) > 0.01
    assert np.median(nods) == pytest.approx(0.3, abs=0.1)
    options.head_motion = "auto"
    assert played(rig, nod)[:, 0] == pytest.approx(0.3)


def test_new_take_differs_and_its_number_gives_the_old_one_back(scene, head, line):
    api.speak_file(scene, head, line, 1)
    first, options = snapshot(), scene.lipwright.takes[0].options
    bpy.ops.lipwright.new_take()
    assert (options.seed, api.staleness(scene, head)) == (1, "")
    assert snapshot()["keys"] != first["keys"]
    assert_speaks(head, 1)
    options.seed = 0
    assert api.staleness(scene, head) == "its take number has changed"
    bpy.ops.lipwright.update()
    again = snapshot()
    assert (again["keys"].keys(), api.staleness(scene, head)) == (first["keys"].keys(), "")
    for path, keys in first.pop("keys").items():  # A snapshot rounds, so its last digit may differ.
        np.testing.assert_allclose(again["keys"][path], keys, rtol=0, atol=1.5e-4)
    assert first.items() <= again.items()


def test_a_style_beside_the_blend_is_found_and_watched(scene, head, line, tmp_path):
    path = tmp_path / f"Mine{style_library.SUFFIX}"
    style_library.save(style_library.find("Crisp", None), path)
    scene = reopen(tmp_path)
    head = scene.objects["Demo Head"]
    api.speak_file(scene, head, line, 1, Settings(style=f"//{path.name}"))
    assert scene.lipwright.takes[0].options.style == f"//{path.name}"
    assert not api.staleness(scene, head)
    style_library.save(style_library.find("Mumbled", None), path)
    assert api.staleness(scene, head) == f'"{path.name}" has changed'
    path.unlink()
    assert not api.staleness(scene, head)
