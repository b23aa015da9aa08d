"""Render labelled close-ups of a mouth at chosen moments of a sound, to judge them by eye.

python benchmarks/contact_sheet.py sheet.png
python benchmarks/contact_sheet.py sheet.png --ict ict_head.npz
python benchmarks/contact_sheet.py sheet.png --sound take.wav --at P UW "the gasp=3.2"
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image, ImageDraw

import lipwright
from lipwright.cli._shared import add_settings, settings_for
from lipwright.demo import LINE
from lipwright.demo.head import LIP_GROUPS, add_head, lip_gap_mm, lip_points
from lipwright.demo.stage import FPS, stage
from lipwright.demo.studio import add_studio, use_workbench
from lipwright.errors import LipwrightError
from lipwright.motion.sampling import ramp
from lipwright.mouths.parts import linear
from lipwright.options.settings import Settings
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER

LINE_MOMENTS = ["p=4.29", "f=0.96", "oo=2.93", "ee=4.90", "ah=0.54", "silence=5.60"]
"""In the demo's line, by PocketSphinx's forced alignment: independent of the engine."""
_PHONES = ["P", "F", "UW", "IY", "AA", "SIL"]
_PER_ROW = 6
_CAPTION_PIXELS = 34
_ICT_COLOURS = {
    "face": "c99a80",
    "head_neck": "c99a80",
    "mouth_socket": "3c1114",
    "gums_tongue": "c4636a",
    "teeth": "f6f0e2",
}
_ICT_INNER_LIPS = (62, 66)


def add_ict_head(path: Path, scene: Any) -> Any:
    """ICT-FaceKit's head with its own key names, and without the eyes."""
    data = np.load(path)
    to_blender = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)]) / 100
    rest, names = data["vertices"] @ to_blender, data["part_names"]
    faces = data["faces"][np.isin(names[data["face_part"]], list(_ICT_COLOURS))]
    lips = data["landmarks68"][list(_ICT_INNER_LIPS)]
    colours = np.array([linear(_ICT_COLOURS.get(name, "000000")) for name in names])
    colours = colours[data["vertex_part"]]
    inside = data["vertex_part"] > 1
    colours[inside] *= ramp(rest[inside, 1] - rest[lips[0], 1], 0.05, 0)[:, None] ** 2

    mesh: Any = bpy.data.meshes.new("ICT")
    mesh.from_pydata(rest, [], [face[face >= 0].tolist() for face in faces], shade_flat=False)
    layer = mesh.color_attributes.new("Color", "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", np.c_[colours, np.ones(len(rest))].ravel())
    mesh.color_attributes.active_color = layer
    head: Any = bpy.data.objects.new("ICT", mesh)
    scene.collection.objects.link(head)
    head.shape_key_add(name="Basis")
    for name, offsets in zip(data["names"], data["deltas"], strict=True):
        key = head.shape_key_add(name=str(name), from_mix=False)
        key.points.foreach_set("co", (rest + offsets @ to_blender).astype("f").ravel())
        key.value = 0
    for name, vertex in zip(LIP_GROUPS, lips.tolist(), strict=True):
        head.vertex_groups.new(name=name).add([vertex], 1, "REPLACE")
    return head


def find_moment(text: str, sound: Path, settings: Settings) -> tuple[str, float]:
    """`LABEL=SECONDS`, or the middle of the longest stretch that the engine hears as a phone."""
    label, _, seconds = text.rpartition("=")
    if label:
        return label, float(seconds)
    spans = [span for span in finish(WORKER.perform(sound, settings)).phones if span.name == text]
    if not spans:
        raise LipwrightError(f"No {text} is heard in {sound}. Give --at LABEL=SECONDS instead.")
    start, end, _ = max(spans, key=lambda span: span.end - span.start)
    return text, (start + end) / 2


def still(scene: Any, frame: int) -> Image.Image:
    scene.frame_set(frame)
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder, "still.png"))
        bpy.ops.render.render(write_still=True)
        return Image.open(scene.render.filepath).convert("RGB")


def contact_sheet(
    head: Any, moments: list[tuple[str, float]], pixels: int, turn_degrees: float, figures: bool
) -> Image.Image:
    """`figures` adds the time and the gap between the lips to each label."""
    scene: Any = bpy.context.scene
    below_the_lips = Vector(lip_points(head)[0]) + Vector((0, 0.01, -0.006))
    add_studio(scene, below_the_lips, 0.09, pixels, turn_degrees)
    use_workbench(scene)
    height = pixels + _CAPTION_PIXELS
    size = min(len(moments), _PER_ROW) * pixels, -(-len(moments) // _PER_ROW) * height
    sheet = Image.new("RGB", size, "#232938")
    for number, (label, seconds) in enumerate(moments):
        left, top = number % _PER_ROW * pixels, number // _PER_ROW * height
        sheet.paste(still(scene, 1 + round(seconds * scene.render.fps)), (left, top))
        caption = f"{label}  {seconds:.2f} s  {lip_gap_mm(head):.1f} mm" if figures else label
        middle = left + pixels / 2, top + pixels + _CAPTION_PIXELS / 2
        ImageDraw.Draw(sheet).text(middle, caption, "white", anchor="mm", font_size=19)
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path, help="the picture to write")
    parser.add_argument("--sound", type=Path, default=LINE, help="(default: the demo's line)")
    parser.add_argument("--ict", type=Path, help="ict_head.npz (default: the demo head)")
    parser.add_argument("--at", nargs="+", metavar="MOMENT", help="ARPAbet phone or LABEL=SECONDS")
    parser.add_argument("--fps", type=int, default=FPS, help="the nearest frame is shown")
    parser.add_argument("--size", type=int, default=256, help="pixels of each close-up")
    parser.add_argument("--turn", type=float, default=12, help="the camera's degrees to the side")
    add_settings(parser)
    options = parser.parse_args()

    lipwright.register()
    try:
        settings = settings_for(options, options.sound)
        wanted = options.at or (LINE_MOMENTS if options.sound == LINE else _PHONES)
        moments = [find_moment(text, options.sound, settings) for text in wanted]
        add_speaker = partial(add_ict_head, options.ict) if options.ict else add_head
        head, notices = stage(options.sound, settings, options.fps, add_speaker)
        for notice in notices:
            print(notice)
        contact_sheet(head, moments, options.size, options.turn, figures=True).save(options.out)
    except LipwrightError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
