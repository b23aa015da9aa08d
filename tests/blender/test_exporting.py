"""Exporting a scene's takes: what is in the files, and what is left as it was."""

import json
import shutil
import signal
import wave
from contextlib import contextmanager

import bpy
import numpy as np
import pytest
from stage import key_shape, line_samples, shape_values, snapshot, trim, write_wav
from test_shots import add_puppet, batch, drops_mm, load, save

from lipwright import api
from lipwright.cli import main
from lipwright.errors import LipwrightError
from lipwright.motion.formats._glb import Glb
from lipwright.options.exports import FORMATS
from lipwright.scene import versions
from lipwright.scene.characters.measure import coordinates
from lipwright.workflows.export import export

POLISHED = 0.93


@pytest.fixture
def sound(line, tmp_path):
    samples, rate = line_samples(line)
    return write_wav(tmp_path / "ah.wav", samples[: round(1.75 * rate)], rate)


@pytest.fixture
def ada(scene, sound):
    """She speaks from frame 7, and the jaw's key on frame 30 is the animator's."""
    puppet, scene.frame_end = add_puppet("Ada"), 2
    api.speak_file(scene, puppet, sound, 7)
    key_shape(puppet, "jawOpen", {30: POLISHED})
    scene.frame_set(1)
    return puppet


def run(*arguments):
    return main(list(map(str, arguments)))


def samples_of(path):
    with wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(-1), "<i2").reshape(-1, file.getnchannels())
        return samples[:, 0] / 32768, file.getframerate()


def starts_at(part, whole):
    """The second of the sound `whole` at which the sound `part` fits best."""
    (short, rate), (long, own_rate) = samples_of(part), samples_of(whole)
    short, long = (
        np.interp(np.arange(0, len(each) / at, 1 / 4000), np.arange(len(each)) / at, each)
        for each, at in ((short, rate), (long, own_rate))
    )
    return np.correlate(long, short[:2400]).argmax() / 4000


def jaw_in(path):
    if path.suffix == ".csv":
        header, *rows = (row.split(",") for row in path.read_text().splitlines())
        return [float(row[header.index("JawOpen")]) for row in rows]
    if path.suffix == ".glb":
        file = Glb.from_bytes(path.read_bytes())
        return file.read(file.document["animations"][0]["samplers"][-1]["output"]).ravel()
    document = json.loads(path.read_bytes())
    if "channels" in document:
        return next(each["values"] for each in document["channels"] if each["part"] == "jawOpen")
    return np.array(document["weightMat"])[:, document["facsNames"].index("jawOpen")]


@pytest.mark.parametrize("output", ["action", "nla"])
@pytest.mark.parametrize("kind", ["glb", "a2f-json", "live-link-csv", "game-json"])
def test_a_shots_file_holds_the_weights_that_blender_plays(ada, scene, tmp_path, kind, output):
    api.rekey(scene, ada, keying=api.Keying(output=output))
    played, out = shape_values(ada, "jawOpen", range(1, 60)), tmp_path / "out"
    end, suffix = scene.frame_end, FORMATS[kind].suffix
    assert played[29] == pytest.approx(POLISHED, abs=0.01)
    assert run("export", save(tmp_path / "shot.blend"), "--out", out, "--format", kind) == 0
    assert jaw_in(out / f"shot{suffix}") == pytest.approx(played[:end], abs=0.001)
    assert run("export", tmp_path / "shot.blend", "--out", out, "--format", kind, "--clips") == 0
    clip = jaw_in(out / f"{'shot' if kind == 'glb' else 'ah'}{suffix}")
    assert clip == pytest.approx(played[6 : 6 + len(clip)], abs=0.001)
    assert (len(clip) > 42, clip[-1]) == (True, pytest.approx(0, abs=0.001))


@pytest.mark.parametrize("kind", ["glb", "a2f-json"])
@pytest.mark.parametrize("new", [50, 200])
def test_a_shot_with_time_stretching_keeps_to_its_sound(scene, sound, tmp_path, kind, new):
    scene.render.frame_map_old, scene.render.frame_map_new = 100, new
    puppet, scene.frame_start, scene.frame_end = add_puppet("Ada"), 2, 3
    api.speak_file(scene, puppet, sound, 7)
    played = shape_values(puppet, "jawOpen", range(2, scene.frame_end + 1))
    path = tmp_path / f"shot{FORMATS[kind].suffix}"
    assert export(scene, path, format=kind).notices == []
    jaw = jaw_in(path)
    seconds = np.arange(len(jaw)) / scene.render.fps
    if kind == "glb":
        file = Glb.from_bytes(path.read_bytes())
        seconds = file.read(file.document["animations"][0]["samplers"][-1]["input"]).ravel()
    shown = np.interp(np.arange(len(played)) / scene.render.fps, seconds, jaw)
    assert max(played) > 0.2
    assert shown[::2] == pytest.approx(played[::2], abs=0.01)


