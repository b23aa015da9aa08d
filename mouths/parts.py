"""A Part of the head, and the geometry that every part is made with.

Parts are in millimetres from where the lips meet: +X is the head's left, +Y up and +Z forward.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..motion.arkit import SHAPES

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]

KEYS = (*SHAPES, "tongueUp")
POSE = {name: pose for pose, name in enumerate(KEYS, 1)}


@dataclass(frozen=True)
class Surface:
    name: str
    colour: str
    """The colour as sRGB hex.

    The solid viewport shows this, and renders show the vertices' own colours.
    """
    roughness: float
    subsurface: float = 0.0


@dataclass(frozen=True, eq=False)
class Part:
    poses: Array
    """(vertices, 1 + keys, 3): the place at rest, then the offset that each of KEYS adds."""
    quads: Indices
    colours: Array
    """(vertices, 3), linear."""
    surfaces: Sequence[Surface]
    """A surface for each quad."""


def linear(colour: str) -> Array:
    """Linear RGB for sRGB hex."""
    srgb = np.array(list(bytes.fromhex(colour))) / 255
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def paint(colours: Array, colour: str, cover: Array) -> Array:
    return colours + (linear(colour) - colours) * cover[..., None]


def unit(vectors: Array) -> Array:
    length: Array = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / length.clip(1e-9)


def curve(controls: ArrayLike, along: Array) -> Array:
    """A Catmull-Rom curve through `controls`, at shares `along` of the way from first to last."""
    through = np.asarray(controls, float)
    padded = np.stack([2 * through[0] - through[1], *through, 2 * through[-1] - through[-2]])
    place = along * (len(through) - 1)
    span = place.astype(int).clip(0, len(through) - 2)
    t = (place - span).reshape(-1, *[1] * (through.ndim - 1))
    a, b, c, d = (padded[span + step] for step in range(4))
    points: Array = b + t / 2 * (
        c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))
    )
    return points


def grid(sheets: Array, closed: bool = False) -> Indices:
    """Quads over points of shape (..., rows, columns, 3). `closed` joins each row into a ring."""
    number = np.arange(sheets[..., 0].size).reshape(sheets.shape[:-1])
    if closed:
        number = np.concatenate([number, number[..., :1]], axis=-1)
    near, far = number[..., :-1, :], number[..., 1:, :]
    return np.stack([near[..., :-1], near[..., 1:], far[..., 1:], far[..., :-1]], -1).reshape(-1, 4)


def follow(points: Array, carrier: Array | None = None) -> Array:
    """Poses for `points` that move as one body with the poses `carrier`, or else stay still."""
    points = points.reshape(-1, 3)
    poses = np.zeros((len(points), 1 + len(KEYS), 3), np.float32)
    if carrier is not None:
        ours, theirs = (np.c_[each, np.ones(len(each))] for each in (points, carrier[:, 0]))
        poses[:] = np.tensordot(ours @ np.linalg.pinv(theirs), carrier, 1)
    poses[:, 0] = points
    return poses


def sheet(
    points: Array,
    colours: Array,
    surface: Surface,
    carrier: Array | None = None,
    closed: bool = False,
) -> Part:
    """A Part from grids of points, as `grid` and `follow` take them."""
    quads = grid(points, closed)
    colours = np.broadcast_to(colours, points.shape).reshape(-1, 3)
    return Part(follow(points, carrier), quads, colours, [surface] * len(quads))


def area_normals(points: Array, quads: Indices) -> Array:
    """Each quad's normal, as long as its area."""
    a, b, c, d = points[quads.T]
    return np.cross(c - a, d - b) / 2


def subdivide(values: Array, quads: Indices) -> tuple[Array, Indices]:
    """One Catmull-Clark step on any per-vertex `values`. The old vertices keep their numbers."""
    count, shape = len(values), values.shape[1:]
    values = values.reshape(count, -1).astype(np.float32)
    ahead = np.roll(quads, -1, axis=1)
    pairs = np.minimum(quads, ahead) * count + np.maximum(quads, ahead)
    edges, edge_of, sides = np.unique(pairs.ravel(), return_inverse=True, return_counts=True)
    ends = np.stack(np.divmod(edges, count), axis=1)
    corner_face = np.arange(quads.size) // 4

    faces = values[quads].mean(axis=1)
    middles = values[ends].mean(axis=1)
    on_edges = (middles + _means(faces, corner_face, edge_of)) / 2
    valence = np.bincount(ends.ravel()).astype(np.float32)[:, None]
    moved = (
        _means(faces, corner_face, quads.ravel())
        + 2 * _means(middles, np.arange(ends.size) // 2, ends.ravel())
        + (valence - 3) * values
    ) / valence
    border = sides == 1
    on_edges[border] = middles[border]
    moved[ends[border]] = values[ends[border]]

    after = count + edge_of.reshape(-1, 4)
    centre = count + len(edges) + corner_face.reshape(-1, 4)
    finer = np.stack([quads, after, centre, np.roll(after, 1, axis=1)], axis=-1)
    return np.concatenate([moved, on_edges, faces]).reshape(-1, *shape), finer.reshape(-1, 4)


def _means(values: Array, rows: Indices, owners: Indices) -> Array:
    """For each owner, the mean of its `rows` of `values`."""
    counts = np.bincount(owners)
    rows, firsts = rows[np.argsort(owners)], counts.cumsum() - counts
    sums = values[rows[firsts]]
    for nth in range(1, counts.max()):
        more = counts > nth
        sums[more] += values[rows[firsts[more] + nth]]
    means: Array = sums / counts.astype(np.float32)[:, None]
    return means
