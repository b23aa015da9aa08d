"""A clip for a game: the channels that move, with the timed visemes and words."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...options.settings import Settings
from ..arkit import SHAPES
from ..clips import clip_life, clip_times, presence
from ..face import mix_shapes
from ..performance import Floats, Performance
from ..phones import Span
from ..visemes import viseme_spans

SUFFIX = ".json"
VERSION = 1


class Curve(NamedTuple):
    object: str
    part: str
    """A shape key, bone or layer. Empty for a property of the object itself."""
    property: str
    item: int
    rest: float
    values: Floats


def encode(performance: Performance, fps: float, settings: Settings) -> bytes:
    """With no rig, the channels are the ARKit shapes."""
    times = clip_times(performance, fps, settings)
    weights = mix_shapes(performance, times, settings, clip_life(performance, times, settings))
    weights *= presence(times)[:, None]
    shapes = zip(SHAPES, weights.T, strict=True)
    curves = [Curve("", name, "value", 0, 0, values) for name, values in shapes]
    return encode_curves(performance, fps, settings, curves)


def encode_curves(
    performance: Performance, fps: float, settings: Settings, curves: Iterable[Curve]
) -> bytes:
    """Each curve has a value at each of the `clip_times`."""
    written: list[dict[str, Any]] = [
        curve._asdict() | {"rest": _short([curve.rest])[0], "values": _short(curve.values)}
        for curve in curves
    ]
    document = {
        "version": VERSION,
        "fps": _short([fps])[0],
        "frames": len(clip_times(performance, fps, settings)),
        "channels": [each for each in written if set(each["values"]) != {each["rest"]}],
        "visemes": _spans(viseme_spans(performance.phones), settings.time_offset),
        "words": _spans(performance.words, settings.time_offset),
    }
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False).encode()


def _short(values: Sequence[float] | Floats) -> list[float]:
    rounded = np.asarray(values, np.float64).round(4).tolist()
    return [int(value) if value.is_integer() else value for value in rounded]


def _spans(spans: Sequence[Span], offset: float) -> list[Span]:
    return [
        Span(round(max(start + offset, 0), 3), round(end + offset, 3), name)
        for start, end, name in spans
        if end + offset > 0
    ]
