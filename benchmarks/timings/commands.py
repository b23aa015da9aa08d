"""`export` and `apply` from cold, with each feature and format."""

from collections.abc import Iterator
from functools import partial

from .bench import Bench
from .clocks import duration, medians, print_table
from .shell import head_scene, lipwright, python


def run(bench: Bench) -> None:
    words = "export", bench.sound(3), "--out", bench.folder
    export = partial(python, "-m", "lipwright", *words)
    ours, torch = medians(export, partial(python, "-c", "import torch"))
    peak_gb = max(lipwright(*words).peak_gb for _ in range(3))
    bench.goal(
        "Cold `lipwright export` of a 3 s line",
        "<= 0.5x `import torch`, in <= 250 MB",
        f"{ours / torch:.2f}x: {duration(ours)} against {duration(torch)}, {peak_gb * 1e3:.0f} MB",
        ours <= 0.5 * torch and peak_gb <= 0.25,
    )
    print_table(["Command", "3 s", "60 s"], _features(bench))


def _features(bench: Bench) -> Iterator[list[object]]:
    out, scene = ("--out", bench.folder / "out"), ("--scene", head_scene(bench))
    commands = {
        "export": out,
        "export --engine precise": out,
        "export --engine streaming": out,
        "export --transcript": out,
        "export --style Stern --emotion auto --pose-to-pose": out,
        "export --direction weary": out,
        "export --format live-link-csv": out,
        "export --format rhubarb-json": out,
        "export --format vrma": out,
        "export --format vmd": out,
        "export --format glb": (*scene, *out),
        "export --format fbx": (*scene, *out),
        "apply": (*scene, "--out", bench.folder / "spoken.blend"),
        "inspect": ("--out", bench.folder / "inspected.png"),
    }
    for words, rest in commands.items():
        row: list[object] = [f"`{words}`"]
        for seconds in (3, 60):
            script = [bench.script(seconds)] * words.endswith("--transcript")
            row.append(lipwright(*words.split(), *script, *rest, bench.sound(seconds)))
        yield row
