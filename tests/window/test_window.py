"""An animator at a real Blender window, played by the scripts beside this one.

LIPWRIGHT_BLENDER names the Blender to run. With LIPWRIGHT_PYTHON set, the download is left out.
LIPWRIGHT_SCREENSHOTS names a folder for the manual's pictures.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT

import av
import pytest

pytestmark = pytest.mark.skipif(
    "LIPWRIGHT_BLENDER" not in os.environ, reason="needs LIPWRIGHT_BLENDER"
)
WORKER = {"LIPWRIGHT_PYTHON": os.environ.get("LIPWRIGHT_PYTHON", sys.executable)}


def test_install_set_up_generate_cancel_drag_and_undo(extension_zip, tmp_path):
    animate("first_minutes.py", tmp_path, extension_zip)


def test_a_two_character_scene_from_the_sound_file_to_the_movie(extension_zip, line, tmp_path):
    shutil.copy(line, tmp_path / "dialogue.flac")
    animate("two_characters.py", tmp_path, tmp_path, extension_zip, **WORKER)
    with av.open(tmp_path / "scene.mp4") as movie:
        assert movie.streams.video[0].frames == 136
        assert max(abs(each.to_ndarray()).max() for each in movie.decode(audio=0)) > 0.1


def test_a_keyed_slider_follows_the_graph_editor(extension_zip, tmp_path):
    animate("keyed_sliders.py", tmp_path, extension_zip, **WORKER)


def animate(script, tmp_path, *arguments, **variables):
    (home := tmp_path / "設定").mkdir()
    command = [os.environ["LIPWRIGHT_BLENDER"], "-noaudio", "--enable-event-simulate"]
    command += ["--window-geometry", "0", "0", "1280", "1000", "--python"]
    command += [Path(__file__).with_name(script), "--", *arguments]
    variables, printed = {**os.environ, **variables, "BLENDER_USER_RESOURCES": str(home)}, ""
    with subprocess.Popen(command, env=variables, stdout=PIPE, stderr=STDOUT, text=True) as blender:
        for line in blender.stdout:
            print(line, end="")
            printed += line
            if line.startswith("Picture:") and "LIPWRIGHT_SCREENSHOTS" in os.environ:
                photograph(*line.split()[1:])
    assert "Traceback" not in printed
    assert "All steps passed" in printed
    assert blender.returncode == 0


def photograph(name, size, x, y):
    grab = ["-f", "x11grab", "-draw_mouse", "0", "-video_size", size]
    grab += ["-i", f"{os.environ['DISPLAY']}+{x},{y}", "-frames:v", "1", "-quality", "90"]
    path = Path(os.environ["LIPWRIGHT_SCREENSHOTS"], f"{name}.webp")
    subprocess.run(["ffmpeg", "-v", "error", "-y", *grab, path], check=True)
