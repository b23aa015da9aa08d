"""The real model on real speech, and on everything that is not."""

import numpy as np
import pytest
import sounds

from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.motion.arkit import SHAPES
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE
from lipwright.options.settings import Settings

# Moments of the demo's line, by PocketSphinx's forced aligner.
SCRIPT = "Ah, you found me! Pop me in a movie, and I'll be happy to speak."
BILABIALS = [(1.31, 1.37), (2.04, 2.14), (2.28, 2.34), (2.36, 2.46), (2.75, 2.85), (3.89, 3.98)]
BILABIALS += [(4.25, 4.33), (4.75, 4.82)]
AH, EE, OO, F, SILENCES = 0.54, 4.90, 2.93, 0.96, [0.1, 5.6]


@pytest.fixture(scope="module")
def engine():
    return Engine()


@pytest.fixture(scope="module")
def speech(line):
    return read_audio(line)


@pytest.fixture(scope="module")
def hear(engine):
    return lambda samples, script="": engine.perform(
        np.float32(samples), Settings(transcript=script)
    )


def weights(performance, strength=1):
    return mix(performance, performance.times, Settings(style_strength=strength)).weights


def gap(performance, strength=1):
    return REFERENCE.gap_mm(weights(performance, strength))


def at(curve, start, end=None):
    return curve[round(start * RATE) : round((end or start) * RATE) + 1]


def likeness(a, b):
    count = min(len(a), len(b))
    return np.corrcoef(a[:count], b[:count])[0, 1]


@pytest.mark.parametrize("strength", [0, 1, 2])
def test_the_lips_shut_on_p_and_m_open_on_ah_and_rest_in_pauses(hear, speech, strength):
    opening = gap(hear(speech), strength)
    assert max(at(opening, *span).min() for span in BILABIALS) < 0.5
    assert at(opening, AH) > 7
    assert max(at(opening, moment) for moment in SILENCES) < 1.5
    assert at(opening, 1.8, 2.1).max() < 5  # No gasp between a pause and the p after it.


def test_oo_is_round_ee_is_wide_and_f_is_bitten(hear, speech):
    mouth = weights(hear(speech))
    width = REFERENCE.width_mm(mouth) - REFERENCE.rest_width_mm
    assert at(width, OO) < -3
    assert at(width, EE) > 1
    assert at(mouth[:, SHAPES.index("mouthRollLower")], F) > 0.4
    assert at(REFERENCE.gap_mm(mouth), F) < 4


def test_lips_rest_just_apart_within_a_line_and_together_after_it(hear, speech):
    between = gap(hear(np.r_[speech[:27000], np.zeros(8000), speech[54000:]]))
    assert 1.5 < at(between, 1.95, 2.0).min() < 3
    assert between[-1] < 1


@pytest.mark.parametrize("seconds", [(0.35, 0.72), (0.88, 1.3), (2.74, 3.25), (4.05, 4.45)])
def test_a_word_alone_moves_the_mouth(hear, speech, seconds):
    word = speech[slice(*(round(each * sounds.RATE) for each in seconds))]
    assert gap(hear(np.pad(word, 5000))).max() > 4


def test_strength_raises_the_opening_steadily(hear, speech):
    spreads = [gap(hear(speech), strength).std() for strength in (0, 0.5, 1, 1.5, 2)]
    assert np.all(np.diff(spreads) > 0.3)


def test_phones_cover_the_sound_in_order(hear, speech):
    performance = hear(speech)
    starts, ends, names = zip(*performance.phones, strict=True)
    assert starts == (0, *ends[:-1])
    assert ends[-1] >= performance.seconds
    assert "S P IY K SIL" in " ".join(names)


@pytest.mark.parametrize("count", [0, 1, 319, 800])
def test_the_shortest_sounds_give_a_mouth(hear, speech, count):
    performance = hear(speech[8000 : 8000 + count])
    assert performance.times[-1] >= performance.seconds == count / sounds.RATE
    assert np.isfinite(weights(performance)).all()


@pytest.mark.parametrize("gain", [1e-4, 3e4])
def test_the_level_of_the_recording_does_not_matter(hear, speech, gain):
    assert np.abs(gap(hear(speech * gain)) - gap(hear(speech))).mean() < 0.1


def test_a_line_is_the_same_wherever_the_windows_join(hear, speech):
    alone = gap(hear(speech[: 282 * 320]))[:282]
    repeats = gap(hear(np.tile(speech[: 282 * 320], 12)))[: 12 * 282].reshape(12, 282)
    assert min(likeness(each, alone) for each in repeats) > 0.95
    assert np.abs(np.diff(repeats)).max() < 1.3 * np.abs(np.diff(alone)).max()


