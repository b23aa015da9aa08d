"""The sliders, blinks, eyes and head, as they are mixed."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_motion import babble, rates, seeds

from lipwright.motion.arkit import columns
from lipwright.motion.clips import MixedClip
from lipwright.motion.face import mix
from lipwright.motion.formats import formats
from lipwright.motion.gaze import turned
from lipwright.motion.life import BROWS, GAZE, LIDS, Part, lay_life
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE, Performance
from lipwright.motion.phones import SILENCE, Span
from lipwright.motion.sampling import frame_times
from lipwright.motion.sliders import offset_times
from lipwright.motion.visemes import VISEMES
from lipwright.options.settings import OPTIONS, SLIDERS, Settings

LIMITS = {name: OPTIONS[name].limits for name in SLIDERS}
FORWARD = np.float32([0, 0, 1])


@pytest.fixture(scope="module")
def speech(performance):
    """A minute of the demo's line, with only the mouth, as the `precise` engine gives it."""
    layers = [np.concatenate([getattr(performance, n)] * 10) for n in ("neutral", "style")]
    for layer in layers:
        layer[:, BROWS] = 0
    length, samples = len(performance.neutral) / RATE, len(layers[0])
    spans = [
        Span(start + n * length, end + n * length, name)
        for n in range(10)
        for start, end, name in performance.phones
    ]
    still = np.zeros((samples, 3), np.float32)
    closure = np.tile(performance.closure, 10)
    return Performance((samples - 1) / RATE, *layers, closure, still, still[:, :2], tuple(spans))


def face_of(performance, fps=24, **options):
    return mix(performance, frame_times(performance.seconds, fps), Settings(**options))


def blinks(face):
    return face.times[face.weights[:, LIDS[0]] == 1]


@given(
    seeds,
    rates,
    st.fixed_dictionaries({name: st.floats(*limits) for name, limits in LIMITS.items()}),
    st.sets(st.sampled_from(SLIDERS)),
    st.integers(30, 120),
)
def test_no_sliders_reopen_a_closure_whether_keyed_or_not(seed, fps, values, moving, moment):
    performance, times, random = babble(seed), frame_times(3, fps), np.random.default_rng(seed)
    performance.closure[moment] = 1
    keyed = {
        name: np.interp(times, range(4), random.uniform(*LIMITS[name], 4)).astype(np.float32)
        for name in sorted(moving)
    }
    face = mix(performance, times, Settings(**values), keyed)
    apart = np.abs(offset_times(times, Settings(**values), keyed) - moment / RATE)
    nearest = apart <= apart.min() + 1e-9
    assert REFERENCE.gap_mm(face.weights)[nearest].min() <= REFERENCE.rest_gap_mm
    assert face.visemes[nearest, VISEMES.index("PP")].max() == pytest.approx(1)
    assert REFERENCE.gap_mm(face.weights).min() > -0.01
    assert 0 <= face.weights.min() <= face.weights.max() <= 1


@pytest.mark.parametrize(
    ("slider", "moved", "spared"),
    [
        ("jaw", "jawOpen", "mouthPucker"),
        ("lips", "mouthPucker", "browInnerUp"),
        ("upper_face", "browInnerUp", "jawOpen"),
    ],
)
def test_a_slider_scales_its_own_region(speech, slider, moved, spared):
    none, half, whole = (face_of(speech, **{slider: value}).weights for value in (0, 0.5, 1))
    assert not none[:, columns(moved)].any()
    assert half[:, columns(moved)].max() == pytest.approx(whole[:, columns(moved)].max() / 2, 0.05)
    assert whole[:, columns(moved)].max() > 0.1
    assert (none[:, columns(spared)] == whole[:, columns(spared)]).all()


def test_the_head_follows_its_slider_and_the_strength(speech):
    head = face_of(speech).head
    assert 0.3 < np.degrees(head.std(axis=0)).min() < np.degrees(head.std(axis=0)).max() < 4
    assert face_of(speech, head=0.5, style_strength=2).head == pytest.approx(0.75 * head)


def test_smoothing_takes_the_jerks_out_of_the_jaw(speech):
    raw, smooth = (face_of(speech, smoothing=n).weights[:, columns("jawOpen")] for n in (0, 1))
    assert np.diff(smooth, 2, axis=0).std() < 0.8 * np.diff(raw, 2, axis=0).std()
    assert smooth.max() > 0.7 * raw.max()


def test_a_time_offset_delays_every_file_and_loses_nothing_at_its_end(performance):
    def read(name, offset):
        return json.loads(
            formats()[name].encode(MixedClip(performance, 50, Settings(time_offset=offset)))
        )

    early, late = (np.array(read("a2f-json", offset)["weightMat"]) for offset in (0, 0.2))
    assert late[10:, columns("jawOpen")] == pytest.approx(early[:, columns("jawOpen")], abs=2e-4)
    early, late = (read("rhubarb-json", offset)["mouthCues"] for offset in (0, 0.2))
    assert [cue["end"] - 0.2 for cue in late] == pytest.approx(
        [cue["end"] for cue in early], abs=0.011
    )
    early, late = (read("game-json", offset)["visemes"] for offset in (0, 0.2))
    assert [span[1] - 0.2 for span in late] == pytest.approx([span[1] for span in early])


