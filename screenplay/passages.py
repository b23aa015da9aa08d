"""A script's text as passages: who speaks, the words, and the notes among them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from .notes import NOTE, event_of, meaning

_SUBTITLES = re.compile(r"\A\W*WEBVTT|\d:\d\d[,.]\d+ *-+> *\d+:\d\d|^Dialogue: *[\w=]+,\d+:", re.M)
_NAME = r"[^\W\d_][^\s:()\[\],!?\"*]{0,24}(?: [^\s:()\[\],!?\"*]{1,24}){0,2}"
_LABEL = re.compile(rf"[*_]*({_NAME}?)[*_]* *((?:\([^()]*\) *)*)[*_]*:(?!\d\d|//)[*_]*(.*)")
_CUE = re.compile(rf"@?({_NAME}) *((?:\([^()]*\) *)*)\^?")
_HEADING = re.compile(r"(\d+\.? +)?(INT|EXT|EST|INT\./EXT|I/E)[. ].*|[A-Z ]+ TO:|FADE (IN|OUT).*")
_DASH = re.compile(r"(?:[-\u2013\u2014]|>>) *(?=\S)")
_STARRED = re.compile(r"[*<]([^\W\d_]+)[*>]")
_MARKUP = re.compile(r"<rt>[^<]*</rt>|</?[A-Za-z][^<>\n]*>")
_LONGEST_NOTES = 300
_BRACKETS = str.maketrans("【】\u2019", "[]'")


class Part(NamedTuple):
    """A note and the words that follow it. A passage's first part has no note."""

    note: str
    text: str
    events: list[str]
    direction: str


@dataclass(frozen=True)
class Passage:
    """One speech, paragraph or subtitle."""

    text: str
    """Its words, with their notes in parentheses or brackets."""
    speaker: str = ""
    """The name before it. One with none goes on with the last speaker's turn."""
    seconds: tuple[float, float] | None = None

    @property
    def spoken(self) -> str:
        return NOTE.sub(" ", self.text)

    def parts(self) -> Iterator[Part]:
        notes, texts = ["", *NOTE.findall(self.text)], NOTE.split(self.text)
        last = max((n for n, text in enumerate(texts) if re.search(r"\w", text)), default=-1)
        for number, (note, text) in enumerate(zip(notes, texts, strict=True)):
            yield Part(note, text, *meaning(note, has_words_after=number <= last))

    def __str__(self) -> str:
        return f"{self.speaker}: {self.text}" if self.speaker else self.text


def are_subtitles(script: str) -> bool:
    return bool(_SUBTITLES.search(script))


def read_passages(script: str) -> list[Passage]:
    """Of plain text, lines such as `ADA: Come here.`, or a screenplay with names over speeches."""
    text = unicodedata.normalize("NFKC", script).translate(_BRACKETS).replace("\ufeff", "")
    text = _STARRED.sub(lambda each: f"[{each[1]}]" if event_of(each[1]) else each[0], text)
    lines = "\n".join(line.strip() for line in _MARKUP.sub("", text).splitlines())
    paragraphs = [each.split("\n") for each in re.split("\n\n+", lines.strip())]
    is_screenplay = any(_HEADING.fullmatch(each[0]) for each in paragraphs)
    is_screenplay |= sum(bool(_cue(each)) for each in paragraphs) > 1
    is_screenplay &= any(map(_cue, paragraphs))
    passages: list[Passage] = []
    for paragraph in paragraphs:
        if cue := _cue(paragraph):
            passages.append(Passage(" ".join([cue[2], *paragraph[1:]]).strip(), cue[1]))
        elif not is_screenplay:  # There, the other paragraphs are headings and action.
            passages += _speeches([line for line in paragraph if not _HEADING.fullmatch(line)])
    return _joined(passages)


def share_out(script: str, count: int) -> list[str] | None:
    """A part of the script for each of several strips, or None if it does not have as many."""
    if count == 1 or are_subtitles(script) or not script.strip():
        return [script] * count
    speeches = [str(each) for each in read_passages(script)]
    lines = list(filter(str.strip, script.splitlines()))
    return next((parts for parts in (speeches, lines) if len(parts) == count), None)


def _cue(paragraph: list[str]) -> re.Match[str] | None:
    """The name in capitals that heads a speech. "NO." is a speech, and "DR. NO" is a name."""
    first = paragraph[0]
    cue = _CUE.fullmatch(first) if paragraph[1:] and not _HEADING.fullmatch(first) else None
    is_name = cue and (cue[1].isupper() or first.startswith("@")) and not cue[1].endswith(".")
    return cue if is_name else None


def _speeches(lines: list[str]) -> Iterator[Passage]:
    speaker, texts = "", list[str]()
    for line in lines:
        dash = _DASH.match(line)
        line = line[dash.end() :] if dash else line
        label = _LABEL.fullmatch(line)
        if label and not _is_name(label[1]):
            label = None
        if (label or dash) and texts:
            yield Passage(" ".join(texts).strip(), speaker)
            speaker, texts = "", []
        speaker = label[1] if label else speaker
        texts.append(f"{label[2]} {label[3].strip()}" if label else line)
    if texts:
        yield Passage(" ".join(texts).strip(), speaker)


def _is_name(label: str) -> bool:
    """As "Ada", "ada", "Old Tom" and "GUARD 2" are, and "He said" is not."""
    words = label.split()
    return len(words) == 1 or not any(word[0].islower() for word in words)


def _joined(passages: list[Passage]) -> list[Passage]:
    """A name or a note that stands alone goes with the nameless passage that follows it."""
    joined: list[Passage] = []
    for passage in passages:
        is_brief = joined and len(joined[-1].text) < _LONGEST_NOTES
        if is_brief and not passage.speaker and not joined[-1].spoken.strip():
            joined[-1] = replace(joined[-1], text=f"{joined[-1].text} {passage.text}".strip())
        else:
            joined.append(passage)
    return [passage for passage in joined if passage.text or passage.speaker]
