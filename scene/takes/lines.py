"""A take's lines: reading and storing them, and finding the strips that they belong to."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import bpy

from ...errors import LipwrightError, refuse_newer
from ...motion.corrections import Correction
from ..session import SESSION
from ..stored_types import Collection, StoredLine, Take
from ..strips import sound
from ..strips.sound import SoundStrip
from ..strips.timing import placement
from ..versions import Strip
from .fields import DECLARED, HELD, Fields, fields_of, line_from
from .line import GONE, MUTED, OFF_CHANNEL, OFFLINE, Line

__all__ = ["Line", "Take"]

TAKE_VERSION = 2

_TAG = "lipwright_line"
"""A custom property of strips: their line's id. A piece or a copy starts with the same one."""


class Match(NamedTuple):
    """A strip that a take is to speak, or a line that it has, or both."""

    heard: SoundStrip | None
    line: Line | None
    is_own: bool = True
    """If this is false, the strip was cut or copied from the line's own, and needs a line for
    itself.
    """
    parked: str = ""


def edit_of(take: Take) -> Any:
    """The scene that holds its strips."""
    return take.sound_scene or take.id_data


def channel_of(take: Take) -> int | None:
    return take.channel if take.source == "CHANNEL" else None


def read_lines(take: Take) -> list[Line]:
    """Parked ones too. While a line is unchanged it is the same object, with all that it caches."""
    return _read(take, take.lines, "lines")


def read_shelf(take: Take) -> list[Line]:
    """Work on sounds that the take no longer speaks, which waits for them to return."""
    return _read(take, take.shelf, "shelf")


def played_lines(take: Take) -> list[Line]:
    """The lines that play, in the order of the timeline."""
    return playing(read_lines(take))


def playing(lines: Sequence[Line]) -> list[Line]:
    for line in (line for line in lines if line.damage and not line.parked):
        raise LipwrightError(
            f'What is stored of the line "{line.name}" is damaged ({line.damage}). '
            "Click Update to make it again."
        )
    return sorted((line for line in lines if not line.parked), key=lambda e: e.clock.frames[0])


def revision(take: Take) -> str:
    """Differs for every state of its lines, and comes back with an undo."""
    return str(take.get("revision", "")) if take.lines else ""


def store_lines(
    take: Take, edit: bpy.types.Scene, lines: Sequence[Line], shelf: Sequence[Line] | None = None
) -> None:
    """Store the lines, writing only what has changed."""
    if take.sound_scene != (scene := None if edit == take.id_data else edit):
        take.sound_scene = scene
    if _store(take, take.lines, "lines", lines):
        take["revision"] = uuid.uuid4().hex
    if shelf is not None:
        _store(take, take.shelf, "shelf", shelf)
    take.version = TAKE_VERSION


def tag_strip(strip: Strip, line_id: str) -> None:
    if strip.get(_TAG) != line_id:
        strip[_TAG] = line_id


def store_corrections(take: Take, index: int, made: Sequence[Correction]) -> None:
    """Store corrections without keying them.

    The next writing is told which corrections the keys still have.
    """
    lines = read_lines(take)
    if not take.get("unkeyed"):
        take["unkeyed"] = [lines[index].id, fields_of(lines[index])["corrections"]]
    lines[index] = replace(lines[index], corrections=tuple(made))
    store_lines(take, edit_of(take), lines)


def stored_fields(take: Take) -> list[Fields]:
    """The fields of each line, as they were last read or stored."""
    read_lines(take)
    return [fields for fields, _ in _known(take, "lines")]


def resolved(fields: Sequence[Fields]) -> Iterator[Fields]:
    """The pieces of a strip share one Performance: one holds it, and the rest name its row."""
    held: dict[str, Any] = {}
    for row, each in enumerate(fields):
        stored = each.get("performance")
        held[str(row)] = held.get(stored) if isinstance(stored, str) else stored
        yield each | {"performance": held[str(row)]}


