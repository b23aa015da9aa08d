"""Directions in plain words."""

import csv
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipwright.motion import text_tower
from lipwright.motion.manners import notices, understand, with_value
from lipwright.options.manners import LIMITS, NEUTRAL

ROOT = Path(__file__).parents[1]


def value(direction, name):
    return understand(direction).values.get(name, NEUTRAL[name])


def test_clauses_add_up():
    assert value("tired, barely moving her lips", "lips") < value("tired", "lips") < 1
    assert value("furious but holding it in", "anger") > 0.7
    assert value("furious but holding it in", "jaw") < 1 < value("furious", "jaw")


@pytest.mark.parametrize(
    ("word", "name"),
    [("angry", "anger"), ("furious", "anger"), ("glum", "sadness"), ("loud", "jaw")],
)
def test_not_slightly_and_very_are_in_order(word, name):
    none, *amounts = (value(f"{how} {word}", name) for how in ("not", "slightly", "", "very"))
    assert none <= NEUTRAL[name] < amounts[0] < amounts[1] < amounts[2]


def test_not_reaches_only_its_own_words():
    assert understand("sad not angry").values == understand("sad").values
    assert value("don\u2019t move the head", "head") < 0.3


@pytest.mark.parametrize("words", ["purple Tuesday", "qwzx", "to the waiter", "a cat", "42", "?!"])
def test_words_that_mean_nothing_change_nothing_and_it_says_so(words):
    assert understand(words).values == {}
    assert "not understood" in notices(words)[0]


@pytest.mark.parametrize("words", ["sits down", "she turns away", "pulls out a chair", "gets up"])
def test_stage_business_is_no_manner(words):
    assert understand(words).values == {}
    assert value(f"{words}, angrily", "anger") > 0.5


def test_only_the_clause_that_means_nothing_is_named():
    assert understand("happy, banana").values == understand("happy").values
    assert notices("happy, banana")[0].startswith('The direction "banana"')
    assert notices("happy") == notices("normal") == notices("") == []


WORDS = st.lists(st.sampled_from("not very barely sad loud , but head jaw=9 jaw = é".split()))


@given(WORDS.map(" ".join) | st.text(), st.sampled_from(list(NEUTRAL)), st.integers(40, 100))
def test_an_edited_value_is_kept_and_the_others_stay_within_limits(direction, name, percent):
    before = understand(direction).values
    after = understand(with_value(direction, name, percent / 100)).values
    assert NEUTRAL | after == NEUTRAL | before | {name: percent / 100}
    assert all(LIMITS[each][0] <= after[each] <= LIMITS[each][1] for each in after)


def test_the_tower_is_small_and_has_never_seen_the_benchmarks_adjectives():
    with (ROOT / "benchmarks" / "directions.tsv").open(encoding="utf-8") as file:
        tested = " ".join(row["direction"] for row in csv.DictReader(file, delimiter="\t"))
    lines = (ROOT / "training" / "descriptions.toml").read_text("utf-8").splitlines()
    described = " ".join(line for line in lines if not line.startswith(("#", "[", "values")))
    shared = set.intersection(*(set(re.findall("[a-z]+", each)) for each in (tested, described)))
    assert shared <= set(
        "a about across after all along arms as at bone down each head her his if in it jaw "
        "keeping life like lips losing noise on over so the to voice were with word words".split()
    )
    assert text_tower.PATH.stat().st_size <= 3e6
