"""How long exports take: each whole command from cold, and the button in an open Blender.

python benchmarks/export.py [--seconds 3 60] [--runs 3]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy
import numpy as np

import lipwright
from lipwright import api
from lipwright.demo import stage
from lipwright.inference.audio import read_audio
from lipwright.inference.rates import SAMPLE_RATE
from lipwright.runtime.worker import WORKER

_LINE = Path(lipwright.__file__).with_name("demo") / "line.flac"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, nargs="+", default=[3, 60])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    lipwright.register()
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for n in options.seconds for row in _rows(Path(folder), n, options.runs)]
    print("| Export | Line | Clock | CPU |\n| --- | --- | --- | --- |", *rows, sep="\n")


def _rows(folder: Path, seconds: int, runs: int) -> list[str]:
    sound, head, shot = (folder / name for name in (f"{seconds}.wav", "head.blend", "shot.blend"))
    with wave.open(str(sound), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        samples = np.resize(read_audio(_LINE), seconds * SAMPLE_RATE).clip(-1, 1)
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = 30
    stage.add_rigged_head(scene)
    scene.frame_end = 2
    api.save_scene(head)
    api.speak_file(scene, api.only_character(scene, None), sound, 1)
    api.save_scene(shot)
    WORKER.stop()
    command = partial(_command, "--out", folder / "out", "--format", "glb")
    work = {
        "`export SOUND --scene head.blend --format glb`": partial(command, sound, "--scene", head),
        "`export shot.blend --format glb`": partial(command, shot),
        **{
            f"The button, to .{ending}": partial(api.export, scene, folder / "out" / f"a.{ending}")
            for ending in ("glb", "fbx", "vrma")
        },
    }
    return [f"| {name} | {seconds} s | {_cost(each, runs)} |" for name, each in work.items()]


def _command(*arguments: object) -> None:
    command = [sys.executable, "-m", "lipwright", "export", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _cost(work: Callable[[], object], runs: int) -> str:
    """The medians. The CPU's time is that of all the processes together."""
    costs = []
    for _ in range(runs):
        started, used = time.perf_counter(), sum(os.times()[:4])
        work()
        costs.append((time.perf_counter() - started, sum(os.times()[:4]) - used))
    return " | ".join(f"{statistics.median(each):.2f} s" for each in zip(*costs, strict=True))


if __name__ == "__main__":
    main()
