"""Run inside Blender by test_window.py, with the zip as its argument."""

import sys
from pathlib import Path

import bpy

sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[1] / "blender")]
from hands import (
    PACKAGE,
    area,
    click,
    drag,
    find,
    in_turn,
    install,
    module,
    move,
    open_tab,
    play,
    press,
    raise_timeline,
    release,
    running,
    shoot,
    sub_panels,
    toggle,
    until,
    window,
)
from stage import assert_rests, assert_speaks, gaps_mm


def worker():
    return module("runtime.worker").WORKER


def head():
    return bpy.data.objects["Demo Head"]


def spread():
    return gaps_mm(head(), range(8, 40, 3)).std()


def add_head():
    yield from click("lipwright.add_demo_head")
    yield from until(lambda: "Demo Head" in bpy.data.objects)
    space = area("VIEW_3D").spaces.active
    space.overlay.show_overlays, space.shading.color_type = False, "VERTEX"
    view = space.region_3d
    view.view_rotation, view.view_distance = (0.707, 0.69, 0.11, 0.11), 0.6
    view.view_location = (0.06, 0, 0.17)
    yield 1


def generate():
    place = yield from find("lipwright.generate(")
    for key in ("LEFTMOUSE", "ESC"):  # With no pause between them, in which it might finish.
        list(press(key, *place))
    yield from until(lambda: worker().process and not running())
    assert head().data.shape_keys.animation_data is None
    yield from click("lipwright.generate(")
    yield from until(lambda: not running() and bpy.data.actions)
    assert_speaks(head(), 1)
    assert "torch" not in sys.modules


def drag_and_undo():
    natural = spread()
    x, y = yield from find("style_strength")
    yield from drag(x, y, 80)
    assert spread() > 1.05 * natural, "the keys follow while the button is still down"
    yield from release(x + 80, y)
    yield from move(400, 400)
    yield from press("Z", 400, 400, ctrl=True)
    yield 1
    assert abs(spread() - natural) < 1e-3
    yield from press("Z", 400, 400, ctrl=True)
    yield 1
    assert head().data.shape_keys.animation_data is None
    assert_rests(head(), [14])
    yield from press("Z", 400, 400, ctrl=True, shift=True)
    yield 1
    assert_speaks(head(), 1)


def move_the_strip():
    bpy.context.scene.frame_set(14)
    yield from raise_timeline(170)
    area("DOPESHEET_EDITOR").type = "SEQUENCE_EDITOR"
    yield 0.5
    area("SEQUENCE_EDITOR").spaces.active.timeline_overlay.show_strip_source = False
    yield from open_tab("SEQUENCE_EDITOR")
    editor = bpy.context.scene.sequence_editor
    (editor.strips if hasattr(editor, "strips") else editor.sequences)[0].frame_start += 20
    yield 1.5
    yield from shoot("stale")
    yield from click("lipwright.update")
    yield from until(lambda: not running())
    assert_speaks(head(), 21)


def unfold_everything():
    """Every panel draws, and Redo Range works from its dialog."""
    with bpy.context.temp_override(window=window(), area=area("VIEW_3D")):
        bpy.ops.screen.screen_full_area()
    yield 1
    for label in [each.bl_label for each in sub_panels()]:
        yield from toggle(label)
        yield from shoot(f"panel-{label.split()[0].strip(',').lower()}", "SIDEBAR")
        yield from toggle(label)
    yield from toggle("Corrections")
    bpy.context.scene.lipwright.takes[0].options.seed = 3
    before = gaps_mm(head(), range(30, 60, 3))
    bpy.context.scene.frame_set(30)
    place = yield from click("lipwright.redo_range")
    yield 1
    yield from press("RET", *place)
    yield from until(lambda: not running())
    assert (gaps_mm(head(), range(30, 60, 3)) != before).any()
    area("VIEW_3D").type = "PREFERENCES"
    bpy.context.preferences.active_section = "ADDONS"
    with bpy.context.temp_override(window=window(), area=area("PREFERENCES")):
        bpy.context.window_manager.addon_search = "Lipwright"
        bpy.ops.preferences.addon_expand(module=PACKAGE)
    yield from shoot("preferences", None)
    assert worker().description


def script():
    yield from install(sys.argv[-1])
    yield from in_turn(add_head, generate, drag_and_undo, move_the_strip, unfold_everything)


play(script())
