"""The `expressive` engine: takes, presets and references, through the real worker."""

import itertools
import subprocess

import numpy as np
import pytest

from lipwright.cli import main
from lipwright.errors import LipwrightError
from lipwright.motion import styles
from lipwright.motion.clips import MixedClip
from lipwright.motion.face import mix
from lipwright.motion.formats import live_link_csv
from lipwright.motion.lips import REFERENCE
from lipwright.options.settings import Settings


@pytest.fixture
def take(perform, line):
    return lambda **options: perform(line, engine="expressive", **options)


def gap(performance, **sliders):
    return REFERENCE.gap_mm(mix(performance, performance.times, Settings(**sliders)).weights)


def manner(performance):
    """How far each part of the face moves."""
    measures = styles.measure(performance.neutral + performance.style, performance.head)
    return np.sqrt(np.square(measures).mean(axis=0))


def test_a_seed_gives_the_same_take_again_and_another_gives_another(take):
    assert take(seed=7).to_bytes() == take(seed=7, style="Natural").to_bytes()
    assert np.degrees(np.abs(take(seed=7).head - take(seed=8).head).max()) > 2


def test_every_take_keeps_the_lips_of_precise(take, perform, line):
    precise = perform(line, engine="precise")
    for seed in (7, 8):
        assert np.abs(gap(take(seed=seed)) - gap(precise)).mean() < 0.4
        assert np.array_equal(take(seed=seed).closure, precise.closure)


def test_the_head_and_brows_move_smoothly_and_start_and_end_at_rest(take):
    degrees = np.degrees(take().head)
    assert 2 < np.ptp(degrees, axis=0).max() < 25
    assert np.abs(np.diff(degrees, 2, axis=0)).max() < 0.5
    assert not degrees[[0, -1]].any()
    assert manner(take())[styles.MEASURES.index("brows_up")] > 0.03


def test_every_preset_differs_clearly_from_every_other_and_still_shuts_the_lips(take):
    takes = [take(style=name) for name in styles.PRESETS]
    floor = np.array([0, 0, 0, 0.03, 0.03, 0.005, 0.005, 0.005])
    for one, other in itertools.combinations(takes, 2):
        assert np.abs(np.log((manner(one) + floor) / (manner(other) + floor))).max() > np.log(1.3)
    for each, strength in itertools.product(takes, (0, 1, 2)):
        assert gap(each, style_strength=strength)[each.closure == 1].max() < 1


def test_a_blend_lies_between_its_parts(take):
    blends = ("Mumbled", "Mumbled=3+Theatrical", "Mumbled+Theatrical", "Theatrical")
    assert np.all(np.diff([gap(take(style=each)).std() for each in blends]) > 0.3)


def test_at_strength_zero_every_style_has_the_same_mouth(take):
    plain, theatrical = (gap(take(style=each), style_strength=0) for each in ("", "Theatrical"))
    assert plain == pytest.approx(theatrical, abs=0.05)


def test_a_capture_hands_on_its_size_of_mouth_and_head(take, tmp_path):
    found = []
    for name in ("Mumbled", "Theatrical"):
        path = tmp_path / f"{name} take.csv"
        path.write_bytes(live_link_csv.encode(MixedClip(take(style=name), 60, Settings())))
        found.append(manner(take(style=str(path))))
    assert np.all((found[1] / found[0])[[0, -3, -2]] > 1.6)


def test_a_video_is_saved_as_a_style_and_not_overwritten(take, line, shared, tmp_path, capsys):
    filmed, video = shared / "corpus/video/hdtf/hdtf10_1.mp4", str(tmp_path / "webcam.mp4")
    subprocess.run(["ffmpeg", "-v", "error", "-i", filmed, "-r", "15", video], check=True)
    assert main(["style", str(line)]) == 1
    assert main(["style", video, "--name", "Filmed"]) == 0
    assert take(style="filmed").to_bytes() != take().to_bytes()
    assert main(["style", "Crisp", "--name", "filmed"]) == 1
    assert main(["style"]) == 0
    printed = capsys.readouterr()
    assert "has no picture" in printed.err
    assert "--replace" in printed.err
    assert "Filmed " in printed.out


def test_an_unknown_style_is_refused_with_the_choices(take):
    with pytest.raises(LipwrightError, match=r"Crispy.*Choose from: Natural, Mumbled"):
        take(style="Crispy")


def test_a_style_that_the_engine_cannot_use_is_reported(perform, line):
    assert "expressive" in perform(line, engine="precise", style="Crisp").notices[0]
