"""Marks that a character already has: from an earlier Add a Mouth, or from its own lips."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ...mouths.marks import Marks, snap
from ...options.mouths import MARKS, MouthOptions
from ...rigs.mouth import Points
from ...rigs.rig import Rig
from .body import Body, armatures_of, at_rest, transformed
from .record import VERSION


def store(obj: Any, marks: Marks, options: MouthOptions) -> None:
    points = np.vstack([marks.mouth, *([] if marks.eyes is None else [marks.eyes])])
    own = transformed(np.linalg.inv(obj.matrix_world), points)
    obj[MARKS] = {"version": VERSION, "points": own.ravel().tolist(), "options": asdict(options)}


def stored(meshes: list[Any]) -> tuple[Marks, MouthOptions] | None:
    for obj in meshes:
        if (kept := obj.get(MARKS)) and kept["version"] <= VERSION:
            points = transformed(obj.matrix_world, np.reshape(kept["points"], (-1, 3)))
            marks = Marks(points[:3], points[3:] if len(points) > 3 else None)
            return marks, MouthOptions(**kept["options"])
    return None


def measured(body: Body, rig: Rig) -> Marks | None:
    """Where the lips of a character that speaks were found."""
    piece = next((each for each in body.pieces if each.obj.name == rig.mesh), None)
    if rig.mouth is None or piece is None or rig.mouth.vertices.max() >= len(piece.mesh.vertices):
        return None
    corners = body.surface.points[piece.vertices][rig.mouth.vertices[2:]]
    corners = (corners * rig.mouth.shares[2:, :, None]).sum(axis=1)
    _, up, forward = rig.mouth.axes @ np.array(piece.obj.matrix_world)[:3, :3].T
    width = float(np.linalg.norm(corners[0] - corners[1]))
    chin = corners.mean(axis=0) + (0.3 * forward - 0.8 * up) * width / np.linalg.norm(up)
    spots, away = snap(body.surface, chin[None], width)
    return Marks(np.vstack([corners, body.surface.at(spots)])) if np.isfinite(away[0]) else None


def unposed(meshes: list[Any], points: Points) -> Points:
    """Marks that lie on the character as it is posed, moved to the same places at rest."""
    if not armatures_of(meshes):
        return points
    posed = Body(meshes, as_shown=True).surface
    with at_rest(meshes):
        rest = Body(meshes, as_shown=True).surface
    if posed.points.shape != rest.points.shape:
        return points
    reach = float(np.linalg.norm(points[0] - points[1]))
    (spots, off_posed), (_, off_rest) = (snap(each, points, reach) for each in (posed, rest))
    return rest.at(spots) if off_posed.sum() < off_rest.sum() - 1e-3 * reach else points
