"""Scenes, movies and game files from sheets, opened again and measured."""

import json
import os
import runpy
import struct
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from stage import assert_speaks, line_samples, write_wav

from lipwright.cli import main
from lipwright.scene import versions

EXAMPLES = Path(__file__).parents[2] / "examples"
GAME = ("--format", "game-json")
LOWER_LIP = (0, -0.1, -0.01)


def batch(folder, *rows, options=()):
    (sheet := folder / "jobs.csv").write_text("\n".join(rows), "utf-8")
    code = main(["batch", str(sheet), *options])
    lines = json.loads((folder / "jobs.report.json").read_bytes())["lines"]
    lines.sort(key=lambda each: each["row"])
    assert code == any(each["error"] for each in lines)
    return [each["error"] or each["status"] for each in lines]


def add_puppet(name, kind="shape"):
    """Four vertices, of which one is a lower lip that a shape key or a jaw bone moves."""
    mesh = bpy.data.meshes.new(name)
    points = [(-0.05, -0.1, 0.05), (0.05, -0.1, 0.05), (0, 0, 0.1), LOWER_LIP]
    mesh.from_pydata(points, [], [(0, 1, 2), (0, 3, 1)])
    puppet = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(puppet)
    if kind != "bone":
        puppet.shape_key_add(name="Basis")
        jaw = puppet.shape_key_add(name="jawOpen")
        jaw.data[3].co.z, jaw.value = jaw.data[3].co.z - 0.04, 0
        if kind == "driver":
            bpy.ops.object.empty_add()
            board, driver = bpy.context.object, jaw.driver_add("value").driver
            board["open"], driver.type, target = 0.0, "SUM", driver.variables.new().targets[0]
            target.id, target.data_path = board, '["open"]'
        return puppet
    bpy.ops.object.armature_add(enter_editmode=True)
    rig = bpy.context.object
    head, jaw = rig.data.edit_bones[0], rig.data.edit_bones.new("jaw")
    head.name, head.tail, jaw.tail, jaw.parent = "head", (0, 0, 0.2), LOWER_LIP, head
    bpy.ops.object.mode_set(mode="OBJECT")
    puppet.parent, puppet.modifiers.new("Rig", "ARMATURE").object = rig, rig
    puppet.vertex_groups.new(name="head").add([0, 1, 2], 1, "REPLACE")
    puppet.vertex_groups.new(name="jaw").add([3], 1, "REPLACE")
    return puppet


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path


def drops_mm(frames, name="Ada"):
    """How far the puppet's lower lip is below its place of rest."""
    drops = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        puppet = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
        lowest = min((puppet.matrix_world @ each.co).z for each in puppet.data.vertices)
        drops.append(1000 * (LOWER_LIP[2] - lowest))
    return np.array(drops)


def load(path, fps=24):
    if path.suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path))
        return
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = fps
    (bpy.ops.import_scene.fbx if path.suffix == ".fbx" else bpy.ops.import_scene.gltf)(
        filepath=str(path)
    )


@pytest.fixture
def folder(scene, line, tmp_path):
    """Two sounds, of which `cut.wav` starts and ends in the middle of a vowel."""
    samples, rate = line_samples(line)
    write_wav(tmp_path / "ah.wav", samples[: round(1.75 * rate)], rate)
    write_wav(tmp_path / "cut.wav", samples[round(0.5 * rate) : round(1.1 * rate)], rate)
    scene.frame_end = 2
    return tmp_path


@pytest.mark.parametrize("kind", ["shape", "bone", "driver"])
def test_glb_and_fbx_move_the_lips_on_the_blends_frames(folder, kind):
    add_puppet("Ada", kind)
    save(folder / "ada.blend")
    rows = [f"ah.wav,a.{ending},ada.blend,7" for ending in ("blend", "glb", "fbx")]
    assert batch(folder, "audio,out,scene,start_frame", *rows) == ["made"] * 3
    played = []
    for ending in ("blend", "glb", "fbx"):
        load(folder / f"a.{ending}")
        played.append(drops_mm(range(1, 48)))
    assert played[0].max() > 5
    assert played[1] == pytest.approx(played[0], abs=0.05)
    assert played[2] == pytest.approx(played[0], abs=0.05)


