"""ARKit weights as Audio2Face's blendshape JSON."""

import json
from pathlib import Path

import numpy as np

from ...errors import LipwrightError
from ..arkit import SHAPES
from ..clips import Clip
from ..performance import Performance
from ._capture import APPLE_ORDER, captured, named_columns
from .table import read_whole

SUFFIX = ".json"
_PIECE_FRAMES = 2000


def encode(clip: Clip) -> bytes:
    weights = clip.shapes
    document = {
        "exportFps": int(clip.fps) if clip.fps == int(clip.fps) else clip.fps,
        "trackPath": "",
        "numPoses": len(SHAPES),
        "numFrames": len(weights),
        "facsNames": [SHAPES[column] for column in APPLE_ORDER],
    }
    # In pieces, since an hour's weights take 180 MB as Python's floats.
    pieces = np.array_split(weights, len(weights) // _PIECE_FRAMES + 1)
    rows = (_inside(x[:, APPLE_ORDER].astype(np.float64).round(4).tolist()) for x in pieces)
    return b'{%b,"weightMat":[%b]}' % (_inside(document), b",".join(rows))


def _inside(collection: object) -> bytes:
    """Its JSON, without the brackets."""
    return json.dumps(collection, separators=(",", ":"))[1:-1].encode()


def decode(path: Path) -> Performance:
    try:
        document = json.loads(read_whole(path))
        names, fps = list(map(str, document["facsNames"])), float(document["exportFps"])
        values = np.array(document["weightMat"], np.float64)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise LipwrightError(
            f"{path} is not Audio2Face JSON, with exportFps, facsNames and weightMat ({error}). "
            "Export it again."
        ) from error
    if values.shape[1:] != (len(names),) or not 0 < fps < np.inf:
        raise LipwrightError(f"{path} lacks weights or a frame rate. Export it again.")
    if not named_columns(names, np.ones((1, len(names))), ["jawOpen"]).any():
        raise LipwrightError(f"{path} has no jawOpen. Export it with the ARKit shapes.")
    weights, still = named_columns(names, values, SHAPES), np.zeros((len(values), 3))
    return captured(path, np.arange(len(values)) / fps, weights, still, still[:, :2])
