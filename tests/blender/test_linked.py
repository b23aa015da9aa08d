"""Characters that are linked from an asset file, through save and reopen."""

import bpy
import pytest
from cast import Actor, rigify
from stage import assert_rests, assert_speaks, reopen, snapshot

from lipwright import api
from lipwright.errors import LipwrightError
from lipwright.scene.characters.members import members


def link(path):
    with bpy.data.libraries.load(str(path), link=True) as (_, wanted):
        wanted.collections = ["Hero"]
    return wanted.collections[0]


def instance(scene, collection, x=0):
    empty = bpy.data.objects.new("Hero", None)
    empty.instance_type, empty.instance_collection, empty.location.x = "COLLECTION", collection, x
    scene.collection.objects.link(empty)
    return empty


def head_in(root):
    return next(each for each in members(root) if "Head" in each.name)


@pytest.mark.parametrize(
    "how", ["instance", "linked", "objects", "system override", "editable override"]
)
def test_a_linked_character_is_refused_until_made_editable(scene, head_file, line, tmp_path, how):
    hero = link(head_file)
    if how == "instance":
        character = instance(scene, hero)
    else:
        if how == "linked":
            scene.collection.children.link(hero)
        elif how == "objects":
            for obj in hero.objects:
                scene.collection.objects.link(obj)
        else:
            hero = hero.override_hierarchy_create(
                scene, scene.view_layers[0], do_fully_editable=how == "editable override"
            )
        character = next(each for each in hero.objects if "Head" in each.name)
    strip, before = api.add_sound(scene, line, 10), snapshot()
    with pytest.raises(LipwrightError, match="Make Editable"):
        api.generate(scene, character, [strip])
    assert snapshot() == before
    scene.lipwright.character = character
    bpy.ops.lipwright.make_editable()
    bpy.ops.lipwright.generate()
    scene = reopen(tmp_path)
    assert len([each for each in scene.objects if "Head" in each.name]) == 1
    assert_speaks(head_in(scene.lipwright.character), 10)


def test_two_instances_speak_different_lines_where_they_stood(scene, head_file, line, tmp_path):
    hero = link(head_file)
    for empty, start in ((instance(scene, hero, 1), 10), (instance(scene, hero, 2), 200)):
        api.generate(scene, api.make_editable(scene, empty), [api.add_sound(scene, line, start)])
    scene = reopen(tmp_path)
    for take in scene.lipwright.takes:
        take.options.style_strength = 1.2
        assert take.notices == ""
    first, second = (head_in(take.character) for take in reopen(tmp_path).lipwright.takes)
    assert_speaks(first, 10)
    assert_speaks(second, 200)
    assert_rests(first, range(200, 340))
    assert_rests(second, range(10, 150))
    assert [each.matrix_world.translation.x for each in (first, second)] == pytest.approx([1, 2])


def test_the_assets_own_animation_keeps_playing(scene, head, line, tmp_path):
    blink = head.data.shape_keys.key_blocks["eyeBlinkLeft"]
    for frame, blink.value in ((300, 0), (302, 1), (304, 0)):
        blink.keyframe_insert("value", frame=frame)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "asset.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    instance(scene, link(tmp_path / "asset.blend"))
    character = api.only_character(scene, None)
    api.speak_file(scene, character, line, 10)
    scene = reopen(tmp_path)
    head = head_in(scene.lipwright.character)
    assert_speaks(head, 10)
    scene.frame_set(302)
    assert head.data.shape_keys.key_blocks["eyeBlinkLeft"].value == pytest.approx(1)


def test_two_linked_rigify_rigs_speak_different_lines_over_their_own_head_turns(
    shared, line, tmp_path
):
    lips, hero = rigify(True, shared).lips, bpy.data.collections.new("Hero")
    for obj in (bpy.data.objects["Head"], bpy.data.objects["Head"].find_armature()):
        hero.objects.link(obj)
    bpy.data.libraries.write(str(tmp_path / "asset.blend"), {hero})
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, hero = bpy.context.scene, link(tmp_path / "asset.blend")
    for start in (10, 200):
        rig = api.make_editable(scene, instance(scene, hero, start))
        neck = rig.pose.bones["head"]
        for frame, neck.rotation_quaternion.z in ((1, 0), (400, 0.2)):
            neck.keyframe_insert("rotation_quaternion", frame=frame)
        api.speak_file(scene, rig, line, start)
    scene = reopen(tmp_path)
    for take, start, other in zip(scene.lipwright.takes, (10, 200), (200, 10), strict=True):
        actor = Actor(head_in(take.character), lips)
        ah, p, still = actor.lips_mm([start + 13, start + 103, other + 13])[0]
        assert ah > 6
        assert max(p, still) < 1.5
        assert actor.points(400)[lips[0], 0] != pytest.approx(actor.points(1)[lips[0], 0], abs=10)
