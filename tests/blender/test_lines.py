"""A line owns what was done to it: ordinary steps, none of which may lose work."""

import json
import math
import shutil

import bpy
import numpy as np
import pytest
from stage import (
    JAW,
    corrected,
    curves,
    jaw_curve,
    key_shape,
    played_jaw,
    polish,
    reopen,
    shape_values,
    small_head,
    snapshot,
    trim,
)
from test_sliders import AH

from lipwright import api
from lipwright.errors import LipwrightError
from lipwright.scene import versions
from lipwright.scene.fcurves.actions import find_place
from lipwright.scene.fcurves.curves import read_keys
from lipwright.scene.takes import dialogue, lines, takes

LINE = np.arange(1, 137)


@pytest.fixture
def ada(scene, line):
    """MakeHuman's head where the third-party data is at hand, and otherwise the demo's mouth."""
    path = line.parents[2] / "shared" / "heads" / "characters" / "makehuman.blend"
    if not path.exists():
        return small_head(scene, "Ada")
    with bpy.data.libraries.load(str(path)) as (found, wanted):
        wanted.objects = found.objects
    for each in wanted.objects:
        scene.collection.objects.link(each)
    faces = (e for e in wanted.objects if getattr(e.data, "shape_keys", None))
    face = max(faces, key=lambda each: len(each.data.shape_keys.key_blocks))
    face.name = "Ada"
    return face


@pytest.fixture
def script(line):
    return line.with_suffix(".txt").read_text().strip()


@pytest.fixture
def strip(scene, ada, line, script, tmp_path):
    api.speak_file(scene, ada, shutil.copy(line, tmp_path), 1, transcript=script)
    return versions.strips(scene.sequence_editor)[0]


@pytest.fixture
def take(scene, ada, strip):
    return takes.take_of(scene, ada)


def speaks(head, first, last):
    return np.ptp(played_jaw(head, range(first, last))) > 0.1


def rests(head, *frames):
    return np.abs(played_jaw(head, frames)).max() < 0.01


def test_a_renamed_strip_keeps_its_work_when_another_line_is_removed(scene, ada, strip, line):
    api.speak_file(scene, ada, line, 200)
    api.correct(scene, ada, AH, "OW")
    before, strip.name = played_jaw(ada, LINE), "renamed"
    api.remove_line(scene, ada, versions.strips(scene.sequence_editor)[1].name)
    api.update(scene, ada)
    assert [each.name for each in corrected(scene, ada)] == ["OW"]
    assert played_jaw(ada, LINE) == pytest.approx(before, abs=0.01)
    assert rests(ada, *range(140, 340))
    api.remove_line(scene, ada, "renamed")
    assert not curves(ada.data.shape_keys)


@pytest.mark.parametrize("how", ["offline", "muted", "channel muted", "deleted"])
def test_a_line_is_parked_and_comes_back_whole(scene, ada, strip, line, tmp_path, how):
    api.correct(scene, ada, AH, "OW")
    api.redo_range(scene, ada, 60, 90, style_strength=2)
    polish(ada, 100)
    before, file = played_jaw(ada, LINE), tmp_path / line.name

    def switch(is_away):
        editor = bpy.context.scene.sequence_editor
        if how == "offline":
            file.unlink() if is_away else shutil.copy(line, file)
        elif how == "deleted":
            strips = versions.strips(editor)
            strips.remove(strips[0]) if is_away else api.add_sound(bpy.context.scene, file)
        else:
            (versions.strips(editor)[0] if how == "muted" else editor.channels[1]).mute = is_away

    switch(True)
    assert api.staleness(scene, ada)
    assert "parked" in " ".join(api.update(scene, ada))
    scene = reopen(tmp_path)
    ada = scene.objects["Ada"]
    assert rests(ada, *LINE)
    assert (api.staleness(scene, ada), api.phones(scene, ada)) == ("", [])
    assert "Parked" in dialogue.describe(takes.take_of(scene, ada).lines[0])
    api.new_take(scene, ada)
    switch(False)
    assert "is back" in api.staleness(scene, ada)
    api.update(scene, ada, seed=0)
    assert played_jaw(ada, LINE) == pytest.approx(before, abs=0.02)
    assert [each.name for each in corrected(scene, ada)] == ["OW"]


