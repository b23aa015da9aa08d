"""Sound as animators have it. The lips are held to what Blender itself plays."""

import shutil
import subprocess

import bpy
import numpy as np
import pytest
from stage import (
    assert_rests,
    assert_speaks,
    fps,
    gaps_mm,
    line_samples,
    reopen,
    snapshot,
    trim,
    write_wav,
)

from lipwright import api
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.options.settings import Settings
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER
from lipwright.scene import versions
from lipwright.scene.export.sound import write_sound
from lipwright.scene.strips.retiming import measure_seconds

ONLY_LIPS = True
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg to make a file")


@pytest.fixture
def assert_in_time(perform, tmp_path):
    """The lips follow, within half a frame, what the model makes of Blender's own mixdown."""

    def check(head, first, last):
        scene, path = bpy.context.scene, tmp_path / "played.wav"
        scene.frame_end = max(scene.frame_end, last)
        bpy.ops.sound.mixdown(filepath=str(path), container="WAV", codec="PCM", accuracy=64)
        played, frames = perform(path), np.arange(first + 2, last - 1)
        gaps, lags = gaps_mm(head, frames), np.outer([-1, 1], [0.15, 0.5, 0.6, 1, 2, 3]).ravel()
        faces = [
            mix(played, (frames - scene.frame_start - lag) / fps(), Settings()) for lag in lags
        ]
        fits = [np.corrcoef(gaps, REFERENCE.gap_mm(face.weights))[0, 1] for face in faces]
        assert max(fits) > 0.8
        assert abs(lags[np.argmax(fits)]) <= 0.5

    return check


@pytest.fixture
def strip(scene, line):
    return api.add_sound(scene, line, 10)


def in_meta(scene, strip):
    meta = versions.strips(scene.sequence_editor).new_meta("Meta", 5, 1)
    strip.move_to_meta(meta)
    trim(meta, *versions.handles(strip))
    return meta


def in_sequencer(scene):
    area = bpy.context.screen.areas[0]
    area.type = "SEQUENCE_EDITOR"
    scene.sequence_editor_create()
    versions.show_in_sequencer(bpy.context, scene)
    return bpy.context.temp_override(area=area, region=area.regions[-1])


def retime(scene, strip, frame, to):
    """Drag a new retiming key. Adding one by `retiming_keys.add` crashes Blender 4.5."""
    scene.sequence_editor.active_strip, strip.select = strip, True
    with in_sequencer(scene):
        bpy.ops.sequencer.retiming_key_add(timeline_frame=frame)
    strip.retiming_keys[1].timeline_frame = to


@pytest.mark.parametrize(("rate", "base"), [(24, 1), (30, 1.001), (60, 1)])
def test_a_moved_and_trimmed_strip_is_spoken_where_it_plays(
    scene, head, line, assert_in_time, rate, base
):
    scene.render.fps, scene.render.fps_base = rate, base
    strip = api.add_sound(scene, line, 1)
    versions.shift(strip, 49)
    first, end = 50 + rate // 4, 50 + 5 * rate
    trim(strip, first, end)
    api.generate(scene, head, [strip])
    assert_speaks(head, 50)
    assert_in_time(head, first, end)
    assert_rests(head, [1, first - 6, *range(end + 6, end + rate)])


@pytest.mark.parametrize("kind", ["SOFT", "HARD"])
def test_both_pieces_of_a_cut_strip_are_spoken(scene, head, strip, assert_in_time, kind):
    second = strip.split(55, kind)
    versions.shift(second, 30)
    api.generate(scene, head, [strip, second])
    assert_in_time(head, 10, 175)
    assert_rests(head, range(58, 82))


def test_a_slipped_sound_is_followed_between_frames(scene, head, strip, assert_in_time):
    strip.sound_offset = 0.23
    api.generate(scene, head, [strip])
    assert_in_time(head, 16, 145)


def test_a_retimed_strip_is_followed_at_each_speed(scene, head, strip, assert_in_time):
    versions.shift(strip, -9)  # From a later frame, Blender 4's own mixdown has random timing.
    retime(scene, strip, 61, to=53)
    before = snapshot()["data"][3:]
    api.generate(scene, head, [strip])
    assert_in_time(head, 1, 53)
    assert_in_time(head, 53, 131)
    assert snapshot()["data"][3:] == before
    strip.retiming_keys[1].timeline_frame = 76
    assert api.staleness(scene, head)


