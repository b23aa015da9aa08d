"""A change derives again only the frames that it touches, and gives what deriving all would."""

import bpy
import numpy as np
import pytest
from stage import curves, key_shape, line_samples, polish, small_head, write_wav

from lipwright import api
from lipwright.scene import versions
from lipwright.scene.fcurves.curves import read_keys
from lipwright.scene.takes import following, takes


def keys_of(head):
    return {path: read_keys(curve)[:, :2] for path, curve in curves(head.data.shape_keys).items()}


def played(head, frames):
    found = curves(head.data.shape_keys).items()
    return {path: np.array([*map(curve.evaluate, frames)]) for path, curve in found}


def assert_as_if_whole(scene, head, frames):
    bpy.context.view_layer.update()
    partly = played(head, frames)
    api.rekey(scene, head)
    wholly = played(head, frames)
    for path in partly | wholly:
        assert np.abs(partly.get(path, 0) - wholly.get(path, 0)).max() < 0.04, path


def assert_same_before(frame, before, head):
    now = keys_of(head)
    for path, was in before.items():
        keys = now[path]
        assert np.array_equal(keys[keys[:, 0] < frame], was[was[:, 0] < frame]), path


@pytest.mark.parametrize("options", [{}, {"keys": "on-twos", "emotion": "auto", "output": "nla"}])
def test_lines_that_come_move_and_go_leave_the_far_keys_alone(scene, line, options):
    ada, frames = small_head(scene, "Ada"), range(-20, 1500)
    key_shape(ada, "browInnerUp", {1: 0.3, 700: 0.1})
    for frame in range(1, 1000, 160):
        api.speak_file(scene, ada, line, frame, **options)
    polish(ada, 900)
    assert_as_if_whole(scene, ada, frames)
    before = keys_of(ada)
    api.speak_file(scene, ada, line, 1200)
    assert_same_before(700, before, ada)
    api.correct(scene, ada, 974, "M")
    api.remove_line(scene, ada, versions.strips(scene.sequence_editor)[3].name)
    api.speak_file(scene, small_head(scene, "Bo"), line, 1350)
    assert_as_if_whole(scene, ada, frames)


@pytest.fixture
def long_take(scene, line, tmp_path):
    samples, rate = line_samples(line)
    ada = small_head(scene, "Ada")
    api.speak_file(scene, ada, write_wav(tmp_path / "long.wav", np.tile(samples, 8), rate), 1)
    return takes.take_of(scene, ada)


def test_corrections_in_a_long_line_under_a_smile_that_was_keyed_over_it(scene, long_take):
    ada = long_take.character
    for frame in (20, 1000):
        key_shape(ada, "mouthSmileLeft", {frame: 0.7})
        bpy.context.view_layer.update()
    before = keys_of(ada)
    vowels = [
        each for each in api.phones(scene, ada) if each.start > 500 and each.name[0] in "AEIO"
    ]
    api.correct(scene, ada, vowels[0].middle, "M")
    api.correct(scene, ada, vowels[4].middle, strength=2)
    api.correct(scene, ada, vowels[9].middle, start=vowels[9].start - 2)
    assert_same_before(480, before, ada)
    assert_as_if_whole(scene, ada, range(1, 1100))


def test_a_dragged_slider_moves_the_frames_in_view_first(scene, long_take):
    ada, frames = long_take.character, range(1, 1100)
    before, scene.frame_current = keys_of(ada), 500
    jaw = played(ada, frames)['key_blocks["jawOpen"].value']
    with following.SESSION.during("is_quiet"):
        long_take.options.jaw = 0.5
    following.follow_in_view(long_take)
    assert_same_before(400, before, ada)
    in_view = played(ada, frames)['key_blocks["jawOpen"].value'][490:590]
    assert in_view.max() < 0.7 * jaw[490:590].max()
    following.follow(scene)
    assert played(ada, frames)['key_blocks["jawOpen"].value'].max() < 0.7 * jaw.max()