def test_a_strip_that_is_muted_when_it_is_chosen_is_spoken(scene, ada, line):
    (strip := api.add_sound(scene, line)).mute = True
    api.generate(scene, ada, [strip])
    api.update(scene, ada)
    assert speaks(ada, 1, 136)
    assert api.staleness(scene, ada) == ""


def test_a_redone_range_outlasts_update_a_longer_strip_and_new_take(scene, ada, line):
    trim(strip := api.add_sound(scene, line), end=100)
    api.generate(scene, ada, [strip])
    plain, inside = played_jaw(ada, LINE), slice(45, 80)
    takes.take_of(scene, ada).options.seed = 3
    api.redo_range(scene, ada, 40, 85, style_strength=2)
    redone = played_jaw(ada, LINE)
    assert np.abs(redone - plain)[inside].max() > 0.03
    assert api.staleness(scene, ada) == ""
    api.update(scene, ada)
    assert played_jaw(ada, LINE) == pytest.approx(redone, abs=0.01)
    trim(strip, end=137)
    for step in (api.update, api.new_take, lambda *who: api.generate(*who, [strip])):
        step(scene, ada)
        assert played_jaw(ada, LINE)[inside] == pytest.approx(redone[inside], abs=0.02)
    bpy.ops.lipwright.redo_range(object="Ada", first=50, last=51, revert=True)
    assert np.abs(played_jaw(ada, LINE) - redone)[inside].max() > 0.03


def test_each_piece_of_a_cut_strip_keeps_its_words(scene, ada, strip, take):
    take.options.word_markers = True
    words = [(each.name, each.frame) for each in scene.timeline_markers]
    versions.shift(strip.split(42, "SOFT"), 30)
    api.update(scene, ada)
    assert api.new_take(scene, ada) == []
    for each in versions.strips(scene.sequence_editor):
        each.select = True
    bpy.ops.lipwright.generate(object="Ada")
    assert take.notices == ""
    later = [(name, frame + 30 * (frame >= 42)) for name, frame in words]
    assert len(words) == 15
    assert sorted((each.name, each.frame) for each in scene.timeline_markers) == sorted(later)
    assert sum(isinstance(each["performance"], bytes) for each in take.lines) == 1


@pytest.mark.parametrize("how", ["joined", "rolled"])
def test_work_goes_to_whichever_piece_of_a_cut_strip_plays_its_words(scene, ada, strip, take, how):
    frame, piece = polish(ada, 100), strip.split(84, "SOFT")
    api.update(scene, ada)
    api.correct(scene, ada, 118, "UW")
    api.redo_range(scene, ada, 108, 124, style_strength=2)
    before = played_jaw(ada, range(90, 126))
    if how == "joined":
        versions.strips(scene.sequence_editor).remove(piece)
    else:
        trim(piece, first=130)
        api.update(scene, ada)
    trim(strip, end=137 if how == "joined" else 130)
    api.update(scene, ada)
    assert [each.name for each in corrected(scene, ada)] == ["UW"]
    assert played_jaw(ada, [frame]) == pytest.approx(0.95)
    assert played_jaw(ada, range(90, 126)) == pytest.approx(before, abs=0.02)
    assert len(take.lines) == (1 if how == "joined" else 2)


@pytest.mark.parametrize("is_parked", [False, True])
def test_polish_outlasts_a_new_version_of_the_mesh(scene, line, is_parked):
    api.speak_file(scene, ada := small_head(scene, "Ada"), line, 1)
    frame, (strip,) = polish(ada, 100), versions.strips(scene.sequence_editor)
    strip.mute = is_parked
    api.update(scene, ada)
    ada.data = (newer := small_head(scene, "Newer")).data
    bpy.data.objects.remove(newer)
    bpy.context.view_layer.objects.active = ada
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.primitive_plane_add(size=0.001, location=ada.location)
    bpy.ops.object.mode_set(mode="OBJECT")
    strip.mute = False
    assert api.staleness(scene, ada)
    api.update(scene, ada)
    assert played_jaw(ada, [frame, 200]) == pytest.approx([0.95, 0])
    assert api.staleness(scene, ada) == ""