@pytest.mark.parametrize("kind", ["shape", "bone", "driver"])
@pytest.mark.parametrize(("ending", "first"), [("glb", 0), ("fbx", 1)])
def test_named_clips_play_their_own_line_from_rest_to_rest(folder, ending, first, kind):
    add_puppet("Ada", kind)
    bpy.ops.mesh.primitive_cube_add()
    save(folder / "ada.blend")
    write_wav(folder / "hush.wav", np.zeros(8000), 8000)
    out = f"a.{ending},ada.blend"
    rows = [f"ah.wav,{out}", f"none.wav,{out}", f"cut.wav,{out},挨拶", f"hush.wav,{out}"]
    options = (*GAME, "--head-motion", "off")  # A nod would move the lip too.
    told = batch(folder, "audio,out,scene,clip", *rows, "cut.wav,c.json,ada.blend", options=options)
    assert [each == "made" for each in told] == [True, False, True, True, True]
    clip = json.loads((folder / "c.json").read_bytes())
    channel = max(clip["channels"], key=lambda each: np.ptp(each["values"]))
    assert channel["part"] == ({"shape": "jawOpen", "bone": "jaw", "driver": ""}[kind])
    load(folder / f"a.{ending}", 30)
    assert "Cube" not in bpy.data.objects
    puppet = bpy.data.objects["Ada"]
    owner = puppet.parent if kind == "bone" else puppet.data.shape_keys
    played = {}
    for name in ("ah", "挨拶"):
        action = next(each for each in bpy.data.actions if name in each.name.split("|"))
        owner.animation_data_create().action = action
        owner.animation_data.action_slot, owner.animation_data.use_nla = action.slots[0], False
        played[name] = drops_mm(range(first, round(action.frame_range[1]) + 1))
        assert played[name][[0, -1]] == pytest.approx(0, abs=0.01)
    assert played["ah"][16] > 4
    assert played["挨拶"][2] > 4
    assert len(played["挨拶"]) == clip["frames"]
    assert abs(np.corrcoef(played["挨拶"], channel["values"])[0, 1]) > 0.999


