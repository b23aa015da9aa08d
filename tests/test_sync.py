"""The sync model and its verdicts, `track` on footage that is out of sync, and `inspect`."""

import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipwright.cli import main
from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.inference.engines.attention import REACH as ATTENTION_REACH
from lipwright.inference.engines.attention import perform_watched
from lipwright.inference.sync import Checker
from lipwright.motion.face import mix
from lipwright.motion.performance import RATE
from lipwright.motion.sync import DELAYS, Evidence, judge, lip_measures, weak_stretches
from lipwright.options.settings import Settings
from lipwright.training.sync.cartooning import as_if_keyed


@pytest.fixture(scope="module")
def engine():
    return Engine()


@pytest.fixture(scope="module")
def verdict(engine, line):
    """Of lip measures, against the demo's line."""
    checker = Checker(engine)
    speech = checker.hear(read_audio(line))
    return lambda measures: judge(checker.compare(speech, measures))


def lips(performance, late_seconds=0.0):
    return lip_measures(mix(performance, performance.times - late_seconds, Settings()).weights)


def fitting_at(delays):
    """Evidence in which each sample fits the lips at one delay, or at none if that is NaN."""
    fit = np.nan_to_num(0.8 * np.exp(-(((DELAYS - np.c_[delays]) / 0.05) ** 2)))
    return Evidence(np.arange(len(fit)) / RATE, fit, np.full(len(fit), 5.0))


@given(st.floats(-0.4, 0.4), st.floats(0.3, 3))
def test_a_shift_is_found_whatever_the_size_of_the_movement(verdict, performance, late, size):
    assert verdict(lips(performance, late) * size).late_seconds == pytest.approx(late, abs=0.03)


def test_another_lines_mouth_scores_lower_and_gets_no_delay(verdict, performance):
    right, wrong = verdict(lips(performance)), verdict(np.roll(lips(performance), 90, axis=0))
    assert wrong.score < right.score / 2
    assert (wrong.late_seconds, wrong.correction_seconds) == (None, 0)


def test_a_mouth_that_is_keyed_in_any_manner_stays_in_sync(verdict, performance):
    random = np.random.default_rng(0)
    found = [verdict(as_if_keyed(lips(performance), None, random)).late_seconds for _ in range(40)]
    assert np.nanmean(np.array(found, float)) == pytest.approx(0, abs=0.012)


@given(st.floats(-0.5, 0.5))
def test_a_delay_is_read_between_the_samples_and_survives_the_worker(late):
    evidence = Evidence.from_bytes(fitting_at([late] * 100).to_bytes())
    assert judge(evidence).late_seconds == pytest.approx(late, abs=0.002)


@pytest.mark.parametrize(
    ("delays", "doubt"),
    [
        ([], "too little speech"),
        ([0] * 10, "too little speech"),
        ([0.56] * 200, "within half a second"),
        ([-0.2] * 200 + [0.2] * 200, "two different times"),
    ],
)
def test_no_delay_is_made_up(delays, doubt):
    assert doubt in judge(fitting_at(delays)).doubt


def test_a_weak_stretch_has_its_own_delay_if_it_has_one():
    evidence = fitting_at([0] * 200 + [0.2] * 100 + [0] * 200 + [np.nan] * 100 + [0] * 200)
    late, dead = weak_stretches(evidence, judge(evidence).late_seconds)
    assert late == pytest.approx((4, 6, 0.2), abs=0.25)
    assert late.late_seconds == pytest.approx(0.2, abs=0.005)
    assert (dead[:2], dead.late_seconds) == (pytest.approx((10, 12), abs=0.25), None)


def test_track_moves_footage_onto_its_late_sound_and_leaves_a_silent_one(shared, tmp_path, capfd):
    source = shared / "corpus/video/grid_others/grid09_1.mp4"
    for name, sound in {"late": ["-af", "adelay=240:all=1"], "mute": ["-an"]}.items():
        command = ["ffmpeg", "-v", "error", "-i", source, "-c:v", "copy", *sound]
        subprocess.run([*command, tmp_path / f"{name}.mp4"], check=True)
    videos = [str(tmp_path / name) for name in ("late.mp4", "mute.mp4")]
    tracker = shared / "tracker/face_landmarker.task"
    assert not main(["track", *videos, f"--out={tmp_path}", f"--tracker={tracker}"])
    late, mute = (np.load(tmp_path / f"{name}.track.npz")["seconds"] for name in ("late", "mute"))
    assert late - mute == pytest.approx(0.24, abs=0.04)
    assert "ms late" in capfd.readouterr().err


def test_watching_the_attention_changes_nothing_and_spans_the_windows(engine, line):
    samples, settings = read_audio(line), Settings(engine="precise")
    performance, attention = perform_watched(engine, samples, settings)
    assert np.array_equal(performance.neutral, engine.perform(samples, settings).neutral)
    assert attention.shape == (len(performance.neutral), 2, 8, 2 * ATTENTION_REACH + 1)
    nearest = attention[:, :, 0].astype(float)
    assert nearest.sum(axis=2) == pytest.approx(1, abs=0.03)
    assert nearest.mean(axis=(0, 1)).argmax() == ATTENTION_REACH
    assert not attention[0, ..., :ATTENTION_REACH].any()


def test_the_attention_is_that_on_the_sound_and_not_on_a_filmed_style(
    engine, line, shared, monkeypatch
):
    monkeypatch.setenv("LIPWRIGHT_TRACKER", str(shared / "tracker/face_landmarker.task"))
    samples, video = read_audio(line), str(shared / "corpus/video/grid_s1/bbaf2n.mp4")
    filmed, plain = (perform_watched(engine, samples, Settings(style=x))[1] for x in (video, ""))
    assert np.array_equal(filmed, plain)


def test_inspect_draws_the_words_and_every_head_of_a_stretch(line, tmp_path):
    from matplotlib import rc_context

    out = tmp_path / "picture.svg"
    with rc_context({"svg.fonttype": "none"}):
        assert not main(["inspect", str(line), f"--out={out}", "--start=1.9", "--end=3.4"])
    picture = out.read_text("utf-8")
    assert [picture.count(f">{text}<") for text in ("movie", "happy", "head 8")] == [1, 0, 2]


@pytest.mark.parametrize(
    ("option", "problem"),
    [
        ("--start=9", "lasts 5.65 s"),
        ("--end=nan", "cannot be drawn"),
        ("--out=a.wav", "not a .png"),
    ],
)
def test_inspect_refuses_what_it_cannot_draw(line, capsys, option, problem):
    assert main(["inspect", str(line), option]) == 1
    assert problem in capsys.readouterr().err
