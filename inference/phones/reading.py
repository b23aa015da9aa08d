"""A script's passages read in one language: all their words in a row, and the notes among them."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...screenplay.passages import Passage
from .script import Word, read_script, sounded_out
from .writing import languages_of, writing_of

_MOST_UNLISTED = 1 / 3
"""The share of English words that may be missing from the dictionary.

Each matches any sound, so with more of them any script would fit.
"""


class Note(NamedTuple):
    passage: int
    position: int
    """The number of the word that follows it."""
    text: str
    events: list[str]
    direction: str


class Aside(NamedTuple):
    """A name or a parenthesis that may turn out to be spoken, as in "Warning: keep out"."""

    passage: int
    text: str
    first: int
    end: int


@dataclass(eq=False)
class Reading:
    passages: list[Passage]
    language: str
    words: list[Word] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    """The number of each passage's first word, and last of all the number of words."""
    notes: list[Note] = field(default_factory=list)
    asides: list[Aside] = field(default_factory=list)

    @classmethod
    def of(cls, passages: list[Passage], language: str, with_asides: bool = False) -> "Reading":
        reading = cls(passages, language)
        writing = writing_of(" ".join(each.spoken for each in passages))
        names = Counter(each.speaker for each in passages if each.speaker)

        def add(text: str) -> None:
            # A Russian line in an English script is read as Russian.
            is_other = not text.isascii() and writing_of(text) not in (writing, "LATIN", "CJK")
            own = (languages_of(text) if is_other else []) or [language]
            reading.words += read_script(text, own[0])

        def add_aside(passage: int, text: str, words: str) -> None:
            first = len(reading.words)
            add(words)
            if first < len(reading.words):
                reading.asides.append(Aside(passage, text, first, len(reading.words)))

        for number, passage in enumerate(passages):
            reading.starts.append(len(reading.words))
            stands_out = passage.speaker.isupper() and not passage.spoken.isupper()
            is_sure = names[passage.speaker] > 1 or (stands_out and len(names) > 1)
            if with_asides and not is_sure:
                add_aside(number, "", passage.speaker)
            for note, text, events, direction in passage.parts():
                if note:
                    position = len(reading.words)
                    reading.notes.append(Note(number, position, note, events, direction))
                    follows_name = passage.speaker and position == reading.starts[-1]
                    if with_asides and note[0] == "(" and not (events or follows_name):
                        add_aside(number, note, note)
                add(text)
        reading.starts.append(len(reading.words))
        unlisted = sum(not word.pronunciations for word in reading.words)
        if language == "en" and unlisted > _MOST_UNLISTED * len(reading.words):
            reading.words = list(map(sounded_out, reading.words))
        return reading

    def backwards(self) -> "Reading":
        """The reading with each passage reversed. It has the same sounds, and is surely wrong."""
        words = [
            Word(word.text, tuple(way[::-1] for way in word.pronunciations))
            for first, end in zip(self.starts, self.starts[1:], strict=False)
            for word in self.words[first:end][::-1]
        ]
        return replace(self, words=words)


def with_spoken(passages: list[Passage], asides: list[Aside]) -> list[Passage]:
    """The passages with these asides turned into spoken words."""
    passages = list(passages)
    for aside in asides:
        passage = passages[aside.passage]
        if aside.text:
            text = passage.text.replace(aside.text, f" {aside.text[1:-1]} ", 1)
            passages[aside.passage] = replace(passage, text=text)
        else:
            passages[aside.passage] = Passage(str(passage), "", passage.seconds)
    return passages
