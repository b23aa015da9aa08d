"""`batch`, on short lines that add up to the longest sound, and `apply` on that."""

from collections.abc import Iterator

import numpy as np

from .bench import Bench
from .clocks import length, print_table
from .shell import head_scene, lipwright

_SHOTS = 5


def run(bench: Bench) -> None:
    print_table(["Command", "Speech", "Cost"], _rows(bench))


def _rows(bench: Bench) -> Iterator[list[object]]:
    seconds, head = 60 * bench.minutes, head_scene(bench)
    scenes = "--scene", head, "--out", bench.folder / "long.blend"
    yield ["`apply`", length(seconds), lipwright("apply", bench.sound(seconds), *scenes)]
    lengths = np.random.default_rng(0).uniform(1, 5, seconds // 3)
    lines = [
        bench.sound(each, end - each, "lines")
        for each, end in zip(lengths, lengths.cumsum(), strict=True)
    ]
    sheet, speech = bench.folder / "sheet.csv", f"{len(lines):,} lines of 1 to 5 s"
    sheet.write_text("audio,out\n" + "".join(f"{n},many/{n.stem}.json\n" for n in lines))
    yield ["`batch` to curves", speech, lipwright("batch", sheet)]
    yield ["The same, with nothing due", speech, lipwright("batch", sheet)]
    shots = "".join(f"{n},shots/{n.stem}.blend,{head}\n" for n in lines[:_SHOTS])
    sheet.write_text(f"audio,out,scene\n{shots}")
    yield ["`batch` to scenes", f"{_SHOTS} of those lines", lipwright("batch", sheet)]
