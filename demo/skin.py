"""The bust: skin, lips and the lining of the mouth, in a sweater."""

from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ..motion.sampling import ramp
from ..mouths.makehuman import BASE_MM, LOWER_LIP, UPPER_LIP, Human
from ..mouths.parts import (
    POSE,
    Array,
    Indices,
    Part,
    Surface,
    area_normals,
    curve,
    linear,
    paint,
    sheet,
    subdivide,
    unit,
)
from .lips import meeting_loop, rings_from, shut

_SKIN = Surface("Skin", "e3ae90", 0.5, subsurface=0.25)
_LIPS = Surface("Lips", "c26c68", 0.35, subsurface=0.15)
_LINING = Surface("Mouth", "3c1114", 0.7)
_SWEATER = Surface("Sweater", "2f7a7d", 0.9)
_LIP_RINGS, _WET_RINGS = 6.0, -2.0
"""Where the lips end, in edge loops outwards and inwards from the one on which they meet."""
_COLLAR = np.array([0, -66, -112])
_COLLAR_UP = unit(np.array([0, 1, 0.42]))


class Bust:
    def __init__(self, human: Human) -> None:
        body = human.groups["body"]
        self.lips: Indices = np.searchsorted(np.unique(body), [UPPER_LIP, LOWER_LIP])
        """The vertices of `skin` at which the upper and the lower lip meet."""
        poses, quads = human.piece(body)
        ajar = poses[:, 0] + 0.25 * poses[:, POSE["jawOpen"]]
        loop = meeting_loop(ajar, quads, self.lips[0])
        fields = np.c_[rings_from(loop, ajar, quads), _occlusion(ajar, quads)]
        rings, occlusion = subdivide(fields, quads)[0].T
        poses, quads = subdivide(poses, quads)
        shut(poses, loop, rings)
        rest = poses[:, 0]
        _level_base(rest, quads)
        self._tree: Any = BVHTree.FromPolygons(rest.tolist(), quads.tolist())

        clothed = above_collar_mm(rest) < 0
        colours = _complexion(rest, rings, human.vertices("helper-l-eye")[:, 0].mean(axis=0))
        colours[clothed] = linear(_SWEATER.colour)
        # Light that gets into a crease has passed through skin, which reddens it.
        colours *= (1 - occlusion.clip(0, 0.9))[:, None] ** np.array([0.75, 1.1, 1.2])
        kinds = np.digitize(rings[quads].mean(axis=1), [_WET_RINGS, _LIP_RINGS])
        kinds[clothed[quads].all(axis=1)] = 3
        surfaces = [(_LINING, _LIPS, _SKIN, _SWEATER)[kind] for kind in kinds]
        self.skin = Part(poses, quads, colours, surfaces)

    def cast(self, origins: Array, directions: Array) -> Array:
        """Where each ray first meets the skin."""
        origins, directions = np.broadcast_arrays(origins, directions)
        rays = zip(origins.reshape(-1, 3).tolist(), directions.reshape(-1, 3).tolist(), strict=True)
        return np.array([self._tree.ray_cast(*ray)[0][:] for ray in rays]).reshape(origins.shape)

    def collar(self) -> Part:
        """A ribbed roll neck, over the line where skin turns to sweater."""
        turn = np.linspace(0, 2 * np.pi, 160, endpoint=False)[:, None]
        outwards = np.sin(turn) * [1, 0, 0] + np.cos(turn) * np.cross([1, 0, 0], _COLLAR_UP)
        profile = [(-16, -1), (-15, 4), (-8, 6), (2, 6), (11, 6), (15, 4), (15, -1)]
        height, thickness = curve(profile, np.linspace(0, 1, 13)).T[..., None, None]
        rib = np.cos(turn * 40)
        neck = self.cast(_COLLAR + height * _COLLAR_UP, outwards)
        colours = (
            linear(_SWEATER.colour) * (0.92 + 0.08 * rib) * (0.4 + 0.6 * ramp(thickness, 0, 6))
        )
        return sheet(neck + outwards * (thickness + 0.35 * rib), colours, _SWEATER, closed=True)


def above_collar_mm(points: Array) -> Array:
    heights: Array = (points - _COLLAR) @ _COLLAR_UP
    return heights


def _level_base(points: Array, quads: Indices) -> None:
    """Move each vertex below the base to the nearest place where an edge crosses the base."""
    below = points[:, 1] < BASE_MM
    ahead = np.roll(quads, -1, axis=1)
    crossing = below[quads] & ~below[ahead]
    low, high = points[quads[crossing]], points[ahead[crossing]]
    rim = low + (high - low) * (BASE_MM - low[:, 1:2]) / (high - low)[:, 1:2]
    points[below] = rim[np.linalg.norm(points[below, None] - rim, axis=2).argmin(axis=1)]


def _occlusion(points: Array, quads: Indices) -> Array:
    """The share of each vertex's sky that the mesh hides, taking each quad as a small disc."""
    areas = area_normals(points, quads)
    normals = np.zeros_like(points)
    np.add.at(normals, quads, areas[:, None])
    normals, facing = unit(normals), unit(areas)
    centres, area = points[quads].mean(axis=1), np.linalg.norm(areas, axis=1)
    hidden = []
    for block in np.array_split(np.arange(len(points)), 100):
        at, normal = points[block], normals[block]
        squared = (at**2).sum(1)[:, None] + (centres**2).sum(1) - at @ (2 * centres.T) + 0.1
        above = (normal @ centres.T - (normal * at).sum(1)[:, None]).clip(0)
        before = (at @ facing.T - (facing * centres).sum(1)).clip(0)
        hidden.append((above * before / (squared * (np.pi * squared + area))) @ area)
    return np.concatenate(hidden)


def _complexion(rest: Array, rings: Array, eye: Array) -> Array:
    mirrored = np.c_[abs(rest[:, 0]), rest[:, 1:]]

    def blot(centre: Array, *radii: float) -> Array:
        cover: Array = np.exp(-(((mirrored - centre) / radii) ** 2).sum(axis=1))
        return cover

    colours = np.broadcast_to(linear(_SKIN.colour), rest.shape)
    colours = paint(colours, "d97f70", 0.5 * blot(np.array([40, 30, -18]), 20, 17, 25))
    colours = paint(colours, "d98a74", 0.45 * blot(np.array([0, 31, 12]), 13, 11, 14))
    colours = paint(colours, "d4806c", 0.6 * blot(np.array([80, 45, -98]), 12, 30, 22))
    colours = paint(colours, "a8705e", 0.5 * blot(eye + np.array([4, 7, 12]), 15, 6, 14))
    colours = paint(colours, _LIPS.colour, ramp(rings, _LIP_RINGS + 0.6, _LIP_RINGS - 0.9))
    colours = paint(colours, "a8474d", ramp(rings, 3, 0))
    return paint(colours, _LINING.colour, ramp(rings, _WET_RINGS + 1, _WET_RINGS - 1))
