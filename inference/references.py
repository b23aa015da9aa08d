"""A style from the option that names it, measuring any reference file on the way."""

from pathlib import Path

from ..errors import LipwrightError
from ..motion import styles
from ..motion.formats import importer
from ..motion.performance import RATE
from ..motion.sampling import frame_times
from ..motion.styles import Style
from .windows import Progress

_LONGEST_VIDEO_SECONDS = 40
"""More of a face than this adds little to its style, and tracking is slow."""
_measured: dict[object, Style] = {}


def find_style(text: str, progress: Progress | None = None) -> Style:
    def remembered(path: Path) -> Style:
        status = path.stat()
        key = (path.resolve(), status.st_mtime_ns, status.st_size)
        if key not in _measured:
            _measured[key] = _measure(path, progress)
        return _measured[key]

    return styles.find(text, remembered)


def _measure(path: Path, progress: Progress | None) -> Style:
    if decode := importer(path):
        return styles.of_performance(decode(path), path)
    from ..training import fitting, footage, landmarks, track_files  # MediaPipe is slow to import.

    if path.name.lower().endswith(track_files.TRACK_SUFFIX):
        track = track_files.read_track(path)
    else:
        model = landmarks.published_model()
        found = landmarks.find_landmarks(path, model, _LONGEST_VIDEO_SECONDS, progress)
        if len(found.seconds) < fitting.FEWEST_FRAMES:
            raise LipwrightError(f"{path} shows no face. Use footage of a face from the front.")
        track = fitting.fit(found)
    motion = footage.resample(track, frame_times(track.seconds[-1], RATE))
    return styles.of_motion(motion.weights[motion.seen], motion.head[motion.seen], path)
