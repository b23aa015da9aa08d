"""Curve files: what is written can be read again, by us or as its own programs read it."""

import json
import tempfile
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from heads import held_poses
from hypothesis import given
from hypothesis import strategies as st

from lipwright.errors import LipwrightError
from lipwright.motion.arkit import SHAPES, columns
from lipwright.motion.clips import MixedClip
from lipwright.motion.cues import CUE_SETS, cues
from lipwright.motion.face import mix, mix_shapes
from lipwright.motion.formats import formats, importer
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE, Performance
from lipwright.motion.phones import PHONES, Span
from lipwright.motion.sampling import frame_times, sample
from lipwright.options.settings import Settings

rates = st.sampled_from([12, 23.976, 24, 25, 29.97, 30, 50, 60, 120])


@st.composite
def performances(draw):
    """Smooth, random motion that does not start or end at rest."""
    random, count = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(2, 160))
    times = np.arange(count) / RATE

    def waves(width, size):
        hertz, phase = random.uniform(0, 1, width), random.uniform(0, 7, width)
        return np.float32(size * (1 + np.sin(6.28 * times[:, None] * hertz + phase)) / 2)

    edges = np.unique(np.r_[0, random.choice(times, count // 6), times[-1]]).tolist()
    phones = tuple(map(Span, edges[:-1], edges[1:], random.choice(PHONES, count).tolist()))
    shapes = waves(len(SHAPES), 0.1)
    shapes[:, columns("jawOpen")] += 0.3
    shapes[:, columns("eyeLookDown", "eyeLookUp", "eyeLookIn", "eyeLookOut")] = 0
    layers = shapes, shapes / 2, np.zeros(count, np.float32), waves(3, 0.3), waves(2, 0.3)
    return Performance(times[-1], *layers, phones, (Span(0, times[-1], 'café "x"'),))


def encode(name, performance, fps=30):
    return formats()[name].encode(MixedClip(performance, fps, Settings()))


def decode(data, suffix):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"take{suffix}")).write_bytes(data)
        return importer(path)(path)


@given(performances(), rates)
def test_resampling_covers_the_sound_and_stays_between_its_neighbours(performance, fps):
    times = frame_times(performance.seconds, fps)
    assert times[-2] < performance.seconds <= times[-1] + 1e-6
    expected = [np.interp(times, performance.times, each) for each in performance.neutral.T]
    assert pytest.approx(np.array(expected), abs=1e-5) == sample(performance.neutral, times).T


@pytest.mark.parametrize("name", ["a2f-json", "live-link-csv"])
@given(performances(), rates)
def test_weights_come_back_on_the_same_frames(name, performance, fps):
    face = mix(performance, frame_times(performance.seconds, fps), Settings())
    back = decode(encode(name, performance, fps), formats()[name].SUFFIX)
    assert back.seconds == pytest.approx(face.times[-1], abs=1e-4)
    # The tongue follows the phones, and moves faster than a Performance's rate can hold.
    again = sample(back.neutral + back.style, face.times)
    shapes = mix_shapes(performance, face.times, Settings()) if name == "a2f-json" else face.weights
    assert again[:, :-1] == pytest.approx(shapes[:, :-1], abs=0.01)
    if name == "live-link-csv":
        assert sample(back.head, face.times) == pytest.approx(face.head, abs=0.01)
        assert sample(back.eyes, face.times) == pytest.approx(face.eyes, abs=0.01)


@given(performances())
def test_rhubarbs_three_files_hold_the_same_unbroken_cues(performance):
    document = json.loads(encode("rhubarb-json", performance))
    spans = [(cue["start"], cue["end"], cue["value"]) for cue in document["mouthCues"]]
    root = ElementTree.fromstring(encode("rhubarb-xml", performance))
    found = root.iterfind("mouthCues/mouthCue")
    assert spans == [
        (float(each.get("start")), float(each.get("end")), each.text) for each in found
    ]
    rows = [row.split("\t") for row in encode("rhubarb-tsv", performance).decode().splitlines()]
    assert spans == [(float(a), float(b), n) for (a, n), (b, _) in pairwise(rows)]
    assert (root.tag, rows[0][0], rows[-1][1]) == ("rhubarbResult", "0.00", "X")
    assert spans[-1][1] == document["metadata"]["duration"] == round(performance.seconds, 2)
    shown = [name for start, end, name in spans for _ in range(round(100 * (end - start)))]
    assert shown == cues(performance, (np.arange(len(shown)) + 0.5) / 100, "rhubarb")


@given(performances(), rates)
def test_moho_shows_each_cue_on_its_frame_and_ends_at_rest(performance, fps):
    header, *rows = encode("moho-dat", performance, fps).decode().splitlines()
    keys = {int(frame): name for frame, name in map(str.split, rows)}
    wanted = [*cues(performance, frame_times(performance.seconds, fps), "preston-blair"), "rest"]
    shown = [keys[max(key for key in keys if key <= n + 1)] for n in range(len(wanted))]
    assert (header, shown) == ("MohoSwitch1", wanted)
    assert set(shown) <= set(CUE_SETS["preston-blair"])


@given(performances(), rates)
def test_a_games_clip_is_the_performance_between_two_rests(performance, fps):
    clip = json.loads(encode("game-json", performance, fps))
    times = np.arange(clip["frames"]) / clip["fps"]
    inside = (times >= 0.06) & (times <= performance.seconds)
    weights = mix_shapes(
        performance, times, Settings(), MixedClip(performance, fps, Settings(), True).life
    )
    for channel in clip["channels"]:
        values = np.array(channel["values"])
        assert values[0] == values[-1] == channel["rest"]
        wanted = weights[inside, SHAPES.index(channel["part"])]
        assert values[inside] == pytest.approx(wanted, abs=1e-3)
    assert "jawOpen" in [channel["part"] for channel in clip["channels"]]
    assert clip["words"] == [[0, round(performance.seconds, 3), 'café "x"']]
    assert clip["visemes"][-1][1] == round(performance.seconds, 3)


def test_an_imported_capture_seals_its_closures_and_drives_cues(performance):
    back = decode(encode("live-link-csv", performance, 60), ".csv")
    times = np.array([0.54, 4.29, 5.6])  # "Ah", the p of "happy", and silence.
    face = mix(back, times, Settings(style_strength=2))
    assert REFERENCE.gap_mm(face.weights)[1] < REFERENCE.rest_gap_mm
    assert (sample(back.closure, times) > 0.9).tolist() == [False, True, False]
    shown = cues(back, np.arange(565) / 100, "rhubarb")
    assert (shown[560], shown[429]) == ("X", "A")
    assert shown[54] in "CDE"


def test_a_real_live_link_take_is_read_and_its_columns_are_ours(shared, performance):
    data = (shared / "capture" / "live_link_face.csv").read_bytes()
    take = decode(data, ".csv")
    assert take.seconds == pytest.approx(9.965, abs=0.001)
    assert (take.neutral + take.style)[0, SHAPES.index("mouthFunnel")] == pytest.approx(0.1397427)
    assert encode("live-link-csv", performance).splitlines()[0] == data.splitlines()[0]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("Timecode,JawOpen\n23:59:59:58,0\n00:00:00:00,1\n00:00:00:02,0", 4 / 60),
        ("Timecode,JawOpen\n01:00:00:23,0\n01:00:00:24,1\n01:00:01:00,0", 2 / 25),
        ("Take 1\r\ntimecode;jawOpen\r\n01:00:00:00,5;0\r\n;\r\n01:00:00:06,5;0,5", 0.1),
        ("Timecode,BlendShapeCount,JawOpen\n01:00:00:00,1,0\n01:00:00:03,0\n01:00:00:06,1,1", 0.1),
        ("Timecode,JawOpen" + "".join(f"\n10:00:00:{n:02},0" for n in range(25)), 0.8),
        ("Timecode,JawOpen" + "".join(f"\n00:00:00:{n:02}.000,0" for n in range(25)), 0.8),
        ("Timecode,JawOpen" + "".join(f"\n10:00:00:{n:02}.453,0" for n in range(20, 51)), 0.5),
        ("Timecode,JawOpen" + "".join(f"\n10:00:00:{n:02}.453,0" for n in range(0, 26, 2)), 0.4),
    ],
)
def test_midnight_other_clocks_spreadsheets_and_lost_frames_keep_time(text, seconds):
    assert decode(text.encode(), ".csv").seconds == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        (".csv", "", "no header row"),
        (".csv", "Timecode,JawOpen", "no frames"),
        (".csv", "Timecode,JawOpen,MouthClose\n00:00:00:00,0,0\n00:00:00:02,0.", "row 3"),
        (".csv", "Timecode,JawOpen\n00:00:00:00,nan", "neither weights"),
        (".csv", "Timecode,JawOpen\n00:00:00:02,0\n00:00:00:00,0", "backwards"),
        (".csv", "Timecode,JawOpen\n00:00:00:00,0\n07:00:00:00,0", "longer than 6 hours"),
        (".csv", "Timecode,JawOpen\n1:00:00:00,0\n1:00:00:02,0\n2:00:00:04,0", "3600 s at row 4"),
        (".json", '{"exportFps":30,"facsNames":["jawOpen"],"weightMat":[[0', "not Audio2Face"),
        (".json", '{"mouthCues":[]}', "not Audio2Face"),
        (".json", '{"exportFps":0,"facsNames":["jawOpen"],"weightMat":[[0]]}', "frame rate"),
        (".json", '{"exportFps":30,"facsNames":["jaw_drop"],"weightMat":[[0]]}', "no jawOpen"),
        (".json", '{"exportFps":30,"facsNames":["jawOpen"],"weightMat":[[55]]}', "neither weights"),
    ],
)
def test_a_bad_capture_is_named_with_its_cause(suffix, text, cause):
    with pytest.raises(LipwrightError, match=f"take{suffix}.*{cause}"):
        decode(text.encode(), suffix)


def test_audio2face_json_has_its_columns_where_audio2face_does():
    names = json.loads(encode("a2f-json", held_poses()))["facsNames"]
    assert names[:2] + names[7:8] == ["eyeBlinkLeft", "eyeLookDownLeft", "eyeBlinkRight"]
    assert names[14:19] == ["jawForward", "jawLeft", "jawRight", "jawOpen", "mouthClose"]
    assert names[21:24] + names[51:] == ["mouthLeft", "mouthRight", "mouthSmileLeft", "tongueOut"]
