"""Capture, the editable mapping and its presets, and drawn mouths."""

import bpy
import numpy as np
import pytest
from cast import (
    Actor,
    add_armature,
    add_mesh,
    assert_articulates,
    banana,
    bare_head,
    frame_of,
    jaw_rig,
    key,
    make_visemes,
)
from heads import STILL, held_poses
from stage import curves, reopen
from test_linked import instance, link

from lipwright import api
from lipwright.errors import LipwrightError
from lipwright.scene.characters import find_character, speakers

OPS = bpy.ops.lipwright
SHOWN = {"silence": "X", "ah": "D", "p": "A", "oo": "F", "f": "G", "ee": "B", "l": "H"}
CUES = "ABCDEFGHX"


@pytest.fixture
def stranger(head):
    """Its shapes have names that no family has, and one of them makes it who it is."""
    rest, faces, shapes, lips = bare_head(head)
    own = dict(zip(["Gape", 'Gr"in]', "Kiss"], make_visemes(shapes), strict=True))
    actor = Actor(add_mesh("Face", rest, faces, own | {"Stout": shapes["cheekPuff"]}), lips)
    actor.mesh.data.shape_keys.key_blocks["Stout"].value = 0.3
    return actor


def capture_all(actor):
    name, keys = actor.mesh.name, actor.mesh.data.shape_keys.key_blocks
    OPS.capture_rest(object=name)
    for shape, block in zip(("aa", "ih", "ou"), keys[1:], strict=False):
        block.value = 1
        OPS.capture(object=name, shape=shape)
        assert block.value == 0


def test_three_captured_poses_speak_after_saving_and_renaming(stranger, tmp_path):
    capture_all(stranger)
    stranger.mesh.name = "Renamed"
    actor = stranger._replace(mesh=reopen(tmp_path).objects["Renamed"])
    assert key(actor.mesh, held_poses()) == ""
    assert_articulates(actor)
    assert not any("Stout" in path for path in curves(actor.mesh.data.shape_keys))


def test_hair_that_is_hidden_while_posing_is_no_part_of_the_pose(stranger):
    hair = add_mesh("Hair", np.eye(3), np.array([(0, 1, 2)]), None, stranger.mesh)
    OPS.capture_rest(object="Face")
    hair.hide_set(True)
    stranger.mesh.data.shape_keys.key_blocks["Gape"].value = 1
    OPS.capture(object="Face", shape="aa")
    key(stranger.mesh, held_poses())
    assert_articulates(stranger, rounds=False)
    assert hair.hide_get()
    assert not hair.animation_data


def test_capture_asks_for_rest_first_and_for_a_pose_that_differs(stranger):
    with pytest.raises(RuntimeError, match="Capture Rest first"):
        OPS.capture(object="Face", shape="aa")
    OPS.capture_rest(object="Face")
    with pytest.raises(RuntimeError, match="same as the resting"):
        OPS.capture(object="Face", shape="aa")


def test_a_mapping_that_never_opens_the_mouth_asks_for_ah(stranger):
    OPS.capture_rest(object="Face")
    stranger.mesh.data.shape_keys.key_blocks["Kiss"].value = 1
    OPS.capture(object="Face", shape="ou")
    with pytest.raises(LipwrightError, match="Capture Ah"):
        key(stranger.mesh, held_poses())


@pytest.mark.parametrize("opener", ["A", "jawOpen"])
def test_capturing_a_closure_shuts_lips_that_no_known_shape_could(head, opener):
    rest, faces, shapes, lips = bare_head(head)
    own = {opener: 0.5 * shapes["jawOpen"], "Zip": -0.12 * shapes["jawOpen"]}
    actor = Actor(add_mesh("Face", rest - own["Zip"], faces, own), lips)
    zipper = actor.mesh.data.shape_keys.key_blocks["Zip"]
    zipper.value = 0.01  # One that is set is part of the face, and is not guessed at.
    assert "capture M B P" in key(actor.mesh, held_poses())
    zipper.value = 0
    OPS.capture_rest(object="Face")
    zipper.value = 1
    OPS.capture(object="Face", shape="PP")
    gap, _ = actor.held()
    assert abs(gap["p"]) < 0.5
    assert gap["ah"] > 9


