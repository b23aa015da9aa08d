"""Every timing that needs no window, and each goal beside what was measured.

    python benchmarks/speed.py SPEECH [PART...] [--minutes 60] [--video FILE]

SPEECH is a speech corpus, of which the `dev` rows are used, or one sound file. The video, of a face
that speaks, is for `style` and `track`.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timings.bench import Bench

PARTS = "engines gpu worker commands tools long batches buttons directing scaling".split()
"""Modules of timings/. Only the first two need torch, and the first three need no bpy."""
_IN_CPU_TIME = ("engines", "scaling")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("speech", type=Path, metavar="SPEECH")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--minutes", type=int, default=60, help="of the longest sound")
    parser.add_argument("--video", type=Path, help="of a face that speaks")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}: choose from {', '.join(PARTS)}")
    if options.inside:
        part = importlib.import_module(f"timings.{options.parts[0]}")
        part.run(Bench(options.inside, options.minutes, options.video))
        return
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installation has its bytecode.
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.minutes)
        bench.gather(options.speech)
        for name in options.parts or PARTS:
            # A process each, so that none finds anything loaded, or counts another's memory.
            command = [sys.executable, __file__, options.speech, name, "--inside", folder]
            command += [f"--video={options.video}"] if options.video else []
            # numpy reads this as it is imported, and its idle threads would count as work.
            variables = os.environ | ({"OMP_NUM_THREADS": "1"} if name in _IN_CPU_TIME else {})
            subprocess.run([*command, f"--minutes={options.minutes}"], env=variables, check=True)
        bench.print_goals()


if __name__ == "__main__":
    main()
