"""The files that 0.1.0 saved still open. Its scene is tested with the others that need Blender."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from lipwright.cli import main
from lipwright.inference.tracking.track_files import read_track
from lipwright.motion.arkit import columns
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.options.settings import Settings

RELEASED = Path(__file__).parent / "0.1.0"
LIPS = json.loads((RELEASED / "lips.json").read_text())


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("style", {"style": str(RELEASED / "brisk.lipstyle")}),
        ("actor", {"engine": "precise", "model": str(RELEASED / "actor.safetensors")}),
    ],
)
def test_a_style_and_an_actor_move_the_lips_as_they_did(perform, line, kind, options):
    def gaps_mm(**options):
        made = perform(line, **options)
        return REFERENCE.gap_mm(mix(made, made.times, Settings()).weights)

    now, then = gaps_mm(**options), np.array(LIPS[kind])
    plain = gaps_mm(engine=options.get("engine", "expressive"))
    assert np.corrcoef(now, then)[0, 1] > 0.93
    assert now.mean() == pytest.approx(then.mean(), rel=0.15)
    assert np.abs(now - then).mean() < np.abs(plain - then).mean()


def test_a_track_opens_whole():
    track = read_track(RELEASED / "grid.track.npz")
    assert track.seconds == pytest.approx(np.arange(75) / 25, abs=0.03)
    assert np.ptp(track.weights[:, columns("jawOpen")]) > 0.05


def test_a_batch_knows_its_own_old_output_and_makes_it_again(tmp_path, line):
    folder = shutil.copytree(RELEASED, tmp_path / "tests" / "released" / "0.1.0")
    (tmp_path / "demo").mkdir()
    for each in (line, line.with_suffix(".txt")):
        shutil.copy(each, tmp_path / "demo")
    record = folder / "out" / ".lipwright" / "line.json.done"
    before = record.read_bytes()
    assert not main(["batch", str(folder / "jobs.csv")])
    assert record.read_bytes() != before
    assert json.loads((folder / "out" / "line.json").read_text())
