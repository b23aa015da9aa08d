"""Characters that are recognised with no set-up, measured on their evaluated vertices."""

import bpy
import numpy as np
import pytest
from cast import (
    CAST,
    Actor,
    add_armature,
    add_face,
    add_mesh,
    add_rigify,
    assert_articulates,
    banana,
    bare_head,
    frame_of,
    jaw_rig,
    key,
    make_visemes,
)
from heads import STILL, held_poses
from mathutils import Vector
from stage import curves, snapshot

from lipwright import api
from lipwright.cli import main
from lipwright.errors import LipwrightError
from lipwright.scene.characters import find_character, forget, speakers
from lipwright.scene.characters.files import open_scene


@pytest.fixture
def parts(head):
    return bare_head(head)


def drive(shape, holder, expression="x", **source):
    driver = shape.driver_add("value").driver
    driver.expression, variable = expression, driver.variables.new()
    variable.name, variable.type = "x", "SINGLE_PROP" if "data_path" in source else "TRANSFORMS"
    if "data_path" in source:
        variable.targets[0].id_type = holder.id_type
    for name, value in {"id": holder, **source}.items():
        setattr(variable.targets[0], name, value)


@pytest.mark.parametrize("name", CAST)
def test_each_test_character_seals_opens_and_rounds(shared, name):
    actor = CAST[name](shared)
    assert speakers(bpy.context.scene) == [find_character(actor.mesh).root]
    assert key(actor.mesh, held_poses()) == ""
    assert_articulates(actor)


@pytest.mark.parametrize(
    "name", ["makehuman.blend", "rocketbox_keys.fbx", "rocketbox_bones.fbx", "cool_banana.vrm"]
)
def test_apply_needs_no_options(shared, line, tmp_path, name):
    source, out = shared / "heads/characters" / name, tmp_path / "out.blend"
    assert not main(["apply", str(line), "--scene", str(source), "--out", str(out)])
    scene = open_scene(out)
    mesh = max((o for o in scene.objects if o.type == "MESH"), key=lambda o: len(o.data.vertices))
    actor = Actor(mesh, (), mm=1000 * mesh.matrix_world.to_scale().x)
    ah = 1 + round(0.54 * scene.render.fps)
    assert 5 < np.abs(actor.points(ah) - actor.points(1)).max() < 40


@pytest.mark.parametrize("name", ["Rigify upgraded", "FLAME, MakeHuman basis"])
def test_apply_needs_no_options_on_rigify_and_flame(shared, line, tmp_path, name):
    actor, source, out = CAST[name](shared), tmp_path / "in.blend", tmp_path / "out.blend"
    mesh = actor.mesh.name
    bpy.ops.wm.save_as_mainfile(filepath=str(source))
    assert not main(["apply", str(line), "--scene", str(source), "--out", str(out)])
    actor = actor._replace(mesh=open_scene(out).objects[mesh])
    (ah, *p), _ = actor.lips_mm([14, 103, 104, 105])
    assert ah > 6
    assert min(p) < 1.5


def test_a_mouth_with_no_lips_uses_the_plain_shapes_and_says_so(shared):
    actor = banana(shared)
    assert "could not be found" in key(actor.mesh, held_poses())
    bpy.context.scene.frame_set(frame_of("p"))
    assert actor.mesh.data.shape_keys.key_blocks["blendShape1.vrc_v_pp"].value > 0.95


@pytest.mark.parametrize("strength", [0.6, 1.5])
def test_the_lips_open_as_far_whatever_the_strength_of_the_shapes(parts, strength):
    shapes = parts[2] | {"jawOpen": strength * parts[2]["jawOpen"]}
    actors = [add_face(parts), add_face(parts, shapes)]
    for actor in actors:
        key(actor.mesh, held_poses())
    usual, changed = (actor.held()[0] for actor in actors)
    assert changed == pytest.approx(usual, abs=1.5)
    assert abs(changed["p"]) < 0.5


def test_lips_that_rest_apart_are_shut_on_a_p_and_rest_apart_again(parts):
    rest, faces, shapes, lips = parts
    actor = add_face((rest + 0.1 * shapes["jawOpen"], faces, shapes, lips))
    key(actor.mesh, held_poses())
    gap, _ = actor.held()
    assert abs(gap["p"]) < 0.5
    assert gap["end"] == pytest.approx(3.3, abs=0.5)


def test_a_resculpted_shape_is_measured_again(parts):
    actor = add_face(parts)
    key(actor.mesh, held_poses())
    close = actor.mesh.data.shape_keys.key_blocks["mouthClose"]
    close.points.foreach_set("co", (parts[0] + 3 * parts[2]["mouthClose"]).ravel())
    forget()
    key(actor.mesh, held_poses())
    assert abs(actor.held()[0]["p"]) < 0.5


