"""Add a Mouth on real meshes, measured on their evaluated vertices."""

import bare
import bmesh
import bpy
import cast
import numpy as np
import pytest
from heads import MOMENTS, held_poses
from mathutils import Euler, Matrix

from lipwright import api
from lipwright.cli import main
from lipwright.errors import LipwrightError
from lipwright.mouths.guess import guess_marks
from lipwright.mouths.picture import look
from lipwright.mouths.surface import Surface
from lipwright.mouths.views import views
from lipwright.options.mouths import MARKS as MARKS_PROPERTY
from lipwright.scene.characters import NoMouthError, find_character
from lipwright.scene.characters.measure import coordinates, key_moves, triangles
from lipwright.scene.mouths.body import Body, at_rest, meshes_of
from lipwright.scene.mouths.colours import read

MARKS, NO_EYES = bare.SUZANNE_MARKS, api.MouthOptions(blinks=False)
KINDS = {
    "lee": "lips",
    "demosthenes": "lips",
    "buck_bunny": "lips",
    "skater": "drawn",
    "oobi": "drawn",
    "kaykit_rogue": "drawn",
    "fox": "jaw",
    "dogue": "jaw",
    "dragon": "jaw",
    "goat": "jaw",
}


def load(shared, name):
    if name in ("skater", "dogue", "q_flamingo") and bpy.app.version >= (5, 2):
        pytest.skip("This file is compressed with Draco, and the bpy 5.2 wheel cannot decode that.")
    return bare.load(shared, name)


def gaps(obj):
    """In each held pose, as a share of the mouth's width, once it has been keyed."""
    character = find_character(obj)
    assert not character.notices
    cast.key(obj, held_poses())
    mouth, lips = character.rig.mouth, bpy.data.objects[character.rig.mesh]
    for each in character.members:
        if each.type == "ARMATURE":
            each.data.pose_position = "REST"
    actor = cast.Actor(lips, None, 1)
    points = {name: actor.points(cast.frame_of(name))[mouth.vertices] for name in MOMENTS}
    return {name: mouth.gap(each) / mouth.width(points["silence"]) for name, each in points.items()}


def assert_speaks(obj):
    gap = gaps(obj)
    assert -0.06 < gap["p"] < 0.03
    assert gap["ah"] > max(0.15, gap["ee"], gap["oo"])


def snapshot(obj):
    mesh = obj.data
    keys = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    arrays = [coordinates(mesh.vertices), read(mesh.loops, "vertex_index", 1, np.int32)]
    arrays += [read(mesh.edges, "vertices", 2, np.int32), read(mesh.corner_normals, "vector", 3)]
    arrays += [read(layer.uv, "vector", 2) for layer in mesh.uv_layers]
    arrays += [coordinates(key.points) for key in keys]
    return (
        [each.tobytes() for each in arrays],
        [[(g.group, g.weight) for g in vertex.groups] for vertex in mesh.vertices],
        sorted(name for name in mesh.attributes.keys() if name[0] != "." and name != "sharp_edge"),  # noqa: SIM118
        [key.name for key in keys],
        (list(mesh.materials), list(mesh.keys()), MARKS_PROPERTY in obj),
        [len(each) for each in (bpy.data.objects, bpy.data.meshes, bpy.data.materials)],
    )


def facing(*objects):
    """Their surface, with +Y up and +Z forward."""
    body = Body(list(objects), as_shown=True)
    return body.surface.moved(body.surface.points[:, [0, 2, 1]] * (1, 1, -1))


def front_view(*objects):
    """The depth of Suzanne's muzzle."""
    return look(facing(*objects), (-0.501, -1.101, 0), (0.5, 0, 1), 0.02).depth.clip(0)


def eyes_shown(obj, marks=((0.35, 0.24), (-0.35, 0.24)), reach=0.12):
    """Round each of these, the share of a front view that shows anything but the skin."""
    surface = facing(obj)
    skin, shares = np.bincount(surface.islands).argmax(), []
    for x, y in marks:
        picture = look(surface, (x - reach, y - reach, -9), (x + reach, y + reach, 9), reach / 10)
        shares.append(np.mean(surface.islands[surface.triangles[picture.spots[0], 0]] != skin))
    return shares


