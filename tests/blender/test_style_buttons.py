"""The style menu's operators, on the real model."""

import bpy
import numpy as np
import pytest
from stage import gaps_mm, key_shape, snapshot

from lipwright import api
from lipwright.motion import style_library
from lipwright.motion.clips import MixedClip
from lipwright.motion.formats import live_link_csv
from lipwright.options.settings import Settings

FRAMES = range(1, 135, 2)


@pytest.fixture
def take(scene, head, line):
    api.generate(scene, head, [api.add_sound(scene, line, 1)], Settings(engine="precise"))
    return scene.lipwright.takes[0]


def spread(head):
    return np.std(gaps_mm(head, FRAMES))


def test_choosing_and_blending_styles_changes_the_keys_at_once(head, take):
    natural = spread(head)
    bpy.ops.lipwright.set_style(style="Mumbled")
    mumbled = spread(head)
    bpy.ops.lipwright.blend_styles(first="Mumbled", second="Theatrical", share=0.9, name="Grand")
    assert 1.3 * mumbled < natural < spread(head) / 1.2
    assert (take.options.style, take.options.engine) == ("Grand", "expressive")
    assert "Grand" in style_library.saved()


def test_a_style_that_is_refused_changes_nothing(take):
    before = snapshot()
    with pytest.raises(RuntimeError, match="no style"):
        bpy.ops.lipwright.set_style(style="Nobody")
    assert (snapshot(), take.options.style) == (before, "")


def test_hand_keyed_animation_sets_how_wide_the_mouth_opens(scene, head, line):
    for name, widest in (("Tight", 0.12), ("Wide", 0.6)):
        key_shape(
            head, "jawOpen", {frame: widest * (frame % 6 == 4) for frame in range(301, 400, 3)}
        )
        bpy.ops.lipwright.style_from_animation(first=301, last=397, name=name)
    strip, spreads = api.add_sound(scene, line, 1), []
    for name in ("Tight", "Wide"):
        api.generate(scene, head, [strip], Settings(engine="expressive", style=name))
        spreads.append(spread(head))
    assert spreads[1] > 1.8 * spreads[0]


def test_a_capture_file_becomes_a_saved_style(take, performance, tmp_path):
    (path := tmp_path / "Slate 3.csv").write_bytes(
        live_link_csv.encode(MixedClip(performance, 60, Settings()))
    )
    bpy.ops.lipwright.style_from_file(filepath=str(path))
    path.unlink()
    assert take.options.style == "Slate 3"
    assert bpy.ops.lipwright.new_take() == {"FINISHED"}
