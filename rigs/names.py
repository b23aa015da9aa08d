"""Matching names whatever their case, prefix, numbering or spelling of left and right."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
_NOISE = {"div", "max", "shape", "morph"}
"""Daz ends its subdivided morphs with _div2, MB-Lab with _max, and Maya's exports with Shape."""
_TELLING_LETTERS = 7
"""A shorter name, such as "E" or "open", could end any key's name, so it needs company."""
_COMPANY = 3


@cache
def tables(folder: str) -> dict[str, dict[str, Any]]:
    """The data files in one of this package's folders."""
    paths = sorted(Path(__file__).with_name(folder).glob("*.toml"))
    return {path.stem: tomllib.loads(path.read_text("utf-8")) for path in paths}


class Match(NamedTuple):
    prefix: str
    ending: str
    name: str


class Names:
    """The names on one mesh, armature or object."""

    def __init__(self, names: Iterable[str]) -> None:
        self._endings: dict[str, list[Match]] = defaultdict(list)
        for name in names:
            for ending, prefix in _endings(name):
                self._endings[ending].append(Match(prefix, ending, name))

    def matching(self, wanted: str) -> list[Match]:
        """Each name that ends in `wanted`, or in any of its spellings parted by "|"."""
        return [found for ending in _spellings(wanted) for found in self._endings.get(ending, ())]


def find_set(wanted: Collection[str], holders: Sequence[Names]) -> list[dict[str, str]]:
    """For each holder, its own names for those `wanted`, from the prefix that has most of them."""
    matches = [{each: names.matching(each) for each in wanted} for names in holders]
    under: dict[str, set[str]] = defaultdict(set)
    for holder in matches:
        for each, found in holder.items():
            for match in found:
                under[match.prefix].add(each)

    def best(found: list[Match]) -> str | None:
        ranked = [
            (-len(under[prefix]), len(name), name)
            for prefix, ending, name in found
            if len(ending) >= _TELLING_LETTERS
            or ending == "blink"
            or not prefix
            or len(under[prefix]) >= _COMPANY
        ]
        return min(ranked)[-1] if ranked else None

    return [
        {each: name for each, found in holder.items() if (name := best(found))}
        for holder in matches
    ]


def with_side(name: str, side: str) -> str:
    """`name` with Left or Right, and also with its initial, in place of "*"."""
    return "|".join(dict.fromkeys(name.replace("*", f" {each} ") for each in (side, side[0])))


@cache
def _spellings(wanted: str) -> tuple[str, ...]:
    words = [words_of(name) for name in wanted.split("|")]
    return tuple({spelt: None for each in words for spelt in ("".join(each), _sides_last(each))})


@cache
def _endings(name: str) -> frozenset[tuple[str, str]]:
    """Each way to part a name into (ending, prefix)."""
    words = words_of(name)
    parts = [(words[start:], "".join(words[:start])) for start in range(len(words))]
    return frozenset(
        (spelt, prefix) for end, prefix in parts for spelt in ("".join(end), _sides_last(end))
    )


def words_of(name: str) -> list[str]:
    words = (word.lower() for word in _WORD.findall(unicodedata.normalize("NFKC", name)))
    return [word for word in words if word not in _NOISE]


def _sides_last(words: list[str]) -> str:
    sides = [_SIDES[word] for word in words if word in _SIDES]
    if len(sides) > 1:  # In Eye_L_Look_R and eyeLookLeftR, only its place says which is the eye's.
        return "".join(_SIDES.get(word, word) for word in words)
    return "".join([word for word in words if word not in _SIDES] + sides)
