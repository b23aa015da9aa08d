"""Taking lines, or ranges that were redone, out of a take. None of it needs the model."""

from collections.abc import Sequence
from dataclasses import replace

import bpy

from ..errors import LipwrightError
from ..scene.bake import keyer
from ..scene.bake.keyer import Change
from ..scene.fcurves.edits import WritePolicy
from ..scene.properties import Take, read_options
from ..scene.session import SESSION
from ..scene.takes import dialogue, lines, takes
from ..scene.takes.line import Line


def remove(
    scene: bpy.types.Scene, character: bpy.types.Object, edits_too: bool = False
) -> list[str]:
    """Put back what was there before the take.

    Keys that were polished are kept aside, unless `edits_too`, and return with their sound.
    """
    take = takes.spoken_take(scene, character)
    with SESSION.during("is_keying"):
        keyer.check_removable(take)
        planned = list(map(keyer.plan, _turns_given_back(take, lines.read_lines(take))))
        notices = keyer.clear(take, keep_edits=not edits_too)
        for each in planned:
            keyer.write(each)
    scene.update_tag()
    return notices


def remove_line(scene: bpy.types.Scene, character: bpy.types.Object, strip_name: str) -> list[str]:
    """Stop the character speaking one strip."""
    take = takes.spoken_take(scene, character)
    found = [each for each in lines.matches(take, None) if each.line and each.is_own]
    named = [each.line for each in found if each.heard and each.heard.strip.name == strip_name]
    gone = named or [each.line for each in found if each.line and each.line.name == strip_name]
    if not gone or not gone[0]:
        names = ", ".join(f'"{line.name}"' for line in take.lines[:8])
        raise LipwrightError(
            f'"{take.character.name}" has no line "{strip_name}". Choose one such as {names}.'
        )
    if not (rest := [line for line in lines.read_lines(take) if line is not gone[0]]):
        return remove(scene, character)
    keyer.key_together([_change(take, rest), *_turns_given_back(take, [gone[0]])])
    take.source, take.strip = (
        "STRIPS",
        "" if take.strip in (strip_name, gone[0].name) else take.strip,
    )
    return list(take.notices.splitlines())


def revert_range(
    scene: bpy.types.Scene, character: bpy.types.Object, first: int, last: int
) -> list[str]:
    """Take back every redone range that touches these frames."""
    take, kept = takes.spoken_take(scene, character), []
    for line in (former := lines.read_lines(take)):
        start, end = line.clock.seconds_at([first, last]).tolist()
        is_near = (
            first <= line.clock.frames[-1] and last >= line.clock.frames[0] and not line.parked
        )
        redos = tuple(e for e in line.redos if not (is_near and e.start <= end and e.end >= start))
        kept.append(line if redos == line.redos else replace(line, redos=redos))
    if kept == former:
        raise LipwrightError(f"No range was redone from frame {first} to {last}. Choose others.")
    keyer.key_together([_change(take, kept)])
    return list(take.notices.splitlines())


def _change(take: Take, now: Sequence[Line]) -> Change:
    character = takes.speaker(take.id_data, take.character)
    return Change(
        take.id_data, character, now, read_options(take.options), WritePolicy(partial=True)
    )


def _turns_given_back(take: Take, gone: Sequence[Line]) -> list[Change]:
    """Give a guest's turns back to the character who spoke the strip first."""
    guests, changes = {line.id: line for line in gone if line.is_guest}, []
    others = dialogue.sharing(takes.cast(take.id_data), lines.edit_of(take), set(guests))
    for other in (each for each in others if each != take):
        former = lines.read_lines(other)
        now = [
            dialogue.given_back(e, guests.pop(e.id)) if e.id in guests and not e.is_guest else e
            for e in former
        ]
        changes += [_change(other, now)] if now != former else []
    return changes
