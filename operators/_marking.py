"""The marks in the 3D View while a mouth is being added: placing, dragging and drawing them."""

import time
from contextlib import ExitStack
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy_extras import view3d_utils
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree

from ..errors import LipwrightError
from ..mouths.marks import Marks, face_frame
from ..mouths.parts import unit
from ..options.mouths import MouthOptions
from ..rigs.mouth import Points
from ..scene.mouths import marks as kept_marks
from ..scene.mouths import preview
from ..scene.mouths.body import Body, at_rest
from ..workflows import add_mouth

_NAMES = ("one corner of the mouth", "the other corner", "the chin", "one eye", "the other eye")
_TWINS = (1, 0, 2, 4, 3)
_COLOURS = ((1, 0.55, 0.1, 1),) * 3 + ((0.2, 0.75, 1, 1),) * 2
_DOT_PIXELS, _GRAB_PIXELS = 3.5, 16
_SENSOR_MM = 72
"""The 3D View's, across its longer side."""


class Marking:
    """The character stands at rest until `close`."""

    def __init__(self, obj: Any, area: Any, marks: Marks | None) -> None:
        self.obj, self.area, self.meshes = obj, area, add_mouth.editable_meshes(obj)
        self.region = next(each for each in area.regions if each.type == "WINDOW")
        self.kind, self.notices, self.shown = "", list[str](), ""
        self.wanted = 3
        self._exit = ExitStack()
        self._exit.enter_context(at_rest(self.meshes))
        self.before = kept_marks.stored(self.meshes)
        body = Body(self.meshes)
        self._surface, self._uprights = body.surface, body.uprights
        shown = body.shown().surface
        self._tree = BVHTree.FromPolygons(shown.points.tolist(), shown.triangles.tolist())
        self.points: list[Points] = []
        self.held: int | None = None
        if marks:
            self._take(marks)
            self._look_at(marks)
        handler = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        self._exit.callback(bpy.types.SpaceView3D.draw_handler_remove, handler, "WINDOW")

    @property
    def prompt(self) -> str:
        if len(self.points) < self.wanted:
            return f"Click {_NAMES[len(self.points)]}."
        return "Drag the marks to adjust them. Enter keeps the mouth, and Esc cancels."

    def ask_for(self, count: int) -> None:
        """Have the mouth's three marks clicked anew, or with 5, the eyes' two."""
        del self.points[0 if count == 3 else 3 :]
        self.wanted = count

    def build(self, options: MouthOptions) -> None:
        if len(self.points) < self.wanted:
            return
        points = np.array(self.points)
        marks = Marks(points[:3], points[3:] if len(points) > 3 else None)
        try:
            self.kind, marks, self.notices = add_mouth.build(self.obj, marks, options)
            self._take(marks)
        except LipwrightError as error:
            self.notices = [str(error)]

    def play(self, name: str) -> None:
        if name == "all":
            self.shown, weights = preview.in_turn(time.monotonic())
        else:
            self.shown, weights = name, preview.POSES[name]
        # The marks are on the face at rest, so it holds still while one is placed.
        is_placing = self.held is not None or len(self.points) < self.wanted
        preview.show(self.meshes, weights * (not is_placing))

    def press(self, event: Any) -> bool:
        """Place or pick up a mark. Returns whether there was one."""
        mouse = self._mouse(event)
        if len(self.points) < self.wanted:
            if (hit := self._under(mouse)) is not None:
                self.points.append(hit)
            return hit is not None
        away = [(place - mouse).length if place else np.inf for place in self._places()]
        if min(away) < _GRAB_PIXELS * _system().ui_scale:
            self.held, self._plane = int(np.argmin(away)), self._middle()
        return self.held is not None

    def drag(self, event: Any, is_mirrored: bool) -> None:
        if self.held is None or (hit := self._under(self._mouse(event))) is None:
            return
        self.points[self.held] = hit
        if is_mirrored:
            (origin, across), twin = self._plane, _TWINS[self.held]
            other = hit - across * ((hit - origin) @ across) * (1 if twin == self.held else 2)
            self.points[twin] = np.array(self._tree.find_nearest(other.tolist())[0])

    def close(self, keeps: bool) -> None:
        with self._exit:
            preview.show(self.meshes, preview.POSES["rest"])
            if not keeps and self.before:
                add_mouth.build(self.obj, *self.before)
            elif not keeps and kept_marks.stored(self.meshes):
                add_mouth.remove(self.obj)

    def _take(self, marks: Marks) -> None:
        self.points = [*marks.mouth, *(() if marks.eyes is None else marks.eyes)]

    def _middle(self) -> tuple[Points, Points]:
        """A point on the face's plane of symmetry, and its normal."""
        across = unit(self.points[0] - self.points[1])
        square = self._uprights[np.abs(self._uprights @ across).argmax()]
        middle = (self.points[0] + self.points[1]) / 2
        return middle, square if abs(square @ across) > 0.97 else across

    def _look_at(self, marks: Marks) -> None:
        """Fill what the sidebar leaves of the view with the face."""
        view = self.area.spaces.active.region_3d
        frame = face_frame(self._surface, marks, self._uprights)
        points = frame.local(np.array(self.points)) * frame.mm
        if view.view_perspective == "CAMERA":
            view.view_perspective = "PERSP"
        covered = sum(each.width for each in self.area.regions if each.type == "UI")
        covered *= _system().use_region_overlap
        free = max(min(self.region.width - covered, self.region.height), 100)
        pixel = 2.1 * max(np.ptp(points, axis=0).max(), 1.2 * marks.width) / free
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        middle[0] += pixel * covered / 2
        view.view_location = frame.origin + middle @ frame.axes
        view.view_rotation = Matrix(frame.axes.T.tolist()).to_quaternion()
        longest = max(self.region.width, self.region.height)
        view.view_distance = float(pixel * longest * self.area.spaces.active.lens / _SENSOR_MM)

    def _mouse(self, event: Any) -> Vector:
        return Vector((event.mouse_x - self.region.x, event.mouse_y - self.region.y))

    def _under(self, mouse: Vector) -> Points | None:
        view = self.region, self.region.data, mouse[:]
        reach = 4 * float(np.ptp(self._surface.points, axis=0).max()) + view[1].view_distance
        start = view3d_utils.region_2d_to_origin_3d(*view, clamp=reach)
        hit = self._tree.ray_cast(start, view3d_utils.region_2d_to_vector_3d(*view))[0]
        return None if hit is None else np.array(hit)

    def _places(self) -> list[Any]:
        view = self.region, self.region.data
        return [view3d_utils.location_3d_to_region_2d(*view, each.tolist()) for each in self.points]

    def _draw(self) -> None:
        if bpy.context.region != self.region:
            return
        scale, shader = (
            _system().ui_scale,
            gpu.shader.from_builtin("UNIFORM_COLOR"),
        )
        turns = np.linspace(0, 2 * np.pi, 21)
        ring = np.column_stack([np.cos(turns), np.sin(turns)]) * scale
        fan = [(0, n, n + 1) for n in range(1, len(ring) - 1)]
        for place, colour in zip(self._places(), _COLOURS, strict=False):
            for pixels, fill in (
                ((_DOT_PIXELS + 1, (0, 0, 0, 1)), (_DOT_PIXELS, colour)) if place else ()
            ):
                shader.uniform_float("color", fill)
                corners = (ring * pixels + place).tolist()
                batch_for_shader(shader, "TRIS", {"pos": corners}, indices=fan).draw(shader)
        blf.size(0, 16 * scale)
        blf.color(0, 1, 1, 1, 1)
        blf.enable(0, blf.SHADOW)
        blf.shadow(0, 6, 0, 0, 0, 1)
        blf.position(0, 70 * scale, 30 * scale, 0)
        blf.draw(0, self.prompt)
        blf.disable(0, blf.SHADOW)


def _system() -> Any:
    preferences: Any = bpy.context.preferences
    return preferences.system