@pytest.mark.parametrize("names", [["A", "I", "U"], ["あ", "い", "う"], ["mouth_open"]])
def test_a_partial_set_speaks(parts, names):
    actor = add_face(parts, dict(zip(names, make_visemes(parts[2]), strict=False)))
    assert key(actor.mesh, held_poses()) == ""
    assert_articulates(actor, rounds=len(names) > 1)


@pytest.mark.parametrize("family", ["under an empty", "children", "unparented"])
def test_face_teeth_and_tongue_move_together_from_any_of_them(parts, scene, family):
    holder = bpy.data.objects.new("Holder", None) if family == "under an empty" else None
    face = add_face(parts, parent=holder).mesh
    inside = parts[0][parts[3][0]] + np.eye(3) / 100
    parent, down = face if family == "children" else holder, np.array((0, 0, -0.01))
    teeth = add_mesh("Teeth", inside, np.array([(0, 1, 2)]), {"Teeth.JawOpen": down}, parent)
    tongue = add_mesh("Tongue", inside, np.array([(0, 1, 2)]), {"tongueUp": -down}, parent)
    assert speakers(scene) == [face]
    key(tongue, held_poses())
    scene.frame_set(frame_of("l"))
    jaw, with_it, tip = (
        obj.data.shape_keys.key_blocks[name].value
        for obj, name in ((face, "jawOpen"), (teeth, "Teeth.JawOpen"), (tongue, "tongueUp"))
    )
    assert with_it == pytest.approx(jaw)
    assert min(jaw, tip) > 0.1


def test_two_heads_under_one_empty_are_two_characters(parts, scene):
    holder = bpy.data.objects.new("Crowd", None)
    scene.collection.objects.link(holder)
    first, second = (add_face(parts, parent=holder).mesh for _ in range(2))
    second.location.x = 1
    bpy.context.view_layer.update()
    assert speakers(scene) == [first, second]
    with pytest.raises(LipwrightError, match="several characters"):
        find_character(holder)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "AXIS_ANGLE"])
def test_a_plain_jaw_bone_speaks_and_leaves_the_other_bones_unkeyed(parts, mode):
    actor = jaw_rig(parts)
    rig = actor.mesh.parent
    rig.rotation_euler.z, rig.pose.bones["Jaw"].rotation_mode = 2, mode
    assert key(rig, held_poses(), settings=STILL) == ""
    assert_articulates(actor, rounds=False)
    assert all('"Jaw"' in path for path in curves(rig))


def test_measuring_leaves_the_pose_and_the_modifiers_as_they_were(parts):
    actor = jaw_rig(parts)
    smooth = actor.mesh.modifiers.new("Smooth", "SUBSURF")
    smooth.levels = 0
    for bone in actor.mesh.parent.pose.bones:
        bone.rotation_quaternion = (2, 0.1, 0.2, 0.3)
    before = actor.points()
    assert find_character(actor.mesh).notices == ()
    assert smooth.show_viewport
    np.testing.assert_array_equal(actor.points(), before)


def turned(rig, name, direction):
    bone = rig.evaluated_get(bpy.context.evaluated_depsgraph_get()).pose.bones[name]
    turn = rig.matrix_world @ bone.matrix @ (rig.matrix_world @ bone.bone.matrix_local).inverted()
    return np.array(turn.to_quaternion() @ Vector(direction))


@pytest.mark.parametrize("kind", ["plain", "Rocketbox bones", "Rigify legacy", "Rigify upgraded"])
def test_the_head_and_the_eyes_turn_as_the_performance_says(request, parts, kind):
    if kind == "plain":
        rig, head, eye = jaw_rig(parts).mesh.parent, "Head", "Eye.L"
    elif kind.startswith("Rigify"):
        rig, head, eye = add_rigify("upgraded" in kind), "DEF-spine.006", "MCH-eye.L"
    else:
        rig = CAST[kind](request.getfixturevalue("shared")).mesh.parent
        head, eye = "Bip01 Head", "Bip01 LEye"
    forward = (0, -1, 0)
    key(rig, held_poses(head=(0, 0.3, 0)))
    bpy.context.scene.frame_set(frame_of("ah"))
    assert turned(rig, head, forward) == pytest.approx((np.sin(0.3), -np.cos(0.3), 0), abs=0.02)
    key(rig, held_poses(eyes=(0.2, 0)))
    bpy.context.scene.frame_set(frame_of("ah"))
    assert turned(rig, head, forward) == pytest.approx(forward, abs=0.01)
    assert turned(rig, eye, forward) == pytest.approx((0, -np.cos(0.2), -np.sin(0.2)), abs=0.02)


