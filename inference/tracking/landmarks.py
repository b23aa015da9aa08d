"""Face landmarks from video, by MediaPipe's Face Landmarker."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import mediapipe
import numpy as np
import torch
from mediapipe.tasks.python import BaseOptions, vision
from numpy.typing import NDArray

from ...errors import LipwrightError
from ..networks.wav2vec2 import cache_folder
from ..windows import Progress

LANDMARK_COUNT = 478
_PATIENCE = 10
"""A face is looked for this many times as long as it is wanted for."""
_OPENING = {"protocol_whitelist": ""}
"""As for a sound, a playlist cannot make FFmpeg open other files or addresses."""
_MODEL_ADDRESS = (
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/"
    "face_landmarker.task"
)
_MODEL_SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"


@dataclass(frozen=True)
class Landmarks:
    """Frames in which a face was found."""

    seconds: NDArray[np.float64]
    """(frames,), on the clock of the video's sound."""
    points: NDArray[np.float32]
    """(frames, 478, 3), in pixels: +X to the viewer's right, +Y up, +Z towards the camera."""


def published_model() -> Path:
    """Google's Face Landmarker, downloaded on first use unless LIPWRIGHT_TRACKER names it."""
    if named := os.environ.get("LIPWRIGHT_TRACKER"):
        return Path(named)
    path = cache_folder() / "face_landmarker.task"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            torch.hub.download_url_to_file(_MODEL_ADDRESS, str(path), _MODEL_SHA256)
        except (OSError, RuntimeError) as error:
            raise LipwrightError(
                f"The face tracker could not be downloaded ({error}). "
                f"Fetch {_MODEL_ADDRESS} and name the file with --tracker or LIPWRIGHT_TRACKER."
            ) from error
    return path


def find_landmarks(
    video: Path, model: Path, longest_seconds: float = math.inf, progress: Progress | None = None
) -> Landmarks:
    """Where several faces show, the largest is followed, until it has shown for long enough."""
    seconds, points = [], []
    shown_seconds, before = 0.0, 0.0
    with _landmarker(model) as landmarker:
        for number, (time, share, pixels) in enumerate(_pictures(video)):
            needed = max(shown_seconds, (time - shown_seconds) / _PATIENCE) / longest_seconds
            if needed >= 1:
                break
            if progress:
                progress(max(share, needed))
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, pixels)
            # The clock only has to rise, and a file's own may stall.
            found = landmarker.detect_for_video(image, number * 40).face_landmarks
            scale = (image.width, -image.height, -image.width)
            if faces := [np.array([(p.x, p.y, p.z) for p in face]) * scale for face in found]:
                seconds.append(time)
                points.append(max(faces, key=lambda face: np.ptp(face[:, 1])))
                shown_seconds += time - before
            before = time
    return Landmarks(np.array(seconds), np.array(points, np.float32).reshape(-1, LANDMARK_COUNT, 3))


def _landmarker(model: Path) -> vision.FaceLandmarker:
    try:
        return vision.FaceLandmarker.create_from_options(
            vision.FaceLandmarkerOptions(
                BaseOptions(model_asset_buffer=model.read_bytes()),
                running_mode=vision.RunningMode.VIDEO,
                # With one face MediaPipe smooths over time, which delays and flattens the lips.
                num_faces=2,
            )
        )
    except (OSError, RuntimeError, ValueError) as error:
        raise LipwrightError(
            f"{model} cannot be loaded as the face tracker ({error}). It is at {_MODEL_ADDRESS}"
        ) from error


def _pictures(video: Path) -> Iterator[tuple[float, float, NDArray[np.uint8]]]:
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