def test_the_banana_speaks_through_capture_or_from_its_files_names(shared):
    actor = banana(shared)
    keys = actor.mesh.data.shape_keys.key_blocks
    for number, block in enumerate(keys[1:]):
        block.name = f"target_{number}"
    assert "Read VRM Names" in key(actor.mesh, held_poses())
    api.remove(bpy.context.scene, actor.mesh, True)
    OPS.capture_rest(object="Armature")
    keys["target_13"].value = 1
    OPS.capture(object="Armature", shape="aa")
    key(actor.mesh, held_poses())
    assert np.abs(actor.points(frame_of("ah")) - actor.points(frame_of("p"))).max() > 6
    api.remove(bpy.context.scene, actor.mesh, True)
    OPS.clear_mapping(object="Armature")
    OPS.read_vrm_names(object="Armature", filepath=str(shared / "heads/characters/cool_banana.vrm"))
    assert find_character(actor.mesh).description.startswith("Oculus")


@pytest.mark.parametrize("how", ["posed", "asset"])
def test_a_captured_bone_survives_a_change_of_rotation_mode(head, how):
    actor = jaw_rig(bare_head(head), "Chomper")
    rig = actor.mesh.parent
    bone = rig.pose.bones["Chomper"]
    if how == "posed":
        OPS.capture_rest(object="Rig")
    axis = bone.bone.matrix_local.to_3x3().transposed().col[0]
    bone.rotation_quaternion = (np.cos(0.09), *(axis * float(np.sin(0.09))))
    if how == "posed":
        OPS.capture(object="Rig", shape="aa")
    else:
        bone.keyframe_insert("rotation_quaternion", frame=7)
        pose = rig.animation_data.action
        pose.asset_mark()
        rig.animation_data_clear()
        bone.rotation_quaternion = (1, 0, 0, 0)
        OPS.capture_asset(object="Rig", shape="aa", action=pose.name)
        assert tuple(bone.rotation_quaternion) == (1, 0, 0, 0)
    bone.rotation_mode = "YZX"
    key(rig, held_poses())
    assert_articulates(actor, rounds=False)


def test_gain_and_offset_change_the_keys_at_once_and_a_p_stays_shut(head, scene):
    actor = Actor(add_mesh("Face", *(parts := bare_head(head))[:3]), parts[3])
    key(actor.mesh, held_poses(), settings=STILL)
    OPS.edit_mapping(object="Face")
    before = actor.held()[0]
    rows = {row.source: row for row in actor.mesh.lipwright_mapping.rows}
    rows["jawOpen"].gain = 1.5
    rows["browInnerUp"].offset = 0.4
    after = actor.held()[0]
    assert after["ah"] > before["ah"] + 3
    assert abs(after["p"]) < 0.5
    scene.frame_set(frame_of("ah"))
    assert actor.mesh.data.shape_keys.key_blocks["browInnerUp"].value == pytest.approx(0.4)


def test_a_row_can_be_added_previewed_and_removed(stranger, scene):
    OPS.add_mapping_row(object="Face", shape="jawOpen", channel="Gape (Face)")
    OPS.preview_shape(object="Face", shape="jawOpen")
    assert stranger.lips_mm([None])[0, 0] > 15
    OPS.preview_shape(object="Face")
    assert stranger.lips_mm([None])[0, 0] < 1
    OPS.remove_mapping_row(object="Face")
    assert not find_character(stranger.mesh).is_edited


def test_a_preset_moves_another_character_with_the_same_rig(stranger, scene, tmp_path):
    twin = stranger.mesh.copy()
    twin.name, twin.data = "Twin", twin.data.copy()
    scene.collection.objects.link(twin)
    capture_all(stranger)
    OPS.save_mapping(object="Face", filepath=str(tmp_path / "faces"))
    OPS.load_mapping(object="Twin", filepath=str(tmp_path / "faces.json"))
    key(twin, held_poses())
    assert_articulates(stranger._replace(mesh=twin))
    assert not curves(stranger.mesh.data.shape_keys)
    other = add_mesh("Other", np.eye(3) + 9, np.array([(0, 1, 2)]))
    with pytest.raises(RuntimeError, match=r"key_blocks.*does not have"):
        OPS.load_mapping(object="Other", filepath=str(tmp_path / "faces.json"))
    assert not other.lipwright_mapping.rows


def test_a_mapping_from_a_newer_release_is_refused_and_kept(stranger):
    capture_all(stranger)
    stranger.mesh.lipwright_mapping.version += 1
    with pytest.raises(LipwrightError, match="newer Lipwright"):
        find_character(stranger.mesh)
    with pytest.raises(RuntimeError, match="newer Lipwright"):
        OPS.clear_mapping(object="Face")
    assert len(stranger.mesh.lipwright_mapping.rows) == 3