def halve(obj):
    edit = bmesh.new()
    edit.from_mesh(obj.data)
    bmesh.ops.delete(edit, geom=[v for v in edit.verts if v.co.x < -1e-4])
    edit.to_mesh(obj.data)
    obj.modifiers.new("Mirror", "MIRROR")


def rigged(obj):
    armature = cast.add_armature("Rig", [("Head", "", (0, 0, -1), (0, 0, 1))])
    cast.skin(obj, armature, {"Head": np.ones(len(obj.data.vertices))})
    return armature.pose.bones["Head"]


@pytest.mark.parametrize("name", KINDS)
def test_a_bare_character_speaks_from_three_marks_and_only_its_face_moves(shared, name):
    obj, marks = load(shared, name)
    assert api.add_mouth(obj, marks, NO_EYES).kind == KINDS[name]
    reach = 3.5 * np.linalg.norm(marks[0] - marks[1])
    for each in (each for each in bpy.data.objects if each.type == "MESH" and each.data.shape_keys):
        keys = each.data.shape_keys.key_blocks
        moves = np.any([key_moves(key).any(axis=1) for key in keys[1:]], axis=0)
        matrix = np.array(each.matrix_world)
        moving = coordinates(keys[0].points)[moves] @ matrix[:3, :3].T + matrix[:3, 3]
        assert np.linalg.norm(moving - marks[:2].mean(axis=0), axis=1).max() < reach
    assert_speaks(obj)


@pytest.mark.parametrize("name", ["demosthenes", "fox"])
def test_cut_lips_have_no_skin_between_them_and_look_the_same_at_rest(shared, name):
    obj, marks = load(shared, name)
    before = coordinates(obj.data.vertices)
    api.add_mouth(obj, marks, NO_EYES)
    mesh, rig = obj.data, find_character(obj).rig
    assert (coordinates(mesh.vertices)[: len(before)] == before).all()
    opened = coordinates(mesh.shape_keys.key_blocks["jawOpen"].points).astype(float)
    upper, lower = rig.mouth.vertices[:2, 0]
    way = Surface.of(opened, triangles(mesh)).distances(np.array([upper]), np.inf)[lower]
    assert way > 1.4 * np.linalg.norm(opened[upper] - opened[lower])


@pytest.mark.parametrize("name", ["skater", "q_char", "fox", "lee"])
def test_the_marks_are_guessed(shared, name):
    obj, marks = load(shared, name)
    off = np.linalg.norm(api.add_mouth(obj).marks.mouth - marks, axis=1)
    assert off.max() < 0.35 * np.linalg.norm(marks[0] - marks[1])


@pytest.mark.parametrize("name", ["kaykit_barbarian", "q_flamingo"])
def test_no_mouth_is_guessed_on_a_hat_or_the_top_of_a_head(shared, name):
    obj, marks = load(shared, name)
    with at_rest(meshes := meshes_of(obj)):
        body = Body(meshes)
    for n, (view,) in enumerate(views(body.surface, body.paint, body.on_head, body.uprights)):
        guess = guess_marks(view, body.on_head, is_front=n == 0)
        assert guess is None or np.abs(guess.mouth - marks).max() < 0.5 * guess.width


@pytest.mark.parametrize("higher", [None, 0.04, -0.04])
def test_suzanne_is_seen_to_speak_and_keeps_her_mouth_shut_in_a_pause(higher):
    obj = bare.suzanne()
    bpy.ops.mesh.primitive_cube_add()  # As in the startup file.
    before = front_view(obj)
    marks = higher and MARKS + np.outer((1, 1, 0), (0, 0, higher))
    assert api.add_mouth(obj, marks).kind == "lips"
    assert front_view(obj, *obj.children) == pytest.approx(before, abs=0.02)
    assert_speaks(obj)
    seen = {}
    for name in ("silence", "p", "ah"):
        bpy.context.scene.frame_set(cast.frame_of(name))
        picture = look(facing(obj), (-0.051, -1.101, 0), (0.05, -0.6, 1), 0.02)
        inside = picture.is_hit & (Body([obj]).paint(picture.spots)[..., 1] < 0.4)  # It is dark.
        seen[name] = inside.sum(axis=0).max() * 0.02, bare.shown(obj)[:, 2].min()
    assert seen["silence"][0] == seen["p"][0] == 0
    assert seen["ah"][0] > 0.09
    assert seen["ah"][1] < seen["silence"][1] - 0.06


