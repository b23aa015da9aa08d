"""The keys that open, shut, round and spread a mouth, and that smile."""

import numpy as np

from ...motion.reduction import Mask
from ..mouth import MOUTH_WIDTH_MM, Points
from .face import Face, Guess

_LEAST_OPENING_MM = 5.0
_ROUND = 0.75
"""With no lips to push forward, a mouth is rounded when it is this tall for its width."""
_JAW_UNDONE = 0.4
"""A key that closes this much of the jaw's opening is made to go with it, as mouthClose is."""


def find_speech(face: Face) -> list[Guess]:
    parting, widening = face.parting, face.widening
    free = face.is_even & ~_moves_eyes(face)

    def take(score: Points, fits: Mask) -> int | None:
        if not (fits := fits & free).any():
            return None
        key = int(np.where(fits, score, -np.inf).argmax())
        # A copy of a key is no other shape.
        free[np.abs(face.marks - face.marks[key]).max(axis=(1, 2)) < 1e-3] = False
        return key

    height = face.mouth.gap(face.rest[face.mouth.vertices]) + parting
    is_round = (height > _ROUND * (MOUTH_WIDTH_MM + widening)) & (not face.has_seam)
    opens = parting > _LEAST_OPENING_MM
    plain = parting + 1.5 * widening.clip(max=0) - face.marks[:, 2:, 1].mean(axis=1).clip(0)
    pout = face.marks[:, :2, 2].mean(axis=1) - widening - 0.6 * np.abs(parting)
    opener = take(plain, opens & ~is_round if (opens & ~is_round & free).any() else opens)
    if opener is None:
        return []
    share = parting / parting[opener]
    if face.is_muscled:
        found = {
            "jawOpen": opener,
            "mouthClose": take(-parting, share < -_JAW_UNDONE),
            "mouthPucker": take(pout, widening < -3),
        }
    else:
        rounder = take(pout, (widening < -3) & (parting > -1))
        narrow = -3 if rounder is None else widening[rounder] / 4
        found = {
            "aa": opener,
            "ou": rounder,
            "oh": take(parting + 2 * pout.clip(0), (widening < narrow) & (share > 0.35)),
            "ih": take(widening, (widening > 2) & (parting > 1.5) & (share < 0.7)),
        }
        if face.has_seam and found["oh"] is None and found["ih"] is None:
            # So few shapes speak better by following the gap between the lips.
            found = {"jawOpen": opener, "mouthPucker": found["ou"]}
    if found.get("mouthClose") is None:
        closer = "PP" if "aa" in found else "mouthShrugLower"
        found[closer] = take(-parting - 0.1 * widening.clip(0), (parting < -1) & (widening < 3))
    return [Guess(source, key) for source, key in found.items() if key is not None]


def find_smiles(face: Face, taken: set[int]) -> list[Guess]:
    """Each corner goes up and out, and the lips stay nearly as they were."""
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
    """As a whole expression does, which would flicker over the face with each syllable.

    Where no other key opens the mouth, that is put up with.
    """
    high = face.rest[:, 1] > 1.3 * MOUTH_WIDTH_MM
    moves: Mask = np.abs(face.moves[:, high]).max(axis=(1, 2), initial=0) > 3
    return moves & bool((face.parting[~moves] > _LEAST_OPENING_MM).any())
