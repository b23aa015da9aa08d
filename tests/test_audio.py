"""Sound as it really comes, and files that hold none."""

import struct
import tempfile
from pathlib import Path

import numpy as np
import pytest
from audio_forms import FORMS, agreement, convert, least_correlation
from hypothesis import given, settings
from hypothesis import strategies as st

from lipwright.common.wav_header import with_true_size
from lipwright.errors import LipwrightError
from lipwright.inference.audio import read_audio, read_channels, read_sound, voice_channels
from lipwright.inference.rates import SAMPLE_RATE


def write_floats(path, samples, rate, stated_bytes=None):
    """A WAV of (samples, channels) floats."""
    data, channels = samples.astype("<f4").tobytes(), samples.shape[1]
    size = stated_bytes or len(data)
    form = struct.pack("<IHHIIHH", 16, 3, channels, rate, 4 * rate * channels, 4 * channels, 32)
    riff = struct.pack("<I", min(size + 36, 2**32 - 1))
    path.write_bytes(b"RIFF" + riff + b"WAVEfmt " + form + b"data" + struct.pack("<I", size) + data)
    return path


@pytest.mark.parametrize("name", FORMS)
def test_every_form_moves_the_lips_as_the_clean_file_does(
    perform, performance, line, tmp_path, name
):
    score, late_ms = agreement(performance, perform(convert(line, tmp_path / name, FORMS[name])))
    assert score >= least_correlation(name)
    assert abs(late_ms) < 5


