"""Giving a character a mouth, blinks and brows, and taking them away again."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...motion.arkit import SHAPES
from ...motion.lips import REFERENCE
from ...mouths import inside
from ...mouths.drawn import Canvas, old_mouth
from ...mouths.eyes import Eye
from ...mouths.jaw import Jaw
from ...mouths.kinds import choose_kind, lip_points
from ...mouths.lips import Lips
from ...mouths.marks import Marks, face_frame, snap
from ...mouths.parting import part
from ...mouths.parts import POSE, unit
from ...mouths.seam import MIDDLE, find_seam
from ...mouths.surface import Surface
from ...options.mouths import MouthOptions
from ...rigs.mouth import Points
from ...rigs.sources import CORNERS
from .. import versions
from ..characters.measure import LIPS, identity
from ..characters.members import PART, has_keys
from . import record, surgery
from .body import Body, Piece, mirror_of, transformed
from .colours import read
from .parts import add_decal, add_solid, remove_part, remove_unused_materials, to_mesh

_STILL_MM = 0.05
_ONE_SIDED = ("jawLeft", "jawRight", "mouthLeft", "mouthRight")
"""A Mirror modifier would turn these into a stretch."""


class Builder:
    """Builds on meshes that are at rest and have had nothing added."""

    def __init__(self, meshes: list[Any], marks: Marks) -> None:
        self.body = Body(meshes)
        self.frame = face_frame(self.body.surface, marks, self.body.uprights)
        self.surface = self._in_face(self.body)
        self.chin = self.frame.local(marks.mouth[2])
        corner = snap(self.body.surface, marks.mouth[:1], marks.width)[0]
        self.host = self.body.piece_of(int(corner.triangles[0])).obj

    def add_eyes(self, marks: Points | None, wanted: Collection[str]) -> bool:
        """The shapes whose names start as one of `wanted`. Returns whether the eyes were found."""
        body = self.body
        if marks is None:
            return False
        marks = marks[np.argsort(-self.frame.local(marks)[:, 0])]
        eyes = [Eye.find(body.surface, body.paint, self.frame, marks, n) for n in (0, 1)]
        shapes: dict[str, Points] = {}
        for n, eye in enumerate(eyes):
            for name, moves in eye.shapes().items() if eye else ():
                if name.startswith(tuple(wanted)):
                    shapes[name] = shapes.get(name, 0) + moves
            if eye and eye.method == "cover" and "eye" in wanted:
                shown = body.shown()
                eye = Eye.find(shown.surface, shown.paint, self.frame, marks, n)
                if eye:
                    add_decal(f"{eye.side} Eyelid", shown, eye.frame, eye.lid(shown.paint))
        for piece in body.pieces:
            own = {name: moves[piece.vertices] / self.frame.mm for name, moves in shapes.items()}
            self._add_keys(piece, {name: moves @ self.frame.axes.T for name, moves in own.items()})
        return any(eyes)

    def add_mouth(self, options: MouthOptions, boldness: float) -> str:
        """Returns its kind."""
        seam = find_seam(self.surface, self.chin, options.kind != "lips")
        kind = choose_kind(self.surface, seam) if options.kind == "auto" else options.kind
        if kind == "drawn":
            self._draw(options, boldness)
        else:
            parting = part(self.surface, seam, self.chin, self.body.on_head)
            is_jaw = kind == "jaw"
            self._part(Jaw(parting, self.chin) if is_jaw else Lips(parting, self.chin, boldness))
        return kind

    def add_smile(self) -> None:
        """Add a smile to a mouth that already speaks. Nothing is cut, and both lips move alike."""
        seam = find_seam(self.surface, self.chin)
        parting = part(self.surface, seam, self.chin, self.body.on_head)
        kind = (Jaw if seam.is_snout else Lips)(parting, self.chin)
        for piece in self.body.pieces:
            shapes = kind.shapes(
                self.surface.points[piece.vertices], parting.binding[piece.vertices]
            )
            self._add_keys(piece, {n: m for n, m in shapes.items() if n in CORNERS})

    def _in_face(self, body: Body) -> Surface:
        return body.surface.moved(self.frame.local(body.surface.points))

    def _draw(self, options: MouthOptions, boldness: float) -> None:
        shown = self.body.shown()
        canvas = Canvas(self._in_face(shown), shown.paint)
        decal, lips = canvas.mouth(self.chin, options, boldness)
        if cover := canvas.cover():
            add_decal("Mouth Cover", shown, self.frame, cover)
            shown = self.body.shown()
        mouth = add_decal("Mouth", shown, self.frame, decal)
        self._note_lips(mouth.data, mouth.parent, lips[:, 0], lips[:, POSE["jawOpen"]])
        is_old = old_mouth(self.surface)
        for piece in self.body.pieces:
            if is_old[piece.vertices].any():
                surgery.delete(piece.obj, is_old[piece.vertices])

    def _part(self, kind: Lips | Jaw) -> None:
        body, parting, seam = self.body, kind.parting, kind.parting.seam
        above = seam.fan.roll(np.zeros(1), seam.edges[0, [MIDDLE]] + 12, seam.front[[MIDDLE]])
        anchor = snap(self.surface, above, 200)[0]
        if isinstance(kind, Lips) and parting.is_bare:
            add_solid("Teeth", body, self.frame, inside.teeth_and_tongue(kind), anchor)
        elif isinstance(kind, Jaw) and (parting.is_fused or parting.is_rim.any()):
            add_solid("Tongue", body, self.frame, [inside.snout_tongue(kind)], anchor)
        best: tuple[float, Any, Points, Points] | None = None
        for piece in body.pieces:
            obj, own = piece.obj, piece.vertices
            points, binding = self.surface.points[own], parting.binding[own]
            is_skin = seam.is_skin[own].any()
            cut = None
            if parting.is_fused and is_skin:
                cut = parting.cut(points, read(obj.data.edges, "vertices", 2, np.int32), own.start)
                cut = cut if len(cut.edges) + len(cut.vertices) else None
            # A mouth that has its own teeth has its own colours too, unless it is bare clay.
            is_lining = parting.is_lining[own] & (parting.is_bare or not any(obj.data.materials))
            if cut or parting.is_rim[own].any() or is_lining.any():
                matrix = to_mesh(obj, self.frame)
                back = np.linalg.inv(matrix)

                def bagging(rim: Points, sides: Points) -> inside.Bag:
                    rim = transformed(back, rim)  # noqa: B023
                    bag = inside.bag(kind, rim, sides)
                    return bag._replace(points=(bag.points - rim) @ matrix[:3, :3].T)  # noqa: B023

                binding = surgery.open_mouth(
                    obj, binding, cut, parting.is_rim[own], is_lining, bagging
                )
                points = transformed(back, identity(obj, set()))
            shapes = kind.shapes(points, binding)
            self._add_keys(piece, shapes)
            if is_skin:
                fit, chosen = lip_points(seam, points, binding)
                if not best or fit < best[0]:
                    best = fit, obj, points[chosen], shapes["jawOpen"][chosen].astype(float)
        if best and best[1].data.shape_keys:
            _, obj, rest, moves = best
            if mirror_of(obj) is not None:
                far = int(abs(rest[3, 0]) > abs(rest[2, 0]))
                rest[3 - far], moves[3 - far] = (
                    each[2 + far] * (-1, 1, 1) for each in (rest, moves)
                )
            self._note_lips(obj.data, obj, rest, moves, seam.fan.level(np.eye(3)).T)
            if LIPS in obj.data and (seam.is_dent or seam.is_gaping):
                parted = [seam.fan.level(each[0] - each[1])[1] for each in (rest, moves)]
                obj.data[LIPS]["ajar"] = parted[0] / parted[1]

    def _add_keys(self, piece: Piece, shapes: dict[str, Any]) -> None:
        """Add the shapes that move something. They are in the face's own space."""
        linear, kept = to_mesh(piece.obj, self.frame)[:3, :3].T.astype(np.float32), {}
        mirror = mirror_of(piece.obj)
        if mirror is not None:
            rest = identity(piece.obj, set())
            apart = np.linalg.norm(transformed(mirror, rest) - rest, axis=1)
            middle = np.flatnonzero(apart < 0.2 * np.linalg.norm(linear[0]))
        for name, moves in shapes.items():
            if max(moves.max(), -moves.min()) < _STILL_MM:
                continue
            if mirror is not None and name in _ONE_SIDED:
                continue
            kept[name] = moves @ linear
            if mirror is not None:
                kept[name][middle] = (kept[name][middle] @ (np.eye(3) + mirror[:3, :3].T)) / 2
        record.add_keys(piece.obj, kept)

    def _note_lips(
        self, mesh: Any, space: Any, rest: Points, opening: Points, axes: Points | None = None
    ) -> None:
        """Say where the lips are, since a beak or a flat mouth cannot be told by its motion."""
        axes, matrix = np.eye(3) if axes is None else axes, to_mesh(space, self.frame)
        own_axes = unit(axes @ np.linalg.inv(matrix[:3, :3]))
        shut, wide = (transformed(matrix, each) for each in (rest, rest + opening))
        gap = (wide[0] - wide[1] - shut[0] + shut[1]) @ own_axes[1]
        if gap > 0:
            mm_per_unit = REFERENCE.gap_effect_mm[SHAPES.index("jawOpen")] / gap
            mesh[LIPS] = {
                "marks": wide.ravel().tolist(),
                "axes": own_axes.ravel().tolist(),
                "width_mm": float((shut[2] - shut[3]) @ own_axes[0] * mm_per_unit),
            }


