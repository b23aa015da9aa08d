"""Time warm audio-to-curves against the stock float32 wav2vec2 pass, in one run.

python benchmarks/engine_speed.py [SOUND] [--seconds 60] [--device cuda] [--float32]
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from lipwright.demo import LINE
from lipwright.inference import wav2vec2
from lipwright.inference.audio import read_audio
from lipwright.inference.devices import Device, choose_device
from lipwright.inference.engine import Engine
from lipwright.inference.rates import SAMPLE_RATE
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import Floats
from lipwright.motion.sampling import frame_times
from lipwright.settings import Settings

_STOCK_WINDOW_SECONDS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sound", nargs="?", type=Path, default=LINE, help="repeated or cut to length"
    )
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--float32", action="store_true", help="as on a CPU without bfloat16")
    options = parser.parse_args()
    samples = np.resize(read_audio(options.sound), options.seconds * SAMPLE_RATE)
    device = choose_device(options.device)
    engine = Engine(Device(device.name, torch.float32) if options.float32 else device)
    stock = wav2vec2.stock_model().to(device.name)

    @torch.inference_mode()
    def stock_pass() -> None:
        for window in torch.from_numpy(samples).split(_STOCK_WINDOW_SECONDS * SAMPLE_RATE):
            stock(window[None].to(device.name)).last_hidden_state.cpu()

    stock_seconds, our_seconds = _best(stock_pass, 3), _best(lambda: _curves(engine, samples), 5)
    print(f"{engine.description}, {torch.get_num_threads()} threads, {options.seconds} s of speech")
    print(f"stock wav2vec2 pass  {stock_seconds:.3f} s")
    print(f"audio to curves      {our_seconds:.3f} s")
    print(f"{stock_seconds / our_seconds:.1f}x the stock pass")
    print(f"{options.seconds / our_seconds:.0f}x real time")
    exact = _curves(Engine(Device("cpu", torch.float32)), samples)
    apart_mm = np.abs(REFERENCE.gap_mm(_curves(engine, samples)) - REFERENCE.gap_mm(exact))
    print(f"lips {apart_mm.mean():.2f} mm from those of a CPU in float32, on average")


def _curves(engine: Engine, samples: Floats) -> Floats:
    engine.forget()
    performance = engine.perform(samples, Settings())
    return mix(performance, frame_times(performance.seconds, 30), Settings()).weights


def _best(job: Callable[[], object], runs: int) -> float:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


if __name__ == "__main__":
    main()
