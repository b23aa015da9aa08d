"""A Face as VRM and MMD avatars take it: five vowels, blinks, emotions, and turns."""

import numpy as np

from ...motion.clips import Clip
from ...motion.face import Face
from ...motion.gaze import as_shapes
from ...motion.performance import Floats
from ..rotations import in_mode
from ..sources import COLUMN, source_weights

VOWELS = {"aa": "aa", "ih": "ih", "ou": "ou", "ee": "E", "oh": "oh"}
_BLINKS = {"blinkLeft": "eyeBlinkLeft", "blinkRight": "eyeBlinkRight"}
_EMOTIONS = {"happy": "joy", "angry": "anger", "sad": "sadness", "surprised": "surprise"}
_SOURCES = VOWELS | _BLINKS | _EMOTIONS
PRESETS = (*_SOURCES, "blink", "relaxed", "neutral")
_VRM_0 = {"a": "aa", "i": "ih", "u": "ou", "e": "ee", "o": "oh", "joy": "happy", "sorrow": "sad"}
_VRM_0 |= {"fun": "relaxed", "blink_l": "blinkLeft", "blink_r": "blinkRight"}
_EMOTION_SHARE = 0.6
"""An avatar's emotions take its whole face, and in full they would hide the speech."""
_NECK_SHARE = 0.4


def expressions(face: Face) -> dict[str, Floats]:
    """The weight of each preset of VRM 1 on each frame. A consonant shows as a small vowel."""
    weights = source_weights(face, frozenset(_SOURCES.values())).clip(0, 1)
    return {
        name: weights[:, COLUMN[source]] * (_EMOTION_SHARE if name in _EMOTIONS else 1)
        for name, source in _SOURCES.items()
    }


def fitted_expressions(binds: dict[str, dict[int, float]], keys: Floats) -> dict[str, Floats]:
    """The weights with which an avatar's own expressions give its shape keys these values.

    `binds` has each expression's share of some columns of `keys`, which are (frames, keys). Of
    expressions that could stand for each other, a preset is used.
    """
    named = {_VRM_0.get(name, name): each for name, each in binds.items()}
    rows: dict[str, Floats] = {}
    for name in sorted(named, key=lambda name: name not in PRESETS):
        row = np.zeros(keys.shape[1], np.float32)
        row[list(named[name])] = list(named[name].values())
        if np.linalg.matrix_rank([*rows.values(), row]) > len(rows):
            rows[name] = row
    weights = (keys @ np.linalg.pinv(np.array(list(rows.values())))).round(4).clip(0, 1)
    return dict(zip(rows, weights.T, strict=True))


def clip_expressions(clip: Clip, face: Face) -> dict[str, Floats]:
    """The avatar's own where it has them. More avatars can blink than can wink."""
    made, own = expressions(face), clip.expressions
    if own:  # Its emotions may be keyed on shapes that no expression binds.
        has_emotions = any(
            own[name].any() for name in own if name in _EMOTIONS or name not in PRESETS
        )
        return own if has_emotions else own | {name: made[name] for name in _EMOTIONS}
    both = np.minimum(made["blinkLeft"], made["blinkRight"])
    return made | {"blink": both} | {name: made[name] - both for name in _BLINKS}


def turns(face: Face) -> dict[str, Floats]:
    """The neck's, the head's and the eyes', as (frames, 4) quaternions in the order X, Y, Z, W.

    The axes are those of VRM 1 and glTF: X is the avatar's left, Y is up, and Z is forward.
    """
    directions = np.eye(2, dtype=np.float32)
    shapes = (as_shapes(directions) - as_shapes(-directions)).T
    eyes = face.eyes + face.weights @ shapes / ((shapes**2).sum(axis=0) / 2)
    vectors = {
        "neck": _NECK_SHARE * face.head,
        "head": (1 - _NECK_SHARE) * face.head,
        "eyes": np.pad(eyes, ((0, 0), (0, 1))),
    }
    return {
        name: np.roll(in_mode(each.astype(np.float64), "QUATERNION"), -1, axis=1).astype("f4")
        for name, each in vectors.items()
    }
