"""Pose-to-pose: speech as a few clear mouth poses, each hit a little early and held."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arkit import pose
from .holds import best_sequence, earnings
from .lips import REFERENCE
from .performance import RATE, Floats, Performance, Times
from .phones import BILABIALS, Span, has_speech
from .sampling import ramp
from .sliders import Sliders
from .visemes import VISEMES, viseme_spans


class _Pose(NamedTuple):
    worth: float
    """How much a viewer misses it, for each second of its sound."""
    shapes: dict[str, float]
    """The shapes for a character that has no visemes. They are broader than a speaker's."""
    smallest: float = 1.0
    """A vowel that is said softly shrinks to this share."""


_TEETH = {"mouthLowerDown": 0.45, "mouthUpperUp": 0.2}
_POSES = {
    "sil": _Pose(1.0, {}),
    "PP": _Pose(8.0, {"mouthPress": 0.5, "mouthRollLower": 0.25, "mouthRollUpper": 0.2}),
    "FF": _Pose(8.0, {"jawOpen": 0.06, "mouthRollLower": 0.8, "mouthUpperUp": 0.3}),
    "TH": _Pose(0.8, _TEETH | {"jawOpen": 0.1, "mouthLowerDown": 0.2}),
    "DD": _Pose(0.6, _TEETH | {"jawOpen": 0.04, "mouthSmile": 0.1}),
    "kk": _Pose(0.3, _TEETH | {"jawOpen": 0.1}),
    "CH": _Pose(1.5, _TEETH | {"mouthFunnel": 0.35, "mouthPucker": 0.35}),
    "SS": _Pose(1.2, _TEETH | {"mouthSmile": 0.2, "mouthStretch": 0.15}),
    "nn": _Pose(0.5, _TEETH | {"jawOpen": 0.08, "mouthLowerDown": 0.25}),
    "RR": _Pose(0.9, {"jawOpen": 0.06, "mouthFunnel": 0.25, "mouthPucker": 0.45}),
    "aa": _Pose(2.5, _TEETH | {"jawOpen": 0.5, "mouthLowerDown": 0.3, "mouthSmile": 0.1}, 0.5),
    "E": _Pose(2.2, _TEETH | {"jawOpen": 0.28, "mouthSmile": 0.25, "mouthStretch": 0.2}, 0.6),
    "ih": _Pose(1.5, _TEETH | {"jawOpen": 0.13, "mouthSmile": 0.4, "mouthStretch": 0.25}, 0.75),
    "oh": _Pose(2.5, {"jawOpen": 0.3, "mouthFunnel": 0.35, "mouthPucker": 0.65}, 0.8),
    "ou": _Pose(3.0, {"jawOpen": 0.04, "mouthFunnel": 0.3, "mouthPucker": 1.0}),
}
SHAPES_OF_POSES = np.array([pose(_POSES[name].shapes) for name in VISEMES])
"""(15, 52)"""

_REST, _SHUT, _LIP_UNDER_TEETH = map(VISEMES.index, ("sil", "PP", "FF"))
_SMALLEST = np.array([_POSES[name].smallest for name in VISEMES])
_GAPS_MM = REFERENCE.gap_mm(SHAPES_OF_POSES)
_BROADER = 1.3
"""A vowel's pose opens this many times as far as the performance does."""
_OPEN_MM, _EXAGGERATION = 5.0, 0.35
"""A pose that opens this far grows with this power of its strength. A closure cannot."""
_FRAME_SECONDS = 1 / 24
_CHANGE_COST = 0.015
_MUST_SHOW = 10.0
_CLOSED = 0.6
_LINGER_SECONDS = 0.04
_SOFTEST_SECONDS = 0.16
"""How long one pose takes to become the next, with no snap."""
_SETTLING, _CUSHION, _CUSHION_SECONDS = 2.5, 0.3, 0.3
"""With no snap: how many times slower the mouth comes to rest, and how a held vowel relaxes."""


def _stand_ins() -> NDArray[np.float64]:
    """(sound, pose) what a second of the pose is worth: some, if it looks like the sound's own."""
    lips = np.column_stack([_GAPS_MM / 6, REFERENCE.width_mm(SHAPES_OF_POSES) / 6])
    alike = 0.7 * np.exp(-np.square(lips[:, None] - lips).sum(axis=2))
    unmistakable = [_REST, _SHUT, _LIP_UNDER_TEETH]
    alike[unmistakable] = alike[:, unmistakable] = 0
    np.fill_diagonal(alike, 1)
    worth: NDArray[np.float64] = alike * np.array([[_POSES[name].worth] for name in VISEMES])
    return worth


_WORTH = _stand_ins()


def can_pose(performance: Performance, times: Times) -> bool:
    """Silence needs no poses, and a single moment cannot hold one."""
    return times[-1] > times[0] and has_speech(performance.phones)


