"""Run inside Blender by test_window.py, which plays a line once this says that it records."""

import sys
from pathlib import Path

import bpy

sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[1] / "blender")]
from hands import area, click, install, module, play, running, shoot, until, window
from stage import OPEN_MM, gaps_mm


def script():
    yield from install(sys.argv[-1])
    with bpy.context.temp_override(window=window()):
        bpy.ops.lipwright.add_demo_head()
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(sys.argv[-2], "shot.blend")))
    area("VIEW_3D").spaces.active.show_object_viewport_mesh = False  # It is slow to draw.
    head, scene = bpy.data.objects["Demo Head"], bpy.context.scene
    scene.frame_set(200)
    yield 1
    yield from click("lipwright.record")
    yield from until(lambda: running() and running().progress.text.startswith("Recording"))
    print("Speak:", flush=True)
    yield from until(lambda: module("demo.head").lip_gap_mm(head) > OPEN_MM / 2)
    yield from shoot("recording", "SIDEBAR")
    yield from click("lipwright.stop_recording")
    yield from until(lambda: not running())
    (line,) = scene.lipwright.takes[0].lines
    assert Path(sys.argv[-2], "recordings", f"{line.name}.wav").exists()
    assert gaps_mm(head, range(200, 400, 4)).max() > OPEN_MM


play(script())
