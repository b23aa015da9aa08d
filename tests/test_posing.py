"""Pose-to-pose: which poses are shown, when, and for how long."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from heads import HOLD_SECONDS, STILL, held_poses
from hypothesis import given
from hypothesis import strategies as st

from lipwright.motion.corrections import Correction, corrected
from lipwright.motion.face import mix
from lipwright.motion.holds import best_sequence
from lipwright.motion.lips import REFERENCE
from lipwright.motion.phones import BILABIALS
from lipwright.motion.sampling import frame_times
from lipwright.motion.visemes import VISEMES


def posed(performance, fps=24, **options):
    times = frame_times(performance.seconds, fps)
    return mix(performance, times, replace(STILL, pose_to_pose=True, **options))


def runs(face):
    """(viseme, first frame, frames) of each stretch in which the mouth does not change."""
    starts = np.flatnonzero(np.diff(face.visemes, axis=0, prepend=-1).any(axis=1))
    names = [VISEMES[1 + row[1:].argmax()] if row[1:].any() else "sil" for row in face.visemes]
    return list(
        zip(np.take(names, starts), starts, np.diff(starts, append=len(names)), strict=True)
    )


@given(st.integers(0, 1000), st.lists(st.integers(1, 3), min_size=3, max_size=3))
def test_no_sequence_that_keeps_the_holds_earns_more(seed, holds):
    worth = np.random.default_rng(seed).random((6, 3))

    def score(sequence):
        held = [(pose, len(list(run))) for pose, run in itertools.groupby(sequence)]
        kept = all(length >= holds[pose] for pose, length in held)
        return worth[range(6), sequence].sum() - 0.2 * len(held) if kept else -np.inf

    best = best_sequence(np.pad(worth.cumsum(axis=0), ((1, 0), (0, 0))), holds, 0.2)
    assert score(best) == pytest.approx(max(map(score, itertools.product(range(3), repeat=6))))


@pytest.mark.parametrize("lead", [0, 1, 2])
def test_each_pose_comes_its_lead_before_its_sound(lead):
    shown = runs(posed(held_poses(), pose_snap=1, pose_lead=lead))
    assert [name for name, _, _ in shown] == "sil aa PP ou FF ih nn sil".split()
    for number, (_, first, _) in list(enumerate(shown))[1:-1]:
        assert first + lead == pytest.approx(number * HOLD_SECONDS * 24, abs=1.25)
    assert shown[1][1] == 10 - lead
    assert shown[-1][1] >= 7 * HOLD_SECONDS * 24


@pytest.mark.parametrize(("hold", "fps", "frames"), [(2, 24, 2), (4, 24, 4), (2, 60, 5)])
def test_with_full_snap_every_pose_is_dead_still_for_its_hold(performance, hold, fps, frames):
    shown = runs(posed(performance, fps, pose_hold=hold, pose_snap=1))
    assert len(shown) > 15
    assert min(length for name, _, length in shown if name != "PP") >= frames


def test_less_snap_adds_in_betweens_and_still_hits_every_pose(performance):
    hard, soft = (posed(performance, pose_snap=snap) for snap in (1, 0))
    firsts = [first for name, first, _ in runs(hard) if name != "sil"]
    np.testing.assert_allclose(soft.visemes[firsts], hard.visemes[firsts], atol=1e-6)
    assert len(runs(soft)) > 2 * len(runs(hard))


@given(
    fps=st.sampled_from([12, 15, 24, 30, 60]),
    pose_hold=st.integers(1, 6),
    pose_lead=st.integers(0, 2),
    pose_snap=st.floats(0, 1),
    style_strength=st.floats(0, 2),
)
def test_no_setting_loses_a_closure(performance, fps, **options):
    face = posed(performance, fps, **options)
    gap = REFERENCE.gap_mm(face.weights)
    assert face.visemes.min() >= 0
    np.testing.assert_allclose(face.visemes.sum(axis=1), 1, atol=1e-5)
    for start, end, _ in (span for span in performance.phones if span.name in BILABIALS):
        assert gap[abs(face.times - (start + end) / 2) <= (end - start + 1 / fps) / 2].min() < 0.1


def test_the_shortest_vowel_shows_once_it_is_corrected(performance):
    vowel = min(
        (s for s in performance.phones if s.name[0] in "AEI"), key=lambda s: s.end - s.start
    )
    before, after = (
        posed(corrected(performance, each), 12) for each in ([], [Correction(vowel, "OW")])
    )
    away = np.maximum(vowel.start - after.times, after.times - vowel.end)
    assert after.visemes[away < 0.05, VISEMES.index("oh")].max() > 0.7
    np.testing.assert_array_equal(after.visemes[away > 0.3], before.visemes[away > 0.3])


def test_a_vowel_opens_as_far_as_its_strength_and_the_slider_say():
    take = held_poses()

    def opening(strength=1.0, **options):
        face = posed(corrected(take, [Correction(take.phones[1], "AA", strength)]), **options)
        return REFERENCE.gap_mm(face.weights)[14]

    assert opening(0) < 1 < opening(0.5) < opening() - 3 < opening(2) - 6
    assert opening(style_strength=2) > opening() + 3


def test_a_capture_with_no_phones_plays_as_it_is():
    capture = replace(held_poses(), phones=())
    face = posed(capture)
    np.testing.assert_array_equal(face.weights, mix(capture, face.times, STILL).weights)
