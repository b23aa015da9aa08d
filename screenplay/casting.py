"""Which character a name in a script stands for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from ..errors import LipwrightError


def cast(names: Iterable[str], characters: Mapping[str, list[str]]) -> dict[str, str]:
    """A character for each name that has one. `characters` have the other names that they go by.

    "ADA" is the object "Ada", or else "Ada_rig" or "CH-ada.001".
    """
    found = {}
    for name in dict.fromkeys(filter(_words, names)):
        fits = {
            character: (
                max(_fit(name, each) for each in [character, *others]),
                _fit(name, character),
            )
            for character, others in characters.items()
        }
        best = [each for each, fit in fits.items() if fit[0] and fit == max(fits.values())]
        if len(best) > 1:
            raise LipwrightError(
                f'The name {name} in the script fits both "{best[0]}" and "{best[1]}". '
                "Rename one of them."
            )
        if best:
            found[name] = best[0]
    return found


def _fit(name: str, other: str) -> int:
    wanted, words = _words(name), _words(other)
    if "".join(wanted) == "".join(words):
        return 3
    return 2 if set(wanted) <= set(words) else int(bool(words) and set(words) <= set(wanted))


def _words(name: str) -> list[str]:
    """A name's words, without case, accents or leading zeros, and cut where a capital or a number
    begins.
    """
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)", " ", plain).casefold()
    return [word.lstrip("0") or "0" for word in re.split(r"[\s._\-:#()]+", parted) if word]
