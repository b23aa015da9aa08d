"""Every kind of capture, in the folders that it comes in, and `evaluate` on them."""

import json
import pickle
import shutil

import mesh_sets
import numpy as np
import pytest
from heads import FLAME_LIPS, ict_donor
from phone_takes import live_link_take

from lipwright.cli import main
from lipwright.errors import LipwrightError
from lipwright.inference.engine import Engine
from lipwright.motion.arkit import columns
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE
from lipwright.training.cache import Cache
from lipwright.training.captures import read_captures
from lipwright.training.captures.finder import Finder


@pytest.fixture(scope="module")
def engine():
    return Engine()


@pytest.fixture(scope="module")
def performance(perform, line):
    return perform(line, engine="precise")


@pytest.fixture
def read(engine, tmp_path):
    def read(*paths, split="train"):
        sources = Finder(Cache(tmp_path / ".cache"), split).find(paths or [tmp_path])
        return read_captures(sources, engine)

    return read


def gaps_mm(capture):
    seen = capture.motion.seen
    return np.flatnonzero(seen) / RATE, REFERENCE.gap_mm(capture.motion.weights[seen])


def assert_follows(capture, performance, late_seconds=0):
    times, gap_mm = gaps_mm(capture)
    true_mm = REFERENCE.gap_mm(performance.neutral + performance.style)
    assert np.abs(gap_mm - np.interp(times - late_seconds, performance.times, true_mm)).mean() < 1


def test_a_live_link_take_is_read_from_its_calibrated_table_and_its_movie(
    read, tmp_path, line, performance
):
    table = live_link_take(tmp_path / "20260101_Slate_1", line, performance)
    rows = table.read_text().splitlines()
    for lost in (*range(1, 13), *range(120, 150)):
        rows[lost] = rows[lost].split(",")[0] + ",0"
    table.write_text("\n".join(rows))
    (capture,), problems = read()
    assert (capture.name, problems) == (str(table), [])
    assert not capture.motion.seen[[5, 110]].any()
    assert capture.motion.seen[[20, 90, 130]].all()
    assert_follows(capture, performance)


def test_a_take_whose_sound_is_late_is_put_in_sync(read, tmp_path, line, performance):
    live_link_take(tmp_path / "late", line, performance, "adelay=200")
    (capture,), _ = read()
    assert_follows(capture, performance, late_seconds=0.2)


def test_a_real_phones_open_lips_at_rest_are_read_as_shut(read, tmp_path, shared, line):
    shutil.copy(shared / "capture/live_link_face.csv", tmp_path / "take.csv")
    shutil.copy(line, tmp_path / "take.flac")
    (capture,), _ = read()
    assert abs(np.percentile(gaps_mm(capture)[1], 1)) < 1.2  # The phone's own is 2.5.


def test_a_video_is_tracked_once_and_its_track_file_finds_it_from_another_folder(
    read, tmp_path, shared
):
    video = tmp_path / "shot.MP4"
    shutil.copy(shared / "corpus/video/grid_s1/bbaf2n.mp4", video)
    (first,), _ = read(video)
    (entry,) = (tmp_path / ".cache/landmarks").iterdir()
    made = entry.stat().st_mtime_ns
    (again,), _ = read(video)
    assert entry.stat().st_mtime_ns == made
    assert main(["track", str(video), f"--out={tmp_path / 'tracks'}"]) == 0
    (stored,), _ = read(tmp_path / "tracks")
    assert gaps_mm(first)[1].max() > 8
    assert np.array_equal(first.motion.weights, again.motion.weights)
    assert np.allclose(first.motion.weights, stored.motion.weights, atol=1e-4)


