"""The built zip, installed into a Blender of its own as a user would install it."""

import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

MANIFEST = "blender_manifest.toml"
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
from bl_ext.user_default.lipwright.runtime.worker import WORKER
"""


def blender(home, script):
    """Run a script in a new Blender, with its settings in `home` and no Python but its own."""
    home.mkdir(exist_ok=True)
    variables = {**os.environ, "BLENDER_USER_RESOURCES": str(home), "LIPWRIGHT_PYTHON": ""}
    command = [sys.executable, "-X", "utf8", "-c", PRELUDE + script]
    done = subprocess.run(command, env=variables, cwd=home, capture_output=True, timeout=840)
    assert done.returncode == 0, done.stderr.decode(errors="replace")


@pytest.fixture(scope="module")
def installed(extension_zip, tmp_path_factory):
    """A Blender's settings, in a folder with spaces and CJK characters, with the zip installed."""
    home = tmp_path_factory.mktemp("b") / "設定 4.5"
    blender(home, INSTALL.format(str(extension_zip)))
    return home


def test_the_zip_is_small_asks_for_no_network_and_holds_nothing_of_the_checkouts(extension_zip):
    archive = zipfile.ZipFile(extension_zip)
    names, manifest = archive.namelist(), tomllib.loads(archive.read(MANIFEST).decode())
    assert extension_zip.stat().st_size <= 160e6
    assert "network" not in manifest["permissions"]
    assert {"cp311", "cp313"} == {
        x.split("-")[2] for x in manifest["wheels"] if "/onnxruntime-" in x
    }
    assert not [name for name in names if name.startswith((".", "tests/")) or name.endswith(".pyc")]


def test_the_installed_zip_generates_and_its_file_plays_with_no_add_on(
    installed, head_file, line, tmp_path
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
assert not {{"torch", "onnxruntime"}} & set(sys.modules)
assert WORKER.locate().python().packages.is_relative_to({str(installed)!r})
"""
    blender(installed, ENABLE + script)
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


def test_the_users_own_packages_are_not_used_and_old_downloads_can_be_deleted(
    installed, line, tmp_path
):
    (broken := tmp_path / "numpy").mkdir()
    (broken / "__init__.py").write_text("raise ImportError('the wrong numpy')")
    own = installed / "extensions" / ".user" / "user_default" / "lipwright"
    for name in ("packages/torch/lib/old.dll", "models/old.safetensors", "kept/mine.txt"):
        (own / name).parent.mkdir(parents=True)
        (own / name).touch()
    script = f"""
import os
os.environ["PYTHONPATH"] = {str(tmp_path)!r}
bpy.ops.wm.read_homefile(use_empty=True)
assert not bpy.app.online_access
bpy.ops.lipwright.self_test()
bpy.ops.lipwright.delete_leftovers()
bpy.ops.lipwright.add_demo_head()
bpy.ops.lipwright.generate(filepath={str(line)!r}, start_frame=300)
assert_speaks(bpy.data.objects["Demo Head"], 300)
"""
    blender(installed, ENABLE + script)
    assert [each.name for each in own.iterdir()] == ["kept"]


def test_no_installed_path_nears_the_limit_of_windows(installed):
    """It comes last, so that the bytecode which the worker has written counts too."""
    usual = r"C:\Users\Firstname Lastname\AppData\Roaming\Blender Foundation\Blender\4.5"
    paths = (str(each.relative_to(installed)) for each in installed.rglob("*"))
    longest = max((each for each in paths if "manylinux" not in each), key=len)
    assert len(rf"{usual}\{longest}") <= 200, longest
