"""LVE, FDD, MOD and BA, on motion whose distance is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipwright.inference.tracking.fitting import Motion
from lipwright.motion.arkit import SHAPES, columns
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE
from lipwright.training.metrics import Scores, pooled, score_motion, score_still

TIMES = np.arange(8 * RATE) / RATE


def face(**curves):
    weights = np.zeros((len(TIMES), len(SHAPES)), np.float32)
    for name, curve in curves.items():
        weights[:, columns(name)] = np.broadcast_to(curve, TIMES.shape)[:, None]
    return weights


def nodding(late_seconds=0.0):
    return np.outer(0.1 * np.cos(np.pi * (TIMES - late_seconds)), (1, 0, 0)).astype(np.float32)


def captured(weights, seen=None):
    return Motion(weights, nodding(), np.ones(len(TIMES), bool) if seen is None else seen)


def test_a_jaw_that_is_left_shut_costs_its_travel_on_the_lips_alone():
    scores = score_still(captured(face(jawOpen=0.3)))
    travel_mm = 0.3 * REFERENCE.gap_effect_mm[columns("jawOpen")[0]]
    assert scores.mod_mm == pytest.approx(travel_mm, abs=0.01)
    assert travel_mm <= scores.lve_mm < 1.4 * travel_mm
    assert scores.fdd_mm < 1e-3
    assert scores.ba == 0


def test_brows_are_scored_on_how_much_they_move_and_not_on_when():
    real = captured(face(browInnerUp=np.sin(np.pi * TIMES) ** 2))
    other_times = score_motion(face(browInnerUp=np.cos(np.pi * TIMES) ** 2), nodding(), real)
    assert other_times.fdd_mm < 1e-3 < 0.1 < score_still(real).fdd_mm
    assert other_times.lve_mm < 0.05


@pytest.mark.parametrize(("late_seconds", "ba"), [(0, 1), (0.12, np.exp(-0.5)), (0.5, 0)])
def test_beats_count_for_less_the_further_they_are_from_the_real_ones(late_seconds, ba):
    assert score_motion(face(), nodding(late_seconds), captured(face())).ba == pytest.approx(
        ba, abs=0.01
    )


def test_a_capture_with_a_still_head_has_no_beat_score_and_does_not_lower_the_mean():
    scores = score_still(Motion(face(), 0 * nodding(), np.ones(len(TIMES), bool)))
    assert np.isnan(scores.ba)
    assert pooled([scores, Scores(4, 0, 2, 0.5, 24)]) == pytest.approx((3, 0, 1.5, 0.5, 32))


@given(st.integers(0, 999))
def test_only_frames_in_which_the_face_was_seen_count(seed):
    random = np.random.default_rng(seed)
    real, seen = np.float32(random.random(face().shape)), random.random(len(TIMES)) < 0.7
    made = np.where(seen[:, None], real, 1 - real)
    assert score_motion(made, nodding(), captured(real, seen))[:3] == (0, 0, 0)
