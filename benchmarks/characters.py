"""The figures and the picture of docs/characters.md.

python benchmarks/characters.py lips ../shared     seals, overlaps and correlations on the dev clips
python benchmarks/characters.py unnamed ../shared  the same, with shape keys called Key 1, Key 2...
python benchmarks/characters.py speed              recognition, calibration, mixing and the check
python benchmarks/characters.py picture            docs/images/characters.webp
"""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from contact_sheet import LINE_MOMENTS, contact_sheet, find_moment, still
from mathutils import Vector
from PIL import Image

import lipwright
from lipwright import api
from lipwright.demo import LINE
from lipwright.demo.head import add_head
from lipwright.demo.stage import stage
from lipwright.demo.studio import add_studio
from lipwright.motion.performance import Performance
from lipwright.motion.sampling import frame_times
from lipwright.options.settings import Settings
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER
from lipwright.scene.characters import check, find_character, forget

_ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(_ROOT / "tests"), str(_ROOT / "tests" / "blender")]
import cast  # noqa: E402

_FPS = 30
_LIPS_ALONE = Settings(engine="precise", head_motion="off")
_SHUT_MM, _OVERLAP_MM, _SLACK_SECONDS = 1.5, -2.0, 0.02
"""The judge's own."""
_PIXELS = 200
_DRAWINGS = {
    # Half the width, the height above and below the corners, and how much of it teeth fill.
    "A": (0.62, 0.0, 0.0, 0.0),
    "B": (0.70, 0.08, 0.20, 0.9),
    "C": (0.62, 0.14, 0.36, 0.3),
    "D": (0.55, 0.24, 0.62, 0.2),
    "E": (0.38, 0.26, 0.36, 0.2),
    "F": (0.18, 0.17, 0.19, 0.0),
    "G": (0.52, 0.18, 0.02, 1.0),
    "H": (0.55, 0.18, 0.42, 0.2),
    "X": (0.50, -0.09, 0.09, 0.0),
}


def play(actor: Any, performance: Performance, keys: str = "sparse") -> Any:
    """(2, frames) the gap and the width of the evaluated lips."""
    cast.key(actor.mesh, performance, keys, _LIPS_ALONE)
    return actor.lips_mm(range(1, 1 + int(performance.seconds * _FPS)))


def _heard(shared: Path, every: int) -> tuple[list[Any], list[Performance]]:
    clips = json.loads((shared / "judge" / "dev.json").read_bytes()).values()
    clips = [clip for clip in clips if clip["group"] == "adults"][::every]
    takes = [finish(WORKER.perform(shared / "corpus" / c["path"], _LIPS_ALONE)) for c in clips]
    print(f"{len(clips)} clips, {sum(take.seconds for take in takes):.0f} s, at {_FPS} fps")
    return clips, takes


def _sealed(clips: list[Any], played: list[Any], shut_mm: float = _SHUT_MM) -> list[bool]:
    return [
        gap[abs(np.arange(len(gap)) / _FPS - (start + end) / 2) <= reach].min() <= shut_mm
        for clip, (gap, _) in zip(clips, played, strict=True)
        for start, end, phone in clip["phones"]
        if phone in ("P", "B", "M") and (reach := (end - start) / 2 + _SLACK_SECONDS)
    ]


def unnamed(shared: Path, every: int) -> None:
    clips, takes = _heard(shared, every)
    print("| Character | Sealed, named | Sealed | Opening r with named | Lids' travel of named |")
    for name, add in cast.UNNAMED.items():
        runs = []
        for is_named in (True, False):
            actor = add(shared)
            bpy.context.scene.render.fps = _FPS
            lid = cast.lid_vertex(actor.mesh)
            if not is_named:
                cast.unname(actor.mesh)
            runs.append(([play(actor, take) for take in takes], cast.blink_mm(actor, lid)))
        (named, named_lid), (guessed, lid_mm) = runs
        gaps = [np.hstack(each)[0] for each in (named, guessed)]
        # A mouth with no lips is shut when it is as thin as its own shape for p makes it.
        shut_mm = _SHUT_MM + max(gaps[0].min(), 0)
        sealed = [np.mean(_sealed(clips, each, shut_mm)) for each in (named, guessed)]
        print(
            f"| {name} | {sealed[0]:.1%} | {sealed[1]:.1%} | {np.corrcoef(gaps)[0, 1]:.3f} | "
            f"{lid_mm / named_lid:.2f} |",
            flush=True,
        )


def lips(shared: Path, every: int) -> None:
    clips, takes = _heard(shared, every)
    print("| Character | Sealed | Overlapping | Opening r | Width r | Sparse keys' error |")
    reference = None
    for name, add in cast.CAST.items():
        actor = add(shared)
        bpy.context.scene.render.fps = _FPS
        played = [play(actor, take) for take in takes]
        sealed = _sealed(clips, played)
        whole = np.hstack(played)
        reference = whole if reference is None else reference
        opening, width = (np.corrcoef(*pair)[0, 1] for pair in zip(whole, reference, strict=True))
        error = max(
            np.abs(play(actor, take, "every-frame") - sparse)[0].max()
            for take, sparse in zip(takes[:4], played, strict=False)
        )
        print(
            f"| {name} | {np.mean(sealed):.1%} of {len(sealed)} | "
            f"{np.mean(whole[0] < _OVERLAP_MM):.1%} | {opening:.3f} | {width:.3f} | "
            f"{error:.2f} mm |",
            flush=True,
        )


