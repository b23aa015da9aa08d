"""Run inside Blender by test_window.py, with the zip as its argument."""

import sys
from pathlib import Path

import bpy

sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[1] / "blender")]
from hands import area, click, find, install, move, play, press, running, shoot, until, window
from stage import gaps_mm


def spread():
    return gaps_mm(bpy.data.objects["Demo Head"], range(8, 40, 3)).std()


def options():
    return bpy.context.scene.lipwright.takes[0].options


def script():
    yield from install(sys.argv[-1])
    with bpy.context.temp_override(window=window()):
        bpy.ops.lipwright.add_demo_head()
        bpy.ops.lipwright.generate()
        bpy.ops.ed.undo_push()
    area("VIEW_3D").spaces.active.show_object_viewport_mesh = False  # It is slow to draw.
    yield 1
    natural = spread()
    place = yield from find("style_strength")
    yield from press("I", *place)
    yield from until(lambda: bpy.context.scene.animation_data)
    assert abs(spread() - natural) < 0.05
    yield from shoot("keyed", "SIDEBAR")

    timeline = area("DOPESHEET_EDITOR")
    place = timeline.x + timeline.width // 2, timeline.y + 25
    timeline.type = "GRAPH_EDITOR"
    yield 1
    yield from move(*place)
    for key, letter in (("G", "g"), ("Y", "y"), ("ONE", "1")):
        window().event_simulate(key, "PRESS", unicode=letter, x=place[0], y=place[1])
        yield 0.1
    yield 0.5
    yield from press("RET", *place)
    yield 1
    assert options().style_strength == 2
    assert spread() > 1.15 * natural, "the mouth follows a key that is moved in the Graph Editor"
    yield from press("Z", *place, ctrl=True)
    yield 1
    assert abs(spread() - natural) < 0.05

    yield from click("lipwright.new_take")
    yield from until(lambda: options().seed == 1 and not running())


play(script())
