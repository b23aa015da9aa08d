"""Bringing one character's lines up to date with their strips. It changes nothing in the scene.

Strips are held by name, since the animator may delete one between two steps.
"""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np

from ..errors import LipwrightError
from ..motion.performance import LONGEST_HOURS, Performance
from ..motion.spans import spans_of
from ..motion.splice import excerpt
from ..options.given import Given, Options
from ..options.settings import Settings
from ..runtime.task import Progress, Task, in_turn
from ..runtime.worker import WORKER
from ..scene.properties import read_options
from ..scene.strips import captions, sound
from ..scene.strips.timing import placement, read_clock
from ..scene.takes import dialogue, hearing, lines, retakes, scripts, takes
from ..scene.takes.dialogue import Casting, Handover
from ..scene.takes.line import GONE, Line, Redo, Seconds
from ..scene.takes.lines import Match
from ..scene.takes.retakes import Origin, Retake, with_corrections, with_turns

_SHORT_SECONDS = 120
"""A sound up to this long is heard again with all that is trimmed off it."""
_RETAKE_SECONDS, _RETAKE_SHARE = 5.0, 0.25
"""How much earlier or later the same words are looked for in another reading."""


class RedoRange(NamedTuple):
    first: int
    last: int
    style_strength: float | None


@dataclass(frozen=True)
class GenerateRequest:
    """What to generate for one character. Lines that it has already are brought up to date."""

    scene: bpy.types.Scene
    character: bpy.types.Object
    edit: bpy.types.Scene
    """The scene that holds the strips."""
    scripts: Mapping[str, str | None]
    """The strips that the model is to hear afresh, by name. With None, a line keeps its script."""
    channel: int | None
    given: Given = field(default_factory=dict)
    """The options that change. The others are the take's, as they are when the keys are written."""
    replace_keys: bool = False
    restyles: bool = False
    """Hear again the lines that were heard with another engine, style, seed or actor."""
    turns: Handover | Casting | None = None
    redo: RedoRange | None = None

    @property
    def options(self) -> Options:
        take = takes.choices(self.scene, self.character)
        return read_options(take.options).changed(**self.given)


@dataclass
class Studio:
    """What the characters of one job share."""

    folder: Path
    ids: dict[str, str] = field(default_factory=dict)
    """Ids for the strips that need a new one, by name."""
    heard: dict[tuple[str, Seconds, Settings], bytes] = field(default_factory=dict)
    growing: set[str] = field(default_factory=set)
    """The strips that are to become as long as their new sound."""


