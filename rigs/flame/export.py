"""A clip as FLAME parameters, in an .npz."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...motion.clips import Clip
from ..mapping import Control
from .model import IDENTITIES, JOINTS, read_model
from .solve import Head, solve

NAME = "flame-npz"
VERSION = 1
_FRAMES_AT_ONCE = 256


@dataclass
class FlameFormat:
    """A file format like those of `motion.formats`, but for one model."""

    model_path: Path
    with_vertices: bool = False
    SUFFIX: str = ".npz"

    def __post_init__(self) -> None:
        model = self._model = read_model(self.model_path)
        jaw, joints = JOINTS.index("jaw"), model.joints
        head = Head(
            model.template,
            model.triangles,
            model.expressions,
            model.correctives[9 * (jaw - 1) : 9 * jaw],
            model.weights[:, jaw],
            joints[jaw],
            joints[jaw + 1 :],
        )
        self._rig = solve(head, [Control("", "", n) for n in range(3 + len(model.expressions))])

    def encode(self, clip: Clip) -> bytes:
        face = clip.face
        unturned = replace(face, eyes=0 * face.eyes)  # The eyes have joints, and need no shapes.
        jaw, expression = np.split(self._rig.values(unturned), [3], axis=1)
        eye, still = np.pad(face.eyes, ((0, 0), (0, 1))), np.zeros_like(jaw)
        arrays = {
            "shape": np.zeros(IDENTITIES, np.float32),
            "expression": expression,
            "global_pose": still,
            "neck_pose": face.head,
            "jaw_pose": jaw,
            "eye_pose": np.hstack([eye, eye]),
        }
        if self.with_vertices:
            rotations = np.stack([still, face.head, jaw, eye, eye], axis=1, dtype=np.float64)
            vertices = np.empty((len(jaw), *self._model.template.shape), np.float32)
            for start in range(0, len(jaw), _FRAMES_AT_ONCE):
                some = slice(start, start + _FRAMES_AT_ONCE)
                vertices[some] = self._model.vertices(expression[some], rotations[some])
            arrays |= {"vertices": vertices, "faces": self._model.triangles.astype(np.int32)}
        file = io.BytesIO()
        np.savez(file, version=VERSION, fps=float(clip.fps), **arrays)
        return file.getvalue()