def test_each_bad_file_is_named_with_its_cause_and_the_good_one_is_read(
    read, tmp_path, line, performance
):
    table = live_link_take(tmp_path / "good", line, performance)
    shutil.copy(table, tmp_path / "mute.csv")
    shutil.copy(line, tmp_path / "voice.flac")
    for name in ("cut.mov", "takes.zip", "torn.track.npz", "._junk.mov", "notes.txt"):
        (tmp_path / name).write_bytes(b"not what it says")
    for name, version, fps in (("newer", 2, 25), ("slow", 1, 12)):
        frames = {"weights": np.zeros((40, 52)), "head": np.zeros((40, 3))}
        np.savez(tmp_path / f"{name}.track", version=version, seconds=np.arange(40) / fps, **frames)
        shutil.copy(line, tmp_path / f"{name}.flac")
    (tmp_path / "good/loop").symlink_to(tmp_path)
    captures, problems = read()
    assert len(captures) == 1
    expected = [
        "cut.mov cannot be read as sound",
        "mute.csv has no sound",
        "newer.track.npz was saved by a newer",
        "slow.track.npz has too few frames a second",
        "takes.zip is an archive",
        "torn.track.npz is not a whole track",
        "voice.flac is only sound",
    ]
    assert [want in got for want, got in zip(expected, sorted(problems), strict=True)] == [True] * 7


def test_a_folder_with_no_captures_is_refused(read):
    with pytest.raises(LipwrightError, match="no captures in"):
        read()


@pytest.mark.parametrize(
    "layout", [mesh_sets.vocaset_scans, mesh_sets.vocaset_arrays, mesh_sets.prepared]
)
def test_vocaset_opens_the_reference_head_as_far_as_its_own(read, tmp_path, shared, layout):
    vertices, triangles = mesh_sets.flame_sentence(shared)
    layout(tmp_path, vertices, triangles)
    (capture,), problems = read()
    assert not problems
    assert len(capture.samples) == pytest.approx(16000 * mesh_sets.SECONDS, abs=2)
    times, gap_mm = gaps_mm(capture)
    own_mm = 1000 * (vertices[:, FLAME_LIPS[0], 1] - vertices[:, FLAME_LIPS[1], 1])
    assert np.corrcoef(gap_mm, mesh_sets.opening(times))[0, 1] > 0.99
    assert np.ptp(gap_mm) == pytest.approx(np.ptp(own_mm), rel=0.15)


@pytest.mark.parametrize("packed", [False, True])
def test_biwi_gives_back_the_shapes_that_moved_it(read, tmp_path, shared, packed):
    vertices, triangles, weights = mesh_sets.ict_sentence(ict_donor(shared))
    mesh_sets.biwi_scans(tmp_path, vertices, triangles, packed)
    (capture,), problems = read()
    assert not problems
    times, gap_mm = gaps_mm(capture)
    true_mm = np.interp(times, np.arange(len(weights)) / 25, REFERENCE.gap_mm(weights))
    assert np.abs(gap_mm - true_mm).mean() < 1
    rounding = capture.motion.weights[capture.motion.seen, columns("mouthPucker")[0]]
    assert np.corrcoef(rounding, mesh_sets.pucker(times))[0, 1] > 0.85


def test_a_sentence_that_lacks_a_frame_is_named(read, tmp_path, shared):
    mesh_sets.vocaset_scans(tmp_path, *mesh_sets.flame_sentence(shared))
    next(tmp_path.rglob("*.000007.ply")).unlink()
    assert "sentence01 cannot be read as meshes (frames are missing)" in read()[1][0]


def test_a_pickle_that_names_a_function_is_refused(read, tmp_path):
    np.save(tmp_path / "data_verts.npy", np.zeros((1, 5023, 3)))
    (tmp_path / "subj_seq_to_idx.pkl").write_bytes(pickle.dumps({"subject": print}))
    with pytest.raises(LipwrightError, match=r"asks to run builtins\.print"):
        read()


def test_evaluate_scores_an_indexs_dev_rows_and_the_engine_beats_a_still_face(
    tmp_path, line, performance, capsys
):
    table = live_link_take(tmp_path / "take", line, performance).relative_to(tmp_path)
    rows = ["path\tspeaker\tsplit", f"{table}\tann\tdev", "absent.mp4\tbob\ttrain"]
    (tmp_path / "index.tsv").write_text("\n".join(rows))
    report = tmp_path / "figures.json"
    assert main(["evaluate", str(tmp_path), "--engine=precise", f"--json={report}"]) == 0
    still, precise = json.loads(report.read_bytes())["engines"].values()
    assert precise["lve_mm"] < still["lve_mm"] / 2
    assert precise["speed"] > 0
    assert list(precise["clips"]) == [str(tmp_path / table)]
    assert f"| precise    | {precise['lve_mm']:.2f}" in capsys.readouterr().out