@pytest.mark.parametrize("start", [-40, 2, 31, 1001, 50_000])
@pytest.mark.parametrize("trimmed", [0, 20, -20])
def test_a_retimed_strip_is_timed_exactly_wherever_it_lies(scene, strip, start, trimmed):
    scene.render.fps, scene.render.fps_base = 30, 1.001
    versions.reload(strip)
    length = np.ptp(versions.handles(strip))
    retime(scene, strip, 70, to=62)
    versions.shift(strip, start - 10)
    trim(strip, start + trimmed)
    first, end = versions.handles(strip)
    played = np.interp(np.arange(first, end + 1), [start, start + 52, end], [0, 60, length])
    measured = finish(measure_seconds(scene, strip.name, first, end)) * fps()
    sounding = (played > 0) & (played < length - 1)
    assert measured[sounding] == pytest.approx(played[sounding], abs=0.25)


def test_a_retimed_lines_exported_sound_is_the_same_wherever_it_lies(scene, strip, tmp_path):
    retime(scene, strip, 70, to=62)
    sounds = set()
    for later in (-9, 1, 29, 970):
        versions.shift(strip, later)
        write_sound(scene, tmp_path / "out.wav", *versions.handles(strip), strip.name)
        sounds.add((tmp_path / "out.wav").read_bytes())
    assert len(sounds) == 1
    assert line_samples(tmp_path / "out.wav")[0].any()


@pytest.mark.parametrize("start", [2, 10, 31, 350])
def test_a_scenes_exported_sound_keeps_a_retimed_strip_in_time(scene, tmp_path, start):
    click = np.zeros(80_000)
    click[64_000:64_016] = 0.9
    strip = api.add_sound(scene, write_wav(tmp_path / "click.wav", click, 16_000), start)
    strip_end = start + 120
    retime(scene, strip, start + 60, to=start + 52)
    if hasattr(strip, "pitch_correction"):
        strip.pitch_correction = False
    due = np.interp(96, [60, 120], [start + 52, strip_end])
    for _ in range(5):
        write_sound(scene, tmp_path / "out.wav", 1, strip_end)
        samples, rate = line_samples(tmp_path / "out.wav")
        assert 1 + np.abs(samples).argmax() / rate * fps() == pytest.approx(due, abs=0.25)


@pytest.mark.parametrize("first", [-10, 1])
def test_exporting_an_edits_sound_plays_its_keys_and_leaves_them(scene, line, tmp_path, first):
    one, strips = api.add_sound(scene, line, first), versions.strips(scene.sequence_editor)
    join = versions.handles(one)[1]
    api.add_sound(scene, line, join).channel = one.channel
    scene.sequence_editor.channels[one.channel + 1].mute = True
    for frame, one.volume in ((first + 48, 1), (first + 49, 0)):
        one.keyframe_insert("volume", frame=frame)
    end = {"frame_end": 20} if bpy.app.version < (5, 0) else {"length": 19}
    colour = strips.new_effect("Colour", "COLOR", 5, 1, **end)
    colour.keyframe_insert("blend_alpha", frame=500)
    strips.new_effect("Glow", "GLOW", 6, 1, input1=colour, **end)
    before = snapshot()
    write_sound(scene, tmp_path / "out.wav", first, join + 72)
    samples, rate = line_samples(tmp_path / "out.wav")
    seconds = np.abs(samples[: 8 * rate]).reshape(8, rate).max(axis=1)
    assert seconds[[0, 1, 6, 7]].min() > 0.01
    assert not seconds[[3, 4]].any()
    assert tuple(scene.animation_data.action.frame_range) == (first + 48, 500)
    assert snapshot() == before


def test_a_retimed_strip_in_a_meta_strip_before_frame_zero_is_followed(
    scene, head, strip, assert_in_time
):
    retime(scene, strip, 70, to=62)
    strip.sound.pack()
    meta = in_meta(scene, strip)
    versions.shift(meta, -30)
    api.generate(scene, head, [meta])
    assert_in_time(head, 1, 110)


def test_a_packed_sound_needs_no_file(scene, head, line, tmp_path, assert_in_time):
    strip = api.add_sound(scene, shutil.copy(line, tmp_path / "gone.flac"), 10)
    strip.sound.pack()
    (tmp_path / "gone.flac").unlink()
    api.generate(scene, head, [strip])
    assert_in_time(head, 10, 145)