def test_a_blink_hides_suzannes_eyeballs():
    api.add_mouth(obj := bare.suzanne(), MARKS)
    assert [share > 0 for share in eyes_shown(obj)] == [True, True]
    obj.data.shape_keys.key_blocks["eyeBlinkLeft"].value = 1
    left, right = eyes_shown(obj)
    assert left < 0.05 * right


def test_with_no_face_to_be_seen_it_asks_and_changes_nothing(scene):
    bpy.ops.mesh.primitive_uv_sphere_add()
    before = snapshot(obj := bpy.context.object)
    with pytest.raises(LipwrightError, match="not sure where the mouth"):
        api.add_mouth(obj)
    assert snapshot(obj) == before


@pytest.mark.parametrize("kind", ["lips", "jaw", "drawn"])
def test_remove_mouth_gives_the_mesh_back_exactly_even_after_saving(kind, tmp_path):
    obj = bare.suzanne()
    rigged(obj)
    obj.data.shade_smooth()
    obj.data.normals_split_custom_set_from_vertices([(0, -1, 0)] * len(obj.data.vertices))
    obj.shape_key_add(name="Basis")
    obj.shape_key_add(name="Ears").points[500].co.z += 1
    before = snapshot(obj)
    for _ in range(2):
        api.add_mouth(obj, MARKS, api.MouthOptions(kind))
    assert np.count_nonzero(key_moves(obj.data.shape_keys.key_blocks["Ears"]).round(5)) == 1
    assert all(vertex.groups[0].weight == pytest.approx(1) for vertex in obj.data.vertices)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "monkey.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "monkey.blend"))
    obj = bpy.data.objects["Suzanne"]
    assert api.remove_mouth(obj) == []
    after = snapshot(obj)
    assert (after[:5], after[5][:2]) == (before[:5], before[5][:2])
    with pytest.raises(NoMouthError):
        find_character(obj)


def test_remove_mouth_keeps_what_was_modelled_since():
    obj = bare.suzanne()
    api.add_mouth(obj, MARKS, NO_EYES)
    for points in (obj.data.vertices, obj.data.shape_keys.reference_key.points):
        points[500].co.z = 3
    assert "edits are kept" in api.remove_mouth(obj)[0]
    assert coordinates(obj.data.vertices)[:, 2].max() == 3
    surface = Surface.of(coordinates(obj.data.vertices).astype(float), triangles(obj.data))
    assert len(surface.topology.borders) == 42  # Those of the eyes.


@pytest.mark.parametrize("kind", ["lips", "drawn"])
def test_a_mirrored_and_subdivided_head_speaks_with_no_split_down_the_middle(kind):
    halve(obj := bare.suzanne())
    obj.modifiers.new("Subdivision", "SUBSURF")
    api.add_mouth(obj, MARKS, api.MouthOptions(kind))
    count = len(bare.shown(obj))
    for key in obj.data.shape_keys.key_blocks:
        key.value = 0.5
    assert len(bare.shown(obj)) == count
    for key in obj.data.shape_keys.key_blocks:
        key.value = 0
    obj.modifiers["Subdivision"].show_viewport = False
    assert_speaks(obj)


@pytest.mark.parametrize("kind", ["lips", "drawn"])
def test_any_scale_facing_and_pose_give_the_same_face(kind):
    faces = []
    for matrix in (Matrix(), Matrix.LocRotScale((3, 4, 5), Euler((0.3, 0.2, 2)), (0.01,) * 3)):
        bone = rigged(obj := bare.suzanne())
        obj.parent.matrix_world = matrix
        if matrix != Matrix():
            bone.rotation_quaternion = Euler((0.5, 0.9, 0)).to_quaternion()
        bpy.context.view_layer.update()
        posed = np.array(matrix @ bone.matrix @ bone.bone.matrix_local.inverted())
        api.add_mouth(obj, MARKS @ posed[:3, :3].T + posed[:3, 3], api.MouthOptions(kind))
        assert obj.parent.data.pose_position == "POSE"
        (part,) = obj.children
        part.data.shape_keys.key_blocks["jawOpen"].value = 0.5
        faces.append((bare.shown(part) - posed[:3, 3]) @ np.linalg.inv(posed[:3, :3]).T)
    assert faces[1] == pytest.approx(faces[0], abs=0.02)