def test_a_mapping_in_the_asset_file_reaches_each_linked_instance(stranger, tmp_path):
    capture_all(stranger)
    bpy.data.collections["Hero"].objects.link(stranger.mesh)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "asset.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, hero = bpy.context.scene, link(tmp_path / "asset.blend")
    _, second = (api.make_editable(scene, instance(scene, hero, x)) for x in (1, 2))
    key(second, held_poses())
    faces = [obj for obj in reopen(tmp_path).objects if obj.type == "MESH"]
    silent, speaking = (stranger._replace(mesh=f) for f in sorted(faces, key=lambda f: f.name))
    assert_articulates(speaking)
    assert silent.held()[0]["ah"] < 1


@pytest.mark.parametrize("asset", ["unknown", "mapped"])
def test_a_linked_character_is_captured_in_the_shot(head, tmp_path, asset):
    actor = jaw_rig(bare_head(head), "Chomper")

    def capture_ah(rig, half_angle):
        OPS.capture_rest(object=rig.name)
        bone = rig.pose.bones["Chomper"]
        axis = bone.bone.matrix_local.to_3x3().transposed().col[0]
        bone.rotation_quaternion = (np.cos(half_angle), *(axis * float(np.sin(half_angle))))
        OPS.capture(object=rig.name, shape="aa")

    if asset == "mapped":
        capture_ah(actor.mesh.parent, 0.01)
    for obj in (actor.mesh, actor.mesh.parent):
        bpy.data.collections["Hero"].objects.link(obj)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "asset.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    capture_ah(api.make_editable(scene, instance(scene, link(tmp_path / "asset.blend"))), 0.09)
    key(reopen(tmp_path).objects["Rig"], held_poses())
    assert_articulates(actor._replace(mesh=reopen(tmp_path).objects["Face"]), rounds=False)


def add_cut_outs(scene, names, parent="an empty"):
    card = np.eye(3), np.array([(0, 1, 2)])
    if parent == "an empty":
        scene.collection.objects.link(root := bpy.data.objects.new("Puppet", None))
    elif parent == "a mesh":
        root = add_mesh("Puppet", *card)
    else:
        root = add_armature("Puppet", [("Head", "", (0, 0, 0), (0, 0, 1))])
    return root, [add_mesh(name, *card, None, root) for name in names]


def on_show(scene, moment):
    """The children that the viewport evaluates, which must be those that would render."""
    scene.frame_set(frame_of(moment))
    shown = {each.object.name for each in bpy.context.evaluated_depsgraph_get().object_instances}
    children = [obj for obj in scene.objects if obj.parent]
    assert all(obj.hide_render != (obj.name in shown) for obj in children)
    return {obj.name for obj in children} & shown


@pytest.mark.parametrize("parent", ["an empty", "a mesh", "an armature"])
def test_children_named_after_cues_are_a_cut_out_mouth(scene, tmp_path, parent):
    root, mouths = add_cut_outs(scene, [*(f"mouth_{cue}" for cue in CUES), "Nose"], parent)
    add_mesh("Tongue", np.eye(3), np.array([(0, 1, 2)]), None, mouths[CUES.index("H")])
    assert speakers(scene) == [root]
    key(mouths[2], held_poses())
    scene = reopen(tmp_path)
    for moment, cue in SHOWN.items():
        assert on_show(scene, moment) == {"Nose", f"mouth_{cue}", *["Tongue"] * (cue == "H")}


def test_lettered_children_that_are_no_mouth_are_left_alone(scene):
    add_cut_outs(scene, [f"Wall_{cue}" for cue in CUES])
    assert speakers(scene) == []


@pytest.mark.parametrize("how", ["the eye", "hide_viewport", "hide_render"])
def test_capture_sees_which_child_is_shown(scene, how):
    root, mouths = add_cut_outs(scene, ["Shut", "Wide", "Round"])

    def show_only(shown):
        for obj in mouths:
            obj.hide_set(obj != shown) if how == "the eye" else setattr(obj, how, obj != shown)

    show_only(mouths[0])
    OPS.capture_rest(object="Puppet")
    for shape, obj in (("aa", mouths[1]), ("ou", mouths[2])):
        obj.hide_viewport = False
        show_only(obj)
        OPS.capture(object="Puppet", shape=shape)
    key(root, held_poses())
    for moment, name in {"silence": "Shut", "ah": "Wide", "p": "Shut", "oo": "Round"}.items():
        assert on_show(scene, moment) == {name}


