"""What the rig tests share: a constructed Performance, and stand-ins for FLAME's model file.

No official FLAME file may be distributed. A stand-in has FLAME's own topology, skin weights, joint
regressor and correctives, with eyeballs added, and an expression basis that is made as FLAME's was:
the principal components of many expressions, here transferred from another head.
"""

from typing import NamedTuple

import numpy as np

from lipwright.motion.arkit import SHAPES, columns
from lipwright.motion.performance import RATE, Performance
from lipwright.motion.phones import Span
from lipwright.options.settings import Settings
from lipwright.rigs.flame.solve import warp
from lipwright.rigs.mouth import find_mouth

STILL = Settings(blinks="off", eye_movement="off", head_motion="off", upper_face=0)
"""Nothing moves but the mouth."""
HOLD_SECONDS = 0.4
POSES = {
    "silence": ("SIL", {}),
    "ah": ("AA", {"jawOpen": 0.42, "mouthLowerDown": 0.25, "mouthUpperUp": 0.1}),
    "p": ("P", {"jawOpen": 0.2, "mouthPress": 0.3, "mouthRollLower": 0.1}),
    "oo": ("UW", {"jawOpen": 0.05, "mouthPucker": 0.8, "mouthFunnel": 0.25}),
    "f": ("F", {"jawOpen": 0.08, "mouthRollLower": 0.6, "mouthUpperUp": 0.25}),
    "ee": ("IY", {"jawOpen": 0.1, "mouthSmile": 0.35, "mouthStretch": 0.2, "mouthLowerDown": 0.3}),
    "l": ("L", {"jawOpen": 0.2}),
    "end": ("SIL", {}),
}
MOMENTS = {name: (number + 0.5) * HOLD_SECONDS for number, name in enumerate(POSES)}

FLAME_LIPS = (3533, 3509, 1731, 2846)
"""The upper and lower lips' edges and the left and right corners."""
_SKIN, _BALL = 3931, 546


def held_poses(head=(0, 0, 0), eyes=(0, 0), **more):
    """Each of POSES in turn. The head, the eyes and any `more` shapes are held throughout."""
    hold = round(HOLD_SECONDS * RATE)
    weights = np.zeros((len(POSES), len(SHAPES)), np.float32)
    for row, (_, pose) in zip(weights, POSES.values(), strict=True):
        for name, weight in (pose | more).items():
            row[columns(name)] = weight
    weights = weights.repeat(hold, axis=0)
    phones = [phone for phone, _ in POSES.values()]
    return Performance(
        seconds=len(weights) / RATE,
        neutral=weights,
        style=np.zeros_like(weights),
        closure=np.float32([phone == "P" for phone in phones]).repeat(hold),
        head=np.tile(np.float32(head), (len(weights), 1)),
        eyes=np.tile(np.float32(eyes), (len(weights), 1)),
        phones=tuple(
            Span(n * HOLD_SECONDS, (n + 1) * HOLD_SECONDS, name) for n, name in enumerate(phones)
        ),
    )


class Donor(NamedTuple):
    """A head with ARKit shapes, in metres along its left, up and forward."""

    rest: np.ndarray
    triangles: np.ndarray
    moves: np.ndarray
    eyes: np.ndarray


def ict_donor(shared):
    head = dict(np.load(shared / "heads" / "ict_head.npz"))
    names = [name.replace("_L", "Left").replace("_R", "Right") for name in head["names"]]
    parts = np.float32([[name.startswith(shape) for name in names] for shape in SHAPES])
    rest, part = head["vertices"].astype(float) / 100, head["part_names"][head["vertex_part"]]
    faces = head["faces"][head["face_part"] < 2]
    skin = faces.max() + 1
    return Donor(
        rest[:skin],
        np.vstack([faces[:, :3], faces[faces[:, 3] >= 0][:, [0, 2, 3]]]),
        np.tensordot(parts, head["deltas"][:, :skin], 1) / 100,
        np.array([rest[part == f"eyeball_{side}"].mean(axis=0) for side in "LR"]),
    )


