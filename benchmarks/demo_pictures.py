"""Render the README's pictures into docs/images, with the weights as they are now.

python benchmarks/demo_pictures.py
"""

from pathlib import Path
from typing import Any

import bpy
from contact_sheet import LINE_MOMENTS, contact_sheet, find_moment, still

import lipwright
from lipwright.demo import LINE
from lipwright.demo.stage import frame_portrait, stage
from lipwright.demo.studio import use_workbench
from lipwright.settings import Settings

_IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
_FPS = 25
"""A WebP frame lasts a whole number of milliseconds."""


def main() -> None:
    lipwright.register()
    settings = Settings(transcript=LINE.with_suffix(".txt").read_text("utf-8"))
    head, _ = stage(LINE, settings, _FPS)
    scene: Any = bpy.context.scene
    moments = [find_moment(text, LINE, settings) for text in LINE_MOMENTS]
    sheet = contact_sheet(head, moments, pixels=220, turn_degrees=12, figures=False)
    sheet.save(_IMAGES / "demo_mouths.webp", quality=90)

    frame_portrait(scene, pixels=440)
    use_workbench(scene)
    first, *rest = (still(scene, frame) for frame in range(1, scene.frame_end + 1))
    first.save(_IMAGES / "demo.webp", append_images=rest, duration=1000 // _FPS, quality=90, loop=0)


if __name__ == "__main__":
    main()
