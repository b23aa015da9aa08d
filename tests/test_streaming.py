"""The `streaming` engine, its feed-sound, get-frames interface, and `lipwright stream`."""

import gc
import io
import json
import os
import subprocess
import sys
from dataclasses import replace
from inspect import isroutine

import numpy as np
import pytest
import soxr
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lipwright.cli import main
from lipwright.errors import LipwrightError
from lipwright.inference.audio import read_audio
from lipwright.inference.backends.devices import Device
from lipwright.inference.engine import Engine
from lipwright.inference.engines.streaming import Decoding
from lipwright.inference.live import LOOK_AHEAD_SECONDS, FaceStream
from lipwright.inference.networks.causal_decoder import CausalDecoder, temporal_bias
from lipwright.inference.networks.weights import FOLDER, load
from lipwright.inference.rates import SAMPLE_RATE
from lipwright.motion.arkit import SHAPES, columns
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.phones import BILABIALS, SILENCE
from lipwright.motion.sampling import frame_times
from lipwright.options.settings import Settings

STREAMING = Settings(engine="streaming")
JAW = SHAPES.index("jawOpen")


@pytest.fixture(scope="module")
def engine():
    return Engine("cpu")


@pytest.fixture(scope="module")
def sound(line):
    return read_audio(line)


@pytest.fixture(scope="module")
def opening(sound):
    """Enough to hold speech, and quick to stream."""
    return sound[: round(1.2 * SAMPLE_RATE)]


@pytest.fixture(scope="module")
def frames(engine, sound):
    return streamed(engine, [sound])


@pytest.fixture(scope="module")
def whole(engine, sound):
    """Before it is sized by the effort in its voice, which needs the whole line."""
    return engine.streaming.perform(sound, None)


def streamed(engine, chunks, rate=SAMPLE_RATE, **options):
    stream = FaceStream(engine, rate, **options)
    return [frame for chunk in chunks for frame in stream.feed(chunk)] + stream.finish()


def numbers(frames):
    return np.array([np.hstack([frame.seconds, *frame[3:7]]) for frame in frames])


def weights(frames):
    return np.array([frame.weights for frame in frames])


def gap_mm(frames):
    return REFERENCE.gap_mm(weights(frames))


def test_a_stream_speaks_like_the_precise_engine_shuts_on_p_b_m_and_ends_at_rest(
    engine, sound, frames
):
    precise = engine.perform(sound, Settings(engine="precise"))
    times, gaps = np.array([frame.seconds for frame in frames]), gap_mm(frames)
    theirs = REFERENCE.gap_mm(mix(precise, times, Settings()).weights)
    assert np.corrcoef(gaps, theirs)[0, 1] > 0.85
    shut = [
        gaps[(times > start - 0.03) & (times < end + 0.03)].min() < 1.5
        for start, end, name in precise.phones
        if name in BILABIALS
    ]
    assert len(shut) >= 3
    assert all(shut)
    assert {frame.phone for frame in frames} > {SILENCE, "M"}
    assert [frame.number for frame in frames] == list(range(len(frames)))
    assert frames[-1].weights[JAW] == 0


@pytest.mark.parametrize("silence_seconds", [0, 4.5])
def test_the_first_vowel_after_a_silence_opens_the_mouth(engine, opening, silence_seconds):
    room = np.random.default_rng(0).normal(0, 1e-3, round(silence_seconds * SAMPLE_RATE))
    frames = FaceStream(engine, SAMPLE_RATE).feed(np.concatenate([room, opening]))
    first_vowel = frames[round((silence_seconds + 0.45) * 30)]
    assert first_vowel.phone in ("AA", "AO")  # Many speakers make no difference between them.
    assert gap_mm([first_vowel]) > 8


