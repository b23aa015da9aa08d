"""Scripts in Blender: names, voices, text strips, directions and the scratch voice."""

import bpy
import numpy as np
import pytest
from stage import JAW, assert_rests, snapshot, trim
from test_sliders import played

from lipwright import api
from lipwright.errors import LipwrightError
from lipwright.scene import versions
from lipwright.scene.takes import dialogue, lines, takes

FIRST, SECOND = "Ah, you found me!", "Pop me in a movie, and I'll be happy to speak."
DIALOGUE = f"ADA: (happy) {FIRST}\nBOB: (angry) {SECOND}"
SMILE, FROWN = 'key_blocks["mouthSmileLeft"].value', 'key_blocks["browDownLeft"].value'


@pytest.fixture
def pair(scene, head, head_file):
    with bpy.data.libraries.load(str(head_file)) as (_, wanted):
        wanted.collections = ["Hero"]
    scene.collection.children.link(wanted.collections[0])
    other = scene.objects["Demo Head.001"]
    head.name, other.name, other.location.x = "Ada_rig", "Bob", 0.5
    takes.choose(scene, head)
    return head, other


def amount(head, path, frames):
    return played(head.data.shape_keys, path, frames)


def speakers(scene):
    (strip,) = (each for each in versions.strips(scene.sequence_editor) if each.type == "SOUND")
    return [who and who.name for *_, who in dialogue.turns_of(scene, scene, strip.name)]


def words(scene, head):
    return lines.read_lines(takes.take_of(scene, head))[0].heard.words


def test_one_click_casts_a_script_and_each_follows_its_own_direction(scene, pair, line, tmp_path):
    ada, bob = pair
    api.add_sound(scene, line, 1)
    (tmp_path / "scene.txt").write_text(DIALOGUE, "utf-16")
    bpy.ops.lipwright.open_script(filepath=str(tmp_path / "scene.txt"))
    bpy.ops.lipwright.split_by_names()
    assert speakers(scene) == ["Ada_rig", "Bob"]
    assert np.ptp(amount(ada, JAW, range(8, 40))) > 0.1 < np.ptp(amount(bob, JAW, range(55, 120)))
    assert amount(ada, SMILE, range(15, 35)).mean() > 0.25
    assert amount(bob, FROWN, range(60, 110)).mean() > 0.4
    assert amount(bob, SMILE, range(15, 35)).mean() < 0.05
    assert amount(ada, FROWN, range(70, 110)).mean() < 0.15
    assert_rests(ada, range(65, 120, 5))

    bpy.ops.lipwright.edit_direction(number=1, anger=0.0, joy=0.8)
    assert "(angry, joy=0.8, anger=0)" in takes.take_of(scene, ada).script_text.as_string()
    assert amount(bob, SMILE, range(60, 110)).mean() > 0.25
    assert speakers(scene) == ["Ada_rig", "Bob"]

    bpy.ops.lipwright.give_turn(frame=20, object="Bob")
    assert speakers(scene) == ["Bob", "Bob"]
    bpy.ops.lipwright.give_turn(frame=80, object="Ada_rig")
    assert speakers(scene) == ["Bob", "Ada_rig"]
    bpy.ops.lipwright.give_turn(frame=80, object="Bob", whole_voice=True)
    assert speakers(scene) == ["Ada_rig", "Bob"]


def test_names_that_fit_nobody_are_told(scene, pair, line):
    strip, before = api.add_sound(scene, line, 1), snapshot()
    for script, cause in ((f"EVE: {FIRST} {SECOND}", "EVE"), (FIRST, "has no names")):
        with pytest.raises(LipwrightError, match=cause):
            api.split_by_names(scene, strip, script)
    assert snapshot() == before
    assert "named EVE" in api.split_by_names(scene, strip, DIALOGUE.replace("BOB", "EVE"))[-1]
    assert speakers(scene) == ["Ada_rig", None]


def test_a_strip_that_is_trimmed_first_takes_the_whole_recordings_script(scene, pair, line):
    strip = api.add_sound(scene, line, 1)
    trim(strip, 20, 82)
    assert api.generate(scene, pair[0], [strip], transcript=f"{FIRST} {SECOND}") == []
    assert len(words(scene, pair[0])) == 15
    api.remove(scene, pair[0])
    assert api.split_by_names(scene, strip, DIALOGUE) == []
    assert speakers(scene) == ["Ada_rig", "Bob"]
    assert_rests(pair[0], range(60, 80, 4))


def test_text_strips_are_the_script_of_the_sound_under_them(scene, head, line):
    strips = versions.strips(api.add_sound(scene, line, 101).id_data.sequence_editor)
    for text, first, end in (("Title", 1, 90), (FIRST, 109, 140), (SECOND, 148, 226)):
        span = {"length": end - first} if bpy.app.version >= (5, 0) else {"frame_end": end}
        strips.new_effect("Text", "TEXT", 4, frame_start=first, **span).text = text
    takes.choose(scene, head).use_text_strips = True
    bpy.ops.lipwright.generate()
    assert len(words(scene, head)) == 15


def test_a_direction_shows_as_values_that_can_be_edited(scene, head, line):
    assert "banana" in api.speak_file(scene, head, line, 1, direction="banana")[0]
    take = takes.take_of(scene, head)
    take.options.direction = "very happy"
    assert take.direction_values.joy > 0.8
    api.settle(scene)
    broad = amount(head, SMILE, range(20, 110)).mean()
    take.direction_values.joy = 0.3
    api.settle(scene)
    assert take.options.direction == "very happy, joy=0.3"
    assert 0.1 < amount(head, SMILE, range(20, 110)).mean() < broad / 2


def test_split_by_voice_finds_the_turns_of_a_scratch_dialogue(scene, pair):
    script = f"ADA: {SECOND}\nBOB: That would be a pleasure, my friend.\nADA: Then we start today."
    api.speak_script(scene, pair[0], script)
    assert speakers(scene) == ["Ada_rig", "Bob", "Ada_rig"]
    takes.choose(scene, pair[1])
    bpy.ops.lipwright.split_by_voice()
    assert speakers(scene) == ["Bob", "Ada_rig", "Bob"]


def test_work_on_a_scratch_voice_carries_over_to_the_recording(scene, pair, line):
    ada, bob = pair
    takes.take_of(scene, ada).options.transcript = f"ADA: {FIRST}\nBOB: {SECOND}"
    bpy.ops.lipwright.speak_script()
    (strip,) = versions.strips(scene.sequence_editor)
    movie = next(word for word in words(scene, bob) if word.name == "movie")
    api.correct(scene, bob, 1 + 24 * (movie.start + 0.02), phone="F")
    strip.sound.filepath = str(line)
    api.update(scene, ada)
    first, second = dialogue.turns_of(scene, scene, strip.name)
    assert (first[2], second[2]) == pair
    assert 1.55 < first[1] < 2.1
    performance = lines.read_lines(takes.take_of(scene, bob))[0].performance
    ((corrected, _),) = performance.corrected
    assert (corrected.name, corrected.start) == ("F", pytest.approx(2.75, abs=0.06))


def test_speak_script_says_a_plain_script_and_refuses_an_empty_one(scene, head):
    with pytest.raises(LipwrightError, match="no words"):
        api.speak_script(scene, head)
    assert not bpy.data.sounds
    takes.choose(scene, head).options.transcript = "Je ne sais pas pourquoi tu es là."
    scene.frame_set(50)
    bpy.ops.lipwright.speak_script()
    assert len(words(scene, head)) == 8
    assert np.ptp(amount(head, JAW, range(55, 90))) > 0.1
