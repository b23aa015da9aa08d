"""Any script as passages. Those of SubRip, WebVTT and SubStation subtitles have times."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from ...errors import LipwrightError
from ...screenplay.files import check_size
from ...screenplay.passages import SUBTITLE_TIMES, Passage, are_subtitles, read_passages

_VOICE = re.compile(r"<v(?:\.[^\s<>]+)? ([^<>]+)>")
_WORD_TIME = re.compile(r"<[\d:.]+>")


def passages_of(script: str, start_seconds: float = 0) -> list[Passage]:
    """The passages of any script, with their times counted from `start_seconds`."""
    check_size(script)
    return (
        list(_subtitles(script, start_seconds)) if are_subtitles(script) else read_passages(script)
    )


def _subtitles(script: str, start_seconds: float) -> Iterator[Passage]:
    import pysubs2

    text = "\n".join(_WORD_TIME.sub("", script).lstrip("\ufeff").splitlines())
    is_substation = re.search("^Dialogue:", text, re.M) and "-->" not in text
    kind = "ass" if is_substation else "vtt" if text.lstrip().startswith("WEBVTT") else "srt"
    text = SUBTITLE_TIMES.sub(_as_subrip, text) if kind == "srt" else text
    try:
        events = pysubs2.SSAFile.from_string(text, kind, keep_html_tags=True)
    except (pysubs2.Pysubs2Error, ValueError) as error:
        raise LipwrightError(
            f"The subtitles are damaged ({error}). Save them again as .srt, .vtt or .ass."
        ) from error
    # A sign that is drawn in several layers is there several times.
    cues = {(each.start, each.end, each.name, each.plaintext): 0 for each in events if each.is_text}
    for start, end, name, words in sorted(cues, key=lambda cue: cue[0]):
        if kind == "vtt":  # What follows a blank line is a comment, or the next cue's name.
            words = words.partition("\n\n")[0]
        voices = _VOICE.split(words)
        for speaker, said in zip([name, *voices[1::2]], voices[::2], strict=True):
            for passage in _lines(html.unescape(said)):
                seconds = start / 1000 - start_seconds, max(start, end) / 1000 - start_seconds
                yield replace(passage, speaker=passage.speaker or speaker.strip(), seconds=seconds)


def _as_subrip(times: re.Match[str]) -> str:
    def stamp(time: str) -> str:
        fields = re.fullmatch(r"(?:(\d+):)?(\d+):(\d\d)(?:[.,:](\d+))?", time)
        assert fields
        hours, minutes, seconds, fraction = fields.groups("0")
        return f"{hours:0>2}:{minutes:0>2}:{seconds},{fraction:0<3.3}"

    words = f"\n{times[4]}" if times[1] else ""
    return f"{stamp(times[2])} --> {stamp(times[3])}{words}"


def _lines(text: str) -> list[Passage]:
    """A subtitle's first line is no name for being in capitals."""
    return read_passages(re.sub(r"\n+(?!(?:<[^<>]*>)*[-\u2013\u2014>[]|[^\n:]{1,40}:)", " ", text))
