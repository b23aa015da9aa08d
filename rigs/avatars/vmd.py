"""MikuMikuDance's motion file: keys on morphs and bones, by their Japanese names."""

import struct
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...motion.clips import Clip
from ...motion.performance import Floats
from . import expressions, turns

SUFFIX = ".vmd"
FPS = 30.0
"""The format counts frames, and at no other rate."""

_HEADER = struct.pack("30s20s", b"Vocaloid Motion Data 0002", b"Lipwright")
_ENCODING, _NAME_BYTES = "cp932", 15
_KEY = [("name", f"S{_NAME_BYTES}"), ("frame", "<u4")]
_MORPH_KEY = np.dtype([*_KEY, ("weight", "<f4")])
_BONE_KEY = np.dtype([*_KEY, ("location", "<f4", 3), ("turn", "<f4", 4), ("easing", "u1", 64)])
_LINEAR = [20] * 8 + [107] * 8
_EASING = [byte for shift in range(4) for byte in _LINEAR[shift:] + [0] * shift]
"""Bezier handles on the diagonal, and the three shifted copies of them that MMD stores."""
_VOWELS = {"aa": "あ", "ih": "い", "ou": "う", "ee": "え", "oh": "お"}
_EMOTIONS = {"happy": "にこり", "angry": "怒り", "sad": "困る", "surprised": "びっくり"}
_BONES = {"neck": "首", "head": "頭", "eyes": "両目"}
_LEFT_HANDED = (-1, -1, 1, 1)


def encode(clip: Clip) -> bytes:
    clip = clip.for_games()
    face = clip.face
    morphs = _own_morphs(clip) or _standard_morphs(expressions(face))
    bone_keys = [
        _keys(_BONE_KEY, _BONES[part], "turn", values * _LEFT_HANDED)
        for part, values in turns(face).items()
        if values[:, :3].any()
    ]
    for keys in bone_keys:
        keys["easing"] = _EASING
    morph_keys = [_keys(_MORPH_KEY, name, "weight", values) for name, values in morphs.items()]
    # The last four are for the camera, the light, shadows, and switches.
    sections: tuple[list[Any], ...] = (bone_keys, morph_keys, [], [], [], [])
    return _HEADER + b"".join(
        struct.pack("<I", sum(map(len, section))) + b"".join(keys.tobytes() for keys in section)
        for section in sections
    )


def _own_morphs(clip: Clip) -> dict[str, Floats]:
    """An MMD model that speaks by its own vowels gives all its morphs as they play."""
    morphs = {}
    for curve in clip.curves:
        with suppress(UnicodeEncodeError):
            if curve.property == "value" and len(curve.part.encode(_ENCODING)) <= _NAME_BYTES:
                morphs[curve.part] = curve.values
    return morphs if morphs.keys() & set(_VOWELS.values()) else {}


def _standard_morphs(weights: dict[str, Floats]) -> dict[str, Floats]:
    blink = (weights["blinkLeft"] + weights["blinkRight"]) / 2
    others = {"まばたき": blink} | {morph: weights[name] for name, morph in _EMOTIONS.items()}
    vowels = {morph: weights[name] for name, morph in _VOWELS.items()}
    return vowels | {morph: values for morph, values in others.items() if values.any()}


def _keys(kind: np.dtype[Any], name: str, field: str, values: NDArray[Any]) -> NDArray[Any]:
    """A value that holds still has a key only at each end, since MMD takes only so many keys."""
    changes = np.diff(values.reshape(len(values), -1), axis=0).any(axis=1)
    frames = np.flatnonzero(np.r_[True, changes] | np.r_[changes, True])
    keys = np.zeros(len(frames), kind)
    keys["name"], keys["frame"], keys[field] = name.encode(_ENCODING), frames, values[frames]
    return keys
