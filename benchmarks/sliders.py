"""How long a slider takes to update the keys, with head, brows, blinks and eyes moving.

python benchmarks/sliders.py SPEECH [ENGINE]

Run it where bpy is installed. Each time includes Blender's update of the scene.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy
import numpy as np

import lipwright
from lipwright import api
from lipwright.demo.head import add_head
from lipwright.demo.neck import add_neck
from lipwright.scene.actions import places
from lipwright.settings import OPTIONS, Settings

FPS = 30
SHARES = (0.3, 0.4, 0.6, 0.7, 0.8, 0.45, 0.55)


def report(label: str, change: Callable[[float], None]) -> None:
    milliseconds = []
    for share in SHARES:
        started = time.perf_counter()
        change(share)
        bpy.context.view_layer.update()
        milliseconds.append(1000 * (time.perf_counter() - started))
    print(f"| {label} | {np.median(milliseconds):.0f} ms | {max(milliseconds):.0f} ms |")


def drag(options: object, name: str, share: float) -> None:
    setattr(options, name, np.interp(share, (0, 1), OPTIONS[name].limits))


def main(sound: Path, engine: str = Settings.engine) -> None:
    lipwright.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = FPS, 1
    head = add_head(scene)
    rig = add_neck(head)
    api.speak_file(scene, rig, sound, 1, Settings(engine=engine))
    curves = [
        c for o in (rig, head.data.shape_keys) for p in places(o) for c in p.curves().values()
    ]
    groups = ", ".join(sorted({curve.group.name for curve in curves}))
    print(f"{scene.frame_end / FPS:.0f} s, {len(curves)} curves: {groups}")
    lid = next(curve for curve in curves if "eyeBlinkLeft" in curve.data_path)
    blinks = sum(lid.evaluate(frame) > 0.99 for frame in range(scene.frame_end))
    print(f"{blinks * 60 * FPS / scene.frame_end:.0f} blinks a minute")
    print("| Slider | Median | Worst |")
    options = scene.lipwright.takes[0].options
    for name, option in OPTIONS.items():
        if option.section in ("main", "sliders") or name == "joy":
            report(option.label, partial(drag, options, name))
            setattr(options, name, getattr(Settings, name))
    for frame in (1, scene.frame_end):
        options.keyframe_insert("style_strength", frame=frame)
    (curve,) = next(places(scene)).curves().values()
    report(
        "A key of Strength", lambda share: setattr(curve.keyframe_points[0], "co_ui", (1, share))
    )
    report("Nothing", lambda share: setattr(scene, "frame_preview_end", round(100 * share)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