def _known(take: Take, name: str) -> list[tuple[Fields, Line]]:
    who = take.id_data.session_uid, take.character and take.character.session_uid
    known: list[tuple[Fields, Line]] = SESSION.cache(name).setdefault(who, [])
    return known


def _fields(stored: StoredLine, index: int) -> Fields:
    fields = {name: getattr(stored, name) for name in DECLARED}
    return fields | {name: stored.get(name) for name in HELD} | {"tag": stored.tag or str(index)}


def _read(take: Take, collection: Collection[StoredLine], name: str) -> list[Line]:
    refuse_newer("This take", take.version, TAKE_VERSION)
    found, known = [_fields(each, n) for n, each in enumerate(collection)], _known(take, name)
    if found != [fields for fields, _ in known]:
        same = {fields["tag"]: (fields, line) for fields, line in known}
        known[:] = [
            was
            if (was := same.get(own["tag"]))
            and was[0] == own
            and was[1].stored == whole["performance"]
            else (own, line_from(whole, take.manner))
            for own, whole in zip(found, resolved(found), strict=True)
        ]
    return [line for _, line in known]


def _store(
    take: Take, collection: Collection[StoredLine], name: str, lines: Sequence[Line]
) -> bool:
    """Returns whether anything has changed."""
    _read(take, collection, name)
    known, now, holders = _known(take, name), [], dict[bytes, str]()
    ids, has_changed = {line.id for line in lines}, len(known) != len(lines)
    for row in [row for row, (_, line) in enumerate(known) if line.id not in ids][::-1]:
        collection.remove(row)
        del known[row]
    for row, line in enumerate(lines):
        was, before = known[row] if row < len(known) else ({}, None)
        holder = holders.setdefault(line.stored, str(row))
        is_current = line is before and was["about"] is not None and not line.damage
        fields = (was if is_current else fields_of(line)) | {
            "performance": line.stored if holder == str(row) else holder
        }
        if changes := {key: value for key, value in fields.items() if was.get(key) != value}:
            stored = collection[row] if before else collection.add()
            for key, value in changes.items():
                setattr(stored, key, value) if key in DECLARED else put(stored, key, value)
            fields["start_seconds"], has_changed = stored.start_seconds, True
        now.append((fields, line))
    for row in range(len(known) - 1, len(lines) - 1, -1):
        collection.remove(row)
    known[:] = now
    return has_changed


def put(group: Any, name: str, value: Any) -> None:
    """Bytes that replace others would be cut short at their first zero."""
    group.pop(name, None)
    if value is not None:
        group[name] = value


def chosen_strips(edit: bpy.types.Scene, channel: int | None, name: str) -> list[SoundStrip]:
    """The strips on a channel, or else the one named, or else those selected."""
    if channel:
        found = sound.on_channel(edit, channel)
        problem = f"Channel {channel} has no sound strips. Choose another channel."
    elif name:
        found = sound.named(edit, name)
        problem = f'There is no sound strip "{name}". Choose another.'
    else:
        found = sound.selected(edit)
        problem = "No sound strip is selected. Choose one, or select some in the Sequencer."
    if found:
        return found
    if not sound.heard(edit):
        problem = "There is no sound strip. Click Open Sound, or add one in the Sequencer."
    raise LipwrightError(problem)


def tag_of(heard: SoundStrip) -> str:
    return str(heard.strip.get(_TAG, ""))


