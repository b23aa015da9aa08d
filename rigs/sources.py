"""The sources: the shapes of a Face that a rig's controls can follow."""

from collections.abc import Collection

import numpy as np

from ..motion.arkit import SHAPES
from ..motion.emotion import express, spreading
from ..motion.face import Face
from ..motion.gaze import as_shapes
from ..motion.performance import Floats
from ..motion.visemes import VISEMES
from ..options.settings import EMOTIONS

HEAD = ("headNod", "headTurn", "headTilt")
EYES = ("eyesNod", "eyesTurn")
"""The head and the eyes are in radians, either way. Every other source is a weight from 0 to 1."""
EMOTION_MOUTHS = tuple(f"{name}Mouth" for name in EMOTIONS)
"""The part of an emotion's pose that gives way to speech."""
SOURCES = (*SHAPES, "tongueUp", *VISEMES, *HEAD, *EYES, *EMOTIONS, *EMOTION_MOUTHS)
COLUMN = {name: column for column, name in enumerate(SOURCES)}
VISEME_COLUMNS = [COLUMN[name] for name in VISEMES]
MOUTH = frozenset(name for name in SOURCES if name in VISEMES or name.startswith(("jaw", "mouth")))
OPENERS = ("jawOpen", "aa")
FEELINGS = frozenset((*EMOTIONS, *EMOTION_MOUTHS))
CORNERS = tuple(name for name in SHAPES if name.startswith(("mouthSmile", "mouthFrown")))
"""A mouth that speaks by visemes keeps these, for emotion alone."""

_STAND_INS: dict[str, tuple[dict[str, float], ...]] = {
    "aa": ({"E": 1.0}, {"oh": 0.8}),
    "E": ({"aa": 0.4, "ih": 0.5}, {"aa": 0.65}),
    "ih": ({"E": 0.65}, {"aa": 0.35}),
    "oh": ({"aa": 0.4, "ou": 0.6}, {"aa": 0.6}),
    "ou": ({"oh": 0.6}, {"aa": 0.25}),
    "FF": ({"ih": 0.2},),
    "TH": ({"DD": 1.0}, {"E": 0.35}, {"aa": 0.2}),
    "DD": ({"nn": 1.0}, {"ih": 0.55}, {"E": 0.35}, {"aa": 0.2}),
    "nn": ({"DD": 1.0}, {"ih": 0.5}, {"E": 0.3}, {"aa": 0.2}),
    "kk": ({"E": 0.45}, {"aa": 0.3}),
    "SS": ({"ih": 0.6}, {"E": 0.25}, {"aa": 0.12}),
    "CH": ({"ih": 0.35, "ou": 0.45}, {"aa": 0.2}),
    "RR": ({"ou": 0.5, "E": 0.2}, {"oh": 0.4}, {"aa": 0.25}),
}
"""For a viseme that a rig lacks, the first mixture whose parts it has. None sums to over 1."""

_MIXED_EMOTIONS = {
    "fear": {"sadness": 0.6, "surprise": 0.5},
    "disgust": {"anger": 0.6, "sadness": 0.35},
    "surprise": {"fear": 0.7},
}
"""Mixtures that stand in for a rig that has poses for only some emotions, and no brows to make the
others with.
"""


def source_weights(face: Face, linked: frozenset[str]) -> Floats:
    """(frames, sources), zero but for those `linked`."""
    emotions = _emotions(face.emotions, linked)
    speech = face.weights, face.tongue_up, face.visemes, face.head, face.eyes
    weights = np.column_stack([*speech, emotions, emotions * spreading(face.visemes)[:, None]])
    for viseme, mixtures in _STAND_INS.items():
        if viseme not in linked:
            mixture = next((each for each in mixtures if each.keys() <= linked), {})
            for name, share in mixture.items():
                weights[:, COLUMN[name]] += share * face.visemes[:, VISEMES.index(viseme)]
    if linked.isdisjoint(EYES):
        weights[:, : len(SHAPES)] += as_shapes(face.eyes)
    if "aa" in linked and "jawOpen" not in linked:
        corners = [COLUMN[name] for name in CORNERS]
        still = np.zeros_like(face.weights)
        felt = express(still, face.visemes, face.emotions, own_emotions(linked))
        weights[:, corners] = felt[:, corners]
    weights[:, [name not in linked for name in SOURCES]] = 0
    return weights


def own_emotions(linked: Collection[str]) -> list[str]:
    """The emotions that these sources hold a pose for, which is then used in place of the authored
    one.
    """
    return [name for name in EMOTIONS if name in linked or f"{name}Mouth" in linked]


def shows_emotion(linked: frozenset[str]) -> bool:
    return not linked.isdisjoint({*FEELINGS, *CORNERS, "browInnerUp", "browDownLeft"})


def lacking(linked: Collection[str]) -> tuple[str, ...]:
    """Which of blink, smile and look these sources cannot do."""
    needs: dict[str, tuple[str, ...]] = {
        "blink": ("eyeBlink",),
        "smile": ("mouthSmile", "joy"),
        "look": ("eyeLook", *EYES),
    }
    return tuple(what for what, starts in needs.items() if not _has_any(linked, starts))


def unused_options(linked: Collection[str]) -> frozenset[str]:
    """The options that would move none of these sources."""
    needs: dict[tuple[str, ...], tuple[str, ...]] = {
        ("blinks",): ("eyeBlink",),
        ("eye_movement", "gaze"): ("eyeLook", *EYES),
        ("key_eyes",): ("eye",),
        ("head", "head_motion", "key_head"): HEAD,
        ("idle",): ("eye", *HEAD),
        ("upper_face", "key_brows"): ("brow", "cheek", "nose", "eyeSquint", "eyeWide"),
    }
    unused = (names for names, starts in needs.items() if not _has_any(linked, starts))
    return frozenset(name for names in unused for name in names)


def _has_any(linked: Collection[str], starts: tuple[str, ...]) -> bool:
    return any(source.startswith(starts) for source in linked)


def _emotions(amounts: Floats, linked: frozenset[str]) -> Floats:
    amounts, own = amounts.copy(), own_emotions(linked)
    for name, mixture in _MIXED_EMOTIONS.items() if "browInnerUp" not in linked else ():
        for part, share in mixture.items() if name not in own else ():
            amounts[:, EMOTIONS.index(part)] += (
                share * amounts[:, EMOTIONS.index(name)] * (part in own)
            )
    return amounts.clip(0, 1)


def starting(*prefixes: str) -> list[int]:
    """The columns of the sources whose names start so."""
    return [column for column, name in enumerate(SOURCES) if name.startswith(prefixes)]


def group_of(source: str) -> str:
    """The F-curve group for a control that follows this source."""
    groups = {"jaw": "Jaw", "tongue": "Tongue", "eye": "Eyes", "brow": "Brows"}
    groups |= {"cheek": "Cheeks", "nose": "Cheeks", "head": "Head"} | dict.fromkeys(
        EMOTIONS, "Emotion"
    )
    return next((group for start, group in groups.items() if source.startswith(start)), "Lips")
