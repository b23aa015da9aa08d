"""The manual's two-character scene. Run inside Blender, with a folder and the zip as arguments."""

import os
import sys
from pathlib import Path

import bpy
from mathutils import Vector

sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[1] / "blender")]
from hands import (
    area,
    browse,
    click,
    drag,
    find,
    in_band,
    in_turn,
    install,
    module,
    move,
    play,
    press,
    raise_timeline,
    release,
    running,
    scroll,
    shoot,
    timeline,
    toggle,
    type_in,
    until,
    window,
)
from stage import OPEN_MM, SHUT_MM, assert_rests, gaps_mm, key_shape, shape_values

FOLDER = Path(sys.argv[-2])
SCRIPT = "Ah, you found me! Pop me in a movie, and I'll be happy to speak."
AH, P, TURN, END = 14, 104, 45, 136


def face(name):
    return next(
        each for each in bpy.data.objects[name].children if each.name.startswith("Demo Head")
    )


def phone_at(name, frame):
    phones = module("api").phones(bpy.context.scene, bpy.data.objects[name])
    return next(each for each in phones if each.end > frame)


def pick(field, name):
    """Choose an object in a search field, by typing its name."""
    yield from type_in(name, *(yield from find(field)))
    yield from until(lambda: not running())


def show(name):
    """The heads are drawn only for pictures, since that is slow without a graphics card."""
    space = area("VIEW_3D").spaces.active
    space.show_object_viewport_mesh = "LIPWRIGHT_SCREENSHOTS" in os.environ
    yield from shoot(name, None)
    space.show_object_viewport_mesh = False


def open_the_sound():
    yield from click("lipwright.open_sound")
    yield from browse(FOLDER / "dialogue.flac")
    yield from until(lambda: bpy.data.sounds)
    bpy.context.scene.frame_end = END


def set_the_stage():
    """Blender's own work: two heads that face each other, and a camera."""
    scene = bpy.context.scene
    for name, side in (("Host", -1), ("Guest", 1)):
        with bpy.context.temp_override(window=window()):
            bpy.ops.lipwright.add_demo_head()
        rig = window().view_layer.objects.active.parent
        rig.name, rig.location.x, rig.rotation_euler.z = name, 0.21 * side, -0.6 * side
    for name in ("Camera", "Light"):
        bpy.data.objects.remove(bpy.data.objects[name])
    studio = module("demo.studio")
    studio.add_studio(scene, Vector(module("demo.head").FACE_CENTRE), 0.8, 320, 0)
    studio.use_workbench(scene)
    scene.render.resolution_y, scene.display.render_aa = 180, "OFF"
    space = area("VIEW_3D").spaces.active
    space.overlay.show_overlays, space.shading.color_type = False, "VERTEX"
    space.show_region_toolbar = space.show_gizmo = space.show_object_viewport_mesh = False
    view = space.region_3d
    view.view_rotation, view.view_distance = (0.707, 0.707, 0, 0), 0.9
    view.view_location = (0.15, 0, 0.14)
    bpy.context.preferences.system.viewport_aa = "FXAA"
    yield from raise_timeline(80)
    with bpy.context.temp_override(
        window=window(), area=area("DOPESHEET_EDITOR"), region=timeline()
    ):
        bpy.ops.action.view_all()
    yield 1


def share_the_dialogue():
    yield from pick("character", "Host")
    yield from toggle("Script and Speakers")
    yield from type_in(SCRIPT, *(yield from find("transcript")))
    yield from toggle("Script and Speakers")
    yield from click("lipwright.generate(")
    yield from until(lambda: not running() and bpy.data.actions)
    yield from pick("character", "Guest")
    bpy.context.scene.use_preview_range = True
    bpy.context.scene.frame_preview_start, bpy.context.scene.frame_preview_end = TURN, END
    yield from toggle("Script and Speakers")
    place = yield from click("lipwright.give_range")
    yield 1
    yield from press("RET", *place)
    yield from until(lambda: not running())
    bpy.context.scene.use_preview_range = False
    assert gaps_mm(face("Host"), [AH]) > OPEN_MM
    assert_rests(face("Host"), range(TURN + 3, END, 7))
    assert_rests(face("Guest"), range(1, TURN - 3, 5))
    assert gaps_mm(face("Guest"), [101]) > OPEN_MM
    yield from show("dialogue")
    yield from toggle("Script and Speakers")


