"""What the panel says about a character. It is only text, which stays valid through an undo."""

from dataclasses import dataclass

import bpy

from ...errors import LipwrightError
from . import NoMouthError, find_character
from .obstacles import obstacles


@dataclass(frozen=True)
class Survey:
    description: str = ""
    problem: str = ""
    has_no_mouth: bool = False
    guess: str = ""
    lacks: tuple[str, ...] = ()
    obstacles: tuple[tuple[str, str, bool], ...] = ()
    """Each cause, its button, and whether it stops speech."""
    is_drawn: bool = False
    """Whether its mouth is a set of drawings, which no slider can change."""
    unused_options: frozenset[str] = frozenset()


def survey(obj: bpy.types.Object | None) -> Survey:
    if obj is None:
        return Survey()
    try:
        character = find_character(obj)
        causes = tuple(each[:3] for each in obstacles(character))
    except LipwrightError as error:
        return Survey(problem=str(error), has_no_mouth=isinstance(error, NoMouthError))
    return Survey(
        character.description,
        guess=character.guess,
        lacks=character.lacks,
        obstacles=causes,
        is_drawn=bool(character.own.cue_set),
        unused_options=character.unused_options,
    )
