"""Scripts against the real model: their forms, languages, directions and speakers."""

import csv

import numpy as np
import pytest

from lipwright.inference import speakers
from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.inference.phones.subtitles import passages_of
from lipwright.inference.rates import SAMPLE_RATE
from lipwright.inference.scratch_voice import read_aloud
from lipwright.inference.worker.tasks import Job, turns
from lipwright.motion.arkit import columns
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE
from lipwright.motion.phones import BILABIALS
from lipwright.motion.sampling import frame_times
from lipwright.options.settings import Settings

FIRST, SECOND = "Ah, you found me!", "Pop me in a movie, and I'll be happy to speak."


def subtitles(*cues, late=0):
    def stamp(seconds):
        minutes, seconds = divmod(seconds + late, 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".replace(".", ",")

    return "".join(f"1\n{stamp(start)} --> {stamp(end)}\n{text}\n\n" for start, end, text in cues)


CUES = (0.39, 1.6, FIRST), (2.0, 5.2, SECOND)
FORMS = {
    "srt": subtitles(*CUES),
    "srt that is an hour late": subtitles(*CUES, late=3600),
    "vtt": f"WEBVTT\n\n00:00.390 --> 00:01.600\n<v Al>{FIRST}\n\n00:02.000 --> 00:05.200\n{SECOND}",
    "dialogue": f"ADA: (whispering) {FIRST} (beat) {SECOND}",
    "screenplay": f"INT. HALL - DAY\n\nAda turns.\n\nADA\n(softly)\n{FIRST}\n\nBOB\n{SECOND}",
    "subtitles for the deaf": subtitles(
        (0, 0.3, "[upbeat music]"), (0.39, 1.6, f"[Ada] {FIRST}"), CUES[1]
    ),
    "verses in capitals": "AH\nYOU FOUND ME\n\nPOP ME\nIN A MOVIE\n\nAND I'LL BE\nHAPPY TO SPEAK",
    "a name that is spoken": f"Ah: you found me! {SECOND}",
    "parentheses that are spoken": f"{FIRST} (Pop me in a movie) and I'll be happy to speak.",
}


@pytest.fixture(scope="module")
def engine():
    return Engine()


@pytest.fixture(scope="module")
def speech(line):
    return read_audio(line)


@pytest.fixture(scope="module")
def heard(engine, speech):
    return engine.hear(speech).log_posteriors


@pytest.fixture(scope="module")
def timed(engine, heard):
    def timed(script, posteriors=heard, start=0, **options):
        return engine.time(Settings(transcript=script, **options), start, posteriors)

    return timed


@pytest.fixture
def spoken(tmp_path):
    def spoken(script):
        (tmp_path / "voice.wav").write_bytes(read_aloud(passages_of(script), "auto"))
        return read_audio(tmp_path / "voice.wav")

    return spoken


def turns_of(engine, samples, script="", voices=None):
    job = Job(Settings(transcript=script), samples, lambda: engine, lambda *_: None)
    return turns.run(job, voices)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_script_gives_the_same_words_and_times(timed, form):
    timing, plain = timed(FORMS[form]), timed(f"{FIRST} {SECOND}")
    assert len(plain.words) == 15
    assert timing.notices == ()
    assert [(*w[:2], w.name.lower()) for w in timing.words] == [
        (*w[:2], w.name.lower()) for w in plain.words
    ]
    assert bool(timing.directions) == (form in ("dialogue", "screenplay"))


def test_a_strip_that_is_cut_inside_a_subtitle_keeps_its_own_words(timed, heard):
    pieces = timed(FORMS["srt"], heard[:170]), timed(FORMS["srt"], heard[170:], 170 / RATE)
    assert [" ".join(word.name for word in each.words) for each in pieces] == [
        "Ah you found me Pop me in a movie",
        "and I'll be happy to speak",
    ]


def test_subtitles_find_their_place_in_a_long_recording(timed, heard):
    starts = len(heard) / RATE * np.array([3, 17])
    cues = [(start + a, start + b, text) for start in starts for a, b, text in CUES]
    timing = timed(subtitles(*cues, late=0.8), np.tile(heard, (20, 1)))
    found = [word.start for word in timing.words if word.name == "movie"]
    assert found == pytest.approx(starts + 2.75, abs=0.07)


def test_a_speech_that_was_cut_is_named_and_the_rest_is_used(timed):
    timing = timed(f"ADA: {FIRST}\nBOB: Nobody ever said this.\nADA: {SECOND}")
    assert timing.words == timed(f"{FIRST} {SECOND}").words
    assert "Nobody ever said this" in timing.notices[0]


def test_action_that_has_run_into_a_speech_is_passed_over(timed):
    timing = timed(f"INT. HALL\nADA\n{FIRST}\nShe crosses to the window.\nBOB\n{SECOND}")
    assert timing.words == timed(f"{FIRST} {SECOND}").words


@pytest.mark.parametrize(
    ("script", "language", "cause"),
    [
        ("Сегодня в парке очень хорошая погода", "auto", "does not match"),
        ("山田さんは来月東京へ行くそうです", "auto", "does not match"),
        ("Je ne sais pas pourquoi tu es là", "fr", "in French"),
        ("ไว้เจอกันนะ", "auto", "cannot read"),
    ],
)
def test_a_script_that_is_not_used_says_why(timed, script, language, cause):
    timing = timed(script, language=language)
    assert not timing.words
    assert cause in timing.notices[0]


def test_an_event_lies_between_the_words_around_it(timed):
    timing = timed(f"{FIRST} [laughs] {SECOND}")
    assert timing.events == ((timing.words[3].end, timing.words[4].start, "laugh"),)
    # A laugh may be any sound, so it can take a doubtful frame from the word beside it.
    plain, laughed = (timed(f"ADA: {FIRST} {note} {SECOND}").words for note in ("", "(laughs)"))
    assert [word.name for word in laughed] == [word.name for word in plain]
    assert np.array([word[:2] for word in laughed]) == pytest.approx(
        np.array([word[:2] for word in plain]), abs=1.01 / RATE
    )
    alone = timed("[sighs]")
    assert ([event.name for event in alone.events], alone.notices) == (["sigh"], ())


def test_a_direction_lasts_until_the_next_and_one_that_means_nothing_is_told(timed):
    timing = timed(f"(happy) Ah, you (banana) found me! (very angry) {SECOND}")
    happy, angry = timing.directions
    assert happy[:2] == (timing.words[0].start, timing.words[3].end)
    assert angry[:2] == (timing.words[4].start, timing.words[-1].end)
    assert '"banana"' in timing.notices[0]


def test_manners_and_styles_change_within_a_line_with_no_pop(engine, speech):
    def face(script, **options):
        take = engine.perform(speech, Settings(transcript=script, **options))
        return mix(take, take.times, Settings())

    changed = face(f"(happy) {FIRST} (Deadpan) Pop me in a movie, (Theatrical) {SECOND[19:]}")
    wide = face(f"{FIRST} {SECOND}", style="Theatrical")
    smile = changed.weights[:, columns("mouthSmile")].mean(axis=1)
    assert smile[25:75].mean() > smile[125:].mean() + 0.2
    assert changed.head[205:240] == pytest.approx(wide.head[205:240], abs=1e-3)
    assert changed.head[130:160].std(axis=0).sum() < wide.head[130:160].std(axis=0).sum() / 2
    for layer in ("head", "weights"):
        steps = [np.abs(np.diff(getattr(each, layer), axis=0)).max() for each in (changed, wide)]
        assert steps[0] <= 1.3 * steps[1]


@pytest.mark.parametrize(
    "direction", ["very happy, very loud", "very surprised, terrified", "very tired, mumbling"]
)
def test_the_lips_shut_under_any_direction(engine, speech, direction):
    take = engine.perform(speech, Settings(transcript=f"{FIRST} {SECOND}"))
    times = frame_times(take.seconds, 24)
    gap_mm = REFERENCE.gap_mm(mix(take, times, Settings(direction=direction)).weights)
    for start, end, _ in (phone for phone in take.phones if phone.name in BILABIALS):
        assert gap_mm[(times > start - 0.03) & (times < end + 0.03)].min() < 1.5
    assert gap_mm.max() > 4


def test_names_share_a_line_out_and_a_laugh_goes_with_its_name(engine, speech):
    for script, cut in ((f"A: {FIRST} [laughs]\nB:", 1.95), (f"A: {FIRST}\nB: [laughs]", 1.65)):
        first, second = turns_of(engine, speech, f"{script} {SECOND}")
        assert (first[2], second[2]) == ("A", "B")
        assert first[1] == second[0] == pytest.approx(cut, abs=0.1)


def test_names_in_translated_subtitles_still_give_the_turns(engine, speech):
    script = subtitles((0.39, 1.6, "ADA: 见到你真高兴"), (2.0, 5.2, "BOB: 今天天气很好"))
    assert [name for *_, name in turns_of(engine, speech, script)] == ["ADA", "BOB"]


def test_channels_give_the_turns_despite_bleed(speech):
    is_first = np.arange(len(speech)) < 1.8 * SAMPLE_RATE
    channels = speech * np.where([is_first, ~is_first], 1, 0.1) * [[0.2], [1]]
    found = speakers.by_channels(channels.astype(np.float32))
    assert [turn.name for turn in found if turn.start < 1.6] == ["0"]
    assert {turn.name for turn in found if turn.end > 2.1} == {"1"}


def test_a_scratch_voice_follows_its_script_and_its_voices_are_told_apart(engine, spoken):
    script = (
        f"ADA: {SECOND}\nBOB: That would be a pleasure, my friend.\nADA: Then we start tomorrow."
    )
    samples = spoken(script)
    named, voiced = turns_of(engine, samples, script), turns_of(engine, samples, voices=(2, 2))
    assert [turn[2] for turn in named] == ["ADA", "BOB", "ADA"]
    assert [turn[2] for turn in voiced] == ["0", "1", "0"]
    assert [turn[1] for turn in voiced] == pytest.approx([turn[1] for turn in named], abs=0.2)


def test_a_scratch_voice_keeps_to_the_times_of_subtitles(engine, spoken):
    script = subtitles((1.5, 3.5, "山田さんは東京へ行きます"))
    words = engine.perform(spoken(script), Settings(transcript=script)).words
    assert 1.4 < words[0].start < 1.7
    assert words[-1].end < 3.7


def test_a_scratch_voice_reads_each_speech_in_its_own_language(engine, spoken):
    script = "ADA: Hello, my friend.\nIVAN: Привет, мой друг.\nKEN: こんにちは、みなさん。"
    samples = spoken(script)
    assert len(samples) < 8 * SAMPLE_RATE
    assert [turn[2] for turn in turns_of(engine, samples, script)] == ["ADA", "IVAN", "KEN"]


@pytest.mark.parametrize("language", ["es", "fr", "ru", "hi", "ja", "zh"])
def test_real_speech_takes_its_own_script_and_no_other(engine, shared, language):
    folder = shared / "corpus" / "speech"
    with (folder / "index.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        own, other, *_ = (
            row
            for row in rows
            if f"/cv_{language}" in row["path"] and row["split"] == "dev" and len(row["text"]) > 15
        )
    samples = read_audio(folder / own["path"])
    assert engine.perform(samples, Settings(transcript=own["text"])).words
    assert not engine.perform(samples, Settings(transcript=other["text"])).words
