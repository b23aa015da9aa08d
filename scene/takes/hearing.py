"""What a line was heard with, so that a new engine, style, seed or actor shows it as stale."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...errors import LipwrightError
from ...options.paths import files_of, located
from ...options.settings import OPTIONS, Settings
from ..strips.sound import file_fingerprint
from .line import Line

_OWN = ("device", "transcript", "language")
"""The first changes nothing that is heard, and each line has the others for itself."""
_NAMES = {name: each.label.lower() for name, each in OPTIONS.items() if each.stage == "engine"}
_NAMES = {name: _NAMES[name] for name in _NAMES if name not in _OWN} | {"seed": "take number"}


def blend_folder() -> Path:
    """The .blend file's folder, or the working folder until the file is saved."""
    return Path(bpy.data.filepath).parent


def for_worker(settings: Settings) -> Settings:
    return located(settings, blend_folder())


def manner_of(settings: Settings) -> str:
    return json.dumps({name: getattr(settings, name) for name in _NAMES} | _files(settings))


def in_manner(settings: Settings, manner: str) -> Settings:
    """The settings with the engine's options that something was heard with."""
    was = _parsed(manner)
    return replace(settings, **{name: was[name] for name in _NAMES if name in was})


def change(lines: Sequence[Line], settings: Settings) -> str:
    """What has been changed since any of these lines was heard, or nothing."""
    manners = {(e.manner, e.accepted) for e in lines if not (e.parked or e.is_loose) and e.manner}
    now = json.loads(manner_of(settings)) if manners else {}
    changes = (
        _change(manner, now)
        for manner, accepted in sorted(manners)
        if not accepted or _change(accepted, now)
    )
    return next(filter(None, changes), "")


def _change(manner: str, now: dict[str, Any]) -> str:
    was = _parsed(manner)
    for name, value in now.items() if was else ():
        if name in _NAMES and was.get(name, getattr(Settings, name)) != value:
            return f"its {_NAMES[name]} has changed"
        # A file that is missing, as on another machine, is no reason to give up the take.
        if name not in _NAMES and value not in ("", was.get(name)):
            return f'"{name.removeprefix("/")}" has changed'
    return ""


def _parsed(manner: str) -> dict[str, Any]:
    with suppress(ValueError, TypeError):
        return dict(json.loads(manner))
    return {}


def _files(settings: Settings) -> dict[str, str]:
    with suppress(LipwrightError):  # A name that cannot be is told when it is used.
        return {f"/{path.name}": file_fingerprint(path) for path in files_of(for_worker(settings))}
    return {}
