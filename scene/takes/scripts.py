"""Each line keeps its script. The panel's goes only to the strips that it was written for."""

import json
import re
import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress

from ...errors import LipwrightError
from ...motion.performance import Performance
from ...screenplay.files import script_from
from ...screenplay.passages import are_subtitles, share_out
from ..properties import Take
from ..strips.sound import SoundStrip, is_untrimmed
from . import lines
from .hearing import blend_folder
from .line import Seconds

Scripts = dict[str, str | None]
"""A script for each strip's name. With None, its line keeps the script that it has."""
_SECONDS_A_CHARACTER = 0.3
"""Slow speech with its pauses, in a writing that has a character for each syllable."""
_LEFT_OVER = re.compile("script does not match|not found in the sound")


def script_of(take: Take) -> str:
    """The panel's."""
    if take.script_text:
        return str(take.script_text.as_string())
    return script_from(take.options.transcript, blend_folder())


def scripts_for(heard: Sequence[SoundStrip], script: str) -> Scripts:
    """One strip has the whole script, and several have a speech of it each."""
    if (parts := share_out(script, len(heard))) is None:
        raise LipwrightError(
            f"There are {len(heard)} strips, and the script does not have as many lines. Give a "
            "text block with a line for each strip, or clear the script."
        )
    return {each.strip.name: part for each, part in zip(heard, parts, strict=True)}


def whole_stretch(heard: SoundStrip, script: str, played: Seconds) -> Seconds | None:
    """The seconds to hear if a trimmed strip's script may be that of its whole recording."""
    reach = len(script) * _SECONDS_A_CHARACTER
    is_trimmed = played[0] > 0.05 or not is_untrimmed(heard)
    may_be = is_trimmed and played[0] < reach and not are_subtitles(script)
    return (0, played[1] + reach) if may_be else None


def has_words_left(heard: Performance) -> bool:
    """Whether some of its script, or all, was not found in what was heard."""
    return any(map(_LEFT_OVER.search, heard.notices))


def chosen_scripts(
    take: Take, heard: Sequence[SoundStrip], given: str | None, is_shown: bool = False
) -> Scripts:
    """The strips' scripts.

    One that is `given` goes first, and one that `is_shown` in the panel fills in.
    """
    if given is not None:
        return scripts_for(heard, script_from(given, blend_folder()))
    (mark, ids), script = _seen(take), script_of(take)
    tags = [lines.tag_of(each) for each in heard]
    is_new = mark != _mark(take) and (is_shown or bool(mark) or not take.lines)
    if is_new and (script or sorted(tags) == ids):
        return scripts_for(heard, script)
    scripted = {each.tag for each in take.lines if each.script}
    parts = share_out(script, len(heard)) if is_shown else None
    return {
        each.strip.name: part if part and tag not in scripted else None
        for each, tag, part in zip(heard, tags, parts or [""] * len(heard), strict=True)
    }


def rewritten(take: Take) -> list[SoundStrip]:
    """The panel's strips, if it was last used for just those and its script has changed since."""
    mark, ids = _seen(take)
    with suppress(LipwrightError):
        if mark and mark != _mark(take):
            heard = lines.chosen_strips(lines.edit_of(take), lines.channel_of(take), take.strip)
            return heard if sorted(map(lines.tag_of, heard)) == ids else []
    return []


def note_use(take: Take, ids: Collection[str]) -> None:
    with suppress(LipwrightError):
        take.script_seen = json.dumps([_mark(take), sorted(ids)])


def _mark(take: Take) -> str:
    return f"{zlib.crc32(ascii([script_of(take), take.options.language]).encode()):x}"


def _seen(take: Take) -> tuple[str, list[str]]:
    with suppress(ValueError, TypeError):
        mark, ids = json.loads(take.script_seen)
        return mark, ids
    return "", []
