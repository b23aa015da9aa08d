"""Choosing an actor's model in the panel."""

import bpy
import pytest

from lipwright.options.actors import actor_path
from lipwright.scene.takes import takes


@pytest.fixture
def chosen(head, tmp_path, monkeypatch):
    monkeypatch.setenv("LIPWRIGHT_LIBRARY", str(tmp_path))
    scene = bpy.context.scene
    scene.lipwright.character = head
    return lambda: takes.choices(scene, head).options.model


def test_an_actor_is_chosen_by_name_or_by_file_and_can_be_taken_off(chosen, tmp_path):
    listed, elsewhere = actor_path("Ann"), tmp_path / "Bob.safetensors"
    listed.parent.mkdir()
    listed.touch()
    elsewhere.touch()
    bpy.ops.lipwright.choose_actor(model="Ann")
    assert chosen() == "Ann"
    with pytest.raises(RuntimeError, match=r"no actor 'Bob'\. Choose from Ann"):
        bpy.ops.lipwright.choose_actor(model="Bob")
    assert chosen() == "Ann"
    bpy.ops.lipwright.open_actor(filepath=str(elsewhere))
    assert chosen() == str(elsewhere)
    bpy.ops.lipwright.choose_actor()
    assert chosen() == ""
