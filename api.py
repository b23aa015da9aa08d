"""What scripts and operators call. Call `lipwright.register()` first, unless it is an add-on.

Nothing here depends on the selection or the mode. Whatever goes wrong raises LipwrightError and
leaves the scene as it was. An option can be given by its name, or in a `Settings` or a `Keying`,
and only those that are given change. The functions that end in -ing are the same work in steps.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from numpy.typing import ArrayLike

from .common.files import replacing
from .errors import LipwrightError
from .options import keying as _keying
from .options import settings as _settings
from .options.given import Keying, Settings, given_in
from .options.mouths import MouthOptions
from .runtime.task import finish
from .scene.bake import keyer
from .scene.characters import check, find_character, overrides, root_of
from .scene.characters.members import could_speak
from .scene.export.files import save_blend
from .scene.properties import read_options, write_gaze
from .scene.strips import sound
from .scene.strips.sound import add_sound
from .scene.takes import following, lines, takes
from .scene.takes.corrections import add_phone, correct, phones, revert
from .scene.takes.events import add_event, correct_event, events, remove_event, revert_event
from .scene.versions import Strip
from .workflows.add_mouth import AddedMouth, adding
from .workflows.add_mouth import remove as remove_mouth
from .workflows.export import Exported, export
from .workflows.generation import GenerateRequest, generating
from .workflows.removal import remove, remove_line, revert_range
from .workflows.requests import (
    generating_all,
    giving_range,
    redoing_range,
    speaking,
    speaking_file,
    taking_anew,
    updating,
)
from .workflows.scripts import speak_script
from .workflows.speakers import give_turn, split_by_names, split_by_voice
from .workflows.sync_check import check_sync, checking_sync, shift_mouth

__all__ = [
    "AddedMouth",
    "Exported",
    "GenerateRequest",
    "Keying",
    "LipwrightError",
    "MouthOptions",
    "Settings",
    "add_event",
    "add_mouth",
    "add_phone",
    "add_sound",
    "check_sync",
    "checking_sync",
    "correct",
    "correct_event",
    "events",
    "export",
    "flatten",
    "generate",
    "generate_all",
    "generating",
    "generating_all",
    "give_range",
    "give_turn",
    "giving_range",
    "look_at",
    "make_editable",
    "mend",
    "new_take",
    "only_character",
    "phones",
    "redo_range",
    "redoing_range",
    "rekey",
    "remove",
    "remove_event",
    "remove_line",
    "remove_mouth",
    "revert",
    "revert_event",
    "revert_range",
    "save_scene",
    "settle",
    "shift_mouth",
    "speak_file",
    "speak_script",
    "speaking_file",
    "split_by_names",
    "split_by_voice",
    "staleness",
    "taking_anew",
    "update",
    "updating",
]


def generate(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    strips: Sequence[Strip] = (),
    settings: _settings.Settings | None = None,
    keying: _keying.Keying | None = None,
    *,
    channel: int | None = None,
    replace_keys: bool = False,
    **options: Any,
) -> list[str]:
    """Make a character speak these strips as well as those that it has. Returns the notices.

    With `channel` in place of strips it speaks just that channel. Options that are not given are
    the character's own, as in the panel.
    """
    edit = strips[0].id_data if strips else scene
    heard = sound.heard_in(edit, list(strips))
    if channel:
        heard = lines.chosen_strips(edit, channel, "")
    elif not heard:
        raise LipwrightError("There is no sound strip to speak. Give one, or a channel.")
    given = given_in(settings, keying) | options
    return finish(speaking(scene, character, heard, channel, given, replace_keys))


def speak_file(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    path: Path,
    frame: int,
    settings: _settings.Settings | None = None,
    keying: _keying.Keying | None = None,
    **options: Any,
) -> list[str]:
    """Add a sound file as a strip and generate for it. The scene grows to hold the line."""
    return finish(speaking_file(scene, character, path, frame, settings, keying, **options))


def generate_all(scene: bpy.types.Scene) -> list[str]:
    """Generate for every character that has been given sound."""
    return finish(generating_all(scene, scene))


def staleness(scene: bpy.types.Scene, character: bpy.types.Object) -> str:
    """What has changed since the character's take was keyed, or an empty string."""
    return takes.staleness(takes.spoken_take(scene, character))


def update(scene: bpy.types.Scene, character: bpy.types.Object, **options: Any) -> list[str]:
    """Follow the strips, the gaze target, and a new engine, style, seed or actor.

    The model is needed only for those four, and for sound that it has not heard. Others who speak
    the same strips are brought up to date too.
    """
    return finish(updating(scene, character, **options))


