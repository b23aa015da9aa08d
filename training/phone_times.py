"""Phone times that come with a clip: rows of start, end and phone, in ARPAbet or as PJS spells."""

from pathlib import Path

import numpy as np

from ..errors import LipwrightError
from ..inference.phones.states import states_of
from ..motion.phones import BILABIALS, SILENCE
from .cache import Array

_JAPANESE = {
    "pau": SILENCE, "a": "AA", "i": "IY", "u": "UH", "e": "EY", "o": "OW", "I": "IY", "U": "UH",
    "O": "OW", "h": "HH", "f": "HH", "j": "JH", "ts": "T S", "hy": "HH Y",
    **{f"{letter}y": f"{letter.upper()} Y" for letter in "bgkmnpr"},
}  # fmt: skip


def read_states(path: Path, seconds: Array) -> Array:
    """The state at each of the times. A phone's states share its length equally."""
    starts, states = [], []
    try:
        rows = [line.split("\t") for line in path.read_text("utf-8-sig").splitlines() if line]
        names = [*(name for _, _, name in rows), SILENCE]
        for (start, end, name), following in zip(rows, names[1:], strict=True):
            chain = _chain(name, _spelled(following)[0])
            starts += list(np.linspace(float(start), float(end), len(chain), endpoint=False))
            states += chain
    except ValueError as error:
        raise LipwrightError(
            f"{path} cannot be read ({error}). Each row needs a start, an end and a known phone."
        ) from error
    return np.array(states)[(np.searchsorted(starts, seconds, "right") - 1).clip(0)]


def _spelled(name: str) -> list[str]:
    return _JAPANESE.get(name, name.upper()).split()


def _chain(name: str, following: str) -> list[int]:
    if name == "cl":  # The hold of a doubled consonant.
        return states_of(following)[:1]
    if name == "N" and following in BILABIALS:
        return states_of("M")
    return states_of(*_spelled(name))
