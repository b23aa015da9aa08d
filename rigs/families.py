"""Recognising a character's shapes by name. Each naming family is a file in shape_names/.

A file's [shapes] gives each source a name, or a table of names and gains. "|" parts spellings.
"*" is the source's side, or both sides where it has none. Case, separators and digits are ignored.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ..motion.visemes import VISEMES
from .mapping import Control, Link
from .names import Names, find_set, tables, with_side
from .phonemes import spelt_visemes
from .sources import COLUMN, CORNERS, MOUTH

_SIDES = ("Left", "Right")
_FEWEST_POSES = 5

Holder = dict[str, dict[Control, float]]
"""The names on one mesh, object or VRM table, each with the controls it moves and how far."""


class _Found(NamedTuple):
    source: str
    holder: int
    name: str
    gain: float


def recognise(holders: Sequence[Holder], posed: bool = False) -> tuple[str, tuple[Link, ...]]:
    """A description and the links of the family that makes the fullest mouth.

    If none opens the mouth there is no description, and the links are those that could go beside a
    jaw bone. For a mouth that is to be `posed`, a set of visemes comes before any other.
    """
    description, found = _choose(tuple(map(tuple, holders)), posed)
    return description, tuple(
        Link(each.source, control, each.gain * share)
        for each in found
        for control, share in holders[each.holder][each.name].items()
    )


@lru_cache(maxsize=64)
def _choose(holders: tuple[tuple[str, ...], ...], posed: bool) -> tuple[str, list[_Found]]:
    names = [Names(holder) for holder in holders]
    matches = [(family, _match(rows, names)) for family, rows in _families()]
    spelt = [
        _Found(v, n, name, 1) for n, own in enumerate(holders) for v, name in spelt_visemes(own)
    ]
    matches.append(("Phonemes", spelt))
    matches.sort(key=lambda match: (posed and _poses(match[1]), _fullness(match[1])), reverse=True)
    family, best = matches[0] if _mouth_shapes(matches[0][1]) else ("", [])
    # Only one family speaks, but any may lend its eyes, brows, tongue, smile or emotions.
    by_visemes = any(each.source == "aa" for each in best)
    spoken = (
        MOUTH - set(CORNERS) if by_visemes or _mouth_shapes(best) > 1 else {"jawOpen", *VISEMES}
    )
    for _, other in matches:
        taken, used = {each.source for each in best}, {each.name for each in best}
        taken |= spoken - (set(VISEMES) if by_visemes and other is spelt else set())
        best = best + [each for each in other if each.source not in taken and each.name not in used]
    count = len({each.name for each in best})
    return family and f"{family}, {count} shape{'s' * (count > 1)}", best


def _match(rows: list[tuple[str, str, float]], holders: list[Names]) -> list[_Found]:
    return [
        _Found(source, holder, own[name], gain)
        for holder, own in enumerate(find_set({name for _, name, _ in rows}, holders))
        for source, name, gain in rows
        if name in own
    ]


def _mouth_shapes(found: list[_Found]) -> int:
    """How many different shapes the mouth can make: none, unless it opens."""
    sources = {each.source for each in found} & MOUTH
    names = {each.name for each in found if each.source in MOUTH}
    return min(len(sources), len(names)) if sources & {"jawOpen", "aa"} else 0


def _fullness(found: list[_Found]) -> tuple[int, int]:
    """One holder's shapes count first, since a jawOpen that is only on the teeth opens no lips."""
    holders = {each.holder for each in found}
    alone = (_mouth_shapes([each for each in found if each.holder == n]) for n in holders)
    return max(alone, default=0), _mouth_shapes(found)


def _poses(found: list[_Found]) -> bool:
    return _mouth_shapes(found) >= _FEWEST_POSES and any(each.source == "aa" for each in found)


@cache
def _families() -> list[tuple[str, list[tuple[str, str, float]]]]:
    """Each family's (source, name, gain) rows. Of two that match equally, the first is used."""
    ordered = sorted(tables("shape_names").values(), key=lambda table: table.get("rank", 1))
    return [(table["family"], list(_rows(table))) for table in ordered]


def _rows(table: dict[str, Any]) -> Iterator[tuple[str, str, float]]:
    for written, value in table["shapes"].items():
        for source in [written] if written in COLUMN else [written + side for side in _SIDES]:
            sides = [side for side in _SIDES if source.endswith(side)] or _SIDES
            for name, gain in ({value: 1.0} if isinstance(value, str) else value).items():
                for spelt in dict.fromkeys(with_side(name, side) for side in sides):
                    yield source, spelt, gain
