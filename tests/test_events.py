"""Vocal events and directions, as they are played."""

import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_motion import babble, rates, seeds

from lipwright.motion.arkit import SHAPES, columns
from lipwright.motion.corrections import Correction, corrected, from_json, to_json
from lipwright.motion.cues import cues
from lipwright.motion.directions import FACTORS
from lipwright.motion.events import sound_around
from lipwright.motion.face import mix
from lipwright.motion.gestures import accents
from lipwright.motion.life import LIDS
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE, Direction, Performance
from lipwright.motion.phones import EVENTS, SILENCE, Span
from lipwright.motion.sampling import frame_times
from lipwright.motion.visemes import VISEMES
from lipwright.options.settings import EMOTIONS, Settings

TIMES = frame_times(3, 30)
INSIDE = (TIMES > 1.15) & (TIMES < 1.9)
PULSES = np.array([1.1, 1.33, 1.56, 1.8])


def sounding(name, loudness=None):
    """A still face, and an event in its second second."""
    rest = np.zeros((3 * RATE + 1, len(SHAPES)), np.float32)
    take = Performance(3.0, rest, rest, rest[:, 0], rest[:, :3], rest[:, :2])
    loudness = np.abs(take.times - 1.5) < 0.5 if loudness is None else loudness
    spans = {"phones": (Span(0, 3, SILENCE),), "events": (Span(1, 2, name),)}
    return replace(take, loudness=np.float32(loudness), **spans)


def pulsing():
    apart = np.abs(np.arange(3 * RATE + 1)[:, None] / RATE - PULSES).min(axis=1)
    return np.maximum(1 - 4 * apart, 0)


def face_of(take, **options):
    return mix(take, TIMES, Settings(**options))


def shape(face, name):
    return face.weights[:, columns(name)[0]]


def gaps_mm(take, **options):
    return REFERENCE.gap_mm(face_of(take, **options).weights)


def test_a_laugh_smiles_squints_and_bounces_on_the_sounds_own_pulses():
    face = face_of(sounding("laugh", pulsing()), blinks="off")
    assert shape(face, "mouthSmile")[INSIDE].min() > 0.7
    assert shape(face, "eyeSquint")[INSIDE].min() > 0.4
    between = (PULSES[1:] + PULSES[:-1]) / 2
    gaps = REFERENCE.gap_mm(face.weights)
    assert np.interp(PULSES, TIMES, gaps).min() > np.interp(between, TIMES, gaps).max() + 4
    lifts = np.interp(between[1:], TIMES, face.head[:, 0]) - np.interp(
        PULSES[2:], TIMES, face.head[:, 0]
    )
    assert np.degrees(lifts).mean() > 0.5


@pytest.mark.parametrize("options", [{}, {"style_strength": 0}, {"pose_to_pose": True}])
def test_a_scream_holds_wide_with_the_brows_up_and_no_blink(options):
    for seed in range(8):
        face = face_of(sounding("scream"), seed=seed, **options)
        assert REFERENCE.gap_mm(face.weights)[INSIDE].min() > 16
        assert shape(face, "browInnerUp")[INSIDE].min() > 0.7
        assert face.visemes[INSIDE, VISEMES.index("aa")].min() > 0.85
        assert face.weights[INSIDE, LIDS[0]].max() < 0.01


def test_a_gasp_opens_quickly_and_a_hum_stays_shut():
    before, after = np.interp([0.9, 1.04], TIMES, gaps_mm(sounding("gasp")))
    assert before < 2
    assert after > 10
    assert gaps_mm(sounding("hum")).max() < 1.5
    assert set(np.array(cues(sounding("hum"), TIMES, "rhubarb"))[INSIDE]) == {"A"}


def test_an_event_with_no_sound_to_follow_has_pulses_of_its_own():
    gaps = gaps_mm(sounding("laugh", np.zeros(1)))[INSIDE]
    assert (np.diff(np.sign(np.diff(gaps))) < 0).sum() >= 3


@given(seeds, rates, st.sampled_from(EVENTS), st.floats(0, 2.9), st.floats(0.01, 3))
def test_any_event_is_a_possible_face_and_stays_near_its_place(seed, fps, name, start, seconds):
    take, times = babble(seed), frame_times(3, fps)
    end, settings = min(start + seconds, 3), Settings(blinks="off")
    before, after = (
        mix(each, times, settings)
        for each in (take, replace(take, events=(Span(start, end, name),)))
    )
    assert 0 <= after.weights.min() <= after.weights.max() <= 1
    assert REFERENCE.gap_mm(after.weights).min() > -0.01
    assert after.visemes.sum(axis=1) == pytest.approx(1, abs=1e-5)
    far, mouth = np.maximum(start - times, times - end) > 0.65, columns("jawOpen", "mouthSmile")
    assert after.weights[far][:, mouth] == pytest.approx(before.weights[far][:, mouth], abs=1e-4)


