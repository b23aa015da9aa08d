"""What is kept in memory goes with the file, and never keeps Blender from ending."""

import os
import subprocess
import sys

import bpy

from lipwright.scene.session import SESSION


def test_loading_a_file_forgets_all_that_was_known_of_the_last(scene):
    SESSION.cache("anything")["known"], SESSION.is_keying = True, True
    bpy.ops.wm.read_homefile(use_empty=True)
    assert (SESSION.cache("anything"), SESSION.is_keying) == ({}, False)


def test_a_script_that_uses_the_api_ends(package_path):
    script = "import bpy, lipwright; lipwright.register(); from lipwright import api"
    environment = os.environ | {"PYTHONPATH": str(package_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=120)
