"""Samples to curves on the CPU, with the models loaded, against a stock wav2vec2 pass."""

from functools import partial

import torch

from lipwright.inference.backends.devices import Device
from lipwright.inference.engine import Engine
from lipwright.inference.networks import wav2vec2
from lipwright.inference.rates import SAMPLE_RATE
from lipwright.motion.face import mix
from lipwright.motion.performance import Floats
from lipwright.motion.sampling import frame_times
from lipwright.options.settings import Settings

from .bench import FPS, Bench
from .clocks import duration, length, medians, print_table

_STOCK_WINDOW_SECONDS = 10
_RUNS = {3: 9, 60: 3}
"""By the seconds of speech."""
_GOALS = {"`precise`": 9, "`precise`, bfloat16 off": 3.5, "`expressive`": 5}


def curves(engine: Engine, samples: Floats, settings: Settings, afresh: bool = True) -> Floats:
    if afresh:
        engine.forget()
    performance = engine.perform(samples, settings)
    return mix(performance, frame_times(performance.seconds, FPS), settings).weights


@torch.inference_mode()
def _stock_pass(stock: torch.nn.Module, samples: Floats) -> None:
    for window in torch.from_numpy(samples).split(_STOCK_WINDOW_SECONDS * SAMPLE_RATE):
        stock(window[None])


def run(bench: Bench) -> None:
    stock, engine = wav2vec2.stock_model(), Engine("cpu")
    exact, precise = Engine(Device("cpu", torch.float32)), Settings(engine="precise")
    columns = {}
    for seconds, runs in _RUNS.items():
        samples = bench.samples(seconds)
        scripted = Settings(engine="precise", transcript=bench.script(seconds))
        jobs = {
            "The baseline": partial(_stock_pass, stock, samples),
            "`precise`": partial(curves, engine, samples, precise),
            "`precise`, with a script": partial(curves, engine, samples, scripted),
            "`precise`, bfloat16 off": partial(curves, exact, samples, precise),
            "`expressive`": partial(curves, engine, samples, Settings()),
            "`expressive`, the same sound again": partial(
                curves, engine, samples, Settings(seed=1), afresh=False
            ),
            "`expressive`, bfloat16 off": partial(curves, exact, samples, Settings()),
        }
        columns[seconds] = dict(zip(jobs, medians(*jobs.values(), runs=runs), strict=True))
    print_table(
        [f"{engine.description}, {torch.get_num_threads()} threads", *map(length, columns)],
        (
            [name, *(f"{duration(c[name])}, {_ratio(c, name):.1f}x" for c in columns.values())]
            for name in jobs
        ),
    )
    for name, least in _GOALS.items():
        ratio = _ratio(columns[60], name)
        what = f"Warm, 60 s of audio to curves, {name}"
        bench.goal(what, f">= {least}x the baseline", f"{ratio:.1f}x", ratio >= least)
    passes: list[None] = []
    engine.encoder.register_forward_hook(lambda *_: passes.append(None))
    curves(engine, samples, Settings(seed=2, style="Stern"), afresh=False)
    bench.goal("The same sound again", "No encoder pass", f"{len(passes)} passes", not passes)


def _ratio(column: dict[str, float], name: str) -> float:
    return column["The baseline"] / column[name]
