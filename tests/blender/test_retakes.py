"""A line whose sound is replaced by another reading: the same words, later and slower."""

import bpy
import numpy as np
import pytest
from stage import corrected, jaw_curve, line_samples, played_jaw, polish, small_head, write_wav
from test_sliders import AH

from lipwright import api
from lipwright.scene import versions
from lipwright.scene.takes import lines, takes

LATER_SECONDS, SLOWER = 0.6, 1.06


def moved(frame):
    return 1 + LATER_SECONDS * 24 + (np.asarray(frame) - 1) * SLOWER


def reading(path, line, later=LATER_SECONDS, slower=SLOWER, until=None):
    samples, rate = line_samples(line)
    samples = samples[: until and round(until * rate)]
    slow = np.interp(np.arange(len(samples) * slower) / slower, np.arange(len(samples)), samples)
    return write_wav(path, np.r_[np.zeros(round(later * rate)), slow], rate)


def edits(head):
    return [key.co[:] for key in jaw_curve(head).keyframe_points if key.type == "KEYFRAME"]


@pytest.mark.parametrize(("scripted", "how"), [(True, "on disk"), (False, "another sound")])
def test_all_the_work_follows_its_words(scene, line, tmp_path, scripted, how):
    ada, bo = small_head(scene, "Ada"), small_head(scene, "Bo")
    path = reading(tmp_path / "line.wav", line, 0, 1)
    script = line.with_suffix(".txt").read_text() * scripted
    api.speak_file(scene, ada, path, 1, transcript=script)
    api.give_range(scene, bo, 86, 136)
    api.correct(scene, ada, AH, "OW")
    api.correct(scene, bo, 100, strength=1.6)
    api.redo_range(scene, ada, 45, 75, style_strength=2)
    polished = polish(ada, 30), polish(bo, 118)
    before = [corrected(scene, each)[0] for each in (ada, bo)]
    (strip,) = versions.strips(scene.sequence_editor)
    if how == "on disk":
        reading(path, line)
    else:
        strip.sound = bpy.data.sounds.load(str(reading(tmp_path / "new.wav", line)))

    assert "no place" not in " ".join(api.update(scene, ada))
    assert versions.handles(strip)[1] == pytest.approx(moved(136.7), abs=1)
    for head, was, frame in zip((ada, bo), before, polished, strict=True):
        (now,), ((at, value),) = corrected(scene, head), edits(head)
        assert now.strength == was.strength
        assert now.middle == pytest.approx(moved(was.middle), abs=1)
        assert (at, value) == (pytest.approx(moved(frame), abs=1), pytest.approx(0.95))
        assert api.staleness(scene, head) == ""
    assert corrected(scene, ada)[0].name == "OW"
    (own,) = lines.read_lines(takes.take_of(scene, ada))
    assert own.clock.frames_at(own.redos[0][:2]) == pytest.approx(moved([45, 75]), abs=1)
    assert own.clock.frames_at(own.listening[0][0]) == pytest.approx(moved(85.75), abs=1)
    assert not played_jaw(bo, range(1, 100)).any()
    assert not played_jaw(ada, range(110, 200)).any()


def test_what_finds_no_place_is_listed_and_returns_with_its_words(scene, line, tmp_path):
    ada, path = small_head(scene, "Ada"), reading(tmp_path / "line.wav", line, 0, 1)
    api.speak_file(scene, ada, path, 1)
    api.correct(scene, ada, AH, "OW")
    api.correct(scene, ada, 100, "UW")
    api.redo_range(scene, ada, 95, 125, style_strength=2)
    frame = polish(ada, 118)
    reading(path, line, 0, 1, until=3.3)
    (notice,) = (each for each in api.update(scene, ada) if "no place" in each)
    assert all(word in notice for word in ("UW at 4.", "range redone at 3.9", "polish at 4."))
    assert ([each.name for each in corrected(scene, ada)], edits(ada)) == (["OW"], [])
    reading(path, line)
    assert "no place" not in " ".join(api.update(scene, ada))
    assert [each.name for each in corrected(scene, ada)] == ["OW", "UW"]
    assert edits(ada)[0][0] == pytest.approx(moved(frame), abs=1)
    assert not takes.take_of(scene, ada).shelf


@pytest.mark.parametrize("kind", ["SOFT", "HARD"])
def test_work_crosses_a_cut_with_its_words(scene, line, tmp_path, kind):
    ada, path = small_head(scene, "Ada"), reading(tmp_path / "line.wav", line, 0, 1)
    api.speak_file(scene, ada, path, 1)
    piece = versions.strips(scene.sequence_editor)[0].split(110, kind)
    api.update(scene, ada)
    api.correct(scene, ada, 100, "UW")
    frame, (was,) = polish(ada, 100), corrected(scene, ada)
    reading(path, line)
    assert "no place" not in " ".join(api.update(scene, ada))
    assert (versions.origin(piece), *versions.handles(piece)) == pytest.approx((1, 110, 160), abs=1)
    assert [e.middle for e in corrected(scene, ada)] == pytest.approx([moved(was.middle)], abs=1)
    assert [at for at, _ in edits(ada)] == pytest.approx([moved(frame)], abs=1)


def test_a_strip_grows_only_as_far_as_the_next_on_its_channel(scene, line, tmp_path):
    ada, path = small_head(scene, "Ada"), reading(tmp_path / "line.wav", line, 0, 1)
    first, second = api.add_sound(scene, path, 1), api.add_sound(scene, line, 150)
    second.channel = 1
    api.generate(scene, ada, channel=1)
    reading(path, line)
    assert "runs into the next strip" in " ".join(api.update(scene, ada))
    assert (first.channel, versions.handles(first), api.staleness(scene, ada)) == (1, (1, 150), "")
