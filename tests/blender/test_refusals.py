"""Each mistake gets a message with its remedy, and leaves the scene as it was."""

import shutil

import bpy
import pytest
from stage import assert_speaks, snapshot

from lipwright import api
from lipwright.workflows.generation import GenerateRequest, generating

ONLY_LIPS = True


def assert_refused(message, **arguments):
    before = snapshot()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.lipwright.generate(**arguments)
    assert snapshot() == before


def test_no_strip(head):
    assert_refused("no sound strip. Click Open Sound")


def test_no_character(scene, line):
    assert_refused("Choose a character", filepath=str(line))


def test_no_shape_keys(scene, line):
    bpy.ops.mesh.primitive_cube_add()
    api.add_sound(scene, line)
    assert_refused('"Cube"')


def test_names_that_are_not_there(scene, head, line):
    api.add_sound(scene, line)
    assert_refused('no object "Nobody"', object="Nobody")
    assert_refused('no sound strip "Nothing"', strip="Nothing")
    assert_refused("Channel 7 has no sound", channel=7)


def test_a_missing_sound(scene, head, line, tmp_path):
    api.add_sound(scene, shutil.copy(line, tmp_path / "gone.flac"))
    (tmp_path / "gone.flac").unlink()
    assert_refused("gone.flac, is missing.*Find Missing Files")
    assert_refused("no sound file at", filepath=str(tmp_path / "gone.flac"))


def test_an_unreadable_sound(scene, head, line, tmp_path):
    api.add_sound(scene, path := shutil.copy(line, tmp_path / "junk.flac"))
    path.write_text("This is not sound.")
    assert_refused("junk.flac")
    assert_refused("junk.flac", filepath=str(path))


def test_a_script_for_another_number_of_strips(scene, head, line):
    for start in (1, 200):
        api.add_sound(scene, line, start).select = True
    assert_refused("a line for each strip", transcript="Only one line")


def test_cancelling_changes_nothing_and_the_next_try_works(scene, head, line):
    strip, before = api.add_sound(scene, line), snapshot()
    task = generating(GenerateRequest(scene, head, scene, {strip.name: ""}, None))
    while next(task).text != "Writing keys":
        pass
    task.close()
    assert snapshot() == before
    bpy.ops.lipwright.generate()
    assert_speaks(head, 1)


def test_everything_has_a_tooltip():
    operators = [getattr(bpy.ops.lipwright, name) for name in dir(bpy.ops.lipwright)]
    assert all(each.get_rna_type().description for each in operators)
    options = bpy.context.scene.lipwright.draft.options.bl_rna.properties
    assert all(each.description for each in options)