def test_a_take_whose_action_was_deleted_is_stale(scene, ada, strip):
    bpy.data.actions.remove(ada.data.shape_keys.animation_data.action)
    assert api.staleness(scene, ada) == "its keys are gone"
    api.update(scene, ada)
    assert speaks(ada, 1, 136)


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_curve_that_is_baked_to_samples_is_left_alone(scene, line, when):
    ada = small_head(scene, "Ada")
    if when == "before":
        key_shape(ada, "jawOpen", {1: 0, 60: 0.4, 136: 0})
    else:
        api.speak_file(scene, ada, line, 1)
    jaw_curve(ada).convert_to_samples(1, 137)
    before = played_jaw(ada, LINE)
    assert "sampled" in " ".join(api.speak_file(scene, ada, line, 200))
    api.remove(scene, ada)
    assert np.array_equal(played_jaw(ada, LINE), before)


@pytest.mark.parametrize("output", ["action", "nla"])
@pytest.mark.parametrize("how", ["trim", "listen"])
def test_polish_leaves_with_its_sound_and_returns_with_it(scene, ada, strip, take, how, output):
    take.options.output = output
    early, late = polish(ada, 45, 0.9), polish(ada, 100, 0.8)
    if how == "trim":
        trim(strip, end=80)
        assert "wait for its sound" in " ".join(api.update(scene, ada))
    else:
        api.give_range(scene, bo := small_head(scene, "Bo"), 80, 136)
    assert rests(ada, *range(84, 250))
    take.options.jaw = 0.9
    if how == "trim":
        trim(strip, end=137)
    versions.shift(strip, 10)
    api.update(scene, ada)
    if how == "listen":
        api.remove(scene, bo)
    assert played_jaw(ada, [early + 10, late + 10]) == pytest.approx([0.9, 0.8])
    assert rests(ada, 5, *range(150, 250))


def test_polish_on_a_curve_that_a_slider_stills_does_not_hold_the_mouth_open(ada, take):
    frame = polish(ada, 100)
    take.options.influence = 0
    assert rests(ada, -10, 20, 200)
    take.options.influence = 1
    assert played_jaw(ada, [frame]) == pytest.approx(0.95)


def test_polish_then_remove_then_generate_rests_in_silence(scene, ada, strip):
    frame = polish(ada, 100)
    api.remove(scene, ada)
    assert not ada.data.shape_keys.animation_data
    api.generate(scene, ada, [strip])
    assert rests(ada, -20, 2, 140, 250)
    assert played_jaw(ada, [frame]) == pytest.approx(0.95)


@pytest.mark.parametrize("how", ["append", "link"])
def test_a_character_brings_its_lines_into_another_file(scene, line, tmp_path, how):
    hero = bpy.data.collections.new("Hero")
    hero.objects.link(ada := small_head(scene, "Ada"))
    api.speak_file(scene, ada, line, 1, style="Theatrical", lips=0.7)
    api.correct(scene, ada, AH, "OW")
    options = takes.take_of(scene, ada).options
    for frame, options.jaw in ((1, 0.5), (136, 1.5)):
        options.keyframe_insert("jaw", frame=frame)
    api.rekey(scene, ada)
    polish(ada, 100)
    before, hero.use_fake_user = played_jaw(ada, LINE), True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "ada.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    with bpy.data.libraries.load(str(tmp_path / "ada.blend"), link=how == "link") as (_, wanted):
        wanted.collections = ["Hero"]
    scene.collection.children.link(wanted.collections[0])
    api.speak_file(scene, ada := api.only_character(scene, None), line, 200)
    api.new_take(scene, ada)
    assert played_jaw(ada, LINE) == pytest.approx(before, abs=0.01)
    assert speaks(ada, 200, 336)
    assert [each.name for each in corrected(scene, ada)] == ["OW"]
    assert api.staleness(scene, ada) == ""
    api.speak_file(scene, ada, line, 1)
    assert len(takes.take_of(scene, ada).lines) == 2
    assert [each.name for each in corrected(scene, ada)] == ["OW"]
    api.remove(scene, ada, edits_too=True)
    assert not curves(ada.data.shape_keys)


def test_a_character_that_spoke_in_the_first_release_keeps_its_keys_when_appended(scene, line):
    released = line.parents[1] / "tests" / "released" / "0.1.0" / "scene.blend"
    with bpy.data.libraries.load(str(released)) as (_, wanted):
        wanted.objects = ["Ada"]
    scene.collection.objects.link(ada := wanted.objects[0])
    before = played_jaw(ada, LINE)
    api.speak_file(scene, ada, line, 400)
    assert played_jaw(ada, LINE) == pytest.approx(before, abs=1e-4)
    assert speaks(ada, 400, 536)


