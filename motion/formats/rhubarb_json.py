"""Mouth cues as Rhubarb Lip Sync's JSON."""

import json

from ..clips import Clip
from ._cue_spans import rhubarb_spans

SUFFIX = ".json"


def encode(clip: Clip) -> bytes:
    spans = rhubarb_spans(clip)
    document = {
        "metadata": {"soundFile": "", "duration": spans[-1].end},
        "mouthCues": [{"start": start, "end": end, "value": name} for start, end, name in spans],
    }
    return json.dumps(document, indent=2).encode()
