"""The many ways in which a script says who speaks, brought to two.

Those are a name and a colon before the words, and a name in capitals on the line above them.
"""

import re
from collections.abc import Callable
from itertools import pairwise

from ..motion import manners
from .notes import NOTE, meaning

_NAME = r"[^\W\d_][^\s:()\[\],!?\"*^「]{0,24}(?: [^\s:()\[\],!?\"*^「]{1,24}){0,3}"
_NOTES = r"(?:[(\[][^()\[\]]*[)\]] *)*"
_TIME = r"\d+:\d\d(?::\d\d)?(?:[.,]\d+)?"
LABEL = re.compile(rf"[*_]*({_NAME}?)[*_]* *({_NOTES})[*_]*:(?!\d\d|//)[*_]*(.*)")
HEADING = re.compile(r"(\d+\.? +)?(INT|EXT|EST|INT\./EXT|I/E)[. ].*|[A-Z ]+ TO:|FADE (IN|OUT).*")
_CUE = re.compile(rf"@?({_NAME}) *({_NOTES})\^?")
_NOT_NAMES = {"AH", "HEY", "I", "NO", "OH", "OK", "OKAY", "STOP", "WAIT", "WOW", "YES"}

_CLUTTER = (
    re.compile(rf"[(\[]{_TIME}[)\]]|^{_TIME}$|^\d+:\d\d:\d\d\S* "),
    re.compile(r"^\d+(?:[.)] |\t)"),
)
"""The times of a transcript, and the numbers of a recording script's lines."""
_AFTER_ANY_NAME = tuple(
    re.compile(rf"({_NAME}?) *({_NOTES}){mark}")
    for mark in (r"\t\s*(.+)", r"「(.+)」", rf"\s{_TIME}()")
)
_AFTER_CAPITALS = tuple(
    re.compile(rf"({_NAME}?) *({_NOTES}){mark}(.*[^\W\d_].*)")
    for mark in (r"(?<!\bDR)(?<!\bMR)(?<!\bMRS)\. ", "[-\u2013\u2014] ")
)
_NEXT_SPEECH = re.compile(
    rf"(?:(?<=[.!?\u2026)\]\"]) |(?<=[a-z,]) (?=[A-Z]{{2}})|(?<=。) ?)"
    rf"(?=((?:[DM]rs?\. )?[^\W\d_]\w{{0,24}}(?: [A-Z\d]\w{{0,24}})?) ?{_NOTES}:(?!\d\d|//))"
)
_TITLE = re.compile(r"\b(Dr|Mr|Mrs|Ms|St)\.$", re.I)
_WITH_MANNER = re.compile(rf"({_NAME}), ([a-z][a-z ]{{2,40}}):(.*)")
_IN_BRACKETS = re.compile(rf"(- *)?\[({_NAME})(?:, ([^\[\]]+))?\] *:?(.*\w.*)")


def tidied(lines: list[str]) -> list[str]:
    """An unusual layout counts only if two lines have it, since one may be a coincidence."""
    for clutter in _CLUTTER:
        if sum(bool(clutter.search(line)) for line in lines) > 1:
            lines = [clutter.sub("", line).strip() for line in lines]
    for pattern in _AFTER_ANY_NAME:
        lines = _labelled(lines, pattern, lambda found: is_name(found[1]))
    for pattern in _AFTER_CAPITALS:
        lines = _labelled(lines, pattern, lambda f: _in_capitals(f[1]) and not f[3].isupper())
    return [speech for line in lines for speech in _speeches_of(_with_plain_label(line))]


def is_name(label: str) -> bool:
    """Whether a label is a name, as "Ada", "ada", "Old Tom" and "GUARD 2" are, and "He said" is
    not.
    """
    words = label.split()
    return len(words) == 1 or not any(word[0].islower() for word in words)


