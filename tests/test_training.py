"""`track` and `train`, on a few real clips."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sounds
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lipwright.cli import main
from lipwright.errors import LipwrightError
from lipwright.inference.audio import read_audio
from lipwright.inference.backends.devices import choose_device
from lipwright.inference.engine import Engine
from lipwright.inference.phones.states import SILENT_STATES, states_of
from lipwright.inference.rates import FRAME_SAMPLES
from lipwright.inference.tracking.fitting import fit
from lipwright.inference.tracking.landmarks import LANDMARK_COUNT, Landmarks
from lipwright.motion.lips import REFERENCE
from lipwright.options.settings import Settings
from lipwright.training import loop
from lipwright.training.augmentation import acoustics, events, voices
from lipwright.training.cache import Cache
from lipwright.training.phone_times import read_states


@pytest.fixture
def track(tmp_path):
    def track(video):
        code = main(["track", str(video), "--out", str(tmp_path)])
        return None if code else dict(np.load(tmp_path / f"{video.stem}.track.npz"))

    return track


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


def test_tracked_lips_shut_on_b_and_open_on_vowels_however_the_head_is_tilted(
    track, shared, tmp_path
):
    video = shared / "corpus/video/grid_s1/bbaf2n.mp4"  # "bin blue at f two now"
    ffmpeg("-i", video, "-vf", "rotate=-0.2", "-crf", 12, tmp_path / "tilted.mp4")
    upright, tilted = track(video), track(tmp_path / "tilted.mp4")
    gaps = [REFERENCE.gap_mm(each["weights"]) for each in (upright, tilted)]
    assert gaps[0][(upright["seconds"] > 1.1) & (upright["seconds"] < 1.3)].min() < 1.5
    assert gaps[0].max() > 8
    assert np.corrcoef(gaps)[0, 1] > 0.97
    assert (tilted["head"] - upright["head"]).mean(axis=0)[2] == pytest.approx(0.2, abs=0.03)


def test_a_file_with_no_face_or_no_picture_is_named(track, tmp_path, line, capsys):
    ffmpeg("-f", "lavfi", "-i", "testsrc=d=1:s=128x128", tmp_path / "bars.mp4")
    assert track(tmp_path / "bars.mp4") is None
    assert track(line) is None
    told = capsys.readouterr().err
    assert "bars.mp4 shows no face" in told
    assert "line.flac has no picture" in told


def test_a_playlist_cannot_have_another_file_tracked(track, shared, tmp_path, capsys):
    shutil.copy(shared / "corpus/video/grid_s1/bbaf2n.mp4", tmp_path / "other.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert track(tmp_path / "list.mp4") is None
    assert "list.mp4 has no readable picture" in capsys.readouterr().err


def test_a_video_whose_title_is_not_unicode_is_tracked(track, shared, tmp_path):
    video, titled = shared / "corpus/video/grid_s1/bbaf2n.mp4", tmp_path / "titled.mkv"
    ffmpeg("-i", video, "-t", 1, "-metadata", "title=Cafe take", titled)
    titled.write_bytes(titled.read_bytes().replace(b"Cafe take", "Café take".encode("latin-1")))
    assert len(track(titled)["seconds"]) == 25


def test_landmarks_that_never_hold_together_as_one_face_count_as_no_face():
    points = np.random.default_rng(0).normal(0, 100, (30, LANDMARK_COUNT, 3)).astype(np.float32)
    with pytest.raises(LipwrightError, match=r"blur\.mp4 shows no face"):
        fit(Landmarks(np.arange(30) / 25, points), Path("blur.mp4"))


def test_a_corpus_becomes_weights_that_the_engine_loads_and_a_rerun_gives_the_same(
    shared, tmp_path, line
):
    for kind, count in (("speech", 4), ("video", 4), ("acting", 4)):
        rows = (shared / "corpus" / kind / "index.tsv").read_text("utf-8").splitlines()
        rows = [rows[0], *[row for row in rows if "\ttrain\t" in row][:count]]
        for row in rows[1:]:
            name = row.split("\t")[0]
            (tmp_path / kind / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(shared / "corpus" / kind / name, tmp_path / kind / name)
        # Reading this row would fail, which shows that dev rows are never read.
        (tmp_path / kind / "index.tsv").write_text("\n".join([*rows, "absent.mp4\tnobody\tdev"]))
    for out in ("first", "again"):
        options = {
            "--out": tmp_path / out,
            "--cache": tmp_path / "cache",
            "--effort": 0.002,
            "--tracker": shared / "tracker/face_landmarker.task",
        }
        assert (
            main(
                [
                    "train",
                    str(tmp_path),
                    "--new-encoder",
                    *(f"{key}={value}" for key, value in options.items()),
                ]
            )
            == 0
        )
    assert [each.read_bytes() for each in sorted((tmp_path / "first").iterdir())] == [
        each.read_bytes() for each in sorted((tmp_path / "again").iterdir())
    ]
    performance = Engine(weights_folder=tmp_path / "first").perform(read_audio(line), Settings())
    assert np.isfinite(performance.neutral).all()


def test_an_index_without_its_columns_is_refused(tmp_path, capsys):
    (tmp_path / "speech").mkdir()
    (tmp_path / "speech/index.tsv").write_text("path,speaker,split\na.wav,a,train\n")
    assert main(["train", str(tmp_path), "--out", str(tmp_path)]) == 1
    assert "tab-separated" in capsys.readouterr().err


def test_a_run_that_is_stopped_and_resumed_equals_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)

    def train(folder, stop_after=None):
        run = loop.Run(Cache(tmp_path / folder), choose_device("cpu"), seed=3)
        run.random("start")
        model, seen = torch.nn.Sequential(torch.nn.Dropout(0.2), torch.nn.Linear(96, 96)), []

        def losses(random):
            if len(seen) == stop_after:
                raise KeyboardInterrupt
            inputs = run.tensor(random.normal(size=(64, 96)))
            seen.append((model(inputs) - inputs).square().mean())
            return {"copy": seen[-1]}

        run.optimise("model", model, losses, steps=30, rate=0.02)
        return model[1].weight, seen

    unbroken, losses = train("unbroken")
    with pytest.raises(KeyboardInterrupt):
        train("broken", stop_after=11)
    resumed, rest = train("broken")
    assert len(rest) == 19
    assert torch.equal(resumed, unbroken)
    assert losses[-1] < 0.7 * losses[0]


@settings(max_examples=20)
@given(
    st.sampled_from(
        [voices.resized, voices.hurried, voices.whispered, voices.shouted, voices.sung]
    ),
    st.integers(0, 999),
)
def test_labels_follow_the_sound_through_every_change_of_voice_and_room(voice, seed):
    random = np.random.default_rng(seed)
    loud = np.arange(400) // 20 % 2 == 1
    sound = np.float32(
        random.normal(size=400 * FRAME_SAMPLES)
        * np.roll(loud.repeat(FRAME_SAMPLES), -FRAME_SAMPLES // 2)
    )
    changed, position = voice(sound, loud & (np.arange(400) % 20 < 5), 200, random)
    heard = acoustics.record(changed / changed.std() * 3, random)
    power = np.square(np.roll(heard, FRAME_SAMPLES // 2)).reshape(200, -1).mean(axis=1)
    onsets = np.diff(loud[np.rint(position).astype(int)].astype(int), prepend=0) > 0
    rise = np.diff(np.log(power + 0.05 * power.mean()), prepend=0)
    assert abs(np.argmax([np.roll(rise, -lag)[onsets].sum() for lag in range(-5, 6)]) - 5) <= 1


def test_phone_times_give_each_state_its_share_and_a_bad_row_is_named(tmp_path):
    path, seconds = tmp_path / "song.phones.tsv", np.arange(8) / 10 + 0.05
    path.write_text("0\t0.2\tN\n0.2\t0.3\tcl\n0.3\t0.7\tpy\n0.7\t0.8\tpau\n")
    assert read_states(path, seconds)[2:].tolist() == [
        states_of("P")[0],
        *states_of("P", "Y"),
        SILENT_STATES[1],
    ]
    path.write_text("0\t1\txq\n")
    with pytest.raises(LipwrightError, match=r"song\.phones\.tsv cannot be read"):
        read_states(path, seconds)


@settings(max_examples=12)
@given(st.sampled_from(list(events.MADE)), st.integers(0, 999))
def test_a_made_event_is_whole_frames_of_sound(name, seed):
    held = np.float32(sounds.sung_ah(0.16, 150))
    sound = events.MADE[name][0](held, np.random.default_rng(seed))
    assert len(sound) % FRAME_SAMPLES == 0
    assert 0.01 < sound.std() < 10
