import bpy
import numpy as np
import pytest

from lipwright.cli import main
from lipwright.demo import studio
from lipwright.demo.head import lip_gap_mm
from lipwright.scene.characters.measure import coordinates
from lipwright.scene.strips.sound import heard


def gap_at(head, seconds):
    scene = bpy.context.scene
    scene.frame_set(1 + round(seconds * scene.render.fps))
    return lip_gap_mm(head)


@pytest.fixture(scope="module")
def made(tmp_path_factory, opengl):
    folder = tmp_path_factory.mktemp("demo") / "a new #1 folder"
    film = studio.film

    def film_roughly(scene, *arguments):
        """Without a graphics card, anti-aliasing takes most of a minute."""
        scene.display.render_aa = "OFF"
        film(scene, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(studio, "film", film_roughly)
        assert main(["demo", "--out", str(folder), "--size", "64"]) == 0
    return folder


def test_the_demo_makes_its_two_files_and_no_others(made):
    assert sorted(path.name for path in made.iterdir()) == ["demo.blend", "demo.mp4"]


def test_the_saved_head_speaks_with_its_sound_inside_the_file(made):
    bpy.ops.wm.open_mainfile(filepath=str(made / "demo.blend"))
    head = bpy.data.objects["Demo Head"]
    assert gap_at(head, 4.29) < 0.5  # haPPy
    assert gap_at(head, 0.54) > 6  # Ah
    assert bpy.context.scene.camera
    assert heard(bpy.context.scene)[0].strip.sound.packed_file


def test_the_saved_head_turns_over_still_shoulders_and_keeps_its_eyes_on_the_lens(made):
    bpy.ops.wm.open_mainfile(filepath=str(made / "demo.blend"))
    head, scene = bpy.data.objects["Demo Head"], bpy.context.scene
    rest, slots = coordinates(head.data.vertices), head.material_slots
    pupil, white = (
        np.unique([f.vertices for f in head.data.polygons if slots[f.material_index].name == name])
        for name in ("Demo Pupil", "Demo Eye White")
    )
    rim = white[np.isclose(rest[white, 1], rest[white, 1].max(), atol=1e-4)]
    turns, sights = [], []
    for frame in range(1, scene.frame_end, 5):
        scene.frame_set(frame)
        points = coordinates(
            head.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
        )
        np.testing.assert_allclose(points[rest[:, 2] < 0.03], rest[rest[:, 2] < 0.03], atol=1e-5)
        bone = head.parent.pose.bones["Head"]
        turns.append((bone.matrix @ bone.bone.matrix_local.inverted()).to_quaternion().angle)
        left, ahead, up = points[pupil].mean(axis=0) - points[rim].mean(axis=0)
        sights.append(np.arctan2(np.hypot(left, up), -ahead))
    assert np.degrees(max(turns)) > 3
    assert np.degrees(np.median(sights)) < min(2.5, np.degrees(np.median(turns)))


def test_the_movie_has_every_frame_and_its_sound_in_sync(made, line):
    av = pytest.importorskip("av")
    from lipwright.inference.audio import read_audio

    spoken, played = read_audio(line), read_audio(made / "demo.mp4")
    with av.open(made / "demo.mp4") as movie:
        times = [frame.time for frame in movie.decode(video=0)]
    assert times[0] == 0
    assert len(times) / 30 == pytest.approx(len(spoken) / 16000, abs=1 / 30)
    late = np.correlate(played[5000:25000], spoken[7000:23000]).argmax() - 2000
    assert abs(late) / 16000 < 0.005


def test_a_bad_size_or_folder_is_refused(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["demo", "--out", str(tmp_path), "--size", "333"]) == 1
    assert "even number" in capsys.readouterr().err
    assert main(["demo", "--out", str(tmp_path / "file")]) == 1
    assert "Choose another place" in capsys.readouterr().err


def test_the_button_leaves_only_generate_to_click(scene):
    assert bpy.ops.lipwright.add_demo_head() == {"FINISHED"}
    assert bpy.ops.lipwright.generate() == {"FINISHED"}
    assert gap_at(bpy.context.object, 0.54) > 6


def test_the_button_adds_no_line_to_a_scene_that_has_sound(scene):
    bpy.ops.lipwright.add_demo_head()
    bpy.ops.lipwright.add_demo_head()
    assert len(heard(scene)) == 1
