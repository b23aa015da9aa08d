"""The take's phones and words, drawn along the Timeline, the Dope Sheet and the Sequencer."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import blf
import bpy
import gpu
from gpu_extras.batch import batch_for_shader

from ..operators._phones import Band, Choice

if TYPE_CHECKING:
    from ..scene.takes import chart as charts

Colour = tuple[float, float, float, float]

_SPACES = (bpy.types.SpaceDopeSheetEditor, bpy.types.SpaceSequenceEditor)
_WORD, _SILENT = (0.29, 0.29, 0.29, 0.95), (0.1, 0.1, 0.1, 0.7)
_VOWEL, _CONSONANT, _CLOSED = (
    (0.2, 0.4, 0.48, 0.95),
    (0.3, 0.32, 0.38, 0.95),
    (0.42, 0.28, 0.5, 0.95),
)
_CORRECTED, _CHOSEN = (0.72, 0.42, 0.1, 1.0), (1.0, 1.0, 1.0, 1.0)
_FEWEST_PIXELS_EACH = 3
"""Where they would be narrower than this, only those that are corrected are drawn."""
_handlers: list[tuple[Any, Any]] = []


def draw() -> None:
    from ..motion import phones

    context: Any = bpy.context
    if not (band := Band.of(context)):
        return
    width, scale = context.region.width, context.preferences.system.ui_scale
    first, last = band.frame_at(0), band.frame_at(width)
    pixels, chosen = width / (last - first), band.chart.phones.at(Choice.frame(context.scene))
    boxes: dict[Colour, list[tuple[float, float]]] = defaultdict(list)
    labels = []
    blf.size(0, 10 * scale)
    for row, lane in enumerate((band.chart.phones, band.chart.words)):
        seen = lane.between(first, last)
        is_crowded = len(seen) * _FEWEST_PIXELS_EACH > width
        entries = lane.corrected if is_crowded else [lane.entries[index] for index in seen]
        low = band.bottom + row * band.lane_height
        for entry in entries:
            left = (entry.start - first) * pixels
            right = max((entry.end - first) * pixels - 1, left + 1)
            boxes[_colour(entry)] += _box(left, right, low, low + band.lane_height - 1)
            if entry is chosen:
                boxes[_CHOSEN] += _box(left, right, low - 2 * scale, low)
            if right - left > 6 * scale and (entry.name != phones.SILENCE or entry.is_corrected):
                labels.append((entry, max(left, 0), min(right, width), low))
    _fill(boxes)
    for entry, left, right, low in labels:
        if (spare := right - left - blf.dimensions(0, entry.name)[0]) > -1:
            blf.color(0, 1, 1, 1, 0.95 if entry.strength else 0.45)
            blf.position(0, round(left + spare / 2), round(low + 0.27 * band.lane_height), 0)
            blf.draw(0, entry.name)


def _colour(entry: "charts.Entry") -> Colour:
    from ..motion import phones

    if not entry.correction:
        return _WORD
    if entry.is_corrected:
        return _CORRECTED
    if entry.name in phones.BILABIALS:
        return _CLOSED
    return (
        _SILENT
        if entry.name == phones.SILENCE
        else _VOWEL
        if entry.name in phones.VOWELS
        else _CONSONANT
    )


def _box(left: float, right: float, low: float, high: float) -> list[tuple[float, float]]:
    return [(left, low), (right, low), (right, high), (left, low), (right, high), (left, high)]


def _fill(boxes: dict[Colour, list[tuple[float, float]]]) -> None:
    shader: Any = gpu.shader.from_builtin("UNIFORM_COLOR")
    gpu.state.blend_set("ALPHA")
    for colour, corners in boxes.items():
        shader.uniform_float("color", colour)
        batch_for_shader(shader, "TRIS", {"pos": corners}).draw(shader)
    gpu.state.blend_set("NONE")


def register() -> None:
    for space in _SPACES:
        _handlers.append((space, space.draw_handler_add(draw, (), "WINDOW", "POST_PIXEL")))


def unregister() -> None:
    while _handlers:
        space, handler = _handlers.pop()
        space.draw_handler_remove(handler, "WINDOW")