def new_take(scene: bpy.types.Scene, character: bpy.types.Object) -> list[str]:
    """Perform all the character's lines again with the next seed. Edits and corrections stay."""
    return finish(taking_anew(scene, character))


def give_range(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    first: int,
    last: int,
    strip: Strip | None = None,
) -> list[str]:
    """Make a character speak these frames of a strip, while the others who speak it listen.

    One who did not have the strip speaks only this range of it. Without `strip`, it is the one that
    plays there.
    """
    edit, name = (strip.id_data, strip.name) if strip else (scene, "")
    return finish(giving_range(scene, character, first, last, edit, name))


def look_at(
    scene: bpy.types.Scene, character: bpy.types.Object, target: bpy.types.Object | None
) -> list[str]:
    """Make the eyes follow an object, or another character's eyes. With None they look ahead."""
    if target and target.name not in scene.objects:
        raise LipwrightError(f'"{target.name}" is not in the scene. Choose another target.')
    take = takes.take_of(scene, character) or takes.choose(scene, character)
    former = take.gaze
    write_gaze(take, target)
    try:
        return rekey(scene, character)
    except LipwrightError:
        write_gaze(take, former)
        raise


def redo_range(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    first: int,
    last: int,
    style_strength: float | None = None,
    replace_keys: bool = False,
) -> list[str]:
    """Perform some frames again with the options as they are now, and blend them in."""
    return finish(redoing_range(scene, character, first, last, style_strength, replace_keys))


def rekey(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    settings: _settings.Settings | None = None,
    keying: _keying.Keying | None = None,
    **options: Any,
) -> list[str]:
    """Key the stored take again with no model, as a slider does. Without one, do nothing."""
    if not (take := takes.adopted(scene, character)) or not take.lines:
        return []
    keyer.rekey(take, read_options(take.options).changed(**given_in(settings, keying) | options))
    return list(take.notices.splitlines())


def flatten(scene: bpy.types.Scene, character: bpy.types.Object) -> list[str]:
    """Move the take from its NLA strips into the active action, with the edits made to it."""
    return rekey(scene, takes.spoken_take(scene, character).character, output="action")


def settle(scene: bpy.types.Scene) -> None:
    """Do now what waits for the scene's next update: keyed sliders, edits, and listening."""
    following.follow(scene, thorough=True)


def mend(scene: bpy.types.Scene, character: bpy.types.Object) -> list[str]:
    """Undo the settings that keep the face still, such as a pinned shape key. Returns which."""
    causes = check.mend(find_character(character))
    rekey(scene, character)
    return causes


def make_editable(scene: bpy.types.Scene, character: bpy.types.Object) -> bpy.types.Object:
    """Make the overrides that a linked character lacks, or its own copy of a mesh that it shares.

    Returns the character, which is a new object if it was linked.
    """
    made = overrides.override(scene, character)
    faces = [each for each in made if could_speak(each)] or made
    if not faces:
        raise LipwrightError(f'"{character.name}" is empty. Choose a character.')
    root = next(filter(None, map(_recognised_root, made)), None) or root_of(faces[0])
    overrides.unlock(root, takes.others_speaking(scene, root))
    takes.hand_over(scene, character, root)
    return root


def _recognised_root(obj: bpy.types.Object) -> bpy.types.Object | None:
    try:
        return find_character(obj).root
    except LipwrightError:  # It may be one that needs Capture.
        return None


def only_character(scene: bpy.types.Scene, name: str | None) -> bpy.types.Object:
    """The object with this name, or else the scene's one character, made editable if need be."""
    if name and name not in scene.objects:
        raise LipwrightError(f'The scene has no object "{name}". Check the name.')
    found = [scene.objects[name]] if name else takes.candidates(scene)
    if len(found) > 1:
        names = ", ".join(each.name for each in found)
        raise LipwrightError(f"The scene has several characters: {names}. Name one with --object.")
    if not found:
        raise LipwrightError(
            "The scene has no character with shape keys or a face rig that Lipwright knows. Name "
            "an object with --object to see what it lacks."
        )
    return make_editable(scene, found[0]) if takes.needs_own_data(scene, found[0]) else found[0]


def add_mouth(
    character: bpy.types.Object,
    marks: ArrayLike | None = None,
    options: MouthOptions | None = None,
    *,
    eyes: ArrayLike | None = None,
) -> AddedMouth:
    """Give it a mouth, blinks and brows as shape keys, or whichever of those it lacks.

    `marks` are its left corner, right corner and chin in the world, and are guessed if left out.
    """
    return finish(adding(character, marks, eyes, options or MouthOptions()))


def save_scene(path: Path) -> None:
    """Save a copy of the open file. A failure leaves any old file as it was."""
    with replacing(path.absolute()) as partial:
        save_blend(partial)
