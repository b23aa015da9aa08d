"""Corrections and moments, carried from one recording of a line to another."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from test_motion import babble, seeds

from lipwright.motion.corrections import Correction
from lipwright.motion.phones import PHONES, Span
from lipwright.motion.retakes import carried, time_map

LINE = "SIL P AA P M IY IH N AH M UW V IY SIL AE N D AY L B IY HH AE P IY SIL"
RETAKE = "SIL B AA P M IY SIL IH N M UW V IY SIL AH N AY L B IY HH AE P IY SIL"
OTHER = "SIL G UH D SH OW JH AO R JH SIL W AH T S DH AH T AY M SIL"


def said(text, seconds):
    names = text.split()
    phones = tuple(Span(n * seconds, (n + 1) * seconds, name) for n, name in enumerate(names))
    return replace(babble(0), phones=phones, seconds=phones[-1].end)


def test_corrections_go_to_the_same_phones_of_a_slower_retake():
    old, new = said(LINE, 0.08), said(RETAKE, 0.11)
    oo, p = old.phones[10], old.phones[23]
    laugh = Correction(Span(*old.phones[13][:2], ""), "laugh")
    made = [Correction(oo, "OW", 1.5), Correction(p, "P", start=p.start - 0.03), laugh]
    (rounded, early, laughed), lost = carried(made, old, new)
    assert not lost
    assert rounded == Correction(new.phones[10], "OW", 1.5)
    assert (early.heard, early.start) == (new.phones[22], pytest.approx(22 * 0.11 - 0.03))
    assert laughed.heard[:2] == pytest.approx(new.phones[13][:2])


@pytest.mark.parametrize("text", [OTHER, "SIL"])
def test_nothing_is_carried_to_other_words(text):
    old, new = said(LINE, 0.1), said(text, 0.1)
    assert not carried([Correction(span, "M") for span in old.phones], old, new)[0]
    assert np.interp(1.3, *time_map(old, new)) == pytest.approx(1.3)


def test_a_long_recording_of_other_words_holds_the_line_nowhere():
    for seed in range(10):
        other = said(" ".join(np.random.default_rng(seed).choice(PHONES, 150)), 0.1)
        old = said(LINE, 0.1)
        assert not carried([Correction(span, "M") for span in old.phones], old, other)[0]


def test_a_long_recording_stays_in_step_after_a_cut():
    names = np.random.default_rng(0).choice(LINE.split(), 3000).tolist()
    old, new = said(" ".join(names), 0.1), said(" ".join(names[:1000] + names[1200:]), 0.1)
    assert np.interp([50, 250], *time_map(old, new)) == pytest.approx([50, 230])


@given(seeds, seeds)
def test_the_map_always_rises(one, other):
    assert (np.diff(time_map(babble(one), babble(other))) > 0).all()
