"""Exported takes, played in other people's readers and set beside what Blender evaluates."""

import json
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from cast import TO_BLENDER
from mathutils import Quaternion
from mathutils.kdtree import KDTree
from stage import gaps_mm, key_shape, line_samples, write_wav

from lipwright import api
from lipwright.cli import main
from lipwright.scene.characters import vrm
from lipwright.scene.characters.files import open_scene
from lipwright.scene.characters.measure import coordinates
from lipwright.workflows.export import export

READERS = Path(__file__).parents[1] / "readers"
FPS, START, WITHIN = 30, 11, 0.02
BANANA = {"a": "v_aa", "i": "v_ih", "u": "v_ou", "e": "v_ee", "o": "v_oh", "blink": "blink"}
MMD = {"あ": "v_aa", "い": "v_ih", "う": "v_ou", "え": "v_ee", "お": "v_oh", "まばたき": "blink"}


def play(path, avatar=""):
    if not (shutil.which("node") and (READERS / "node_modules").is_dir()):
        pytest.skip("needs Node.js, and npm install in tests/readers")
    command = ["node", READERS / "play.js", path, str(FPS), avatar]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert not done.returncode, done.stderr
    played = json.loads(done.stdout)
    assert not played.get("errors")
    return played


def evaluated(frames, look):
    seen = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        seen.append(look())
    return np.array(seen)


def weights_of(face, frames):
    keys = face.data.shape_keys.key_blocks[1:]
    values = evaluated(frames, lambda: [key.value for key in keys])
    return dict(zip((key.name for key in keys), values.T, strict=True))


def farthest_mm(points, frame, meshes):
    """Of a reader's points, from the nearest of Blender's evaluated vertices."""
    bpy.context.scene.frame_set(frame)
    depsgraph, own = bpy.context.evaluated_depsgraph_get(), []
    for obj in meshes:
        matrix = np.array(obj.matrix_world)
        local = coordinates(obj.evaluated_get(depsgraph).data.vertices)
        own.append(local @ matrix[:3, :3].T + matrix[:3, 3])
    own, points = np.concatenate(own), np.array(points) @ TO_BLENDER
    tree = KDTree(len(own))
    for number, point in enumerate(own.tolist()):
        tree.insert(point, number)
    tree.balance()
    return 1000 * max(tree.find(point)[2] for point in points.tolist())


def direct(scene, face, sound, shape):
    """A take with a correction, polish on `shape`, and a keyed slider."""
    scene.render.fps, scene.frame_end = FPS, 2
    api.speak_file(scene, face, sound, START)
    api.correct(scene, face, START + 16, "P")
    options = scene.lipwright.takes[0].options
    for frame, options.jaw in {START + 25: 1, START + 45: 0.4}.items():
        options.keyframe_insert("jaw", frame=frame)
    api.rekey(scene, face)
    key_shape(face, shape, {START + 30: 0.77})


@pytest.fixture(scope="module")
def sound(line, tmp_path_factory):
    samples, rate = line_samples(line)
    return write_wav(tmp_path_factory.mktemp("sound") / "ah.wav", samples[: 2 * rate], rate)


@pytest.fixture(scope="module")
def shot(sound, tmp_path_factory):
    """The demo head on its skeleton, directed, and acting a smile."""
    from lipwright.demo.stage import add_rigged_head

    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    add_rigged_head(scene)
    direct(scene, face := scene.objects["Demo Head"], sound, "jawOpen")
    key_shape(face, "mouthSmileLeft", {START: 0, START + 20: 0.6})
    api.rekey(scene, face)
    path = tmp_path_factory.mktemp("shot") / "shot.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    assert main(["export", str(path), "--out", str(path.parent), "--format", "glb", "--clips"]) == 0
    return path


@pytest.fixture(scope="module")
def avatar(shared, tmp_path_factory):
    """A real VRM, given the expressions that its maker left out."""
    data = (shared / "heads" / "characters" / "cool_banana.vrm").read_bytes()
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    document = json.loads(data[20:end])
    names = document["meshes"][0]["primitives"][0]["extras"]["targetNames"]
    document["meshes"][0]["extras"] = {"targetNames": names}
    document["extensions"]["VRM"]["blendShapeMaster"]["blendShapeGroups"] = [
        {
            "name": preset.title(),
            "presetName": preset,
            "binds": [{"mesh": 0, "index": names.index(f"blendShape1.vrc_{key}"), "weight": 100}],
        }
        for preset, key in BANANA.items()
    ]
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(data) - end, len(text), b"JSON")
    path = tmp_path_factory.mktemp("avatar") / "avatar.vrm"
    path.write_bytes(head + text + data[end:])
    return path


