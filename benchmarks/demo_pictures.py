"""Render the demo head's pictures into docs/images, with the weights as they are now.

python benchmarks/demo_pictures.py [mouths] [movie] [emotions] [styles] [poses]
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from contact_sheet import LINE_MOMENTS, contact_sheet, find_moment, still
from mathutils import Vector
from PIL import Image, ImageDraw

import lipwright
from lipwright.demo import LINE
from lipwright.demo.head import FACE_CENTRE
from lipwright.demo.stage import add_rigged_head, frame_portrait, stage
from lipwright.demo.studio import add_studio, use_workbench
from lipwright.motion.styles import PRESETS
from lipwright.options.settings import EMOTIONS, Settings

_IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
_FPS = 25
"""A WebP frame lasts a whole number of milliseconds."""
_SETTINGS = Settings(transcript=LINE.with_suffix(".txt").read_text("utf-8"))


def mouths() -> None:
    head, _ = stage(LINE, _SETTINGS, _FPS)
    moments = [find_moment(text, LINE, _SETTINGS) for text in LINE_MOMENTS]
    sheet = contact_sheet(head, moments, pixels=220, turn_degrees=12, figures=False)
    sheet.save(_IMAGES / "demo_mouths.webp", quality=90)


def movie() -> None:
    stage(LINE, _SETTINGS, _FPS, add_rigged_head)
    scene: Any = bpy.context.scene
    frame_portrait(scene, pixels=440)
    use_workbench(scene)
    first, *rest = (still(scene, frame) for frame in range(1, scene.frame_end + 1))
    first.save(_IMAGES / "demo.webp", append_images=rest, duration=1000 // _FPS, quality=80, loop=0)


def emotions() -> None:
    """Each in silence, on "ah" and on "oo"."""
    settings = replace(_SETTINGS, blinks="off")
    scene, options = _close_up(settings, _FPS, -0.005, 0.22, 220)
    columns = []
    for name in EMOTIONS:
        options.emotion = name
        columns.append([still(scene, 1 + round(at * _FPS)) for at in (5.6, 0.54, 2.93)])
        ImageDraw.Draw(columns[-1][0]).text((6, 196), name, "white", font_size=17)
    _save(list(zip(*columns, strict=True)), "emotions")


def styles() -> None:
    """Each on the vowels of "ah", "pop" and "speak"."""
    scene, _ = _close_up(replace(_SETTINGS, blinks="off"), _FPS, -0.005, 0.24, 180)
    columns = []
    for name in PRESETS:
        bpy.ops.lipwright.set_style(style=name)
        columns.append([still(scene, 1 + round(at * _FPS)) for at in (0.56, 2.2, 4.92)])
        ImageDraw.Draw(columns[-1][0]).text((6, 158), name, "white", font_size=16)
    _save(list(zip(*columns, strict=True)), "styles")


def poses() -> None:
    """Twelve frames of "found me", flowing and then pose to pose."""
    scene, options = _close_up(replace(_SETTINGS, head_motion="off"), 24, -0.045, 0.09, 110)
    rows = []
    for is_posed in (False, True):
        options.pose_to_pose = is_posed
        rows.append([still(scene, frame) for frame in range(23, 35)])
    _save(rows, "pose_to_pose")


def _close_up(
    settings: Settings, fps: int, rise: float, field: float, pixels: int
) -> tuple[Any, Any]:
    """The scene, and the take's options, which key it again as they are set."""
    stage(LINE, settings, fps, add_rigged_head)
    scene: Any = bpy.context.scene
    add_studio(scene, Vector(FACE_CENTRE) + Vector((0, 0, rise)), field, pixels, turn_degrees=0)
    use_workbench(scene)
    return scene, scene.lipwright.takes[0].options


def _save(rows: list[Any], name: str) -> None:
    pixels = rows[0][0].width
    sheet = Image.new("RGB", (pixels * len(rows[0]), pixels * len(rows)))
    for down, row in enumerate(rows):
        for across, picture in enumerate(row):
            sheet.paste(picture, (across * pixels, down * pixels))
    sheet.save(_IMAGES / f"{name}.webp", quality=88)


if __name__ == "__main__":
    lipwright.register()
    for picture in (mouths, movie, emotions, styles, poses):
        if picture.__name__ in sys.argv or len(sys.argv) == 1:
            picture()
