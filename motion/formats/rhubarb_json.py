"""Mouth cues as Rhubarb Lip Sync's JSON."""

import json

from ...options.settings import Settings
from ..performance import Performance
from ._cue_spans import rhubarb_spans

SUFFIX = ".json"


def encode(performance: Performance, fps: float, settings: Settings) -> bytes:
    spans = rhubarb_spans(performance, settings)
    document = {
        "metadata": {"soundFile": "", "duration": spans[-1].end},
        "mouthCues": [{"start": start, "end": end, "value": name} for start, end, name in spans],
    }
    return json.dumps(document, indent=2).encode()