def tagged_strips(edit: bpy.types.Scene) -> dict[str, list[SoundStrip]]:
    """The strips, by the id that they carry. The first is the line's own, whichever take asks."""
    tagged: dict[str, list[SoundStrip]] = {}
    for each in sound.heard(edit):
        tagged.setdefault(tag_of(each), []).append(each)
    if shared := {tag for tag, strips in tagged.items() if tag and len(strips) > 1}:
        scenes: Any = bpy.data.scenes
        takes = (take for each in scenes for take in each.lipwright.takes if edit_of(take) == edit)
        stored = [line for take in takes for line in (*take.lines, *take.shelf)]
        for tag in shared:
            marks = {mark for e in stored if e.tag == tag for mark in (e.name, e.sound)}
            tagged[tag].sort(
                key=lambda e: (e.strip.name not in marks, sound.fingerprint(e.strip) not in marks)
            )
    return tagged


def matches(take: Take, channel: int | None, edit: bpy.types.Scene | None = None) -> list[Match]:
    """Each of its lines as its strip is now, and then the strips that have no line yet."""
    edit = edit or edit_of(take)
    tagged, found, others = tagged_strips(edit), [], []
    for line in read_lines(take):
        strips = tagged.get(line.id, [])
        own, kin = strips[0] if strips else _returned(line, tagged.get("", [])), strips[1:]
        found.append(Match(own, line, True, _why_parked(line, own, channel)))
        for each in kin:
            # A copy that has been given another sound is no longer this character's line.
            if own and sound.fingerprint(each.strip) in (line.sound, sound.fingerprint(own.strip)):
                others.append(Match(each, line, False, _why_parked(line, each, channel)))
    others = [each for each in others if each.parked != OFF_CHANNEL]
    if channel:
        taken = {each.heard.strip for each in found + others if each.heard}
        new = (e for e in sound.on_channel(edit, channel) if e.strip not in taken)
        others += [Match(each, None) for each in new if sound.fingerprint(each.strip)]
    return found + others


def spoken_strips(take: Take) -> list[SoundStrip]:
    """The strips that the take should be speaking now."""
    found = matches(take, channel_of(take)) if take.lines else ()
    return [each.heard for each in found if each.heard and not each.parked]


def strip_of(take: Take, line: Line) -> SoundStrip | None:
    return next(iter(tagged_strips(edit_of(take)).get(line.id, ())), None)


def moved_strip(take: Take) -> str:
    """The name of one that no longer plays where it was keyed, if there is one."""
    tagged = tagged_strips(edit_of(take))
    for stored in take.lines:
        for heard in tagged.get(stored.tag, ()) if stored.tag else ():
            if stored.placement != placement(heard, take.id_data):
                return str(heard.strip.name)
    return ""


def staleness(take: Take) -> str:
    """What has happened to its strips since it was keyed, or nothing."""
    for heard, line, is_own, parked in matches(take, channel_of(take)) if take.lines else ():
        name = heard.strip.name if heard else line and line.name
        if not (line and is_own):
            return f'"{name}" is new'
        if line.damage and not parked:
            return f'"{name}" is damaged'
        if bool(parked) != bool(line.parked):
            return f'"{name}" {parked or "is back"}'
        if heard and not parked and sound.fingerprint(heard.strip) != line.sound:
            return f'"{name}" has a new sound'
        if heard and not parked and line.placement != placement(heard, take.id_data):
            return f'"{name}" has moved'
    return ""


def _returned(line: Line, untagged: list[SoundStrip]) -> SoundStrip | None:
    """A strip that was deleted may have been added again from the same file. It is taken.

    A line that came from another file with its character takes one that is put where it plays.
    """
    for each in untagged if line.sound else ():
        is_there = not line.is_loose or abs(each.first - line.clock.frames[0]) < 0.5
        if is_there and sound.fingerprint(each.strip) == line.sound:
            untagged.remove(each)
            return each
    return None


def _why_parked(line: Line, heard: SoundStrip | None, channel: int | None) -> str:
    if not heard:
        return "" if line.is_loose else GONE
    if heard.top.channel != channel if channel else line.parked == OFF_CHANNEL:
        return OFF_CHANNEL
    if heard.muted and (channel or not line.plays_muted):
        return MUTED
    return "" if sound.fingerprint(heard.strip) else OFFLINE