def look_at_each_other():
    for name, other in (("Host", "Guest"), ("Guest", "Host")):
        yield from pick("character", name)
        yield from toggle("Performance")
        yield from scroll("PAGE_DOWN")
        yield from type_in(other, *(yield from find("gaze", across=0.7)))
        yield from scroll("PAGE_UP")
        yield from toggle("Performance")
    takes = bpy.context.scene.lipwright.takes
    assert [take.gaze.name for take in takes] == ["Guest", "Host"]


def drag_a_phone():
    before = phone_at("Guest", P)
    (x, y), (later, _) = in_band(before.middle), in_band(before.middle + 3)
    yield from move(x, y)
    yield from drag(x, y, (later - x) // 4 * 4)
    moved = phone_at("Guest", P + 3)
    assert moved.name == before.name == "P", "it follows while the button is still down"
    yield from release(later, y)
    assert gaps_mm(face("Guest"), [round(moved.middle)]) < SHUT_MM
    yield from press("Z", x, y, ctrl=True)
    yield 1
    assert phone_at("Guest", P) == before
    assert gaps_mm(face("Guest"), [P]) < SHUT_MM
    assert bpy.context.scene.lipwright.takes[1].gaze, "one undo takes back only the drag"
    yield from move(x, y)
    yield from drag(x, y, 20)
    yield from press("ESC", x + 20, y)
    yield from release(x + 20, y)
    assert phone_at("Guest", P) == before


def stress_a_word():
    place = in_band(101, lane="words")
    yield from move(*place)
    yield from press("RIGHTMOUSE", *place)
    yield 0.5
    yield from press("S", *place)
    yield 0.5
    assert phone_at("Guest", 101).strength == 1.5
    yield from move(*in_band(72))
    yield from press("LEFTMOUSE", *in_band(72))
    header = yield from toggle("Corrections")
    x, y = yield from find("strength", below=header)
    yield from drag(x, y, 60)
    yield from release(x + 60, y)
    assert phone_at("Guest", 72).strength > 1.2
    yield from show("two-corrections")
    yield from move(x, y + 21)
    yield from press("LEFTMOUSE", x, y + 21)
    yield 1
    yield from press("M", x, y)
    yield 1
    assert gaps_mm(face("Guest"), [72]) < SHUT_MM
    yield from click("lipwright.revert", below=y, across=0.7)
    yield 1
    assert not phone_at("Guest", 72).is_corrected
    yield from toggle("Corrections")


def act_over_it():
    for side in ("Left", "Right"):
        key_shape(face("Guest"), f"mouthSmile{side}", {85: 0, 98: 0.8})
    with bpy.context.temp_override(window=window()):
        bpy.ops.ed.undo_push(message="Insert Keyframes")
    yield 1.5
    assert_smiles()


def assert_smiles():
    assert shape_values(face("Guest"), "mouthSmileLeft", range(98, END, 3)).min() > 0.55
    assert gaps_mm(face("Guest"), [P]) < SHUT_MM


def drag_in_the_sequencer():
    area("DOPESHEET_EDITOR").type = "SEQUENCE_EDITOR"
    yield 1
    before = phone_at("Guest", P)
    x, y = in_band(before.middle, kind="SEQUENCE_EDITOR")
    yield from move(x, y)
    yield from drag(x, y, 8)
    yield from release(x + 8, y)
    assert phone_at("Guest", P + 1).start > before.start + 0.5
    bpy.context.scene.frame_set(119)
    yield from show("sequencer")
    yield from press("Z", x, y, ctrl=True)
    yield 1.5
    assert_smiles()


def render_the_movie():
    render = bpy.context.scene.render
    if hasattr(render.image_settings, "media_type"):
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format, render.filepath = "FFMPEG", str(FOLDER / "scene.mp4")
    render.ffmpeg.format, render.ffmpeg.audio_codec = "MPEG4", "AAC"
    bpy.context.preferences.view.render_display_type = "NONE"
    yield from move(400, 500)
    yield from press("F12", 400, 500, ctrl=True)
    yield from until(lambda: bpy.app.is_job_running("RENDER"))
    yield from until(lambda: not bpy.app.is_job_running("RENDER"), seconds=900)


def script():
    yield from install(sys.argv[-1])
    steps = [open_the_sound, set_the_stage, share_the_dialogue, look_at_each_other, drag_a_phone]
    yield from in_turn(*steps, stress_a_word, act_over_it, drag_in_the_sequencer, render_the_movie)


play(script())
