"""What a take was heard with, so that a new engine, style, seed or actor shows it as stale."""

import json
from contextlib import suppress
from pathlib import Path

import bpy

from ...errors import LipwrightError
from ...options.paths import files_of, located
from ...options.settings import Settings
from ..properties import read_options
from ..strips.sound import file_fingerprint
from .lines import Take

_NAMES = {"engine": "engine", "style": "style", "seed": "take number", "model": "actor"}


def for_worker(settings: Settings) -> Settings:
    """With paths from the .blend's folder, or from the working one until it is saved."""
    return located(settings, Path(bpy.data.filepath).parent)


def manner_of(settings: Settings) -> str:
    return json.dumps({name: getattr(settings, name) for name in _NAMES} | _files(settings))


def change(take: Take) -> str:
    """What has been changed since the take was heard, or nothing."""
    if not (take.lines and take.manner):
        return ""
    was, settings = json.loads(take.manner), read_options(take.options)[0]
    for name, label in _NAMES.items():
        if was[name] != getattr(settings, name):
            return f"its {label} has changed"
    # A file that is missing, as on another machine, is no reason to give up the take.
    changed = (name for name, mark in _files(settings).items() if mark not in ("", was.get(name)))
    return next((f'"{name.removeprefix("/")}" has changed' for name in changed), "")


def _files(settings: Settings) -> dict[str, str]:
    with suppress(LipwrightError):  # A name that cannot be is told when it is used.
        return {f"/{path.name}": file_fingerprint(path) for path in files_of(for_worker(settings))}
    return {}
