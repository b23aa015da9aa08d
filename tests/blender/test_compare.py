"""`lipwright compare`."""

import subprocess

import bpy
import numpy as np
import pytest
from stage import line_samples, write_wav

from lipwright.cli import main


def decoded(movie, *form):
    command = ["ffmpeg", "-v", "error", "-i", movie, *form, "-"]
    return subprocess.run(command, check=True, capture_output=True).stdout


@pytest.mark.usefixtures("opengl")
def test_the_answer_names_the_side_of_each_take_and_the_movie_has_sound(head, line, tmp_path):
    samples, rate = line_samples(line)
    pop = write_wav(tmp_path / "pop.wav", samples[int(2.0 * rate) : int(2.5 * rate)], rate)
    still, scene, movie = (tmp_path / name for name in ("still.json", "head.blend", "out.mp4"))
    still.write_text('{"exportFps": 3, "facsNames": ["jawOpen"], "weightMat": [[0], [0]]}')
    bpy.ops.wm.save_as_mainfile(filepath=str(scene), copy=True)
    options = [f"--scene={scene}", f"--out={movie}", "--size=96", "--blinks=off"]
    assert not main(["compare", str(pop), "jaw=2 style-strength=2", str(still), *options])
    frames = np.frombuffer(decoded(movie, "-f", "rawvideo", "-pix_fmt", "gray"), np.uint8)
    mouths = frames.reshape(-1, 96, 2, 96)[:, 58:72, :, 40:56].mean(axis=(1, 3))
    darker = ("left", "right")[mouths.min(axis=0).argmin()]
    assert (len(mouths), np.ptp(mouths.min(axis=0)) > 5) == (12, True)
    assert f"{darker}: jaw=2 style-strength=2\n" in (tmp_path / "out.answer.txt").read_text()
    assert np.frombuffer(decoded(movie, "-f", "f32le"), np.float32).std() > 0.01


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["", "seed=0"], "are the same"),
        (["", "sede=2"], "sede=2"),
        (["", "seed=two"], "invalid int"),
        (["", "gone.json"], "no curve file"),
        (["", "seed=2", "--answer=out.mp4"], "would replace"),
        (["", "seed=2", "--scene=gone.blend"], "no file at"),
    ],
)
def test_a_comparison_that_cannot_be_made_leaves_no_file(
    line, tmp_path, monkeypatch, capsys, arguments, problem
):
    monkeypatch.chdir(tmp_path)
    assert main(["compare", str(line), *arguments, "--out=out.mp4"]) == 1
    assert problem in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
