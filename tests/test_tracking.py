"""The face tracker, on real footage."""

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import PchipInterpolator

from lipwright.inference.tracking.faces import FaceFinder
from lipwright.inference.tracking.fitting import Track, fit, resample
from lipwright.inference.tracking.landmarks import find_landmarks
from lipwright.motion.lips import REFERENCE

MEDIAPIPE_GAP_MM = """0.3 5.8 2.5 7.0 9.2 10.8 8.5 9.8 9.7 9.2 11.0 10.1 10.3 8.0 8.0 8.5 0.5 0.2
0.5 1.2 3.4 4.0 8.4 6.7 5.0 8.6 11.3 0.6 1.2 3.5"""
"""Every 0.1 s, as Lipwright 0.1.0 tracked the clip with MediaPipe 1.5 itself."""


@pytest.fixture(scope="module")
def clip(shared):
    return shared / "corpus/video/hdtf/hdtf04_1.mp4"


@pytest.fixture(scope="module")
def picture(clip):
    with av.open(str(clip)) as video:
        return next(video.decode(video=0)).to_ndarray(format="rgb24")


def test_the_lip_gap_is_the_one_that_mediapipe_gives(clip):
    motion = resample(fit(find_landmarks(clip, 6), clip), np.arange(30) / 10)
    expected = np.array(MEDIAPIPE_GAP_MM.split(), float)
    np.testing.assert_allclose(REFERENCE.gap_mm(motion.weights), expected, atol=0.5)


def test_of_two_faces_the_larger_is_taken(picture):
    finder, side = FaceFinder(), len(picture)
    both = np.zeros((side, 2 * side, 3), np.uint8)
    small = picture[np.arange(side) % 4 > 0][:, np.arange(side) % 4 > 0]
    both[: len(small), : len(small)], both[:, side:] = small, picture
    assert len(finder.detect(both)) == 2
    moved = finder.largest(both) - finder.largest(picture)
    np.testing.assert_allclose(moved.mean(axis=0), (side, 0, 0), atol=2)


def test_a_face_that_has_gone_is_not_followed(picture):
    finder = FaceFinder()
    assert finder.largest(np.zeros_like(picture), finder.largest(picture)) is None


@given(st.integers(0, 2**32 - 1))
def test_resampling_is_pchip_and_never_overshoots(seed):
    random = np.random.default_rng(seed)
    seconds = np.cumsum(random.uniform(0.01, 0.05, 12))
    weights = random.uniform(-0.5, 1, (12, 52)).clip(0).astype(np.float32)
    times = np.linspace(-0.1, 0.8, 200)
    ours = resample(Track(seconds, weights, weights[:, :3]), times).weights
    inner = (times > seconds[1]) & (times < seconds[-2])
    theirs = PchipInterpolator(seconds, weights)(times[inner])
    np.testing.assert_allclose(ours[inner], theirs, atol=1e-5)
    assert (ours >= weights.min(axis=0) - 1e-6).all()
    assert (ours <= weights.max(axis=0) + 1e-6).all()