def test_with_no_eye_bones_the_gaze_goes_to_the_eye_shapes(head, scene):
    key(head, held_poses(eyes=(0, 0.3)))
    scene.frame_set(frame_of("ah"))
    keys = head.data.shape_keys.key_blocks
    looking = {each.name for each in keys if each.name.startswith("eye") and each.value > 0.3}
    assert looking == {"eyeLookOutLeft", "eyeLookInRight"}


@pytest.mark.parametrize(("start", "degrees"), [("", 30), ("A25_", 35)])
def test_character_creators_jaw_bone_turns_with_its_shape(parts, scene, start, degrees):
    shapes = {"Jaw_Open": 0.1 * parts[2]["jawOpen"], "Mouth_Pucker": parts[2]["mouthPucker"]}
    actor = jaw_rig(parts, "CC_Base_JawRoot", {start + name: shapes[name] for name in shapes})
    key(actor.mesh, held_poses(), "every-frame")
    assert_articulates(actor)
    scene.frame_set(frame_of("ah"))
    turn = actor.mesh.parent.pose.bones["CC_Base_JawRoot"].rotation_quaternion.angle
    opening = actor.mesh.data.shape_keys.key_blocks[1].value
    assert np.degrees(turn) / opening == pytest.approx(degrees, abs=0.5)


def test_mmd_tools_eye_bones_look_aside(parts, scene):
    rig = jaw_rig(parts).mesh.parent
    for old, new in {"Eye.L": "目.L", "Eye.R": "目.R", "Head": "頭", "Neck": "首"}.items():
        rig.data.bones[old].name = new
    key(rig, held_poses(eyes=(0, 0.3)))
    scene.frame_set(frame_of("ah"))
    for eye in ("目.L", "目.R"):
        assert turned(rig, eye, (0, -1, 0))[0] == pytest.approx(np.sin(0.3), abs=0.02)


def test_driven_shapes_are_moved_through_their_controls(parts):
    actor = add_face(parts, {name: parts[2][name] for name in ("jawOpen", "mouthPucker")})
    board = add_armature("Controls", [("c_mouth", "", (0, 0, 0), (0, 0, 1))])
    board["purse"], board.data["purse(fin)"] = 0.0, 0.0
    keys = actor.mesh.data.shape_keys.key_blocks
    slider = {"transform_type": "LOC_Y", "transform_space": "LOCAL_SPACE"}
    drive(keys["jawOpen"], board, "max(0, -x * 50)", bone_target="c_mouth", **slider)
    drive(keys["mouthPucker"], board.data, data_path='["purse(fin)"]')
    middle = board.data.driver_add('["purse(fin)"]').driver
    middle.type, target = "SUM", middle.variables.new().targets[0]
    target.id, target.data_path = board, '["purse"]'
    assert key(actor.mesh, held_poses()) == ""
    assert_articulates(actor)
    board["jawOpen"] = 0.0
    assert speakers(bpy.context.scene) == [actor.mesh]
    assert set(curves(board)) == {'pose.bones["c_mouth"].location', '["purse"]'}
    assert not curves(actor.mesh.data.shape_keys)


def test_mmd_tools_sliders_are_keyed_in_place_of_the_shapes_they_drive(parts):
    actor = add_face(parts, dict(zip("あいう", make_visemes(parts[2]), strict=True)))
    none = np.zeros((0, 3))
    sliders = add_mesh(".placeholder", none, none, dict.fromkeys("あいう", 0))
    for shape in actor.mesh.data.shape_keys.key_blocks[1:]:
        drive(shape, sliders, data_path=f'data.shape_keys.key_blocks["{shape.name}"].value')
    key(actor.mesh, held_poses())
    assert_articulates(actor)
    assert not curves(actor.mesh.data.shape_keys)


def test_a_driver_that_cannot_be_followed_is_named(head, scene, line):
    keys = head.data.shape_keys.key_blocks
    keys["mouthPucker"].driver_add("value").driver.expression = "0"
    assert 'key_blocks["mouthPucker"]' in key(head, held_poses())
    api.remove(scene, head, True)
    keys["jawOpen"].driver_add("value").driver.expression = "frame / 100"
    strip, before = api.add_sound(scene, line, 1), snapshot()
    with pytest.raises(LipwrightError, match=r'driver sets .*"jawOpen".*Capture'):
        api.generate(scene, head, [strip])
    assert snapshot() == before


def test_an_unknown_character_is_told_what_was_found_and_led_to_capture(parts, scene):
    actor = add_face(parts, {"Grin": parts[2]["mouthSmileLeft"], "Puff": parts[2]["cheekPuff"]})
    assert speakers(scene) == []
    with pytest.raises(LipwrightError, match=r"Grin, Puff.*Add a Mouth.*Capture"):
        find_character(actor.mesh)
