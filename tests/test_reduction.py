"""Key reduction, and the sorting of a take's keys from the animator's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipwright.motion.keys import SHAPE_WIDTH, WIDTH, KeyRequest, make_keys, mend, none, plan
from lipwright.motion.ownership import Move, Record, sort_out
from lipwright.motion.reduction import Dense, evaluate, reduce, slopes

curves = st.lists(st.floats(0, 1, width=32), min_size=3, max_size=80).map(np.array)
NOWHERE = np.zeros((0, 2))


def planned(values, start=1):
    frames, everywhere = np.arange(len(values), dtype=float) + start, np.ones(len(values), bool)
    return plan(frames, values, everywhere, ~everywhere, 0 * values, np.full(len(values), 0.01))


def played(keys, frames):
    keyed, values, slope = np.isin(frames, keys[:, 0]), *np.zeros((2, len(frames)))
    values[keyed], slope[keyed] = keys[:, 1], (keys[:, 5] - keys[:, 3]) / (keys[:, 4] - keys[:, 2])
    return evaluate(frames, values, slope, keyed)


def keys_for(wanted, sparse):
    return make_keys([KeyRequest(wanted, sparse, False, [], none(WIDTH))])[0]


def written(values, start=1):
    wanted = planned(values, start)
    keys, frames = keys_for(wanted, sparse=False), wanted.frames
    return keys, Record(0, written=keys[:, :SHAPE_WIDTH].copy(), spans=frames[None, [0, -1]])


@given(curves, st.floats(0.001, 0.2))
def test_every_frame_stays_within_the_tolerance(values, tolerance):
    frames, fixed = np.arange(len(values), dtype=float), np.zeros(len(values), bool)
    slope = slopes(frames, values)
    (keyed,) = reduce([Dense(frames, values, slope, np.full(len(values), tolerance), fixed)])
    assert np.abs(evaluate(frames, values, slope, keyed) - values).max() <= tolerance * 1.0001


@given(st.lists(curves, min_size=2, max_size=5))
def test_a_curve_gets_the_same_keys_among_others_as_alone(several):
    plans = [planned(np.convolve(values, np.ones(5) / 5)) for values in several]
    together = make_keys([KeyRequest(each, True, False, [], none(WIDTH)) for each in plans])
    for wanted, keys in zip(plans, together, strict=True):
        assert np.array_equal(keys, keys_for(wanted, sparse=True))


def test_a_peak_gets_a_key_and_a_hold_gets_none():
    frames = np.arange(100.0)
    values = np.exp(-(((frames - 20) / 4) ** 2)).round(4)
    (keyed,) = reduce(
        [Dense(frames, values, slopes(frames, values), 0 * frames + 0.01, frames < 0)]
    )
    assert keyed[20]
    assert not keyed[40:-1].any()


@given(curves, st.integers(-1000, 100_000))
def test_keys_that_blender_has_rounded_are_still_the_takes(values, start):
    keys, record = written(values, start)
    own, _, polish, _ = sort_out(keys.astype(np.float32).astype(float), record, NOWHERE, False)
    assert len(own) == len(polish.keys) == 0


@given(curves, st.data(), st.integers(-50, 50))
def test_every_edit_is_kept_and_follows_its_strip(values, data, by):
    keys, record = written(values)
    edited = sorted(data.draw(st.sets(st.integers(0, len(keys) - 1), min_size=1)))
    keys[edited, 1] += 2
    move = Move(0, 100, np.array([0, 100]), np.full(2, by))
    own, _, polish, _ = sort_out(keys, record, NOWHERE, refill=True)
    assert len(own) == 0
    assert polish.moved(move).edits[:, :2].tolist() == np.add(keys[edited, :2], [by, 0]).tolist()


@given(curves, st.data())
def test_a_change_in_one_place_leaves_the_rest_of_a_sparse_curve_exactly_as_it_was(values, data):
    values = np.convolve(values, np.ones(9) / 9)
    wanted, changed = planned(values), data.draw(st.integers(0, len(values) - 1))
    former = keys_for(wanted, sparse=True)
    assert make_keys([mend(wanted, former, [])])[0] is former
    wanted = planned(values + (np.arange(len(values)) == changed))
    (keys,) = make_keys([mend(wanted, former, [])])
    before, after = (played(each, wanted.frames) for each in (former, keys))
    far = np.abs(np.arange(len(values)) - changed) > 1
    assert np.abs(after - before)[far].max() < 1e-9
    assert np.diff(keys[:, 0]) / 3 == pytest.approx(keys[:-1, 4] - keys[:-1, 0])
    assert np.abs(after - wanted.values).max() < 0.0102


@given(curves, st.data(), st.floats(0.4, 3))
def test_no_edit_is_lost_or_merged_when_its_strip_is_stretched(values, data, scale):
    keys, record = written(values)
    edited = sorted(data.draw(st.sets(st.integers(0, len(keys) - 1), min_size=1)))
    keys[edited, 1] += 2
    move = Move(0, 100, np.array([0, 100]), np.array([0, 100 * scale - 100]))
    edits = sort_out(keys, record, NOWHERE, refill=True).polish.moved(move).edits
    assert edits[:, 1].tolist() == keys[edited, 1].tolist()
    assert np.abs(edits[:, 0] - scale * keys[edited, 0]).max() <= 0.5 + 1e-9
    assert (np.diff(edits[:, 0]) > 0.1).all()
