"""Naming, blending, measuring and storing styles. None of it needs a model."""

import io
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipwright.errors import LipwrightError
from lipwright.motion import style_library, styles
from lipwright.motion.arkit import SHAPES
from lipwright.motion.performance import RATE


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPWRIGHT_LIBRARY", str(tmp_path / "library"))


def talking(seconds=6, jaw=0.3, pause=0):
    weights = np.zeros((round((seconds + pause) * RATE), len(SHAPES)), np.float32)
    frames = np.arange(round(seconds * RATE))
    weights[frames, SHAPES.index("jawOpen")] = jaw * np.sin(frames / 4) ** 2
    return weights, np.zeros((len(weights), 3), np.float32)


def reference(*arguments, **options):
    return styles.of_motion(*talking(*arguments, **options), "it")


def find(text):
    return style_library.find(text, lambda path: reference()).parts


@given(
    st.lists(
        st.tuples(st.sampled_from(list(styles.PRESETS)), st.integers(1, 9)), min_size=1, max_size=8
    )
)
def test_a_blend_keeps_its_proportions_however_it_is_written(parts):
    found = find(" + ".join(f"{name.lower()} = {amount}" for name, amount in parts))
    names, amounts = zip(*parts, strict=True)
    assert tuple(name for _, name in found) == names
    assert [share for share, _ in found] == pytest.approx(np.divide(amounts, sum(amounts)))


@given(st.text(max_size=400))
def test_any_text_is_a_style_or_a_clear_refusal(text):
    with suppress(LipwrightError):
        assert sum(share for share, _ in find(text)) == pytest.approx(1)


def test_a_path_may_hold_the_signs_of_a_blend(tmp_path):
    (tmp_path / "C++").mkdir()
    (path := tmp_path / "C++" / "a=2+b.csv").touch()
    assert style_library.terms(str(path)) == [(1, str(path))]
    assert style_library.terms(f"Crisp+{path}=3+Stern") == [
        (1, "Crisp"),
        (3, str(path)),
        (1, "Stern"),
    ]


def test_a_saved_blend_opens_whole_and_by_any_case_of_its_name():
    style = styles.blend([(1, reference()), (3, styles.Style(((1.0, "Stern"),)))])
    (share, measured), preset = find(style_library.keep(style, "Zoë's take: 1/2").upper())
    assert (share, preset) == (0.25, (0.75, "Stern"))
    assert measured == pytest.approx(style.parts[0][1], abs=0.01)


def test_keeping_a_style_never_overwrites_one_or_hides_a_preset():
    names = [style_library.keep(reference(), name) for name in ("Mine", "mine", "Crisp", "../..")]
    assert names == ["Mine", "mine 2", "Crisp 2", "Style"]
    assert set(style_library.saved()) == set(names)


def test_a_reference_is_the_same_with_long_pauses_and_any_resting_face():
    weights, head = talking(pause=30)
    weights[:, SHAPES.index("browInnerUp")] = 0.4
    altered, plain = styles.of_motion(weights, head + 0.3, "it"), reference()
    spreads = [style.parts[0][1].std(axis=(0, 1)) for style in (altered, plain)]
    assert spreads[0] == pytest.approx(spreads[1], rel=0.1, abs=1e-4)


def test_an_hour_of_reference_makes_a_small_file():
    assert len(reference(3600).to_bytes()) < 100_000


@pytest.mark.parametrize(("options", "cause"), [({"seconds": 0.5}, "long"), ({"jaw": 0}, "move")])
def test_a_reference_without_speech_is_refused(options, cause):
    with pytest.raises(LipwrightError, match=cause):
        reference(**options)


def test_a_newer_or_damaged_file_is_refused():
    np.savez(newer := io.BytesIO(), header=np.bytes_(json.dumps({"version": 2})))
    np.save(other := io.BytesIO(), np.zeros(3))
    odd = [styles.Style(((1.0, part),)).to_bytes() for part in ("Nobody", np.zeros((3, 4)))]
    damaged = [(data, "damaged") for data in (reference().to_bytes()[:-40], other.getvalue(), *odd)]
    for data, cause in ((newer.getvalue(), "newer"), *damaged):
        with pytest.raises(LipwrightError, match=cause):
            styles.Style.from_bytes(data)
