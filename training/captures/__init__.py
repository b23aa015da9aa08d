"""Captures with sound, read into one form."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch

from ...errors import LipwrightError
from ...inference.engine import Engine
from ...inference.rates import FRAME_SAMPLES, frame_count
from ...inference.tracking.fitting import LONGEST_DROPOUT_SECONDS, Motion, Track, resample
from ...inference.tracking.lateness import check_track
from ...motion.performance import RATE, Floats

log = logging.getLogger(__name__)

_LEAST_SECONDS = 0.5
_ENGINE_IN_USE = threading.Lock()


@dataclass(frozen=True, eq=False)
class Capture:
    name: str
    samples: Floats
    motion: Motion
    """A row for each frame of the samples."""

    def cut(self, start: int, end: int) -> "Capture":
        """The capture from one frame to another."""
        motion = Motion(**{name: each[start:end] for name, each in vars(self.motion).items()})
        return Capture(self.name, self.samples[start * FRAME_SAMPLES : end * FRAME_SAMPLES], motion)


@dataclass(frozen=True)
class Source:
    """A capture that has not been read yet."""

    name: str
    sound: Callable[[], Floats]
    track: Callable[[], Track]
    speaker: str = ""
    """Known only from an index or a mesh set."""
    audio_late_seconds: float | None = None
    """This is None if it has to be measured."""

    def read(self, engine: Engine) -> Capture:
        samples = self.sound()
        if not np.ptp(samples):
            raise LipwrightError(f"{self.name} is silent. Use the copy that has the sound.")
        track = self.track()
        if np.median(np.diff(track.seconds)) >= LONGEST_DROPOUT_SECONDS:
            raise LipwrightError(
                f"{self.name} has too few frames a second to show speech. "
                f"Use footage of over {1 / LONGEST_DROPOUT_SECONDS:g}."
            )
        late_seconds = self.audio_late_seconds
        if late_seconds is None:
            with _ENGINE_IN_USE:
                late_seconds = check_track(engine, samples, track).correction_seconds
            if late_seconds:
                log.info(
                    "%s: its sound is %+.0f ms late. Corrected.", self.name, late_seconds * 1e3
                )
        motion = resample(track, np.arange(frame_count(len(samples))) / RATE - late_seconds)
        if motion.seen.sum() < _LEAST_SECONDS * RATE:
            raise LipwrightError(
                f"{self.name} has under {_LEAST_SECONDS:g} s of both face and sound. Leave it out."
            )
        return Capture(self.name, samples, motion)


def read_captures(sources: Sequence[Source], engine: Engine) -> tuple[list[Capture], list[str]]:
    """The captures that can be read, and what is wrong with each of the others."""

    def read(source: Source) -> Capture | str:
        try:
            return source.read(engine)
        except LipwrightError as error:
            return str(error)

    log.info("Reading %d captures", len(sources))
    captures, problems = [], []
    pool = ThreadPoolExecutor(torch.get_num_threads())  # The tracker uses one core for a video.
    try:
        for result in pool.map(read, sources):
            if isinstance(result, str):
                problems.append(result)
            else:
                captures.append(result)
    finally:
        pool.shutdown(cancel_futures=True)
    return captures, list(dict.fromkeys(problems))


def speakers(sources: Sequence[Source]) -> list[str]:
    return sorted({each.speaker for each in sources} - {""})
