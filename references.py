"""The files that the options `style` and `model` may name."""

import os
from dataclasses import replace
from pathlib import Path

from . import actors
from .motion import styles
from .settings import Settings


def located(settings: Settings, folder: Path) -> Settings:
    """With the paths that are relative to `folder` made absolute. Names are left alone."""
    style, model = settings.style, settings.model
    if (whole := _style_file(style, folder)) != style:
        style = whole
    else:
        terms = styles.terms(style)
        found = [(amount, _style_file(name, folder)) for amount, name in terms]
        if found != terms:
            style = "+".join(f"{name}={amount:f}" for amount, name in found)
    if model.lower().endswith(actors.SUFFIX):
        model = str(_path(model, folder))
    return replace(settings, style=style, model=model)


def files_of(settings: Settings) -> list[Path]:
    """Those that `located` settings are read from, if they exist."""
    presets = {name.casefold() for name in ("", *styles.PRESETS)}
    names = [name for _, name in styles.terms(settings.style) if name.casefold() not in presets]
    saved = {name.casefold(): path for name, path in styles.saved().items()} if names else {}
    files = [saved.get(name.casefold(), Path(name)) for name in names]
    return files + ([actors.actor_path(settings.model)] if settings.model else [])


def _style_file(name: str, folder: Path) -> str:
    if not name or name.casefold() in map(str.casefold, styles.PRESETS):
        return name
    is_saved = name.casefold() in map(str.casefold, styles.saved())
    path = _path(name, folder)
    return str(path) if os.path.isfile(path) and not is_saved else name  # noqa: PTH113 - It may be long.


def _path(text: str, folder: Path) -> Path:
    """Blender starts a relative path with //. Windows writes backslashes and quotation marks."""
    plain = text.strip('"').removeprefix("//").replace("\\", os.sep)
    return folder.absolute() / os.path.expanduser(plain)  # noqa: PTH111 - Path's may raise.