def test_an_event_hides_closures_that_were_misheard_but_not_the_next_words(performance):
    first, second = [span for span in performance.phones if span.name == "P"][:2]
    laughing = replace(performance, events=(Span(first.start - 0.3, second.start - 0.06, "laugh"),))
    times = performance.times
    gaps = REFERENCE.gap_mm(mix(laughing, times, Settings()).weights)
    laughed, spoken = (gaps[(p.start < times) & (times < p.end)].min() for p in (first, second))
    assert laughed > 6
    assert spoken < 1.5


@given(st.data())
def test_any_corrections_leave_the_events_apart_and_are_stored_exactly(data):
    take, moment = sounding("cry"), st.none() | st.floats(-1, 4)
    added = st.floats(0, 2.5).map(lambda start: Span(start, start + 0.7, ""))
    spans = st.just(take.events[0]) | added
    one = st.builds(Correction, spans, st.sampled_from(EVENTS), st.floats(0, 2), moment, moment)
    changes = tuple(data.draw(st.lists(one, max_size=5)))
    made = corrected(take, changes)
    for spans in (made.events, made.phones):
        assert (np.diff([edge for span in spans for edge in span[:2]]) > -1e-4).all()
    assert np.isfinite(face_of(made).weights).all()
    assert from_json(to_json(changes)) == changes


def test_a_removed_event_stays_removed_when_another_engine_hears_it_a_little_otherwise():
    removal = Correction(Span(0.8, 2.1, "laugh"), "laugh", 0)
    assert not corrected(sounding("cry"), [removal]).events


def test_an_added_event_takes_the_length_of_the_sound_under_it():
    take = sounding("laugh")
    assert sound_around(take, 1.4) == pytest.approx((1, 2), abs=0.03)
    assert sound_around(take, 0.1) == pytest.approx((0.1, 0.8))


def test_events_and_directions_are_stored_and_a_first_version_opens_without_them():
    take = replace(sounding("sigh"), directions=(Direction(0, 1, "cold", {"jaw": 0.7}, "Stern"),))
    again = Performance.from_bytes(take.to_bytes())
    assert (again.events, again.directions) == (take.events, take.directions)
    with np.load(io.BytesIO(take.to_bytes())) as stored:
        arrays = {name: stored[name] for name in stored if name not in ("loudness", "effort")}
    header = (
        '{"version": 1, "seconds": 3, "phones": [], "words": [], "notices": [], "confidence": 1}'
    )
    np.savez(file := io.BytesIO(), **arrays | {"header": np.bytes_(header)})
    assert not face_of(Performance.from_bytes(file.getvalue())).weights.any()


def test_no_blink_falls_on_the_strongest_accent(performance):
    times = frame_times(performance.seconds, 24)
    loudest = performance.times[performance.loudness.argmax()]
    assert np.abs(accents(performance) - loudest).min() < 0.15
    near = np.abs(times[:, None] - accents(performance).ravel()).min(axis=1) < 0.07
    lids = np.array(
        [mix(performance, times, Settings(seed=n)).weights[:, LIDS[0]] for n in range(30)]
    )
    assert lids[:, near].max() < 0.05
    assert (lids.max(axis=1) == 1).mean() > 0.9


@given(
    seeds,
    rates,
    st.fixed_dictionaries({}, optional=dict.fromkeys([*FACTORS, *EMOTIONS], st.floats(0, 2.2))),
    st.floats(0, 3),
)
def test_no_direction_reopens_a_closure(seed, fps, values, start):
    take, times = babble(seed), frame_times(3, fps)
    take.closure[75] = 1
    take = replace(take, directions=(Direction(start, start + 1, "so", values),))
    gaps = REFERENCE.gap_mm(mix(take, times, Settings()).weights)
    assert gaps[np.abs(times - 1.5) <= 0.5 / fps + 1e-9].min() <= REFERENCE.rest_gap_mm


def test_directions_ease_in_and_cross_fade():
    turns = (Direction(0.6, 1.5, "glad", {"joy": 0.5}), Direction(1.6, 2.2, "glad", {"joy": 0.5}))
    joy = face_of(replace(sounding("hum"), events=(), directions=turns)).emotions[:, 0]
    assert joy[0] == joy[-1] == 0
    assert joy[(TIMES > 0.65) & (TIMES < 2.2)] == pytest.approx(0.5, abs=1e-5)
    assert np.abs(np.diff(joy)).max() < 0.09
