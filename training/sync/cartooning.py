"""A true mouth as an animator might have keyed it: in poses, in steps, by jaw alone, or larger.

None of these moves the mouth earlier or later on average, so it stays in sync.
"""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from ...inference.phones.states import STATES_PER_PHONE
from ...motion.arkit import SHAPES
from ...motion.performance import RATE, Floats
from ...motion.phones import PHONES, Span
from ...motion.sync import lip_measures
from ...motion.viseme_shapes import LOOKS
from ...motion.visemes import VISEMES, coarticulate
from ..cache import Array

_LOOKS = lip_measures(LOOKS)
_REST = lip_measures(np.zeros(len(SHAPES), np.float32))
_SPREAD = np.array([4, 3, 0.2, 0.15], np.float32)
"""How far each measure usually moves in speech."""
_SHUT = VISEMES.index("PP")


def as_if_keyed(measures: Floats, states: Array | None, random: Generator) -> Floats:
    """`measures` are (frames, len(MEASURES)). `states` are the HMM's, if they are known."""
    looks = _REST + (_LOOKS - _REST) * random.lognormal(0, 0.3, _LOOKS.shape)
    if random.random() < 0.33 and states is not None:
        visemes = _visemes(states) ** random.choice([1, 2, 8])
        measures = visemes / visemes.sum(axis=1, keepdims=True) @ looks
    else:
        wander = _noise(measures.shape, random.uniform(1.5, 6), random) * _SPREAD
        opened = (measures[:, :1] / _SPREAD[0]).clip(0.2, 1)
        measures = measures + wander * opened * random.uniform(0, 0.5)
    if random.random() < 0.2:
        drawn = looks[(random.random(len(looks)) < 0.6) | (np.arange(len(looks)) == _SHUT)]
        misses = np.square((measures[:, None] - drawn) / _SPREAD).sum(axis=2)
        measures = drawn[misses.argmin(axis=1)]
    return _exaggerated(_on_frames(measures, random), random).astype(np.float32)


def _visemes(states: Array) -> Floats:
    phones = states // STATES_PER_PHONE
    starts = np.flatnonzero(np.diff(phones, prepend=-1))
    edges = (np.append(starts, len(phones)) - 0.5) / RATE
    spans = [Span(edges[n], edges[n + 1], PHONES[phones[start]]) for n, start in enumerate(starts)]
    return coarticulate(spans, np.arange(len(phones)) / RATE)


def _noise(shape: tuple[int, ...], frames: float, random: Generator) -> Array:
    """Smooth over `frames`, with a spread of about 1."""
    smooth = ndimage.gaussian_filter1d(random.standard_normal(shape), frames, axis=0)
    return smooth * np.sqrt(3.5 * frames)


def _on_frames(measures: Array, random: Generator) -> Array:
    """Keyed a little early here and late there, on every frame or on twos or threes."""
    samples = np.arange(len(measures))
    step = RATE / random.choice([24, 25, 30]) * random.choice([1, 2, 3], p=[0.62, 0.25, 0.13])
    keys = np.arange(-random.random(), len(measures) / step + 1) * step
    slips = _noise(keys.shape, 2, random) * random.choice([0, 0.5, 1])
    poses = np.transpose([np.interp(keys + slips, samples, each) for each in measures.T])
    if step > 3 and random.random() < 0.7:
        return poses[np.rint((samples - keys[0]) / step).astype(np.intp).clip(0, len(keys) - 1)]
    return np.transpose([np.interp(samples, keys, each) for each in poses.T])


def _exaggerated(measures: Array, random: Generator) -> Array:
    moves = measures - _REST
    gap = (measures[:, 0] + random.choice([0, 0, -1.5, 1.5]) * random.random()).clip(0) / 8
    has = random.random(moves.shape[1]) < [1, 0.8, 0.75, 0.5]
    moves = moves * has * random.lognormal(0, 0.5, moves.shape[1])
    moves[:, 0] = 8 * gap ** random.lognormal(0, 0.25) * random.lognormal(0, 0.5) - _REST[0]
    if random.random() < 0.15:  # A jaw alone, which narrows the mouth as it opens.
        moves[:, 1:] = moves[:, :1] * [-0.17, 0, 0]
    return _REST + moves