@settings(max_examples=20)
@given(st.integers(8000, 192_000), st.integers(1, 12), st.floats(100, 3000), st.booleans())
def test_resampling_keeps_a_tones_length_pitch_and_phase(rate, channels, hertz, opposite):
    def tone(rate):
        return np.sin(2 * np.pi * hertz * np.arange(rate // 5) / rate)

    signs = np.resize([1, -1 if opposite else 1], channels) * np.linspace(1, 0.9, channels)
    with tempfile.TemporaryDirectory() as folder:
        heard = read_audio(write_floats(Path(folder, "a.wav"), np.outer(tone(rate), signs), rate))
    assert abs(len(heard) - SAMPLE_RATE // 5) <= 2
    assert heard[100:3000] == pytest.approx(tone(SAMPLE_RATE)[100:3000], abs=0.12)


def test_a_sound_that_waits_on_disk_is_read_as_one_that_does_not(line, tmp_path, monkeypatch):
    samples = np.tile(read_audio(line), 3)
    path = write_floats(tmp_path / "a.wav", np.stack([samples, -samples], axis=1), SAMPLE_RATE)
    monkeypatch.setattr("lipwright.inference.audio._HELD_BYTES", 1000)
    assert np.array_equal(read_audio(path), samples)
    assert np.array_equal(read_channels(path), [samples, -samples])


def test_a_movies_late_sound_is_timed_from_its_picture_unless_asked_otherwise(line, tmp_path):
    late = "-f lavfi -i color=s=16x16:d=7 -af asetpts=PTS+0.5/TB -c:a flac"
    movie, count = convert(line, tmp_path / "a.mkv", late), len(read_audio(line))
    assert len(read_audio(movie)) == count + SAMPLE_RATE // 2
    assert len(read_audio(movie, from_picture=False)) == count


def test_fifty_milliseconds_are_enough(perform, line, tmp_path):
    performance = perform(convert(line, tmp_path / "a.wav", "-ss 0.5 -t 0.05"))
    assert performance.seconds == pytest.approx(0.05, abs=0.002)
    assert np.isfinite(performance.neutral).all()


@pytest.mark.parametrize("ending", "wav aiff caf flac mp3 ogg opus m4a mka".split())
def test_a_cut_off_file_is_named(line, tmp_path, ending):
    data = (path := convert(line, tmp_path / f"half.{ending}")).read_bytes()
    path.write_bytes(data[: len(data) // 2])
    with pytest.raises(LipwrightError, match=f"half.{ending} (is cut off|cannot be read)"):
        read_audio(path)


@pytest.mark.parametrize(
    ("stated_bytes", "notice"),
    [
        *((size, "") for size in (2**32 - 1, 2**31 - 4096, 2**30, 2_000_000_000, 999_999_999)),
        (1_234_567_890, "its header states more"),
        (1_000_000, "its header states more"),
        (4000, "more than its header states"),
        (4, "more than its header states"),
    ],
)
def test_a_wav_is_read_to_its_end_whatever_size_it_states(line, tmp_path, stated_bytes, notice):
    said = read_audio(line)
    heard = read_sound(write_floats(tmp_path / "a.wav", said[:, None], SAMPLE_RATE, stated_bytes))
    np.testing.assert_array_equal(heard.samples, said)
    assert [notice in each for each in heard.notices] == [True] * bool(notice)


def test_a_header_that_understates_can_be_put_right(tmp_path):
    samples = np.linspace(0, 1, 5000)[:, None]
    true = write_floats(tmp_path / "true.wav", samples, SAMPLE_RATE)
    assert with_true_size(true) is None
    assert (
        with_true_size(write_floats(tmp_path / "a.wav", samples, SAMPLE_RATE, 400))
        == true.read_bytes()
    )


def test_a_long_chunk_after_the_sound_is_not_heard(tmp_path):
    path = write_floats(tmp_path / "a.wav", np.ones((5001, 1)), SAMPLE_RATE)
    path.write_bytes(path.read_bytes() + b"iXML" + struct.pack("<I", 9000) + b"x" * 9000)
    assert (len(read_audio(path)), read_sound(path).notices) == (5001, ())


@pytest.mark.parametrize(("count", "actor", "other"), [(6, 0, 2), (6, 2, 4), (2, 1, 0), (4, 3, 1)])
def test_of_two_voices_the_louder_is_followed_and_either_can_be_chosen(
    line, tmp_path, count, actor, other
):
    said = read_audio(line)
    channels = np.random.default_rng(0).normal(0, 1e-4, (len(said), count))
    channels[:, actor], channels[:, other] = said, 0.4 * said[::-1]
    path = write_floats(tmp_path / "a.wav", channels, SAMPLE_RATE)
    samples, (notice,) = read_sound(path)
    np.testing.assert_allclose(samples, said, atol=1e-6)
    assert f"follow channel {actor + 1}. Set Audio Channel" in notice
    assert voice_channels(read_channels(path)) == [actor, other]
    samples, notices = read_sound(path, channel=other + 1)
    np.testing.assert_allclose(samples, channels[:, other], atol=1e-6)
    assert not notices
    with pytest.raises(LipwrightError, match=f"has {count} channels"):
        read_sound(path, channel=9)


def test_two_who_take_turns_on_their_own_channels_are_both_heard(line, tmp_path):
    said = read_audio(line)
    channels = np.c_[np.r_[said, 0 * said], np.r_[0 * said, said[::-1]]]
    samples, (notice,) = read_sound(write_floats(tmp_path / "a.wav", channels, SAMPLE_RATE))
    assert samples.reshape(2, -1).std(axis=1) == pytest.approx(said.std() / 2, rel=0.01)
    assert "channels 1 and 2" in notice


@pytest.mark.parametrize("beside", ["a far microphone", "noise", "drums"])
def test_one_voice_on_several_channels_gets_no_notice(line, tmp_path, beside):
    said, noise = read_audio(line), np.random.default_rng(0).normal(0, 0.02, 10**6)
    room = np.convolve(said, noise[:1500] * np.exp(-np.arange(1500) / 400))[: len(said)]
    other = {
        "a far microphone": 0.5 * np.roll(said, 90) + room,
        "noise": noise[: len(said)],
        "drums": 20 * noise[: len(said)] * np.exp(-(np.arange(len(said)) % 4000) / 600),
    }[beside]
    assert not read_sound(write_floats(tmp_path / "a.wav", np.c_[said, other], SAMPLE_RATE)).notices


def test_a_movies_default_track_is_heard(line, tmp_path):
    tracks = "-f lavfi -i anullsrc=d=6 -map 1 -map 0 -disposition:a:0 0 -disposition:a:1 default"
    samples, (notice,) = read_sound(convert(line, tmp_path / "a.mkv", f"{tracks} -c:a flac"))
    np.testing.assert_allclose(samples, read_audio(line), atol=1e-3)
    assert "default sound track" in notice


def test_tags_in_a_legacy_encoding_or_after_the_sound_do_no_harm(line, tmp_path):
    wav = convert(line, tmp_path / "a.wav", "-metadata title=Caf_")
    wav.write_bytes(wav.read_bytes().replace(b"Caf_", b"Caf\xe9"))
    mp3 = convert(line, tmp_path / "a.mp3")
    mp3.write_bytes(mp3.read_bytes() + b"TAG" + bytes(125))
    assert len(read_audio(wav)) == len(read_audio(mp3)) == len(read_audio(line))


@pytest.mark.parametrize("kind", ["empty", "text", "header", "nan", "picture", "playlist"])
def test_a_file_with_no_sound_gets_one_line_that_names_it(line, tmp_path, monkeypatch, kind):
    path = tmp_path / "bad.wav"
    monkeypatch.chdir(tmp_path)
    convert(line, tmp_path / "other.wav")
    {
        "empty": path.touch,
        "text": lambda: path.write_text("This is not sound.\n" * 99),
        "header": lambda: write_floats(path, np.zeros((0, 1)), 48_000),
        "nan": lambda: write_floats(path, np.c_[[0.1] * 999 + [np.nan] * 9], 48_000),
        "picture": lambda: convert(line, path, "-f lavfi -i color=s=16x16:d=1 -an -f mp4"),
        "playlist": lambda: path.write_text("ffconcat version 1.0\nfile other.wav\n"),
    }[kind]()
    with pytest.raises(LipwrightError, match=r"\A.*bad\.wav.*\Z"):
        read_audio(path)


def test_seven_hours_are_refused(tmp_path):
    size = 7 * 3600 * 8000 * 4
    path = write_floats(tmp_path / "long.wav", np.zeros((1, 1)), 8000, size)
    with path.open("r+b") as file:
        file.truncate(44 + size)
    with pytest.raises(LipwrightError, match="longer than 6 hours"):
        read_audio(path)


def test_a_take_follows_the_chosen_voice_and_tells_of_the_other(
    perform, performance, line, tmp_path
):
    said = read_audio(line)
    channels = np.c_[said[::-1], 0 * said, 0.4 * said, np.zeros((len(said), 3))]
    path = write_floats(tmp_path / "a.wav", channels, SAMPLE_RATE)
    assert any("channels 1 and 3" in notice for notice in perform(path).notices)
    assert agreement(performance, perform(path, audio_channel=3))[0] > 0.99
