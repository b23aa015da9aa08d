"""The take's sound, phones and words, along the Timeline, the Dope Sheet and the Sequencer."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any, Literal

import blf
import bpy
import gpu
from gpu_extras.batch import batch_for_shader

from ..operators._phones import SPELLINGS, Band, Choice
from . import _mouths

if TYPE_CHECKING:
    from ..scene.takes.chart import Entry, Lane

Colour = tuple[float, float, float, float]
Corners = list[tuple[float, float]]

_SPACES = (bpy.types.SpaceDopeSheetEditor, bpy.types.SpaceSequenceEditor)
_BACKGROUND, _WAVE = (0.07, 0.07, 0.08, 0.9), (0.75, 0.8, 0.85, 0.6)
_VOWEL, _CONSONANT = (0.13, 0.38, 0.5, 0.68), (0.27, 0.29, 0.36, 0.68)
_CLOSED, _EVENT = (0.44, 0.24, 0.56, 0.72), (0.1, 0.48, 0.25, 0.72)
_SILENT, _WORD = (0.0, 0.0, 0.0, 0.0), (0.29, 0.29, 0.29, 0.95)
_CORRECTED, _CHOSEN = (0.75, 0.4, 0.05, 0.8), (1.0, 1.0, 1.0, 1.0)
_DOUBT, _STILL_VOICE = (1.0, 0.85, 0.1, 1.0), (0.7, 0.12, 0.1, 0.55)
_DIRECTION, _SPEAKS, _LISTENS = (0.33, 0.27, 0.18, 0.95), (0.2, 0.36, 0.55, 0.95), _BACKGROUND
_FEWEST_PIXELS_EACH = 3
"""Where they would be narrower than this, only those that are corrected are drawn."""
_PICTURE_PIXELS = (24, 18, 14, 11, 8)
_LABEL_PIXELS = 12
_handlers: list[tuple[Any, Any]] = []


class _Canvas:
    """Gathers what is to be drawn, so that it takes a few calls however many phones show."""

    def __init__(self, band: Band, width: int, scale: float) -> None:
        self.width, self.scale = width, scale
        self.first, self.last = band.frame_at(0), band.frame_at(width)
        self._boxes: dict[Colour, Corners] = defaultdict(list)
        self._pictures: dict[int, list[tuple[int, int, str]]] = defaultdict(list)
        self._labels: list[tuple[str, float, float, float]] = []
        blf.size(0, 10 * scale)

    def seen(self, lane: "Lane") -> list["Entry"]:
        seen = lane.between(self.first, self.last)
        if len(seen) * _FEWEST_PIXELS_EACH > self.width:
            return lane.corrected
        return [lane.entries[index] for index in seen]

    def ends(self, entry: "Entry") -> tuple[float, float]:
        pixels = self.width / (self.last - self.first)
        left = (entry.start - self.first) * pixels
        return max(left, 0), min(max((entry.end - self.first) * pixels - 1, left + 1), self.width)

    def box(self, ends: tuple[float, float], low: float, high: float, colour: Colour) -> None:
        if ends[0] < ends[1]:
            self._boxes[colour] += _corners(*ends, low, high)

    def label(
        self, ends: tuple[float, float], low: float, text: str, opacity: float = 0.95
    ) -> None:
        if (spare := ends[1] - ends[0] - blf.dimensions(0, text)[0]) > -1:
            self._labels.append((text, ends[0] + spare / 2, low + 3.5 * self.scale, opacity))

    def picture(self, ends: tuple[float, float], low: float, high: float, name: str) -> None:
        """Add a mouth's picture, as large as fits."""
        room = min(ends[1] - ends[0] + 2, high - low) / self.scale
        if side := round(self.scale * next((n for n in _PICTURE_PIXELS if n <= room), 0)):
            corner = round((sum(ends) - side) / 2), round((low + high - side) / 2)
            self._pictures[side].append((*corner, name))

    def flush(self) -> None:
        from ..motion.mouth_pictures import NAMES, PICTURE_OF

        for colour, corners in self._boxes.items():
            _fill("TRIS", corners, colour)
        shader: Any = gpu.shader.from_builtin("IMAGE")
        for side, pictures in self._pictures.items():
            places, parts = [], []
            for x, y, name in pictures:
                places += _corners(x, x + side, y, y + side)
                parts += _corners(0, 1, *((PICTURE_OF[name] + n) / len(NAMES) for n in (0, 1)))
            shader.uniform_sampler("image", _mouths.texture(side))
            batch_for_shader(shader, "TRIS", {"pos": places, "texCoord": parts}).draw(shader)
        for text, left, low, opacity in self._labels:
            blf.color(0, 1, 1, 1, opacity)
            blf.position(0, round(left), round(low), 0)
            blf.draw(0, text)


def draw() -> None:
    context: Any = bpy.context
    if not (band := Band.of(context)):
        return
    canvas = _Canvas(band, context.region.width, context.preferences.system.ui_scale)
    gpu.state.blend_set("ALPHA")
    _draw_sound(canvas, band)
    _draw_mouths(canvas, band)
    _draw_doubts(canvas, band)
    _draw_texts(canvas, band)
    if chosen := band.chart.at(Choice.frame(context.scene)):
        low = band.lanes["phones"][0]
        canvas.box(canvas.ends(chosen), low - canvas.scale, low + canvas.scale, _CHOSEN)
    canvas.flush()
    gpu.state.blend_set("NONE")


