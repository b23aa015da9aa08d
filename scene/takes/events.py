"""Adding, changing, moving and removing a take's vocal events. It needs no model."""

import bpy

from ...errors import LipwrightError
from ...motion.corrections import Correction
from ...motion.events import sound_around
from ...motion.phones import EVENTS, Span
from ...options.settings import MOST_STRENGTH
from . import takes
from .chart import Entry, chart_of
from .corrections import apply, edges_within
from .lines import Take, read_lines


def events(scene: bpy.types.Scene, character: bpy.types.Object) -> list[Entry]:
    """The character's laughs, screams and so on, in frames, with its corrections."""
    entries = chart_of(takes.spoken_take(scene, character)).events.entries
    return [entry for entry in entries if entry.strength]


def add_event(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    frame: float,
    event: str,
    *,
    end: float | None = None,
) -> list[str]:
    """Play an event from `frame` to `end`, or with no end, over the sound that is on `frame`."""
    take = takes.spoken_take(scene, character)
    if not (under := chart_of(take).phones.at(frame)):
        raise LipwrightError(f"No line plays on frame {frame:g}. Choose a frame in a sound strip.")
    lines = read_lines(take)
    line = lines[under.line]
    if end is None:
        first, last = sound_around(line.heard, float(line.seconds_at(frame)))
    else:
        first, last = line.seconds_at(edges_within(line, under, frame, end)).tolist()
    added = Correction(Span(first, last, ""), _known(event))
    return apply(take, lines, {under.line: [*line.corrections, added]})


def correct_event(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    frame: float,
    event: str | None = None,
    *,
    strength: float | None = None,
    start: float | None = None,
    end: float | None = None,
) -> list[str]:
    """Change the event that plays on `frame`. What is not given stays.

    A strength of 0 removes it. `start` and `end` are the frames to move its edges to.
    """
    take = takes.spoken_take(scene, character)
    entry, new = _chosen(take, frame)
    if strength is not None and not 0 <= strength <= MOST_STRENGTH:
        raise LipwrightError(f"strength is {strength}. Give a number from 0 to {MOST_STRENGTH:g}.")
    line = read_lines(take)[entry.line]
    new = new if event is None else new._replace(name=_known(event))
    new = new if strength is None else new._replace(strength=float(strength))
    if start is not None or end is not None:
        first, last = line.seconds_at(edges_within(line, entry, start, end)).tolist()
        new = new._replace(start=first, end=last)
    is_gone = new.is_blank or not (new.strength or new.heard.name)
    return _replace(take, entry, [] if is_gone else [new])


def remove_event(scene: bpy.types.Scene, character: bpy.types.Object, frame: float) -> list[str]:
    """The phones that were heard under it play again."""
    return correct_event(scene, character, frame, strength=0)


def revert_event(scene: bpy.types.Scene, character: bpy.types.Object, frame: float) -> list[str]:
    """Put back the event on `frame` as it was heard, even a removed one."""
    take = takes.spoken_take(scene, character)
    return _replace(take, _chosen(take, frame)[0], [])


def _replace(take: Take, entry: Entry, made: list[Correction]) -> list[str]:
    lines = read_lines(take)
    kept = [each for each in lines[entry.line].corrections if each != entry.correction]
    return apply(take, lines, {entry.line: kept + made})


def _chosen(take: Take, frame: float) -> tuple[Entry, Correction]:
    if (entry := chart_of(take).events.at(frame)) and entry.correction:
        return entry, entry.correction
    raise LipwrightError(f"No event plays on frame {frame:g}. Choose a frame in one, or add one.")


def _known(event: str) -> str:
    if event.lower() not in EVENTS:
        raise LipwrightError(f"There is no event {event!r}. Choose from: {', '.join(EVENTS)}.")
    return event.lower()
