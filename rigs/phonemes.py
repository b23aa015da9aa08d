"""Shapes that are named by listing their sounds, such as B-M, F_V, CDGKNRSYZ or oo."""

import re
from collections import defaultdict
from collections.abc import Iterable

from .names import words_of

_SOUNDS = {
    "PP": "p b m",
    "FF": "f v",
    "TH": "th dh",
    "DD": "t d",
    "kk": "k g c h ng",
    "CH": "ch sh j jh zh",
    "SS": "s z",
    "nn": "n l",
    "RR": "r er",
    "aa": "a aa ah ai",
    "E": "e eh ae",
    "ih": "i ee ih iy y",
    "oh": "o oh ow ao",
    "ou": "u oo ou uw w q",
}
_VISEME = {sound: viseme for viseme, sounds in _SOUNDS.items() for sound in sounds.split()}
_SOUND = re.compile("|".join(sorted(_VISEME, key=len, reverse=True)))
_RUN = re.compile("[b-df-hj-np-tv-z]+|[aeiou]+")
_FEWEST = 3


def spelt_visemes(names: Iterable[str]) -> list[tuple[str, str]]:
    """Each (viseme, name), from the prefix under which most are spelt."""
    sets: dict[str, dict[str, tuple[float, str]]] = defaultdict(dict)
    for name in names:
        words = words_of(name)
        for start in range(len(words)):
            visemes, found = _visemes(words[start:]), sets["".join(words[:start])]
            for viseme in dict.fromkeys(visemes):
                # A name goes by its first sound, and the fewer others it lists, the better it fits.
                fit = (visemes.count(viseme) + (viseme == visemes[0])) / (len(visemes) + 1)
                if fit > found.get(viseme, (0, ""))[0]:
                    found[viseme] = fit, name
    best = max(sets.values(), key=lambda each: sum(fit for fit, _ in each.values()), default={})
    if "PP" not in best:  # With no other consonants, L and R are the sides.
        best = {viseme: each for viseme, each in best.items() if viseme not in ("nn", "RR")}
    is_set = len({name for _, name in best.values()}) >= _FEWEST or best.keys() >= {"PP", "FF"}
    return [(viseme, name) for viseme, (_, name) in best.items()] if is_set else []


def _visemes(words: list[str]) -> list[str]:
    if not all(word in _VISEME or _RUN.fullmatch(word) for word in words):
        return []
    return [_VISEME[sound] for word in words for sound in _SOUND.findall(word)]