def test_a_stripped_head_keeps_its_own_teeth_and_blinks(head):
    rest, _, shapes, lips = parts = cast.bare_head(head)
    obj = cast.add_mesh("Head", *parts[:2])
    chin = rest[lips[0]] + (0, 0.004, -0.038)
    added = api.add_mouth(obj, [*rest[list(lips[2:])], chin])
    assert added.notices == []
    assert not obj.children
    keys = obj.data.shape_keys.key_blocks
    islands = Surface.of(rest.astype(float), parts[1]).islands
    skin = islands == islands[lips[0]]
    assert np.corrcoef(key_moves(keys["jawOpen"])[skin, 2], shapes["jawOpen"][skin, 2])[0, 1] > 0.9
    keys["eyeBlinkLeft"].value = 1
    left, right = eyes_shown(obj, added.marks.eyes[:, ::2], 0.005)
    assert left < 0.1 * right
    cast.key(obj, held_poses())
    cast.assert_articulates(cast.Actor(obj, lips))


def test_a_rig_with_only_visemes_gains_blinks_brows_and_a_smile(head):
    rest, faces, shapes, _ = cast.bare_head(head)
    visemes = dict(zip(("aa", "ih", "ou"), cast.make_visemes(shapes), strict=True))
    obj = cast.add_mesh("Head", rest, faces, visemes)
    assert api.add_mouth(obj).kind == ""
    assert not {"blink", "smile"} & set(find_character(obj).lacks)
    names = set(obj.data.shape_keys.key_blocks.keys())
    assert "browInnerUp" in names
    assert "jawOpen" not in names
    assert len(obj.data.vertices) == len(rest)


@pytest.mark.parametrize("kind", ["lips", "drawn"])
def test_a_take_still_plays_when_its_mouth_is_made_again(kind):
    api.add_mouth(obj := bare.suzanne(), MARKS, api.MouthOptions(kind))
    cast.key(obj, held_poses())
    api.add_mouth(obj, MARKS * (1.1, 1, 1), api.MouthOptions(kind, "anime"))
    bpy.context.scene.frame_set(cast.frame_of("ah"))
    assert obj.children[0].data.shape_keys.key_blocks["jawOpen"].value > 0.2


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        (MARKS[[0, 0, 2]], "different points"),
        (MARKS[:2], "different points"),
        (MARKS * np.nan, "different points"),
        (MARKS + 5, "not on the character"),
        (MARKS[[0, 1, 1]], "not below the mouth"),
    ],
)
def test_bad_marks_are_refused_and_the_mouth_stays(marks, message):
    api.add_mouth(obj := bare.suzanne(), MARKS, NO_EYES)
    before = snapshot(obj)
    with pytest.raises(LipwrightError, match=message):
        api.add_mouth(obj, marks)
    assert snapshot(obj) == before


def test_the_command_saves_a_character_that_speaks(tmp_path):
    bare.suzanne()
    bpy.ops.wm.save_as_mainfile(filepath=str(scene := tmp_path / "in.blend"))
    command = ["add-mouth", "--scene", str(scene), "--marks", *map(str, MARKS.ravel())]
    assert main([*command, "--out", str(scene)]) == 1
    assert main([*command, "--kind", "drawn", "--out", str(tmp_path / "out.blend")]) == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    assert_speaks(bpy.data.objects["Suzanne"])


def test_an_added_mouth_speaks_in_blenders_own_gltf_export(tmp_path):
    api.add_mouth(obj := bare.suzanne(), MARKS, api.MouthOptions("drawn", blinks=False))
    cast.key(obj, held_poses())
    bpy.context.scene.frame_set(cast.frame_of("ah"))
    name, wanted = obj.children[0].name, bare.shown(obj.children[0])
    bpy.ops.export_scene.gltf(filepath=(path := str(tmp_path / "monkey.glb")))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    bpy.context.scene.frame_set(cast.frame_of("ah"))
    found = bare.shown(bpy.data.objects[name])
    assert np.ptp(found, axis=0) == pytest.approx(np.ptp(wanted, axis=0), abs=0.005)
