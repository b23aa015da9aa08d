"""Finding a face's shapes from what they do to its mesh, where their names say nothing."""

from collections.abc import Collection

from ..sources import OPENERS, lacking
from .eyes import find_blinks
from .face import Face, Guess, Shapes, find_face
from .speech import CLOSERS, ROUNDERS, find_missing, find_smiles, find_speech
from .twins import find_twins

__all__ = ["Face", "Guess", "Shapes", "find_face", "guess", "missing"]


def missing(linked: Collection[str]) -> tuple[str, ...]:
    """What is worth guessing for a face that has these sources. "speak" is a whole mouth."""
    wanted = [each for each in lacking(linked) if each != "look"]
    if not any(each in linked for each in OPENERS):
        return "speak", *wanted
    by_muscles = "aa" not in linked
    if not any(each in linked for each in (*ROUNDERS, "oh", "mouthFunnel")):
        wanted.append(ROUNDERS[by_muscles])
    if not any(each in linked for each in (*CLOSERS, "mouthClose")):
        wanted.append(CLOSERS[by_muscles])
    return tuple(wanted)


def guess(face: Face, wanted: Collection[str]) -> list[Guess]:
    """The keys for what is `missing`. If it is to speak and cannot, there are none."""
    found = find_speech(face) if "speak" in wanted else find_missing(face, wanted)
    if "speak" in wanted and not found:
        return []
    blinks, eyes = find_blinks(face) if "blink" in wanted else ([], None)
    found += blinks
    if "smile" in wanted:
        found += find_smiles(face, {each.key for each in found})
    if "speak" in wanted and eyes is not None and face.is_muscled:
        found += find_twins(face, eyes, found)
    return found
