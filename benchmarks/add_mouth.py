"""The figures and pictures of Add a Mouth.

python benchmarks/add_mouth.py lips       stripped heads beside their own rigs, on the dev clips
python benchmarks/add_mouth.py marks      how far the guessed marks are from the labelled ones
python benchmarks/add_mouth.py speed      on 100,000 vertices
python benchmarks/add_mouth.py sheet OUT  every bare character in six poses, from front and side
python benchmarks/add_mouth.py picture    docs/images/added_mouths.webp
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from characters import _FPS, _OVERLAP_MM, _heard, _sealed, play
from mathutils import Matrix
from PIL import Image

import lipwright
from lipwright import api
from lipwright.motion.face import mix
from lipwright.mouths.marks import Frame, face_frame
from lipwright.runtime.task import finish
from lipwright.scene.characters import find_character
from lipwright.scene.characters.controls import find
from lipwright.scene.mouths.body import Body, armatures_of, meshes_of
from lipwright.workflows.add_mouth import guessing

_ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(_ROOT / "tests"), str(_ROOT / "tests" / "blender")]
import bare  # noqa: E402
import cast  # noqa: E402
import heads  # noqa: E402

_POSES = ("silence", "ah", "oo", "ee", "f", "p")
_SHOWN = {
    # All are CC0. The pose, the turn in degrees and the look of each.
    "makehuman": ("ah", 20, "toon"),
    "kaykit_rogue": ("ah", 15, "toon"),
    "dogue": ("ah", 35, "toon"),
    "skater": ("ee", -15, "toon"),
    "dragon": ("p", 50, "toon"),
    "q_char": ("ah", -15, "anime"),
    "oobi": ("ah", 15, "simple"),
}


def lips(shared: Path, every: int) -> None:
    clips, takes = _heard(shared, every)
    print("| Character | Kind | Sealed | Overlapping | Opening r | Width r |")
    for name in ("MakeHuman", "ICT", "Rocketbox keys"):
        runs = []
        for is_stripped in (False, True):
            actor = cast.CAST[name](shared)
            bpy.context.scene.render.fps = _FPS
            if is_stripped:
                bare.strip()
                kind = api.add_mouth(actor.mesh).kind
            runs.append([play(actor, take) for take in takes])
        own, added = map(np.hstack, runs)
        sealed = _sealed(clips, runs[1])
        opening, width = (np.corrcoef(*pair)[0, 1] for pair in zip(own, added, strict=True))
        print(
            f"| {name} | {kind} | {np.mean(sealed):.1%} of {len(sealed)} | "
            f"{np.mean(added[0] < _OVERLAP_MM):.1%} | {opening:.3f} | {width:.3f} |",
            flush=True,
        )


def marks(shared: Path) -> None:
    print("| Character | Left corner, right corner and chin: mouth widths from the label |")
    for name in bare.names(shared):
        obj, labelled = bare.load(shared, name)
        found = finish(guessing(obj))
        width = np.linalg.norm(labelled[0] - labelled[1])
        off = found and np.linalg.norm(found.mouth - labelled, axis=1) / width
        print(f"| {name} | {'asks' if off is None else off.round(2)} |", flush=True)


def speed(shared: Path) -> None:
    """A scan whose lips are cut, and a modelled head, each of which is all face."""
    for name, cuts in (("demosthenes", 3), ("lee", 3)):
        for is_guessed in (False, True):
            obj, labelled = bare.load(shared, name)
            bpy.context.view_layer.objects.active = obj
            bpy.ops.object.mode_set(mode="EDIT")
            bpy.ops.mesh.select_all(action="SELECT")
            bpy.ops.mesh.subdivide(number_cuts=cuts)
            bpy.ops.object.mode_set(mode="OBJECT")
            count, started, wall = len(obj.data.vertices), time.process_time(), time.perf_counter()
            kind = api.add_mouth(obj, None if is_guessed else labelled).kind
            print(
                f"{name}, {count} vertices, {kind}, marks {'guessed' if is_guessed else 'given'}: "
                f"{time.process_time() - started:.2f} s of Blender's CPU, "
                f"{time.perf_counter() - wall:.2f} s in all",
                flush=True,
            )


class _Sitter:
    """A bare character that has been given a mouth, in front of a camera."""

    def __init__(self, shared: Path, name: str, pixels: int, look: str = "toon") -> None:
        obj, labelled = bare.load(shared, name)
        meshes, scene = meshes_of(obj), bpy.context.scene
        for armature in armatures_of(meshes):
            armature.data.pose_position = "REST"
        added = api.add_mouth(obj, labelled, api.MouthOptions(look=look))
        body, self._character = Body(meshes), find_character(obj)
        self._face = face_frame(body.surface, added.marks, body.uprights)
        print(name, added.kind, *added.notices, *self._character.notices, flush=True)
        corners, eyes = added.marks.mouth, added.marks.eyes
        self._points = np.vstack([corners, *([] if eyes is None else [eyes])])
        self._size = 1.9 * max(np.ptp(self._points, axis=0).max(), 1.3 * added.marks.width)
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
        scene.camera.data.type = "ORTHO"
        scene.render.engine, scene.render.resolution_percentage = "BLENDER_WORKBENCH", 100
        scene.render.resolution_x = scene.render.resolution_y = pixels
        scene.display.render_aa, scene.display.shading.color_type = "FXAA", "TEXTURE"
        scene.view_settings.view_transform, scene.view_settings.exposure = "Standard", 0.6
        scene.world = bpy.data.worlds.new("World")
        scene.world.color = (0.1, 0.14, 0.2)

    def still(self, pose: str, degrees: float, zoom: float = 1) -> Image.Image:
        """As Generate would pose it."""
        scene: Any = bpy.context.scene
        rig = self._character.rig
        face = mix(heads.held_poses(), np.array([heads.MOMENTS[pose]]), heads.STILL)
        for control, value in zip(rig.controls, rig.values(face)[0].tolist(), strict=True):
            if "key_blocks" in control.path:
                find(control, self._character.members).set(value)
        left, up, forward = self._face.axes
        forward = forward * np.cos(np.radians(degrees)) + left * np.sin(np.radians(degrees))
        matrix, size = np.eye(4), self._size / zoom
        matrix[:3, :3] = Frame.facing(up, forward, up).axes.T
        matrix[:3, 3] = self._points.mean(axis=0) + 5 * size * forward
        scene.camera.matrix_world, lens = Matrix(matrix.tolist()), scene.camera.data
        lens.ortho_scale, lens.clip_start, lens.clip_end = size, 4.3 * size, 12 * size
        with tempfile.TemporaryDirectory() as folder:
            scene.render.filepath = str(Path(folder, "still.png"))
            bpy.ops.render.render(write_still=True)
            return Image.open(scene.render.filepath).convert("RGB")


def _joined(rows: list[list[Image.Image]]) -> Image.Image:
    return Image.fromarray(np.vstack([np.hstack(row) for row in rows]))


def sheet(shared: Path, out: Path, names: list[str]) -> None:
    sitters = (_Sitter(shared, name, 170) for name in names or bare.names(shared))
    _joined([[s.still(p, turn) for turn in (0, 75) for p in _POSES] for s in sitters]).save(out)


def picture(shared: Path) -> None:
    columns = []
    for name, (pose, degrees, look) in _SHOWN.items():
        sitter = _Sitter(shared, name, 200, look)
        bpy.context.scene.display.render_aa = "8"
        columns.append([sitter.still(each, degrees, 0.8) for each in (pose, "oo")])
    _joined(list(map(list, zip(*columns, strict=True)))).save(
        _ROOT / "docs" / "images" / "added_mouths.webp", quality=90
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("lips", "marks", "speed", "sheet", "picture"))
    parser.add_argument("out", nargs="?", type=Path, default=Path("mouths.png"))
    parser.add_argument("--shared", type=Path, default=_ROOT.parent / "shared")
    parser.add_argument("--every", type=int, default=1, help="use only every Nth clip")
    parser.add_argument("--only", nargs="*", default=[], help="the characters on a sheet")
    options = parser.parse_args()
    lipwright.register()
    try:
        if options.what == "lips":
            lips(options.shared, options.every)
        elif options.what == "sheet":
            sheet(options.shared, options.out, options.only)
        else:
            {"marks": marks, "speed": speed, "picture": picture}[options.what](options.shared)
    finally:
        lipwright.unregister()
