"""Mixing a Performance's layers into the Face that a rig or a file is given, frame by frame."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ..options.settings import Settings
from .arkit import SHAPES, columns
from .directions import steered
from .effort import strained
from .emotion import express, felt, posture
from .events import played
from .gaze import aimed, as_shapes
from .life import GAZE, LIDS, Life, Part, lay_life
from .lips import REFERENCE
from .performance import RATE, Floats, Performance, Times
from .posing import SHAPES_OF_POSES, can_pose, posed
from .sampling import blur, sample, sample_peaks
from .sliders import UNKEYED, Keyed, Sliders, offset_times
from .visemes import VISEMES, coarticulate

_REST, _SHUT, _TH, _DD, _NN = map(VISEMES.index, ("sil", "PP", "TH", "DD", "nn"))
_FULL_VISEME_GAP_MM = {"aa": 14.0, "E": 11.0, "ih": 7.0, "oh": 9.0, "ou": 4.0}
"""A vowel's viseme is at full weight when the reference head's lips are this far apart."""
_REGIONS = {
    slider: [column for column, name in enumerate(SHAPES) if re.match(starts, name)]
    for slider, starts in {
        "jaw": "jaw|mouthClose",
        "lips": "mouth(?!Close)|cheekPuff",
        "upper_face": "brow|cheekSquint|nose|eyeSquint|eyeWide",
    }.items()
}
_MOUTH = _REGIONS["jaw"] + _REGIONS["lips"]
_LID_SHAPES = columns("eyeSquint", "eyeWide")
_RAISED_BROWS, _BROW_RAISE = columns("browInnerUp", "browOuterUp"), 0.3
_SMOOTHING_SECONDS = 0.05

_Speech = tuple[Floats, Floats, Floats]
"""A Face's weights, visemes and closure, before the sliders that scale them."""


@dataclass(frozen=True, eq=False)
class Face:
    """One pose per frame. `weights` and `visemes` each describe the whole mouth: use one."""

    times: Times
    weights: Floats
    """(frames, 52) ARKit weights from 0 to 1."""
    visemes: Floats
    """(frames, 15) Oculus viseme weights that sum to 1."""
    tongue_up: Floats
    """(frames,) how far the tongue's tip is raised to the gums, which ARKit has no shape for."""
    closure: Floats
    """(frames,) 1 where the lips must be sealed."""
    head: Floats
    """(frames, 3), as in the Performance."""
    eyes: Floats
    """(frames, 2), as in the Performance."""
    emotions: Floats
    """(frames, 6) how much of each emotion is felt, for a rig that has its own poses of them."""
    size: Floats
    """(frames,) above 1 where the vowels that show are wider open than their visemes at full."""


def mix(
    performance: Performance,
    times: Times,
    settings: Settings,
    keyed: Keyed = UNKEYED,
    *,
    life: Life | None = None,
    own_emotions: Collection[str] = (),
) -> Face:
    """The Face at `times`, which rise and are in seconds of the sound.

    `life` is for a line that has others around it. One that stands alone makes its own.
    `own_emotions` are left out of the weights.
    """
    shown = offset_times(times, settings, keyed)
    life = life or life_of(performance, times, settings, keyed)
    performance = played(performance)
    sliders = Sliders(settings, steered(performance.directions, shown, settings, keyed), len(times))
    is_posed = settings.pose_to_pose and can_pose(performance, shown)
    weights, visemes, closure = (_posed if is_posed else _flowing)(performance, shown, sliders)
    weights = _adjusted(strained(weights, sample(performance.effort, shown)), sliders, life)
    tongue_up = visemes[:, _DD] + visemes[:, _NN]
    weights[:, columns("tongueOut")] += (0.25 * visemes[:, _TH] * (1 - closure))[:, None]
    emotions = felt(performance, shown, sliders)
    gap_mm = None if is_posed else REFERENCE.gap_mm(weights)
    acted = _act(visemes, gap_mm, sliders)
    weights = express(weights, acted, emotions, own_emotions)
    head = head_turns(life, emotions, times, sliders)
    _blink(weights, life.lids * (settings.blinks != "off"))
    return Face(
        times=times,
        weights=REFERENCE.seal(weights.clip(0, 1), closure),
        visemes=_seal(acted, closure),
        tongue_up=tongue_up,
        closure=closure,
        head=head,
        eyes=_look(head, life, settings),
        emotions=emotions,
        size=np.ones_like(closure) if gap_mm is None else _oversize(visemes, gap_mm),
    )


def life_of(
    performance: Performance, times: Times, settings: Settings, keyed: Keyed = UNKEYED
) -> Life:
    """The blinks, gaze and head motion of a line that stands alone."""
    part = Part(performance, np.arange(len(times)), offset_times(times, settings, keyed))
    return lay_life(times, [part], settings.seed)


