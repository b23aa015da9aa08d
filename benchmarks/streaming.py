"""Time a long live stream, minute by minute, and watch its memory.

python benchmarks/streaming.py SPEECH.wav [--minutes 30] [--device cpu]

The speech is repeated, and is fed 20 ms at a time, as a sound card would give it.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.inference.live import FaceStream
from lipwright.inference.rates import FRAME_SAMPLES, SAMPLE_RATE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path)
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    engine = Engine(options.device)
    chunks = np.resize(read_audio(options.speech), 60 * SAMPLE_RATE).reshape(-1, FRAME_SAMPLES)
    stream = FaceStream(engine, SAMPLE_RATE)
    print(engine.description)
    for minute in range(1, options.minutes + 1):
        cpu_started, steps_ms = time.process_time(), []
        started = time.perf_counter()
        for chunk in chunks:
            fed = time.perf_counter()
            if stream.feed(chunk):
                steps_ms.append((time.perf_counter() - fed) * 1000)
        print(
            f"minute {minute:2}  {60 / (time.perf_counter() - started):.1f} times real time  "
            f"CPU {time.process_time() - cpu_started:.2f} s  "
            "a step: median {:.1f} ms, 99% within {:.1f} ms  ".format(
                *np.percentile(steps_ms, [50, 99])
            )
            + f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
