"""Samples to curves on one thread of the CPU, against a stock wav2vec2 pass, in CPU time."""

import platform
import statistics
import time
import timeit
from functools import partial
from pathlib import Path

import torch

from lipwright.inference.backends.devices import Device
from lipwright.inference.engine import Engine
from lipwright.inference.live import FaceStream
from lipwright.inference.rates import FRAME_SAMPLES, SAMPLE_RATE
from lipwright.motion.face import mix
from lipwright.motion.performance import Floats
from lipwright.motion.sampling import frame_times
from lipwright.options.settings import Settings
from lipwright.training.stock import stock_model

from .bench import FPS, Bench
from .clocks import duration, length, print_table

_STOCK_WINDOW_SECONDS = 10
_RUNS = {3: 5, 30: 3}
"""By the seconds of speech."""
_BASELINE, _DEFAULT, _LIVE = "Stock wav2vec2", "`expressive`", "`streaming`, fed 20 ms at a time"


def curves(engine: Engine, samples: Floats, settings: Settings, afresh: bool = True) -> Floats:
    if afresh:
        engine.forget()
    performance = engine.perform(samples, settings)
    return mix(performance, frame_times(performance.seconds, FPS), settings).weights


def _live(engine: Engine, samples: Floats) -> None:
    stream = FaceStream(engine, SAMPLE_RATE, FPS)
    for chunk in samples.reshape(-1, FRAME_SAMPLES):
        stream.feed(chunk)


@torch.inference_mode()
def _stock_pass(stock: torch.nn.Module, samples: Floats) -> None:
    for window in torch.from_numpy(samples).split(_STOCK_WINDOW_SECONDS * SAMPLE_RATE):
        stock(window[None])


def run(bench: Bench) -> None:
    stock, engine, reference = stock_model(), Engine("cpu"), Engine(Device("cpu", torch.float32))
    columns = {}
    for seconds, runs in _RUNS.items():
        samples = bench.samples(seconds)
        ours = partial(curves, engine, samples)
        jobs = {
            _BASELINE: partial(_stock_pass, stock, samples),
            _DEFAULT: partial(ours, Settings()),
            "`expressive`, another take": partial(ours, Settings(seed=1), afresh=False),
            "`expressive`, with a script": partial(
                ours, Settings(transcript=bench.script(seconds))
            ),
            "`expressive`, on torch in float32": partial(curves, reference, samples, Settings()),
            "`precise`": partial(ours, Settings(engine="precise")),
            "`streaming`, a whole sound": partial(ours, Settings(engine="streaming")),
            _LIVE: partial(_live, engine, samples),
        }
        # They take turns, so that a busy moment slows them alike.
        rounds = [
            [timeit.timeit(job, timer=time.process_time, number=1) for job in jobs.values()]
            for _ in range(runs)
        ]
        medians = map(statistics.median, zip(*rounds, strict=True))
        columns[seconds] = dict(zip(jobs, medians, strict=True))
    print_table(
        [f"{_processor()}, one thread", *map(length, columns)],
        (
            [
                name,
                *(f"{duration(c[name])}, {c[_BASELINE] / c[name]:.1f}x" for c in columns.values()),
            ]
            for name in jobs
        ),
    )
    ratio, pace = (
        columns[seconds][_BASELINE] / columns[seconds][_DEFAULT],
        seconds / columns[seconds][_LIVE],
    )
    bench.goal("Warm, the default engine", ">= 10x stock wav2vec2", f"{ratio:.1f}x", ratio >= 10)
    bench.goal("`streaming`, live", ">= 10x real time", f"{pace:.1f}x", pace >= 10)


def _processor() -> str:
    about = Path("/proc/cpuinfo").read_text() if platform.system() == "Linux" else ""
    name = about.partition("model name")[2].partition("\n")[0].strip(":\t ")
    return f"{name or platform.processor()} ({torch.backends.cpu.get_cpu_capability()})"
