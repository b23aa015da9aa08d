"""The tests in this folder run twice: on bpy 4.5, and on bpy 5.2 with no torch beside it."""

import os

import bpy
import pytest
from stage import small_head

import lipwright


@pytest.fixture(scope="session", autouse=True)
def _addon():
    lipwright.register()


@pytest.fixture(scope="session")
def opengl():
    """For a test that renders with Workbench."""
    if os.name == "nt" and "WINEPREFIX" in os.environ:
        pytest.skip("needs OpenGL, which Wine has none of without a display")


@pytest.fixture
def scene():
    """An empty scene at 24 fps, in a new file."""
    bpy.ops.wm.read_homefile(use_empty=True)
    return bpy.context.scene


@pytest.fixture(scope="session")
def head_file(tmp_path_factory, _addon):
    """A .blend with the demo head in a collection called Hero."""
    from lipwright.demo.head import add_head

    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    head = add_head(scene)
    hero = bpy.data.collections.new("Hero")
    scene.collection.children.link(hero)
    for obj in (head, *head.children):
        scene.collection.objects.unlink(obj)
        hero.objects.link(obj)
    path = tmp_path_factory.mktemp("asset") / "head.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path


@pytest.fixture
def head(request, scene, head_file):
    """The demo head, in `scene`. A file that sets ONLY_LIPS gets just those, which is quicker."""
    if getattr(request.module, "ONLY_LIPS", False):
        (lips := small_head(scene, "Demo Head")).location.x = 0
        return lips
    with bpy.data.libraries.load(str(head_file)) as (_, wanted):
        wanted.collections = ["Hero"]
    scene.collection.children.link(wanted.collections[0])
    return scene.objects["Demo Head"]