def cue(line: str) -> re.Match[str] | None:
    """The name in capitals that heads a speech. "NO." is a speech, and "DR. NO" is a name."""
    found = None if HEADING.fullmatch(line) else _CUE.fullmatch(line)
    if not found or line.startswith("@"):
        return found
    ends_sentence = re.search(r"(?<!\b[JS]R)[.\u2026-]$", found[1])
    return found if _in_capitals(found[1]) and not ends_sentence else None


def paragraphs_of(lines: list[str]) -> tuple[list[list[str]], bool]:
    """Paragraphs that each hold a name with its speech, and whether action may have run into them.

    A screenplay that is copied from a PDF has no blank lines, and one from a word processor has
    one after every line.
    """
    paragraphs = [each.split("\n") for each in re.split("\n\n+", "\n".join(lines).strip())]
    names = [each for each in paragraphs if each[1:] and _is_title(each[0])]
    if len(names) > 1 and 2 * len(names) > len(paragraphs):
        return [[f"{p[0]}:", *p[1:]] if p[1:] and _is_title(p[0]) else p for p in paragraphs], False
    filled = [line for each in paragraphs for line in each]
    cues = sum(bool(cue(line)) and not after.isupper() for line, after in pairwise(filled))
    if cues < 2 or 2 * sum(bool(each[1:] and cue(each[0])) for each in paragraphs) > cues:
        return paragraphs, False
    respaced: list[list[str]] = []
    for paragraph in paragraphs:
        for number, line in enumerate(paragraph):
            last = respaced[-1][-1] if respaced else ""
            goes_on = number or cue(last) or NOTE.fullmatch(last) or NOTE.fullmatch(line)
            if not (respaced and goes_on) or cue(line) or HEADING.fullmatch(line):
                respaced.append([])
            respaced[-1].append(line)
    return respaced, len(respaced) > len(paragraphs)


def _in_capitals(name: str) -> bool:
    return re.sub(r"\b(Ma?c|De|La|Van)(?=[A-Z])", "", name).isupper() and name not in _NOT_NAMES


def _is_title(line: str) -> bool:
    """Whether it could be a name such as "Old Tom", on a line of its own."""
    found = _CUE.fullmatch(line)
    return bool(found and found[1].istitle() and found[1][-1].isalnum() and not cue(line))


def _labelled(
    lines: list[str], pattern: re.Pattern[str], is_label: Callable[[re.Match[str]], bool]
) -> list[str]:
    found = [None if HEADING.fullmatch(line) else pattern.fullmatch(line) for line in lines]
    found = [each if each and is_label(each) else None for each in found]
    if sum(map(bool, found)) < 2:
        return lines
    return [f"{f[1]} {f[2]}: {f[3]}" if f else line for f, line in zip(found, lines, strict=True)]


def _with_plain_label(line: str) -> str:
    """Rewrite `BOB, angrily: No.`, or `[Bob] No.` from subtitles for the deaf, with a
    plain label.
    """
    if (found := _WITH_MANNER.fullmatch(line)) and _in_capitals(found[1]):
        return f"{found[1]} ({found[2]}):{found[3]}"
    found = _IN_BRACKETS.fullmatch(line)
    if not (found and is_name(found[2])) or found[2].islower() or _is_note(found[2]):
        return line
    return f"{found[1] or ''}{found[2]}: {f'[{found[3]}]' if found[3] else ''}{found[4]}"


def _speeches_of(line: str) -> list[str]:
    """The panel's field and a command's argument hold a whole dialogue on one line."""
    if not (label := LABEL.fullmatch(line)) or not is_name(label[1]):
        return [line]
    notes = re.match(f" *{_NOTES}", label[3])
    first_word = label.start(3) + (notes.end() if notes else 0)
    cuts = [
        found.start()
        for found in _NEXT_SPEECH.finditer(line, first_word + 1)
        if not (found[1][0].islower() or _TITLE.search(line, found.start() - 5, found.start()))
    ]
    return [line[start:end].strip() for start, end in pairwise([0, *cuts, len(line)])]


def _is_note(words: str) -> bool:
    is_plain = meaning(f"[{words}]", has_words_after=True) == ([], words)
    return not is_plain or manners.is_style(words) or manners.understand(words).is_understood