@pytest.mark.parametrize("kind", ["glb", "a2f-json", "game-json"])
def test_a_sound_that_the_character_speaks_already_is_exported_from_that_take(
    ada, sound, tmp_path, kind
):
    copy = shutil.copy(sound, tmp_path / "renamed.wav")
    options = "--scene", save(tmp_path / "shot.blend"), "--format", kind, "--out", tmp_path
    assert run("export", copy, *options) == 0
    jaw = jaw_in(tmp_path / f"renamed{FORMATS[kind].suffix}")
    assert jaw[29 if kind == "glb" else 23] == pytest.approx(POLISHED, abs=0.001)
    assert run("export", copy, *options, "--jaw", "0.3", "--lips", "0.3") == 0
    calmer = jaw_in(tmp_path / f"renamed{FORMATS[kind].suffix}")
    assert max(calmer[:20]) < 0.6 * max(jaw[:20])
    assert max(calmer) > 0.6


def test_a_shot_is_told_what_changes_nothing_in_it(ada, tmp_path, capsys):
    options = "--out", tmp_path, "--direction", "banana", "--transcript", "Ah, you found me"
    assert run("export", save(tmp_path / "shot.blend"), *options) == 0
    told = capsys.readouterr().err
    assert (told.count("script was not used"), told.count('"banana" was not understood')) == (1, 1)


def test_a_scene_holds_its_speakers_though_hidden_or_else_only_the_chosen_one(
    ada, scene, sound, tmp_path
):
    def exported(**options):
        export(scene, tmp_path / "a.glb", **options)
        nodes = Glb.from_bytes((tmp_path / "a.glb").read_bytes()).document["nodes"]
        return sorted(node["name"] for node in nodes)

    api.speak_file(scene, add_puppet("Bob"), sound, 50)
    add_puppet("Extra")
    ada.hide_render = add_puppet("Stand-in").hide_render = True
    assert exported() == ["Ada", "Bob", "Extra"]
    assert exported(character=ada) == ["Ada"]
    assert jaw_in(tmp_path / "a.glb")[29] == pytest.approx(POLISHED, abs=0.001)


def test_clips_that_are_stored_and_clips_that_are_new_share_a_file(ada, line, tmp_path):
    save(tmp_path / "shot.blend")
    rows = [f"{each},a.glb,shot.blend" for each in ("ah.wav", line)]
    assert batch(tmp_path, "audio,out,scene", *rows) == ["made"] * 2
    assert jaw_in(tmp_path / "a.glb")[23] == pytest.approx(POLISHED, abs=0.001)
    names = Glb.from_bytes((tmp_path / "a.glb").read_bytes()).document["animations"]
    assert [each["name"] for each in names] == ["ah", "line"]


def test_cues_follow_a_correction_and_a_mouth_that_was_shut_by_hand(head, scene, sound, tmp_path):
    def cue_at(frame):
        export(scene, tmp_path / "a.json", format="rhubarb-json")
        cues = json.loads((tmp_path / "a.json").read_bytes())["mouthCues"]
        return next(each["value"] for each in cues if each["end"] > (frame - 1) / 24)

    scene.frame_end = 2
    api.speak_file(scene, head, sound, 1, keying=api.Keying(keys="every-frame"))
    assert cue_at(14) in "CD"
    api.correct(scene, head, 14, "UW")
    assert cue_at(14) == "F"
    api.revert(scene, head, 14)
    for key in head.data.shape_keys.key_blocks[1:]:
        key_shape(head, key.name, dict.fromkeys((13, 14, 15), 0))
    assert cue_at(14) == "A"