def keyed_mesh(scene):
    return next(obj for obj in scene.objects if obj.type == "MESH" and obj.data.shape_keys)


def head_turns(rig, frames):
    """As quaternions in glTF's order and VRM 1's axes, of a VRM 0, which faces Blender's +Y."""
    bone = next(each for each in rig.pose.bones if each.name.endswith("Head"))

    def turn():
        rest = rig.matrix_world @ bone.bone.matrix_local
        w, x, y, z = (rig.matrix_world @ bone.matrix @ rest.inverted()).to_quaternion()
        return -x, z, y, w

    return evaluated(frames, turn)


def degrees_between(first, second):
    return np.degrees(2 * np.arccos(np.abs((first * second).sum(axis=1)).clip(0, 1)))


def test_three_js_plays_a_lines_face_and_head_as_one_clip(shot):
    played = play(shot.with_suffix(".glb"))
    scene = open_scene(shot)
    assert list(played["clips"]) == ["ah"]
    frames = played["clips"]["ah"]
    own = weights_of(scene.objects["Demo Head"], range(START, START + len(frames)))
    assert own["jawOpen"][30] == pytest.approx(0.77)
    assert own["mouthSmileLeft"][20] > 0.4
    for name, values in own.items():
        assert [each["weights"][name] for each in frames] == pytest.approx(values, abs=WITHIN)
    assert {"Head.quaternion", "Neck.quaternion"} <= set(played["tracks"])
    meshes = [obj for obj in scene.objects if obj.type == "MESH"]
    assert max(farthest_mm(frames[n]["points"], START + n, meshes) for n in (16, 30)) < 0.1


