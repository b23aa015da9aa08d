"""Tracked faces, frame by frame along the sound of their videos."""

import hashlib
import logging
import threading
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ..errors import LipwrightError
from ..inference.networks.layout import MOUTH
from ..inference.tracking.fitting import Motion, fit, resample
from ..inference.tracking.landmarks import Landmarks, find_landmarks
from ..motion.arkit import SHAPES, columns
from ..motion.lips import REFERENCE
from ..motion.performance import RATE
from .cache import Array, Cache
from .corpus import Tape

log = logging.getLogger(__name__)

_FIRST_COLUMNS = [columns(name)[0] for name in MOUTH]
_LOCKS: dict[str, threading.Lock] = {}


def tracked_motion(video: Path, frames: int, cache: Cache, audio_late_seconds: float = 0) -> Motion:
    """The face during the first `frames` of the video's sound, at its own size of movement.

    In a video with no face, none of them is seen.
    """
    landmarks = cached_landmarks(video, cache)
    try:
        track = fit(landmarks, video)
    except LipwrightError:
        nothing = np.zeros((frames, len(SHAPES)), np.float32)
        return Motion(nothing, np.zeros((frames, 3), np.float32), np.zeros(frames, bool))
    return resample(track, np.arange(frames) / RATE - audio_late_seconds)


def tracked_mouths(tape: Tape, cache: Cache) -> dict[str, Array]:
    """`mouth` (frames, len(MOUTH)), and whether each frame was `seen`.

    Every speaker is scaled to the same opening. How far a person opens is a matter of style and of
    face, which the sound does not tell.
    """
    mouth = np.zeros((len(tape), len(MOUTH)), np.float32)
    gap_mm = np.zeros(len(tape))
    seen = np.zeros(len(tape), bool)
    for number, clip in enumerate(tape.clips):
        frames = tape.frames(number)
        motion = tracked_motion(
            clip.path, frames.stop - frames.start, cache, clip.audio_late_seconds
        )
        mouth[frames], seen[frames] = motion.weights[:, _FIRST_COLUMNS], motion.seen
        gap_mm[frames] = REFERENCE.gap_mm(motion.weights)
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


def cached_landmarks(video: Path, cache: Cache) -> Landmarks:
    with video.open("rb") as file:
        name = f"landmarks/{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"

    def track() -> dict[str, Array]:
        log.info("Tracking %s", video)
        return asdict(find_landmarks(video))

    # Two copies of one video may be read at once, and have one entry.
    with _LOCKS.setdefault(name, threading.Lock()):
        return Landmarks(**cache.arrays(name, track))
