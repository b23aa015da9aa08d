"""The built zip, installed into a Blender of its own as a user would install it."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import bpy
import pytest

PRELUDE = f"""
import sys, bpy
sys.path.append({str(Path(__file__).parent)!r})
from stage import *
"""
INSTALL = """
bpy.ops.extensions.package_install_files(filepath={!r}, repo="user_default", enable_on_install=True)
bpy.ops.wm.save_userpref()
"""
ENABLE = """
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.lipwright")
"""


def blender(home, script, **variables):
    """Run a script in a new Blender whose settings are in `home`."""
    home.mkdir(exist_ok=True)
    variables = {**os.environ, "BLENDER_USER_RESOURCES": str(home), **variables}
    command = [sys.executable, "-c", PRELUDE + script]
    done = subprocess.run(command, env=variables, cwd=home, capture_output=True, timeout=840)
    assert done.returncode == 0, done.stderr.decode(errors="replace")


def test_the_zip_holds_the_weights_and_nothing_of_the_checkouts_own(extension_zip):
    names = zipfile.ZipFile(extension_zip).namelist()
    assert any(name.endswith(".safetensors") for name in names)
    assert not [name for name in names if name.startswith((".", "tests/")) or name.endswith(".pyc")]


@pytest.mark.usefixtures("performance")  # The encoder is fetched, for Blender starts offline.
def test_the_installed_zip_generates_and_its_file_plays_with_no_add_on(
    extension_zip, head_file, line, tmp_path
):
    script = f"""
for rate, base in ((24, 1), (30, 1.001), (60, 1)):
    bpy.ops.wm.open_mainfile(filepath={str(head_file)!r})
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base = rate, base
    strip = scene.sequence_editor_create().strips.new_sound("line", {str(line)!r}, 1, 1)
    strip.frame_start = 40
    trim(strip, 44, 40 + 5 * rate)
    assert bpy.ops.lipwright.generate() == {{"FINISHED"}}
    bpy.ops.wm.save_as_mainfile(filepath={str(tmp_path)!r} + f"/{{rate}}.blend")
assert "torch" not in sys.modules
"""
    python = os.environ.get("LIPWRIGHT_PYTHON", sys.executable)
    script = INSTALL.format(str(extension_zip)) + script
    blender(tmp_path / "with", script, LIPWRIGHT_PYTHON=python)
    script = f"""
assert not hasattr(bpy.context.scene, "lipwright")
for rate in (24, 30, 60):
    bpy.ops.wm.open_mainfile(filepath={str(tmp_path)!r} + f"/{{rate}}.blend")
    assert_speaks(bpy.data.objects["Demo Head"], 40)
    assert_rests(bpy.data.objects["Demo Head"], [1, 38, 48 + 5 * rate])
bpy.ops.object.camera_add(location=(0, -0.5, 0.2), rotation=(1.57, 0, 0))
scene, pictures = bpy.context.scene, []
scene.camera, scene.render.engine, scene.cycles.samples = bpy.context.object, "CYCLES", 1
scene.render.resolution_x = scene.render.resolution_y = 48
scene.render.film_transparent, scene.cycles.use_denoising = True, False
bpy.ops.object.light_add(type="SUN", rotation=(1.57, 0, 0))
for frame in (1, 72):
    scene.frame_set(frame)
    scene.render.filepath = f"//{{frame}}.png"
    bpy.ops.render.render(write_still=True)
    pictures.append(bpy.data.images.load(scene.render.filepath).pixels[:])
assert pictures[0] != pictures[1]
"""
    blender(tmp_path / "without", script)


@pytest.mark.skipif(bpy.app.version >= (5, 0), reason="downloads torch, so once is enough")
def test_set_up_from_nothing_is_cancelled_resumed_and_carried_to_a_new_blender(
    extension_zip, line, tmp_path
):
    script = """
import pytest
from bl_ext.user_default.lipwright.runtime.setup import setting_up
with pytest.raises(RuntimeError, match="Allow Online Access"):
    bpy.ops.lipwright.set_up()
bpy.context.preferences.system.use_online_access = True
task = setting_up()
while not next(task).text.startswith("Downloading"):
    __import__("time").sleep(0.05)
task.close()
with pytest.raises(RuntimeError, match="not set up yet. Click Set Up"):
    bpy.ops.lipwright.add_demo_head()
bpy.ops.lipwright.set_up()
"""
    script = INSTALL.format(str(extension_zip)) + script
    blender(tmp_path / "設定 4.5", script, LIPWRIGHT_PYTHON="")
    (broken := tmp_path / "site" / "numpy").mkdir(parents=True)
    script = f"""
import os, pathlib
pathlib.Path({str(broken)!r}, "__init__.py").write_text("raise ImportError('the wrong numpy')")
os.environ["PYTHONPATH"] = {str(broken.parent)!r}
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.preferences.system.use_online_access = False
bpy.ops.lipwright.add_demo_head()
bpy.ops.lipwright.generate(filepath={str(line)!r}, start_frame=300)
assert_speaks(bpy.data.objects["Demo Head"], 300)
"""
    upgraded = (tmp_path / "設定 4.5").rename(tmp_path / "設定 4.6")
    (damaged,) = upgraded.glob("**/models/wav2vec2-*.safetensors")
    damaged.write_bytes(b"cut off")
    blender(upgraded, ENABLE + script, LIPWRIGHT_PYTHON="")
