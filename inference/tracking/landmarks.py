"""Following one face's landmarks through a video."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from ...errors import LipwrightError
from ..windows import Progress
from .faces import LANDMARK_COUNT, FaceFinder, Picture

_PATIENCE = 10
"""A face is looked for this many times as long as it is wanted for."""
_OPENING = {"protocol_whitelist": ""}
"""As for a sound, a playlist cannot make FFmpeg open other files or addresses."""


@dataclass(frozen=True)
class Landmarks:
    """Frames in which a face was found."""

    seconds: NDArray[np.float64]
    """(frames,), on the clock of the video's sound."""
    points: NDArray[np.float32]
    """(frames, 478, 3), in pixels: +X to the viewer's right, +Y up, +Z towards the camera."""


def find_landmarks(
    video: Path, longest_seconds: float = math.inf, progress: Progress | None = None
) -> Landmarks:
    """Where several faces show, the largest is followed, until it has shown for long enough."""
    finder, seconds, points = FaceFinder(), [], []
    shown_seconds, before, face = 0.0, 0.0, None
    for time, share, picture in _pictures(video):
        needed = max(shown_seconds, (time - shown_seconds) / _PATIENCE) / longest_seconds
        if needed >= 1:
            break
        if progress:
            progress(max(share, needed))
        if (face := finder.largest(picture, face)) is not None:
            seconds.append(time)
            points.append(face * (1, -1, -1))
            shown_seconds += time - before
        before = time
    return Landmarks(np.array(seconds), np.array(points, np.float32).reshape(-1, LANDMARK_COUNT, 3))


def _pictures(video: Path) -> Iterator[tuple[float, float, Picture]]:
    """Upright RGB frames, with their times from the start: in seconds, and as a share."""
    try:
        with (
            video.open("rb") as file,
            av.open(file, "r", container_options=_OPENING, metadata_errors="replace") as container,
        ):
            if not container.streams.video:
                raise LipwrightError(f"{video} has no picture. Choose a video.")
            start = (container.start_time or 0) / av.time_base
            length = (container.duration or math.inf) / av.time_base
            for frame in container.decode(video=0):
                upright = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                time = frame.time - start
                yield time, min(time / length, 1), np.ascontiguousarray(upright, np.uint8)
    except (OSError, av.FFmpegError) as error:
        raise LipwrightError(
            f"{video} has no readable picture ({error}). Choose a video."
        ) from error
