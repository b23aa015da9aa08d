"""Ten minutes of speech on the best device there is, and how much of that is left to the CPU."""

import statistics
import time
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from lipwright.inference.backends.devices import Device
from lipwright.inference.engine import Engine
from lipwright.inference.windows import Windows
from lipwright.motion.lips import REFERENCE
from lipwright.options.settings import Settings

from .bench import Bench
from .clocks import duration, length, print_table, timed
from .engines import curves

_MINUTES = 10


def run(bench: Bench) -> None:
    seconds = 60 * min(_MINUTES, bench.minutes)
    engine, samples = Engine(), bench.samples(seconds)
    engine.backend.try_card()
    has_gpu = engine.backend.is_on_card
    exact = curves(Engine(Device("cpu", torch.float32)), samples, Settings())
    apart_mm = np.abs(
        REFERENCE.gap_mm(curves(engine, samples, Settings())) - REFERENCE.gap_mm(exact)
    )
    in_networks: list[float] = []
    run_windows = Windows.run

    def clocked(*arguments: Any, **options: Any) -> list[np.ndarray]:
        started, outputs = time.perf_counter(), run_windows(*arguments, **options)
        in_networks.append(time.perf_counter() - started)
        return outputs

    runs = 9 if has_gpu else 1
    with patch.object(Windows, "run", clocked):
        totals = [timed(lambda: curves(engine, samples, Settings())) for _ in range(runs)]
    pace = seconds / statistics.median(totals)
    lips = f"{apart_mm.mean():.2f} mm, and {np.percentile(apart_mm, 99):.2f} mm in 99% of frames"
    print_table(
        [f"{length(seconds)}, `expressive`, warm", engine.description],
        [
            ["Audio to curves", f"{duration(seconds / pace)}, {pace:,.0f}x real time"],
            ["Of that, outside the networks", duration((sum(totals) - sum(in_networks)) / runs)],
            ["The lips' mean distance from a CPU's in float32", lips],
        ],
    )
    bench.goal(
        "An H100, 10 min of speech, warm",
        ">= 1,000x real time, lips within 0.3 mm of the CPU's",
        f"{engine.description}: {pace:,.0f}x, {lips}" if has_gpu else "Not measured",
        bool(pace >= 1000 and apart_mm.mean() <= 0.3) if has_gpu else None,
    )