def test_a_whole_sound_gives_the_mouth_that_a_stream_of_it_does(whole, sound, frames):
    assert whole.seconds == len(sound) / SAMPLE_RATE <= whole.times[-1]
    assert whole.closure.max() == 1
    times = frame_times(whole.seconds - 0.2, 30)
    gaps = REFERENCE.gap_mm(mix(whole, times, STREAMING).weights)
    assert np.abs(gaps - gap_mm(frames)[: len(times)]).mean() < 0.02


def test_a_script_times_the_words_of_a_whole_sound(engine, sound, line):
    script = line.with_suffix(".txt").read_text()
    performance = engine.perform(sound, replace(STREAMING, transcript=script))
    assert len(performance.words) == len(script.split())


@pytest.mark.parametrize("rate", [SAMPLE_RATE, 44_100])
def test_chunk_size_does_not_change_the_result(engine, opening, rate):
    samples = soxr.resample(opening, SAMPLE_RATE, rate)
    at_once = numbers(streamed(engine, [samples], rate))

    @settings(max_examples=3)
    @given(st.lists(st.integers(0, len(samples)), min_size=1, max_size=30), st.integers(1, 200))
    def holds(cuts, singles):
        chunks = np.split(samples, sorted([*cuts, *range(4000, 4000 + singles)]))
        assert np.array_equal(numbers(streamed(engine, chunks, rate)), at_once)

    holds()


