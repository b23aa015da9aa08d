"""A mouse and a keyboard inside a real Blender. Each action is a generator of pauses."""

import os
import sys
import time
import traceback

import bpy

PACKAGE = "bl_ext.user_default.lipwright"
_STEP_PIXELS = 9


def window():
    return bpy.context.window_manager.windows[0]


def area(kind):
    return next(each for each in window().screen.areas if each.type == kind)


def sidebar(kind="VIEW_3D"):
    return next(each for each in area(kind).regions if each.type == "UI")


def play(script):
    """Run a generator between Blender's own events, and quit when it ends."""

    def step():
        try:
            return next(script) or 0.01
        except StopIteration:
            print("All steps passed", flush=True)
            with bpy.context.temp_override(window=window()):
                bpy.ops.wm.quit_blender()
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
            picture("failure")
            os._exit(1)

    bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.view.show_tooltips = False
    for repository in bpy.context.preferences.extensions.repos:
        repository.enabled &= not repository.use_remote_url
    bpy.app.timers.register(step, first_interval=1, persistent=True)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        yield 0.05
    yield 0.6  # The panel catches up.


def move(x, y):
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield
    yield


def press(key, x, y, **held):
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, x=x, y=y, **held)
        yield


def _under_mouse(kind):
    """Blender does not say where its buttons are, but does say which one the mouse is on."""
    with bpy.context.temp_override(window=window(), area=area(kind), region=sidebar(kind)):
        if bpy.context.property:
            return bpy.context.property[1]
        operator = getattr(bpy.context, "button_operator", None)
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            return bpy.context.window_manager.clipboard
    return operator or ""


def find(name, kind="VIEW_3D", across=0.45):
    """The place of the sidebar's button whose operator or property has `name` in it."""
    region = sidebar(kind)
    x = region.x + int(region.width * across)
    for y in range(region.y + region.height - 4, region.y, -_STEP_PIXELS):
        yield from move(x, y)
        if name in _under_mouse(kind):
            return x, y - 4
    raise AssertionError(f"no button {name}")


def click(name, **where):
    place = yield from find(name, **where)
    yield from press("LEFTMOUSE", *place)
    return place


def drag(x, y, pixels):
    window().event_simulate("LEFTMOUSE", "PRESS", x=x, y=y)
    for moved in range(0, pixels + 1, pixels // 4):
        yield from move(x + moved, y)
    yield 0.2


def release(x, y):
    window().event_simulate("LEFTMOUSE", "RELEASE", x=x, y=y)
    yield 0.2


def picture(name, kind=None):
    """Blender's own screenshots are black under Xvfb, so the test takes one of the display."""
    shown = area(kind) if kind else window()
    x, y = (shown.x, window().height - shown.y - shown.height) if kind else (0, 0)
    print("Picture:", name, f"{shown.width}x{shown.height}", x, y, flush=True)
    time.sleep(2)


def open_tab(kind):
    area(kind).spaces.active.show_region_ui = True
    yield 0.5
    sidebar(kind).active_panel_category = "Lip Sync"
    sidebar(kind).tag_redraw()
    yield 0.5


def install(zip_path):
    yield from press("ESC", 600, 400)
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    with bpy.context.temp_override(window=window()):
        bpy.ops.extensions.package_install_files(
            filepath=zip_path, repo="user_default", enable_on_install=True
        )
    yield from open_tab("VIEW_3D")


def running():
    return sys.modules[f"{PACKAGE}.operators._running"].Running.now