@pytest.mark.parametrize("whole", [True, False])
def test_the_first_speaker_takes_back_the_turns_of_one_who_is_removed(
    scene, ada, strip, line, whole
):
    before, bo = played_jaw(ada, LINE), small_head(scene, "Bo")
    api.speak_file(scene, bo, line, 300)
    api.give_range(scene, bo, 60, 110, strip)
    assert rests(ada, *range(64, 106))
    api.remove(scene, bo) if whole else api.remove_line(scene, bo, strip.name)
    assert played_jaw(ada, LINE) == pytest.approx(before, abs=0.01)
    assert dialogue.describe(takes.take_of(scene, ada).lines[0]) == ""


@pytest.mark.parametrize("how", ["unlinked", "removed"])
def test_the_first_speaker_takes_back_the_turns_of_one_who_is_deleted(scene, ada, strip, how):
    before, bo = played_jaw(ada, LINE), small_head(scene, "Bo")
    api.give_range(scene, bo, 60, 110, strip)
    scene.collection.objects.unlink(bo) if how == "unlinked" else bpy.data.objects.remove(bo)
    scene.lipwright.character = small_head(scene, "Cy")
    assert "was deleted" in api.staleness(scene, ada)
    api.update(scene, ada)
    assert played_jaw(ada, LINE) == pytest.approx(before, abs=0.01)
    assert api.staleness(scene, ada) == ""
    scene.lipwright.character = ada
    assert [each.character.name for each in scene.lipwright.takes] == ["Ada", "Cy"]


def test_turns_are_given_all_at_once_and_read_back(scene, ada, strip):
    from lipwright.runtime.task import finish
    from lipwright.workflows.requests import giving_turns

    bo = small_head(scene, "Bo")
    turns = [(0, 1.75, ada), (1.75, 2.5, bo), (2.5, 3.5, bo), (3.5, 4, None), (4, 5.654, ada)]
    finish(giving_turns(scene, scene, strip.name, turns))
    read = dialogue.turns_of(scene, scene, strip.name)
    assert [
        (pytest.approx(a, abs=0.05), pytest.approx(b, abs=0.05), c) for a, b, c in read
    ] == turns
    assert rests(ada, *range(47, 93))
    assert speaks(bo, 47, 84)


def test_only_the_options_that_are_given_change(scene, ada, line, script):
    settings = api.Settings(style="Theatrical", emotion="joy", transcript=script)
    api.speak_file(scene, ada, line, 1, settings, api.Keying(keys="on-twos"))
    api.speak_file(scene, ada, line, 200, api.Settings(jaw=0.8), output="nla")
    api.generate(scene, ada, list(versions.strips(scene.sequence_editor)))
    take = takes.take_of(scene, ada)
    names = ("style", "emotion", "keys", "output", "jaw")
    wanted = ["Theatrical", "joy", "on-twos", "nla", pytest.approx(0.8)]
    assert [getattr(take.options, name) for name in names] == wanted
    assert [bool(each.heard.words) for each in lines.read_lines(take)] == [True, False]
    with pytest.raises(LipwrightError, match="no option 'jow'"):
        api.rekey(scene, ada, jow=1)


def test_the_panels_script_goes_only_to_the_strip_that_it_was_written_for(scene, ada, take, line):
    def scripts():
        return [each.script[:3] for each in take.lines]

    take.strip = api.add_sound(scene, line, 200).name
    take.options.transcript = "Oh, you found me"
    assert api.staleness(scene, ada) == ""
    bpy.ops.lipwright.generate(object="Ada")
    take.options.transcript = "Ha, you found me"
    assert api.staleness(scene, ada) == "its script has changed"
    api.update(scene, ada)
    assert scripts() == ["Ah,", "Ha,"]
    bpy.ops.lipwright.generate(object="Ada", strip="line")
    assert scripts() == ["Ah,", "Ha,"]
    take.strip, take.options.transcript = "line", ""
    bpy.ops.lipwright.generate(object="Ada")
    assert scripts() == ["", "Ha,"]


def test_a_line_that_was_heard_by_another_engine_is_stale(scene, ada, take, line, script):
    take.options.engine = "precise"
    api.speak_file(scene, ada, line, 200, transcript=script)
    assert api.staleness(scene, ada) == "its engine has changed"
    api.update(scene, ada)
    assert api.staleness(scene, ada) == ""
    assert played_jaw(ada, LINE) == pytest.approx(played_jaw(ada, LINE + 199), abs=0.01)


