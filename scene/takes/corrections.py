"""Correcting the phones of a take. It needs no model, and rewrites only the keys that change."""

import math
from dataclasses import replace

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.corrections import Correction
from ...motion.phones import PHONES, Span
from ...options.settings import MOST_STRENGTH
from ..bake import keyer
from ..fcurves.edits import WritePolicy
from ..properties import read_options
from . import takes
from .chart import Chart, Entry, chart_of
from .lines import Line, Take, read_lines

_ADDED_SECONDS = 0.08


def phones(scene: bpy.types.Scene, character: bpy.types.Object) -> list[Entry]:
    """What the character says, in frames, with its corrections."""
    return list(chart_of(takes.spoken_take(scene, character)).phones.entries)


def correct(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    frame: float,
    phone: str | None = None,
    *,
    strength: float | None = None,
    start: float | None = None,
    end: float | None = None,
    word: bool = False,
) -> list[str]:
    """Change the phone that plays on `frame`, or the whole `word`. What is not given stays.

    A strength of 0 silences it. `start` and `end` are the frames to move its edges to.
    """
    take = takes.spoken_take(scene, character)
    whole, chosen = _chosen(chart_of(take), frame, word)
    if phone is not None and word:
        raise LipwrightError("A word has several phones. Change them one at a time.")
    if strength is not None and not 0 <= strength <= MOST_STRENGTH:
        raise LipwrightError(f"strength is {strength}. Give a number from 0 to {MOST_STRENGTH:g}.")
    lines = read_lines(take)
    line, made = lines[whole.line], list(lines[whole.line].corrections)
    edges = edges_within(line, whole, start, end)
    for entry in chosen:
        assert entry.correction is not None
        old = new = entry.correction
        new = new if phone is None else new._replace(name=_known(phone))
        new = new if strength is None else new._replace(strength=float(strength))
        first, last = line.seconds_at(np.interp(entry[:2], whole[:2], edges)).tolist()
        if start is not None or (word and end is not None):
            new = new._replace(start=first)
        if end is not None or (word and start is not None):
            new = new._replace(end=last)
        if old in made and start is None and end is None:
            made[made.index(old)] = new
        else:  # Of two that move one edge, the last has it.
            made = [*(each for each in made if each != old), new]
    return apply(take, lines, {whole.line: [each for each in made if not each.is_blank]})


def add_phone(
    scene: bpy.types.Scene, character: bpy.types.Object, frame: float, phone: str
) -> list[str]:
    """Cut a short phone that the model missed into those around `frame`."""
    take = takes.spoken_take(scene, character)
    entry, lines = _chosen(chart_of(take), frame, word=False)[0], read_lines(take)
    assert entry.correction is not None
    line, heard = lines[entry.line], entry.correction.heard
    # Phones that were moved play at other times than they were heard.
    middle = float(line.seconds_at(frame))
    if any(each.is_moved for each in line.corrections):
        middle = float(np.interp(frame, entry[:2], heard[:2]))
    added = Span(middle - _ADDED_SECONDS / 2, middle + _ADDED_SECONDS / 2, "")
    return apply(take, lines, {entry.line: [*line.corrections, Correction(added, _known(phone))]})


def revert(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    frame: float | None = None,
    *,
    word: bool = False,
) -> list[str]:
    """Put back the phone or the `word` on `frame` as it was heard, or with no frame, all."""
    take = takes.spoken_take(scene, character)
    lines = read_lines(take)
    if frame is None:
        return apply(take, lines, {index: [] for index in range(len(lines))})
    whole, chosen = _chosen(chart_of(take), frame, word)
    gone = {entry.correction for entry in chosen}
    kept = [each for each in lines[whole.line].corrections if each not in gone]
    return apply(take, lines, {whole.line: kept})


def restore(take: Take, line: int, corrections: tuple[Correction, ...]) -> None:
    """Go back to the corrections that a line had before."""
    apply(take, read_lines(take), {line: list(corrections)})


def _chosen(chart: Chart, frame: float, word: bool) -> tuple[Entry, list[Entry]]:
    """The phone or word, and the phones in it."""
    if found := (chart.words if word else chart.phones).at(frame):
        return found, chart.phones_of(found) if word else [found]
    if word and not chart.words.entries:
        raise LipwrightError("This take has no words. Give it a script, and Generate again.")
    raise LipwrightError(
        f"No {'word' if word else 'phone'} plays on frame {frame:g}. Choose a frame in the speech."
    )


def _known(phone: str) -> str:
    if phone.upper() not in PHONES:
        raise LipwrightError(f"There is no phone {phone!r}. Choose from: {', '.join(PHONES)}.")
    return phone.upper()


def edges_within(
    line: Line, entry: Entry, start: float | None, end: float | None
) -> tuple[float, float]:
    first, last = entry.start if start is None else start, entry.end if end is None else end
    if not (math.isfinite(first + last) and first < last):
        raise LipwrightError(
            f"It would start on frame {first:g} and end on {last:g}. End it later."
        )
    if first < line.clock.frames[0] - 0.01 or last > line.clock.frames[-1] + 0.01:
        raise LipwrightError(f'That is outside the strip "{line.name}". Keep the phone within it.')
    return first, last


def apply(take: Take, lines: list[Line], made: dict[int, list[Correction]]) -> list[str]:
    """Give each of these lines its corrections. If the keying is refused, nothing has changed."""
    for index, corrections in made.items():
        lines[index] = replace(lines[index], corrections=tuple(corrections))
    scene, policy = take.id_data, WritePolicy(sparing=True, partial=True)
    character = takes.speaker(scene, take.character)
    keyer.key(scene, character, lines, read_options(take.options), policy)
    return list(take.notices.splitlines())
