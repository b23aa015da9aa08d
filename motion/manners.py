"""A direction in plain words, such as "tired, barely moving her lips", as values for the face.

The text tower reads each clause. "Not", "slightly" and "very" are grammar, and are applied here.
A value may also be given outright, as in "tired, jaw=0.6", which is how edited ones are kept.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..options.manners import FACTORS, LIMITS, NEUTRAL
from ..options.settings import EMOTIONS
from . import style_library, text_tower
from .performance import Floats

_MOST_CHARACTERS = 1000
_VALUE = re.compile(rf"\b({'|'.join(NEUTRAL)}) *= *(\d*\.?\d+)".replace("_", "[_ ]"), re.I)
_NOT = r"not|no|never|neither|nor|without|non|stops?|(?:is|are|was|do|does|did)n'?t"
_BARELY = r"barely|hardly|scarcely|minimal|(?<!\ba )little|less|few(?:er)?(?! words)"
_SLIGHTLY = (
    r"slight(?:ly)?|somewhat|mild(?:ly)?(?=\W+\w)|(?:faintly|subtly|vaguely|almost|half)(?= \w)"
    r"|a (?:little bit|little|bit|tad|shade)|(?:hint|touch|trace|kind|sort) of"
)
_VERY = (
    r"very|extremely|really|terribly|utterly|totally|absolutely|completely|deeply|highly|hugely"
    r"|incredibly|super|much|^so"
)
_BREAK = re.compile(
    r"[,;.!?:\n()&+/]| - |\b(?:and|but|yet|though|although|while|then|or)\b"
    rf"|(?=\b(?:{_NOT}|barely|hardly)\b)"
)
_SLIGHT, _STRONG = 0.5, 1.4
_OTHERS_SHARE = 0.3
"""Two clauses that both ask for a small mouth ask for little more than the stronger one does."""
_LEAST_CHANGE = 0.06
_IS_FACTOR = np.array([name in FACTORS for name in NEUTRAL])
_JAW = list(NEUTRAL).index("jaw")


class Manner(NamedTuple):
    values: dict[str, float]
    """The values that differ from NEUTRAL."""
    is_understood: bool
    """This is true even if it changes nothing, as "normal" and "not angry" do."""
    unknown: tuple[str, ...]
    """The clauses that mean nothing to it."""


@lru_cache(maxsize=4096)
def understand(direction: str) -> Manner:
    text = direction[-_MOST_CHARACTERS:].lower().replace("\u2019", "'")
    given = {name.replace(" ", "_"): float(value) for name, value in _VALUE.findall(text)}
    clauses = [each.strip() for each in _BREAK.split(_VALUE.sub(",", text))]
    read = {clause: _clause(clause) for clause in clauses if re.search(r"\w", clause)}
    manners = [manner for manner in read.values() if manner is not None]
    values = _as_values(combined(np.array(manners))) if manners else {}
    values = {n: round(float(np.clip(v, *LIMITS[n])), 2) for n, v in (values | given).items()}
    return Manner(
        {name: value for name, value in values.items() if value != NEUTRAL[name]},
        bool(manners or given),
        tuple(clause for clause, manner in read.items() if manner is None),
    )


def notices(direction: str) -> list[str]:
    """What the user is told about words that change nothing."""
    manner = understand(direction)
    if not direction.strip() or (manner.is_understood and not manner.unknown):
        return []
    words = ", ".join(f'"{each[:60]}"' for each in (manner.unknown or [direction.strip()])[:3])
    return [
        f"The direction {words} was not understood, and changes nothing. "
        "Describe a mood or a manner in English."
    ]


def is_style(direction: str) -> bool:
    """A style's name has a capital: "(Gentle)" is the preset, and "(gentle)" a manner."""
    return direction.istitle() and style_library.is_named(direction)


def with_value(direction: str, name: str, value: float) -> str:
    """The direction, with one of its values given outright."""
    others = _VALUE.sub(lambda v: "" if v[1].lower().replace(" ", "_") == name else v[0], direction)
    rest = re.sub(r"(, *)+", ", ", others).strip(" ,")
    if understand(rest).values.get(name, NEUTRAL[name]) == round(value, 2):
        return rest
    return f"{rest}, {name}={round(value, 2):g}".lstrip(", ")


def combined(manners: Floats) -> Floats:
    """Several manners at once."""
    total = np.zeros(manners.shape[1], np.float32)
    for sign in (1, -1):
        pulls = (sign * manners).clip(0)
        total += sign * (
            (1 - _OTHERS_SHARE) * pulls.max(axis=0) + _OTHERS_SHARE * pulls.sum(axis=0)
        )
    return total


def _clause(text: str) -> Floats | None:
    found = []
    for pattern in (_NOT, _BARELY, _SLIGHTLY, _VERY):
        text, count = re.subn(rf"\b(?:{pattern})\b", " ", text)
        found.append(bool(count))
    is_not, is_barely, is_slight, is_strong = found
    if (manner := text_tower.load().manner(text)) is None:
        return None
    manner = manner * (np.abs(manner) >= _LEAST_CHANGE)
    is_feeling = manner[: len(EMOTIONS)].sum() > np.abs(manner[_IS_FACTOR]).max() / 2
    motion = manner * _IS_FACTOR
    if is_not:  # Not to be angry is to be neutral, but not to nod is to hold still.
        return motion * (0 if is_feeling else -0.8 if manner[_JAW] or motion.sum() < 0 else -3)
    if is_barely and is_feeling:
        return manner * ~_IS_FACTOR * _SLIGHT * 0.7
    if is_barely:
        return motion * (-_STRONG if motion.sum() > 0 else 1)
    return manner * (_SLIGHT if is_slight else _STRONG if is_strong else 1)


def _as_values(manner: Floats) -> dict[str, float]:
    return dict(zip(NEUTRAL, np.where(_IS_FACTOR, np.exp(manner), manner).tolist(), strict=True))
