import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipwright.errors import LipwrightError
from lipwright.motion import performance as stored
from lipwright.motion.arkit import SHAPES, columns
from lipwright.motion.cues import CUE_SETS, MINIMUM_HOLD_SECONDS, cues
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE, Performance
from lipwright.motion.phones import PHONES, Span
from lipwright.motion.sampling import frame_times, sample
from lipwright.motion.visemes import VISEMES
from lipwright.options.settings import Settings

seeds = st.integers(0, 2**32 - 1)
rates = st.sampled_from([12, 23.976, 24, 25, 29.97, 30, 60, 120])
strengths = st.floats(0, 2)
SPEECH = columns(
    "jawOpen",
    "mouthFunnel",
    "mouthPucker",
    "mouthLowerDown",
    "mouthUpperUp",
    "mouthRollLower",
    "mouthShrugLower",
    "mouthPress",
)


def babble(seed, phones=None):
    """Three seconds of random mouths and phones, with no closure."""
    random = np.random.default_rng(seed)
    samples = 3 * RATE + 1
    weights = np.zeros((samples, len(SHAPES)), np.float32)
    weights[:, SPEECH] = random.uniform(0, 0.7, (samples, len(SPEECH)))
    edges = np.r_[0, np.sort(random.choice(np.arange(1, 75), 30, replace=False)) / 25, 3].tolist()
    spans = phones or map(Span, edges, edges[1:], random.choice(PHONES, 31).tolist())
    turns = random.uniform(-1, 1, (samples, 5)).astype(np.float32)
    return Performance(
        3.0,
        weights * 0.65,
        weights * 0.35,
        np.zeros(samples, np.float32),
        turns[:, :3],
        turns[:, 3:],
        tuple(spans),
    )


def saying(*phones, seconds=0.2):
    return babble(
        0, [Span(n * seconds, (n + 1) * seconds, phone) for n, phone in enumerate(phones)]
    )


@given(seeds, rates, strengths, st.integers(5, 145), st.floats(-0.5, 0.5))
def test_a_closure_shorter_than_a_frame_shuts_the_lips_on_the_nearest(
    seed, fps, strength, moment, shift
):
    performance = babble(seed)
    performance.closure[moment] = 1
    times = frame_times(3, fps) + shift / fps
    face = mix(performance, times, Settings(style_strength=strength))
    nearest = np.abs(times - moment / RATE) <= 0.5 / fps + 1e-9
    assert REFERENCE.gap_mm(face.weights)[nearest].min() <= REFERENCE.rest_gap_mm
    assert face.visemes[nearest, VISEMES.index("PP")].max() == pytest.approx(1)


@given(seeds, rates, strengths)
def test_lip_never_passes_through_lip_and_weights_stay_in_range(seed, fps, strength):
    closure = np.random.default_rng(seed).uniform(-1, 2, 3 * RATE + 1).clip(0, 1).astype(np.float32)
    face = mix(
        replace(babble(seed), closure=closure),
        frame_times(3, fps),
        Settings(style_strength=strength),
    )
    assert REFERENCE.gap_mm(face.weights).min() > -0.01
    assert 0 <= face.weights.min() <= face.weights.max() <= 1
    assert np.all(
        face.weights[:, columns("mouthClose")] <= face.weights[:, columns("jawOpen")] + 1e-6
    )
    assert face.visemes.min() >= 0
    assert face.visemes.sum(axis=1) == pytest.approx(1, abs=1e-5)


@given(st.floats(0.01, 100), rates)
def test_frames_cover_the_sound_and_resampling_shifts_nothing(seconds, fps):
    times = frame_times(seconds, fps)
    assert times[-2] < seconds <= times[-1] + 1e-6
    clock = (np.arange(102 * RATE) / RATE).astype(np.float32)
    assert sample(clock, times) == pytest.approx(times, abs=1e-4)


@given(seeds, st.text())
def test_a_stored_performance_comes_back_whole(seed, text):
    before = replace(babble(seed), words=(Span(0, 1, text),), notices=(text,), confidence=0.25)
    after = Performance.from_bytes(before.to_bytes())
    for name, value in vars(before).items():
        expected = pytest.approx(value, abs=2e-4) if isinstance(value, np.ndarray) else value
        assert getattr(after, name) == expected


def test_a_damaged_or_newer_performance_is_refused_with_the_remedy(monkeypatch):
    whole = babble(0).to_bytes()
    for damaged in (b"", whole[:100], whole[:500] + bytes(200) + whole[700:]):
        with pytest.raises(LipwrightError, match="Generate it again"):
            Performance.from_bytes(damaged)
    monkeypatch.setattr(stored, "FORMAT_VERSION", 0)
    with pytest.raises(LipwrightError, match="Update"):
        Performance.from_bytes(whole)


def test_the_lips_start_to_round_before_an_oo_and_stop_sooner_after_it():
    face = mix(saying("T", "UW", "T"), np.array([0.15, 0.3, 0.45]), Settings())
    before, during, after = face.visemes[:, VISEMES.index("ou")]
    assert during > 0.9
    assert before > 0.2 > after


@pytest.mark.parametrize("phone", ["TH", "L", "T", "D", "N"])
def test_the_tongue_shows(phone):
    face = mix(saying("AA", phone, "AA"), np.array([0.1, 0.3]), Settings())
    resting, moved = face.weights[:, SHAPES.index("tongueOut")] if phone == "TH" else face.tongue_up
    assert resting < 0.02
    assert moved > 0.2


@given(seeds, rates, st.sampled_from(list(CUE_SETS)))
def test_every_cue_is_held_for_the_minimum(seed, fps, cue_set):
    times = frame_times(3, fps)
    shown = cues(babble(seed), times, cue_set)
    assert len(shown) == len(times)
    assert set(shown) <= set(CUE_SETS[cue_set])
    assert min(len(list(run)) for _, run in itertools.groupby(shown)) / fps >= MINIMUM_HOLD_SECONDS


@pytest.mark.parametrize("fps", [12, 24, 30, 60])
@pytest.mark.parametrize(
    ("cue_set", "expected"), [("rhubarb", "D A F G X"), ("preston-blair", "AI MBP WQ FV rest")]
)
def test_the_briefest_b_gets_its_drawing(fps, cue_set, expected):
    phones = [Span(0, 0.4, "AA"), Span(0.4, 0.44, "B"), Span(0.44, 0.8, "UW"), Span(0.8, 0.9, "F")]
    shown = cues(babble(0, phones), frame_times(2, fps), cue_set)
    assert [cue for cue, _ in itertools.groupby(shown)] == expected.split()
