"""A style from the option that names it, measuring any reference file on the way."""

import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ....common.files import file_version
from ....errors import LipwrightError
from ....motion import style_library, styles
from ....motion.face import mix
from ....motion.formats import importer
from ....motion.lips import REFERENCE
from ....motion.performance import RATE, Floats, Performance
from ....motion.sampling import frame_times
from ....motion.styles import Style
from ....options.settings import Settings
from ...audio import read_audio
from ...rates import FRAME_SAMPLES
from ...windows import Progress

if TYPE_CHECKING:
    from ...tracking.fitting import Motion

_LONGEST_VIDEO_SECONDS = 40
"""More of a face than this adds little to its style, and tracking is slow."""
_DROPOUT_SECONDS = 0.15
"""A webcam's few frames a second still show a manner."""
_USUAL_SPREAD_MM, _TRUST = 3.85, 0.75
"""Fitted on the training speakers: an average one's opening in a window, and how much of a
speaker's difference from it in one stretch of speech holds in the next."""
_LEAST_LIKENESS = 0.3
"""Below this correlation, the sound is not what the face says."""
_measured: dict[object, Style] = {}


class Performer(Protocol):
    """What is needed here of the Engine."""

    def perform(self, samples: Floats, settings: Settings) -> Performance: ...


def find_style(engine: Performer, text: str, progress: Progress | None = None) -> Style:
    def remembered(path: Path) -> Style:
        key = (path.resolve(), file_version(path))
        if key not in _measured:
            _measured[key] = _measure(engine, path, progress)
        return _measured[key]

    return style_library.find(text, remembered)


def of_footage(engine: Performer, motion: "Motion", samples: Floats, name: object) -> Style:
    """How far a mouth moves depends on the words too, so it is compared with ours on the same."""
    seen = np.flatnonzero(motion.seen)
    style = styles.of_motion(motion.weights[seen], motion.head[seen], name)
    precise = Settings(engine="precise")
    take = engine.perform(samples[seen[0] * FRAME_SAMPLES : seen[-1] * FRAME_SAMPLES], precise)
    ours, theirs = (
        REFERENCE.gap_mm(weights).clip(0)
        for weights in (mix(take, (seen - seen[0]) / RATE, precise).weights, motion.weights[seen])
    )
    if ours.std() < 1 or np.corrcoef(ours, theirs)[0, 1] < _LEAST_LIKENESS:
        return style
    return styles.opening_by(style, _USUAL_SPREAD_MM * math.pow(theirs.std() / ours.std(), _TRUST))


def _measure(engine: Performer, path: Path, progress: Progress | None) -> Style:
    if decode := importer(path):
        return styles.of_performance(decode(path), path)
    from ...tracking import fitting, landmarks, track_files

    samples = np.zeros(0, np.float32)
    if path.name.lower().endswith(track_files.TRACK_SUFFIX):
        track = track_files.read_track(path)
    else:
        found = landmarks.find_landmarks(path, _LONGEST_VIDEO_SECONDS, progress)
        track = fitting.fit(found, path)
        with suppress(LipwrightError):  # A silent video will do.
            samples = read_audio(path)
    motion = fitting.resample(track, frame_times(track.seconds[-1], RATE), _DROPOUT_SECONDS)
    return of_footage(engine, motion, samples, path)
