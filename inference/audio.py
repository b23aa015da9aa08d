"""Any sound or movie file to the samples that the encoder hears."""

from pathlib import Path

import av
import numpy as np

from ..errors import LipwrightError
from ..motion.performance import Floats
from .rates import SAMPLE_RATE

LONGEST_HOURS = 6
_CHUNK_SAMPLES = 10 * SAMPLE_RATE


def read_audio(path: Path) -> Floats:
    """Mono samples at 16 kHz, from the start of the file's picture if it has one."""
    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            samples = _decode(container, path)
    except (OSError, av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise LipwrightError(
            f"{path} cannot be read as sound ({cause}). Choose a sound or movie file."
        ) from error
    if not np.isfinite(samples).all():
        raise LipwrightError(f"{path} has samples that are not numbers. Export it again.")
    return samples


def _decode(container: av.container.InputContainer, path: Path) -> Floats:
    if not container.streams.audio:
        raise LipwrightError(f"{path} has no sound track. Choose a file that has one.")
    if (container.duration or 0) / av.time_base > LONGEST_HOURS * 3600:
        raise LipwrightError(f"{path} is longer than {LONGEST_HOURS} hours. Cut it into parts.")
    stream = container.streams.audio[0]
    resampler = av.AudioResampler(
        "fltp", "mono" if stream.channels == 1 else "stereo", SAMPLE_RATE, _CHUNK_SAMPLES
    )
    chunks = [
        out.to_ndarray() for frame in container.decode(stream) for out in resampler.resample(frame)
    ]
    chunks += [out.to_ndarray() for out in resampler.resample(None)]
    if not chunks:
        raise LipwrightError(f"{path} holds no sound. Export it again.")
    # A side in opposite phase would cancel the voice, so it is turned over first.
    agreement = sum(float(chunk[0] @ chunk[-1]) for chunk in chunks)
    side = np.float32(-1 if agreement < 0 else 1)
    late_seconds = (
        float((stream.start_time or 0) * (stream.time_base or 0))
        - (container.start_time or 0) / av.time_base
    )
    lead_in = np.zeros(max(0, round(late_seconds * SAMPLE_RATE)), np.float32)
    return np.concatenate(
        [lead_in, *((chunk[0] + side * chunk[-1]) / 2 for chunk in chunks)], dtype=np.float32
    )
