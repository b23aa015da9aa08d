"""What a correction does to a Performance."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipwright.errors import LipwrightError
from lipwright.motion.corrections import Correction, corrected, from_json, lay_over, to_json
from lipwright.motion.cues import cues
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.phones import PHONES, Span
from lipwright.options.settings import Settings

AH, P, EE = 0.54, 4.29, 3.2
TIMES = np.arange(165) / 30


def heard_at(performance, seconds):
    return Correction.of(next(each for each in performance.phones if each.end > seconds))


def lips_mm(performance, seconds, **settings):
    """The gap and the width on the nearest frame."""
    weights = mix(performance, TIMES, Settings(**settings)).weights[round(seconds * 30)]
    return REFERENCE.gap_mm(weights), REFERENCE.width_mm(weights)


@pytest.mark.parametrize("style_strength", [0, 1, 2])
def test_an_ah_can_become_an_m_and_a_p_an_ah(performance, style_strength):
    changes = [heard_at(performance, at)._replace(name=name) for at, name in ((AH, "M"), (P, "AA"))]
    made = corrected(performance, changes)
    assert lips_mm(made, AH, style_strength=style_strength)[0] < 0.5
    assert lips_mm(made, P, style_strength=style_strength)[0] > 6


def test_an_ee_can_become_an_oo(performance):
    made = corrected(performance, [heard_at(performance, EE)._replace(name="UW")])
    assert lips_mm(made, EE)[1] < lips_mm(performance, EE)[1] - 6


def test_strength_opens_a_vowel_steadily_and_zero_rests_it(performance):
    ah = heard_at(performance, AH)
    gaps = [
        lips_mm(corrected(performance, [ah._replace(strength=s)]), AH)[0] for s in (0, 0.5, 1, 2)
    ]
    assert gaps[0] < 1.5
    assert (np.diff(gaps) > 3).all()


def test_a_closure_goes_where_its_phone_is_moved(performance):
    p = heard_at(performance, P)
    made = corrected(performance, [p._replace(start=p.heard.start + 0.13, end=p.heard.end + 0.13)])
    assert lips_mm(made, P + 0.13)[0] < 0.5
    assert lips_mm(made, P - 0.03)[0] > 4


def test_a_missed_m_can_be_cut_into_a_vowel(performance):
    made = corrected(performance, [Correction(Span(0.48, 0.56, ""), "M")])
    assert lips_mm(made, 0.52)[0] < 0.5
    assert lips_mm(made, 0.63)[0] > 6


def test_it_fits_a_take_whose_phones_have_other_edges(performance):
    change = heard_at(performance, P)._replace(name="AA")
    later = tuple(Span(start + 0.04, end + 0.04, name) for start, end, name in performance.phones)
    names = [span.name for span in corrected(replace(performance, phones=later), [change]).phones]
    assert names == [span.name for span in corrected(performance, [change]).phones]


def test_a_drawing_shows_even_the_shortest_corrected_phone(performance):
    short = min(performance.phones[1:-1], key=lambda span: span.end - span.start)
    made = corrected(performance, [Correction(short, "UW")])
    near = np.abs(TIMES - short.start) < 0.1
    assert "F" in np.array(cues(made, TIMES, "rhubarb"))[near]


def test_a_stronger_vowel_gets_a_wider_drawing(performance):
    made = corrected(performance, [heard_at(performance, EE)._replace(strength=1.5)])
    assert [cues(each, TIMES, "rhubarb")[round(EE * 30)] for each in (performance, made)] == [
        "B",
        "C",
    ]


@given(st.data())
def test_any_corrections_leave_the_phones_in_order_and_are_stored_exactly(performance, data):
    moment = st.none() | st.floats(0, performance.seconds)
    added = st.floats(0, 5).map(lambda start: Span(start, start + 0.08, ""))
    spans = st.sampled_from(performance.phones) | added
    one = st.builds(Correction, spans, st.sampled_from(PHONES), st.floats(0, 2), moment, moment)
    changes = tuple(data.draw(st.lists(one, max_size=6)))
    made = corrected(performance, changes)
    assert (np.diff([edge for span in made.phones for edge in span[:2]]) > -1e-4).all()
    assert np.isfinite(mix(made, TIMES, Settings()).weights).all()
    assert len(lay_over(performance, changes)[0]) == len(made.phones)
    assert from_json(to_json(changes)) == changes


@given(st.data(), st.sampled_from(PHONES), st.floats(0, 2))
def test_a_change_reaches_no_further_than_200_ms(performance, data, name, strength):
    span = data.draw(st.sampled_from(performance.phones))
    made = corrected(performance, [Correction(span, name, strength)])
    far = np.maximum(span.start - TIMES, TIMES - span.end) > 0.2
    before, after = (mix(each, TIMES, Settings(blinks="off")) for each in (performance, made))
    assert np.abs(after.visemes - before.visemes)[far].max() < 1e-3


def test_corrections_from_a_newer_release_are_refused():
    with pytest.raises(LipwrightError, match="newer Lipwright"):
        from_json('{"version": 99, "corrections": []}')
