"""What the panel says about the scene, worked out on a timer so that drawing costs next to nothing.

Working it out reads every strip and some files, and so also notices a sound that changes on disk.
"""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import bpy

from ..errors import LipwrightError
from ..operators._running import Running, redraw
from ._setup import installation_problem

if TYPE_CHECKING:
    from ..scene.characters.survey import Survey

_REFRESH_SECONDS = 0.4
_SHARE_OF_TIME = 0.02
"""The status is refreshed less often in a scene where it would take more of the time than this."""


@dataclass(frozen=True)
class Status:
    """What the panel shows. It is only text, which stays valid through an undo."""

    installation_problem: str
    character: tuple[str, str | None] | None
    """The character's key in `bpy.data.objects`."""
    survey: "Survey"
    mute_object: str
    """The active mesh, if it is not part of the character and has no mouth."""
    locked: bool
    edit: str
    has_sound: bool
    strips: str
    stale: dict[str, str]
    """Why each character's take is stale, or an empty string, by the character's name."""


_known: dict[int, tuple[object, Status]] = {}


def status(context: Any) -> Status:
    key, subject = context.window.as_pointer(), _subject(context)
    if key not in _known or _known[key][0] != subject:
        _known[key] = subject, _work_out(context)
    return _known[key][1]


def refresh() -> float:
    started, context = time.perf_counter(), bpy.context
    shown = dict(_known)
    _known.clear()
    for window in context.window_manager.windows if context.window_manager else ():
        if (key := window.as_pointer()) in shown:
            with context.temp_override(window=window):
                if status(context) != shown[key][1]:
                    redraw()
    return max(_REFRESH_SECONDS, (time.perf_counter() - started) / _SHARE_OF_TIME)


def _subject(context: Any) -> object:
    """When any of this changes, the panel cannot wait for the timer."""
    chosen = context.scene.lipwright.character
    return context.scene.session_uid, chosen and chosen.session_uid, Running.now is None


def _work_out(context: Any) -> Status:
    from ..scene.characters.survey import survey
    from ..scene.strips import sound
    from ..scene.takes import lines, takes

    scene, obj, edit = context.scene, takes.chosen_character(context), sound.sound_scene(context)
    take, active = takes.choices(scene, obj), context.view_layer.objects.active
    locked = bool(obj and takes.needs_own_data(scene, obj))
    is_mute = active and active != obj and active.type == "MESH" and survey(active).has_no_mouth
    try:
        heard = lines.chosen_strips(edit, lines.channel_of(take), take.strip)
        strips = heard[0].strip.name if len(heard) == 1 else f"{len(heard)} strips"
    except LipwrightError:
        strips = ""
    return Status(
        installation_problem=installation_problem(),
        character=(obj.name, obj.library.filepath if obj.library else None) if obj else None,
        survey=survey(None if locked else obj),
        mute_object=active.name if is_mute else "",
        locked=locked,
        edit=edit.name,
        has_sound=bool(strips or sound.heard(edit)),
        strips=strips,
        stale={each.character.name: takes.staleness(each) for each in takes.cast(scene)},
    )
