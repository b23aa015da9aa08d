"""The tests in this folder run twice: on bpy 4.5, and on bpy 5.2 with no torch beside it."""

import bpy
import pytest

import lipwright


@pytest.fixture(scope="session", autouse=True)
def _addon():
    lipwright.register()
    yield
    lipwright.unregister()  # A class left registered hangs 4.5 at exit.


@pytest.fixture
def scene():
    """An empty scene at 24 fps, in a new file."""
    bpy.ops.wm.read_homefile(use_empty=True)
    return bpy.context.scene