@pytest.mark.skipif(sys.platform != "linux", reason="needs a chroot of Debian")
def test_godot_imports_the_glb_with_no_errors_and_plays_its_weights(shot, shared, tmp_path):
    shutil.copy(shot.with_suffix(".glb"), tmp_path / "played.glb")
    shutil.copy(READERS / "play.gd", tmp_path)
    (tmp_path / "project.godot").touch()
    godot = [shared / "tools" / "trixie", "godot3-server", "godot3-server"]
    # The first call builds Debian's chroot, which takes minutes.
    if subprocess.run([*godot[:2], "true"], cwd=tmp_path, timeout=600).returncode:
        pytest.skip("needs Debian trixie's godot3-server")
    # After an error in its script, Godot would run for ever without --quit.
    command = [*godot, "--quit", "-s", "play.gd"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    # Its importer leaks memory, which it reports as it quits.
    assert [n for n in done.stderr.splitlines() if "ERROR" in n and "at exit" not in n] == []
    clip = json.loads(done.stdout.partition("PLAYED ")[2].splitlines()[0])["ah"]
    frames = range(START, START + len(clip["jawOpen"]))
    for name, values in weights_of(open_scene(shot).objects["Demo Head"], frames).items():
        assert clip[name] == pytest.approx(values, abs=WITHIN)


def test_a_whole_scene_in_other_units_keeps_its_skin_shapes_and_body(shared, sound, tmp_path):
    scene = open_scene(shared / "heads" / "characters" / "rocketbox_keys.fbx")
    scene.render.fps, scene.frame_end = FPS, 2
    api.speak_file(scene, face := keyed_mesh(scene), sound, START)
    bpy.ops.mesh.primitive_cube_add(location=(3, 0, 0))
    for frame, bpy.context.object.location.z in {1: 0, 40: 1}.items():
        bpy.context.object.keyframe_insert("location", frame=frame)
    scene.frame_start = 5
    export(scene, tmp_path / "a.glb")
    (frames,) = play(tmp_path / "a.glb")["clips"].values()
    assert len(frames) == scene.frame_end - 4
    for name, values in weights_of(face, range(5, scene.frame_end + 1)).items():
        assert [each["weights"][name] for each in frames] == pytest.approx(values, abs=WITHIN)
    meshes = [obj for obj in scene.objects if obj.type == "MESH"]
    # Blender 5's own exporter leaves this skin 0.46 mm off, with no shapes at all.
    assert farthest_mm(frames[22]["points"], 27, meshes) < 0.5


def test_three_vrm_plays_a_take_on_its_avatar(avatar, sound, tmp_path):
    scene = open_scene(avatar)
    direct(scene, face := keyed_mesh(scene), sound, "blendShape1.vrc_v_aa")
    export(scene, tmp_path / "a.vrma")
    frames = play(tmp_path / "a.vrma", avatar)["frames"]
    every = range(1, scene.frame_end + 1)
    own = weights_of(face, every)
    assert own["blendShape1.vrc_v_aa"][START + 29] == pytest.approx(0.77)
    for name in (f"blendShape1.vrc_{key}" for key in BANANA.values()):
        assert [each["weights"][name] for each in frames] == pytest.approx(own[name], abs=WITHIN)
    turns = head_turns(face.parent, every)
    assert degrees_between(turns, turns[:1]).max() > 1
    assert degrees_between(np.array([each["head"] for each in frames]), turns).max() < 0.2


def test_any_characters_take_opens_and_shuts_an_avatars_mouth(avatar, shot, tmp_path):
    scene = open_scene(shot)
    export(scene, tmp_path / "a.vrma", clips=True)
    frames = play(tmp_path / "ah.vrma", avatar)["frames"]
    vowels = [f"blendShape1.vrc_{key}" for key in list(BANANA.values())[:5]]
    weights = np.array([[each["weights"][name] for name in vowels] for each in frames])
    opening = weights @ (1, 0.5, 0.3, 0.8, 0.65)
    gaps = gaps_mm(scene.objects["Demo Head"], range(START, START + len(frames))).clip(0, 14)
    assert opening[16] < 0.05  # The correction,
    assert opening[30] > 0.9  # and the polish.
    assert np.corrcoef(opening, gaps)[0, 1] > 0.85
    assert 0.5 < np.abs([each["gaze"] for each in frames]).max() < 20


def test_mmd_parser_reads_a_models_own_morphs_and_its_head(avatar, sound, tmp_path):
    scene = open_scene(avatar)
    face = keyed_mesh(scene)
    del face.data[vrm.VRM_TABLE]
    names = {f"blendShape1.vrc_{key}": morph for morph, key in MMD.items()}
    for key in face.data.shape_keys.key_blocks[1:]:
        if key.name in names:
            key.name = names[key.name]
        else:
            face.shape_key_remove(key)
    direct(scene, face, sound, "あ")
    export(scene, tmp_path / "a.vmd")
    motion, every = play(tmp_path / "a.vmd"), np.arange(scene.frame_end)
    own = weights_of(face, every + 1)
    assert own["あ"][START + 29] == pytest.approx(0.77)
    for name, values in own.items():
        keys = [(k["frameNum"], k["weight"]) for k in motion["morphs"] if k["morphName"] == name]
        played = np.interp(every, *np.transpose(keys or [(0, 0)]))
        assert played == pytest.approx(values, abs=WITHIN)

    def turn(name, frame):
        keys = (k for k in motion["motions"] if k["boneName"] == name and k["frameNum"] <= frame)
        return Quaternion(np.roll(max(keys, key=lambda k: k["frameNum"])["rotation"], 1))

    played = np.roll([turn("首", frame) @ turn("頭", frame) for frame in every], -1, axis=1)
    assert degrees_between(played, head_turns(face.parent, every + 1)).max() < 0.2


@pytest.mark.parametrize("kind", ["vrma", "vmd"])
def test_a_sound_needs_no_scene_to_make_an_avatar_speak_from_rest_to_rest(
    avatar, sound, tmp_path, kind
):
    assert main(["export", str(sound), "--out", str(tmp_path), "--format", kind]) == 0
    played = play(tmp_path / f"ah.{kind}", avatar)
    if kind == "vrma":
        ah = [each["weights"]["blendShape1.vrc_v_aa"] for each in played["frames"]]
    else:
        keys = [(k["frameNum"], k["weight"]) for k in played["morphs"] if k["morphName"] == "あ"]
        ah = np.interp(np.arange(keys[-1][0] + 1), *np.transpose(keys))
    assert (ah[0], ah[-1], len(ah)) == (0, 0, 65)
    assert ah[16] > 0.5
