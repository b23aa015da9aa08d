"""The real model on recorded screams, laughs, shouts and noises that it was not trained on."""

import numpy as np
import pytest

from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.inference.live import FaceStream
from lipwright.inference.rates import SAMPLE_RATE
from lipwright.motion.arkit import columns
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.options.settings import Settings
from lipwright.training.corpus import read_index


@pytest.fixture(scope="module")
def engine():
    return Engine()


@pytest.fixture(scope="module")
def acted(shared):
    """`acted(kind, count)` is that many recordings of a kind, spread over the packs."""
    clips = read_index(shared / "corpus/acting", "dev")

    def acted(kind, count):
        paths = [clip.path for clip in clips if clip.kind == kind]
        return [read_audio(paths[n * len(paths) // count]) for n in range(count)]

    return acted


def gaps_mm(take):
    return REFERENCE.gap_mm(mix(take, take.times, Settings()).weights)


@pytest.mark.parametrize("kind", ["laugh", "scream", "cough"])
def test_most_events_are_given_their_own_name(engine, acted, kind):
    takes = [engine.perform(sound, Settings()) for sound in acted(kind, 6)]
    assert sum(kind in [span.name for span in take.events] for take in takes) >= 4


@pytest.mark.parametrize("kind", ["bark", "effort", "cry"])
def test_a_voice_moves_the_mouth_or_says_that_it_did_not(engine, acted, kind):
    takes = [engine.perform(sound, Settings()) for sound in acted(kind, 10)]
    assert sum(gaps_mm(take).max() > 4 for take in takes) >= 9
    assert all(gaps_mm(take).max() > 4 or take.still_voice for take in takes)


@pytest.mark.parametrize("take", ["5f01c798_0", "653a48f5_1", "aa48c94a_0", "adebe223_0"])
def test_a_short_vowel_opens_before_a_closure(engine, shared, take):
    sound = read_audio(shared / f"corpus/acting/speech_commands/up_{take}.opus")
    assert gaps_mm(engine.perform(sound, Settings())).max() > 3.5


def test_most_noises_leave_the_mouth_still(engine, acted):
    takes = [engine.perform(sound, Settings()) for sound in acted("none", 20)]
    assert sum(gaps_mm(take).max() < 3 for take in takes) >= 18


def test_a_laugh_between_two_lines_smiles_there_and_nowhere_else(engine, acted, line):
    speech, laugh = read_audio(line), acted("laugh", 2)[1]
    take = engine.perform(np.r_[speech, laugh * speech.std() / laugh.std(), speech], Settings())
    start, end = np.cumsum([len(speech), len(laugh)]) / SAMPLE_RATE
    assert {span.name for span in take.events} == {"laugh"}
    assert start - 0.3 < take.events[0].start < take.events[-1].end < end + 0.3
    smile = mix(take, take.times, Settings()).weights[:, columns("mouthSmile")[0]]
    assert smile[(start < take.times) & (take.times < end)].max() > 0.7


def test_a_stream_opens_wide_for_a_scream_and_smiles_for_a_laugh(engine, acted):
    def streamed(sound):
        frames = FaceStream(engine, SAMPLE_RATE).feed(np.pad(sound, SAMPLE_RATE // 2))
        return np.array([frame.weights for frame in frames])

    widest_mm = [REFERENCE.gap_mm(streamed(sound)).max() for sound in acted("scream", 8)]
    assert sum(each > 16 for each in widest_mm) >= 6
    smiles = [streamed(sound)[:, columns("mouthSmile")].max() for sound in acted("laugh", 3)]
    assert np.median(smiles) > 0.6


def test_an_angry_reading_opens_wider_than_a_plain_one_and_a_sad_one_less(engine, shared):
    clips = read_index(shared / "corpus/speech", "dev")

    def size_mm(emotion):
        sounds = [read_audio(clip.path) for clip in clips if clip.emotion == emotion][:5]
        takes = [engine.perform(sound, Settings()) for sound in sounds]
        return np.mean([np.percentile(gaps_mm(x)[x.loudness > 0.8], 80) for x in takes])

    assert size_mm("sadness") / 0.95 < size_mm("neutral") < size_mm("anger") / 1.3
