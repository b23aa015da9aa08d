"""Vocal events and doubts in a take, measured on what Blender plays."""

from dataclasses import replace
from functools import partial

import bpy
import numpy as np
import pytest
from cast import banana, flame, key, rocketbox_bones
from stage import OPEN_MM, SHUT_MM, gaps_mm, reopen, snapshot
from test_mapping import CUES, add_drawing

from lipwright.errors import LipwrightError
from lipwright.motion.phones import EVENTS, Span
from lipwright.operators._phones import EVENT_LABELS, Choice
from lipwright.scene.takes import chart, events

OPS = bpy.ops.lipwright
FRAMES = np.arange(1, 135)


def weight(head, name, frame):
    bpy.context.scene.frame_set(frame)
    return head.data.shape_keys.key_blocks[name].value


def listed(head):
    return [(round(e.start), round(e.end), e.name) for e in events.events(bpy.context.scene, head)]


def test_an_event_can_be_added_changed_moved_and_removed(scene, head, performance):
    key(head, performance)
    before = gaps_mm(head, FRAMES)
    OPS.add_event(frame=50, end=70, event="laugh")
    assert weight(head, "mouthSmileLeft", 60) > 0.6
    assert gaps_mm(head, range(52, 69)).min() > SHUT_MM
    OPS.correct_event(frame=60, event="hum")
    assert gaps_mm(head, range(52, 69)).max() < SHUT_MM
    OPS.correct_event(frame=60, event="scream", start=90, end=110)
    assert listed(head) == [(90, 110, "scream")]
    assert gaps_mm(head, range(93, 108)).min() > 12
    assert gaps_mm(head, FRAMES[:70]) == pytest.approx(before[:70], abs=0.5)
    scene.frame_set(100)
    wide = gaps_mm(head, [100])
    scene.lipwright_phones.strength = 0.4
    assert gaps_mm(head, [100]) < wide - 5
    OPS.remove_event(frame=100)
    assert gaps_mm(head, FRAMES) == pytest.approx(before, abs=0.5)
    assert not chart.chart_of(scene.lipwright.takes[0]).corrected


def test_removing_an_event_that_was_heard_gives_the_speech_back(scene, head, performance, tmp_path):
    key(head, performance)
    spoken = gaps_mm(head, FRAMES)
    key(head, replace(performance, events=(Span(2.0, 3.0, "hum"),)))
    assert gaps_mm(head, range(51, 72)).max() < SHUT_MM
    OPS.remove_event(frame=60)
    head = reopen(tmp_path).objects["Demo Head"]
    assert gaps_mm(head, FRAMES) == pytest.approx(spoken, abs=0.5)
    assert not listed(head)
    OPS.revert_event(frame=60)
    assert listed(head) == [(49, 73, "hum")]


@pytest.mark.parametrize(
    ("add", "smiles"), [(banana, False), (rocketbox_bones, True), (partial(flame, "ict"), True)]
)
def test_events_reach_visemes_bones_and_flame(shared, performance, add, smiles):
    """The scream lies over the p of "happy", where speech would shut the lips."""
    actor = add(shared)
    key(actor.mesh, replace(performance, events=(Span(2, 3, "laugh"), Span(3.8, 4.6, "scream"))))
    (rest, laugh, scream, ah), (rest_width, laugh_width, *_) = actor.lips_mm([1, 55, 104, 14])
    assert laugh > rest + OPEN_MM
    assert scream > max(0.98 * ah, rest + OPEN_MM)  # The banana's "Ah" is at its viseme's limit.
    assert not smiles or laugh_width > rest_width + 4


def test_a_scream_shows_the_widest_drawing(scene, performance):
    mouth = add_drawing(scene, {f"mouth_{cue}": {1: 2} for cue in CUES})
    key(mouth, replace(performance, events=(Span(3.8, 4.6, "scream"),)))
    scene.frame_set(104)
    assert [layer.name for layer in mouth.data.layers if not layer.hide] == ["mouth_D"]


@pytest.mark.parametrize(
    ("change", "arguments", "told"),
    [
        (events.add_event, {"frame": 900, "event": "laugh"}, "No line plays on frame 900"),
        (events.add_event, {"frame": 60, "event": "yodel"}, "There is no event 'yodel'"),
        (events.add_event, {"frame": 60, "event": "cry", "end": 50}, "End it later"),
        (events.remove_event, {"frame": 60}, "No event plays on frame 60"),
    ],
)
def test_a_bad_event_is_refused(scene, head, performance, change, arguments, told):
    key(head, performance)
    before = snapshot()
    with pytest.raises(LipwrightError, match=told):
        change(scene, head, **arguments)
    assert snapshot() == before


def test_next_doubt_goes_round_those_that_are_not_yet_corrected(scene, head, performance):
    doubted = [performance.phones[n] for n in (3, 9, 20)]
    key(head, replace(performance, doubts=tuple(s._replace(name="phone") for s in doubted)))
    first, second, third = (1 + 12 * (span.start + span.end) for span in doubted)

    def visit(**options):
        OPS.next_doubt(**options)
        return Choice.frame(scene)

    assert [visit(), visit()] == pytest.approx([first, second])
    OPS.correct(strength=1.2)
    assert [visit(), visit(), visit(backwards=True)] == pytest.approx([third, first, third])


def test_the_menu_offers_every_event():
    assert tuple(EVENT_LABELS) == EVENTS
