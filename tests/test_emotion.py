"""Emotion over speech, rigs' own emotion shapes, and what Auto makes of a voice."""

from dataclasses import replace

import numpy as np
import pytest
from heads import MOMENTS, STILL, held_poses
from hypothesis import given
from hypothesis import strategies as st
from test_rigs import OCULUS, at, recognised

from lipwright.inference.engines.emotion import HEARD, suggest
from lipwright.motion.arkit import SHAPES, columns
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE, Performance
from lipwright.motion.phones import Span
from lipwright.motion.sampling import frame_times
from lipwright.options.settings import EMOTIONS
from lipwright.rigs.rig import Rig
from lipwright.rigs.sources import own_emotions
from lipwright.training.corpus import read_index

TIMES = frame_times(held_poses().seconds, 30)
VROID = [f"Fcl_MTH_{name}" for name in "AIUEO"] + [
    f"Fcl_{part}_{name}"
    for part in ("ALL", "BRW", "EYE", "MTH")
    for name in ("Angry", "Fun", "Joy", "Sorrow", "Surprised")
]


def felt(keyed=None, performance=None, **options):
    return mix(performance or held_poses(), TIMES, replace(STILL, **options), keyed or {})


def moved_by(emotion, names, moment="silence"):
    rig = Rig.of(recognised(names)[1])
    settings = replace(STILL, emotion=emotion)
    face = mix(held_poses(), TIMES, settings, own_emotions=own_emotions(rig.linked))
    values = zip(rig.controls, rig.values(face)[at(moment)].tolist(), strict=True)
    return {control.path: value for control, value in values if value > 0.01}


@given(st.fixed_dictionaries({name: st.sampled_from([0, 0.4, 1]) for name in EMOTIONS}))
def test_under_any_blend_the_lips_seal_open_and_round(amounts):
    weights = felt(**amounts).weights
    gap, width = REFERENCE.gap_mm(weights), REFERENCE.width_mm(weights)
    assert 0 <= weights.min() <= weights.max() <= 1
    assert gap[at("p")] < 0.1
    assert gap.min() > -0.1
    assert gap[at("f")] < 8 < gap[at("ah")]
    assert width[at("oo")] < min(REFERENCE.rest_width_mm, width[at("ee")] - 8)


def test_each_emotion_looks_unlike_every_other():
    faces = np.array([felt(emotion=name).weights[at("ee")] for name in ("neutral", *EMOTIONS)])
    apart = np.linalg.norm(faces[:, None] - faces, axis=2)
    assert apart[np.triu_indices(len(faces), 1)].min() > 1


@pytest.mark.parametrize("emotion", EMOTIONS)
def test_the_upper_face_holds_still_while_the_mouth_speaks(emotion):
    upper = [n for n, name in enumerate(SHAPES) if name.startswith(("brow", "eye", "cheek"))]
    assert np.ptp(felt(emotion=emotion).weights[:, upper], axis=0).max() < 1e-6


def test_keyed_sliders_go_from_one_emotion_to_another_and_intensity_scales_both():
    rising = np.linspace(0, 1, len(TIMES), dtype=np.float32)
    keyed = {"joy": 1 - rising, "anger": rising}
    full, half = (felt(keyed, emotion_intensity=each).weights for each in (1, 0.5))
    smile, frown = columns("mouthSmileLeft", "browDownLeft")
    assert full[0, smile] > 0.6 > 0.01 > full[-1, smile]
    np.testing.assert_allclose(full[:, frown], rising, atol=1e-6)
    np.testing.assert_allclose(half[:, frown], rising / 2, atol=1e-6)


def test_only_auto_shows_what_the_voice_suggests_and_a_saved_take_keeps_it():
    layer = np.zeros((len(held_poses().neutral), len(EMOTIONS)), np.float32)
    layer[round(MOMENTS["oo"] * RATE) :, EMOTIONS.index("anger")] = 0.75
    take = Performance.from_bytes(replace(held_poses(), emotion=layer).to_bytes())
    (frown,) = columns("browDownLeft")
    brows = felt(performance=take, emotion="auto").weights[:, frown]
    assert (brows[at("ah")], brows[at("ee")]) == (0, 0.75)
    assert not felt(performance=take).weights[:, frown].any()


