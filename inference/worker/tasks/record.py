"""Record a microphone into a new WAV file until the job is cancelled.

Each report's text is JSON with the seconds so far, any notice, and the Face to show now. Its
fraction is the level.
"""

import json
import wave
from pathlib import Path

import numpy as np

from ....errors import LipwrightError
from ....options.live import MICROPHONE_RATE
from ...live import FaceStream
from ...microphone import SILENT, follow, opened
from . import Job

_METER_DECIBELS = 60
_MOST_SECONDS = 3600


def run(job: Job, path: str, microphone: str, fps: float) -> None:
    FaceStream(
        job.engine, MICROPHONE_RATE
    ).finish()  # The first steps are slow, so they are not the user's.
    stream = FaceStream(job.engine, MICROPHONE_RATE, fps, job.settings)
    try:
        # The file is whole after every write, so a crash loses nothing.
        with (
            opened(microphone) as sound,
            Path(path).open("xb", buffering=0) as file,
            wave.Wave_write(file) as wav,
        ):
            wav.setparams((1, 2, MICROPHONE_RATE, 0, "NONE", ""))
            peak = 0.0
            for samples, frames, is_dead in follow(sound, stream):
                wav.writeframes(samples.tobytes())
                if (seconds := wav.tell() / MICROPHONE_RATE) > _MOST_SECONDS:
                    raise LipwrightError("A recording may last an hour. Record the rest anew.")
                peak = max(peak, float(np.abs(samples / 2**15).max(initial=0)))
                if frames:
                    face = {name: part.tolist() for name, part in vars(frames[-1].face).items()}
                    news = {"seconds": seconds, "notice": SILENT * is_dead, "face": face}
                    level = 1 + 20 * np.log10(peak + 1e-9) / _METER_DECIBELS
                    job.report(json.dumps(news), max(level, 0))
                    peak = 0.0
    except OSError as error:
        raise LipwrightError(f"{path} cannot be written ({error.strerror}).") from error
