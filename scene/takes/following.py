"""Keying takes again when something that they depend on is edited.

Blender calls no update function for a property that is keyed, so this looks for changes instead.
"""

from typing import Any

from ...errors import LipwrightError
from ..bake import gaze, keyer, staging
from ..fcurves.edits import WritePolicy, was_edited
from . import takes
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
        elif curves_too and _was_acted_on(take):
            refresh(take, WritePolicy(sparing=True))


def refresh(take: Take, policy: WritePolicy | None = None) -> None:
    """Key it again. With nobody to raise to, a refusal becomes its notice."""
    try:
        keyer.rekey(take, policy=policy)
    except LipwrightError as error:
        if take.notices != str(error):
            take.notices = str(error)


def _was_acted_on(take: Take) -> bool:
    try:
        return any(map(was_edited, keyer.owners(take))) and not keyer.awaits_update(take)
    except LipwrightError:
        return False
