"""Finding a face's shapes from what they do to its mesh, where their names say nothing."""

from collections.abc import Collection

from .eyes import find_blinks
from .face import Face, Guess, Shapes, find_face
from .speech import find_smiles, find_speech
from .twins import find_twins

__all__ = ["Face", "Guess", "Shapes", "find_face", "guess"]


def guess(face: Face, wanted: Collection[str]) -> list[Guess]:
    """The keys for what is `wanted`, of "speak", "blink" and "smile". Without speech, none."""
    speech = find_speech(face) if "speak" in wanted else []
    if "speak" in wanted and not speech:
        return []
    blinks, eyes = find_blinks(face) if "blink" in wanted else ([], None)
    found = [*speech, *blinks]
    if "smile" in wanted:
        found += find_smiles(face, {each.key for each in found})
    if eyes is not None and face.is_muscled and speech:
        found += find_twins(face, eyes, found)
    return found