def test_generate_all_changes_nobody_if_one_is_refused(scene, line):
    for name, frame in (("Ada", 1), ("Bo", 200)):
        scene.lipwright.character = head = small_head(scene, name)
        scene.lipwright.takes[-1].strip = api.add_sound(scene, line, frame).name
    key_shape(head, "mouthLeft", {1: 0, 9: 1})
    animation = head.data.shape_keys.animation_data
    track = animation.nla_tracks.active = animation.nla_tracks.new()
    track.strips.new("Theirs", 1, animation.action).select = True
    area = bpy.context.screen.areas[0]
    area.type, area.spaces.active.dopesheet.show_only_selected = "NLA_EDITOR", False
    animation.use_tweak_mode = True
    before = snapshot()
    with pytest.raises(LipwrightError, match="tweak mode"):
        api.generate_all(scene)
    assert snapshot() == before


def test_a_clip_of_an_imported_library_is_left_alone(scene, line, tmp_path):
    key_shape(head := small_head(scene, "Ada"), "mouthLeft", {1: 0, 20: 0.3})
    head.data.shape_keys.animation_data.action.name = "Dance"
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "ada.glb"), export_morph_normal=False)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "ada.glb"))
    scene, dance = bpy.context.scene, bpy.data.actions["Dance"]
    head, keys = scene.objects["Ada"], [read_keys(e).tolist() for e in versions.all_curves(dance)]
    api.speak_file(scene, head, line, 1)
    assert [read_keys(each).tolist() for each in versions.all_curves(dance)] == keys
    assert shape_values(head, "jawOpen", [AH]) > 0.1
    assert shape_values(head, "mouthLeft", [20]) == pytest.approx(0.3, abs=0.02)
    api.remove(scene, head)
    assert head.data.shape_keys.animation_data.action == dance
    assert bpy.data.actions[:] == [dance]


def test_a_cycle_goes_on_under_speech_that_does_not_loop(scene, ada, line):
    key_shape(ada, "jawOpen", {1: 0, 11: 0.05, 21: 0})
    cycles, scene.frame_end = jaw_curve(ada).modifiers.new("CYCLES"), 400
    frames, before = np.r_[1:90, 245:400], snapshot()
    breathing = played_jaw(ada, frames)
    assert "Cycles" in " ".join(api.speak_file(scene, ada, line, 100))
    api.rekey(scene, ada, jaw=1.2)
    assert played_jaw(ada, frames) == pytest.approx(breathing, abs=0.005)
    assert speaks(ada, 100, 236)
    api.remove(scene, ada)
    assert (snapshot()["keys"], cycles.mute) == (before["keys"], False)


@pytest.mark.parametrize("locks", ["curve", "group"])
def test_a_locked_curve_is_left_alone_until_it_is_unlocked(scene, ada, strip, take, locks):
    lockable = jaw_curve(ada) if locks == "curve" else jaw_curve(ada).group
    lockable.lock, before = True, played_jaw(ada, LINE)
    assert "Locked" in " ".join(api.rekey(scene, ada, jaw=0.4))
    api.new_take(scene, ada)
    assert np.array_equal(played_jaw(ada, LINE), before)
    lockable.lock = False
    api.settle(scene)
    assert played_jaw(ada, LINE).max() < 0.6 * before.max()
    jaw_curve(ada).lock = True
    assert "Locked" in " ".join(api.remove(scene, ada))
    assert list(curves(ada.data.shape_keys)) == [JAW]


@pytest.mark.parametrize("then", ["remove", "update"])
def test_no_keys_are_left_in_an_action_that_was_switched_away_from(scene, ada, take, then):
    frame, animation = polish(ada, 100), ada.data.shape_keys.animation_data
    animation.action.use_fake_user, animation.action = True, None
    key_shape(ada, "mouthLeft", {1: 0.2})
    take.options.jaw = 0.5
    assert "Switch back" in take.notices
    assert JAW not in curves(ada.data.shape_keys)
    if then == "update":
        api.update(scene, ada)
        assert played_jaw(ada, [frame, 200]) == pytest.approx([0.95, 0])
    api.remove(scene, ada)
    left = [each.data_path for action in bpy.data.actions for each in versions.all_curves(action)]
    assert left == ['key_blocks["mouthLeft"].value']