def test_a_drawn_mouth_gives_the_drawings_that_it_shows(scene, sound, tmp_path):
    bpy.ops.object.grease_pencil_add(type="EMPTY")
    for cue in "ABCDEFGHX":
        bpy.context.object.data.layers.new(f"mouth_{cue}")
    api.speak_file(scene, toon := bpy.context.object, sound, 1)
    layers = {cue: toon.data.layers[f"mouth_{cue}"] for cue in "ABCDEFGHX"}
    for cue, layer in layers.items():
        layer.hide = cue != "H"
        layer.keyframe_insert("hide", frame=100)
    export(scene, tmp_path / "a.tsv")
    rows = [row.split("\t") for row in (tmp_path / "a.tsv").read_text().splitlines()]
    starts, shown = [float(start) for start, _ in rows], []
    for frame in range(1, 110):
        scene.frame_set(frame)
        shown += [cue for cue, layer in layers.items() if not layer.hide]
    middles = (np.arange(109) + 0.5) / 24
    assert [rows[n - 1][1] for n in np.searchsorted(starts, middles)] == shown
    assert (len(set(shown)) > 4, shown[-1]) == (True, "H")


def test_each_line_has_its_sound_beside_it_as_it_is_cut(ada, scene, sound, tmp_path):
    api.speak_file(scene, bo := add_puppet("Bo"), sound, 80)
    strip = versions.find_strip(scene, "ah.001")
    strip.name = 'aux: "Hi"?.wav'
    trim(strip, first=92)
    api.update(scene, bo)
    files, notices = export(scene, tmp_path / "out" / "a.vmd", clips=True)
    assert [each.name for each in files] == [
        name + ending for ending in (".vmd", ".wav") for name in ("ah", "aux_ _Hi__")
    ]
    assert notices == []
    assert starts_at(files[3], sound) == pytest.approx(0.5, abs=0.002)
    assert len(samples_of(files[2])[0]) / samples_of(files[2])[1] == pytest.approx(1.75, abs=0.05)
    scene.frame_start = 4
    files, _ = export(scene, tmp_path / "out" / "a.json")
    assert [each.name for each in files] == ["a.Ada.json", "a.Bo.json", "a.wav"]
    assert starts_at(sound, files[2]) == pytest.approx(3 / 24, abs=0.002)


def test_a_lines_own_sound_file_is_never_replaced(ada, scene, sound, tmp_path):
    before = sound.read_bytes()
    assert export(scene, tmp_path / "a.glb", clips=True).files == [tmp_path / "a.glb"]
    with pytest.raises(LipwrightError, match="The scene uses"):
        export(scene, tmp_path / "ah.glb", overwrite=True)
    assert sound.read_bytes() == before
    assert not (tmp_path / "ah.glb").exists()


def test_a_missing_sound_and_a_moved_strip_are_told(ada, scene, sound, tmp_path):
    versions.shift(versions.find_strip(scene, "ah"), 5)
    sound.unlink()
    files, notices = export(scene, tmp_path / "a.json")
    assert files == [tmp_path / "a.json"]
    assert ("is missing" in notices[0], "out of date" in notices[1]) == (True, True)


@pytest.mark.parametrize("ending", ["glb", "fbx"])
@pytest.mark.parametrize("clips", [False, True])
def test_the_button_leaves_the_scene_as_it_was(ada, scene, tmp_path, ending, clips):
    ada.modifiers.new("Smooth", "SUBSURF")
    scene.render.fps_base = 1.001
    api.update(scene, ada)
    scene.frame_set(30)
    ada.location.x = 2
    ada.keyframe_insert("location", frame=1)
    ada.location.x = 3  # It is not keyed yet.
    before = snapshot()
    out = tmp_path / "out" / f"a.{ending}"
    assert bpy.ops.lipwright.export(filepath=str(out), clips=clips) == {"FINISHED"}
    assert out.exists()
    assert snapshot() == before
    assert (bpy.context.scene, scene.frame_current, ada.location.x) == (scene, 30, 3)
    assert (scene.render.fps_base, len(ada.modifiers)) == (pytest.approx(1.001), 1)


def test_the_button_replaces_only_its_own_files_unless_told_to(ada, tmp_path):
    out = tmp_path / "out" / "a.vrma"
    for _ in range(2):
        bpy.ops.lipwright.export(filepath=str(out.with_suffix("")), format="vrma")
    made = out.read_bytes()
    out.with_suffix(".wav").write_text("The mix from the sound department.")
    out.unlink()
    with pytest.raises(RuntimeError, match=r"a\.wav has been edited.*Overwrite"):
        bpy.ops.lipwright.export(filepath=str(out))
    assert not out.exists()
    bpy.ops.lipwright.export(filepath=str(out), overwrite=True)
    assert out.read_bytes() == made


