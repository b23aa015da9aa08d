"""The keys that open, shut, round and spread a mouth, and that smile."""

from collections.abc import Collection

import numpy as np

from ...motion.reduction import Mask
from ..mouth import MOUTH_WIDTH_MM, Points
from .face import Face, Guess

ROUNDERS, CLOSERS = ("ou", "mouthPucker"), ("PP", "mouthShrugLower")
"""The source for a mouth that speaks by visemes, and the one for any other."""

_LEAST_OPENING_MM, _AJAR_MM, _PRESS_MM = 5.0, 2.0, 4.0
_ROUND = 0.75
"""With no lips to push forward, a mouth is rounded when it is this tall for its width."""
_JAW_UNDONE = 0.4
"""A key that closes this much of the jaw's opening is made to go with it, as mouthClose is."""


class _Chooser:
    """Gives out each key that moves both sides of the mouth alike, at most once."""

    def __init__(self, face: Face) -> None:
        self._face, self.free = face, face.is_even & ~_moves_eyes(face)

    def take(self, score: Points, fits: Mask) -> int | None:
        if not (fits := fits & self.free).any():
            return None
        key, marks = int(np.where(fits, score, -np.inf).argmax()), self._face.marks
        self.free[np.abs(marks - marks[key]).max(axis=(1, 2)) < 1e-3] = False  # With its copies.
        return key

    def rounder(self) -> int | None:
        face = self._face  # A muscle that purses presses the lips too. A viseme for oo does not.
        is_apart = face.parting > (-_PRESS_MM if face.is_muscled else -1)
        return self.take(_pout(face), (face.widening < -3) & is_apart)

    def closer(self, least_mm: float = 1) -> int | None:
        parting, widening = self._face.parting, self._face.widening
        return self.take(-parting - 0.1 * widening.clip(0), (parting < -least_mm) & (widening < 3))


def find_speech(face: Face) -> list[Guess]:
    """The opening key comes first."""
    parting, widening, keys = face.parting, face.widening, _Chooser(face)
    is_round = (face.rest_gap + parting > _ROUND * (MOUTH_WIDTH_MM + widening)) & (
        not face.has_seam
    )
    opens = parting > _LEAST_OPENING_MM
    plain = parting + 1.5 * widening.clip(max=0) - face.marks[:, 2:, 1].mean(axis=1).clip(0)
    opener = keys.take(plain, opens & ~is_round if (opens & ~is_round & keys.free).any() else opens)
    if opener is None:
        return []
    share, rounder = parting / parting[opener], keys.rounder()
    found = {"jawOpen": opener, "mouthPucker": rounder}
    if face.is_muscled:
        found["mouthClose"] = keys.take(-parting, share < -_JAW_UNDONE)
    else:
        narrow = -3 if rounder is None else widening[rounder] / 4
        oh = keys.take(parting + 2 * _pout(face).clip(0), (widening < narrow) & (share > 0.35))
        ih = keys.take(widening, (widening > 2) & (parting > 1.5) & (share < 0.7))
        # With fewer shapes than these, it speaks better by following the gap between the lips.
        if not face.has_seam or oh is not None or ih is not None:
            found = {"aa": opener, "ou": rounder, "oh": oh, "ih": ih}
    if found.get("mouthClose") is None:
        found["PP" if "aa" in found else "mouthShrugLower"] = keys.closer()
    return [Guess(source, key) for source, key in found.items() if key is not None]


def find_missing(face: Face, wanted: Collection[str]) -> list[Guess]:
    """The `wanted` sources that round or shut a mouth which opens already."""
    keys, found = _Chooser(face), {}
    for source in (each for each in ROUNDERS if each in wanted):
        found[source] = keys.rounder()
    # Lips that rest shut need nothing to shut them, and a wrong guess would show on each p.
    for source in (each for each in CLOSERS if each in wanted and face.rest_gap > _AJAR_MM):
        found[source] = keys.closer(face.rest_gap / 2)
    return [Guess(source, key) for source, key in found.items() if key is not None]


def _pout(face: Face) -> Points:
    pout: Points = face.marks[:, :2, 2].mean(axis=1) - face.widening - 0.6 * np.abs(face.parting)
    return pout


def find_smiles(face: Face, taken: set[int]) -> list[Guess]:
    """The keys that smile: each corner goes up and out, and the lips stay nearly as they were."""
    outward, rise = (face.marks[:, 2:, 0] * (1, -1)).T, face.marks[:, 2:, 1].T
    fits = (rise > 1.5) & (outward > 0.5) & (face.widening > 1)
    fits &= (face.parting > -1.5) & (face.parting < 3 + rise.max(axis=0) / 2)
    fits[:, sorted(taken)] = False
    scores = np.where(fits, rise + outward / 2 - np.abs(face.parting), -np.inf)
    if not fits.any(axis=1).all():
        return []
    keys = scores.argmax(axis=1).tolist()
    if not face.is_even[keys[0]]:  # Of several sets, the one that the left key is from.
        mirrored = face.marks[keys[0], [0, 1, 3, 2]] * (-1, 1, 1)
        keys[1] = int(
            np.where(fits[1], abs(face.marks - mirrored).sum(axis=(1, 2)), np.inf).argmin()
        )
    if both := [key for key in keys if face.is_even[key]]:
        return [Guess(f"mouthSmile{side}", both[0], 0.5) for side in ("Left", "Right")]
    return [Guess("mouthSmileLeft", keys[0]), Guess("mouthSmileRight", keys[1])]


def _moves_eyes(face: Face) -> Mask:
    """Which keys also move the eyes, as a whole expression does. It would flicker with each
    syllable.

    Where no other key opens the mouth, that is put up with.
    """
    high = face.rest[:, 1] > 1.3 * MOUTH_WIDTH_MM
    moves: Mask = np.abs(face.moves[:, high]).max(axis=(1, 2), initial=0) > 3
    return moves & bool((face.parting[~moves] > _LEAST_OPENING_MM).any())
