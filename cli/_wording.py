"""Messages are written for Blender's panel. On the command line they name its own options."""

import re
from typing import Any

from ..common.outputs import OVERWRITE
from ..options.keying import KEYING_OPTIONS
from ..options.settings import OPTIONS

_NAMES = {
    option.label: name
    for name, option in (OPTIONS | KEYING_OPTIONS).items()
    if option.choices or option.limits or name in ("style", "model")
}
_NAMES["Head"] = "head_motion"  # It is the switch that messages ask to have set, not the slider.
_SETTING = re.compile(rf"\b([Ss])et ({'|'.join(_NAMES)}) to ([\w.-]*\w)")
_ONLY_IN_BLENDER = re.compile(r"\b[Cc]lick [A-Z]|\bpanel\b|\b(File|Object) > |\b[Cc]apture [A-Z]")
_SENTENCE = re.compile(r'(?:[^."]|"[^"]*"|\.(?! ))+(?:\.|$)')


def for_command_line(message: str) -> str:
    message = _SETTING.sub(_as_flag, message).replace(OVERWRITE, "give --force")
    return _SENTENCE.sub(_in_blender, message)


def _as_flag(match: Any) -> str:
    name, word = _NAMES[match[2]], match[3]
    option, verb = (OPTIONS | KEYING_OPTIONS)[name], "Give" if match[1] == "S" else "give"
    is_value = word[0].isdigit() or word.lower() in option.choices
    return f"{verb} --{name.replace('_', '-')} {word.lower() if is_value else 'to ' + word}"


def _in_blender(match: Any) -> str:
    sentence = str(match[0])
    is_told = "Blender" in sentence or not _ONLY_IN_BLENDER.search(re.sub('"[^"]*"', "", sentence))
    return sentence if is_told else f"{sentence.removesuffix('.')} (in Blender)."
