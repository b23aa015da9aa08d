"""A rig in reverse: from the values of its controls back to the reference head."""

import numpy as np

from ..motion.arkit import SHAPES, columns
from ..motion.lips import REFERENCE
from ..motion.performance import Floats
from ..motion.viseme_shapes import LOOKS
from ..motion.visemes import VISEMES
from .drawings import drawn_values
from .mapping import Control, Mapping, sources_of
from .rig import Rig
from .sources import COLUMN, EYES, HEAD, SOURCES, VISEME_COLUMNS

_CUE_VISEMES = {
    "rhubarb": "PP SS E aa oh ou FF nn sil".split(),
    "preston-blair": "aa oh E RR SS nn ou PP FF sil".split(),
}
"""What each cue looks like, in the order of `sources_of`."""
_TURNS = [COLUMN[name] for name in (*HEAD, *EYES)]
_JAW, _CLOSE = columns("jawOpen", "mouthClose")
_SWEEPS, _PULL, _COST = 40, 0.05, 0.005


def source_values(rig: Rig, values: Floats, lips: Rig) -> Floats:
    """(frames, controls) to (frames, sources), with no visemes: they have become ARKit shapes.

    The reference head's lips then part as far as those of `lips`, a calibrated rig, do.
    """
    exact, weights = _unmix(rig, values - rig.rest)
    shapes = (weights[:, : len(SHAPES)] + weights[:, VISEME_COLUMNS] @ LOOKS).clip(0, 1)
    if lips.gap_effect_mm[VISEME_COLUMNS].any() or rig.linked.isdisjoint(VISEMES):
        wanted_mm = lips.rest_gap_mm + exact @ lips.gap_effect_mm
        # Lips that are modelled ajar and never meet count as shut when they are nearest.
        wanted_mm -= max(min(lips.rest_gap_mm - REFERENCE.rest_gap_mm, wanted_mm.min()), 0)
        _part_lips(shapes, wanted_mm.clip(0))
    weights[:, : len(SHAPES)], weights[:, VISEME_COLUMNS] = shapes, 0
    return weights


def drawn_source_values(mapping: Mapping, values: dict[Control, Floats]) -> Floats:
    """The sources' values for the drawing that each frame shows."""
    drawn = {link.source for link in mapping.links}
    looks = dict(zip(sources_of(mapping.cue_set), _CUE_VISEMES[mapping.cue_set], strict=True))
    cues = [cue for cue in looks if cue in drawn]
    misses = sum(
        np.abs(values[control][:, None] - table)
        for control, (_, table) in drawn_values(mapping, cues).items()
    )
    shapes = LOOKS[[VISEMES.index(looks[cue]) for cue in cues]][np.argmin(misses, axis=1)]
    return np.pad(shapes, ((0, 0), (0, len(SOURCES) - len(SHAPES))))


def _unmix(rig: Rig, moves: Floats) -> tuple[Floats, Floats]:
    """The sources that make `moves`: the least that do exactly, and some with no negative shape."""
    kinds = np.array([control.path.rpartition(".")[2] for control in rig.controls])
    reach = np.abs(rig.gains).max(axis=0)
    # Locations, rotations and values each have units of their own.
    scale = np.array([reach[kinds == kind].max() for kind in kinds]).clip(1e-9)
    # Weighted so, the turns of the neck and the head add up, whichever of them was keyed.
    shares = np.linalg.norm(rig.gains[_TURNS[: len(HEAD)]], axis=0)
    scale = np.where(shares > 0, np.sqrt(shares), scale)
    gains, moves = rig.gains / scale, moves / scale
    exact = moves @ np.linalg.pinv(gains, 1e-4) * gains.any(axis=1)
    least = np.zeros(len(SOURCES), np.float32)
    least[_TURNS] = -np.inf
    weights = np.maximum(exact, least)
    if (np.count_nonzero(np.delete(gains, _TURNS, axis=0), axis=0) > 1).any():
        # One control serves many shapes. Alternate between fitting it and keeping to the bounds.
        costs = np.diag(_PULL + _COST * (least == 0)).astype(np.float32)
        inverse = np.linalg.inv(gains @ gains.T + costs)
        pull, debt = moves @ gains.T, np.zeros_like(weights)
        for _ in range(_SWEEPS):
            fitted = (pull + _PULL * (weights - debt)) @ inverse
            weights = np.maximum(fitted + debt, least)
            debt += fitted - weights
    return exact, weights


def _part_lips(shapes: Floats, gap_mm: Floats) -> None:
    for column in (_JAW, _CLOSE):
        change = (gap_mm - REFERENCE.gap_mm(shapes)) / REFERENCE.gap_effect_mm[column]
        shapes[:, column] = (shapes[:, column] + change).clip(0, 1)
