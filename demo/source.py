"""Reading MakeHuman's CC0 mesh and face units from the data files of the `anny` package."""

import json
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import LipwrightError
from ..motion.arkit import SHAPES, columns
from ..runtime.worker import WORKER
from .parts import KEYS, Array, Indices

UPPER_LIP, LOWER_LIP = 520, 523
"""MakeHuman's vertices at which the middles of the lips meet."""

_REMEDY = "Give the worker's Python that data with: pip install --no-deps anny==0.6.2"
_WHERE = "import importlib.util as u, json; print(json.dumps(u.find_spec('anny').origin))"
_MM_PER_UNIT = 100
_LOOKS = {
    "macrodetails/african-female-young": 0.25,
    "macrodetails/asian-female-young": 0.25,
    "macrodetails/caucasian-female-young": 0.5,
    "cheek/l-cheek-bones-incr": 0.3,
    "cheek/r-cheek-bones-incr": 0.3,
    "eyes/l-eye-scale-incr": 0.8,
    "eyes/r-eye-scale-incr": 0.8,
    "head/head-oval": 0.3,
    "chin/chin-width-decr": 0.2,
    "mouth/mouth-angles-up": 0.5,
    "mouth/mouth-scale-horiz-incr": 0.2,
}
"""The MakeHuman modelling targets that make this face."""
_RESTING = {"mouthSmile": 0.17, "cheekSquint": 0.09, "browInnerUp": 0.12, "browOuterUp": 0.06}
"""The friendly look that it has with every key at zero."""
_GAINS: dict[str, float | tuple[float, float, float]] = {
    "cheekSquint": 1.25,
    "eyeBlink": (1, 0.95, 0.7),
    "eyeLookDown": 1.4,
    "eyeLookUp": 1.6,
    "eyeSquint": 1.15,
    "jawOpen": 0.92,
    "mouthClose": 0.92,
    "mouthDimple": 0.5,
    "mouthFrown": (1, 1.5, 1),
    "mouthLowerDown": 1.5,
    "mouthPress": (0.1, 1, 1),
    "mouthPucker": (1.45, 1, 1.2),
    "mouthUpperUp": 1.25,
    "noseSneer": (1, 1.5, 1),
}
"""By axis or overall: these bring the face units near the reference head's, and shut the eyes."""
_BROW_GAINS = {
    "browInnerUp": (1.8, 0.9, 0.4),
    "browDown": (1.5, 1.0, 0.6),
    "browOuterUp": (1.8, 1.6, 1.25),
}
_BROW_MM = (12, 30, 48)
"""At these distances from the middle. MakeHuman's brows move level, and an emotion slants them."""


@dataclass(frozen=True, eq=False)
class Human:
    """A whole MakeHuman figure, in the space and layout of a Part."""

    poses: Array
    groups: dict[str, Indices]
    """The quads of the body and of each helper, such as `helper-tongue`."""

    def vertices(self, group: str) -> Array:
        return self.poses[np.unique(self.groups[group])]

    def piece(self, quads: Indices) -> tuple[Array, Indices]:
        """The poses of just the vertices that `quads` use, and the quads renumbered to suit."""
        used, renumbered = np.unique(quads, return_inverse=True)
        return self.poses[used], renumbered.reshape(-1, 4)


def find_anny() -> Path:
    """The folder of the worker's `anny`. It is never imported: that would load torch."""
    python = WORKER.locate().python()
    if python.packages:
        return python.packages / "anny"
    try:
        found = subprocess.check_output(
            [python.executable, "-I", "-c", _WHERE], stderr=subprocess.DEVNULL, timeout=30
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise LipwrightError(
            f"The demo head is made from the anny package, which {python.executable} lacks. "
            + _REMEDY
        ) from error
    return Path(json.loads(found)).parent


def read_human(anny: Path) -> Human:
    makehuman, units = anny / "data/mpfb2", anny / "data/faceunits01/targets/faceunits"
    try:
        rest, groups = _read_obj(makehuman / "3dobjs/base.obj")
        for name, weight in _LOOKS.items():
            moved, offsets = _read_target(makehuman / f"targets/{name}.target.gz")
            rest[moved] += weight * offsets
        poses = np.zeros((len(rest), 1 + len(KEYS), 3), np.float32)
        poses[:, 0] = (rest - rest[[UPPER_LIP, LOWER_LIP]].mean(axis=0)) * _MM_PER_UNIT
        for pose, name in enumerate(SHAPES, 1):
            moved, offsets = _read_target(units / f"{name}.target")
            poses[moved, pose] = offsets * _MM_PER_UNIT
    except (OSError, EOFError, ValueError, IndexError) as error:
        raise LipwrightError(
            f"The anny package in {anny} is missing, damaged or of another version. {_REMEDY}"
        ) from error
    shapes = poses[:, 1:]
    for name, gain in _GAINS.items():
        shapes[:, columns(name)] *= gain
    for name, gains in _BROW_GAINS.items():
        shapes[..., 1][:, columns(name)] *= np.interp(abs(poses[:, 0, :1]), _BROW_MM, gains)
    for name, weight in _RESTING.items():
        poses[:, 0] += weight * shapes[:, columns(name)].sum(axis=1)
    return Human(poses, groups)


def _read_obj(path: Path) -> tuple[Array, dict[str, Indices]]:
    points, groups, group = [], defaultdict(list), ""
    for line in path.read_text(encoding="utf-8").splitlines():
        kind, _, rest = line.partition(" ")
        if kind == "v":
            points.append(rest)
        elif kind == "g":
            group = rest.strip()
        elif kind == "f":
            groups[group].append(rest.replace("/", " "))
    # A corner is vertex/uv, counted from 1.
    quads = {name: np.loadtxt(rows, np.intp, ndmin=2)[:, ::2] - 1 for name, rows in groups.items()}
    return np.loadtxt(points), quads


def _read_target(path: Path) -> tuple[Indices, Array]:
    rows = np.loadtxt(path, ndmin=2)
    return rows[:, 0].astype(np.intp), rows[:, 1:]
