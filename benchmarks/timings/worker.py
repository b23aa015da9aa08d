"""The worker's share of a click: from a sound file to its take, on all the cores."""

import statistics
from pathlib import Path

import av

from lipwright.inference.rates import SAMPLE_RATE
from lipwright.options.settings import Settings
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER

from .bench import Bench
from .clocks import duration, length, print_table, timed

_RUNS, _MP3_MINUTES = 7, 10


def run(bench: Bench) -> None:
    seconds = 60 * min(_MP3_MINUTES, bench.minutes)
    mp3 = _as_mp3(bench, seconds)
    rows = {
        "10 s, with no worker started": _median(bench.new_sounds(10, _RUNS), is_cold=True),
        "3 s, warm": _median(bench.new_sounds(3, _RUNS)),
        "10 s, warm": _median(bench.new_sounds(10, _RUNS)),
        f"{length(seconds)} of stereo MP3 at 44.1 kHz, warm": _median([mp3]),
    }
    print_table(["The worker", WORKER.description], rows.items())


def _median(sounds: list[Path], is_cold: bool = False) -> str:
    seconds = []
    for sound in sounds:
        if is_cold:
            WORKER.stop()
        seconds.append(timed(lambda sound=sound: finish(WORKER.perform(sound, Settings()))))
    return duration(statistics.median(seconds))


def _as_mp3(bench: Bench, seconds: int) -> Path:
    sound = av.AudioFrame.from_ndarray(bench.samples(seconds)[None], format="flt", layout="mono")
    sound.sample_rate = SAMPLE_RATE
    with av.open(path := bench.folder / "long.mp3", "w") as file:
        stream = file.add_stream("mp3", 44_100, {"compression_level": "9"}, layout="stereo")
        file.mux(stream.encode(sound) + stream.encode(None))
    return path
