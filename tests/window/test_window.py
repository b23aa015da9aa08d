"""An animator at a real Blender window, played by the scripts beside this one.

LIPWRIGHT_BLENDER names the Blender to run, and LIPWRIGHT_SCREENSHOTS a folder for its pictures.
"""

import json
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path
from subprocess import PIPE, STDOUT

import av
import numpy as np
import pytest
import soundfile
import virtual_microphone

pytestmark = pytest.mark.skipif(
    "LIPWRIGHT_BLENDER" not in os.environ, reason="needs LIPWRIGHT_BLENDER"
)


def test_the_first_minutes_from_the_zip_to_a_glb(extension_zip, line, shared, tmp_path):
    from lipwright.inference.audio import read_audio

    laugh = shared / "corpus" / "acting" / "wesnoth" / "dwarf_laugh.opus"
    soundfile.write(tmp_path / "line.wav", np.r_[read_audio(line), read_audio(laugh)], 16_000)
    animate("first_minutes.py", tmp_path, tmp_path, extension_zip)
    glb = (tmp_path / "suzanne.glb").read_bytes()
    (clip,) = json.loads(glb[20 : 20 + int.from_bytes(glb[12:16], "little")])["animations"]
    assert "weights" in [channel["target"]["path"] for channel in clip["channels"]]


def test_the_demo_head_generates_cancels_follows_a_drag_and_undoes(extension_zip, tmp_path):
    animate("demo_head.py", tmp_path, extension_zip)


def test_the_face_follows_a_microphone(extension_zip, line, tmp_path):
    with virtual_microphone.server() as pulse:
        pulse.plug("Booth")
        speak = partial(pulse.play, line, "Booth")
        animate("recording.py", tmp_path, tmp_path, extension_zip, speak=speak, **pulse.variables)


def test_a_two_character_scene_from_the_sound_file_to_the_movie(extension_zip, line, tmp_path):
    shutil.copy(line, tmp_path / "dialogue.flac")
    animate("two_characters.py", tmp_path, tmp_path, extension_zip)
    with av.open(tmp_path / "scene.mp4") as movie:
        assert movie.streams.video[0].frames == 136
        assert max(abs(each.to_ndarray()).max() for each in movie.decode(audio=0)) > 0.1


def test_a_keyed_slider_follows_the_graph_editor(extension_zip, tmp_path):
    animate("keyed_sliders.py", tmp_path, extension_zip)


def animate(script, tmp_path, *arguments, speak=None, **variables):
    (home := tmp_path / "設定").mkdir()
    command = [os.environ["LIPWRIGHT_BLENDER"], "-noaudio", "--enable-event-simulate"]
    command += ["--window-geometry", "0", "0", "1280", "1000", "--python"]
    command += [Path(__file__).with_name(script), "--", *arguments]
    variables, printed = {**os.environ, **variables, "BLENDER_USER_RESOURCES": str(home)}, ""
    variables.pop("LIPWRIGHT_PYTHON", None)  # The zip must be enough.
    with subprocess.Popen(command, env=variables, stdout=PIPE, stderr=STDOUT, text=True) as blender:
        for line in blender.stdout:
            print(line, end="")
            printed += line
            if line.startswith("Speak:"):
                speak()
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
