"""The command line, which always starts cold: one sound at a time, and batches."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np

from .bench import Bench
from .clocks import Cost, cost, duration, length, medians, print_table

_MAKE_SCENE = """
import sys, bpy, lipwright
lipwright.register()
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.scene.render.fps = 30
from lipwright.demo.stage import add_rigged_head
add_rigged_head(bpy.context.scene)
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
"""
_SHOTS = 5


def _python(*arguments: object) -> None:
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def _lipwright(*arguments: object) -> Cost:
    return cost(partial(_python, "-m", "lipwright", *arguments), own_memory=False)


def run(bench: Bench) -> None:
    export = partial(_python, "-m", "lipwright", "export", bench.sound(3), "--out", bench.folder)
    ours, torch = medians(export, partial(_python, "-c", "import torch"))
    bench.goal(
        "Cold `lipwright export` of a 3 s line",
        "<= 1.6x `import torch`",
        f"{ours / torch:.2f}x: {duration(ours)} against {duration(torch)}",
        ours <= 1.6 * torch,
    )
    _python("-c", _MAKE_SCENE, bench.folder / "head.blend")
    print_table(["Command", "3 s", "60 s"], _features(bench))
    print_table(["Command", "Speech", "Cost"], _long_work(bench))


def _features(bench: Bench) -> Iterator[list[object]]:
    out, scene = ("--out", bench.folder / "out"), ("--scene", bench.folder / "head.blend")
    commands = {
        "export": out,
        "export --engine precise": out,
        "export --engine streaming": out,
        "export --transcript": out,
        "export --style Stern --emotion auto --pose-to-pose": out,
        "export --format live-link-csv": out,
        "export --format rhubarb-json": out,
        "export --format glb": (*scene, *out),
        "export --format fbx": (*scene, *out),
        "apply": (*scene, "--out", bench.folder / "spoken.blend"),
        "inspect": ("--out", bench.folder / "inspected.png"),
    }
    for words, rest in commands.items():
        row: list[object] = [f"`{words}`"]
        for seconds in (3, 60):
            script = [bench.script(seconds)] * words.endswith("--transcript")
            row.append(_lipwright(*words.split(), *script, *rest, bench.sound(seconds)))
        yield row


def _long_work(bench: Bench) -> Iterator[list[object]]:
    seconds, out = 60 * bench.minutes, ("--out", bench.folder / "long")
    tenth, whole = (_lipwright("export", bench.sound(n), *out) for n in (seconds // 10, seconds))
    yield ["`export`", length(seconds // 10), tenth]
    yield ["`export`", length(seconds), whole]
    bench.goal(
        f"`export` of {length(seconds)} against {length(seconds // 10)}",
        "<= 11x the time, <= 1.5 GB",
        f"{whole.seconds / tenth.seconds:.1f}x, {whole.peak_gb:.2f} GB",
        whole.seconds <= 11 * tenth.seconds and whole.peak_gb <= 1.5,
    )
    scenes = "--scene", bench.folder / "head.blend", "--out", bench.folder / "long.blend"
    yield ["`apply`", length(seconds), _lipwright("apply", bench.sound(seconds), *scenes)]
    lengths = np.random.default_rng(0).uniform(1, 5, seconds // 3)
    lines = [
        bench.sound(each, end - each, "lines")
        for each, end in zip(lengths, lengths.cumsum(), strict=True)
    ]
    sheet, speech = bench.folder / "sheet.csv", f"{len(lines):,} lines of 1 to 5 s"
    sheet.write_text("audio,out\n" + "".join(f"{n},many/{n.stem}.json\n" for n in lines))
    yield ["`batch` to curves", speech, _lipwright("batch", sheet)]
    yield ["The same, with nothing due", speech, _lipwright("batch", sheet)]
    shots = "".join(f"{n},shots/{n.stem}.blend,head.blend\n" for n in lines[:_SHOTS])
    sheet.write_text(f"audio,out,scene\n{shots}")
    yield ["`batch` to scenes", f"{_SHOTS} of those lines", _lipwright("batch", sheet)]
