"""The figures of docs/batch.md: many short lines against one long file, and forms of sound."""

import argparse
import runpy
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

import numpy as np

from lipwright.demo import LINE
from lipwright.inference.audio import read_audio
from lipwright.inference.rates import SAMPLE_RATE
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER
from lipwright.settings import Settings


def write_wav(path: Path, samples: np.ndarray) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())


def timed(*arguments: object) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "lipwright", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def speed(sound: Path, count: int, folder: Path) -> None:
    lengths = np.random.default_rng(0).integers(SAMPLE_RATE, 3 * SAMPLE_RATE, count)
    samples = np.resize(read_audio(sound), lengths.sum())
    write_wav(folder / "whole.wav", samples)
    (lines := folder / "lines").mkdir()
    for number, line in enumerate(np.split(samples, lengths.cumsum()[:-1])):
        write_wav(lines / f"{number}.wav", line)
    whole = timed("export", folder / "whole.wav", "--out", folder / "one")
    apart, again = (timed("export", lines, "--out", folder / "many") for _ in range(2))
    print(f"{len(samples) / SAMPLE_RATE:.0f} s of sound as one file: {whole:.1f} s")
    print(f"as {count} lines: {apart:.1f} s, {apart / whole:.2f} times as long")
    print(f"a rerun with nothing due: {again:.1f} s")


def forms(sound: Path, folder: Path) -> None:
    made = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "audio_forms.py"))
    clean = finish(WORKER.perform(sound, Settings()))
    for name, options in made["FORMS"].items():
        path = made["convert"](sound, folder / name, options)
        score, late_ms = made["agreement"](clean, finish(WORKER.perform(path, Settings())))
        print(f"{score:.3f} {late_ms:+5.1f} ms  {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sound", type=Path, default=LINE)
    parser.add_argument("--lines", type=int, default=1000, help="each of 1 to 3 s")
    parser.add_argument("--only", choices=("speed", "forms"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "forms":
            speed(options.sound, options.lines, Path(folder))
        if options.only != "speed":
            forms(options.sound, Path(folder))
