"""A mouse and a keyboard inside a real Blender. Each action is a generator of pauses."""

import importlib
import os
import sys
import time
import traceback

import bpy

PACKAGE = "bl_ext.user_default.lipwright"
_STEP_PIXELS, _HEADER_PIXELS = 13, 26
_last_found = {}


def module(name):
    return importlib.import_module(f"{PACKAGE}.{name}")


def window():
    return bpy.context.window_manager.windows[0]


def area(kind):
    return next(each for each in window().screen.areas if each.type == kind)


def sidebar(kind="VIEW_3D"):
    return next(each for each in area(kind).regions if each.type == "UI")


def timeline(kind="DOPESHEET_EDITOR"):
    return next(each for each in area(kind).regions if each.type == "WINDOW")


def in_band(frame, lane="phones", kind="DOPESHEET_EDITOR"):
    """The place in the window of this frame of a lane."""
    region = timeline(kind)
    with bpy.context.temp_override(window=window(), area=area(kind), region=region):
        low, high = module("operators._phones").Band.of(bpy.context).lanes[lane]
    x = region.view2d.view_to_region(frame, 0, clip=False)[0]
    return region.x + x, region.y + int(low + high) // 2


def in_turn(*steps):
    for step in steps:
        print("Step:", step.__name__, flush=True)
        yield from step()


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
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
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


def find(name, kind="VIEW_3D", across=0.45, below=None):
    """The place of the sidebar's button whose operator or property has `name` in it."""
    region = sidebar(kind)
    x = region.x + int(region.width * across)
    heights = range(below or region.y + region.height - 4, region.y, -_STEP_PIXELS)
    # Each move costs a redraw, so the search starts where the button last was.
    for y in sorted(heights, key=lambda y: abs(y - _last_found.get(name, heights[0]))):
        yield from move(x, y)
        if name in _under_mouse(kind):
            _last_found[name] = y
            return x, y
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
    shown = sidebar() if kind == "SIDEBAR" else area(kind) if kind else window()
    x, y = (shown.x, window().height - shown.y - shown.height) if kind else (0, 0)
    print("Picture:", name, f"{shown.width}x{shown.height}", x, y, flush=True)
    time.sleep(1.5 if "LIPWRIGHT_SCREENSHOTS" in os.environ else 0)


def shoot(name, kind="VIEW_3D"):
    yield from move(5, 5)
    for each in window().screen.areas:
        each.tag_redraw()
    yield 0.5
    picture(name, kind)


def type_in(text, x, y):
    """Replace what the field under the mouse holds."""
    yield from press("LEFTMOUSE", x, y)
    for letter in text:
        window().event_simulate("A", "PRESS", unicode=letter, x=x, y=y)
    yield
    yield from press("RET", x, y)
    yield 0.3


def browse(path):
    """Choose a file in the browser that a button has just opened."""
    yield from until(lambda: any(each.type == "FILE_BROWSER" for each in window().screen.areas))
    chosen = area("FILE_BROWSER").spaces.active.params
    chosen.directory, chosen.filename = bytes(path.parent), path.name
    yield from move(600, 300)
    yield 0.5
    yield from press("RET", 600, 300)


def raise_timeline(pixels):
    timeline = area("DOPESHEET_EDITOR")
    edge = timeline.x + 300, timeline.y + timeline.height + 1
    yield from move(*edge)
    with bpy.context.temp_override(window=window()):
        bpy.ops.screen.area_move(x=edge[0], y=edge[1], delta=pixels)
    yield 0.5


def sub_panels():
    """Those of the 3D View's tab, from the top."""
    panels = bpy.types.Panel.__subclasses__()
    ours = [each for each in panels if getattr(each, "bl_parent_id", "") == "LIPWRIGHT_PT_main"]
    with bpy.context.temp_override(window=window()):
        return [each for each in ours if each.poll(bpy.context)]


def _unfolded():
    """Blender does not say which panels are open, but draws only those."""
    drawn, panels = set(), sub_panels()

    def note(panel, _context):
        drawn.add(panel.bl_label)

    for each in panels:
        each.append(note)
    sidebar().tag_redraw()
    yield 0.3
    for each in panels:
        each.remove(note)
    return drawn


def toggle(label):
    """Fold or unfold a sub-panel, with those above it folded. Returns its header's height."""
    labels, x = [each.bl_label for each in sub_panels()], sidebar().x + 70
    before, changed = (yield from _unfolded()), set()
    _, y = yield from find("lipwright.generate(")
    while not changed:
        y -= 12
        assert y > sidebar().y, "no sub-panel"
        yield from move(x, y)
        if not _under_mouse("VIEW_3D"):
            yield from press("LEFTMOUSE", x, y)
            changed = before ^ (yield from _unfolded())
    if below := labels.index(label) - labels.index(changed.pop()):
        yield from press("LEFTMOUSE", x, y)
        yield 0.3
        y -= 4 + _HEADER_PIXELS * below
        yield from move(x, y)
        yield from press("LEFTMOUSE", x, y)
    assert before ^ (yield from _unfolded()) == {label}
    return y


def scroll(key):
    """The sidebar, by PAGE_UP or PAGE_DOWN."""
    place = sidebar().x + 12, sidebar().y + sidebar().height // 2
    yield from move(*place)
    yield from press(key, *place)
    yield 0.3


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


def timed(method, seconds):
    """The method, noting in `seconds` how long each call takes."""

    def timed_method(self, context=None):  # Blender counts these.
        started = time.perf_counter()
        result = method(self, context) if context else method(self)
        seconds.append(time.perf_counter() - started)
        return result

    return timed_method


def running():
    return module("operators._running").Running.now
