import bpy
from stage import small_head

from lipwright.scene.characters.survey import survey


def test_the_tab_has_five_panels():
    parents = [getattr(each, "bl_parent_id", "") for each in bpy.types.Panel.__subclasses__()]
    assert parents.count("LIPWRIGHT_PT_main") == 5


def test_only_options_that_move_nothing_are_hidden(scene):
    bpy.ops.lipwright.add_demo_head()
    assert not survey(scene.objects["Demo Head"]).unused_options
    unused = survey(small_head(scene, "Mouth")).unused_options
    assert {"head", "head_motion", "key_head"} <= unused
    assert not {"jaw", "lips", "key_jaw"} & unused
