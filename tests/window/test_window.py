"""An animator's first minutes, in a real Blender window. `first_minutes.py` is the animator.

LIPWRIGHT_BLENDER names the Blender to run. With LIPWRIGHT_PYTHON set, the download is left out.
LIPWRIGHT_SCREENSHOTS names a folder for the manual's pictures.
"""

import os
import subprocess
from pathlib import Path
from subprocess import PIPE, STDOUT

import pytest


@pytest.mark.skipif("LIPWRIGHT_BLENDER" not in os.environ, reason="needs LIPWRIGHT_BLENDER")
def test_install_set_up_generate_cancel_drag_and_undo(extension_zip, tmp_path):
    (home := tmp_path / "設定").mkdir()
    command = [os.environ["LIPWRIGHT_BLENDER"], "-noaudio", "--enable-event-simulate"]
    command += ["--window-geometry", "0", "0", "1280", "860", "--python"]
    command += [Path(__file__).with_name("first_minutes.py"), "--", extension_zip]
    variables, printed = {**os.environ, "BLENDER_USER_RESOURCES": str(home)}, ""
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
