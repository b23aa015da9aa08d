"""ARKit weights as Audio2Face's blendshape JSON."""

import json

import numpy as np

from ...settings import Settings
from ..arkit import SHAPES
from ..face import mix
from ..performance import Performance
from ..sampling import frame_times

SUFFIX = ".json"


def encode(performance: Performance, fps: float, settings: Settings) -> bytes:
    weights = mix(performance, frame_times(performance.seconds, fps), settings).weights
    document = {
        "exportFps": int(fps) if fps == int(fps) else fps,
        "trackPath": "",
        "numPoses": len(SHAPES),
        "numFrames": len(weights),
        "facsNames": SHAPES,
        "weightMat": weights.astype(np.float64).round(4).tolist(),
    }
    return json.dumps(document, separators=(",", ":")).encode()