def test_a_meta_strip_is_heard_only_between_its_own_handles(scene, head, strip, assert_in_time):
    meta = in_meta(scene, strip)
    versions.shift(meta, 20)
    trim(meta, 75, 160)
    api.generate(scene, head, [meta])
    assert_in_time(head, 75, 160)
    assert_rests(head, range(30, 72))


@needs_ffmpeg
@pytest.mark.parametrize("name", ["talk.mp4", "talk.mp3", "talk.ogg"])
def test_movies_and_compressed_sounds_keep_time(scene, head, line, tmp_path, assert_in_time, name):
    picture = ["-f", "lavfi", "-i", "color=size=64x64:duration=5.6"] if "mp4" in name else []
    subprocess.run(["ffmpeg", "-v", "error", *picture, "-i", line, tmp_path / name], check=True)
    api.speak_file(scene, head, tmp_path / name, 10)
    assert_in_time(head, 5, 145)


@needs_ffmpeg
def test_a_movie_whose_sound_starts_late_keeps_time(scene, head, line, tmp_path, assert_in_time):
    sources = ["-f", "lavfi", "-i", "color=size=64x64:duration=7", "-itsoffset", "0.52", "-i", line]
    subprocess.run(["ffmpeg", "-v", "error", *sources, tmp_path / "late.mp4"], check=True)
    with in_sequencer(scene):
        # Blender 5 would have the mouse place the strips.
        add = bpy.ops.sequencer.movie_strip_add
        placed = {"move_strips": False} if "move_strips" in add.get_rna_type().properties else {}
        add(filepath=str(tmp_path / "late.mp4"), frame_start=10, use_framerate=False, **placed)
    bpy.ops.lipwright.generate()
    assert_in_time(head, 24, 150)


def test_a_strip_one_frame_long_or_silent_does_no_harm(scene, head, strip, tmp_path):
    trim(strip, end=11)
    hush = api.add_sound(scene, write_wav(tmp_path / "hush.wav", np.zeros(32_000), 16_000), 20)
    assert "No speech was heard" in api.generate(scene, head, [strip, hush])[-1]
    assert_rests(head, range(1, 70))


def test_a_relative_path_follows_a_project_that_is_moved(scene, head, line, tmp_path):
    (project := tmp_path / "台詞 project").mkdir()
    strip = api.add_sound(scene, shutil.copy(line, project / "line.flac"), 10)
    strip.sound.filepath = "//line.flac"
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "shot.blend"), relative_remap=False)
    moved = project.rename(tmp_path / "elsewhere")
    bpy.ops.wm.open_mainfile(filepath=str(moved / "shot.blend"))
    bpy.ops.lipwright.generate()
    assert_speaks(bpy.data.objects["Demo Head"], 10)


def test_sound_may_be_in_the_sequencers_own_scene(scene, head, line):
    edit = bpy.data.scenes.new("Edit")
    strip = api.add_sound(edit, line, 40)
    if hasattr(bpy.context.workspace, "sequencer_scene"):
        bpy.context.workspace.sequencer_scene = edit
        bpy.ops.lipwright.generate()
    else:
        api.generate(scene, head, [strip])
    assert_speaks(head, 40)
    versions.strips(edit.sequence_editor).new_scene("Shot", scene, 2, 31)
    api.update(scene, head)
    assert_speaks(head, 10)


def test_music_on_another_channel_is_not_heard(scene, head, strip, tmp_path):
    api.generate(scene, head, channel=1)
    alone = gaps_mm(head, range(1, 200))
    chord = sum(np.sin(np.arange(128_000) * pitch / 2546) for pitch in (220, 277, 330)) / 3
    api.add_sound(scene, write_wav(tmp_path / "music.wav", chord, 16_000), 1)
    api.generate(scene, head, channel=1)
    assert gaps_mm(head, range(1, 200)) == pytest.approx(alone, abs=1e-3)


def test_a_channel_is_spoken_whole_but_for_muted_strips(scene, head, strip, line):
    for start, muted in ((200, True), (400, False)):
        other = api.add_sound(scene, line, start)
        other.channel, other.mute = 1, muted
    bpy.ops.lipwright.generate(channel=1)
    assert_speaks(head, 10)
    assert_rests(head, range(200, 340))
    assert_speaks(head, 400)
    api.add_sound(scene, line, 600).channel = 1
    assert "is new" in api.staleness(scene, head)
    bpy.ops.lipwright.update()
    assert_speaks(head, 600)