@pytest.mark.parametrize("fps", [12, 24, 60])
def test_blinks_shut_at_a_human_rate_and_favour_pauses(speech, fps):
    found = blinks(face_of(speech, fps))
    assert 12 <= len(found) * 60 / speech.seconds <= 30
    assert 0.9 < np.diff(found).min() < np.diff(found).max() < 9
    pauses = np.array([start for start, _, name in speech.phones if name == SILENCE])
    since = found[:, None] - pauses
    assert ((since > 0) & (since < 0.2)).any(axis=1).mean() > 0.6


def test_a_lid_falls_faster_than_it_rises(speech):
    face = face_of(speech, 60)
    shut, lid = round(blinks(face)[3] * 60), face.weights[:, LIDS[0]]
    falling, rising = (lid[shut - 30 : shut] > 0.05).sum(), (lid[shut : shut + 30] > 0.05).sum()
    assert 4 <= falling < rising / 1.5


def test_a_quick_turn_of_the_head_brings_a_blink(speech):
    head = speech.head.copy()
    head[:, 1] = np.interp(speech.times, (20, 20.3, 41, 41.3), (0, 0.4, 0.4, 0))
    found = blinks(face_of(replace(speech, head=head, phones=(Span(0, 60, "AA"),))))
    assert np.abs(found - [[20.15], [41.15]]).min(axis=1).max() < 0.1


def test_the_gaze_holds_while_the_head_moves_but_for_small_jumps(speech):
    face = face_of(speech, head=2)
    eyes = np.pad(face.eyes, ((0, 0), (0, 1)))
    sight = np.degrees(turned(turned(np.broadcast_to(FORWARD, eyes.shape), eyes), face.head)[:, :2])
    steps = np.linalg.norm(np.diff(sight, axis=0), axis=1)
    assert np.median(steps) < 0.02 < 0.1 < np.median(np.degrees(np.abs(np.diff(face.head[:, 0]))))
    assert 15 < (steps > 0.5).sum() < 120
    assert np.abs(sight).max() < 4


def test_each_layer_has_a_switch_and_the_seed_chooses_the_take(speech):
    assert not len(blinks(face_of(speech, blinks="off")))
    assert not face_of(speech, eye_movement="off").eyes.any()
    assert not face_of(speech, head_motion="off").head.any()
    assert (face_of(speech, seed=1).eyes == face_of(speech, seed=1).eyes).all()
    assert (face_of(speech, seed=1).eyes != face_of(speech, seed=2).eyes).any()


def test_a_captures_own_blinks_and_gaze_are_not_doubled(speech):
    neutral = speech.neutral.copy()
    neutral[500:505, LIDS], neutral[:, GAZE[0]] = 1, 0.2
    face = face_of(replace(speech, neutral=neutral), 50)
    assert face.weights[:, LIDS] == pytest.approx(neutral[:, LIDS], abs=1e-4)
    assert not face.eyes.any()
    assert not face.head.any()


def test_the_head_drifts_through_a_long_pause_in_which_an_engine_rests_it(speech):
    head = np.outer(speech.times < 5, (0.1, 0, 0)).astype(np.float32)
    face = face_of(replace(speech, head=head, phones=(Span(0, 0.5, "AA"), Span(0.5, 60, SILENCE))))
    assert np.degrees(face.head[200:].std(axis=0)).min() > 0.3


def test_a_clips_head_leaves_rest_and_returns_to_it_gently(speech):
    posed = replace(speech, head=np.full_like(speech.head, 0.15))
    clip = MixedClip(posed, 30, Settings(), from_rest=True)
    times = clip.times
    face = mix(posed, times, Settings(), life=clip.life)
    assert not np.hstack([face.head, face.eyes, face.weights[:, LIDS]])[[0, -1]].any()
    assert np.degrees(np.abs(np.diff(face.head, axis=0))).max() < 1


def test_silence_moves_nothing(speech):
    nothing = 0 * speech.neutral
    silence = replace(speech, neutral=nothing, style=nothing, phones=(Span(0, 60, SILENCE),))
    face = face_of(replace(silence, closure=0 * speech.closure))
    assert not np.hstack([face.weights, face.head, face.eyes]).any()


@given(seeds, st.integers(0, 40), st.integers(0, 40))
def test_the_head_never_pops_where_lines_join(seed, first_gap, second_gap):
    """Each line holds its head still, in a pose of its own, so all the speed is the joins'."""
    poses, parts, row = np.random.default_rng(seed).uniform(-0.1, 0.1, (3, 3)), [], 0
    for pose, gap in zip(poses, (0, first_gap, second_gap), strict=True):
        line = replace(babble(seed), head=np.tile(np.float32(pose), (151, 1)))
        parts.append(Part(line, np.arange(row + gap, row + gap + 48), np.arange(48) / 24))
        row += gap + 48
    head = lay_life(np.arange(row) / 24, parts, seed).head
    assert np.degrees(np.abs(np.diff(head, axis=0))).max() < 1.8


@given(seeds, st.integers(0, 100_000))
def test_idling_is_the_same_however_it_is_asked_for(seed, start):
    seconds = (start + np.arange(400)) / 25
    whole, piece = lay_life(seconds, [], seed)[120:180], lay_life(seconds[100:200], [], seed)[20:80]
    for name in ("lids", "head", "eyes"):
        assert getattr(piece, name) == pytest.approx(getattr(whole, name), abs=1e-5)