def test_a_linked_characters_clips_move(folder, scene):
    bpy.data.collections.new("Hero").objects.link(add_puppet("Ada"))
    scene.collection.children.link(bpy.data.collections["Hero"])
    library = save(folder / "ada.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.link(directory=f"{library}/Collection", filename="Hero", relative_path=False)
    sheet = "audio,out,scene,clip,object", f"ah.wav,a.glb,{save(folder / 'set.blend')},Hi,Hero"
    assert batch(folder, *sheet) == ["made"]
    load(folder / "a.glb", 30)
    assert (drops_mm([0, 16]) > 4).tolist() == [False, True]


def test_a_drawn_mouth_goes_to_a_game_as_json_and_is_refused_as_glb(folder, scene):
    bpy.ops.object.grease_pencil_add(type="EMPTY")
    for cue in "ABCDEFGHX":
        bpy.context.object.data.layers.new(f"mouth_{cue}")
    rows = [f"cut.wav,a.{ending},{save(folder / 'toon.blend')}" for ending in ("json", "glb")]
    made, refused = batch(folder, "audio,out,scene", *rows, options=GAME)
    assert made == "made"
    assert "cannot hold the drawn mouth" in refused
    channels = json.loads((folder / "a.json").read_bytes())["channels"]
    assert {value for each in channels for value in each["values"]} == {0, 1}
    assert all(each["values"][0] == each["values"][-1] == each["rest"] for each in channels)


def test_a_glb_keeps_true_time_at_29_97_and_holds_no_unused_data(folder, scene):
    add_puppet("Ada")
    scene.render.fps, scene.render.fps_base, scene.frame_end = 30, 1.001, 300
    batch(folder, "audio,out,scene", f"ah.wav,a.glb,{save(folder / 'ada.blend')}")
    data = (folder / "a.glb").read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    (animation,) = document["animations"]
    clocks = [each for each in document["accessors"] if each["type"] == "SCALAR" and "max" in each]
    assert clocks == [document["accessors"][animation["samplers"][0]["input"]]]
    assert clocks[0]["max"] == pytest.approx([10.01])


@pytest.mark.usefixtures("opengl")
def test_a_movies_sound_is_within_a_frame_of_its_picture(folder, scene):
    add_puppet("Ada")
    bpy.ops.object.camera_add(location=(0, -0.4, 0), rotation=(np.pi / 2, 0, 0))
    scene.camera, scene.render.engine = bpy.context.object, "BLENDER_WORKBENCH"
    scene.render.resolution_x, scene.render.resolution_y, scene.display.render_aa = 33, 129, "OFF"
    save(folder / "ada.blend")
    rows = [f"ah.wav,{{1}} #2/a.{ending},ada.blend,7" for ending in ("blend", "mp4")]
    assert batch(folder, "audio,out,scene,start_frame", *rows) == ["made"] * 2

    def decode(path, options):
        command = ["ffmpeg", "-v", "error", "-i", path, *options.split(), "-"]
        return subprocess.run(command, capture_output=True, check=True).stdout

    movie = folder / "{1} #2" / "a.mp4"
    played, spoken = (
        np.frombuffer(decode(path, "-ac 1 -ar 8000 -f f32le"), "<f4")
        for path in (movie, folder / "ah.wav")
    )
    starts_on = 1 + 24 * np.correlate(played, spoken[:12_000]).argmax() / 8000
    assert abs(starts_on - 7) < 0.6
    load(movie.with_suffix(".blend"))
    drops = drops_mm(range(1, bpy.context.scene.frame_end + 1))
    pictures = np.frombuffer(decode(movie, "-f rawvideo -pix_fmt gray"), "u1")
    light = pictures.reshape(len(drops), -1).mean(axis=1)
    assert np.argmax([np.corrcoef(np.roll(light, lag), drops)[0, 1] for lag in (-1, 0, 1)]) == 1


def test_rows_that_share_a_blend_are_a_conversation(folder):
    add_puppet("Ada")
    add_puppet("Bo").location.x = 1
    save(folder / "set.blend")
    rows = [f"{each},a.blend,set.blend" for each in ("ah.wav,Ada", "ah.wav,Cy", "ah.wav,Bo")]
    first, second, third = batch(folder, "audio,object,out,scene", *rows)
    assert first == third == "made"
    assert 'no object "Cy"' in second
    load(folder / "a.blend")
    assert (drops_mm([14, 56]) > 4).tolist() == [True, False]
    assert (drops_mm([14, 56], "Bo") > 4).tolist() == [False, True]


def test_a_capture_keys_a_character(head_file, line, tmp_path):
    rows = f"{line},take.csv", f"take.csv,a.blend,{head_file},20"
    assert batch(tmp_path, "audio,out", rows[0], options=("--fps", "60")) == ["made"]
    assert batch(tmp_path, "audio,out,scene,start_frame", rows[1]) == ["made"]
    load(tmp_path / "a.blend")
    assert_speaks(bpy.data.objects["Demo Head"], 20)


def test_a_rerun_follows_a_linked_file_and_spares_a_shot_that_was_edited(folder):
    add_puppet("Ada")
    bpy.ops.mesh.primitive_cube_add()
    save(library := folder / "prop.blend")
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.wm.link(directory=f"{library}/Object", filename="Cube", relative_path=False)
    save(folder / "ada.blend")
    sheet = "audio,out,scene", "ah.wav,a.blend,ada.blend"
    assert batch(folder, *sheet) + batch(folder, *sheet) == ["made", "kept"]
    os.utime(library, (0, 0))
    assert batch(folder, *sheet) == ["made"]
    load(folder / "a.blend")
    bpy.data.objects["Ada"].location.x = 1
    edited = save(folder / "a.blend").read_bytes()
    assert batch(folder, *sheet) == ["kept"]
    assert "has been edited" in batch(folder, sheet[0], "cut.wav,a.blend,ada.blend")[0]
    assert (folder / "a.blend").read_bytes() == edited
    assert "uses" in batch(folder, sheet[0], "ah.wav,prop.blend,ada.blend", options=["--force"])[0]
    assert library.stat().st_mtime == 0


def test_a_script_in_the_scene_runs_only_when_asked(folder):
    add_puppet("Ada")
    text = bpy.data.texts.new("stored.py")
    text.write(f"open({str(folder / 'ran')!r}, 'w').close()")
    text.use_module = True
    sheet = "audio,out,scene,run_scripts", f"ah.wav,a.blend,{save(folder / 'ada.blend')},yes"
    paths = bpy.context.preferences.filepaths
    paths.use_scripts_auto_execute = True
    try:
        assert batch(folder, *sheet) == ["made"]
        assert not (folder / "ran").exists()
        assert batch(folder, *sheet, options=["--run-scripts"]) == ["made"]
        assert (folder / "ran").exists()
    finally:
        paths.use_scripts_auto_execute = False


def test_a_scene_that_takes_blender_down_costs_only_its_own_row(folder, package_path):
    add_puppet("Ada")
    save(folder / "ada.blend")
    text = bpy.data.texts.new("quit.py")
    text.write("import os; os._exit(9)")
    text.use_module = True
    save(folder / "bad.blend")
    rows = "audio,out,scene\nah.wav,a.glb,bad.blend\nah.wav,b.glb,ada.blend"
    (folder / "jobs.csv").write_text(rows)
    command = [sys.executable, "-m", "lipwright", "batch", folder / "jobs.csv", "--run-scripts"]
    done = subprocess.run(command, cwd=package_path, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout.split()) == (1, [str(folder / "b.glb")])
    assert "a.glb could not be made. Its process crashed" in done.stderr


def test_the_example_that_speaks_a_line(head, line, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["blender", "--", str(line), str(tmp_path / "shot.blend")])
    runpy.run_path(EXAMPLES / "speak.py")
    load(tmp_path / "shot.blend")
    assert_speaks(bpy.data.objects["Demo Head"], 1)


def test_the_example_of_a_conversation(folder, monkeypatch):
    add_puppet("Ada")
    add_puppet("Bo").location.x = 1
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "argv", "blender -- shot.blend Ada ah.wav Bo ah.wav".split())
    runpy.run_path(EXAMPLES / "conversation.py")
    load(folder / "shot.blend")
    assert len(versions.strips(bpy.context.scene.sequence_editor)) == 2
    assert (drops_mm([14, 62], "Bo") > 4).tolist() == [False, True]
