"""A script's text as passages: who speaks, the words, and the notes among them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from .layouts import HEADING, LABEL, cue, is_name, paragraphs_of, tidied
from .notes import NOTE, event_of, meaning

_TIME = r"(?:\d+:)?\d\d?:\d\d(?:[.,:]\d+)?"
SUBTITLE_TIMES = re.compile(
    rf"^[ \t\ufeff]*(\[)?({_TIME})(?: *[-\u2013\u2014]+> *|(?<=\.\d\d\d),)({_TIME})\]?(.*)", re.M
)
"""SubRip's, as it is written by hand too; YouTube's, with a comma; and Whisper's, in brackets."""
_SUBTITLES = re.compile(rf"\A\W*WEBVTT|{SUBTITLE_TIMES.pattern}|^Dialogue: *[\w=]+,\d+:", re.M)
_SENTENCE_END = re.compile(r"[.!?\u2026\"]$")
_DASH = re.compile(r"(?:[-\u2013\u2014]|>>) *(?=\S)")
_STARRED = re.compile(r"[*<]([^\W\d_]+)[*>]")
_MARKUP = re.compile(r"<rt>[^<]*</rt>|</?[A-Za-z][^<>\n]*>|\[\[[^\[\]]*\]\]|/\*[^*]*\*/")
"""HTML's tags, and Fountain's notes and cuts."""
_REPORTING = re.compile(r"\b(I|[Ss]?[Hh]e|[Ww]e|[Tt]hey|[Yy]ou|[Ii]t|is|said|says)\b")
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
    return bool(_SUBTITLES.search(script.replace("\r", "\n")))


def read_passages(script: str) -> list[Passage]:
    """Read plain text, lines such as `ADA: Come here.`, or a screenplay with names over
    speeches.
    """
    text = unicodedata.normalize("NFKC", script).translate(_BRACKETS).replace("\ufeff", "")
    text = _STARRED.sub(lambda each: f"[{each[1]}]" if event_of(each[1]) else each[0], text)
    lines = tidied([line.strip() for line in _MARKUP.sub("", text).splitlines()])
    paragraphs, is_run_on = paragraphs_of(lines)
    cues = [cue(each[0]) if each[1:] else None for each in paragraphs]
    has_headings = any(HEADING.fullmatch(each[0]) for each in paragraphs)
    is_screenplay = any(cues) if has_headings else sum(map(bool, cues)) > 1 and not text.isupper()
    is_dialogue = sum(bool(_label(line, False)) for line in lines) > 1
    passages: list[Passage] = []
    for name, paragraph in zip(cues, paragraphs, strict=True):
        if name:
            first, *others = _sentences(paragraph[1:]) if is_run_on else [" ".join(paragraph[1:])]
            passages += [Passage(f"{name[2]} {first}".strip(), name[1]), *map(Passage, others)]
        elif not is_screenplay:  # There, the other paragraphs are headings and action.
            said = [line for line in paragraph if not HEADING.fullmatch(line)]
            passages += _speeches(said, is_dialogue)
    return _joined(passages)


def share_out(script: str, count: int) -> list[str] | None:
    """A part of the script for each of several strips, or None if it does not have as many."""
    if count == 1 or are_subtitles(script) or not script.strip():
        return [script] * count
    speeches = [str(each) for each in read_passages(script)]
    lines = list(filter(str.strip, script.splitlines()))
    return next((parts for parts in (speeches, lines) if len(parts) == count), None)


def _sentences(lines: list[str]) -> list[str]:
    """Apart, so that those which turn out to be action can be passed over."""
    text = "".join(line + ("\n" if _SENTENCE_END.search(line) else " ") for line in lines)
    return text.strip().split("\n")


def _label(line: str, is_dialogue: bool) -> re.Match[str] | None:
    """The line's label, if it has one. In a dialogue, even "Ada's mother" counts as a name."""
    label = LABEL.fullmatch(line)
    may_be = label and is_dialogue and label[3].strip() and not _REPORTING.search(label[1])
    return label if may_be or (label and is_name(label[1])) else None


def _speeches(lines: list[str], is_dialogue: bool) -> Iterator[Passage]:
    speaker, texts = "", list[str]()
    for line in lines:
        dash = _DASH.match(line)
        line = line[dash.end() :] if dash else line
        label = _label(line, is_dialogue and not (texts and texts[-1][-1:].isalnum()))
        if (label or dash) and texts:
            yield Passage(" ".join(texts).strip(), speaker)
            speaker, texts = "", []
        speaker = label[1] if label else speaker
        texts.append(f"{label[2]} {label[3].strip()}" if label else line)
    if texts:
        yield Passage(" ".join(texts).strip(), speaker)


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