def has_additions(meshes: list[Any]) -> bool:
    return any(record.RECORD in obj.data for obj in meshes) or bool(_parts(meshes))


def finish(meshes: list[Any]) -> None:
    for obj in meshes:
        record.note_result(obj)


@contextmanager
def keeping_animation(meshes: list[Any]) -> Iterator[None]:
    """While shape keys are made anew. Blender deletes the curves of a key that is removed."""
    kept = {}
    for obj in filter(has_keys, [*meshes, *_parts(meshes)] if has_additions(meshes) else ()):
        user = obj.data.shape_keys.animation_data
        if user and user.action:
            kept[obj.name] = user.action, versions.slot_number(user)
            user.action = None
    try:
        yield
    finally:
        for obj in filter(has_keys, [*meshes, *_parts(meshes)]):
            if obj.name in kept:
                (action, slot), keys = kept[obj.name], obj.data.shape_keys
                versions.assign(keys.animation_data_create(), action, keys, slot)


def _parts(meshes: list[Any]) -> list[Any]:
    return [child for obj in meshes for child in obj.children if PART in child]


def remove(meshes: list[Any]) -> bool:
    """Returns whether every mesh is exactly as it was."""
    for each in _parts(meshes):
        remove_part(each)
    restored = [record.restore(obj) for obj in meshes if record.RECORD in obj.data]
    remove_unused_materials()
    return all(restored)
