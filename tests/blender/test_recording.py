"""Record, with a sound that is played into a virtual microphone."""

import shutil
import time
import wave
from contextlib import closing
from pathlib import Path

import bpy
import pytest
import virtual_microphone
from stage import gaps_mm

from lipwright import api
from lipwright.demo.head import lip_gap_mm
from lipwright.errors import LipwrightError
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER
from lipwright.workflows.recording import recording

pytestmark = pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")


@pytest.fixture(scope="module")
def pulse():
    with virtual_microphone.server() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PULSE_SERVER", server.variables["PULSE_SERVER"])
        server.plug("Booth")
        WORKER.stop()
        yield server
    WORKER.stop()


def speak(task, pulse, line, head, seconds):
    """Play the line once the recording has begun. Returns the lips' gaps while it is recorded."""
    while not next(task).text.startswith("Recording"):
        time.sleep(0.01)
    gaps, playing = [], pulse.play(line, "Booth")
    while next(task).text != f"Recording 0:{seconds:02}" and playing.poll() is None:
        gaps.append(lip_gap_mm(head))
        time.sleep(0.02)
    playing.kill()
    playing.wait()
    return gaps


def test_the_face_follows_the_voice_and_stop_leaves_a_strip_and_a_take(
    scene, head, pulse, line, tmp_path
):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    scene.frame_current, stopped = 30, []
    task = recording(scene, head, "booth", lambda: bool(stopped))
    gaps = speak(task, pulse, line, head, 3)
    assert gaps[0] < 1 < 6 < max(gaps)
    stopped.append(True)
    finish(task)
    (sound,) = bpy.data.sounds
    assert Path(bpy.path.abspath(sound.filepath)).parent == tmp_path / "recordings"
    assert gaps_mm(head, range(1, 25, 4)).max() < 1
    assert gaps_mm(head, range(30, 100, 2)).max() > 6
    assert not api.staleness(scene, head)


def test_a_crash_keeps_the_sound_and_the_line(scene, head, pulse, line, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    task = recording(scene, head, "", lambda: False)
    speak(task, pulse, line, head, 2)
    WORKER.process._child.kill()
    assert "ended early" in finish(task)[0]
    with wave.open(str(next((tmp_path / "recordings").iterdir()))) as kept:
        assert len(kept.readframes(10**7)) // 2 == kept.getnframes() >= 2 * kept.getframerate()
    assert gaps_mm(head, range(1, 48, 2)).max() > 6


def test_a_recording_that_cannot_start_leaves_nothing(scene, head, pulse, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    task = recording(scene, head, "Lavalier", lambda: False)
    with closing(task), pytest.raises(LipwrightError, match='No microphone is called "Lavalier"'):
        finish(task)
    assert not bpy.data.sounds
    assert not list(tmp_path.rglob("*.wav"))