class Listener:
    """`listen` fills in the `lines`, their `origins`, the `shelf` and the `notices`."""

    def __init__(self, request: GenerateRequest, studio: Studio) -> None:
        self.request, self._studio = request, studio
        take = takes.choices(request.scene, request.character)
        self.former, self._settings = lines.read_lines(take), request.options.settings
        self._shelf = {(each.id, each.sound): each for each in lines.read_shelf(take)}
        self._left: dict[tuple[str, str], Line] = {}
        self._uses_captions = take.use_text_strips
        self._tagged = lines.tagged_strips(request.edit)
        self._matches = self._matched(take)
        self._new: set[str] = set()
        self._absorbed: set[str] = set()
        self._deserted = takes.deserted(take)
        self.lines: list[Line] = []
        self.origins: dict[str, list[Origin]] = {}
        self.notices = [f'"{e.name}" was damaged ({e.damage}).' for e in self.former if e.damage]

    @property
    def shelf(self) -> list[Line]:
        return list((self._shelf | self._left).values())

    def listen(self) -> Task[None]:
        request = self.request
        kept = [self._as_it_is(each) for each in self._matches]
        due = [
            (each.heard.strip.name, each.line, self._id(each))
            for each, line in zip(self._matches, kept, strict=True)
            if each.heard and not line
        ]
        has_strip = [bool(each.heard) for each in self._matches]
        for name, *_ in due:  # A missing file is told before any waiting.
            self._file(name)
            yield Progress("Reading the sound", 0, waiting=False)
        made = iter((yield from in_turn([self._line(*each) for each in due])))
        found = (
            line or (next(made) if is_due else None)
            for line, is_due in zip(kept, has_strip, strict=True)
        )
        self.lines = [e for e in found if e and not (e.parked == GONE and e.id in self._absorbed)]
        for guest in self._deserted:
            self.lines = [
                dialogue.given_back(e, guest) if e.id == guest.id and not e.is_guest else e
                for e in self.lines
            ]
        if turns := request.turns:
            self.lines = [
                turns.applied(line, line.id in self._new)
                if line.name == turns.strip and not line.parked
                else line
                for line in self.lines
            ]
        if request.redo:
            yield from self._redo_range(*request.redo)

    def _matched(self, take: lines.Take) -> list[Match]:
        """Match the lines to their strips. Those that are asked for play, whatever had
        parked them.
        """
        request, wanted = self.request, dict.fromkeys(self.request.scripts)
        if (edit := lines.edit_of(take)) != request.edit and lines.spoken_strips(take):
            raise LipwrightError(
                f'"{request.character.name}" speaks strips of the scene "{edit.name}". Choose '
                "strips there, or click Remove Lip Sync first."
            )
        found = []
        for each in lines.matches(take, request.channel, request.edit):
            is_wanted = each.heard and wanted.pop(each.heard.strip.name, False) is None
            found.append(each._replace(parked="") if is_wanted else each)
        return found + [Match(sound.still_there(request.edit, name), None) for name in wanted]

    def _id(self, match: Match) -> str:
        """A piece or a copy gets one of its own, and so can go to another character."""
        assert match.heard is not None
        tag = lines.tag_of(match.heard)
        if match.line and match.is_own:
            return match.line.id
        if tag and self._tagged[tag][0].strip == match.heard.strip:
            return tag
        return self._studio.ids.setdefault(match.heard.strip.name, uuid.uuid4().hex)

    def _as_it_is(self, match: Match) -> Line | None:
        """The line, if it needs neither the model nor a new clock."""
        heard, line, is_own, parked = match
        if not line or (line.is_loose and not heard and not _is_whole(line)):
            return None
        changes: dict[str, object] = {"parked": parked, "damage": ""}
        if heard:
            changes |= {"name": heard.strip.name, "id": self._id(match)}
            changes["plays_muted"] = line.plays_muted and heard.muted
        if heard and not parked:
            is_placed = line.placement == placement(heard, self.request.scene)
            is_same = is_own and is_placed and line.sound == sound.fingerprint(heard.strip)
            if (
                not is_same
                or line.damage
                or self._is_wanted(heard.strip.name, line)
                or not _is_whole(line)
            ):
                return None
        if all(getattr(line, name) == value for name, value in changes.items()):
            return line
        kept = replace(line, **changes)  # type: ignore[arg-type]
        self.origins[kept.id] = [Origin(line)]
        return kept

    def _is_wanted(self, name: str, line: Line) -> bool:
        is_stale = self.request.restyles and hearing.change(
            [replace(line, parked="")], self._settings
        )
        return name in self.request.scripts or bool(is_stale)

    def _line(self, name: str, former: Line | None, line_id: str) -> Task[Line]:
        """The former line in its new place if it holds the strip's sound, or else a new one."""
        request, heard = self.request, sound.still_there(self.request.edit, name)
        mark, place = sound.fingerprint(heard.strip), placement(heard, request.scene)
        script = request.scripts.get(name)
        if self._uses_captions and name in request.scripts and not script:
            script = captions.script_of(request.edit, heard, request.scene) or script
        if former and not _is_whole(former):
            former = replace(former, stored=b"", redos=() if former.stored else former.redos)
        if former and former.sound != mark and sound.is_untrimmed(heard):
            self._studio.growing.add(name)
        plays_muted = heard.muted and (
            name in request.scripts or bool(former and former.plays_muted)
        )
        is_placed = (
            former and (former.sound, former.placement) == (mark, place) and not former.damage
        )
        clock = (
            former.clock if former and is_placed else (yield from read_clock(heard, request.scene))
        )
        now = Line(name, mark, place, "", 0, clock, b"", id=line_id, plays_muted=plays_muted)
        is_wanted = not former or self._is_wanted(name, former)
        if (
            former
            and former.stored
            and former.sound == mark
            and not is_wanted
            and former.covers(clock)
        ):
            taken = ("script", "start_seconds", "stored", "language", "manner", "accepted")
            line = replace(now, **{each: getattr(former, each) for each in taken})
        else:
            line = yield from self._heard(now, former, script, is_wanted)
        return (yield from self._inheriting(line, former))

    def _heard(
        self, line: Line, former: Line | None, script: str | None, is_wanted: bool
    ) -> Task[Line]:
        """Unless it is wanted as the options are now, a line is heard as it was before."""
        settings, accepted = self._settings, ""
        if former and not is_wanted:
            settings, accepted = hearing.in_manner(settings, former.manner), former.accepted
        if former and script is None and "language" not in self.request.given:
            settings = replace(
                settings, language=former.language if former.script else settings.language
            )
        script = (former.script if former else "") if script is None else script
        line = replace(line, script=script, language=settings.language, accepted=accepted)
        line, stretch = (
            replace(line, manner=hearing.manner_of(settings)),
            self._stretch(line, former),
        )
        stored = yield from self._perform(line, settings, stretch)
        line = replace(line, start_seconds=stretch[0], stored=stored)
        strip = sound.still_there(self.request.edit, line.name)
        whole = scripts.whole_stretch(strip, script, stretch)
        if whole and scripts.has_words_left(line.heard):
            stored = yield from self._perform(line, settings, whole)
            wider = replace(line, start_seconds=whole[0], stored=stored)
            return max(line, wider, key=lambda each: len(each.heard.words))
        return line

    def _stretch(self, line: Line, former: Line | None) -> Seconds:
        """A script holds all the words that it was given for, though the strip plays only some."""
        start, end = line.clock.heard
        others = (
            each for take in takes.cast(self.request.scene) for each in _shared(take, line, former)
        )
        like = former if former and former.stored else next(others, None)
        if (
            like
            and like.script == line.script
            and (line.script or like.heard.seconds < _SHORT_SECONDS)
        ):
            start, end = min(start, like.stretch[0]), max(end, like.stretch[1])
        if former and former.sound != line.sound:
            slack = _RETAKE_SECONDS + _RETAKE_SHARE * (end - start)
            is_growing = line.name in self._studio.growing
            start, end = max(start - slack, 0), LONGEST_HOURS * 3600 if is_growing else end + slack
        return start, end

    def _perform(self, line: Line, settings: Settings, stretch: Seconds) -> Task[bytes]:
        """The pieces of one strip are heard once."""
        settings = replace(
            hearing.for_worker(settings), transcript=line.script, language=line.language
        )
        key = line.sound, (round(stretch[0], 3), round(stretch[1], 3)), settings
        if key not in self._studio.heard:
            file = self._file(line.name)
            self._studio.heard[key] = yield from WORKER.perform_stored(file, settings, stretch)
        return self._studio.heard[key]

    def _file(self, name: str) -> Path:
        return sound.sound_file(
            sound.still_there(self.request.edit, name).strip, self._studio.folder
        )

    def _inheriting(self, line: Line, former: Line | None) -> Task[Line]:
        """The line with the work of the former line, and any on the shelf that finds its place
        again.
        """
        ids = line.id, former and former.id
        waiting = [
            each
            for each in self._shelf.values()
            if each.id in ids or (each.sound == line.sound and each.id not in self._tagged)
        ]
        origins = self.origins[line.id] = []
        pieces = self._other_pieces(former) if former and former.sound != line.sound else []
        for piece in pieces:  # In another reading, words cross the cuts.
            assert former is not None
            former = retakes.with_work_in(former, piece, spans_of(piece.clock.heard))
        for source in ([former] if former else []) + list(filter(_is_whole, waiting)):
            origins.append(Origin(source, retake := Retake.between(source, line)))
            line = with_turns(line, source, retake) if source is former else line
            line, left = with_corrections(line, source)
            is_same = source.sound == line.sound
            lost = [e for e in source.redos if not (is_same or retake.has_place(e.start, e.end))]
            for redo in (each for each in source.redos if each not in lost):
                if not is_same:
                    start, end = retake.later(np.array([redo.start, redo.end])).tolist()
                    redo = yield from self._redone(line, redo._replace(start=start, end=end))
                line = _with_redo(line, redo)
            if source is not former or not is_same:
                self._left[source.id, source.sound] = replace(left, redos=tuple(lost))
        origins += [Origin(piece, origins[0].retake) for piece in pieces]
        if not former:
            self._new.add(line.id)
        return self._joined(line, former) if former and former.sound == line.sound else line

    def _joined(self, line: Line, former: Line) -> Line:
        """A piece of a cut strip that is drawn out over another's words gets the work on those."""
        seconds, (start, end) = retakes.gained(line, former), line.clock.heard
        pieces = self._other_pieces(former) if len(seconds) else []
        # Each has a copy of what was done before the cut, so the nearest has the last word.
        pieces.sort(key=lambda each: -abs(np.mean(each.clock.heard) - np.mean(seconds)))
        for piece in pieces:
            line = retakes.with_work_in(line, piece, seconds)
            self.origins[line.id].append(Origin(piece))
            if start - 0.05 < piece.clock.heard[0] and piece.clock.heard[1] < end + 0.05:
                self._absorbed.add(piece.id)
        return line

    def _other_pieces(self, line: Line) -> list[Line]:
        others = (each for each in self.former if each.id != line.id and not each.damage)
        return [each for each in others if retakes.is_other_piece(each, line)]

    def _redo_range(self, first: int, last: int, strength: float | None) -> Task[None]:
        """The options that were changed for it do not make the lines stale."""
        extra = 0 if strength is None else strength - self._settings.style_strength
        manner, manners = hearing.manner_of(self._settings), set()
        for index, line in enumerate(self.lines):
            start, end = line.clock.seconds_at([first, last]).tolist()
            if start < end and not (line.parked or line.is_loose):
                redo = yield from self._redone(line, Redo(start, end, extra, manner, 0, b""))
                self.lines[index] = _with_redo(line, redo)
                manners.add(line.manner)
        if not manners:
            raise LipwrightError(
                f"There is no lip sync from frame {first} to {last}. Choose others."
            )
        for index, line in enumerate(self.lines):
            if line.manner in manners - {manner}:
                self.lines[index] = replace(line, accepted=manner)

    def _redone(self, line: Line, redo: Redo) -> Task[Redo]:
        settings = hearing.in_manner(self._settings, redo.manner)
        whole = Performance.from_bytes((yield from self._perform(line, settings, line.stretch)))
        part, start = excerpt(whole, redo.start - line.start_seconds, redo.end - line.start_seconds)
        part = replace(part, neutral=part.neutral + np.float32(redo.extra_strength) * part.style)
        return redo._replace(start_seconds=line.start_seconds + start, stored=part.to_bytes())


def _with_redo(line: Line, redo: Redo) -> Line:
    showing = (each for each in line.redos if each.start < redo.start or each.end > redo.end)
    return replace(line, redos=(*showing, redo))


def _shared(take: lines.Take, line: Line, former: Line | None) -> list[Line]:
    """What another character has of the same strip, or of the one that it was cut from."""
    if former or not any(e.sound == line.sound and e.script == line.script for e in take.lines):
        return []
    found = (each for each in lines.read_lines(take) if each.sound == line.sound)
    return [e for e in found if e.script and e.script == line.script and _is_whole(e)]


def _is_whole(line: Line) -> bool:
    try:
        return bool(line.stored and line.heard)
    except LipwrightError as error:
        if not error.__cause__:
            raise  # It is from a newer release.
        return False
