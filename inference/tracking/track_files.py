"""The files that `lipwright track` writes."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.files import replacing
from ...errors import LipwrightError, refuse_newer
from ...motion.archives import DAMAGE
from ...motion.arkit import SHAPES
from .fitting import FEWEST_FRAMES, Track

TRACK_SUFFIX = ".track.npz"
FORMAT_VERSION = 1


def write_track(path: Path, track: Track, video: Path, audio_late_seconds: float) -> None:
    """Save a track, with its times moved onto the clock of the sound."""
    with replacing(path) as partial:
        np.savez_compressed(
            partial,
            version=FORMAT_VERSION,
            names=SHAPES,
            source=str(video.resolve()),
            audio_late_seconds=audio_late_seconds,
            **vars(track) | {"seconds": track.seconds + audio_late_seconds},
        )


def read_track(path: Path) -> Track:
    stored = _stored(path)
    return checked(path, Track(stored["seconds"], stored["weights"], stored["head"]))


def video_of(path: Path) -> Path:
    """Where it was when it was tracked."""
    return Path(str(_stored(path)["source"]))


def checked(path: Path, track: Track) -> Track:
    frames = len(track.seconds)
    if frames < FEWEST_FRAMES:
        raise LipwrightError(f"{path} has only {frames} frames with a face. Leave it out.")
    if not (
        (track.weights.shape, track.head.shape) == ((frames, len(SHAPES)), (frames, 3))
        and (np.diff(track.seconds) > 0).all()
        and (np.abs(track.weights) < 2).all()
        and np.isfinite(track.head).all()
    ):
        raise LipwrightError(
            f"{path} does not hold weights from 0 to 1 at rising times. Export it again."
        )
    return track


def _stored(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with np.load(path) as file:
            stored = {name: file[name] for name in ("version", "seconds", "weights", "head")}
            stored["source"] = file.get("source", np.array(""))
    except (OSError, *DAMAGE) as error:
        raise LipwrightError(f"{path} is not a whole track file. Track the video again.") from error
    refuse_newer(path, int(stored["version"]), FORMAT_VERSION)
    return stored
