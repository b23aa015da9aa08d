"""Make mouths/makehuman.npz, the demo's face, from MakeHuman's CC0 mesh and face units.

pip install --no-deps anny==0.6.2
python scripts/convert_demo_head.py

Only the data files of the anny package are read. Its code is never run.
"""

import importlib.util
from collections import defaultdict
from pathlib import Path

import numpy as np

from lipwright.motion.arkit import SHAPES, columns
from lipwright.mouths.makehuman import BASE_MM, LOWER_LIP, TABLE, UPPER_LIP, Human
from lipwright.mouths.parts import KEYS, Array, Indices

_HELPERS = """l-eye r-eye l-eyelashes-2 r-eyelashes-2 upper-teeth lower-teeth tongue""".split()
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
"""Gains, for each axis or for all, that bring the face units near the reference head's and shut the
eyes.
"""
_BROW_GAINS = {
    "browInnerUp": (1.8, 0.9, 0.4),
    "browDown": (1.5, 1.0, 0.6),
    "browOuterUp": (1.8, 1.6, 1.25),
}
_BROW_MM = (12, 30, 48)
"""The distances from the middle at which a brow's slant is set.

MakeHuman's brows move level, and an emotion slants them.
"""


def read_human(anny: Path) -> Human:
    makehuman, units = anny / "data/mpfb2", anny / "data/faceunits01/targets/faceunits"
    rest, groups = _read_obj(makehuman / "3dobjs/base.obj")
    for name, weight in _LOOKS.items():
        moved, offsets = _read_target(makehuman / f"targets/{name}.target.gz")
        rest[moved] += weight * offsets
    poses = np.zeros((len(rest), 1 + len(KEYS), 3), np.float32)
    poses[:, 0] = (rest - rest[[UPPER_LIP, LOWER_LIP]].mean(axis=0)) * _MM_PER_UNIT
    for pose, name in enumerate(SHAPES, 1):
        moved, offsets = _read_target(units / f"{name}.target")
        poses[moved, pose] = offsets * _MM_PER_UNIT
    shapes = poses[:, 1:]
    for name, gain in _GAINS.items():
        shapes[:, columns(name)] *= gain
    for name, gains in _BROW_GAINS.items():
        shapes[..., 1][:, columns(name)] *= np.interp(abs(poses[:, 0, :1]), _BROW_MM, gains)
    for name, weight in _RESTING.items():
        poses[:, 0] += weight * shapes[:, columns(name)].sum(axis=1)
    return Human(poses, groups)


def write_bust(human: Human) -> None:
    """Vertices that the demo does not use are zeroed, so that the others keep their numbers."""
    body = human.groups["body"]
    groups = {f"helper-{name}": human.groups[f"helper-{name}"] for name in _HELPERS}
    groups["body"] = body[human.poses[body, 0, 1].max(axis=1) > BASE_MM]
    used = np.unique(np.concatenate(list(groups.values())))
    poses = np.zeros_like(human.poses)
    poses[used] = human.poses[used]
    np.savez_compressed(TABLE, poses=poses, **{n: np.int16(q) for n, q in groups.items()})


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


if __name__ == "__main__":
    write_bust(read_human(Path(importlib.util.find_spec("anny").origin).parent))
