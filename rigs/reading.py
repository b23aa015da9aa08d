"""A rig in reverse: from the values of its controls back to the reference head."""

import numpy as np

from ..motion.arkit import SHAPES, columns
from ..motion.lips import REFERENCE
from ..motion.performance import Floats
from ..motion.visemes import VISEMES
from .drawings import drawn_values
from .mapping import Control, Mapping, sources_of
from .rig import Rig
from .sources import COLUMN, EYES, HEAD, SOURCES

_LOOKS: dict[str, dict[str, float]] = {
    "PP": {"mouthPress": 0.3},
    "FF": {"jawOpen": 0.06, "mouthRollLower": 0.6, "mouthUpperUp": 0.22},
    "TH": {"jawOpen": 0.15, "mouthLowerDown": 0.15},
    "DD": {"jawOpen": 0.12, "mouthLowerDown": 0.2, "mouthStretch": 0.08},
    "kk": {"jawOpen": 0.17, "mouthLowerDown": 0.2},
    "CH": {"jawOpen": 0.06, "mouthFunnel": 0.3, "mouthPucker": 0.25},
    "SS": {"jawOpen": 0.06, "mouthLowerDown": 0.3, "mouthStretch": 0.15},
    "nn": {"jawOpen": 0.14, "mouthLowerDown": 0.2},
    "RR": {"jawOpen": 0.1, "mouthFunnel": 0.1, "mouthPucker": 0.35},
    "aa": {"jawOpen": 0.38, "mouthLowerDown": 0.25},
    "E": {"jawOpen": 0.25, "mouthLowerDown": 0.3, "mouthStretch": 0.25},
    "ih": {"jawOpen": 0.14, "mouthLowerDown": 0.3, "mouthStretch": 0.25},
    "oh": {"jawOpen": 0.2, "mouthFunnel": 0.2, "mouthPucker": 0.45},
    "ou": {"jawOpen": 0.04, "mouthFunnel": 0.22, "mouthPucker": 0.85},
}
"""Each viseme on the reference head."""
_CUE_VISEMES = dict(
    pair.split("=")
    for pair in """
    rhubarb:A=PP rhubarb:B=SS rhubarb:C=E rhubarb:D=aa rhubarb:E=oh rhubarb:F=ou rhubarb:G=FF
    rhubarb:H=nn rhubarb:X=sil preston-blair:AI=aa preston-blair:O=oh preston-blair:E=E
    preston-blair:U=RR preston-blair:etc=SS preston-blair:L=nn preston-blair:WQ=ou
    preston-blair:MBP=PP preston-blair:FV=FF preston-blair:rest=sil
    """.split()
)
_VISEMES = [COLUMN[name] for name in VISEMES]
_TURNS = [COLUMN[name] for name in (*HEAD, *EYES)]
_JAW, _CLOSE = columns("jawOpen", "mouthClose")
_SWEEPS, _PULL, _COST = 40, 0.05, 0.005


def source_values(rig: Rig, values: Floats, lips: Rig) -> Floats:
    """(frames, controls) to (frames, sources), with no visemes: they have become ARKit shapes.

    The reference head's lips then part as far as those of `lips`, a calibrated rig, do.
    """
    exact, weights = _unmix(rig, values - rig.rest)
    shapes = _shapes(weights)
    if lips.gap_effect_mm[_VISEMES].any() or rig.linked.isdisjoint(VISEMES):
        wanted_mm = lips.rest_gap_mm + exact @ lips.gap_effect_mm
        # Lips that are modelled ajar and never meet count as shut when they are nearest.
        wanted_mm -= max(min(lips.rest_gap_mm - REFERENCE.rest_gap_mm, wanted_mm.min()), 0)
        _part_lips(shapes, wanted_mm.clip(0))
    weights[:, : len(SHAPES)], weights[:, _VISEMES] = shapes, 0
    return weights


def drawn_source_values(mapping: Mapping, values: dict[Control, Floats]) -> Floats:
    """As `source_values`, for the drawing that each frame shows."""
    drawn = {link.source for link in mapping.links}
    cues = [cue for cue in sources_of(mapping.cue_set) if cue in drawn]
    misses = sum(
        np.abs(values[control][:, None] - table)
        for control, (_, table) in drawn_values(mapping, cues).items()
    )
    visemes = [COLUMN[_CUE_VISEMES[f"{mapping.cue_set}:{cue}"]] for cue in cues]
    shapes = _shapes(np.eye(len(SOURCES), dtype=np.float32)[visemes])[np.argmin(misses, axis=1)]
    return np.pad(shapes, ((0, 0), (0, len(SOURCES) - len(SHAPES))))


def viseme_shapes(visemes: Floats) -> Floats:
    """(frames, 15) viseme weights to (frames, 52) ARKit weights."""
    looks = np.zeros((len(VISEMES), len(SHAPES)), np.float32)
    for viseme, look in _LOOKS.items():
        for shape, weight in look.items():
            looks[VISEMES.index(viseme), columns(shape)] = weight
    return visemes @ looks


def _shapes(weights: Floats) -> Floats:
    return (weights[:, : len(SHAPES)] + viseme_shapes(weights[:, _VISEMES])).clip(0, 1)


def _unmix(rig: Rig, moves: Floats) -> tuple[Floats, Floats]:
    """The sources that make `moves`: the least that do exactly, and some with no negative shape."""
    kinds = np.array([control.path.rpartition(".")[2] for control in rig.controls])
    reach = np.abs(rig.gains).max(axis=0)
    # Locations, rotations and values each have units of their own.
    scale = np.array([reach[kinds == kind].max() for kind in kinds]).clip(1e-9)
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
