import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lipwright.motion.keys import within
from lipwright.motion.spans import minus, overlap, spans_of, united

SPANS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted), max_size=5)
BETWEEN = np.arange(-1, 31) + 0.5


@given(SPANS.map(spans_of), SPANS.map(spans_of))
def test_spans_behave_as_sets_of_moments(some, others):
    one, other = within(BETWEEN, some), within(BETWEEN, others)
    assert np.array_equal(within(BETWEEN, united(some, others)), one | other)
    assert np.array_equal(within(BETWEEN, overlap(some, others)), one & other)
    assert np.array_equal(within(BETWEEN, minus(some, others)), one & ~other)
    assert (np.diff(united(some, others).ravel())[1::2] > 0).all()
