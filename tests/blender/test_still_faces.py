"""Generate never succeeds while the face stays still, and says what a character cannot do."""

import bpy
import numpy as np
import pytest
from cast import add_face, add_mesh, assert_articulates, bare_head, jaw_rig, key, make_visemes
from heads import held_poses
from stage import JAW, assert_speaks, curves, gaps_mm, jaw_curve, key_shape, snapshot

from lipwright import api
from lipwright.errors import LipwrightError
from lipwright.options.keying import Keying
from lipwright.options.settings import Settings
from lipwright.scene.characters import find_character
from lipwright.scene.characters.survey import survey


@pytest.fixture
def parts(head):
    return bare_head(head)


def mute_all(head):
    for block in head.data.shape_keys.key_blocks[1:]:
        block.mute = True


def solo(head):
    key_shape(head, "browInnerUp", {1: 0, 9: 1})
    animation = head.data.shape_keys.animation_data
    track = animation.nla_tracks.new()
    track.strips.new("Brows", 1, animation.action)
    track.name, track.is_solo, animation.action = "Acting", True, None


def jaw_key(head):
    return head.data.shape_keys.key_blocks["jawOpen"]


def shut_jaw(head):
    key_shape(head, "jawOpen", {1: 0})
    return jaw_curve(head)


def no_influence(head):
    key_shape(head, "browInnerUp", {1: 0})
    head.data.shape_keys.animation_data.action_influence = 0


SPOILERS = {
    "are locked": lambda head: setattr(shut_jaw(head), "lock", True),
    "curves .* are muted": lambda head: setattr(shut_jaw(head), "mute", True),
    "a modifier overrules": lambda head: shut_jaw(head).modifiers.new("GENERATOR"),
    "influence of 0": no_influence,
    "is only 0.6 to 1": lambda head: setattr(jaw_key(head), "slider_min", 0.6),
    "is pinned": lambda head: setattr(head, "show_only_shape_key", True),
    "Relative is off": lambda head: setattr(head.data.shape_keys, "use_relative", False),
    'muted: "jawOpen"\\.': lambda head: setattr(jaw_key(head), "mute", True),
    'muted: "jawOpen", .* more': mute_all,
    '"Acting" .* soloed': solo,
    "range of the shape key": lambda head: setattr(jaw_key(head), "slider_max", 0.01),
}


def assert_refused_until_mended(scene, obj, strip, cause):
    before = snapshot()
    with pytest.raises(LipwrightError, match=cause) as refusal:
        api.generate(scene, obj, [strip])
    assert snapshot() == before
    ((named, button, stops_speech),) = survey(obj).obstacles
    assert stops_speech
    assert f"Click {button}" in str(refusal.value)
    bpy.ops.lipwright.mend(object=obj.name, cause=named)
    assert not survey(obj).obstacles
    api.generate(scene, obj, [strip])


@pytest.mark.parametrize("cause", SPOILERS)
def test_a_setting_that_stills_shape_keys_is_named_and_one_click_mends_it(scene, head, line, cause):
    SPOILERS[cause](head)
    assert_refused_until_mended(scene, head, api.add_sound(scene, line, 1), cause)
    assert_speaks(head, 1)


@pytest.mark.parametrize("cause", ["Rest Position", "Armature modifier"])
def test_a_setting_that_stills_bones_is_named_and_one_click_mends_it(scene, parts, line, cause):
    actor = jaw_rig(parts)
    if cause == "Rest Position":
        actor.mesh.parent.data.pose_position = "REST"
    else:
        actor.mesh.modifiers[0].show_render = False
    assert_refused_until_mended(scene, actor.mesh, api.add_sound(scene, line, 1), cause)
    assert actor.lips_mm([14])[0, 0] > 6


@pytest.mark.parametrize("output", ["action", "nla"])
def test_a_take_that_was_muted_is_not_generated_again_unseen(scene, head, line, output):
    strip = api.add_sound(scene, line, 1)
    api.generate(scene, head, [strip], keying=Keying(output=output))
    shapes = head.data.shape_keys
    (shapes.animation_data.nla_tracks[-1] if output == "nla" else curves(shapes)[JAW]).mute = True
    assert_refused_until_mended(scene, head, strip, "muted")
    assert_speaks(head, 1)


@pytest.mark.parametrize("when", ["before", "after"])
def test_the_lips_keep_time_with_the_sound_under_time_stretching(scene, head, line, when):
    if when == "after":
        api.speak_file(scene, head, line, 1)
    scene.render.frame_map_old, scene.render.frame_map_new = 100, 125
    if when == "after":
        assert api.staleness(scene, head)
        api.update(scene, head)
    else:
        api.speak_file(scene, head, line, 1)
    assert gaps_mm(head, [103, 104, 105]).min() < 1.5 < 6 < gaps_mm(head, [14])[0]
    assert gaps_mm(head, range(141, 170, 3)).max() < 1


def test_what_stills_only_the_head_or_a_blink_is_a_notice(scene, parts, line):
    actor = jaw_rig(parts, shapes=parts[2])
    actor.mesh.parent.data.pose_position = "REST"
    actor.mesh.data.shape_keys.key_blocks["eyeBlinkLeft"].mute = True
    told = " ".join(api.speak_file(scene, actor.mesh, line, 1))
    assert "Rest Position" in told
    assert '"eyeBlinkLeft"' in told
    assert actor.lips_mm([14])[0, 0] > 6


