"""Showing off a mouth that has just been added, without keying it."""

from typing import Any

import numpy as np

from ...motion.arkit import SHAPES, pose
from ...motion.lips import REFERENCE
from ...motion.performance import Floats
from ...motion.sampling import ramp
from ...motion.viseme_shapes import LOOKS
from ...motion.visemes import VISEMES
from ..characters.measure import LIPS
from ..characters.members import PART, has_keys
from .record import RECORD

POSES = {
    "rest": pose({}),
    "ah": 1.2 * LOOKS[VISEMES.index("aa")],
    "oo": LOOKS[VISEMES.index("ou")],
    "ee": LOOKS[VISEMES.index("ih")] + pose({"mouthSmile": 0.25}),
    "f": LOOKS[VISEMES.index("FF")],
    "m": REFERENCE.seal(pose({"mouthPress": 0.3, "jawOpen": 0.25})[None], np.ones(1, "f"))[0],
    "blink": pose({"eyeBlink": 1, "mouthSmile": 0.6, "browInnerUp": 0.5}),
}
_ROUND = ("ah", "oo", "m", "blink", "rest")
_POSE_SECONDS = 0.8


def in_turn(seconds: float) -> tuple[str, Floats]:
    """The pose that a loop through them has come to, and its weights."""
    done, share = divmod(seconds / _POSE_SECONDS, 1)
    before, name = (_ROUND[(int(done) + n) % len(_ROUND)] for n in (-1, 0))
    return name, POSES[before] + ramp(share, 0, 0.3) * (POSES[name] - POSES[before])


def show(meshes: list[Any], weights: Floats) -> None:
    """Pose the face, setting only the shape keys that were added."""
    parts = [child for obj in meshes for child in obj.children if PART in child]
    if weights.any():  # A mouth that is modelled open is first shut, as it is in a take.
        ajar = max(obj.data.get(LIPS, {}).get("ajar", 0) for obj in meshes)
        weights = weights + pose({"mouthClose": ajar})
    for obj in filter(has_keys, [*meshes, *parts]):
        own = SHAPES if PART in obj else obj.data.get(RECORD, {}).get("shapes", ())
        for key in obj.data.shape_keys.key_blocks:
            if key.name in own and (name := key.name.partition(".")[0]) in SHAPES:
                weight = float(weights[SHAPES.index(name)])
                if abs(key.value - weight) > 1e-5:
                    key.value = weight