def test_a_clip_holds_the_acting_of_the_head_and_not_the_body(scene, sound, tmp_path):
    rig = add_puppet("Ada", "bone").parent
    for frame, rig.location.x in {1: 0, 20: 1}.items():
        rig.keyframe_insert("location", frame=frame)
    api.speak_file(scene, rig, sound, 1)
    for frame, rig.pose.bones["head"].scale.x in {1: 1, 20: 2}.items():
        rig.pose.bones["head"].keyframe_insert("scale", frame=frame)
    export(scene, tmp_path / "a.glb", clips=True)
    document = Glb.from_bytes((tmp_path / "a.glb").read_bytes()).document
    targets = (each["target"] for each in document["animations"][0]["channels"])
    moved = {(document["nodes"][each["node"]]["name"], each["path"]) for each in targets}
    assert moved == {("head", "rotation"), ("head", "scale"), ("jaw", "rotation")}


def world_points(name, frame):
    bpy.context.scene.frame_set(frame)
    obj = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
    matrix = np.array(obj.matrix_world)
    return coordinates(obj.data.vertices) @ matrix[:3, :3].T + matrix[:3, 3]


def apart_mm(first, second):
    distances = np.linalg.norm(first[:, None] - second, axis=2)
    return 1000 * max(distances.min(axis=0).max(), distances.min(axis=1).max())


@pytest.mark.parametrize("ending", ["glb", "fbx"])
@pytest.mark.parametrize("kinds", ["MIRROR", "MIRROR SUBSURF SOLIDIFY", "masked", "clinging"])
def test_modifiers_are_applied_to_every_shape(ada, scene, tmp_path, ending, kinds):
    name = "Ada"
    for key in ada.data.shape_keys.key_blocks:
        for point in key.data:
            point.co.x += 0.05
    if kinds == "masked":
        ada.vertex_groups.new(name="Lip").add([3], 0.5, "REPLACE")
        ada.data.shape_keys.key_blocks["jawOpen"].vertex_group = "Lip"
    elif kinds == "clinging":
        bpy.ops.mesh.primitive_plane_add(size=0.01, location=(0.05, -0.11, 0), rotation=(1.5, 0, 0))
        scene.frame_set(1)
        name, clings = "Plane", bpy.context.object.modifiers.new("Cling", "SURFACE_DEFORM")
        clings.target = ada
        bpy.ops.object.surfacedeform_bind(modifier="Cling")
    else:
        for kind in kinds.split():
            ada.modifiers.new(kind, kind)
    own = [world_points(name, frame) for frame in (1, 30)]
    assert apart_mm(*own) > 5
    export(scene, tmp_path / f"a.{ending}")
    load(tmp_path / f"a.{ending}")
    zero = 1 if ending == "glb" else 0
    assert apart_mm(world_points(name, 1 - zero), own[0]) < 0.05
    assert apart_mm(world_points(name, 30 - zero), own[1]) < 0.05


@pytest.mark.parametrize("kind", ["MIRROR", "WELD"])
def test_a_modifier_that_makes_other_vertices_for_a_shape_is_named(ada, scene, tmp_path, kind):
    jaw = ada.data.shape_keys.key_blocks["jawOpen"]
    jaw.data[3].co = jaw.data[1].co
    ada.modifiers.new("Harmless", "SMOOTH").factor = 0
    ada.modifiers.new("Culprit", kind)
    before = snapshot()
    with pytest.raises(LipwrightError, match=r'modifier "Culprit" of "Ada" .* "jawOpen"'):
        export(scene, tmp_path / "out" / "a.glb")
    assert snapshot() == before
    assert not list(tmp_path.glob("out/*.*"))


