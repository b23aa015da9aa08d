"""Telling the voices of one recording apart.

Each second or so of speech gets a print, made of its cepstra. Prints are scaled by how much one
actor's differ from calm to furious, which `training/voices.py` measures, so that what is left tells
people apart. They are then grouped, with a cost for each change of voice.
"""

from functools import cache
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..errors import refuse_newer
from ..motion.archives import read_shipped
from ..motion.performance import RATE, Floats
from .phones.hmm import Logs, Nodes
from .rates import FRAME_SAMPLES, SAMPLE_RATE

FORMAT_VERSION = 1
PATH = Path(__file__).parents[1] / "weights" / "voices.npz"

_WINDOW, _BANDS, _CEPSTRA, _CHUNK = 640, 64, 30, 3000
_PAUSE_FRAMES, _PIECE_FRAMES = 8, RATE
_STARTS, _ROUNDS = 8, 12
_CHANGE_COST, _IN_PHRASE_COST = 1.0, 12.0
"""What a change of voice costs, in a pause and within a phrase, as squared distance
times seconds.
"""
_LEAST_DISTANCE, _LEAST_SECONDS = 5.8, 5.0
"""A new voice is believed if its mean print is this far from the others', and it speaks
this long.
"""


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


def prints_of(samples: Floats, pieces: list[Nodes]) -> Floats:
    """The mean cepstrum of each piece, that of its louder half, and their spread."""
    frames = _cepstra(samples, int(pieces[-1][-1]) + 1)
    return np.array(
        [
            np.r_[x.mean(0), x[x[:, 0] >= np.median(x[:, 0])].mean(0), np.log1p(x.std(0))]
            for x in (frames[piece] for piece in pieces)
        ]
    )


def voices_of(prints: Floats, pieces: list[Nodes], fewest: int, most: int) -> Nodes:
    """Which voice says each piece. There are as many as stand apart, from `fewest` to `most`."""
    stored = read_shipped(PATH)
    refuse_newer(PATH, int(stored["version"]), FORMAT_VERSION)
    points = (prints - prints.mean(axis=0)) @ stored["scaling"]
    seconds = np.array([len(piece) for piece in pieces]) / RATE
    pauses = np.array([after[0] - before[-1] for before, after in pairwise(pieces)])
    costs = np.where(pauses > _PAUSE_FRAMES, _CHANGE_COST, _IN_PHRASE_COST)
    random, voices = np.random.default_rng(0), np.zeros(len(pieces), np.intp)
    for count in range(min(most, len(pieces)), 1, -1):
        tries = (_grouped(points, seconds, costs, count, random) for _ in range(_STARTS * count))
        voices, centres, _ = min(tries, key=lambda each: each[2])
        distance = min(np.linalg.norm(a - b) for a, b in combinations(centres, 2))
        shortest = np.bincount(voices, seconds, count).min()
        if count <= fewest or (distance >= _LEAST_DISTANCE and shortest >= _LEAST_SECONDS):
            break
    return voices


def _grouped(
    points: Logs, seconds: Logs, costs: Logs, count: int, random: np.random.Generator
) -> tuple[Nodes, Logs, float]:
    """k-means from a random start, with Viterbi for its last rounds. Also gives the whole cost."""
    centres = points[random.choice(len(points), count, replace=False, p=seconds / seconds.sum())]
    for left in reversed(range(_ROUNDS)):
        distances = np.square(centres).sum(axis=1) - 2 * points @ centres.T
        voices = distances.argmin(axis=1)
        if left < 3:
            voices, cost = _cheapest_path(distances * seconds[:, None], costs)
        weights = np.eye(count)[voices].T * seconds
        centres = weights @ points / weights.sum(axis=1, keepdims=True).clip(1e-9)
    return voices, centres, cost


def _cheapest_path(distances: Logs, costs: Logs) -> tuple[Nodes, float]:
    totals, ways = distances[0].tolist(), []
    for row, cost in zip(distances[1:].tolist(), costs.tolist(), strict=True):
        changed, best = min(totals) + cost, totals.index(min(totals))
        ways.append([voice if total <= changed else best for voice, total in enumerate(totals)])
        totals = [min(total, changed) + new for total, new in zip(totals, row, strict=True)]
    path = [totals.index(min(totals))]
    for way in reversed(ways):
        path.append(way[path[-1]])
    return np.array(path[::-1]), min(totals)


def _cepstra(samples: Floats, frames: int) -> Floats:
    """(frames, _CEPSTRA)"""
    padded = np.pad(samples, (_WINDOW // 2, 2 * _WINDOW))
    windows = sliding_window_view(padded, _WINDOW)[::FRAME_SAMPLES][:frames]
    taper, bands, cosines = _analysis()
    floor = 1e-6 * float(np.square(samples[::16]).mean()) + 1e-20
    chunks = (windows[start : start + _CHUNK] * taper for start in range(0, frames, _CHUNK))
    return np.vstack(
        [np.log(np.abs(np.fft.rfft(each)) ** 2 @ bands + floor) @ cosines for each in chunks]
    ).astype(np.float32)


@cache
def _analysis() -> tuple[Logs, Logs, Logs]:
    """A taper, triangular mel bands, and a cosine transform."""
    mels = np.log1p(np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE) / 700)
    centres, step = np.linspace(mels[2], mels[-16], _BANDS, retstep=True)
    bands = (1 - np.abs(mels[:, None] - centres) / step).clip(0)
    cosines = np.cos(np.pi * np.outer(np.arange(_BANDS) + 0.5, np.arange(_CEPSTRA)) / _BANDS)
    return np.hanning(_WINDOW), bands, cosines
