"""How long Blender's interface stands still while a sound is generated, in a real window.

    blender --enable-event-simulate --python benchmarks/interface.py -- ZIP SPEECH

BLENDER_USER_RESOURCES should name an empty folder, and LIPWRIGHT_PYTHON the worker's Python.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "window"))
from hands import PACKAGE, find, install, play, press, running, sidebar, window

ZIP, SOUND = sys.argv[-2:]


def timed(method: Callable[..., object], seconds: list[float]) -> Callable[..., object]:
    def timed_method(self: object, context: object = None) -> object:  # Blender counts these.
        started = time.perf_counter()
        result = method(self, context) if context else method(self)
        seconds.append(time.perf_counter() - started)
        return result

    return timed_method


def script() -> Iterator[float | None]:
    yield from install(ZIP)
    bpy.context.scene.render.fps = 30
    with bpy.context.temp_override(window=window()):
        bpy.ops.lipwright.open_sound(filepath=SOUND)
        bpy.ops.lipwright.add_demo_head()
    # Drawing a head without a graphics card would be most of what is measured.
    for area in window().screen.areas:
        if area.type == "VIEW_3D":
            area.spaces.active.show_object_viewport_mesh = False
    yield 2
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
    print(f"Generate: {ticks[-1][0] - ticks[0][0]:.1f} s in all. The longest stalls:")
    stalls: dict[str, float] = {}
    for (before, _), (after, stage) in pairwise(ticks):
        stalls[stage] = max(stalls.get(stage, 0), after - before)
    for stage, seconds in stalls.items():
        print(f"  {stage}: {seconds * 1000:.0f} ms")
    print(f"Lipwright's own steps before the last: {max(steps[:-1]) * 1000:.0f} ms")
    draws: list[float] = []
    panel = bpy.types.LIPWRIGHT_PT_main
    panel.draw = timed(panel.draw, draws)
    while len(draws) < 100:
        sidebar().tag_redraw()
        yield
    print(
        f"Panel: median {statistics.median(draws) * 1000:.2f} ms, most {max(draws) * 1000:.2f} ms"
    )


play(script())
