"""How long Blender's interface stands still while a sound is generated, and takes to draw.

    blender --enable-event-simulate --python benchmarks/interface.py -- ZIP SPEECH

It needs a real window. BLENDER_USER_RESOURCES should name an empty folder.
"""

import statistics
import sys
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "window"))
from hands import PACKAGE, area, find, install, play, press, running, sidebar, timed, toggle, window

ZIP, SOUND = sys.argv[-2:]


def script() -> Iterator[float | None]:
    yield from install(ZIP)
    bpy.context.scene.render.fps = 30
    with bpy.context.temp_override(window=window()):
        bpy.ops.lipwright.open_sound(filepath=SOUND)
        bpy.ops.lipwright.add_demo_head()
    # Drawing a head without a graphics card would be most of what is measured.
    area("VIEW_3D").spaces.active.show_object_viewport_mesh = False
    yield 2
    yield from generating()
    yield from drawing()


def generating() -> Iterator[float | None]:
    steps: list[float] = []
    runner = sys.modules[f"{PACKAGE}.operators._running"].Running
    runner.advance = timed(runner.advance, steps)
    place = yield from find("lipwright.generate(")
    ticks = [(time.perf_counter(), "Starting")]
    for _ in press("LEFTMOUSE", *place):
        yield
        ticks.append((time.perf_counter(), "Starting"))
    while running():
        yield
        ticks.append((time.perf_counter(), running().progress.text if running() else "Final write"))
    assert bpy.data.actions
    print(f"Generate: {ticks[-1][0] - ticks[0][0]:.1f} s in all. Each stage's longest stall:")
    stalls: dict[str, list[float]] = {}
    for (before, _), (after, stage) in pairwise(ticks):
        stalls.setdefault(stage, []).append(after - before)
    for stage, seconds in stalls.items():
        print(f"  {stage}: {max(seconds) * 1000:.0f} ms, of {sum(seconds):.1f} s")
    print(f"Lipwright's own steps before the last: {max(steps[:-1]) * 1000:.0f} ms")


def drawing() -> Iterator[float | None]:
    with bpy.context.temp_override(window=window()):
        bpy.ops.lipwright.correct(frame=100, phone="M")
    bpy.context.scene.frame_current = 100
    yield 1
    yield from toggle("Corrections")
    for panel in (bpy.types.LIPWRIGHT_PT_main, bpy.types.LIPWRIGHT_PT_corrections):
        panel.draw = timed(panel.draw, draws := [])
        yield from report(panel.bl_label, sidebar(), draws)
    timeline = next(each for each in area("DOPESHEET_EDITOR").regions if each.type == "WINDOW")
    draw = timed(lambda _: sys.modules[f"{PACKAGE}.panels.timeline"].draw(), draws := [])
    bpy.types.SpaceDopeSheetEditor.draw_handler_add(draw, (None,), "WINDOW", "POST_PIXEL")
    yield from report("The timeline's phones", timeline, draws)


def report(what: str, region: bpy.types.Region, draws: list[float]) -> Iterator[None]:
    while len(draws) < 30:
        region.tag_redraw()
        yield
    median, most = statistics.median(draws) * 1000, max(draws) * 1000
    print(f"{what}: drawn in {median:.2f} ms, and {most:.2f} ms at most")


play(script())
