"""Keying takes again when something that they depend on is edited.

Blender calls no update function for a property that is keyed, so this looks for changes instead.
"""

import time
from typing import Any

import bpy
import numpy as np

from ...errors import LipwrightError
from ..bake import gaze, keyer, staging
from ..characters.memory import is_measured
from ..fcurves.edits import WritePolicy, was_edited
from ..properties import Take
from ..session import SESSION
from ..strips.sound import key_fps
from . import takes
from .owners import owners
from .sliders import readdress

_IN_VIEW_SECONDS = (-0.5, 3.0)
"""The seconds around the current frame that an animator sees or plays while dragging a slider."""
_SHORT_SECONDS = 20
"""A take up to this long is quick to key whole, and to search for edits."""
_SETTLING_SECONDS = 0.3, 1.5
"""The wait after a slider's last step before the other frames follow, and more for each hour."""


def follow(
    scene: Any, curves_too: bool = True, thorough: bool = False, is_updating: bool = False
) -> None:
    """Looking for edits reads keys, so it can be left out. If `thorough`, it reads every one.

    Posing a rig to measure it can crash Blender while that `is_updating`, so such a take waits.
    """
    if SESSION.is_keying or not scene.is_editable:
        return
    readdress(scene)
    for take in (take for take in takes.cast(scene) if take.lines):
        if is_updating and take.character.pose and not is_measured(take.character):
            continue
        if take.surroundings != staging.surroundings(take) or gaze.is_due(take):
            refresh(take, WritePolicy(partial=not gaze.is_due(take)))
        elif curves_too and _was_acted_on(take, thorough or _seconds(take) < 10 * _SHORT_SECONDS):
            refresh(take, WritePolicy(sparing=True))


def follow_option(take: Take) -> None:
    """In a window, the frames in view follow at once, and the others when the drag has ended."""
    if bpy.app.background or _seconds(take) < _SHORT_SECONDS:
        refresh(take)
    else:
        follow_in_view(take)


def follow_in_view(take: Take) -> None:
    scene = take.id_data
    frames = scene.frame_current_final + np.array([_IN_VIEW_SECONDS]) * key_fps(scene)
    refresh(take, WritePolicy(only=frames))
    wait = _SETTLING_SECONDS[0] + _SETTLING_SECONDS[1] * _seconds(take) / 3600
    SESSION.dragged_until = time.monotonic() + wait


def refresh(take: Take, policy: WritePolicy | None = None) -> None:
    """Key it again. With nobody to raise to, a refusal becomes its notice."""
    try:
        keyer.rekey(take, policy=policy)
    except LipwrightError as error:
        if take.notices != str(error):
            take.notices = str(error)


def _seconds(take: Take) -> float:
    return sum(last - first for first, last in staging.extents(take)) / key_fps(take.id_data)


def _was_acted_on(take: Take, thorough: bool) -> bool:
    try:
        is_edited = any(was_edited(owner, thorough) for owner in owners(take))
        return is_edited and not keyer.awaits_update(take)
    except LipwrightError:
        return False
