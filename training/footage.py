"""Tracked mouths, frame by frame along a tape of videos."""

import hashlib
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..inference.decoder import MOUTH
from ..motion.arkit import columns
from ..motion.lips import REFERENCE
from ..motion.performance import RATE
from .cache import Array, Cache
from .corpus import Clip, Tape
from .fitting import FEWEST_FRAMES, Track, fit
from .landmarks import Landmarks, find_landmarks, published_model

_LONGEST_DROPOUT_SECONDS = 0.05
_FIRST_COLUMNS = [columns(name)[0] for name in MOUTH]


def tracked_mouths(tape: Tape, tracker: Path | None, cache: Cache) -> dict[str, Array]:
    """`mouth` (frames, len(MOUTH)), and whether each frame was `seen`.

    Every speaker is scaled to the same opening. How far a person opens is a matter of style and of
    face, which the sound does not tell.
    """
    mouth = np.zeros((len(tape), len(MOUTH)), np.float32)
    gap_mm = np.zeros(len(tape))
    seen = np.zeros(len(tape), bool)
    for number, clip in enumerate(tape.clips):
        landmarks = _landmarks(clip, tracker, cache)
        if len(landmarks.seconds) >= FEWEST_FRAMES:
            frames = tape.frames(number)
            times = np.arange(frames.stop - frames.start) / RATE - clip.audio_late_seconds
            weights, seen[frames] = _resample(fit(landmarks), times)
            mouth[frames], gap_mm[frames] = weights[:, _FIRST_COLUMNS], REFERENCE.gap_mm(weights)
    speakers = np.unique([clip.speaker for clip in tape.clips], return_inverse=True)[1].repeat(
        np.diff(tape.starts)
    )
    openings = {
        each: np.percentile(gap_mm[seen & (speakers == each)], 92)
        for each in np.unique(speakers[seen])
    }
    usual = np.mean(list(openings.values()))
    for speaker, opening in openings.items():
        mouth[speakers == speaker] *= usual / opening
    return {"mouth": mouth, "seen": seen}


def _landmarks(clip: Clip, tracker: Path | None, cache: Cache) -> Landmarks:
    name = f"landmarks/{hashlib.sha256(clip.path.read_bytes()).hexdigest()[:16]}"
    return Landmarks(
        **cache.arrays(
            name, lambda: asdict(find_landmarks(clip.path, tracker or published_model()))
        )
    )


def _resample(track: Track, times: Array) -> tuple[Array, Array]:
    after = np.searchsorted(track.seconds, times).clip(1, len(track.seconds) - 1)
    inside = (times >= track.seconds[0]) & (times <= track.seconds[-1])
    unbroken = track.seconds[after] - track.seconds[after - 1] < _LONGEST_DROPOUT_SECONDS
    # This interpolation keeps a closure's depth, and never overshoots it.
    weights = PchipInterpolator(track.seconds, track.weights)(times.clip(*track.seconds[[0, -1]]))
    return weights, inside & unbroken