def test_a_modifier_that_overrules_the_keys_is_found_on_the_evaluated_face(scene, parts, line):
    actor, cast = add_face(parts), add_mesh("Cast", *parts[:2])
    cast.location.x = 1
    tree = bpy.data.node_groups.new("Swap", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    source, out = tree.nodes.new("GeometryNodeObjectInfo"), tree.nodes.new("NodeGroupOutput")
    source.inputs[0].default_value = cast
    tree.links.new(source.outputs["Geometry"], out.inputs[0])
    actor.mesh.modifiers.new("Baked", "NODES").node_group = tree
    with pytest.raises(LipwrightError, match='modifier "Baked" keeps "Face" still'):
        api.speak_file(scene, actor.mesh, line, 1)


def test_shape_keys_on_a_mesh_with_no_vertices_do_no_harm(scene, head, line):
    for parent in (None, head):
        scene.collection.objects.link(empty := bpy.data.objects.new("E", bpy.data.meshes.new("E")))
        empty.parent = parent
        for name in ("Basis", "jawOpen"):
            empty.shape_key_add(name=name)
    api.speak_file(scene, api.only_character(scene, None), line, 1)
    assert_speaks(head, 1)


def test_a_jaw_bone_with_no_weights_is_named(scene, parts, line):
    face = jaw_rig(parts).mesh
    face.vertex_groups.remove(face.vertex_groups["Jaw"])
    with pytest.raises(LipwrightError, match='bone "Jaw" moves no vertex'):
        api.speak_file(scene, face, line, 1)


@pytest.mark.parametrize("edited", ["Face", "Rig"])
def test_a_character_in_edit_mode_is_not_taken_for_still(scene, parts, line, edited):
    actor = jaw_rig(parts, shapes=visemes_of(parts))
    bpy.context.view_layer.objects.active = scene.objects[edited]
    bpy.ops.object.mode_set(mode="EDIT")
    api.speak_file(scene, actor.mesh, line, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert actor.lips_mm([14])[0, 0] > 6


def test_a_jaw_whose_rotation_mode_was_changed_is_keyed_again_with_one_click(parts):
    actor = jaw_rig(parts)
    key(actor.mesh, held_poses())
    actor.mesh.parent.pose.bones["Jaw"].rotation_mode = "XYZ"
    assert "rotation mode" in survey(actor.mesh).obstacles[0][0]
    bpy.ops.lipwright.mend(object="Rig")
    assert not survey(actor.mesh).obstacles
    assert_articulates(actor, rounds=False)


def test_checking_keeps_the_frame_and_a_pose_that_is_not_keyed_yet(scene, head, line):
    prop = add_mesh("Prop", np.eye(3) + 5, np.array([(0, 1, 2)]))
    prop.keyframe_insert("location", frame=1)
    scene.frame_set(77)
    prop.location.x = 3
    api.speak_file(scene, head, line, 1)
    assert (scene.frame_current, prop.location.x, len(bpy.data.scenes)) == (77, 3, 1)


def visemes_of(parts):
    return dict(zip(["viseme_aa", "viseme_I", "viseme_U"], make_visemes(parts[2]), strict=True))


@pytest.mark.parametrize("jaw", ["empty", "a corrective", "on the teeth", "like all its set"])
def test_visemes_speak_beside_a_jaw_shape_that_opens_no_lips(parts, jaw):
    shapes = parts[2] | {"jawOpen": 0.05 * parts[2]["jawOpen"] * (jaw == "a corrective")}
    if jaw == "like all its set":
        shapes = dict.fromkeys(shapes, 0)
    visemes = visemes_of(parts) | {"viseme_E": 0.4 * parts[2]["jawOpen"]}
    actor = add_face(parts, shapes | visemes | {"viseme_O": 1.2 * visemes["viseme_U"]})
    if jaw == "on the teeth":
        teeth, down = parts[0][parts[3][0]] + np.eye(3) / 100, np.array((0, 0, -0.03))
        add_mesh("Teeth", teeth, np.array([(0, 1, 2)]), {"jawOpen": down}, actor.mesh)
    assert key(actor.mesh, held_poses()) == ""
    assert_articulates(actor)
    assert actor.held()[0]["ah"] > 16


def test_a_jaw_bone_speaks_with_the_shapes_beside_an_empty_jaw_shape(parts):
    actor = jaw_rig(parts, shapes=parts[2] | {"jawOpen": 0})
    key(actor.mesh, held_poses())
    assert_articulates(actor)


def test_an_empty_jaw_shape_with_nothing_else_to_open_the_mouth_is_named(parts):
    with pytest.raises(LipwrightError, match='"jawOpen" of "Face" is empty'):
        find_character(add_face(parts, parts[2] | {"jawOpen": 0}).mesh)


def test_a_theatrical_take_opens_visemes_clearly_wider(scene, parts, line):
    shapes = visemes_of(parts) | {"viseme_E": 0.35 * parts[2]["jawOpen"]}
    actor, strip, peaks = add_face(parts, shapes), api.add_sound(scene, line, 1), []
    for settings in (Settings(), Settings(style="Theatrical", style_strength=2)):
        api.generate(scene, actor.mesh, [strip], settings)
        gaps = actor.lips_mm(range(1, 110))[0]
        peaks.append(np.sort(gaps)[-8:].mean())
        assert gaps[102:105].min() < 1.5
    assert peaks[1] > 1.25 * peaks[0]


def test_the_panel_lists_what_a_character_cannot_do(parts):
    assert survey(add_face(parts).mesh).lacks == ()
    assert survey(jaw_rig(parts).mesh).lacks == ("blink", "smile")
    lidless = parts[2] | {"eyeBlinkLeft": 0, "eyeBlinkRight": 0}
    assert survey(add_face(parts, lidless).mesh).lacks == ("blink",)
    assert survey(add_face(parts, visemes_of(parts)).mesh).lacks == ("blink", "smile", "look")
    assert survey(add_mesh("Bare", *parts[:2])).has_no_mouth
