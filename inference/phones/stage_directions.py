"""What an aligned script asks for besides its words, and what the user is told about it."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ...motion import manners
from ...motion.performance import Direction
from ...motion.phones import Span
from ...options.languages import LANGUAGES
from ...screenplay.passages import Passage
from .alignment import Alignment
from .phone_model import seconds_at
from .reading import Note
from .writing import languages_of

_SUBTITLE_SLACK_SECONDS = 0.5
_QUOTED_CHARACTERS = 40
_MOST_QUOTED = 3
_SENTENCE_END = re.compile(r"[.!?。…।؟][\W_]*$")


def _gap_at(found: Alignment, note: Note) -> tuple[float, float]:
    """The seconds from the word before a note to the word after, and in subtitles near its own
    time.
    """
    ends = found.word_frames[: note.position]
    ends = ends[ends[:, 0] < ends[:, 1], 1]
    after = found.word_frames[note.position :, 0]
    frames = ends[-1] if len(ends) else 0, after[0] if len(after) else len(found.heard)
    start, end = seconds_at(frames).tolist()
    if shown := found.reading.passages[note.passage].seconds:
        start = min(max(start, shown[0] - _SUBTITLE_SLACK_SECONDS), end)
        end = max(min(end, shown[1] + _SUBTITLE_SLACK_SECONDS), start)
    return start, end


def events_of(found: Alignment) -> Iterator[tuple[int, Span]]:
    """Yield the events that the script asks for, each with the number of its passage."""
    for note in found.reading.notes:
        if note.events and not _is_skipped(found, note.passage):
            yield from ((note.passage, Span(*_gap_at(found, note), each)) for each in note.events)


def directions_of(found: Alignment) -> tuple[Direction, ...]:
    """The script's directions. Each lasts until the next, or to the end of its speech."""
    notes = [note for note in found.reading.notes if _asks_for_something(note.direction)]
    return tuple(
        direction
        for note, following in pairwise([*notes, None])
        if note
        for direction in _direction(found, note, following, notes)
    )


def notices_of(found: Alignment) -> tuple[str, ...]:
    reading, notices = found.reading, []
    if missed := [passage.spoken for passage in found.missed]:
        count = "One line of the script was" if len(missed) == 1 else f"{len(missed)} lines were"
        notices.append(
            f"{count} not found in the sound: {_quoted(missed)}. The lips follow the sound there."
        )
    unknown = [
        note.direction
        for note in reading.notes
        if note.direction and note.text[0] == "(" and not _asks_for_something(note.direction)
    ]
    if unknown:
        notices.append(
            f"These directions in the script were not understood, and change nothing: "
            f"{_quoted(list(dict.fromkeys(unknown)))}. Describe a mood or a manner in English."
        )
    return tuple(notices)


def why_unused(passages: list[Passage], language: str) -> str:
    text = " ".join(passage.spoken for passage in passages)
    if language == "auto" and not languages_of(text):
        return (
            "The script is in a writing that Lipwright cannot read, so it was not used. "
            "Spell it in Latin letters, or leave it out."
        )
    spoken = f"is in {LANGUAGES[language]} and " if language != "auto" else ""
    return (
        "The script does not match the sound, so it was not used. "
        f"Check that it {spoken}holds this line's words only."
    )


def _direction(
    found: Alignment, note: Note, following: Note | None, notes: list[Note]
) -> Iterator[Direction]:
    reading = found.reading
    first, end = note.position, reading.starts[_last_of_speech(reading.passages, note.passage) + 1]
    if following and following.position > first:
        end = min(end, following.position)
    if first == end and [each.passage for each in notes].count(note.passage) == 1:
        first = reading.starts[note.passage]  # It stands after the words that it is about.
    if first < end:
        start, stop = seconds_at([found.word_frames[first, 0], found.word_frames[end - 1, 1]])
    else:
        start, stop = _gap_at(found, note) if not reading.words else (0, 0)
    if start < stop:
        style = note.direction if manners.is_style(note.direction) else ""
        values = manners.understand(note.direction).values
        yield Direction(float(start), float(stop), note.direction, values, style)


def _last_of_speech(passages: list[Passage], number: int) -> int:
    """A sentence may run on through several subtitles."""
    while (
        number + 1 < len(passages)
        and passages[number].seconds
        and not (passages[number + 1].speaker or _SENTENCE_END.search(passages[number].spoken))
    ):
        number += 1
    return number


def _asks_for_something(direction: str) -> bool:
    return bool(direction) and (
        manners.is_style(direction) or manners.understand(direction).is_understood
    )


def _is_skipped(found: Alignment, passage: int) -> bool:
    first, end = found.reading.starts[passage : passage + 2]
    return first < end and found.word_frames[first, 0] == found.word_frames[end - 1, 1]


def _quoted(texts: list[str]) -> str:
    tidy = (" ".join(text.split()) for text in texts[:_MOST_QUOTED])
    short = (t if len(t) <= _QUOTED_CHARACTERS else t[:_QUOTED_CHARACTERS] + "…" for t in tidy)
    more = f" and {len(texts) - _MOST_QUOTED} more" if len(texts) > _MOST_QUOTED else ""
    return ", ".join(f'"{text}"' for text in short) + more