def _draw_sound(canvas: _Canvas, band: Band) -> None:
    import numpy as np

    low, high = band.lanes["phones"]
    _fill("TRIS", _corners(0, canvas.width, low, high), _BACKGROUND)
    for frames, heights in band.chart.waves:
        first, end = np.searchsorted(frames, (canvas.first, canvas.last))
        rows = slice(max(first - 1, 0), end + 1)
        x = (frames[rows] - canvas.first) * canvas.width / (canvas.last - canvas.first)
        if len(x) > 1:
            columns = np.flatnonzero(np.diff(x // 1, prepend=-np.inf))
            reach = np.maximum.reduceat(heights[rows], columns) * (high - low) / 2
            y = (low + high) / 2 + np.column_stack([reach, -reach]).ravel()
            _fill("TRI_STRIP", np.column_stack([x[columns].repeat(2), y]).astype("f"), _WAVE)


def _draw_mouths(canvas: _Canvas, band: Band) -> None:
    """An event is drawn in place of the phones that it is played over."""
    from ..motion.phones import SILENCE, Span, without

    low, high = band.lanes["phones"]
    events = [entry for entry in canvas.seen(band.chart.events) if entry.strength]
    holes = sorted(Span(*entry[:3]) for entry in events)
    phones = [
        entry._replace(start=start, end=end)
        for entry in canvas.seen(band.chart.phones)
        for start, end, _ in without([Span(*entry[:3])], holes)
    ]
    label_high = _LABEL_PIXELS * canvas.scale
    is_tall = high - low >= label_high + _PICTURE_PIXELS[2] * canvas.scale
    for entry in [*phones, *events]:
        ends, text = canvas.ends(entry), SPELLINGS.get(entry.name, entry.name)
        canvas.box(ends, low, high - 1, _colour(entry))
        if entry.name == SILENCE and not entry.is_corrected:
            continue
        name, opacity = (entry.name, 0.95) if entry.strength else (SILENCE, 0.45)
        if is_tall:
            canvas.picture(ends, low + label_high, high, name)
            canvas.label(ends, low, text, opacity)
        elif (spare := ends[1] - ends[0] - (high - low) - blf.dimensions(0, text)[0]) > 0:
            split = ends[0] + spare / 2 + high - low
            canvas.picture((ends[0] + spare / 2, split), low, high, name)
            canvas.label((split, ends[1] - spare / 2), (low + high - label_high) / 2, text, opacity)
        else:
            canvas.picture(ends, low, high, name)


def _draw_doubts(canvas: _Canvas, band: Band) -> None:
    from ..motion.phones import STILL_VOICE

    low, high = band.lanes["phones"]
    for entry in canvas.seen(band.chart.doubts):
        if entry.name == STILL_VOICE:
            canvas.box(canvas.ends(entry), low, high - 1, _STILL_VOICE)
            canvas.label(canvas.ends(entry), low, "voice?")
        canvas.box(canvas.ends(entry), high - 1 - 2.5 * canvas.scale, high - 1, _DOUBT)


def _draw_texts(canvas: _Canvas, band: Band) -> None:
    from ..scene.takes.chart import SPEAKS

    for lane, (low, high) in list(band.lanes.items())[1:]:
        removed = [each for each in band.chart.events.corrected if not each.strength]
        for entry in removed * (lane == "words") + canvas.seen(getattr(band.chart, lane)):
            turn = _SPEAKS if entry.name == SPEAKS else _LISTENS
            colour = {"words": _WORD, "directions": _DIRECTION, "turns": turn}[lane]
            canvas.box(canvas.ends(entry), low, high - 1, _BACKGROUND if entry.is_event else colour)
            canvas.label(canvas.ends(entry), low, entry.name, 0.95 if entry.strength else 0.45)


def _colour(entry: "Entry") -> Colour:
    from ..motion import phones

    if entry.is_corrected:
        return _CORRECTED
    kinds = (phones.EVENTS, _EVENT), (phones.BILABIALS, _CLOSED), (phones.VOWELS, _VOWEL)
    other = _SILENT if entry.name == phones.SILENCE else _CONSONANT
    return next((colour for names, colour in kinds if entry.name in names), other)


def _corners(left: float, right: float, low: float, high: float) -> Corners:
    return [(left, low), (right, low), (right, high), (left, low), (right, high), (left, high)]


def _fill(kind: Literal["TRIS", "TRI_STRIP"], corners: Any, colour: Colour) -> None:
    shader: Any = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", colour)
    batch_for_shader(shader, kind, {"pos": corners}).draw(shader)


def register() -> None:
    for space in _SPACES:
        _handlers.append((space, space.draw_handler_add(draw, (), "WINDOW", "POST_PIXEL")))


def unregister() -> None:
    _mouths.release()
    while _handlers:
        space, handler = _handlers.pop()
        space.draw_handler_remove(handler, "WINDOW")