def test_later_sound_never_changes_frames_already_given(engine, opening, frames):
    given_so_far = FaceStream(engine, SAMPLE_RATE).feed(opening)
    bang = np.random.default_rng(0).normal(0, 100, SAMPLE_RATE // 2)
    interrupted = streamed(engine, [np.concatenate([opening, bang])])
    count = len(given_so_far)
    assert gap_mm(given_so_far).max() > 5
    assert np.array_equal(numbers(given_so_far), numbers(frames[:count]))
    assert np.array_equal(numbers(given_so_far), numbers(interrupted[:count]))
    assert not np.allclose(numbers(interrupted), numbers(frames[: len(interrupted)]))


@pytest.mark.parametrize(("rate", "fps"), [(8000, 240), (16_000, 23.976), (48_000, 60)])
def test_every_frame_is_given_within_300_ms_of_its_sound(engine, rate, fps):
    stream, count = FaceStream(engine, rate, fps), 0
    for _ in range(800):
        count += len(stream.feed(np.zeros(rate // 1000, np.int16)))
        assert stream.seconds - count / fps <= LOOK_AHEAD_SECONDS <= 0.3
    assert count


def test_rate_and_level_hardly_matter(engine, opening, frames):
    quiet = soxr.resample(opening, SAMPLE_RATE, 48_000) / 1000
    gaps = gap_mm(FaceStream(engine, 48_000).feed(quiet))
    assert np.abs(gaps - gap_mm(frames)[: len(gaps)]).mean() < 0.3


@torch.inference_mode()
def test_the_cache_gives_what_the_whole_prefix_does():
    decoder = load(FOLDER / "streaming.safetensors", CausalDecoder)[0]
    sound = torch.randn(1, 240, decoder.from_sound.in_features, generator=torch.manual_seed(0)) / 9
    decoding = Decoding(Engine(Device("cpu", torch.float32)).streaming)
    steps = [(decoding.step(part.numpy()), decoding.codes) for part in sound.split(4, dim=1)]
    mouths = np.concatenate([mouth for mouth, _ in steps])
    codes, bias = torch.tensor(np.hstack([codes for _, codes in steps])), temporal_bias(240)
    previous = torch.nn.functional.pad(codes, (0, 0, 1, -1))
    at_once = decoder.codebook.nearest(decoder(previous, decoder.condense(sound, bias), 0, bias))
    assert (at_once == codes).float().mean() > 0.999  # A code may lie midway between two entries.
    assert np.allclose(decoder.codebook.decode(codes)[0], mouths, atol=1e-5)


def held_bytes(root, shared):
    """Of the arrays that `root` leads to, other than through what it shares."""
    seen, waiting, total = {id(each) for each in shared}, [root], 0
    while waiting:
        each = waiting.pop()
        if id(each) not in seen and not isinstance(each, type) and not isroutine(each):
            seen.add(id(each))
            total += each.nbytes if isinstance(each, np.ndarray | torch.Tensor) else 0
            waiting += gc.get_referents(each)
    return total


def test_in_silence_the_face_rests_and_blinks_and_the_stream_stops_growing(engine):
    stream = FaceStream(engine, SAMPLE_RATE)
    hiss = np.random.default_rng(0).normal(size=4 * SAMPLE_RATE)
    frames = stream.feed(np.zeros(SAMPLE_RATE)) + stream.feed(hiss)
    before = held_bytes(stream, [engine.phone_model, engine.backend, engine.streaming])
    frames += stream.feed(hiss)
    assert (
        held_bytes(stream, [engine.phone_model, engine.backend, engine.streaming])
        == before
        > 100_000
    )
    assert not weights(frames)[:, JAW].any()
    assert weights(frames)[:, columns("eyeBlink")].max() == 1


def test_sliders_apply_and_can_be_moved_while_it_runs(engine, opening, frames):
    stream = FaceStream(engine, SAMPLE_RATE, settings=Settings(time_offset=0.1))
    late = weights(stream.feed(opening))[:, JAW]
    assert np.allclose(late[3:], weights(frames)[: len(late) - 3, JAW], atol=1e-4)
    stream.settings = replace(stream.settings, jaw=0, joy=1)
    moved = weights(stream.feed(opening))
    assert moved[:, JAW].max() < 0.3 * late.max()
    assert moved[:, columns("mouthSmile")].mean() > 0.2


@pytest.mark.parametrize(
    ("samples", "cause"),
    [(np.zeros((9, 2)), "one channel"), (b"\0\0", "one channel"), ([np.nan], "not numbers")],
)
def test_bad_samples_are_refused_and_the_stream_goes_on(engine, opening, frames, samples, cause):
    stream = FaceStream(engine, SAMPLE_RATE)
    with pytest.raises(LipwrightError, match=cause):
        stream.feed(samples)
    after = stream.feed(opening[:8000])
    assert np.array_equal(numbers(after), numbers(frames[: len(after)]))


def test_an_option_that_needs_the_whole_line_is_refused(engine):
    with pytest.raises(LipwrightError, match="transcript"):
        FaceStream(engine, SAMPLE_RATE, settings=Settings(transcript="Hello"))


def test_the_command_answers_while_its_input_is_open_and_ends_quietly_with_its_reader(
    opening, frames, package_path
):
    options = f"--rate {SAMPLE_RATE} --format f32le --channels 2 --device cpu".split()
    with subprocess.Popen(
        [sys.executable, "-m", "lipwright", "stream", *options],
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        env=os.environ | {"PYTHONPATH": str(package_path)},
    ) as process:
        data = opening.repeat(2).astype("<f4").tobytes()
        for part in (data[:1001], data[1001:]):
            process.stdin.write(part)
            process.stdin.flush()
        lines = [json.loads(process.stdout.readline()) for _ in range(27)]
        process.stdout.close()
        process.stdin.close()
        assert process.wait(60) == 0
        assert process.stderr.read().decode().count("\n") == 1
    assert [line["frame"] for line in lines] == list(range(27))
    told = [[line["weights"][name] for name in SHAPES] for line in lines]
    assert np.allclose(told, weights(frames[:27]), atol=1e-4)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (b"RIFF....WAVE", "--rate 16000", "not raw samples"),
        (b"", "--rate 16", "8000"),
        (b"", "--rate 16000 --emotion auto", "whole line"),
    ],
)
def test_the_command_names_what_is_wrong(monkeypatch, capsys, data, options, cause):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
    assert main(["stream", *options.split()]) == 1
    printed = capsys.readouterr()
    assert cause in printed.err
    assert not printed.out