def mix_shapes(
    performance: Performance, times: Times, settings: Settings, life: Life | None = None
) -> Floats:
    """(frames, 52) for a file with no angles: the head is still, and the gaze is in shapes."""
    face = mix(performance, times, replace(settings, head_motion="off"), life=life)
    return (face.weights + as_shapes(face.eyes)).clip(0, 1)


def _flowing(performance: Performance, times: Times, sliders: Sliders) -> _Speech:
    spoken = coarticulate(performance.phones, performance.times, performance.corrected)
    closure = sample_peaks(performance.closure, times)
    return _styled(performance, times, sliders), _smoothed(spoken, times, sliders), closure


def _posed(performance: Performance, times: Times, sliders: Sliders) -> _Speech:
    weights, visemes = _styled(performance, times, sliders), posed(performance, times, sliders)
    weights[:, _MOUTH] = visemes @ SHAPES_OF_POSES[:, _MOUTH]
    visemes /= visemes.sum(axis=1, keepdims=True).clip(1)  # Only our own poses can be exaggerated.
    return weights, visemes, (visemes[:, _SHUT] == 1).astype(np.float32)


def _styled(performance: Performance, times: Times, sliders: Sliders) -> Floats:
    style = sliders["style_strength"][:, None] * _smoothed(performance.style, times, sliders)
    return _smoothed(performance.neutral, times, sliders) + style


def _adjusted(weights: Floats, sliders: Sliders, life: Life) -> Floats:
    weights[:, _RAISED_BROWS] += _BROW_RAISE * life.brows[:, None] * _liveliness(sliders)
    for name, region in _REGIONS.items():
        weights[:, region] *= sliders[name][:, None]
    weights[:, LIDS] *= sliders.settings.blinks != "off"
    weights[:, GAZE] *= sliders.settings.eye_movement != "off" and life.sight is None
    return weights.clip(0, 1)


def _liveliness(sliders: Sliders) -> Floats:
    return (1 + sliders["style_strength"][:, None]) / 2


def _smoothed(layer: Floats, times: Times, sliders: Sliders) -> Floats:
    values, share = sample(layer, times), sliders["smoothing"][:, None]
    if share.any():
        values += share * (sample(blur(layer, _SMOOTHING_SECONDS * RATE), times) - values)
    return values


def head_turns(life: Life, emotions: Floats, times: Times, sliders: Sliders) -> Floats:
    head, share = life.head, sliders["smoothing"][:, None]
    if share.any() and len(times) > 1 and (step := float(np.diff(times).mean())):
        head = head + share * (blur(head, _SMOOTHING_SECONDS / step) - head)
    head = head * _liveliness(sliders) + posture(emotions)
    return head * sliders["head"][:, None] * float(sliders.settings.head_motion != "off")


def _look(head: Floats, life: Life, settings: Settings) -> Floats:
    """The eyes' turn. A target is followed even with their small movements switched off."""
    moves = settings.eye_movement != "off"
    if life.sight is not None:
        return aimed(head, life.sight) + life.eyes * life.holds_gaze[:, None] * moves
    return (aimed(head, None) * life.holds_gaze[:, None] + life.eyes) * moves


def _blink(weights: Floats, lids: Floats) -> None:
    """Lids that are wide or narrowed give way, or they would not meet, or would cross."""
    weights[:, LIDS] += (1 - weights[:, LIDS]) * lids[:, None]
    weights[:, _LID_SHAPES] *= 1 - lids[:, None]


def _act(visemes: Floats, gap_mm: Floats | None, sliders: Sliders) -> Floats:
    """Open each vowel's viseme only as far as the performance does. Poses have their own size."""
    jaw, lips = np.minimum(sliders["jaw"], 1), np.minimum(sliders["lips"], 1)
    acted = visemes * lips[:, None]
    for name, full_mm in _FULL_VISEME_GAP_MM.items():
        column = VISEMES.index(name)
        size = (jaw + lips) / 2 if gap_mm is None else gap_mm / full_mm
        acted[:, column] = visemes[:, column] * size.clip(0.15 * (jaw + lips), 1)
    acted[:, _REST] += (1 - acted.sum(axis=1)).clip(0)
    return acted


def _oversize(visemes: Floats, gap_mm: Floats) -> Floats:
    vowels = visemes[:, [VISEMES.index(name) for name in _FULL_VISEME_GAP_MM]]
    beyond = (gap_mm[:, None] / np.array([*_FULL_VISEME_GAP_MM.values()], np.float32) - 1).clip(0)
    size: Floats = 1 + (vowels * beyond).sum(axis=1)
    return size


def _seal(visemes: Floats, closure: Floats) -> Floats:
    visemes = visemes * (1 - closure[:, None])
    visemes[:, _SHUT] += closure
    return visemes
