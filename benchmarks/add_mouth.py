"""The figures and pictures of Add a Mouth.

python benchmarks/add_mouth.py lips       stripped heads beside their own rigs, on the dev clips
python benchmarks/add_mouth.py marks      how far the guessed marks are from the labelled ones
python benchmarks/add_mouth.py speed      on 100,000 vertices
python benchmarks/add_mouth.py sheet OUT  every character in six poses, from front and side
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
from lipwright.demo import LINE
from lipwright.motion.arkit import SHAPES
from lipwright.motion.performance import RATE
from lipwright.mouths.marks import Frame, face_frame
from lipwright.mouths.parts import linear
from lipwright.options.settings import Settings
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER
from lipwright.scene.characters import find_character
from lipwright.scene.mouths.body import Body, armatures_of, meshes_of
from lipwright.workflows.add_mouth import guessing

_ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(_ROOT / "tests"), str(_ROOT / "tests" / "blender")]
import bare  # noqa: E402
import cast  # noqa: E402
import heads  # noqa: E402

_POSES = ("silence", "ah", "oo", "ee", "f", "p")
_STRIPPED = ("MakeHuman", "ICT", "Rocketbox keys")
_SHOWN = {
    # The turn in degrees, the zoom, the backdrop, and a colour for skin that has none.
    "demosthenes": (16, 0.8, "b9cfdf", "f2ead8"),
    "kaykit_rogue": (14, 0.68, "f3dfc1", ""),
    "dogue": (36, 0.85, "c9e4d6", ""),
    "suzanne": (-14, 0.98, "f2d5d0", "d9a06c"),
    "skater": (-14, 0.72, "d5d9f0", ""),
    "oobi": (-20, 0.58, "f4e7b8", ""),
}
_PICTURE_FPS, _PICTURE_SECONDS = 15, 3.2


def lips(shared: Path, every: int) -> None:
    clips, takes = _heard(shared, every)
    print("| Character | Kind | Sealed | Overlapping | Opening r | Width r |")
    for name in _STRIPPED:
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
    for name in ("demosthenes", "lee"):
        for is_guessed in (False, True):
            obj, labelled = bare.load(shared, name)
            bpy.context.view_layer.objects.active = obj
            bpy.ops.object.mode_set(mode="EDIT")
            bpy.ops.mesh.select_all(action="SELECT")
            bpy.ops.mesh.subdivide(number_cuts=3)
            bpy.ops.object.mode_set(mode="OBJECT")
            obj.modifiers.new("Decimate", "DECIMATE").ratio = 100_000 / len(obj.data.vertices)
            bpy.ops.object.modifier_apply(modifier="Decimate")
            count, started, wall = len(obj.data.vertices), time.process_time(), time.perf_counter()
            kind = api.add_mouth(obj, None if is_guessed else labelled).kind
            print(
                f"{name}, {count} vertices, {kind}, marks {'guessed' if is_guessed else 'given'}: "
                f"{time.process_time() - started:.2f} s of Blender's CPU, "
                f"{time.perf_counter() - wall:.2f} s in all",
                flush=True,
            )


class _Sitter:
    """A character that has been given a mouth, in front of a camera."""

    def __init__(self, shared: Path, name: str, pixels: int) -> None:
        if name in _STRIPPED:
            obj, labelled = cast.CAST[name](shared).mesh, None
            bare.strip()
        else:
            obj, labelled = bare.load(shared, name)
        meshes, scene = meshes_of(obj), bpy.context.scene
        for armature in armatures_of(meshes):
            armature.data.pose_position = "REST"
        added, body, self.obj = api.add_mouth(obj, labelled), Body(meshes), obj
        # Squared to the eyes, since a mouth may be lopsided.
        face, eyes = face_frame(body.surface, added.marks, body.uprights), added.marks.eyes
        self._axes = Frame.facing(face.origin, face.axes[2], body.uprights[0]).axes
        print(name, added.kind, *added.notices, *find_character(obj).notices, flush=True)
        self._points = np.vstack([added.marks.mouth, *([] if eyes is None else [eyes])])
        self._size = 1.9 * max(np.ptp(self._points, axis=0).max(), 1.3 * added.marks.width)
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
        scene.camera.data.type = "ORTHO"
        scene.render.engine, scene.render.resolution_percentage = "BLENDER_WORKBENCH", 100
        scene.render.resolution_x = scene.render.resolution_y = pixels
        scene.display.render_aa, scene.display.shading.color_type = "FXAA", "TEXTURE"
        scene.view_settings.view_transform, scene.view_settings.exposure = "Standard", 0.7
        scene.render.film_transparent, scene.render.dither_intensity = True, 0

    def still(
        self, frame: int, degrees: float, zoom: float = 1, backdrop: str = "6a7c94"
    ) -> Image.Image:
        scene: Any = bpy.context.scene
        scene.frame_set(frame)
        left, up, forward = self._axes
        forward = forward * np.cos(np.radians(degrees)) + left * np.sin(np.radians(degrees))
        matrix, size = np.eye(4), self._size / zoom
        matrix[:3, :3] = Frame.facing(up, forward, up).axes.T
        matrix[:3, 3] = (
            self._points.mean(axis=0) + (5 * forward + 0.1 * up - 0.2 * self._axes[2]) * size
        )
        scene.camera.matrix_world, lens = Matrix(matrix.tolist()), scene.camera.data
        lens.ortho_scale, lens.clip_start, lens.clip_end = size, 4.1 * size, 12 * size
        with tempfile.TemporaryDirectory() as folder:
            scene.render.filepath = str(Path(folder, "still.png"))
            bpy.ops.render.render(write_still=True)
            image = Image.open(scene.render.filepath).convert("RGBA")
        behind = Image.new("RGBA", image.size, f"#{backdrop}")
        return Image.alpha_composite(behind, image).convert("RGB")


def _joined(rows: list[list[Image.Image]]) -> Image.Image:
    return Image.fromarray(np.vstack([np.hstack(row) for row in rows]))


def sheet(shared: Path, out: Path, names: list[str]) -> None:
    rows = []
    for name in names or [*bare.names(shared), *_STRIPPED]:
        sitter = _Sitter(shared, name, 170)
        cast.key(sitter.obj, heads.held_poses())
        rows.append([sitter.still(cast.frame_of(p), turn) for turn in (0, 75) for p in _POSES])
    _joined(rows).save(out)


def picture(shared: Path) -> None:
    """They all say the start of the demo's line, in a loop that begins on its widest vowel."""
    settings = Settings(head_motion="off", eye_movement="off")
    take = finish(WORKER.perform(LINE, settings))
    count = round(min(take.seconds, _PICTURE_SECONDS) * _PICTURE_FPS)
    jaw = take.neutral[:, SHAPES.index("jawOpen")]
    widest = jaw[np.arange(count) * RATE // _PICTURE_FPS].argmax()
    columns = []
    for name, (degrees, zoom, backdrop, skin) in _SHOWN.items():
        sitter = _Sitter(shared, name, 320)
        if name == "suzanne":
            sitter.obj.modifiers.new("Subdivision", "SUBSURF").render_levels = 2
            sitter.obj.data.shade_smooth()
        if skin:
            paint = sitter.obj.data.materials[0] = bpy.data.materials.new("Skin")
            paint.diffuse_color, paint.roughness = (*linear(skin), 1), 0.55
        bpy.context.scene.render.fps = _PICTURE_FPS
        cast.key(sitter.obj, take, "every-frame", settings)
        frames = 1 + np.roll(np.arange(count), -widest)
        stills = [sitter.still(frame, degrees, zoom, backdrop) for frame in frames.tolist()]
        columns.append([each.resize((220, 220), Image.Resampling.LANCZOS) for each in stills])
    first, *others = (_joined([list(row)]) for row in zip(*columns, strict=True))
    path = _ROOT / "docs" / "images" / "added_mouths.webp"
    first.save(path, save_all=True, append_images=others, duration=1000 // _PICTURE_FPS, quality=75)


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