@pytest.mark.parametrize("make", [sounds.room_tone, sounds.breaths, sounds.music, sounds.chord])
def test_what_is_not_a_voice_leaves_the_mouth_at_rest(hear, make):
    assert gap(hear(make(12))).max() < 2


def test_digital_silence_leaves_every_shape_at_zero(hear):
    assert not weights(hear(np.zeros(3 * sounds.RATE))).any()


@pytest.mark.parametrize(
    ("change", "least"),
    [
        (lambda speech: sounds.over(speech, sounds.music(6), 6), 0.85),
        (sounds.whisper, 0.75),
        (lambda speech: np.tanh(8 * speech / speech.std()), 0.8),
    ],
    ids=["over music", "whispered", "overdriven"],
)
def test_speech_in_hard_conditions_moves_the_mouth_as_clean_speech_does(
    hear, speech, change, least
):
    assert likeness(gap(hear(change(speech))), gap(hear(speech))) > least


def test_very_fast_speech_keeps_its_closures_and_its_vowels(hear, speech):
    opening = gap(hear(sounds.filtered(speech, "atempo=1.7")))
    assert (
        sum(
            at(opening, start / 1.7 - 0.03, end / 1.7 + 0.03).min() < 1.5
            for start, end in BILABIALS
        )
        >= len(BILABIALS) - 1
    )
    assert at(opening, AH / 1.7) > 8


def test_shouts_open_the_mouth_and_shut_it(hear, shared):
    rows = [
        line.split("\t")
        for line in (shared / "corpus/speech/index.tsv").read_text("utf-8").splitlines()
    ]
    angry = [row[0] for row in rows if row[2] == "dev" and row[5] == "anger"][:8]
    openings = [gap(hear(read_audio(shared / "corpus/speech" / path))) for path in angry]
    assert len(openings) == 8
    assert all(each.max() > 10 and each.min() < 1 for each in openings)


@pytest.mark.parametrize("hertz", [150, 330])
def test_a_sung_vowel_stays_open_for_its_whole_length_with_no_flicker(hear, hertz):
    opening = gap(hear(np.pad(sounds.sung_ah(4, hertz), sounds.RATE)))
    held = at(opening, 1.2, 4.8)
    assert held.min() > 5
    assert np.abs(np.diff(held)).max() < 1.5
    assert max(at(opening, 0.3), at(opening, 5.7)) < 1.5


def test_singing_over_accompaniment_follows_the_clean_vocal_and_rests_in_the_break(hear, shared):
    vocal = read_audio(shared / "corpus/speech/singing/vocadito-10.opus")
    song = np.concatenate([vocal, np.zeros(3 * sounds.RATE)])
    opening = gap(hear(sounds.over(song, sounds.music(13), 6)))
    assert likeness(opening, gap(hear(song))) > 0.75
    assert opening[-2 * RATE :].max() < 2


def test_a_script_times_its_words(hear, speech):
    performance = hear(speech, SCRIPT)
    words = {word.name: word for word in performance.words}
    assert [word.name for word in performance.words] == SCRIPT.translate(
        str.maketrans("", "", ",!.")
    ).split()
    assert words["found"].start == pytest.approx(0.89, abs=0.06)
    assert words["movie"].start == pytest.approx(2.75, abs=0.06)
    assert not performance.notices


@pytest.mark.parametrize("script", ["", SCRIPT])
def test_the_lips_stay_shut_from_an_unreleased_p_to_the_m_after_it(hear, speech, script):
    assert at(gap(hear(speech, script)), 2.32, 2.42).max() < 1.5


@pytest.mark.parametrize(("written", "spoken"), [("found", "Fownnd"), ("to", "2"), ("Ah, you", "")])
def test_unknown_names_numbers_and_ad_libs_do_not_upset_a_script(hear, speech, written, spoken):
    performance = hear(speech, SCRIPT.replace(written, spoken))
    assert not performance.notices
    assert likeness(gap(performance), gap(hear(speech, SCRIPT))) > 0.97


@pytest.mark.parametrize(
    "script",
    [
        "The committee will meet again on Thursday to discuss the budget.",
        "Yes.",
        "word " * 500,
        "?!",
        "你好世界",
    ],
)
def test_a_script_that_does_not_match_is_reported_and_not_used(hear, speech, script):
    performance = hear(speech, script)
    assert "does not match" in performance.notices[0]
    assert not performance.words
    assert np.array_equal(weights(performance), weights(hear(speech)))


def test_a_long_script_stays_in_step(hear, speech):
    performance = hear(np.tile(speech, 20), " ".join([SCRIPT] * 20))
    starts = [word.start for word in performance.words if word.name == "movie"]
    assert starts == pytest.approx(2.75 + np.arange(20) * len(speech) / sounds.RATE, abs=0.07)
