"""Correcting a take's phones, measured on evaluated vertices."""

import bpy
import numpy as np
import pytest
from cast import Actor, banana, key
from stage import AH_SECONDS, OPEN_MM, P_SECONDS, SHUT_MM, assert_speaks, gaps_mm, reopen, snapshot
from test_mapping import CUES, add_drawing

from lipwright import api
from lipwright.errors import LipwrightError
from lipwright.motion.phones import PHONES
from lipwright.operators._phones import LABELS
from lipwright.options.settings import OPTIONS, Settings
from lipwright.scene import versions
from lipwright.scene.takes.lines import read_lines

ONLY_LIPS = True
OPS = bpy.ops.lipwright
AH, P = (round(1 + 24 * seconds) for seconds in (AH_SECONDS, P_SECONDS))
FRAMES = np.arange(1, 135)


@pytest.fixture
def take(scene, head, line, perform):
    key(head, perform(line, transcript=line.with_suffix(".txt").read_text()))
    return scene.lipwright.takes[0]


def phone_at(scene, character, frame):
    return next(each for each in api.phones(scene, character) if each.end > frame)


def moved_mm(mesh, change):
    """How far the vertex that moves most does so on each frame, when `change` is called."""
    actor = Actor(mesh, None)
    before = [actor.points(int(frame)) for frame in FRAMES]
    change()
    return np.array(
        [np.abs(actor.points(int(f)) - b).max() for f, b in zip(FRAMES, before, strict=True)]
    )


def assert_only_near(moved, phone, least_mm):
    far = np.maximum(phone.start - FRAMES, FRAMES - phone.end) > 0.2 * 24
    assert moved[far].max() < 0.01
    assert moved[AH - 1] > least_mm


def test_changing_an_ah_to_an_m_shuts_the_lips_there_and_changes_nothing_200_ms_away(
    scene, head, take
):
    ah = phone_at(scene, head, AH)
    assert_only_near(moved_mm(head, lambda: OPS.correct(frame=AH, phone="M")), ah, 5)
    assert gaps_mm(head, range(round(ah.start) + 1, round(ah.end) - 1)).max() < SHUT_MM


def test_it_works_on_a_banana(shared, performance):
    mesh, scene = banana(shared).mesh, bpy.context.scene
    key(mesh, performance)
    ah = phone_at(scene, mesh, AH)
    assert_only_near(moved_mm(mesh, lambda: api.correct(scene, mesh, AH, "M")), ah, 5)


def test_it_works_on_drawings(scene, performance):
    mouth = add_drawing(scene, {f"mouth_{cue}": {1: 2} for cue in CUES})
    key(mouth, performance)

    def shown():
        frames = (scene.frame_set(frame) for frame in FRAMES.tolist())
        return np.array([next(e.name[-1] for e in mouth.data.layers if not e.hide) for _ in frames])

    before, ah = shown(), phone_at(scene, mouth, AH)
    OPS.correct(frame=AH, phone="M")
    assert (before[AH - 1], shown()[AH - 1]) == ("D", "A")
    assert_only_near(shown() != before, ah, 0)


def test_a_phone_can_be_strengthened_silenced_moved_and_reverted(scene, head, take):
    before, p = gaps_mm(head, FRAMES), phone_at(scene, head, P)
    OPS.correct(frame=AH, strength=1.5)
    assert gaps_mm(head, [AH]) > before[AH - 1] + 3
    scene.frame_set(AH)
    scene.lipwright_phones.strength = 0
    assert gaps_mm(head, [AH]) < SHUT_MM
    OPS.correct(frame=P, start=p.start + 3, end=p.end + 3)
    assert phone_at(scene, head, P + 3)[:3] == pytest.approx((p.start + 3, p.end + 3, "P"))
    assert gaps_mm(head, [P + 3]) < SHUT_MM < gaps_mm(head, [P - 1])
    OPS.revert(frame=AH)
    assert gaps_mm(head, FRAMES[:60]) == pytest.approx(before[:60], abs=0.5)
    OPS.revert(everything=True)
    assert gaps_mm(head, FRAMES) == pytest.approx(before, abs=0.5)


def test_a_word_can_be_silenced_and_a_missed_phone_added(scene, head, take):
    OPS.correct(frame=28, word=True, strength=0)
    silenced = [each.name for each in api.phones(scene, head) if not each.strength]
    assert silenced == ["F", "AW", "N", "D"]
    assert gaps_mm(head, range(24, 31)).max() < SHUT_MM
    OPS.add_phone(frame=AH, phone="B")
    assert gaps_mm(head, [AH]) < SHUT_MM
    assert gaps_mm(head, [AH - 3, AH + 2]).min() > 4


def test_a_correction_outlasts_whatever_else_is_done_to_the_take(scene, head, line, tmp_path):
    strip = api.add_sound(scene, line, 1)
    api.generate(scene, head, [strip])
    OPS.correct(frame=AH, phone="M")
    OPS.correct(frame=P, phone="AA")

    def assert_corrected(later=0, second_later=0):
        shut, opened = gaps_mm(head, [AH + later, P + later + second_later])
        assert shut < SHUT_MM
        assert opened > OPEN_MM

    for scene.lipwright.takes[0].options.style_strength in (2, 1):
        assert_corrected()
    OPS.new_take()
    assert_corrected()
    OPS.redo_range(first=1, last=40)
    assert_corrected()
    for engine in OPTIONS["engine"].choices:
        api.generate(scene, head, [strip], Settings(engine=engine))
        assert_corrected()
    versions.shift(strip, 20)
    api.update(scene, head)
    assert_corrected(20)
    versions.shift(strip.split(65, "SOFT"), 30)
    api.update(scene, head)
    assert_corrected(20, 30)
    scene = reopen(tmp_path)
    head = scene.objects["Demo Head"]
    scene.lipwright.takes[0].options.style_strength = 1.2
    assert_corrected(20, 30)


def test_undo_takes_a_correction_back(scene, head, take):
    bpy.ops.ed.undo_push()
    OPS.correct("EXEC_DEFAULT", True, frame=AH, phone="M")
    bpy.ops.ed.undo_push()
    while phone_at(bpy.context.scene, head := bpy.data.objects["Demo Head"], AH).name == "M":
        bpy.ops.ed.undo()
    assert_speaks(head, 1)
    assert not read_lines(bpy.context.scene.lipwright.takes[0])[0].corrections


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"frame": 900, "phone": "M"}, "No phone plays on frame 900"),
        ({"frame": AH, "phone": "QQ"}, "There is no phone 'QQ'"),
        ({"frame": AH, "strength": float("nan")}, "from 0 to 2"),
        ({"frame": AH, "start": 30}, "End it later"),
        ({"frame": AH, "end": 900}, "outside the strip"),
        ({"frame": AH, "phone": "M", "word": True}, "one at a time"),
    ],
)
def test_a_bad_correction_is_refused_and_changes_nothing(scene, head, take, arguments, told):
    before = snapshot()
    with pytest.raises(LipwrightError, match=told):
        api.correct(scene, head, **arguments)
    assert snapshot() == before
    assert not read_lines(take)[0].corrections


def test_the_menu_offers_every_phone():
    assert sorted(LABELS) == sorted(PHONES)
