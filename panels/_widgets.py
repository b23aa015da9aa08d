"""Pieces that several panels draw."""

import textwrap
from typing import Any

import bpy

from ..operators._running import Running

_PIXELS_PER_LETTER = 6.4
_MARGIN_PIXELS = 76


def paragraph(layout: Any, text: str, icon: str = "NONE") -> None:
    """Blender cuts a long label short, so the text is wrapped to the region."""
    context: Any = bpy.context
    pixels = context.region.width / context.preferences.system.ui_scale - _MARGIN_PIXELS
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(16, int(pixels / _PIXELS_PER_LETTER))):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"


def progress(layout: Any, running: Running) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.5
    text = running.progress.text + (" (Esc cancels)" if running.takes_esc else "")
    row.progress(factor=running.progress.fraction, text=text)
    row.operator("lipwright.cancel", text="", icon="X")
