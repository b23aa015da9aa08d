"""An animator's first minutes, in a real Blender window. `first_minutes.py` is the animator.

LIPWRIGHT_BLENDER names the Blender to run. With LIPWRIGHT_PYTHON set, the download is left out.
LIPWRIGHT_SCREENSHOTS names a folder for the manual's pictures.
"""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.mark.skipif("LIPWRIGHT_BLENDER" not in os.environ, reason="needs LIPWRIGHT_BLENDER")
def test_install_set_up_generate_cancel_drag_and_undo(extension_zip, tmp_path):
    (home := tmp_path / "設定").mkdir()
    pictures = Path(os.environ.get("LIPWRIGHT_SCREENSHOTS", tmp_path)).absolute()
    command = [os.environ["LIPWRIGHT_BLENDER"], "-noaudio", "--enable-event-simulate"]
    command += ["--window-geometry", "0", "0", "1280", "860", "--python"]
    command += [Path(__file__).with_name("first_minutes.py"), "--", extension_zip, pictures]
    done = subprocess.run(
        command,
        env={**os.environ, "BLENDER_USER_RESOURCES": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=3000,
    )
    print(done.stdout)
    assert "Traceback" not in done.stdout
    assert "All steps passed" in done.stdout
    assert done.returncode == 0
