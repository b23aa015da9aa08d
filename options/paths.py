"""The files that the options `style` and `model` may name."""

import os
from dataclasses import replace
from pathlib import Path

from ..common.files import is_file
from ..motion import style_library
from . import actors
from .settings import Settings


def located(settings: Settings, folder: Path) -> Settings:
    """Make the paths that are relative to `folder` absolute. Names are left alone."""
    style, model = settings.style, settings.model
    if (whole := _style_file(style, folder)) != style:
        style = whole
    else:
        terms = style_library.terms(style)
        found = [(amount, _style_file(name, folder)) for amount, name in terms]
        if found != terms:
            style = "+".join(f"{name}={amount:f}" for amount, name in found)
    if model.lower().endswith(actors.SUFFIX):
        model = str(_path(model, folder))
    return replace(settings, style=style, model=model)


def files_of(settings: Settings) -> list[Path]:
    """The files that `located` settings are read from, if they exist."""
    named = (style_library.file_of(name) for _, name in style_library.terms(settings.style))
    files = list(filter(None, named))
    return files + ([actors.actor_path(settings.model)] if settings.model else [])


def _style_file(name: str, folder: Path) -> str:
    path = _path(name, folder)
    return str(path) if not style_library.is_named(name) and is_file(path) else name


def _path(text: str, folder: Path) -> Path:
    """Blender starts a relative path with //. Windows writes backslashes and quotation marks."""
    plain = text.strip('"').removeprefix("//").replace("\\", os.sep)
    return folder.absolute() / os.path.expanduser(plain)  # noqa: PTH111 - Path's may raise.
