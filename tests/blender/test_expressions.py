"""Emotion and pose-to-pose on characters, measured on their evaluated vertices."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from cast import (
    Actor,
    add_mesh,
    assert_articulates,
    banana,
    bare_head,
    flame,
    frame_of,
    ict,
    key,
    make_visemes,
    makehuman,
)
from heads import STILL, held_poses
from stage import SHUT_MM, curves, reopen

from lipwright.options.settings import EMOTIONS
from lipwright.scene.characters import find_character

OPS = bpy.ops.lipwright
POSED, JOY = replace(STILL, pose_to_pose=True), replace(STILL, emotion="joy")


@pytest.fixture
def parts(head):
    return bare_head(head)


def face(parts, shapes):
    rest, faces, _, lips = parts
    return Actor(add_mesh("Face", rest, faces, shapes), lips)


def both(shapes, name):
    return shapes[f"{name}Left"] + shapes[f"{name}Right"]


def values(actor, moment):
    bpy.context.scene.frame_set(frame_of(moment))
    return {block.name: block.value for block in actor.mesh.data.shape_keys.key_blocks[1:]}


def capture(actor, shape, **pose):
    for name, value in pose.items():
        actor.mesh.data.shape_keys.key_blocks[name].value = value
    OPS.capture(object=actor.mesh.name, shape=shape)


@pytest.mark.parametrize("add", [ict, makehuman])
def test_closures_survive_pose_to_pose_on_twos(shared, perform, add):
    clips = json.loads((shared / "judge/dev.json").read_bytes()).values()
    actor, shut = add(shared), []
    for clip in [clip for clip in clips if clip["group"] == "adults"][::4]:
        key(actor.mesh, perform(shared / "corpus" / clip["path"]), "on-twos", POSED)
        for start, end, phone in clip["phones"]:
            if phone in ("P", "B", "M"):
                frames = range(int(np.ceil((start - 0.02) * 24)) + 1, int((end + 0.02) * 24) + 2)
                shut.append(actor.lips_mm(frames)[0].min() <= SHUT_MM)
    assert len(shut) > 30
    assert np.mean(shut) >= 0.93


def test_pose_to_pose_takes_a_characters_visemes_and_gives_them_back(shared):
    actor = makehuman(shared)
    for settings, by_visemes in ((STILL, False), (POSED, True), (STILL, False)):
        key(actor.mesh, held_poses(), settings=settings)
        shown = values(actor, "ah")
        assert (shown["viseme_aa"] > 0.5, shown["jawOpen"] == 0) == (by_visemes, by_visemes)


def test_the_banana_holds_its_own_visemes_on_twos(shared, performance):
    actor = banana(shared)
    key(actor.mesh, performance, "on-twos", POSED)
    poses = np.array([actor.points(frame) for frame in range(11, 41)])
    np.testing.assert_array_equal(poses[::2], poses[1::2])
    for seconds, viseme in ((0.54, "aa"), (2.93, "ou"), (4.29, "pp")):
        bpy.context.scene.frame_set(1 + round(seconds * 24))
        shown = max(actor.mesh.data.shape_keys.key_blocks[1:], key=lambda block: block.value)
        assert shown.name.lower().endswith(viseme)
        assert shown.value > 0.7


def test_captured_mouth_shapes_are_the_poses(parts):
    actor = face(parts, dict(zip(["Gape", "Grin", "Kiss"], make_visemes(parts[2]), strict=True)))
    OPS.capture_rest(object="Face")
    for shape, name in (("aa", "Gape"), ("ih", "Grin"), ("ou", "Kiss")):
        capture(actor, shape, **{name: 1})
    key(actor.mesh, held_poses(), settings=replace(POSED, pose_snap=1))
    assert_articulates(actor)
    assert values(actor, "oo") == pytest.approx({"Gape": 0, "Grin": 0, "Kiss": 1}, abs=0.01)


def test_the_demo_head_seals_opens_and_rounds_in_every_emotion(parts):
    actor = face(parts, parts[2])
    for emotion in EMOTIONS:
        key(actor.mesh, held_poses(), settings=replace(STILL, emotion=emotion))
        gap, width = actor.held()
        assert -2 < gap["p"] < 1 < 10 < gap["ah"], emotion
        assert width["oo"] < width["ee"] - 6, emotion


def test_a_whole_face_that_laughs_open_mouthed_still_seals(parts):
    shapes = parts[2]
    laugh = 0.4 * shapes["jawOpen"] + both(shapes, "mouthSmile") + both(shapes, "eyeBlink")
    actor = face(parts, dict(zip("aiu", make_visemes(shapes), strict=True)) | {"joy": laugh})
    key(actor.mesh, held_poses(), settings=JOY)
    assert actor.held()[0]["p"] < 1
    assert values(actor, "silence")["joy"] > 0.5


def test_a_captured_emotion_replaces_ours_and_only_its_mouth_gives_way(parts, tmp_path):
    shapes = parts[2]
    own = {"Beam": both(shapes, "mouthSmile") + 0.15 * shapes["jawOpen"]}
    actor = face(parts, shapes | own | {"Arch": both(shapes, "browOuterUp")})
    OPS.capture_rest(object="Face")
    capture(actor, "joy", Beam=1, Arch=0.8)
    actor = actor._replace(mesh=reopen(tmp_path).objects["Face"])
    assert find_character(actor.mesh).description.startswith("ARKit")
    key(actor.mesh, held_poses(), settings=JOY)
    rest, oo, p = (values(actor, moment) for moment in ("silence", "oo", "p"))
    assert (rest["Beam"], rest["mouthSmileLeft"]) == pytest.approx((1, 0), abs=0.05)
    assert oo["Beam"] < 0.3
    assert (rest["Arch"], oo["Arch"], p["Arch"]) == pytest.approx((0.8,) * 3, abs=0.03)
    assert actor.held()[0]["p"] < 1

    OPS.forget_emotion(object="Face", shape="joy")
    rest = values(actor, "silence")
    assert rest["Beam"] == 0
    assert rest["mouthSmileLeft"] > 0.6


def test_capturing_an_emotion_leaves_speech_as_it_was(parts):
    actor = face(parts, {name: 0.7 * moves for name, moves in parts[2].items()})
    key(actor.mesh, held_poses(), settings=STILL)
    before = actor.held()
    bpy.context.scene.frame_set(-50)
    OPS.capture_rest(object="Face")
    capture(actor, "anger", browDownLeft=1)
    assert list(actor.held()) == [pytest.approx(each, abs=0.01) for each in before]
    assert not any("browDown" in path for path in curves(actor.mesh.data.shape_keys))


def test_a_mouth_shape_captured_later_keeps_the_emotions(parts):
    actor = face(parts, parts[2])
    OPS.capture_rest(object="Face")
    capture(actor, "anger", cheekPuff=1)
    capture(actor, "aa", jawOpen=0.5)
    key(actor.mesh, held_poses(), settings=replace(STILL, emotion="anger"))
    assert values(actor, "silence")["cheekPuff"] > 0.9
    assert actor.held()[0]["ah"] > 10


def test_a_flame_head_refuses_a_captured_emotion_and_stays_as_it_was(shared):
    actor = flame("ict", shared)
    OPS.capture_rest(object="FLAME Head")
    with pytest.raises(RuntimeError, match="takes no captured emotions"):
        capture(actor, "joy", Exp1=1)
    assert find_character(actor.mesh).flame


def test_a_face_with_nothing_to_show_emotion_says_so_only_when_it_is_asked_to(parts):
    actor = face(parts, {"mouthOpen": parts[2]["jawOpen"]})
    assert key(actor.mesh, held_poses(), settings=STILL) == ""
    assert "nothing to show emotion" in key(actor.mesh, held_poses(), settings=JOY)
