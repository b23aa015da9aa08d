"""A clip for a game: the channels that move, with the timed visemes, words and vocal events."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..clips import Clip
from ..performance import Floats
from ..phones import Span
from ..visemes import viseme_spans

SUFFIX = ".json"
VERSION = 1


def encode(clip: Clip) -> bytes:
    clip = clip.for_games()
    written: list[dict[str, Any]] = [
        curve._asdict() | {"rest": _short([curve.rest])[0], "values": _short(curve.values)}
        for curve in clip.curves
    ]
    document = {
        "version": VERSION,
        "fps": _short([clip.fps])[0],
        "frames": len(clip.times),
        "channels": [each for each in written if set(each["values"]) != {each["rest"]}],
        "visemes": _spans(viseme_spans(clip.spans("phones"))),
        "words": _spans(clip.spans("words")),
        "events": _spans(clip.spans("events")),
    }
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False).encode()


def _short(values: Sequence[float] | Floats) -> list[float]:
    rounded = np.asarray(values, np.float64).round(4).tolist()
    return [int(value) if value.is_integer() else value for value in rounded]


def _spans(spans: Sequence[Span]) -> list[Span]:
    return [Span(round(max(a, 0), 3), round(b, 3), name) for a, b, name in spans if b > 0]
