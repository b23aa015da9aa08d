"""Mixing a Performance's layers into the Face that a rig or a file is given, frame by frame."""

from dataclasses import dataclass

from ..settings import Settings
from .arkit import columns
from .lips import REFERENCE
from .performance import Floats, Performance, Times
from .sampling import sample, sample_peaks
from .sliders import UNKEYED, Keyed, Sliders
from .visemes import VISEMES, coarticulate

_REST, _SHUT, _TH, _DD, _NN = map(VISEMES.index, ("sil", "PP", "TH", "DD", "nn"))
_FULL_VISEME_GAP_MM = {"aa": 14.0, "E": 11.0, "ih": 7.0, "oh": 9.0, "ou": 4.0}
"""A vowel's viseme is at full weight when the reference head's lips are this far apart."""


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


def mix(performance: Performance, times: Times, settings: Settings, keyed: Keyed = UNKEYED) -> Face:
    """The Face at `times`, which rise and are in seconds of the sound."""
    sliders = Sliders(settings, keyed, len(times))
    style = sliders["style_strength"][:, None] * sample(performance.style, times)
    weights = (sample(performance.neutral, times) + style).clip(0, 1)
    closure = sample_peaks(performance.closure, times)
    visemes = sample(coarticulate(performance.phones, performance.times), times)
    tongue_up = visemes[:, _DD] + visemes[:, _NN]
    weights[:, columns("tongueOut")] += (0.25 * visemes[:, _TH] * (1 - closure))[:, None]
    return Face(
        times=times,
        weights=REFERENCE.seal(weights.clip(0, 1), closure),
        visemes=_act(visemes, REFERENCE.gap_mm(weights), closure),
        tongue_up=tongue_up,
        closure=closure,
        head=sample(performance.head, times),
        eyes=sample(performance.eyes, times),
    )


def _act(visemes: Floats, gap_mm: Floats, closure: Floats) -> Floats:
    """Open each vowel's viseme only as far as the performance does, then seal."""
    visemes = visemes.copy()
    for name, full_mm in _FULL_VISEME_GAP_MM.items():
        visemes[:, VISEMES.index(name)] *= (gap_mm / full_mm).clip(0.3, 1)
    visemes[:, _REST] += (1 - visemes.sum(axis=1)).clip(0)
    visemes *= 1 - closure[:, None]
    visemes[:, _SHUT] += closure
    return visemes
