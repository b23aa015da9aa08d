"""The scene and the mapping that 0.1.0 saved open whole, and play the lips that it recorded.

Ada speaks from frame 10 in her action, and Bo from 160 in the NLA and on Ada's last frames. Each
has a smile, a correction, a redone range, a keyed Jaw slider and a polished key.
"""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from stage import curves, jaw_curve

from lipwright import api
from lipwright.demo.head import lip_gap_mm
from lipwright.scene import versions

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"
LIPS = json.loads((RELEASED / "lips.json").read_text())
NAMES = ("Ada", "Bo")


@pytest.fixture
def scene():
    bpy.ops.wm.open_mainfile(filepath=str(RELEASED / "scene.blend"))
    return bpy.context.scene


def assert_same_lips(scene, within_mm, later=0):
    gaps = []
    for frame in range(1 + later, 321 + later):
        scene.frame_set(frame)
        gaps.append([lip_gap_mm(scene.objects[name]) for name in NAMES])
    assert np.transpose(gaps) == pytest.approx(np.array([LIPS[n] for n in NAMES]), abs=within_mm)


def test_it_plays_as_it_did_and_is_not_stale(scene):
    assert_same_lips(scene, 0.01)
    for name in NAMES:
        assert api.staleness(scene, scene.objects[name]) == ""


def test_keying_it_again_keeps_all_that_was_done(scene):
    markers = [(each.frame, each.name) for each in scene.timeline_markers]
    for head in map(scene.objects.get, NAMES):
        assert "kept within the speech: 1." in " ".join(api.update(scene, head))
        assert [each.name for each in api.phones(scene, head) if each.is_corrected] == ["OW"]
    assert_same_lips(scene, 0.8)
    assert [(each.frame, each.name) for each in scene.timeline_markers] == markers


def test_its_polish_goes_with_its_strips(scene):
    def edits(head):
        return [key.co[:] for key in jaw_curve(head).keyframe_points if key.type == "KEYFRAME"]

    heads = [scene.objects[name] for name in NAMES]
    before = [edits(head) for head in heads]
    for strip in versions.strips(scene.sequence_editor):
        versions.shift(strip, 7)
    for head, ((frame, value),) in zip(heads, before, strict=True):
        api.update(scene, head)
        assert edits(head) == [(frame + 7, value)]


def test_remove_leaves_only_the_acting(scene):
    for head in map(scene.objects.get, NAMES):
        api.remove(scene, head, edits_too=True)
        (smile,) = curves(head.data.shape_keys).values()
        assert [key.co.y for key in smile.keyframe_points] == pytest.approx([0, 0.6])


def test_the_mapping_preset_gives_the_same_lips(scene):
    bpy.ops.lipwright.load_mapping(object="Bo", filepath=str(RELEASED / "mapping.json"))
    assert_same_lips(scene, 0.8)
