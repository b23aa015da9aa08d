"""A drawn mouth: one cue at a time, held until the next."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..motion.performance import Floats
from .mapping import Control, Mapping, sources_of
from .names import Names, find_set

CAPTURED_CUES = dict(zip("PP ih SS E aa oh ou FF nn".split(), "ABBCDEFGH", strict=True))
"""The Rhubarb drawing that each shape of Capture stands for."""

_STAND_INS = {
    "rhubarb": {"G": "B", "H": "C", "X": "A", "F": "E", "E": "C", "B": "C", "C": "D", "D": "C"},
    "preston-blair": {"rest": "MBP", "FV": "etc", "L": "etc", "WQ": "U", "U": "O", "O": "AI"}
    | {"etc": "E", "E": "AI"},
}
"""The drawing to show for a cue that has none."""
_FEWEST_DRAWINGS = 5


def recognise_drawings(names: Iterable[str]) -> tuple[str, dict[str, str]]:
    """The cue set that these drawings are named after, if any, and each cue's drawing."""
    holder = [Names(names)]
    found = {cue_set: find_set(sources_of(cue_set), holder)[0] for cue_set in _STAND_INS}
    cue_set = max(found, key=lambda each: len(found[each]))
    return (cue_set, found[cue_set]) if len(found[cue_set]) >= _FEWEST_DRAWINGS else ("", {})


def drawn_values(mapping: Mapping, cues: Sequence[str]) -> dict[Control, tuple[float, Floats]]:
    """Each control's value when the mouth rests, and on each frame."""
    known, stand_ins = sources_of(mapping.cue_set), _STAND_INS[mapping.cue_set]
    drawn = {link.source for link in mapping.links}
    shown = list(known)
    for _ in stand_ins:
        shown = [cue if cue in drawn else stand_ins.get(cue, cue) for cue in shown]
    tables: dict[Control, Floats] = {}
    for link in mapping.links:
        table = tables.setdefault(link.control, np.full(len(known), link.offset, np.float32))
        table[[cue == link.source for cue in shown]] += link.gain
    rows = np.array([known.index(cue) for cue in cues], np.intp)
    # Both sets end with their resting mouth.
    return {control: (float(table[-1]), table[rows]) for control, table in tables.items()}
