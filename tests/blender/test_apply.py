"""`lipwright apply`."""

import bpy
import pytest
from stage import assert_speaks

from lipwright.cli import main


def apply(sound, scene, out, *more):
    return main(["apply", str(sound), "--scene", str(scene), "--out", str(out), *more])


def test_the_saved_scene_speaks_and_plays_the_sound(head_file, line, tmp_path):
    before, out = head_file.read_bytes(), tmp_path / "shots" / "out.blend"
    assert apply(line, head_file, out, "--start-frame", "200", "--word-markers") == 0
    bpy.ops.wm.open_mainfile(filepath=str(out))
    assert_speaks(bpy.data.objects["Demo Head"], 200)
    assert bpy.path.abspath(bpy.data.sounds[0].filepath).endswith("line.flac")
    assert len(bpy.context.scene.timeline_markers) == len(
        line.with_suffix(".txt").read_text().split()
    )
    assert head_file.read_bytes() == before
    assert [each.name for each in out.parent.glob("[!.]*")] == ["out.blend"]


@pytest.mark.parametrize("mistake", ["no sound", "junk", "no shape keys", "no object", "same file"])
def test_a_mistake_exits_with_a_message_and_writes_nothing(
    scene, head_file, line, tmp_path, capsys, mistake
):
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.wm.save_as_mainfile(filepath=str(cube := tmp_path / "cube.blend"))
    (junk := tmp_path / "junk.wav").write_text("This is not sound.")
    out = tmp_path / "out.blend"
    *arguments, message = {
        "no sound": (tmp_path / "none.wav", head_file, out, "Check the path"),
        "junk": (junk, head_file, out, "Choose a sound file"),
        "no shape keys": (line, cube, out, "no character with shape keys"),
        "no object": (line, head_file, out, "--object", "Nobody", 'no object "Nobody"'),
        "same file": (line, cube, cube, "another name"),
    }[mistake]
    assert apply(*arguments) == 1
    assert message in capsys.readouterr().err
    assert not out.exists()


def test_a_second_line_changes_only_the_options_that_are_given(head_file, line, tmp_path):
    first, second = tmp_path / "first.blend", tmp_path / "second.blend"
    manner = "--style", "Theatrical", "--emotion", "joy", "--keys", "on-twos"
    assert apply(line, head_file, first, *manner) == 0
    assert apply(line, first, second, "--start-frame", "200", "--jaw", "0.5") == 0
    bpy.ops.wm.open_mainfile(filepath=str(second))
    (take,) = bpy.context.scene.lipwright.takes
    chosen = [getattr(take.options, name) for name in ("style", "emotion", "keys", "jaw")]
    assert chosen == ["Theatrical", "joy", "on-twos", 0.5]
    assert [bool(each.script) for each in take.lines] == [True, True]
