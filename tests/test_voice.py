"""From what the listener makes of a voice to a Performance's events, size and doubts."""

from dataclasses import replace

import numpy as np
import pytest

from lipwright.inference.audio import read_audio
from lipwright.inference.engines.event_spans import decibels
from lipwright.inference.engines.streaming.events import EventFollower
from lipwright.inference.engines.voice import voiced
from lipwright.motion.corrections import Correction, corrected
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE, Performance
from lipwright.motion.phones import EVENTS, SILENCE, Span
from lipwright.motion.sampling import frame_times
from lipwright.options.settings import Settings

REST = np.zeros((4 * RATE + 1, 52), np.float32)
UNHEARD = Performance(4.0, REST, REST, REST[:, 0], REST[:, :3], REST[:, :2], (Span(0, 4, SILENCE),))


def bursts(*spans):
    """Decibels that are loud in these seconds."""
    is_loud = [(start <= UNHEARD.times) & (UNHEARD.times < end) for start, end in spans]
    return np.where(np.any(is_loud, axis=0), -10, -90).astype(np.float32)


def hearing(take, **columns):
    heard = np.zeros((len(take.neutral), 11), np.float32)
    for name, value in columns.items():
        heard[:, (*EVENTS, "vocal", "effort_", "song").index(name)] = value
    return heard


def gaps_mm(take, fps=50, **options):
    return REFERENCE.gap_mm(mix(take, frame_times(take.seconds, fps), Settings(**options)).weights)


def rounded(spans):
    return [(round(start, 1), round(end, 1), name) for start, end, name in spans]


@pytest.fixture(scope="module")
def levels(line, performance):
    return decibels(read_audio(line), len(performance.neutral))


def test_noisy_frames_make_one_event_of_each_burst():
    noise = np.random.default_rng(0).uniform(0, 0.5, len(REST))
    is_first = UNHEARD.times < 2
    heard = hearing(UNHEARD, laugh=0.5 * is_first, scream=0.5 * ~is_first, cry=0.9 * noise, vocal=1)
    take = voiced(UNHEARD, bursts((0.5, 0.8), (0.9, 1.2), (2.5, 3.5)), heard)
    assert rounded(take.events) == [(0.5, 1.2, "laugh"), (2.5, 3.5, "scream")]


def test_a_script_overrules_what_was_heard_and_its_events_find_their_sounds():
    asked = (Span(1.5, 4, "gasp"), Span(1.5, 4, "laugh"))
    scripted = replace(UNHEARD, words=(Span(0.5, 1.5, "No"),), events=asked)
    heard = hearing(UNHEARD, scream=1, vocal=1)
    take = voiced(scripted, bursts((0.5, 1.5), (2, 2.3), (2.8, 3.6)), heard)
    assert rounded(take.events) == [(2.0, 2.3, "gasp"), (2.8, 3.6, "laugh")]
    assert [span.name for span in voiced(scripted, bursts((0.5, 1.4)), heard).events] == [
        "gasp",
        "laugh",
    ]


def test_a_voice_never_passes_silently():
    def outcome(vocal, scripted=False):
        take = voiced(UNHEARD, bursts((1, 2)), hearing(UNHEARD, vocal=vocal), scripted)
        return gaps_mm(take).max() > 6, rounded(take.still_voice), len(take.notices)

    assert outcome(0.95) == (True, [], 0)
    assert outcome(0.35) == (False, [(1.0, 2.0, "voice")], 1)
    assert outcome(0.02) == (False, [], 0)
    assert outcome(0.02, scripted=True) == (True, [], 0)


def test_the_noise_round_a_word_does_not_hide_it():
    levels = np.maximum(bursts((1, 1.3)), -32)
    heard = hearing(UNHEARD, vocal=np.where(levels > -20, 0.95, 0.02))
    gaps = gaps_mm(voiced(UNHEARD, levels, heard))
    assert gaps[50:65].max() > 6
    assert gaps[100:].max() < 1


def test_an_event_added_over_a_still_voice_ends_the_notice():
    take = voiced(UNHEARD, bursts((1, 2)), hearing(UNHEARD, vocal=0.35))
    assert "still at 1.0 s" in take.notices[0]
    settled = corrected(take, [Correction(Span(1.1, 2, ""), "sigh")])
    assert (settled.notices, settled.still_voice) == ((), ())


def test_effort_and_song_set_the_size_and_the_gain_does_not(performance, levels):
    def size(levels=levels, **columns):
        take = voiced(performance, levels, hearing(performance, vocal=1, **columns))
        return np.percentile(gaps_mm(take), 80)

    assert size(effort_=-1) / 0.85 < size() < size(effort_=1) / 1.3
    assert size(song=1) > 1.1 * size()
    assert size(levels - 20) == pytest.approx(size())


def test_the_louder_part_of_a_recording_opens_wider(performance, levels):
    def halves(decibels):
        raised = levels + np.where(performance.times < 1.8, decibels, 0).astype(np.float32)
        gaps = gaps_mm(voiced(performance, raised, hearing(performance, vocal=1)))
        return gaps[:80].max() / gaps[100:].max()

    assert halves(-12) * 1.1 < halves(0) < halves(12) / 1.1


@pytest.mark.parametrize("fps", [24, 30])
def test_a_wide_mouth_takes_more_than_one_frame_to_shut(performance, levels, fps):
    gaps = gaps_mm(voiced(performance, levels, hearing(performance, vocal=1, effort_=1)), fps)
    assert gaps.max() > 22
    assert gaps[:-1][gaps[1:] < 1.5].max() < 12


def test_a_stream_opens_for_a_scream_and_comes_to_rest_after_it():
    sound = np.random.default_rng(0).normal(size=48_000) * (np.abs(np.arange(48_000) - 24e3) < 8e3)
    heard, follower = hearing(UNHEARD, scream=1, vocal=1)[:12], EventFollower()
    steps = [
        follower.step(heard * sound[first : first + 3840].any(), sound[first:])[:4]
        for first in range(0, 44_000, 1280)
    ]
    screaming = np.vstack(steps)[:, EVENTS.index("scream")]
    assert screaming[53:98].min() == 1
    assert not screaming[:40].any()
    assert not screaming[125:].any()