@pytest.mark.parametrize(
    ("names", "emotion", "used"),
    [
        ([*"aiueo", "joy", "angry", "sorrow", "fun"], "sadness", {"sorrow"}),
        ([*"aiueo", "happy", "angry", "sad", "surprised"], "fear", {"sad", "surprised"}),
        (VROID, "joy", {"Fcl_BRW_Fun", "Fcl_EYE_Fun", "Fcl_MTH_Fun"}),
        ([*"あいうえお", "怒り", "困る"], "anger", {"怒り"}),
        ([*SHAPES, "Happy"], "joy", {"Happy"}),
        ([*OCULUS, "mouthSmile_L", "mouthSmile_R"], "joy", {"mouthSmile_L", "mouthSmile_R"}),
    ],
)
def test_a_rig_shows_an_emotion_with_its_own_shapes_alone(names, emotion, used):
    assert moved_by(emotion, names).keys() == used
    assert not moved_by("neutral", names)


def test_an_emotion_that_a_rig_lacks_is_the_authored_one():
    assert moved_by("anger", [*SHAPES, "Happy"]) == moved_by("anger", SHAPES)


def test_a_rigs_own_smile_gives_way_on_oo_and_its_eyes_do_not():
    values = moved_by("joy", VROID, "oo")
    assert values["Fcl_MTH_Fun"] < 0.3
    assert values["Fcl_EYE_Fun"] == 1


def test_a_smile_beside_visemes_takes_no_part_in_speech():
    assert "mouthSmile_L" not in moved_by("neutral", [*OCULUS, "mouthSmile_L"], "ee")


def heard(*phrases):
    """From each phrase's (seconds, emotion), where no emotion is a pause."""
    ends = np.cumsum([seconds for seconds, _ in phrases])
    phones = [
        Span(end - seconds, end, "AA" if name else "SIL")
        for (seconds, name), end in zip(phrases, ends, strict=True)
    ]
    rows = [HEARD.index(name or "fear") for _, name in phrases]
    lengths = [round(seconds * RATE) for seconds, _ in phrases]
    return suggest(np.eye(len(HEARD), dtype=np.float32)[rows].repeat(lengths, axis=0), phones)


def test_auto_follows_each_phrase_comes_before_it_and_fades_in_a_long_pause():
    layer = heard((1, ""), (2, "anger"), (0.6, ""), (2, "joy"), (3, ""), (2, "neutral"))
    shown = [EMOTIONS[row.argmax()] if row.max() > 0.5 else "" for row in layer[::RATE]]
    assert shown == ["", "anger", "anger", "anger", "joy", "joy", "joy", "", "", "", ""]
    assert not layer[round(7 * RATE) :].any()


def test_a_syllable_or_silence_alone_suggests_nothing():
    assert not heard((1, ""), (0.2, "anger"), (1, "")).any()
    assert not heard((2, "")).any()


@given(st.lists(st.tuples(st.integers(1, 400), st.sampled_from(["", *HEARD])), min_size=1))
def test_auto_never_jumps(phrases):
    layer = heard(*((frames / RATE, name) for frames, name in phrases))
    assert len(layer) == sum(frames for frames, _ in phrases)
    assert 0 <= layer.min() <= layer.sum(axis=1).max() <= 1
    assert np.abs(np.diff(layer, axis=0)).max(initial=0) < 0.07


def test_the_model_hears_unseen_actors_and_leaves_plain_reading_calm(shared, perform):
    clips = read_index(shared / "corpus/speech", "dev")

    def is_right(clip):
        layer = perform(clip.path).emotion
        called = EMOTIONS[layer.sum(axis=0).argmax()] if layer.any() else "neutral"
        return called == (clip.emotion or "neutral")

    acted = [clip for clip in clips if clip.emotion in EMOTIONS][::5]
    read = [clip for clip in clips if clip.collection == "librispeech"][::12]
    assert np.mean(list(map(is_right, acted))) >= 0.6
    assert np.mean(list(map(is_right, read))) >= 0.8