def add_drawing(scene, layers):
    datas = getattr(bpy.data, "grease_pencils_v3", None)
    data = (bpy.data.grease_pencils if datas is None else datas).new("Mouth")
    obj = bpy.data.objects.new("Mouth", data)
    scene.collection.objects.link(obj)
    for name, frames in layers.items():
        layer = data.layers.new(name)
        for frame, points in frames.items():
            layer.frames.new(frame).drawing.add_strokes([points])
    return obj


def evaluated(scene, data, moment):
    scene.frame_set(frame_of(moment))
    return data.evaluated_get(bpy.context.evaluated_depsgraph_get())


def test_grease_pencil_layers_named_after_cues_show_one_at_a_time(scene):
    mouth = add_drawing(scene, {name: {1: 2} for name in ("Face", *(f"mouth_{c}" for c in CUES))})
    assert speakers(scene) == [mouth]
    key(mouth, held_poses())
    for moment, cue in SHOWN.items():
        scene.frame_set(frame_of(moment))
        assert {each.name for each in mouth.data.layers if not each.hide} == {
            "Face",
            f"mouth_{cue}",
        }


def test_a_layers_drawings_are_shown_in_the_order_of_the_cues(scene):
    mouth = add_drawing(scene, {"Mouths": {5 * n + 1: n + 2 for n in range(len(CUES))}})
    OPS.set_up_drawings(object="Mouth", kind="GREASE_PENCIL", cue_set="rhubarb")
    key(mouth, held_poses())
    for moment, cue in SHOWN.items():
        drawing = evaluated(scene, mouth, moment).data.layers[0].current_frame().drawing
        assert len(drawing.strokes[0].points) == CUES.index(cue) + 2


def add_card(node_type):
    card = add_mesh("Card", np.eye(3), np.array([(0, 1, 2)]))
    material = bpy.data.materials.new("Mouth")
    if not material.node_tree:
        material.use_nodes = True
    card.data.materials.append(material)
    return card, material.node_tree.nodes.new(node_type)


def test_an_image_sequence_shows_each_cues_picture(scene, tmp_path):
    picture = bpy.data.images.new("Mouth", 1, 1)
    for number in range(len(CUES)):
        picture.save(filepath=str(tmp_path / f"mouth_{number + 10:03}.png"))
    card, node = add_card("ShaderNodeTexImage")
    node.image = bpy.data.images.load(str(tmp_path / "mouth_010.png"))
    node.image.source = "SEQUENCE"
    OPS.set_up_drawings(object="Card", kind="IMAGES", cue_set="rhubarb")
    key(card, held_poses())
    for moment, cue in SHOWN.items():
        shown = evaluated(scene, card.active_material, moment).node_tree.nodes[node.name]
        assert shown.image_user.frame_current == CUES.index(cue) + 10


def test_a_sprite_sheet_slides_to_each_cues_cell_with_stepped_keys(scene):
    card, node = add_card("ShaderNodeMapping")
    OPS.set_up_drawings(object="Card", kind="SPRITES", cue_set="rhubarb", columns=5, rows=2)
    key(card, held_poses())
    for moment, cue in SHOWN.items():
        scene.frame_set(frame_of(moment))
        row, column = divmod(CUES.index(cue), 5)
        assert node.inputs[1].default_value[:2] == pytest.approx((column / 5, -row / 2))
    (curve,) = curves(node.id_data).values()
    assert {point.interpolation for point in curve.keyframe_points} == {"CONSTANT"}


def test_an_integer_property_counts_preston_blairs_mouths(scene):
    empty = bpy.data.objects.new("Puppet", None)
    scene.collection.objects.link(empty)
    empty["mouth"] = 0
    with pytest.raises(RuntimeError, match="no number at lips"):
        OPS.set_up_drawings(object="Puppet", kind="PROPERTY", data_path="lips")
    OPS.set_up_drawings(
        object="Puppet", kind="PROPERTY", cue_set="preston-blair", data_path="mouth", first=1
    )
    key(empty, held_poses())
    for moment, number in {"ah": 1, "oo": 7, "p": 8, "f": 9, "end": 10}.items():
        scene.frame_set(frame_of(moment))
        assert empty["mouth"] == number
