"""Telling a known number of voices apart in one recording, with no training.

Short pieces of speech are grouped by their mean cepstrum. Each group then gets a Gaussian model of
its frames, and Viterbi gives the pieces out again, with a cost for each change of voice.
"""

from functools import cache
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..motion.performance import Floats
from .phones.hmm import Logs, Nodes
from .rates import FRAME_SAMPLES, SAMPLE_RATE

_WINDOW, _BANDS, _CEPSTRA, _CHUNK = 640, 64, 30, 3000
_PAUSE_FRAMES, _PIECE_FRAMES = 8, 50
_STARTS, _ROUNDS = 8, 6
_CHANGE_COST, _IN_PHRASE_COST = 25.0, 100.0
"""In nats. Frames are not independent, so these are large."""
_PRIOR_FRAMES = 300
"""A voice's own covariance counts for as much as the common one when it has this many frames."""


def pieces_of(is_speech: NDArray[np.bool_]) -> list[Nodes]:
    """The frames of speech, cut at pauses and into about a second at most."""
    frames = np.flatnonzero(is_speech)
    phrases = np.split(frames, np.flatnonzero(np.diff(frames) > _PAUSE_FRAMES) + 1)
    return [
        piece
        for phrase in phrases
        if len(phrase)
        for piece in np.array_split(phrase, -(-len(phrase) // _PIECE_FRAMES))
    ]


def cepstra(samples: Floats, frames: int) -> Floats:
    """(frames, _CEPSTRA)"""
    padded = np.pad(samples, (_WINDOW // 2, frames * FRAME_SAMPLES + _WINDOW - len(samples)))
    windows = sliding_window_view(padded, _WINDOW)[::FRAME_SAMPLES][:frames]
    taper, bands, cosines = _analysis()
    floor = 1e-6 * float(np.square(samples[::16]).mean()) + 1e-20
    chunks = (windows[start : start + _CHUNK] * taper for start in range(0, frames, _CHUNK))
    return np.vstack(
        [np.log(np.abs(np.fft.rfft(each)) ** 2 @ bands + floor) @ cosines for each in chunks]
    ).astype(np.float32)


def voices_of(features: Floats, pieces: list[Nodes], count: int) -> Nodes:
    """Which of `count` voices says each piece."""
    if len(pieces) <= count:
        return np.arange(len(pieces))
    sizes = np.array([len(piece) for piece in pieces])
    piece_of = np.repeat(np.arange(len(pieces)), sizes)
    frames = features[np.concatenate(pieces)].astype(np.float64)
    frames -= frames.mean(axis=0)
    starts = np.cumsum(sizes) - sizes
    within = frames - (np.add.reduceat(frames, starts) / sizes[:, None])[piece_of]
    frames = frames @ _whitening(np.cov(within.T) + 1e-6 * np.eye(frames.shape[1]))
    sums = np.add.reduceat(frames, starts)
    squares = np.array([each.T @ each for each in np.split(frames, starts[1:])], np.float32)
    pauses = np.array([b[0] - a[-1] for a, b in pairwise(pieces)])
    costs = np.where(pauses > _PAUSE_FRAMES, _CHANGE_COST, _IN_PHRASE_COST)
    random, found = np.random.default_rng(0), []
    for _ in range(_STARTS):
        voices, score = _k_means(sums / sizes[:, None], sizes, count, random), -np.inf
        for _ in range(_ROUNDS):
            before = voices
            voices, score = _best_path(_likelihoods(sizes, sums, squares, voices, count), costs)
            if np.array_equal(before, voices):
                break
        found.append((score, voices))
    return max(found, key=lambda each: each[0])[1]


def _k_means(points: Logs, sizes: Nodes, count: int, random: np.random.Generator) -> Nodes:
    centres = points[random.choice(len(points), count, replace=False, p=sizes / sizes.sum())]
    for _ in range(10):
        groups = np.square(points[:, None] - centres).sum(axis=2).argmin(axis=1)
        weights = np.eye(count)[groups].T * sizes
        centres = weights @ points / weights.sum(axis=1, keepdims=True).clip(1)
    return groups


def _likelihoods(sizes: Nodes, sums: Logs, squares: Floats, voices: Nodes, count: int) -> Logs:
    """(pieces, count), from each piece's number of frames, their sum and their outer products."""
    columns, flat = [], squares.reshape(len(sizes), -1)
    for is_own in np.eye(count, dtype=np.float32)[voices].T:
        frames = max(is_own @ sizes, 1)
        mean = is_own @ sums / frames
        scatter = (is_own @ flat).reshape(squares.shape[1:]) - frames * np.outer(mean, mean)
        covariance = (scatter + _PRIOR_FRAMES * np.eye(len(mean))) / (frames + _PRIOR_FRAMES)
        precision = np.linalg.inv(covariance)
        fixed = mean @ precision @ mean + np.linalg.slogdet(covariance)[1]
        spread = flat @ precision.ravel().astype(np.float32)
        columns.append(sums @ precision @ mean - (spread + sizes * fixed) / 2)
    return np.column_stack(columns)


def _best_path(likelihoods: Logs, costs: Logs) -> tuple[Nodes, float]:
    scores, ways = likelihoods[0].tolist(), []
    for row, cost in zip(likelihoods[1:].tolist(), costs.tolist(), strict=True):
        changed, best = max(scores) - cost, scores.index(max(scores))
        ways.append([voice if score >= changed else best for voice, score in enumerate(scores)])
        scores = [max(score, changed) + new for score, new in zip(scores, row, strict=True)]
    path = [scores.index(max(scores))]
    for way in reversed(ways):
        path.append(way[path[-1]])
    return np.array(path[::-1]), max(scores)


def _whitening(covariance: Logs) -> Logs:
    variances, axes = np.linalg.eigh(covariance)
    return axes / np.sqrt(variances)


@cache
def _analysis() -> tuple[Logs, Logs, Logs]:
    """A taper, triangular mel bands, and a cosine transform."""
    mels = np.log1p(np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE) / 700)
    centres, step = np.linspace(mels[2], mels[-16], _BANDS, retstep=True)
    bands = (1 - np.abs(mels[:, None] - centres) / step).clip(0)
    cosines = np.cos(np.pi * np.outer(np.arange(_BANDS) + 0.5, np.arange(_CEPSTRA)) / _BANDS)
    return np.hanning(_WINDOW), bands, cosines
