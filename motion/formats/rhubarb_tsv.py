"""Mouth cues as Rhubarb Lip Sync's tab-separated values."""

from ..clips import Clip
from ._cue_spans import rhubarb_spans

SUFFIX = ".tsv"


def encode(clip: Clip) -> bytes:
    spans = rhubarb_spans(clip)
    starts = [(span.start, span.name) for span in spans] + [(spans[-1].end, "X")]
    return "".join(f"{start:.2f}\t{name}\n" for start, name in starts).encode()