def flame_stand_in(shared, donor, seed=0):
    """The arrays of a FLAME model file. Its first five identity shapes are five real heads."""
    data, random = (
        dict(np.load(shared / "heads" / "flame_open_partial.npz")),
        np.random.default_rng(seed),
    )
    faces = data["faces"]
    sockets = np.argsort(np.bincount(faces.ravel()))[-2:]
    sockets = sockets[np.argsort(-data["identities"][0, sockets, 0])]
    ball, ball_faces = _eyeball()
    people = np.array([np.vstack([x, *(ball + x[n] for n in sockets)]) for x in data["identities"]])
    template = people.mean(axis=0)
    regressor = data["J_regressor"].astype(float)
    regressor[3:] = np.hstack([np.zeros((2, _SKIN)), np.eye(2).repeat(_BALL, axis=1) / _BALL])
    joints = regressor @ template
    turning = data["weights"][:, 2:3] * np.cross((1, 0, 0), template - joints[2])
    turning += data["posedirs"][9 + 7] - data["posedirs"][9 + 5]
    moves = _transferred(donor, template[:_SKIN], faces, 0.3 * turning[:_SKIN], joints[3:])
    shapes = np.zeros((400, *template.shape), np.float32)
    shapes[: len(people)] = people - template
    shapes[300:, :_SKIN] = _components(moves, turning[:_SKIN], template[:_SKIN], random)
    return {
        "v_template": template,
        "f": np.vstack([faces, ball_faces + _SKIN, ball_faces + _SKIN + _BALL]).astype(np.uint32),
        "shapedirs": np.moveaxis(shapes, 0, 2),
        "posedirs": np.moveaxis(data["posedirs"], 0, 2),
        "weights": data["weights"],
        "J_regressor": regressor,
        "kintree_table": np.array([data["parents"], range(5)]),
    }


def _transferred(donor, rest, faces, opening, eyes):
    jaw = donor.moves[SHAPES.index("jawOpen")]
    anchors = []
    for points, moved, triangles, centres in (
        (rest, opening, faces, eyes),
        (donor.rest, jaw, donor.triangles, donor.eyes),
    ):
        mouth = find_mouth(points, points + moved, triangles)
        anchors.append(np.vstack([mouth.marks(points[mouth.vertices]), centres]))
    front = np.flatnonzero((rest[:, 2] > -0.02) & (rest[:, 1] > -0.11) & (rest[:, 1] < 0.09))
    moves = np.zeros((len(SHAPES), *rest.shape))
    moves[SHAPES.index("jawOpen")] = opening
    twins = warp(rest[front], opening[front], anchors[0], donor.rest, jaw, anchors[1])
    moves[:, front] = donor.moves[:, twins]
    edges = np.vstack([faces[:, :2], faces[:, 1:], faces[:, ::-2]])
    moves = moves.transpose(1, 0, 2)
    for _ in range(3):
        around = moves.copy()
        np.add.at(around, edges[:, 0], moves[edges[:, 1]])
        moves = around / (1 + np.bincount(edges[:, 0]))[:, None, None]
    return moves.transpose(1, 0, 2)


def _components(moves, turning, rest, random):
    """Of random expressions, with the jaw's turn taken out and individual quirks added."""
    weights = random.random((600, len(SHAPES))) * (random.random((600, len(SHAPES))) < 0.25)
    weights[:, columns("mouthClose")] *= weights[:, columns("jawOpen")]
    centres = rest[random.choice(np.flatnonzero(rest[:, 2] > 0.02), 120)]
    bumps = np.exp(-((rest - centres[:, None]) ** 2).sum(axis=2) / 0.015**2)
    quirks = bumps[..., None] * random.normal(0, 0.0004, (len(centres), 1, 3))
    parts = np.vstack([moves, quirks]).reshape(-1, rest.size)
    jaw = turning.ravel() / np.linalg.norm(turning)
    parts[columns("jawOpen")] -= np.outer(parts[columns("jawOpen")] @ jaw, jaw)
    weights = np.hstack([weights, random.normal(size=(len(weights), len(quirks)))])
    mixes = np.linalg.eigh(weights @ (parts @ parts.T) @ weights.T)[1][:, :-101:-1]
    return (mixes.T @ weights @ parts).reshape(100, -1, 3) / np.sqrt(len(weights))


def _eyeball():
    """546 vertices, with a pole to the front."""
    tilt, turn = np.meshgrid(
        np.linspace(0, np.pi, 19)[1:-1], np.arange(32) * np.pi / 16, indexing="ij"
    )
    rings = np.stack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)], -1)
    grid = np.vstack([np.zeros(32, int), 1 + np.arange(544).reshape(17, 32), np.full(32, 545)])
    a, b, c, d = grid[:-1], grid[1:], np.roll(grid[1:], -1, 1), np.roll(grid[:-1], -1, 1)
    faces = np.vstack([np.stack((a, b, c), -1)[:-1], np.stack((a, c, d), -1)[1:]]).reshape(-1, 3)
    return 0.012 * np.vstack([(0, 0, 1), rings.reshape(-1, 3), (0, 0, -1)]), faces
