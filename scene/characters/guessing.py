"""Links for the shape keys that no name explains, from what they do to the mesh."""

from functools import partial
from typing import Any

import numpy as np

from ...rigs.guess import Shapes, find_face, guess
from ...rigs.mapping import Link
from ...rigs.mouth import Points
from .controls import key_control
from .holders import keyed_meshes, travels
from .measure import animated_shapes, coordinates, group_weights, key_moves, triangles
from .memory import remembered

_MESHES_TRIED = 3
_JAW_RADIANS = 0.3
_VERBS = {
    "opens": ("jawOpen", "aa"),
    "shuts": ("mouthClose", "mouthShrugLower", "PP"),
    "rounds": ("mouthPucker", "ou"),
    "smiles": ("mouthSmileLeft", "mouthSmileRight"),
    "blinks": ("eyeBlinkLeft", "eyeBlinkRight"),
}

Jaw = tuple[list[str], Points, Points]
"""The bones that turn with it, its pivot and the face's left, in world space."""


def guessed_links(
    members: list[Any], named: tuple[Link, ...], wanted: tuple[str, ...], jaw: Jaw | None = None
) -> tuple[str, tuple[Link, ...]]:
    """What was guessed, in words, and its links. `wanted` is as for `rigs.guess.guess`."""
    if not wanted:
        return "", ()
    meshes, taken = keyed_meshes(members), {link.control for link in named}
    free = {
        obj: [n for n in _usable(obj, wanted) if key_control(obj, n) not in taken] for obj in meshes
    }
    fingerprint = named, wanted, bool(jaw), *((obj.name, *names) for obj, names in free.items())
    measure = partial(_guess, free, named, wanted, jaw)
    found = remembered(("guess", members[0].session_uid), fingerprint, measure)
    # Keys of the same name on the teeth and the lashes go with it.
    links = (
        Link(source, key_control(obj, name), gain)
        for source, name, gain in found
        for obj in meshes
        if name in free[obj]
    )
    return _in_words(found), tuple(links)


def _usable(obj: Any, wanted: tuple[str, ...]) -> list[str]:
    """The keys that move something. Those that are set make it who it is, if it can do without."""
    keys, travel = obj.data.shape_keys, travels(obj.data)
    moving = [key for key in keys.key_blocks if travel[key.name]]
    if "speak" in wanted or all(key.value == 1 for key in moving):  # Blender 5 adds them at 1.
        return [key.name for key in moving]
    held = {key.name for key in moving if key.value}
    held -= {each.struct.name for each in (animated_shapes(keys) if held else ())}
    return [key.name for key in moving if key.name not in held]


def _guess(
    free: dict[Any, list[str]], named: tuple[Link, ...], wanted: tuple[str, ...], jaw: Jaw | None
) -> list[tuple[str, str, float]]:
    likely = sorted(free, key=lambda obj: (len(free[obj]), len(obj.data.polygons)), reverse=True)
    found: list[tuple[str, str, float]] = []
    for obj in likely[:_MESHES_TRIED]:
        if not (free[obj] and obj.data.polygons):
            continue
        shapes = _shapes(obj, free[obj])
        opening = None if "speak" in wanted else _opening(obj, shapes.rest, named, jaw)
        if face := find_face(shapes, opening):
            own = [(source, free[obj][key], gain) for source, key, gain in guess(face, wanted)]
            # Teeth may pass for a mouth that has no lips, so the others are tried too.
            if own and face.has_seam:
                return own
            found = found or own
    return found


def _shapes(obj: Any, names: list[str]) -> Shapes:
    keys = obj.data.shape_keys
    rest, faces = coordinates(keys.reference_key.points).astype(np.float64), triangles(obj.data)
    moves = np.array([key_moves(keys.key_blocks[name]) for name in names])
    mirrors = (each for each in obj.modifiers if each.type == "MIRROR" and not each.mirror_object)
    if mirror := next(mirrors, None):
        flip = np.where(mirror.use_axis, -1, 1).astype(np.float32)
        faces = np.vstack([faces, faces[:, ::-1] + len(rest)])
        rest, moves = np.vstack([rest, rest * flip]), np.hstack([moves, moves * flip])
    up = np.array(obj.matrix_world)[2, :3]
    axis = int(np.abs(up).argmax())
    return Shapes(rest, faces, moves, np.eye(3)[axis] * np.copysign(1, up[axis]))


def _opening(obj: Any, rest: Points, named: tuple[Link, ...], jaw: Jaw | None) -> Points:
    """What opening the mouth does to this mesh."""
    keys = {key_control(obj, key.name): key for key in obj.data.shape_keys.key_blocks}
    count = len(obj.data.vertices)
    moves = np.zeros((count, 3))
    for link in named:
        if link.source in _VERBS["opens"] and link.control in keys:
            moves += link.gain * key_moves(keys[link.control])
    if jaw:
        bones, pivot, left = jaw
        inverse = np.linalg.pinv(np.array(obj.matrix_world))
        axis, pivot = inverse[:3, :3] @ left, (inverse @ (*pivot, 1))[:3]
        turned = np.cross(_JAW_RADIANS * axis / np.linalg.norm(axis), rest[:count] - pivot)
        moves += group_weights(obj, bones).clip(0, 1)[:, None] * turned
    return np.tile(moves, (len(rest) // count, 1))


def _in_words(found: list[tuple[str, str, float]]) -> str:
    parts = []
    for verb, sources in _VERBS.items():
        if names := dict.fromkeys(f'"{name}"' for source, name, _ in found if source in sources):
            parts.append(f"{verb} with {' and '.join(names)}")
    return ", ".join(parts)
