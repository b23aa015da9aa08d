"""What each viseme looks like on the reference head."""

import numpy as np

from .arkit import pose
from .visemes import VISEMES

_LOOKS: dict[str, dict[str, float]] = {
    "PP": {"mouthPress": 0.3},
    "FF": {"jawOpen": 0.06, "mouthRollLower": 0.6, "mouthUpperUp": 0.22},
    "TH": {"jawOpen": 0.15, "mouthLowerDown": 0.15},
    "DD": {"jawOpen": 0.12, "mouthLowerDown": 0.2, "mouthStretch": 0.08},
    "kk": {"jawOpen": 0.17, "mouthLowerDown": 0.2},
    "CH": {"jawOpen": 0.06, "mouthFunnel": 0.3, "mouthPucker": 0.25},
    "SS": {"jawOpen": 0.06, "mouthLowerDown": 0.3, "mouthStretch": 0.15},
    "nn": {"jawOpen": 0.14, "mouthLowerDown": 0.2},
    "RR": {"jawOpen": 0.1, "mouthFunnel": 0.1, "mouthPucker": 0.35},
    "aa": {"jawOpen": 0.38, "mouthLowerDown": 0.25},
    "E": {"jawOpen": 0.25, "mouthLowerDown": 0.3, "mouthStretch": 0.25},
    "ih": {"jawOpen": 0.14, "mouthLowerDown": 0.3, "mouthStretch": 0.25},
    "oh": {"jawOpen": 0.2, "mouthFunnel": 0.2, "mouthPucker": 0.45},
    "ou": {"jawOpen": 0.04, "mouthFunnel": 0.22, "mouthPucker": 0.85},
}

LOOKS = np.array([pose(_LOOKS.get(name, {})) for name in VISEMES])
"""(visemes, 52) ARKit weights."""
