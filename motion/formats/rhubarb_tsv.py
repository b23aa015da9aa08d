"""Mouth cues as Rhubarb Lip Sync's tab-separated values."""

from ...options.settings import Settings
from ..performance import Performance
from ._cue_spans import rhubarb_spans

SUFFIX = ".tsv"


def encode(performance: Performance, fps: float, settings: Settings) -> bytes:
    spans = rhubarb_spans(performance, settings)
    starts = [(span.start, span.name) for span in spans] + [(spans[-1].end, "X")]
    return "".join(f"{start:.2f}\t{name}\n" for start, name in starts).encode()