def posed(performance: Performance, times: Times, sliders: Sliders) -> Floats:
    """(frames, 15) viseme weights that sum to 1, or to more where a vowel is exaggerated.

    That of PP is 1 wherever the lips must seal.
    """
    steps, settings = np.diff(times), sliders.settings
    step, lead = float(np.median(steps[steps > 0])), settings.pose_lead * _FRAME_SECONDS
    edges = np.r_[
        times[0] - step / 2, times[1:] - np.minimum(steps, step) / 2, times[-1] + step / 2
    ]
    spans = _lingering(viseme_spans(performance.phones), lead + _LINGER_SECONDS)
    earned = earnings(spans, _WORTH[[VISEMES.index(span.name) for span in spans]], edges + lead)
    bonus, emphasis = np.zeros_like(earned), sliders["style_strength"].clip(1)
    for seconds, viseme, strength in _unmissable(performance, lead):
        if edges[0] < seconds <= edges[-1]:
            frame = np.searchsorted(edges, seconds) - 1
            bonus[frame + 1, viseme] = _MUST_SHOW
            emphasis[frame] *= strength
    frames = np.full(len(VISEMES), settings.pose_hold)
    frames[_SHUT] = min(frames[_SHUT], 2)  # A longer closure would swallow its vowels.
    holds = (frames * _FRAME_SECONDS / step + 0.25).astype(int)
    shown = np.array(best_sequence(earned + bonus.cumsum(axis=0), holds, _CHANGE_COST))
    starts = np.flatnonzero(np.diff(shown, prepend=-1))
    visemes = shown[starts]
    sizes = _sizes(performance, edges[starts] + lead, visemes, sliders["style_strength"][starts])
    stress = np.minimum.reduceat(emphasis, starts).clip(max=1) * np.maximum.reduceat(
        emphasis, starts
    )
    sizes *= np.where(_GAPS_MM[visemes] > _OPEN_MM, stress.clip(max=2) ** _EXAGGERATION, 1)
    return _played(visemes, sizes, starts, len(times), step, 1 - settings.pose_snap)


def _lingering(spans: list[Span], seconds: float) -> list[Span]:
    """Pad the spans with silence, and let each pose linger.

    A pose comes early, but stays until its sound has ended.
    """
    padded = [Span(-1e4, spans[0].start, "sil"), *spans, Span(spans[-1].end, 1e5, "sil")]
    ends = np.array([span.end for span in padded])
    for number, span in enumerate(padded[1:]):
        if span.name == "sil" and padded[number].name not in ("sil", "PP"):
            ends[number] += min(seconds, (span.end - span.start) / 2)
    starts = [padded[0].start, *ends[:-1]]
    return [
        Span(start, end, span.name) for start, end, span in zip(starts, ends, padded, strict=True)
    ]


def _unmissable(performance: Performance, lead: float) -> list[tuple[float, int, float]]:
    """The moment, viseme and strength of each closure and corrected phone.

    No lead takes the moment outside the sound itself.
    """
    closed = np.diff(performance.closure > _CLOSED, prepend=False, append=False)
    starts, ends = (np.flatnonzero(closed).reshape(-1, 2) - (0, 1)).T / RATE
    # Lips that shut ahead of a p, b or m must still be seen shut on that sound.
    onsets = np.array([-np.inf, *(s.start for s in performance.phones if s.name in BILABIALS)])
    starts = np.maximum(starts, onsets[onsets.searchsorted(ends) - 1])
    spans = [(Span(start, end, "PP"), 1.0) for start, end in zip(starts, ends, strict=True)]
    spans += [(viseme_spans([span])[0], strength) for span, strength in performance.corrected]
    return [
        (max((start + end) / 2 - lead, (2 * start + end) / 3), VISEMES.index(name), strength)
        for (start, end, name), strength in spans
    ]


def _sizes(
    performance: Performance, starts: Times, visemes: NDArray[np.intp], strength: Floats
) -> NDArray[np.float64]:
    """Size each pose by how far the performance opens during it, so that accents stay accents."""
    first = np.rint(starts * RATE).astype(int).clip(0, len(performance.neutral) - 1)
    neutral_mm, style_mm = (
        np.maximum.reduceat(layer @ REFERENCE.gap_effect_mm, first)
        for layer in (performance.neutral, performance.style)
    )
    wanted_mm = _BROADER * (neutral_mm + strength * style_mm)
    sizes: NDArray[np.float64] = (wanted_mm / _GAPS_MM[visemes].clip(1)).clip(_SMALLEST[visemes], 1)
    return sizes


def _played(
    visemes: NDArray[np.intp],
    sizes: NDArray[np.float64],
    starts: NDArray[np.intp],
    frames: int,
    step: float,
    softness: float,
) -> Floats:
    """Play each pose, in full on its first frame.

    Lips pop open from a p or an f, with no in-between.
    """
    lengths = np.diff(starts, append=frames)
    now = np.arange(len(starts)).repeat(lengths)
    age, length = (np.arange(frames) - starts[now]) * step, lengths[now] * step
    keys = np.eye(len(VISEMES))[visemes] * sizes[:, None]
    relaxed = _CUSHION * softness * (_SMALLEST[visemes[now]] < 1) * ramp(age, 0, _CUSHION_SECONDS)
    played = keys[now] * (1 - relaxed)[:, None]
    change = max(softness * _SOFTEST_SECONDS, 1e-6)
    settles = (visemes[now] == _REST) & (now > 0)
    settled = ramp((age + step) / np.minimum(_SETTLING * change, length), 0, 1)
    played += (settles * (1 - settled))[:, None] * played[starts[now] - 1]
    after = np.minimum(now + 1, len(starts) - 1)
    eases = (
        ~np.isin(visemes[now], (_SHUT, _LIP_UNDER_TEETH))
        & (visemes[after] != _REST)
        & (after > now)
    )
    share = eases * ramp((length - age) / np.minimum(change, length), 1, 0)
    played += share[:, None] * (keys[after] - played)
    played[:, _REST] += 1 - played.sum(axis=1)
    return played.clip(0).astype(np.float32)
