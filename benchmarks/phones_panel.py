"""How long the Corrections panel and the timeline's phones take to draw, in a real window.

    blender --enable-event-simulate --python benchmarks/phones_panel.py -- ZIP SPEECH

BLENDER_USER_RESOURCES should name an empty folder, and LIPWRIGHT_PYTHON the worker's Python.
"""

import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "window"))
from hands import PACKAGE, area, install, play, sidebar, timed, toggle, window

ZIP, SOUND = sys.argv[-2:]


def report(what: str, region: bpy.types.Region, draws: list[float]) -> Iterator[None]:
    draws.clear()
    while len(draws) < 30:
        region.tag_redraw()
        yield
    print(
        f"{what}: median {statistics.median(draws) * 1000:.2f} ms, most {max(draws) * 1000:.2f} ms"
    )


def script() -> Iterator[float | None]:
    yield from install(ZIP)
    area("VIEW_3D").spaces.active.show_object_viewport_mesh = False
    timeline = next(each for each in area("DOPESHEET_EDITOR").regions if each.type == "WINDOW")
    with bpy.context.temp_override(window=window()):
        bpy.ops.lipwright.open_sound(filepath=SOUND)
        bpy.ops.lipwright.add_demo_head()
        bpy.ops.lipwright.generate(engine="precise")
        bpy.ops.lipwright.correct(frame=100, phone="M")
    bpy.context.scene.frame_current = 100
    yield 1
    yield from toggle("Corrections")
    draws: list[float] = []
    panel = bpy.types.LIPWRIGHT_PT_corrections
    panel.draw = timed(panel.draw, draws)
    yield from report("Corrections panel", sidebar(), draws)
    strokes: list[float] = []
    draw = timed(lambda _: sys.modules[f"{PACKAGE}.panels.timeline"].draw(), strokes)
    bpy.types.SpaceDopeSheetEditor.draw_handler_add(draw, (None,), "WINDOW", "POST_PIXEL")
    yield from report("Timeline, 250 frames", timeline, strokes)
    bpy.context.scene.frame_end = 14_400
    with bpy.context.temp_override(window=window(), area=area("DOPESHEET_EDITOR"), region=timeline):
        bpy.ops.action.view_all()
    yield 1
    yield from report("Timeline, all of it", timeline, strokes)


play(script())