def speed() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    rest, faces, shapes, marks = cast.bare_head(add_head(bpy.context.scene))
    # The whole head twice, the second a hair inside the first, so that the mouth is dense too.
    rest, faces = np.vstack([rest, rest + (0, 1e-4, 0)]), np.vstack([faces, faces + len(rest)])  # noqa: RUF005
    shapes = {name: np.tile(moves, (2, 1)) for name, moves in shapes.items()}
    spares = {f"Sculpt {n}": shapes["cheekPuff"] for n in range(150 - len(shapes))}
    line = finish(WORKER.perform(LINE, Settings()))
    times = frame_times(30, _FPS) % line.seconds
    for name, actor in {
        "the demo head": add_head(bpy.context.scene),
        "150 shape keys": cast.add_mesh("Keys", rest, faces, shapes | spares),
        "a jaw bone": cast.jaw_rig((rest, faces, shapes, marks)).mesh,
    }.items():
        forget()
        started = time.process_time()
        assert not find_character(actor).notices
        measured = time.process_time()
        find_character(actor).channels(line, np.sort(times), Settings())
        mixed = time.process_time()
        cast.key(actor, line)
        character, keyed = find_character(actor), time.process_time()
        check.refuse_still(character)
        check.verify(bpy.context.scene, character)
        print(
            f"{len(actor.data.vertices)} vertices, {name}:"
            f" calibrated in {measured - started:.2f} s;"
            f" 30 s of channels in {1000 * (mixed - measured):.0f} ms;"
            f" checked in {1000 * (time.process_time() - keyed):.0f} ms"
        )


def add_drawn_mouth(scene: Any) -> Any:
    """Rhubarb's nine mouths as flat cut-outs, each shown by a driver on one integer."""
    puppet = bpy.data.objects.new("Puppet", None)
    scene.collection.objects.link(puppet)
    puppet["mouth"] = 0
    across = np.cos(np.linspace(0, np.pi, 40))
    arch = np.sqrt(1 - across**2)
    for number, (half, above, below, teeth) in enumerate(_DRAWINGS.values()):
        top, bottom = above * arch, -below * arch
        for depth, colour, wider, upper, lower in (
            (0.03, (0.45, 0.06, 0.07), 0.07, top + 0.08 * arch, bottom - 0.08 * arch),
            (0.02, (0.03, 0.005, 0.01), 0, top + 0.015 * arch, bottom - 0.015 * arch),
            (
                0.01,
                (1, 1, 1),
                0,
                top,
                np.maximum(bottom, np.minimum(top, above - teeth * (above + below))),
            ),
        ):
            x, y = np.tile(across * (half + wider), 2), np.full(80, depth)
            strip = np.arange(39)[:, None] + (0, 1, 41, 40)
            part = cast.add_mesh(
                "Drawing", np.c_[x, y, np.r_[upper, lower]] / 30, strip, None, puppet
            )
            part.color = (*colour, 1)
            driver = part.driver_add("hide_render").driver
            driver.expression, target = f"var != {number}", driver.variables.new().targets[0]
            target.id, target.data_path = puppet, '["mouth"]'
    operators: Any = bpy.ops
    operators.lipwright.set_up_drawings(object=puppet.name, kind="PROPERTY", data_path="mouth")
    return puppet


def picture() -> None:
    settings = Settings()
    moments = [find_moment(text, LINE, settings) for text in LINE_MOMENTS]
    head, _ = stage(LINE, settings, _FPS)
    heads = contact_sheet(head, moments, _PIXELS, turn_degrees=12, figures=False)
    sheet = Image.new("RGB", (heads.width, heads.height + _PIXELS))
    sheet.paste(heads)
    bpy.ops.wm.read_homefile(use_empty=True)
    scene: Any = bpy.context.scene
    scene.render.fps, scene.render.engine = _FPS, "BLENDER_WORKBENCH"
    api.speak_file(scene, add_drawn_mouth(scene), LINE, 1, settings)
    add_studio(scene, Vector((0, 0, -0.004)), 0.07, _PIXELS, 0)
    scene.display.shading.light, scene.display.shading.color_type = "FLAT", "OBJECT"
    scene.world.color = (0.85, 0.55, 0.38)
    for number, (_, seconds) in enumerate(moments):
        sheet.paste(still(scene, 1 + round(seconds * _FPS)), (number * _PIXELS, heads.height))
    sheet.save(_ROOT / "docs" / "images" / "characters.webp", quality=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("lips", "unnamed", "speed", "picture"))
    parser.add_argument("shared", nargs="?", type=Path, default=_ROOT.parent / "shared")
    parser.add_argument("--every", type=int, default=1, help="use only every Nth clip")
    options = parser.parse_args()
    lipwright.register()
    try:
        if options.what in ("lips", "unnamed"):
            (lips if options.what == "lips" else unnamed)(options.shared, options.every)
        else:
            speed() if options.what == "speed" else picture()
    finally:
        lipwright.unregister()