def test_only_selected_strips_are_spoken(scene, head, strip, line):
    strip.select = False
    for start in (200, 400):
        api.add_sound(scene, line, start).select = True
    bpy.ops.lipwright.generate()
    assert_rests(head, range(10, 150))
    assert_speaks(head, 200)
    assert_speaks(head, 400)


def test_a_file_becomes_a_strip(scene, head, line):
    bpy.ops.lipwright.generate(filepath=str(line), start_frame=200, object=head.name)
    assert snapshot()["strips"] == ["line"]
    assert scene.frame_end >= 330
    assert_speaks(head, 200)


def test_generate_all_gives_each_character_its_own_strips(scene, head, strip, line):
    other = head.copy()
    other.data = head.data.copy()
    scene.collection.objects.link(other)
    api.add_sound(scene, line, 200)
    for character, channel in ((head, 1), (other, 2)):
        scene.lipwright.character = character
        scene.lipwright.takes[-1].source, scene.lipwright.takes[-1].channel = "CHANNEL", channel
    bpy.ops.lipwright.generate_all()
    assert_speaks(head, 10)
    assert_speaks(other, 200)
    assert_rests(head, range(200, 340))
    assert_rests(other, range(10, 150))


def test_a_piece_cut_from_one_characters_strip_can_go_to_another(scene, head, strip):
    other = head.copy()
    other.data = head.data.copy()
    scene.collection.objects.link(other)
    api.generate(scene, head, [strip])
    api.generate(scene, other, [strip.split(55, "SOFT")])
    api.update(scene, head)
    assert_rests(head, range(58, 150))
    assert np.ptp(gaps_mm(other, range(58, 150))) > 6


def test_a_moved_cut_or_renamed_strip_is_followed_with_no_model(
    scene, head, strip, tmp_path, monkeypatch
):
    api.generate(scene, head, [strip])
    scene = reopen(tmp_path)
    head, strip = scene.objects["Demo Head"], versions.find_strip(scene, "line")
    assert api.staleness(scene, head) == ""
    strip.split(55, "SOFT").name, strip.name = "second", "first"
    for each in versions.strips(scene.sequence_editor)[:][::-1]:
        versions.shift(each, 200)
    assert "has moved" in api.staleness(scene, head)
    heard = WORKER.process.pid
    monkeypatch.setenv("LIPWRIGHT_PYTHON", str(tmp_path / "no-python"))
    bpy.ops.lipwright.update()
    assert WORKER.process.pid == heard
    assert api.staleness(scene, head) == ""
    assert_speaks(head, 210)
    assert_rests(head, range(1, 200))


def test_a_sound_that_changes_on_disk_makes_the_take_stale(scene, head, line, tmp_path):
    samples, rate = line_samples(line)
    path = write_wav(tmp_path / "take.wav", samples, rate)
    api.generate(scene, head, [strip := api.add_sound(scene, path, 10)])
    path.touch()
    strip.sound.pack()
    assert api.staleness(scene, head) == ""
    strip.sound.unpack(method="REMOVE")
    write_wav(path, np.roll(samples, rate // 2), rate)
    assert "new sound" in api.staleness(scene, head)
    api.update(scene, head)
    assert_speaks(head, 22)


def test_a_new_frame_rate_makes_the_take_stale(scene, head, strip):
    api.generate(scene, head, [strip])
    scene.render.fps = 60
    assert api.staleness(scene, head)
    api.update(scene, head)
    assert_speaks(head, versions.origin(strip))


def test_a_deleted_strip_takes_its_keys_with_it_on_update(scene, head, strip, line):
    api.generate(scene, head, [strip, api.add_sound(scene, line, 200)])
    versions.strips(scene.sequence_editor).remove(strip)
    assert "has gone" in api.staleness(scene, head)
    api.update(scene, head)
    assert_rests(head, range(1, 190))
    assert_speaks(head, 200)
    scene.sequence_editor_clear()
    api.update(scene, head)
    assert not bpy.data.actions


def test_overlapping_strips_follow_the_one_with_speech(scene, head, strip, tmp_path):
    hush = write_wav(tmp_path / "hush.wav", np.zeros(64_000), 16_000)
    api.generate(scene, head, [strip, api.add_sound(scene, hush, 15)])
    assert_speaks(head, 10)
