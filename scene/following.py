"""Keying takes again when something that they depend on is edited.

Blender calls no update function for a property that is keyed, so this looks for changes instead.
"""

from typing import Any

from ..errors import LipwrightError
from . import gaze, keyer, staging, takes
from .edits import Licence, was_dragged, was_edited
from .lines import Take
from .sliders import readdress


def follow(scene: Any, curves_too: bool = True) -> None:
    """Looking for edits of a character's curves reads every key, so it can be left out."""
    if keyer.is_keying() or not scene.is_editable:
        return
    readdress(scene)
    for take in (take for take in takes.cast(scene) if take.lines):
        if take.surroundings != staging.surroundings(take) or gaze.is_due(take):
            refresh(take)
        elif curves_too and any(map(_is_due, keyer.owners(take))):
            refresh(take, Licence(sparing=True))


def refresh(take: Take, licence: Licence | None = None) -> None:
    """Key it again. With nobody to raise to, a refusal becomes its notice."""
    try:
        keyer.rekey(take, licence=licence)
    except LipwrightError as error:
        if take.notices != str(error):
            take.notices = str(error)


def _is_due(owner: Any) -> bool:
    """Keys that were dragged all together are going with their strip, and wait for Update."""
    try:
        return was_edited(owner) and not was_dragged(owner)
    except LipwrightError:
        return False
