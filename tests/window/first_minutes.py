"""The README's first steps. Run inside Blender, with a folder and the zip as arguments."""

import sys
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))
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
    shoot,
    timeline,
    toggle,
    until,
    window,
)

FOLDER = Path(sys.argv[-2])
AH = 14


def suzanne():
    return bpy.data.objects["Suzanne"]


def marking():
    return module("operators.add_mouth").AddMouth.marking


def moved_on(frame):
    """How far her muzzle is from where it is in the silence of frame 1."""
    poses = []
    for each in (1, frame):
        bpy.context.scene.frame_set(each)
        posed = suzanne().evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
        poses.append([vertex.co.copy() for vertex in posed])
    return max((now - rest).length for rest, now in zip(*poses, strict=True) if rest.z < -0.5)


def add_suzanne():
    with bpy.context.temp_override(window=window(), area=area("VIEW_3D")):
        bpy.ops.mesh.primitive_monkey_add()
        bpy.ops.object.shade_smooth()
    space = area("VIEW_3D").spaces.active
    space.overlay.show_overlays = space.show_region_toolbar = space.show_gizmo = False
    bpy.context.preferences.system.viewport_aa = "FXAA"
    yield from raise_timeline(50)
    yield from shoot("no-mouth", None)


def give_her_a_mouth():
    yield from click("lipwright.add_mouth")
    yield from until(lambda: marking() and marking().kind)
    bpy.context.window_manager.lipwright_mouth.preview = "ah"
    yield from shoot("add-a-mouth")
    region, corner = marking().region, marking().points[0].copy()
    x, y = (round(each) for each in marking()._places()[0])
    yield from move(region.x + x, region.y + y)
    yield from drag(region.x + x, region.y + y, 4)
    yield from release(region.x + x + 4, region.y + y)
    assert (marking().points[0] != corner).any()
    yield from press("RET", region.x + x, region.y + y)
    yield from until(lambda: not marking())
    area("VIEW_3D").spaces.active.region_3d.view_distance *= 1.3
    assert "jawOpen" in suzanne().data.shape_keys.key_blocks


def speak_a_line_with_a_laugh():
    yield from click("lipwright.open_sound")
    yield from browse(FOLDER / "line.wav")
    yield from until(lambda: bpy.data.sounds)
    yield from click("lipwright.generate(")
    yield from until(lambda: not running() and bpy.data.actions)
    assert moved_on(AH) > 0.08
    assert moved_on(4) < 0.03
    (laugh,) = module("api").events(bpy.context.scene, suzanne())
    assert laugh.name == "laugh"
    with bpy.context.temp_override(
        window=window(), area=area("DOPESHEET_EDITOR"), region=timeline()
    ):
        bpy.context.scene.frame_end = round(laugh.end) + 6
        bpy.ops.action.view_all()
    bpy.context.scene.frame_set(round(laugh.middle))
    assert suzanne().data.shape_keys.key_blocks["mouthSmileLeft"].value > 0.3
    yield from shoot("generated", None)


def fix_a_syllable():
    before, place = moved_on(AH), in_band(AH)
    yield from move(*place)
    yield from press("LEFTMOUSE", *place)
    header = yield from toggle("Corrections")
    x, y = yield from find("strength", below=header)
    yield from drag(x, y, 160)
    yield from release(x + 160, y)
    yield from shoot("corrections", None)
    assert moved_on(AH) > 1.1 * before
    yield from toggle("Corrections")


def export_a_glb():
    yield from toggle("Keys and Export")
    yield from click("lipwright.export", across=0.3)
    yield from browse(FOLDER / "suzanne.glb")
    yield from until((FOLDER / "suzanne.glb").exists)


def script():
    yield from install(sys.argv[-1])
    steps = add_suzanne, give_her_a_mouth, speak_a_line_with_a_laugh, fix_a_syllable, export_a_glb
    yield from in_turn(*steps)


play(script())