def test_a_shapes_normals_turn_as_blenders_do(head, scene, sound, tmp_path):
    scene.frame_end = 2
    api.speak_file(scene, head, sound, 1)
    export(scene, tmp_path / "a.glb", with_sound=False, clips=True)
    data = (tmp_path / "a.glb").read_bytes()
    file, binary = Glb.from_bytes(data), data[28 + int.from_bytes(data[12:16], "little") :]
    mesh = next(each for each in file.document["meshes"] if "weights" in each)
    skin = max(mesh["primitives"], key=lambda each: len(file.read(each["indices"])))
    target = skin["targets"][mesh["extras"]["targetNames"].index("jawOpen")]
    sparse = file.document["accessors"][target["NORMAL"]]["sparse"]
    rows, turns = (
        np.frombuffer(binary, kind, width * sparse["count"], view["byteOffset"])
        for part, kind, width in (("indices", "<u2", 1), ("values", "<f4", 3))
        for view in [file.document["bufferViews"][sparse[part]["bufferView"]]]
    )
    rows, turns = rows[::20], turns.reshape(-1, 3)[::20]
    points, normals = (file.read(skin["attributes"][n])[rows] for n in ("POSITION", "NORMAL"))
    keys, to_gltf = head.data.shape_keys.key_blocks, np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)])
    rest = coordinates(keys[0].points) @ to_gltf
    same = [np.abs(rest - point).sum(axis=1).argmin() for point in points]
    own = np.reshape(keys["jawOpen"].normals_vertex_get(), (-1, 3))[same] @ to_gltf
    assert np.quantile(np.linalg.norm(normals - own, axis=1), 0.9) > 0.2
    assert np.quantile(np.linalg.norm(normals + turns - own, axis=1), 0.9) < 0.03


def test_apply_changes_only_the_options_that_it_is_given(scene, sound, line, tmp_path):
    settings = api.Settings(style="Theatrical", emotion="joy", lips=1.5)
    api.speak_file(scene, add_puppet("Ada"), sound, 1, settings, api.Keying(keys="on-twos"))
    shot, out = save(tmp_path / "shot.blend"), tmp_path / "out.blend"
    assert run("apply", line, "--scene", shot, "--out", out, "--start-frame", 99, "--lips", 1) == 0
    load(out)
    (take,) = bpy.context.scene.lipwright.takes
    kept = [getattr(take.options, name) for name in ("style", "emotion", "keys", "lips")]
    assert (kept, len(take.lines)) == (["Theatrical", "joy", "on-twos", 1], 2)


@pytest.mark.parametrize("fault", ["its sound is missing", "its cell is wrong"])
def test_a_shot_that_would_lose_a_line_on_a_rerun_stays_as_it_was(scene, sound, tmp_path, fault):
    add_puppet("Ada")
    save(tmp_path / "ada.blend")
    second = shutil.copy(sound, tmp_path / "b.wav")
    sheet = ["audio,out,scene,start_frame", "ah.wav,a.blend,ada.blend", "b.wav,a.blend,ada.blend"]
    assert batch(tmp_path, *sheet) == ["made"] * 2
    before = (tmp_path / "a.blend").read_bytes()
    if fault == "its sound is missing":
        second.unlink()
    else:
        sheet[2] += ",soon"
    for options in ([], ["--force"]):
        assert "is left as it was" in batch(tmp_path, *sheet, options=options)[0]
    assert (tmp_path / "a.blend").read_bytes() == before


def test_a_shot_that_lacked_lines_gains_them_as_their_sounds_arrive(scene, sound, tmp_path):
    add_puppet("Ada")
    save(tmp_path / "ada.blend")
    sheet = ["audio,out,scene", *(f"{name}.wav,a.blend,ada.blend" for name in ("ah", "b", "c"))]
    assert batch(tmp_path, *sheet)[0] == "made"
    shutil.copy(sound, tmp_path / "b.wav")
    assert batch(tmp_path, *sheet)[:2] == ["made"] * 2
    load(tmp_path / "a.blend")
    assert (drops_mm([14, 56]) > 4).all()


@contextmanager
def little_room():
    """Writing fails after the first kilobytes of a file, as it does on a disk that fills."""
    resource = pytest.importorskip("resource")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("ending", ["blend", "glb", "fbx"])
def test_a_file_that_finds_no_room_is_told_in_one_line(head_file, sound, tmp_path, capfd, ending):
    assert run("export", sound, "--out", tmp_path) == 0  # The worker starts with room enough.
    capfd.readouterr()
    out = tmp_path / "out" / f"a.{ending}"
    with little_room():
        assert run("apply", sound, "--scene", head_file, "--out", out) == 1
    (told,) = capfd.readouterr().err.splitlines()
    assert f"{out} cannot be written" in told
    assert not list(out.parent.iterdir())


def test_a_sound_that_finds_no_room_does_not_take_blender_down(ada, scene, tmp_path):
    with little_room(), pytest.raises(LipwrightError, match=r"a\.wav cannot be written"):
        export(scene, tmp_path / "out" / "a.vrma")
    assert not list((tmp_path / "out").iterdir())
