"""Keying takes again when something that they depend on is edited.

Blender calls no update function for a property that is keyed, so this looks for changes instead.
"""

from collections.abc import Callable
from typing import Any

from ..errors import LipwrightError
from . import gaze, staging, takes
from .lines import Take
from .sliders import readdress

WATCHED: list[Callable[[Take], bool]] = [
    lambda take: take.surroundings != staging.surroundings(take),
    # Following what moves means playing the whole scene, which waits for a click on Update.
    lambda take: gaze.has_moved(take) and gaze.is_still(take),
    lambda take: bool(take.aimed_at) and not gaze.target_of(take),
]
"""Each says whether a take is due."""


def follow(scene: Any) -> None:
    if takes.is_keying() or not scene.is_editable:
        return
    readdress(scene)
    for take in takes.cast(scene):
        if take.lines and any(is_due(take) for is_due in WATCHED):
            refresh(take)


def refresh(take: Take) -> None:
    """Key it again. With nobody to raise to, a refusal becomes its notice."""
    try:
        takes.rekey(take)
    except LipwrightError as error:
        if take.notices != str(error):
            take.notices = str(error)