JUNK = {
    "performance": [b"PK junk", b"PK\x03\x04" + b"junk" * 9 + b"PK\x05\x06" + b"\x01" * 18],
    "clock": [b"junk", np.full(4, math.nan).tobytes()],
    "corrections": ["{", json.dumps({"version": 1, "corrections": [[1]]})],
    "listening": ["[1]"],
    "about": [7],
    "redos": [b"junk"],
    "polish": ["junk"],
}


def test_a_damaged_field_is_told_and_generate_and_remove_still_work(scene, line):
    api.speak_file(scene, ada := small_head(scene, "Ada"), line, 1)
    take, strips = takes.take_of(scene, ada), list(versions.strips(scene.sequence_editor))
    before = played_jaw(ada, LINE)
    for name, junk in [(field, each) for field in JUNK for each in JUNK[field]]:
        lines.put(take.lines[0], name, junk)
        with pytest.raises(LipwrightError, match="damaged"):
            api.rekey(scene, ada)
        api.generate(scene, ada, strips)
        assert played_jaw(ada, LINE) == pytest.approx(before, abs=0.01), name
        lines.put(take.lines[0], name, junk)
        api.remove(scene, ada)
        assert not bpy.data.actions, name
        api.generate(scene, ada, strips)
    for name in ("markers", "basis", "script_seen", "manner"):
        setattr(take, name, "{junk")
    for damage in ({"curves": 3}, {"take": "junk"}):
        find_place(ada.data.shape_keys).stored.update(damage)
        api.generate(scene, ada, strips)
        assert played_jaw(ada, LINE) == pytest.approx(before, abs=0.01)
    lines.put(find_place(ada.data.shape_keys).stored["curves"][0], "written", b"odd")
    api.remove(scene, ada)
    assert not curves(ada.data.shape_keys)


def test_bad_arguments_are_refused_and_change_nothing(scene, ada, take, line):
    before = snapshot()
    for message, call in {
        'no line "Nothing"': lambda: api.remove_line(scene, ada, "Nothing"),
        "style_strength is nan": lambda: api.redo_range(scene, ada, 20, 60, math.nan),
        "strength is nan": lambda: api.correct(scene, ada, AH, strength=math.nan),
        "jaw is nan": lambda: api.rekey(scene, ada, jaw=math.nan),
        "cannot start on frame nan": lambda: api.speak_file(scene, ada, line, math.nan),
        "no range": lambda: api.give_range(scene, ada, math.nan, 9),
        "No range was redone": lambda: api.revert_range(scene, ada, 1, 9),
    }.items():
        with pytest.raises(LipwrightError, match=message):
            call()
    assert snapshot() == before


def test_speech_in_the_nla_adds_to_keyed_shapes_on_every_blender(scene, line):
    key_shape(head := small_head(scene, "Ada"), "jawOpen", {1: 0})
    key_shape(head, "mouthSmileLeft", {1: 0.6})
    before = snapshot()
    api.speak_file(scene, head, line, 1, output="nla")
    api.rekey(scene, head, jaw=1.1)
    assert shape_values(head, "jawOpen", [AH]) > 0.15
    assert shape_values(head, "jawOpen", [-50, 200]) == pytest.approx(0)
    assert shape_values(head, "mouthSmileLeft", [AH, 200]) == pytest.approx(0.6, abs=0.15)
    api.remove(scene, head)
    assert snapshot()["keys"] == before["keys"]
    assert snapshot()["data"][0] == before["data"][0]


@pytest.mark.parametrize("is_seen", [True, False])
def test_shapes_that_are_keyed_over_speech_in_the_nla_keep_their_values(scene, line, is_seen):
    api.speak_file(scene, head := small_head(scene, "Ada"), line, 1, output="nla")
    for name, value in {"mouthLeft": 0.8, "mouthRight": 1, "jawLeft": 0}.items():
        key_shape(head, name, {200: value})
        if is_seen:
            api.settle(scene)
            assert shape_values(head, name, [200]) == pytest.approx(value)
    api.remove(scene, head)
    values = [shape_values(head, name, [200])[0] for name in ("mouthLeft", "mouthRight", "jawLeft")]
    assert values == pytest.approx([0.8, 1, 0])
