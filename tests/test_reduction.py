"""Key reduction, and the sorting of a take's keys from the animator's."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lipwright.motion.keys import SHAPE_WIDTH, Move, Record, make_keys, sort_out
from lipwright.motion.reduction import evaluate, reduce, slopes

curves = st.lists(st.floats(0, 1, width=32), min_size=3, max_size=80).map(np.array)
NOWHERE = np.zeros((0, 2))


def written(values, start=1):
    frames, everywhere = np.arange(len(values), dtype=float) + start, np.ones(len(values), bool)
    keys = make_keys(frames, values, everywhere, ~everywhere, tolerance=None, held=False)
    return keys, Record(0, written=keys[:, :SHAPE_WIDTH].copy(), spans=frames[None, [0, -1]])


@given(curves, st.floats(0.001, 0.2))
def test_every_frame_stays_within_the_tolerance(values, tolerance):
    frames, fixed = np.arange(len(values), dtype=float), np.zeros(len(values), bool)
    slope = slopes(frames, values)
    keyed = reduce(frames, values, slope, np.full(len(values), tolerance), fixed)
    assert np.abs(evaluate(frames, values, slope, keyed) - values).max() <= tolerance * 1.0001


def test_a_peak_gets_a_key_and_a_hold_gets_none():
    frames = np.arange(100.0)
    values = np.exp(-(((frames - 20) / 4) ** 2)).round(4)
    keyed = reduce(frames, values, slopes(frames, values), np.full(100, 0.01), frames < 0)
    assert keyed[20]
    assert not keyed[40:-1].any()


@given(curves, st.integers(-1000, 100_000))
def test_keys_that_blender_has_rounded_are_still_the_takes(values, start):
    keys, record = written(values, start)
    own, polish = sort_out(keys.astype(np.float32).astype(float), record, (), NOWHERE, refill=False)
    assert len(own) == len(polish.keys) == 0


@given(curves, st.data(), st.integers(-50, 50))
def test_every_edit_is_kept_and_follows_its_strip(values, data, by):
    keys, record = written(values)
    edited = sorted(data.draw(st.sets(st.integers(0, len(keys) - 1), min_size=1)))
    keys[edited, 1] += 2
    own, polish = sort_out(keys, record, [Move(0, 100, by)], NOWHERE, refill=True)
    assert len(own) == 0
    kept = polish.edits[:, :2]
    assert kept.tolist() in [(keys[edited, :2] + np.array([each, 0])).tolist() for each in (by, 0)]
